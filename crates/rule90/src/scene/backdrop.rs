//! What lies behind the objects: noise on an even colour, or a picture.
//!
//! Objects are *lifted* off a picture. Each pixel is read as ink over the colour around it, and that
//! ink is painted on an even background. Flat colour and most texture are left behind.

use super::Color;
use super::canvas::Canvas;
use super::{grid, ink};
use crate::Result;
use crate::runtime::{checkpoint, memory};

/// The pixels that a survey looks at.
const SAMPLES: usize = 127;
/// The median squared difference between two pixels of white noise, over its variance.
const MEDIAN_STEP: f32 = 4.73;
/// A background is even if most pixels lie this near it, apart from noise.
const EVEN: f32 = 0.05;
/// The colour around a pixel is the median over this many times the area of the largest object's ink.
const SURROUNDINGS: f32 = 4.0;
/// The fewest pixels between the places where that median is taken.
const LEAST_STEP: usize = 6;
/// A median is taken over this many rows and columns, which span three steps.
const MEDIAN_SIDE: usize = 7;
/// Ink that differs less than this from the colour around it counts as fainter than it is.
const LEAST_CONTRAST: f32 = 0.05;
/// So does ink that differs by fewer deviations of the noise than this.
const ABOVE_NOISE: f32 = 4.0;
/// A pixel that differs less than this holds no ink.
const FAINTEST: f32 = LEAST_CONTRAST / 4.0;

/// What a sample of pixels says about the background.
pub(super) struct Survey {
    /// The variance of each channel.
    pub noise: f32,
    pub is_even: bool,
}

impl Survey {
    /// That of a scene whose background was subtracted.
    pub fn of(canvas: &Canvas) -> Self {
        let pixels = canvas.pixels();
        let (mut levels, mut steps) = ([0.0; SAMPLES], [0.0; SAMPLES]);
        for (index, (level, step)) in (0_u32..).zip(levels.iter_mut().zip(&mut steps)) {
            // Multiples of the golden ratio fall evenly, and in step with no pattern.
            let at = ((u64::from(index.wrapping_mul(0x9e37_79b9)) * pixels as u64) >> 32) as usize;
            let pixel = canvas.pixel(at);
            let difference = grid::minus(pixel, canvas.pixel(at.saturating_sub(1)));
            (*level, *step) = (grid::square(pixel), grid::square(difference));
        }
        // Noise differs more from its neighbours than from the background. A picture does not.
        let step = grid::middle(&mut steps);
        let near = levels.iter().filter(|&&level| level <= step + EVEN * EVEN).count();
        Self { noise: step / MEDIAN_STEP, is_even: 2 * near > SAMPLES }
    }
}

/// The pixels between medians, for objects with up to `mass` of ink. There is none if the scene is too
/// small to tell an object from its surroundings.
pub(super) fn step(mass: f32, (height, width): (usize, usize)) -> Option<usize> {
    let step = (((SURROUNDINGS * mass).sqrt() / 3.0).ceil() as usize).max(LEAST_STEP);
    (3 * step <= height.min(width)).then_some(step)
}

/// The background on which `colors` stand out most.
pub(super) fn ground(colors: &[Color], median: Color) -> Color {
    let grounds = [[0.0; 3], [0.5; 3], [1.0; 3], median];
    let least_contrast =
        |ground| colors.iter().map(|&color| grid::contrast(color, ground)).fold(1.0, f32::min);
    grounds[rule90_core::greatest(grounds.map(least_contrast))]
}

