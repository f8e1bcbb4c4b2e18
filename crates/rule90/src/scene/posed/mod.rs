//! Objects at any angle and size.
//!
//! Around a centre, turning and scaling are shifts along the angle and along the logarithm of the
//! radius. In those coordinates an object is the product `shape * A^angle * S^scale`. A resonator
//! takes turns between that product and the centre, and least squares then refine what it proposes.

mod align;
mod likeness;
mod polar;
mod search;
mod seeker;
mod view;

use std::f32::consts::TAU;

pub(super) use polar::{angles, scales};
pub(super) use search::find;

use self::align::Freedom;
use self::polar::Item;
use super::patch::{Area, Patch};
use super::stencil::{Frame, Stencil};
use super::{Poses, Template};
use crate::Result;
use crate::runtime::{cost, parallel};

/// The fewest pixels along a template that is shrunk. A smaller one would fit any speck.
const LEAST_SIDE: f64 = 3.0;
/// The most pixels along a template at its greatest scale.
const MAX_SIDE: f64 = 2048.0;

/// A template, ready to be looked for in any pose.
struct Figure {
    stencil: Stencil,
    /// Its vector in log-polar coordinates.
    item: Item,
    /// The least angle that turns it into itself, or zero if every angle does.
    period: f32,
}

impl Figure {
    /// The angle nearest to zero at which it looks as it does at `angle`.
    fn smallest(&self, angle: f32) -> f32 {
        let period = self.period;
        if period == 0.0 { 0.0 } else { angle - period * (angle / period - 0.5).ceil() }
    }
}

/// The codebook of shapes, for a model with poses.
pub(super) struct Figures {
    all: Vec<Figure>,
    poses: Poses,
    freedom: Freedom,
    /// The angles that the resonator compares, in radians.
    angles: Vec<f32>,
    /// The scales that it compares.
    scales: Vec<f32>,
}

impl Figures {
    pub fn new(
        templates: &[Template],
        inks: &[Patch],
        label: impl Fn(usize) -> String,
        poses: Poses,
        size: (usize, usize),
    ) -> Result<Self> {
        let (low, high) = poses.scale_range();
        for (index, ink) in inks.iter().enumerate() {
            let name = label(index);
            let is_shrunk_away = low < 1.0 && longer_side(ink) * low < LEAST_SIDE;
            require!(
                !is_shrunk_away,
                "at scale {low}, template {name} is less than {LEAST_SIDE} pixels long"
            );
            check_room(ink, &name, high, size)?;
        }
        let freedom = Freedom { rotate: poses.rotate, scales: (low as f32, high as f32) };
        let (angles, scales) = (angles(poses.rotate), scales(freedom.scales));
        let figure = |(): &mut (), index: usize| {
            let stencil = Stencil::new(&inks[index], templates[index].size())?;
            let period = if poses.rotate { likeness::period(&stencil)? } else { TAU };
            Ok(Figure { item: Item::new(&stencil, scales[0])?, stencil, period })
        };
        let all = parallel::map(inks.len(), cost::WORTH_A_THREAD, || Ok(()), figure)?;
        if let Some((first, second, Frame { angle, scale, .. })) = likeness::twins(&all, freedom)? {
            let (degrees, first) = (all[first].smallest(angle).to_degrees().round(), label(first));
            return Err(invalid!(
                "template {} is template {first} at an angle of {} degrees and a scale of {scale:.2}, so they cannot be told apart",
                label(second),
                degrees as i32
            ));
        }
        Ok(Self { all, poses, freedom, angles, scales })
    }

    fn stencil(&self, template: usize) -> &Stencil {
        &self.all[template].stencil
    }

    /// The least and the greatest that a `measure` of the templates is.
    fn range(&self, measure: impl Fn(&Stencil) -> f32) -> (f32, f32) {
        let values = self.all.iter().map(|figure| measure(&figure.stencil));
        values.fold((f32::MAX, 0.0), |(low, high), value| (low.min(value), high.max(value)))
    }

    /// The least and the greatest radius of an object.
    fn radii(&self) -> (f32, f32) {
        let ((least, most), (low, high)) = (self.range(|it| it.radius), self.freedom.scales);
        (least * low, most * high)
    }
}

fn longer_side(ink: &Patch) -> f64 {
    ink.area.height.max(ink.area.width) as f64
}

/// Refuses a scale at which a template's ink outgrows a scene of `size`.
pub(super) fn check_room(ink: &Patch, name: &str, scale: f64, size: (usize, usize)) -> Result<()> {
    let (Area { height, width, .. }, (rows, columns)) = (ink.area, size);
    let [height, width] = [height, width].map(|len| (len as f64 * scale).round());
    require!(
        height <= rows as f64 && width <= columns as f64,
        "at scale {scale}, template {name} is larger than the scene: {height} high and {width} wide, against {rows} and {columns}"
    );
    require!(
        height.max(width) <= MAX_SIDE,
        "template {name} is too long to be turned or scaled: {} pixels, against {MAX_SIDE}",
        height.max(width)
    );
    Ok(())
}
