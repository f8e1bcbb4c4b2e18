//! Scenes: from one vector back to each object's shape, colour, position and pose.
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

mod account;
mod attention;
mod backdrop;
mod canvas;
mod decompose;
mod file;
#[cfg(feature = "images")]
mod files;
mod grid;
mod ink;
mod patch;
mod picture;
mod plane;
mod pose;
mod posed;
mod residual;
mod resonator;
mod results;
mod search;
mod shapes;
mod side;
mod stencil;
mod torus;
mod whitening;
mod window;

use std::sync::Arc;

#[cfg(feature = "images")]
pub use files::{read_image, read_templates, write_png};
#[doc(hidden)]
pub use grid::check_size;
pub use grid::{Color, Grid, Image, MAX_PIXELS, Template};
pub use pose::{Pose, Poses};
pub use results::{Scene, SceneObject, SceneOptions, Settling};

use self::patch::Patch;
use self::posed::Figures;
use self::shapes::Shapes;
use self::stencil::Stencil;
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
    /// The column of the template's top left corner, before any [`Pose`]. Scenes wrap around at
    /// their edges.
    pub x: usize,
    /// The row of that corner.
    pub y: usize,
}

/// The templates and colours that scenes of one size are made of. Cloning is cheap.
#[derive(Clone)]
pub struct SceneModel {
    templates: Arc<[Template]>,
    colors: Arc<[Color]>,
    poses: Poses,
    /// Each template without its margins.
    inks: Arc<[Patch]>,
    torus: Arc<Torus>,
    codebook: Arc<Codebook>,
}

/// The templates, as a search needs them.
enum Codebook {
    Upright(Box<Shapes>),
    Posed(Figures),
}

impl SceneModel {
    /// A model for scenes of `size`, which is a height and a width. Templates and colours have
    /// values from 0 to 1, and the templates may differ in size.
    pub fn new(templates: &[Template], colors: &[Color], size: (usize, usize)) -> Result<Self> {
        Self::posed(templates, colors, size, Poses::default())
    }

    /// [`Self::new`], for objects that may be turned and scaled.
    ///
    /// ```
    /// use rule90::scene::{Placement, Pose, Poses, SceneModel, SceneOptions, Template};
    ///
    /// let bar = Template::new(vec![1.0; 48], (3, 16))?;
    /// let poses = Poses::default().with_rotate(true).with_scales((0.7, 1.4));
    /// let model = SceneModel::posed(&[bar], &[[1.0; 3]], (48, 48), poses)?;
    /// let object = Placement { template: 0, color: 0, x: 20, y: 17 };
    /// let pose = Pose::default().with_angle(210.0).with_scale(1.25);
    /// let image = model.render_posed(&[(object, pose)], [0.0; 3])?;
    ///
    /// let seen = &model.decompose(&image, &SceneOptions::default())?.objects[0];
    /// assert!(seen.found && seen.placement == object);
    /// // Half a turn leaves a bar as it was.
    /// assert!((seen.pose.angle - 30.0).abs() < 1.0 && (seen.pose.scale - 1.25).abs() < 0.02);
    /// # Ok::<(), rule90::Error>(())
    /// ```
    pub fn posed(
        templates: &[Template],
        colors: &[Color],
        size: (usize, usize),
        poses: Poses,
    ) -> Result<Self> {
        Self::posed_and_labelled(templates, |index| index.to_string(), colors, size, poses)
    }

    /// [`Self::new`], where an error calls a template by its `label` and not by its index.
    pub fn labelled(
        templates: &[Template],
        label: impl Fn(usize) -> String,
        colors: &[Color],
        size: (usize, usize),
    ) -> Result<Self> {
        Self::posed_and_labelled(templates, label, colors, size, Poses::default())
    }

    /// [`Self::posed`], where an error calls a template by its `label`.
    pub fn posed_and_labelled(
        templates: &[Template],
        label: impl Fn(usize) -> String,
        colors: &[Color],
        size: (usize, usize),
        poses: Poses,
    ) -> Result<Self> {
        crate::simd_level()?;
        grid::check_size(size)?;
        check_colors(colors)?;
        poses.check()?;
        shapes::check(templates, &label, size)?;
        let torus = Torus::new(size).into();
        let inks: Arc<[Patch]> = templates.iter().map(Patch::of).collect::<Result<_>>()?;
        let codebook = Arc::new(if poses == Poses::default() {
            Codebook::Upright(Shapes::new(templates, size)?.into())
        } else {
            Codebook::Posed(Figures::new(templates, &inks, label, poses, size)?)
        });
        let templates = templates.iter().map(|each| each.map(|&ink| ink)).collect::<Result<_>>()?;
        Ok(Self { templates, colors: colors.into(), poses, inks, torus, codebook })
    }

    /// The templates.
    pub fn templates(&self) -> &[Template] {
        &self.templates
    }

    /// The colours.
    pub fn colors(&self) -> &[Color] {
        &self.colors
    }

    /// The poses that it looks for.
    pub fn poses(&self) -> Poses {
        self.poses
    }

    /// The angles in degrees that a [trace](Settling) has similarities for. None, if nothing turns.
    pub fn angle_steps(&self) -> Vec<f32> {
        let angles = posed::angles(true).into_iter().map(f32::to_degrees);
        angles.filter(|_| self.poses.rotate).collect()
    }

    /// The scales that a trace has similarities for. None, if no scales were given.
    pub fn scale_steps(&self) -> Vec<f32> {
        self.poses.scales.map_or_default(|(low, high)| posed::scales((low as f32, high as f32)))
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

    /// The ink of an object.
    fn ink(&self, object: Placement, pose: Pose) -> Result<Patch> {
        let ((height, width), ink) = (self.size(), &self.inks[object.template]);
        let object = Placement { x: object.x % width, y: object.y % height, ..object };
        if pose == Pose::default() {
            return Ok(ink.placed(object));
        }
        pose.check()?;
        posed::check_room(ink, &object.template.to_string(), pose.scale, self.size())?;
        let stencil = Stencil::new(ink, self.templates[object.template].size())?;
        stencil.stamp(stencil.frame(object, pose))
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
        (self.size(), self.poses, &self.templates, &self.colors)
            == (other.size(), other.poses, &other.templates, &other.colors)
    }
}

impl std::fmt::Debug for SceneModel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("SceneModel");
        fields.field("templates", &self.templates.len()).field("colors", &self.colors.len());
        fields.field("size", &self.size()).field("poses", &self.poses).finish()
    }
}
