//! From a vector to its objects: what comes before and after either search.

use super::account::Account;
use super::backdrop::{self, Survey};
use super::canvas::Canvas;
use super::grid::{self, Color, Image};
use super::residual::Palette;
use super::{Codebook, Scene, SceneModel, SceneObject, SceneOptions, check_color, posed, search};
use crate::error::check_same_dim;
use crate::model::phasor::Phasor;
use crate::{Result, limits};

/// The two canvases, and working memory.
const BYTES_A_PIXEL: usize = 32;

impl SceneModel {
    /// The objects in an image. It is encoded, and the search is given only the vector.
    pub fn decompose(&self, image: &Image, options: &SceneOptions) -> Result<Scene> {
        // The vector tells the median too, but only to 16 bits.
        let vector = self.encode(image)?;
        self.read(&vector, options, |_| grid::median(&image.pixels))
    }

    /// The objects in one vector that [`Self::encode`] made, or in a sum of such vectors.
    pub fn decompose_vector(&self, vector: &Phasor, options: &SceneOptions) -> Result<Scene> {
        check_same_dim(self.dim(), vector.dim())?;
        require!(vector.len() == 1, "a scene is one vector, not {}", vector.len());
        self.read(vector, options, Canvas::median)
    }

    fn read(
        &self,
        vector: &Phasor,
        options: &SceneOptions,
        median: impl FnOnce(&Canvas) -> Color,
    ) -> Result<Scene> {
        limits::check_memory(self.torus.pixels(), BYTES_A_PIXEL)?;
        let mut canvas = Canvas::read_out(&self.torus, vector.components())?;
        let background = options.background.unwrap_or_else(|| median(&canvas));
        check_color("the background", &background)?;
        canvas.subtract(background);

        let (whole, Survey { noise, is_even }) = (canvas.energy(), Survey::of(&canvas));
        let is_picture = !is_even && options.background.is_none();
        let (mut objects, left) = if is_picture && let Some(step) = self.lifting_step() {
            let ground = backdrop::ground(&self.colors, background);
            let [tints, lifted] = [background, ground].map(|under| {
                Vec::from_iter(self.colors.iter().map(|&color| grid::minus(color, under)))
            });
            let matte = backdrop::lift(&canvas, [&tints, &lifted], step, noise)?;
            let objects = self.find(&mut Account::new(matte, 0.0)?, ground, true, options)?;
            for SceneObject { placement, pose, .. } in &objects {
                canvas.add(&self.ink(*placement, *pose)?, tints[placement.color].map(|it| -it));
            }
            (objects, canvas.energy())
        } else {
            let mut account = Account::new(canvas, noise)?;
            (self.find(&mut account, background, false, options)?, account.residual.energy())
        };
        objects.sort_by_key(|&SceneObject { placement, .. }| (placement.x, placement.y, placement));
        let rounding = 1e-9 * self.torus.pixels() as f32;
        Ok(Scene {
            objects,
            background,
            residual: if whole > rounding { left / whole } else { 0.0 },
        })
    }

    /// How coarsely a picture behind the objects is followed, if they can be lifted off one.
    fn lifting_step(&self) -> Option<usize> {
        let mass = self.inks.iter().map(|ink| ink.values.iter().sum()).fold(0.0, f32::max);
        // Filled rectangles can tile a patch, which would be taken for the picture.
        let tiles = matches!(&*self.codebook, Codebook::Upright(it) if !it.solid.contains(&false));
        let scale = self.poses.scale_range().1 as f32;
        backdrop::step(mass * scale * scale, self.size()).filter(|_| !tiles)
    }

    fn find(
        &self,
        account: &mut Account,
        background: Color,
        is_lifted: bool,
        options: &SceneOptions,
    ) -> Result<Vec<SceneObject>> {
        let Some(palette) = &Palette::new(&self.colors, background)? else { return Ok(Vec::new()) };
        match &*self.codebook {
            Codebook::Upright(shapes) => {
                search::find(shapes, &self.inks, palette, account, is_lifted, options)
            }
            Codebook::Posed(figures) => posed::find(figures, palette, account, is_lifted, options),
        }
    }
}
