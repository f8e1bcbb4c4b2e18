//! Drawing scenes, and what was found in them.

use super::grid::{self, Color, Image};
use super::{Placement, Scene, SceneModel, check_color};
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
        check_color("the background", &background)?;
        let (height, width) = self.size();
        // `vec!` fills faster than a fallible allocation does, and filling is most of the work.
        limits::check_memory(height * width, size_of::<Color>())?;
        let mut pixels = vec![background; height * width];
        for object in objects {
            check_indices(&[object.template], self.templates.len())?;
            check_indices(&[object.color], self.colors.len())?;
            for (at, ink) in self.ink(*object) {
                pixels[at] = grid::blend(pixels[at], ink, self.colors[object.color]);
            }
        }
        Image::new(pixels, self.size())
    }

    /// Three panels from left to right: `image`, the objects of its `scene`, and what is left, which
    /// is the size of their difference.
    pub fn picture(&self, image: &Image, scene: &Scene) -> Result<Image> {
        self.check_image(image)?;
        let found = self.render(&scene.placements(), scene.background)?;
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
