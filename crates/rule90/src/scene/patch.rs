//! Rectangles of ink at a place in a scene.
//!
//! Places are signed here, and wrap around only where a patch meets the scene. Pixel `x` reaches from
//! `x` to `x + 1`, so its middle is at `x + 0.5`.

use std::ops::Range;

use super::{Placement, Template};
use crate::Result;
use crate::model::dense::kernels;
use crate::runtime::memory;

/// A column and a row, between pixels too.
pub(super) type Point = [f32; 2];

#[derive(Clone, Copy)]
pub(super) struct Area {
    pub top: isize,
    pub left: isize,
    pub height: usize,
    pub width: usize,
}

impl Area {
    pub fn of(rows: Range<isize>, columns: Range<isize>) -> Self {
        let height = if columns.is_empty() { 0 } else { rows.len() };
        Self { top: rows.start, left: columns.start, height, width: columns.len() }
    }

    /// The pixels that reach from one corner to the other.
    pub fn between(low: Point, high: Point) -> Self {
        let [left, top] = low.map(|at| at.floor() as isize);
        let [right, bottom] = high.map(|at| at.ceil() as isize);
        Self::of(top..bottom, left..right)
    }

    /// The top left and the bottom right corner.
    pub fn corners(self) -> [Point; 2] {
        let (rows, columns) = (self.rows(), self.columns());
        [[columns.start, rows.start], [columns.end, rows.end]].map(|each| each.map(|at| at as f32))
    }

    pub fn rows(self) -> Range<isize> {
        self.top..self.top + self.height as isize
    }

    pub fn columns(self) -> Range<isize> {
        self.left..self.left + self.width as isize
    }

    pub fn grown(self, margin: usize) -> Self {
        let (height, width) = (self.height + 2 * margin, self.width + 2 * margin);
        Self { height, width, ..self.moved(-(margin as isize), -(margin as isize)) }
    }

    /// Without its outermost pixels.
    pub fn shrunk(self) -> Self {
        Self { height: self.height - 2, width: self.width - 2, ..self.moved(1, 1) }
    }

    pub fn moved(self, down: isize, right: isize) -> Self {
        Self { top: self.top + down, left: self.left + right, ..self }
    }

    /// The least area that holds both.
    pub fn joined(self, other: Self) -> Self {
        let both = |a: Range<isize>, b: Range<isize>| a.start.min(b.start)..a.end.max(b.end);
        Self::of(both(self.rows(), other.rows()), both(self.columns(), other.columns()))
    }

    /// The pixels that are in both.
    pub fn shared(self, other: Self) -> Self {
        let both = |a: Range<isize>, b: Range<isize>| a.start.max(b.start)..a.end.min(b.end);
        Self::of(both(self.rows(), other.rows()), both(self.columns(), other.columns()))
    }

    /// Calls `visit` with each unbroken run of its pixels in a scene of `size`: their indices in the
    /// area, and in the scene.
    #[inline(always)]
    pub fn runs(self, size: (usize, usize), mut visit: impl FnMut(Range<usize>, Range<usize>)) {
        let (height, width) = size;
        let left = self.left.rem_euclid(width as isize) as usize;
        let mut y = self.top.rem_euclid(height as isize) as usize;
        for row in 0..self.height {
            let (mut at, mut x, end) = (row * self.width, left, (row + 1) * self.width);
            while at < end {
                let len = (end - at).min(width - x);
                visit(at..at + len, y * width + x..y * width + x + len);
                (at, x) = (at + len, 0);
            }
            y = if y + 1 == height { 0 } else { y + 1 };
        }
    }
}

/// A value for each pixel of an area, row after row. All others have zero.
#[derive(Clone)]
pub(super) struct Patch {
    pub area: Area,
    pub values: Vec<f32>,
}

impl Patch {
    pub fn blank(area: Area) -> Result<Self> {
        Ok(Self { area, values: memory::zeros(area.height, area.width)? })
    }

    /// The ink of a template whose corner is at the origin.
    pub fn of(template: &Template) -> Result<Self> {
        let (height, width) = template.size();
        let values = memory::collect(template.pixels.iter().copied())?;
        Self { area: Area { top: 0, left: 0, height, width }, values }.trimmed()
    }

    /// Without its blank margins.
    pub fn trimmed(&self) -> Result<Self> {
        let inked = self.area.rows().filter_map(|y| {
            let (row, left) = (self.row(y, self.area), self.area.left);
            let first = row.iter().position(|&value| value > 0.0)? as isize;
            let last = row.iter().rposition(|&value| value > 0.0)? as isize;
            Some(Area::of(y..y + 1, left + first..left + last + 1))
        });
        self.over(inked.reduce(Area::joined).unwrap_or(self.area))
    }

