//! A scene as the sum of what is explained and what is left, and how well an object fits it.

use std::ops::Range;

use rule90_core::inlined;

use super::canvas::Canvas;
use super::grid::{self, Color};
use super::ink;
use super::patch::{Area, Patch};
use crate::Result;
use crate::runtime::level;

/// An object is found if its misfit is at most this.
const FOUND_MISFIT: f32 = 0.15;
/// Solid shapes differ only at their edges, so they may miss no more than this share of the edges'
/// energy. Any shape may have the second misfit.
const EDGE_MISFIT: f32 = 0.3;
const SOLID_MISFIT: f32 = 0.06;
/// What was lifted off a picture is part of that picture if its misfit is more than this.
pub(super) const PICTURE_MISFIT: f32 = 0.2;
/// An object is not found unless this share of it lies clear of others.
const LEAST_CLEAR: f32 = 0.3;
/// A pixel under another object still counts this much.
const HIDDEN_WEIGHT: f32 = 0.1;
/// An object is judged with this share of its longer side around it.
const MARGIN: f32 = 0.1;
/// An object this many times too bright is an error. The search would pile up copies of it.
const MAX_AMOUNT: f32 = 20.0;

pub(super) struct Account {
    pub residual: Canvas,
    /// The sum of the objects.
    pub explained: Canvas,
    /// The variance of each channel.
    pub noise: f32,
}

/// A part of the residual, in one colour.
pub(super) struct Sight {
    /// How much of that colour each pixel has.
    pub ink: Patch,
    /// How much each pixel says. One that is under another object says little.
    pub weights: Patch,
}

/// How well an object that was explained away fits the scene.
#[derive(Clone, Copy)]
pub(super) struct Fit {
    /// The share of the ink in and around it that it does not explain, apart from noise.
    pub misfit: f32,
    pub found: bool,
}

impl Sight {
    /// The share of the ink that no amount of a shape explains. `noise` is each pixel's variance.
    fn misfit(&self, shape: &Patch, noise: f32) -> f32 {
        let (mut dot, mut energy, mut seen) = (0.0, 0.0, 0.0);
        let pixels = self.ink.values.iter().zip(&self.weights.values).zip(&shape.values);
        for ((ink, weight), own) in pixels {
            dot += weight * ink * own;
            energy += weight * own * own;
            seen += weight * (ink * ink - noise);
        }
        let explained = dot * dot.abs() / energy;
        if explained > 0.0 { 1.0 - explained / seen.max(explained) } else { 1.0 }
    }
}

impl Account {
    pub fn new(residual: Canvas, noise: f32) -> Result<Self> {
        Ok(Self { explained: Canvas::blank(residual.size())?, residual, noise })
    }

    /// Explains an object away with -1, and puts it back with 1.
    pub fn add(&mut self, times: f32, object: &Patch, tint: Color) {
        self.residual.add(object, tint.map(|value| times * value));
        self.explained.add(object, tint.map(|value| -times * value));
    }

    /// How many times an object is in the residual, by least squares.
    pub fn amount(&self, object: &Patch, tint: Color) -> f32 {
        grid::dot(self.residual.by_channel(object), tint) / (object.energy() * grid::square(tint))
    }

    /// The area of `own`, as if that ink had not been explained away.
    pub fn sight(&self, own: &Patch, tint: Color) -> Result<Sight> {
        let (mut ink, mut weights) = (Patch::blank(own.area)?, Patch::blank(own.area)?);
        let Self { residual, explained, noise } = self;
        level().vectorize(inlined!(|| {
            own.area.runs(
                residual.size(),
                inlined!(|part: Range<usize>, pixels| {
                    let (left, all) = (residual.run(&pixels), explained.run(&pixels));
                    let out =
                        ink.values[part.clone()].iter_mut().zip(&mut weights.values[part.clone()]);
                    let given = own.values[part].iter().zip(left.zip(all));
                    for ((ink, weight), (&own, (left, all))) in out.zip(given) {
                        let own = [own * tint[0], own * tint[1], own * tint[2]];
                        (*ink, *weight) =
                            read(grid::plus(left, own), grid::minus(all, own), tint, *noise);
                    }
                }),
            );
        }));
        Ok(Sight { ink, weights })
    }

    pub fn fit(&self, object: &Patch, tint: Color) -> Result<Fit> {
        let Area { height, width, .. } = object.area;
        let margin = (MARGIN * height.max(width) as f32).ceil() as usize;
        let own = object.over(object.area.grown(margin))?;
        let (sight, noise) = (self.sight(&own, tint)?, self.noise / grid::square(tint));
        let mut misfit = sight.misfit(&own, noise);
        let most =
            (EDGE_MISFIT * own.edge_energy() / own.energy()).clamp(SOLID_MISFIT, FOUND_MISFIT);
        // A thin shape fits badly where the object only lies between its pixels.
        if misfit > most {
            for shift in (0..9).map(|at| [at % 3, at / 3].map(|step| (step - 1) as f32 / 2.0)) {
                misfit = misfit.min(sight.misfit(&own.shifted(shift)?, noise));
            }
        }
        let weighted = own.values.iter().zip(&sight.weights.values);
        let clear: f32 = weighted.map(|(own, weight)| weight * own * own).sum();
        Ok(Fit { misfit, found: misfit <= most && clear >= LEAST_CLEAR * object.energy() })
    }
}

/// The ink and the weight of a pixel, of which `left` is not explained and `others` is.
#[inline(always)]
fn read(left: Color, others: Color, tint: Color, noise: f32) -> (f32, f32) {
    let unit = grid::square(tint).recip();
    let (amount, square) = (grid::dot(left, tint) * unit, grid::square(left) * unit);
    let purity = ink::purity(amount * amount, square - amount * amount, noise * unit);
    // Ink of another hue hides it too, even before that is explained.
    let hidden = 2.0 * (grid::square(others) * unit).sqrt() + (1.0 - purity) * square;
    (amount * purity, 1.0 - (1.0 - HIDDEN_WEIGHT) * hidden.min(1.0))
}

pub(super) fn check_amount(amount: f32) -> Result<()> {
    require!(
        amount <= MAX_AMOUNT,
        "an object is {amount:.0} times as bright as its colour: scale the scene to the range from 0 to 1"
    );
    Ok(())
}
