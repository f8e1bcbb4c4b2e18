//! The part of a scene around one place, in one colour.

use super::polar::Dot;
use crate::scene::account::{Account, Sight};
use crate::scene::grid::{self, Color};
use crate::scene::patch::{Area, Patch, Point};
use crate::scene::stencil::plus;
use crate::{Result, limits};

/// A shape is worked on at the coarsest level where its radius still has this many pixels.
const LEAST_RADIUS: f32 = 8.0;
/// A dot needs this share of the faintest template's full ink.
const LEAST_INK: f32 = 0.15;
/// It also needs this many deviations of the noise.
const ABOVE_NOISE: f32 = 2.5;
/// The levels, the dots and the blobs.
const BYTES_A_PIXEL: usize = 64;

pub struct View {
    /// At full resolution, and then each at half that of the last.
    levels: Vec<Sight>,
    /// The ink that is not explained, as finely as the smallest object needs.
    pub dots: Vec<Dot>,
    /// The same, with a pixel for each dot.
    clear: Patch,
    /// The scene's pixels between dots.
    pitch: f32,
}

/// Dots that touch.
pub struct Blob {
    pub dots: Vec<Dot>,
    /// The sum of the squares of its pixels.
    pub energy: f32,
}

/// The level to work on a shape at.
fn level_for(radius: f32) -> usize {
    ((radius / LEAST_RADIUS) as usize).max(1).ilog2() as usize
}

fn dot(patch: &Patch, index: usize, pitch: f32) -> Dot {
    let ([corner, _], width) = (patch.area.corners(), patch.area.width);
    let [x, y] = plus(corner, [(index % width) as f32 + 0.5, (index / width) as f32 + 0.5]);
    ([x * pitch, y * pitch], patch.values[index] * pitch * pitch)
}

impl View {
    /// That of an area, for objects with these least and greatest `radii` and at least `peak` ink.
    pub fn new(
        account: &Account,
        area: Area,
        tint: Color,
        radii: (f32, f32),
        peak: f32,
    ) -> Result<Self> {
        limits::check_memory(area.height * area.width, BYTES_A_PIXEL)?;
        let mut levels = vec![account.sight(&Patch::blank(area)?, tint)?];
        for level in 0..level_for(radii.1) {
            let Sight { ink, weights } = &levels[level];
            levels.push(Sight { ink: ink.halved()?, weights: weights.halved()? });
        }
        let level = level_for(radii.0);
        let (Sight { ink, weights }, pitch) = (&levels[level], (1 << level) as f32);
        let noise = (account.noise / grid::square(tint)).sqrt() / pitch;
        let least = (LEAST_INK * peak / pitch).max(ABOVE_NOISE * noise);
        let mut clear = ink.clone();
        for (ink, weight) in clear.values.iter_mut().zip(&weights.values) {
            *ink = if *ink * weight > least { *ink * weight } else { 0.0 };
        }
        let inked = clear.values.iter().enumerate().filter(|&(_, &ink)| ink > 0.0);
        let dots = inked.map(|(index, _)| dot(&clear, index, pitch)).collect();
        Ok(Self { levels, dots, clear, pitch })
    }

    /// What a shape of this radius is worked on: the coarsest first, each with its pixels' side.
    pub fn levels(&self, radius: f32) -> impl Iterator<Item = (&Sight, f32)> {
        let levels = self.levels.iter().zip((0..32).map(|level| (1_u32 << level) as f32));
        levels.take(level_for(radius) + 1).rev()
    }

    pub fn finest(&self) -> &Sight {
        &self.levels[0]
    }

    /// The blobs that reach into an area, the strongest first.
    pub fn blobs(&self, area: Area) -> Vec<Blob> {
        let Self { clear, pitch, .. } = self;
        let [low, high] = area.corners().map(|corner| corner.map(|at| at / pitch));
        let area = Area::between(low, high);
        let (mut is_taken, mut blobs) = (vec![false; clear.values.len()], Vec::new());
        let mut take = |y: isize, x: isize| {
            let is_inked = clear.at(y, x) > 0.0;
            is_inked && !std::mem::replace(&mut is_taken[clear.index(y, x)], true)
        };
        for first in area.rows().flat_map(|y| area.columns().map(move |x| (y, x))) {
            if !take(first.0, first.1) {
                continue;
            }
            let (mut dots, mut waiting) = (Vec::new(), vec![first]);
            while let Some((y, x)) = waiting.pop() {
                dots.push(dot(clear, clear.index(y, x), *pitch));
                for y in y - 1..y + 2 {
                    waiting.extend((x - 1..x + 2).filter(|&x| take(y, x)).map(|x| (y, x)));
                }
            }
            let energy = dots.iter().map(|(_, ink)| (ink / pitch).powi(2)).sum();
            blobs.push(Blob { dots, energy });
        }
        blobs.sort_by(|a, b| b.energy.total_cmp(&a.energy));
        blobs
    }
}

/// The centroid of the dots within a radius of a point, or that point if there are none.
pub fn centroid(dots: &[Dot], around: Point, radius: f32) -> Point {
    let (mut sum, mut mass) = ([0.0; 2], 0.0);
    for &([x, y], ink) in dots {
        let [x, y] = [x - around[0], y - around[1]];
        let ink = if x * x + y * y <= radius * radius { ink } else { 0.0 };
        (sum, mass) = (plus(sum, [ink * x, ink * y]), mass + ink);
    }
    plus(around, sum.map(|sum| sum / f32::max(mass, f32::MIN_POSITIVE)))
}