/// The ink in a scene. `tints` has what each colour adds to the background of `canvas`, and `lifted`
/// what it is to add to that of the result.
pub(super) fn lift(
    canvas: &Canvas,
    [tints, lifted]: [&[Color]; 2],
    step: usize,
    noise: f32,
) -> Result<Canvas> {
    let (height, width) = canvas.size();
    let medians = |row: usize| {
        let columns = 0..width.div_ceil(step) + 1;
        memory::collect(columns.map(|column| median(canvas, [row, column], step)))
    };
    let (mut matte, mut below) = (Canvas::blank(canvas.size())?, medians(0)?);
    for row in 0..height.div_ceil(step) {
        checkpoint()?;
        let above = std::mem::replace(&mut below, medians(row + 1)?);
        for y in row * step..height.min((row + 1) * step) {
            for (x, column) in (0..width).map(|x| (x, x / step)) {
                // The nearest median lies under a pixel. A mix would leave a halo along each edge.
                let seen = canvas.pixel(y * width + x);
                let around = [above[column], above[column + 1], below[column], below[column + 1]];
                let squares = around.map(|each| grid::square(grid::minus(seen, each)));
                let nearest = rule90_core::greatest(squares.map(|square| -square));
                if squares[nearest] > FAINTEST * FAINTEST {
                    let pixels = [seen, blurred(canvas, y, x)];
                    let (color, ink) = read(pixels, around[nearest], tints, noise);
                    matte.set(y * width + x, lifted[color].map(|value| ink * value));
                }
            }
        }
    }
    Ok(matte)
}

/// The colour and the amount of the ink that a pixel has over `under`. JPEG blurs hue more than
/// brightness, so a thin stroke may show its hue only in the `soft`, blurred copy of the pixel.
fn read([sharp, soft]: [Color; 2], under: Color, tints: &[Color], noise: f32) -> (usize, f32) {
    let least_square = (LEAST_CONTRAST * LEAST_CONTRAST).max(ABOVE_NOISE * ABOVE_NOISE * noise);
    let [sharp, soft] = [sharp, soft].map(|pixel| grid::minus(pixel, under));
    let tint = |color: usize| grid::minus(tints[color], under);
    let amount = |pixel: Color, tint: Color| {
        (grid::dot(pixel, tint) / grid::square(tint).max(least_square)).clamp(0.0, 1.0)
    };
    let hue = |pixel: Color| {
        let color = ink::nearest_tint(pixel, (0..tints.len()).map(tint));
        let part = tint(color).map(|value| amount(pixel, tint(color)) * value);
        (color, ink::purity(grid::square(part), grid::square(grid::minus(pixel, part)), noise))
    };
    let (first, second) = (hue(sharp), hue(soft));
    let (color, purity) = if second.1 > first.1 { second } else { first };
    (color, purity * amount(sharp, tint(color)))
}

/// The mean of a pixel and those around it.
fn blurred(canvas: &Canvas, y: usize, x: usize) -> Color {
    let (height, width) = canvas.size();
    let around = |at: usize, len: usize| [at.saturating_sub(1), at, (at + 1).min(len - 1)];
    let (rows, columns) = (around(y, height), around(x, width));
    std::array::from_fn(|channel| {
        let sum = |y: usize| columns.iter().map(|&x| canvas.row(channel, y)[x]).sum::<f32>();
        rows.into_iter().map(sum).sum::<f32>() / 9.0
    })
}

/// The median colour around a corner of the cells whose side is `step`.
fn median(canvas: &Canvas, corner: [usize; 2], step: usize) -> Color {
    let (height, width) = canvas.size();
    let spread = |corner: usize, len: usize| -> [usize; MEDIAN_SIDE] {
        let start = (corner * step).saturating_sub(3 * step / 2).min(len - 3 * step);
        std::array::from_fn(|at| start + (2 * at + 1) * 3 * step / (2 * MEDIAN_SIDE))
    };
    let (rows, columns) = (spread(corner[0], height), spread(corner[1], width));
    std::array::from_fn(|channel| {
        let mut values = rows.map(|y| columns.map(|x| canvas.row(channel, y)[x]));
        let values = values.as_flattened_mut();
        *values.select_nth_unstable_by(values.len() / 2, f32::total_cmp).1
    })
}
