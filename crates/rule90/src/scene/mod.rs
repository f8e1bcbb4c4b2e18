//! Scenes: from one vector back to each object's shape, colour and position.
//!
//! A scene is the sum of `I(x, y, c) * X^x * Y^y * Z^c` over its pixels and channels. An object in
//! it is then a product, `shape * colour * X^x * Y^y`, which a resonator can factorize: this is the
//! hyperdimensional map-seeking circuit of Frady and others.
//!
//! ```
//! use rule90::scene::{Placement, SceneModel, SceneOptions, Template};
//!
//! let bar = Template::new(vec![1.0; 12], (2, 6))?;
//! let block = Template::new(vec![1.0; 16], (4, 4))?;
//! let model = SceneModel::new(&[bar, block], &[[1.0, 0.0, 0.0], [0.0, 0.5, 1.0]], (24, 32))?;
//! let object = Placement { template: 1, color: 0, x: 20, y: 7 };
//! let vector = model.encode(&model.render(&[object], [0.0; 3])?)?;
//!
//! let scene = model.decompose_vector(&vector, &SceneOptions::default())?;
//! assert_eq!(scene.placements(), [object]);
//! # Ok::<(), rule90::Error>(())
//! ```

mod attention;
mod canvas;
mod file;
#[cfg(feature = "images")]
mod files;
mod grid;
mod picture;
mod plane;
mod residual;
mod resonator;
mod results;
mod search;
mod shapes;
mod side;
mod torus;
mod whitening;
mod window;

use std::sync::Arc;

#[cfg(feature = "images")]
pub use files::{read_image, read_templates, write_png};
#[doc(hidden)]
pub use grid::check_size;
pub use grid::{Color, Grid, Image, MAX_PIXELS, Template};
pub use results::{Scene, SceneObject, SceneOptions, Settling};

use self::shapes::Shapes;
use self::torus::Torus;
use crate::Result;
use crate::error::check_range;
use crate::model::phasor::Phasor;

/// The most templates in a model.
pub const MAX_TEMPLATES: usize = 1024;
/// The most colours in a model.
pub const MAX_COLORS: usize = 256;

/// A template in a colour at a place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Placement {
    /// The index of the template.
    pub template: usize,
    /// The index of the colour.
    pub color: usize,
    /// The column of the template's top left corner. Scenes wrap around at their edges.
    pub x: usize,
    /// The row of that corner.
    pub y: usize,
}

/// The templates and colours that scenes of one size are made of. Cloning is cheap.
#[derive(Clone)]
pub struct SceneModel {
    templates: Arc<[Template]>,
    colors: Arc<[Color]>,
    torus: Arc<Torus>,
    shapes: Arc<Shapes>,
}

impl SceneModel {
    /// A model for scenes of `size`, which is a height and a width. Templates and colours have
    /// values from 0 to 1, and the templates may differ in size.
    pub fn new(templates: &[Template], colors: &[Color], size: (usize, usize)) -> Result<Self> {
        Self::labelled(templates, |index| index.to_string(), colors, size)
    }

    /// [`Self::new`], where an error calls a template by its `label` and not by its index.
    pub fn labelled(
        templates: &[Template],
        label: impl Fn(usize) -> String,
        colors: &[Color],
        size: (usize, usize),
    ) -> Result<Self> {
        crate::simd_level()?;
        grid::check_size(size)?;
        check_colors(colors)?;
        shapes::check(templates, label, size)?;
        let torus = Torus::new(size).into();
        let shapes = Shapes::new(templates, size)?.into();
        let templates = templates.iter().map(|each| each.map(|&ink| ink)).collect::<Result<_>>()?;
        Ok(Self { templates, colors: colors.into(), torus, shapes })
    }

    /// The templates.
    pub fn templates(&self) -> &[Template] {
        &self.templates
    }

    /// The colours.
    pub fn colors(&self) -> &[Color] {
        &self.colors
    }

    /// The height and the width of a scene.
    pub fn size(&self) -> (usize, usize) {
        self.torus.size()
    }

    /// Components in a scene's vector: `3 * (width / 2 + 1) * height`.
    pub fn dim(&self) -> usize {
        3 * self.torus.plane_len()
    }

    /// The three vectors `X`, `Y` and `Z`, whose powers stand for a column, a row and a channel.
    pub fn axes(&self) -> Result<Phasor> {
        self.torus.axes()
    }

    /// The sum of `I(x, y, c) * X^x * Y^y * Z^c` over the image.
    pub fn encode(&self, image: &Image) -> Result<Phasor> {
        self.check_image(image)?;
        Phasor::written(1, self.dim(), |planes| self.torus.encode(image, planes))
    }

    /// The pixels that an object inks, by their index in the scene.
    fn ink(&self, object: Placement) -> impl Iterator<Item = (usize, f32)> {
        let (height, width) = self.size();
        let inked = self.templates[object.template].places().filter(|&(.., ink)| ink > 0.0);
        let (top, left) = (object.y % height, object.x % width);
        inked.map(move |(y, x, ink)| ((top + y) % height * width + (left + x) % width, ink))
    }

    fn check_image(&self, image: &Image) -> Result<()> {
        let ((height, width), (rows, columns)) = (self.size(), image.size());
        require!(
            image.size() == self.size(),
            "the image is {rows} high and {columns} wide, but the model is for {height} and {width}"
        );
        image.check_range("the image", grid::IMAGE_RANGE)
    }
}

fn check_colors(colors: &[Color]) -> Result<()> {
    check_range("the number of colours", colors.len(), 1..=MAX_COLORS)?;
    for (at, color) in colors.iter().enumerate() {
        check_color(&format!("colour {at}"), color)?;
        if let Some(first) = colors[..at].iter().position(|other| other == color) {
            return Err(invalid!("colours {first} and {at} are the same: {color:?}"));
        }
    }
    Ok(())
}

fn check_color(what: &str, color: &Color) -> Result<()> {
    let valid = color.iter().all(|value| (0.0..=1.0).contains(value));
    require!(valid, "{what} is {color:?}, but its values must be from 0 to 1");
    Ok(())
}

impl PartialEq for SceneModel {
    fn eq(&self, other: &Self) -> bool {
        (self.size(), &self.templates, &self.colors)
            == (other.size(), &other.templates, &other.colors)
    }
}

impl std::fmt::Debug for SceneModel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("SceneModel");
        fields.field("templates", &self.templates.len()).field("colors", &self.colors.len());
        fields.field("size", &self.size()).finish()
    }
}
