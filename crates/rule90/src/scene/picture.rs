//! Drawing scenes, and what was found in them.

use super::grid::{self, Color, Image};
use super::{Placement, Pose, Scene, SceneModel, check_color};
use crate::error::check_indices;
use crate::runtime::memory;
use crate::{Result, limits};

/// Small scenes are enlarged until a panel is about this many pixels on its longer side.
const PANEL: usize = 256;
const GAP: usize = 6;
const FRAME: Color = [0.5; 3];

impl SceneModel {
    /// An image of `objects`, each painted over those before it. They wrap around at the edges.
    pub fn render(&self, objects: &[Placement], background: Color) -> Result<Image> {
        self.paint(objects.iter().map(|&object| (object, Pose::default())), background)
    }

    /// [`Self::render`] for objects that are turned and scaled, whether the model looks for such or not.
    pub fn render_posed(&self, objects: &[(Placement, Pose)], background: Color) -> Result<Image> {
        self.paint(objects.iter().copied(), background)
    }

    fn paint(
        &self,
        objects: impl Iterator<Item = (Placement, Pose)>,
        background: Color,
    ) -> Result<Image> {
        check_color("the background", &background)?;
        let (height, width) = self.size();
        // `vec!` fills faster than a fallible allocation does, and filling is most of the work.
        // An object's ink can take as many pixels again.
        limits::check_memory(height * width, size_of::<Color>() + size_of::<f32>())?;
        let mut pixels = vec![background; height * width];
        for (object, pose) in objects {
            check_indices(&[object.template], self.templates.len())?;
            check_indices(&[object.color], self.colors.len())?;
            let (ink, color) = (self.ink(object, pose)?, self.colors[object.color]);
            ink.area.runs(self.size(), |part, run| {
                for (pixel, &ink) in pixels[run].iter_mut().zip(&ink.values[part]) {
                    *pixel = grid::blend(*pixel, ink, color);
                }
            });
        }
        Image::new(pixels, self.size())
    }

    /// Three panels from left to right: `image`, the objects of its `scene`, and what is left, which
    /// is the size of their difference.
    pub fn picture(&self, image: &Image, scene: &Scene) -> Result<Image> {
        self.check_image(image)?;
        let found = self.render_posed(&scene.posed(), scene.background)?;
        let difference = |(&a, &b)| grid::minus(a, b).map(f32::abs);
        let left = memory::collect(image.pixels.iter().zip(&found.pixels).map(difference))?;

        let (rows, columns) = self.size();
        let zoom = (PANEL / rows.max(columns)).max(1);
        let (height, step) = (zoom * rows + 2 * GAP, zoom * columns + GAP);
        let width = 3 * step + GAP;
        let mut pixels = memory::collect(std::iter::repeat_n(FRAME, height * width))?;
        for (at, panel) in [&image.pixels, &found.pixels, &left].into_iter().enumerate() {
            for (y, row) in pixels.chunks_exact_mut(width).skip(GAP).take(zoom * rows).enumerate() {
                for (x, pixel) in row[GAP + at * step..][..zoom * columns].iter_mut().enumerate() {
                    *pixel = panel[y / zoom * columns + x / zoom];
                }
            }
        }
        Ok(Image { pixels, height, width })
    }
}