    /// The same ink, with a template's corner at an object's place.
    pub fn placed(&self, Placement { x, y, .. }: Placement) -> Self {
        Self { area: self.area.moved(y as isize, x as isize), values: self.values.clone() }
    }

    /// The same values over another area.
    pub fn over(&self, area: Area) -> Result<Self> {
        let (mut patch, shared) = (Self::blank(area)?, area.shared(self.area));
        for y in shared.rows() {
            let start = patch.index(y, shared.left);
            patch.values[start..][..shared.width].copy_from_slice(self.row(y, shared));
        }
        Ok(patch)
    }

    #[inline(always)]
    pub fn index(&self, y: isize, x: isize) -> usize {
        (y - self.area.top) as usize * self.area.width + (x - self.area.left) as usize
    }

    /// Row `y` of a `part` of its area.
    #[inline(always)]
    pub fn row(&self, y: isize, part: Area) -> &[f32] {
        &self.values[self.index(y, part.left)..][..part.width]
    }

    pub fn at(&self, y: isize, x: isize) -> f32 {
        let is_inside = self.area.rows().contains(&y) && self.area.columns().contains(&x);
        if is_inside { self.values[self.index(y, x)] } else { 0.0 }
    }

    /// The middle and the value of each pixel.
    pub fn points(&self) -> impl Iterator<Item = (Point, f32)> {
        let area = self.area;
        area.rows().flat_map(move |y| {
            let row = area.columns().zip(self.row(y, area));
            row.map(move |(x, &value)| ([x as f32 + 0.5, y as f32 + 0.5], value))
        })
    }

    /// The value at a point, from the four nearest pixels. The patch needs a blank border.
    #[inline(always)]
    pub fn sample(&self, [x, y]: Point) -> f32 {
        let Area { top, left, height, width } = self.area;
        let (x, y) = (x - 0.5 - left as f32, y - 0.5 - top as f32);
        if !(x >= 0.0 && y >= 0.0 && x < (width - 1) as f32 && y < (height - 1) as f32) {
            return 0.0;
        }
        let (column, row) = (x as u32, y as u32);
        let four = &self.values[row as usize * width + column as usize..][..width + 2];
        let mix = |a: f32, b: f32, share: f32| a + share * (b - a);
        let across = |at: usize| mix(four[at], four[at + 1], x - column as f32);
        mix(across(0), across(width), y - row as f32)
    }

    /// Moved by a part of a pixel, within its area. It needs a blank border.
    pub fn shifted(&self, [right, down]: Point) -> Result<Self> {
        let mut patch = Self::blank(self.area)?;
        let values = self.points().map(|([x, y], _)| self.sample([x - right, y - down]));
        patch.values.iter_mut().zip(values).for_each(|(to, from)| *to = from);
        Ok(patch)
    }

    /// At half the resolution.
    pub fn halved(&self) -> Result<Self> {
        let [low, high] = self.area.corners().map(|corner| corner.map(|at| at / 2.0));
        let mut half = Self::blank(Area::between(low, high))?;
        let Area { top, left, height, width } = half.area;
        let whole =
            self.over(Area { top: 2 * top, left: 2 * left, height: 2 * height, width: 2 * width })?;
        let pairs = whole.values.as_chunks::<2>().0.chunks_exact(2 * width);
        for (row, pairs) in half.values.chunks_exact_mut(width).zip(pairs) {
            for (value, ([a, b], [c, d])) in row.iter_mut().zip(pairs.iter().zip(&pairs[width..])) {
                *value = (a + b + c + d) / 4.0;
            }
        }
        Ok(half)
    }

    /// Each pixel mixed with those next to it, by the weights 1, 2, 1 along each side.
    pub fn blurred(&self) -> Result<Self> {
        let mut patch = self.over(self.area.grown(2))?;
        for step in [1, patch.area.width] {
            let source = memory::collect(patch.values.iter().copied())?;
            let around = source.iter().zip(&source[2 * step..]);
            for (value, (before, after)) in patch.values[step..].iter_mut().zip(around) {
                *value = (before + after) / 4.0 + *value / 2.0;
            }
        }
        Ok(patch)
    }

    /// The sum of the squared differences between neighbours. It needs a blank border.
    pub fn edge_energy(&self) -> f32 {
        let pairs = |step: usize| self.values.iter().zip(&self.values[step..]);
        pairs(1).chain(pairs(self.area.width)).map(|(a, b)| (a - b) * (a - b)).sum()
    }

    /// The sum of squares.
    pub fn energy(&self) -> f32 {
        kernels::dot(&self.values, &self.values)
    }
}
