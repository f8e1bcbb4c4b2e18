//! How objects are turned and scaled.

use crate::Result;

/// The least and the greatest scale that a model can allow.
const SCALE_LIMITS: (f64, f64) = (1.0 / 16.0, 16.0);

/// How a template is turned and scaled about the centre of its box. The default leaves it as it is.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pose {
    /// Degrees, anticlockwise as seen. A search gives the equivalent angle that is nearest to zero.
    pub angle: f64,
    /// The object's size over the template's.
    pub scale: f64,
    /// What to add to the column and to the row for a place between pixels.
    pub offset: (f64, f64),
}

setters!(Pose {
    with_angle: angle = f64,
    with_scale: scale = f64,
    with_offset: offset = (f64, f64),
});

impl Default for Pose {
    fn default() -> Self {
        Self { angle: 0.0, scale: 1.0, offset: (0.0, 0.0) }
    }
}

impl Pose {
    pub(super) fn check(self) -> Result<()> {
        let Self { angle, scale, offset } = self;
        require!(angle.is_finite(), "an angle must be a finite number of degrees, not {angle}");
        let is_fraction = offset.0.abs() <= 1.0 && offset.1.abs() <= 1.0;
        require!(is_fraction, "an offset can be at most one pixel each way, not {offset:?}");
        check_scale(scale)
    }
}

/// The poses that a model looks for. By default, objects are upright and as large as their templates.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Poses {
    /// Whether objects can be turned by any angle.
    pub rotate: bool,
    /// The least and the greatest scale.
    pub scales: Option<(f64, f64)>,
}

setters!(Poses {
    with_rotate: rotate = bool,
    with_scales: scales = impl Into<Option<(f64, f64)>>,
});

impl Poses {
    pub(super) fn scale_range(self) -> (f64, f64) {
        self.scales.unwrap_or((1.0, 1.0))
    }

    pub(super) fn check(self) -> Result<()> {
        let (low, high) = self.scale_range();
        check_scale(low).and(check_scale(high))?;
        require!(low <= high, "the least scale comes first, but {low} is more than {high}");
        Ok(())
    }
}

fn check_scale(scale: f64) -> Result<()> {
    let (least, most) = SCALE_LIMITS;
    require!(
        (least..=most).contains(&scale),
        "a scale must be from {least} to {most}, not {scale}"
    );
    Ok(())
}
