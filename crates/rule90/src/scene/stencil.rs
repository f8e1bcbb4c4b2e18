//! Templates that can be drawn at any place, angle and size.

use std::f32::consts::TAU;

use super::patch::{Area, Patch, Point};
use super::{Placement, Pose};
use crate::Result;

/// Shrinking more than this would skip over pixels, so a coarser copy is drawn from.
const MAX_SHRINK: f32 = 1.6;
/// Ink with less than this share of the most does not count in a radius.
const FAINT: f32 = 0.05;

/// Where a template's centroid lies, and how the template is turned and scaled about it.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub center: Point,
    /// Radians, anticlockwise as seen.
    pub angle: f32,
    pub scale: f32,
}

impl Frame {
    /// The same frame, on pixels that are `times` as fine.
    pub fn zoomed(self, times: f32) -> Self {
        Self { center: self.center.map(|at| at * times), scale: self.scale * times, ..self }
    }

    /// The matrix that turns and scales. Rows count downwards.
    fn transform(self) -> impl Fn(Point) -> Point {
        let (sin, cos) = libm::sincosf(self.angle);
        move |[x, y]| [self.scale * (x * cos + y * sin), self.scale * (y * cos - x * sin)]
    }
}

pub(super) struct Stencil {
    /// The template with a blank border, and then each at half the resolution of the last.
    levels: Vec<Patch>,
    pub centroid: Point,
    /// The centre of the template's box.
    middle: Point,
    /// From the centroid to the farthest ink.
    pub radius: f32,
    /// The root of the ink's mean squared distance from the centroid.
    pub spread: f32,
    /// The sum of the ink.
    pub mass: f32,
    /// The sum of its squares.
    pub energy: f32,
    /// The most ink in a pixel.
    pub peak: f32,
}

impl Stencil {
    /// That of the `ink` in a box of this height and width.
    pub fn new(ink: &Patch, (height, width): (usize, usize)) -> Result<Self> {
        let sum = |term: &dyn Fn(Point) -> f32| -> f32 {
            ink.points().map(|(at, value)| f64::from(value * term(at))).sum::<f64>() as f32
        };
        let (mass, peak) = (sum(&|_| 1.0), ink.values.iter().copied().fold(0.0, f32::max));
        let centroid = [0, 1].map(|side| sum(&|at| at[side]) / mass);
        let inked = ink.points().filter(|&(_, value)| value >= FAINT * peak);
        let radius = inked.map(|(at, _)| distance(at, centroid)).fold(0.0, f32::max) + 1.0;
        // The ink of a pixel is spread over its square.
        let spread = (sum(&|at| distance(at, centroid).powi(2)) / mass + 1.0 / 6.0).sqrt();

        let mut levels = vec![ink.over(ink.area.grown(1))?];
        while let Some(last) = levels.last().filter(|it| it.area.height.max(it.area.width) > 8) {
            let half = last.halved()?;
            levels.push(half.over(half.area.grown(1))?);
        }
        let middle = [width as f32 / 2.0, height as f32 / 2.0];
        Ok(Self { levels, centroid, middle, radius, spread, mass, energy: ink.energy(), peak })
    }

    /// The template as it was given.
    pub fn ink(&self) -> &Patch {
        &self.levels[0]
    }

    /// The template in a frame, with a blank border.
    pub fn stamp(&self, frame: Frame) -> Result<Patch> {
        let is_too_fine = |level: &usize| frame.scale * MAX_SHRINK * ((1 << level) as f32) < 1.0;
        let level = (0..self.levels.len() - 1).take_while(is_too_fine).count();
        let (source, zoom) = (&self.levels[level], (1 << level) as f32);
        let centroid = self.centroid.map(|at| at / zoom);
        let forward = Frame { scale: frame.scale * zoom, ..frame }.transform();
        let back = Frame { angle: -frame.angle, scale: (frame.scale * zoom).recip(), ..frame };
        let back = back.transform();

        let [[left, top], [right, bottom]] = source.area.corners();
        let corners = [[left, top], [right, top], [left, bottom], [right, bottom]];
        let corners = corners.map(|corner| plus(frame.center, forward(minus(corner, centroid))));
        let end = |pick: fn(f32, f32) -> f32| {
            [0, 1].map(|side| corners.iter().map(|it| it[side]).fold(corners[0][side], pick))
        };
        let area = Area::between(end(f32::min), end(f32::max)).grown(1);

        let (mut patch, step) = (Patch::blank(area)?, back([1.0, 0.0]));
        for (y, row) in area.rows().zip(patch.values.chunks_exact_mut(area.width)) {
            let first = [area.left as f32 + 0.5, y as f32 + 0.5];
            let start = plus(centroid, back(minus(first, frame.center)));
            for (x, value) in (0_i32..).zip(row) {
                *value = source.sample(plus(start, [x as f32 * step[0], x as f32 * step[1]]));
            }
        }
        Ok(patch)
    }

    /// The frame of an object whose box has its corner at a place.
    pub fn frame(&self, Placement { x, y, .. }: Placement, pose: Pose) -> Frame {
        let corner = [x as f64 + pose.offset.0, y as f64 + pose.offset.1].map(|at| at as f32);
        let angle = (pose.angle / 360.0).fract() as f32 * TAU;
        let frame = Frame { center: [0.0; 2], angle, scale: pose.scale as f32 };
        Frame { center: minus(corner, self.corner(frame)), ..frame }
    }

    /// The corner of the box, before that is turned and scaled about its centre.
    pub fn corner(&self, frame: Frame) -> Point {
        let middle = plus(frame.center, frame.transform()(minus(self.middle, self.centroid)));
        minus(middle, self.middle)
    }
}

#[inline(always)]
pub(super) fn plus(a: Point, b: Point) -> Point {
    [a[0] + b[0], a[1] + b[1]]
}

#[inline(always)]
pub(super) fn minus(a: Point, b: Point) -> Point {
    [a[0] - b[0], a[1] - b[1]]
}

#[inline(always)]
pub(super) fn distance(a: Point, b: Point) -> f32 {
    let [x, y] = minus(a, b);
    (x * x + y * y).sqrt()
}
