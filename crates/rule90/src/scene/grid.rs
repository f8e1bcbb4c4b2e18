//! Images and templates.

use std::ops::RangeInclusive;

use crate::Result;
use crate::runtime::memory;

/// The most pixels in an image: 2,048 by 2,048.
pub const MAX_PIXELS: usize = 1 << 22;
/// Noise and overlap can take an image past 0 to 1, but values beyond these are on another scale.
pub(super) const IMAGE_RANGE: RangeInclusive<f32> = -16.0..=16.0;

/// Red, green and blue, from 0 to 1.
pub type Color = [f32; 3];
/// A picture in colour. A grey one has three equal channels.
pub type Image = Grid<Color>;
/// How much ink a shape has at each pixel, from 0 to 1.
pub type Template = Grid<f32>;

/// Pixels, row after row from the top left.
#[derive(Clone, Debug, PartialEq)]
pub struct Grid<P> {
    pub(super) pixels: Vec<P>,
    pub(super) height: usize,
    pub(super) width: usize,
}

/// Refuses a height and a width that no image can have.
pub fn check_size((height, width): (usize, usize)) -> Result<()> {
    require!(
        (1..=MAX_PIXELS).contains(&height.saturating_mul(width)),
        "an image must have from 1 to {MAX_PIXELS} pixels, but this is {height} high and {width} wide"
    );
    Ok(())
}

impl<P: bytemuck::Pod> Grid<P> {
    /// A grid of `size`, which is a height and a width.
    pub fn new(pixels: Vec<P>, size: (usize, usize)) -> Result<Self> {
        let ((height, width), count) = (size, pixels.len());
        check_size(size)?;
        require!(count == height * width, "{count} pixels do not make {height} rows of {width}");
        Ok(Self { pixels, height, width })
    }

    /// The height and the width.
    pub fn size(&self) -> (usize, usize) {
        (self.height, self.width)
    }

    /// The pixels, row after row.
    pub fn pixels(&self) -> &[P] {
        &self.pixels
    }

    /// The grid of what `change` makes of each pixel.
    pub(super) fn map<Q>(&self, change: impl FnMut(&P) -> Q) -> Result<Grid<Q>> {
        let pixels = memory::collect(self.pixels.iter().map(change))?;
        Ok(Grid { pixels, height: self.height, width: self.width })
    }

    /// The row, the column and the value of each pixel.
    pub(super) fn places(&self) -> impl Iterator<Item = (usize, usize, P)> + Clone {
        let rows = self.pixels.chunks_exact(self.width).enumerate();
        rows.flat_map(|(y, row)| row.iter().enumerate().map(move |(x, &pixel)| (y, x, pixel)))
    }

    pub(super) fn check_range(&self, what: &str, range: RangeInclusive<f32>) -> Result<()> {
        let values: &[f32] = bytemuck::cast_slice(&self.pixels);
        let (low, high) = range.into_inner();
        let fits = |value: &f32| (low <= *value) & (*value <= high);
        // A loop with no early end vectorizes.
        if values.iter().fold(true, |all, value| all & fits(value)) {
            return Ok(());
        }
        let at = values.iter().take_while(|value| fits(value)).count();
        let pixel = at * self.pixels.len() / values.len();
        let (value, y, x) = (values[at], pixel / self.width, pixel % self.width);
        Err(invalid!(
            "{what} has the value {value} in row {y}, column {x}: scale it to the range from 0 to 1"
        ))
    }
}

/// The median of each channel, which is the background wherever that covers most of the pixels.
pub(super) fn median(pixels: &[Color]) -> Color {
    let values = |channel: usize| Vec::from_iter(pixels.iter().map(|pixel| pixel[channel]));
    std::array::from_fn(|channel| middle(&mut values(channel)).min(1.0))
}

/// The median, or zero if that is more. The values are left in another order.
pub(super) fn middle(values: &mut [f32]) -> f32 {
    // Floats that are not negative are ordered as their bits are, which compare faster.
    let bits: &mut [i32] = bytemuck::cast_slice_mut(values);
    let (_, &mut median, _) = bits.select_nth_unstable((bits.len() - 1) / 2);
    f32::from_bits(median.max(0) as u32)
}

#[inline(always)]
pub(super) fn plus(a: Color, b: Color) -> Color {
    [a[0] + b[0], a[1] + b[1], a[2] + b[2]]
}

#[inline(always)]
pub(super) fn minus(a: Color, b: Color) -> Color {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

#[inline(always)]
pub(super) fn dot(a: Color, b: Color) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// The squared length.
#[inline(always)]
pub(super) fn square(color: Color) -> f32 {
    dot(color, color)
}

/// The greatest difference in any channel.
pub(super) fn contrast(a: Color, b: Color) -> f32 {
    minus(a, b).iter().fold(0.0, |most, each| most.max(each.abs()))
}

/// `ink` of `color` over `under`.
pub(super) fn blend(under: Color, ink: f32, color: Color) -> Color {
    std::array::from_fn(|channel| under[channel] + ink * (color[channel] - under[channel]))
}
