//! Vectors in log-polar coordinates, where turning and scaling are bindings.
//!
//! Each ring around a centre holds the sum of `ink * A^angle`, where component `m` of the phasor `A`
//! turns `m` times as fast as the angle. Binding with a power of `A` therefore turns a shape. Each ring
//! is a fixed factor wider than the last, so moving by a ring scales it.

use std::f32::consts::TAU;
use std::ops::Range;
use std::sync::LazyLock;

use rule90_core::inlined;
use rule90_core::kernels::complex::{self, Block, LANES};

use crate::Result;
use crate::runtime::level;
use crate::scene::patch::Point;
use crate::scene::stencil::{self, Frame, Stencil};

/// The logarithm of the factor between rings, and so between scales: 12%.
const STEP: f32 = 0.113_329;
/// The rings of a shape. They leave out the innermost tenth of its radius.
const RINGS: usize = 20;
/// The angles at which shapes are compared.
pub const ANGLES: usize = 48;
/// The angles that a dot's direction is rounded to.
const DIRECTIONS: usize = 2 * ANGLES;
/// A shape is blurred as it would be with this radius in pixels, so that it still matches when its
/// centre is a little off.
const BLURRED_RADIUS: f32 = 12.0;

/// Some ink at a point.
pub type Dot = (Point, f32);

/// `A^angle` for each direction.
static POWERS: LazyLock<[Block; DIRECTIONS]> = LazyLock::new(|| {
    std::array::from_fn(|direction| {
        let phase = |m: usize| TAU * (m * direction % DIRECTIONS) as f32 / DIRECTIONS as f32;
        let parts: [_; LANES] = std::array::from_fn(|m| libm::sincosf(phase(m)));
        Block { re: parts.map(|(_, cos)| cos), im: parts.map(|(sin, _)| sin) }
    })
});

/// What each component's real and imaginary part add to the similarity at each angle. All but the
/// first stand for their conjugates too.
static WAVES: LazyLock<[[[f32; ANGLES]; 2]; LANES]> = LazyLock::new(|| {
    std::array::from_fn(|m| {
        let powers = || POWERS.iter().step_by(DIRECTIONS / ANGLES);
        let (mut waves, copies) = ([[0.0; ANGLES]; 2], if m == 0 { 1.0 } else { 2.0 });
        for (angle, power) in powers().enumerate() {
            (waves[0][angle], waves[1][angle]) = (copies * power.re[m], copies * power.im[m]);
        }
        waves
    })
});

pub fn angles(rotate: bool) -> Vec<f32> {
    (0..if rotate { ANGLES } else { 1 }).map(|at| TAU * at as f32 / ANGLES as f32).collect()
}

/// Scales that are a ring apart, in the middle of a range.
pub fn scales((low, high): (f32, f32)) -> Vec<f32> {
    let steps = libm::logf(high / low) / STEP;
    let scale = |at: usize| low * libm::expf(STEP * (steps.fract() / 2.0 + at as f32));
    (0..=steps as usize).map(scale).collect()
}

/// The vector of some dots around a centre. Ring `i` has the radius `exp(i * STEP)`.
pub fn encode(dots: &[Dot], center: Point, rings: Range<isize>) -> Vec<Block> {
    let (mut blocks, powers) = (vec![Block::default(); rings.len() + 2], &*POWERS);
    let [inner, outer] = [rings.start - 1, rings.end].map(|it| libm::expf(2.0 * STEP * it as f32));
    level().vectorize(inlined!(|| {
        for &(at, ink) in dots {
            let [x, y] = stencil::minus(at, center);
            let square = x * x + y * y;
            if inner < square && square < outer {
                let turns = 1.0 + libm::atan2f(-y, x) / TAU;
                let power = &powers[(turns * DIRECTIONS as f32 + 0.5) as usize % DIRECTIONS];
                let place = libm::logf(square / inner) / (2.0 * STEP);
                let ring = (place as usize).min(rings.len());
                let share = place - ring as f32;
                add(&mut blocks[ring], ink * (1.0 - share), power);
                add(&mut blocks[ring + 1], ink * share, power);
            }
        }
    }));
    blocks[1..=rings.len()].to_vec()
}

#[inline(always)]
fn add(sum: &mut Block, weight: f32, term: &Block) {
    let mut new = *term;
    for lane in 0..LANES {
        new.re[lane] = sum.re[lane] + weight * new.re[lane];
        new.im[lane] = sum.im[lane] + weight * new.im[lane];
    }
    *sum = new;
}

/// The dot product of `seen` with `shape * A^angle`, for each angle.
pub fn compare(seen: &[Block], shape: &[Block]) -> [f32; ANGLES] {
    let (mut unbound, waves) = ([[0.0; 2]; LANES], &*WAVES);
    complex::sum_columns(level(), seen, shape, &mut unbound);
    level().vectorize(inlined!(|| {
        let mut dots = [0.0; ANGLES];
        for ([re, im], [cos, sin]) in unbound.into_iter().zip(waves) {
            (0..ANGLES).for_each(|at| dots[at] += re * cos[at] + im * sin[at]);
        }
        dots
    }))
}

/// A blurred template's mean of `ink * A^angle` along each ring, out to the radius `outer`.
pub fn rings(stencil: &Stencil, radius: f32, outer: f32) -> Result<[Block; RINGS]> {
    let zoom = BLURRED_RADIUS / radius;
    let blurred = stencil.stamp(Frame { center: [0.0; 2], angle: 0.0, scale: zoom })?.blurred()?;
    Ok(std::array::from_fn(|ring| {
        let radius = zoom * outer * libm::expf(-STEP * (RINGS - 1 - ring) as f32);
        let mut mean = Block::default();
        for power in POWERS.iter() {
            let ink = blurred.sample([radius * power.re[1], -radius * power.im[1]]);
            add(&mut mean, ink / DIRECTIONS as f32, power);
        }
        mean
    }))
}

/// A template as an item of the codebook.
pub struct Item {
    /// Its innermost ring, at the least scale.
    first: isize,
    rings: [Block; RINGS],
    /// Its dot product with the template at scale one.
    pub energy: f32,
}

impl Item {
    pub fn new(stencil: &Stencil, least_scale: f32) -> Result<Self> {
        let last = (libm::logf(stencil.radius * least_scale) / STEP).ceil();
        let rings = rings(stencil, stencil.radius, libm::expf(last * STEP) / least_scale)?;
        let first = last as isize + 1 - RINGS as isize;

        // Fine dots, as even the rings of a small template have to be filled.
        let zoom = 2.0 * BLURRED_RADIUS / stencil.radius;
        let fine = stencil.stamp(Frame { center: [0.0; 2], angle: 0.0, scale: zoom })?;
        let dot = |(at, ink): Dot| (at.map(|at| at * least_scale / zoom), ink / (zoom * zoom));
        let dots = Vec::from_iter(fine.points().filter(|&(_, ink)| ink > 0.0).map(dot));
        let energy = compare(&encode(&dots, [0.0; 2], first..first + RINGS as isize), &rings)[0];
        Ok(Self { first, rings, energy })
    }

    /// The rings that it covers at any of so many scales.
    pub fn reach(&self, scales: usize) -> Range<isize> {
        self.first..self.first + (RINGS + scales - 1) as isize
    }

    /// Its dot product with a vector whose innermost ring is `first`, at one scale and each angle.
    pub fn compare(&self, seen: &[Block], first: isize, scale: usize) -> [f32; ANGLES] {
        compare(&seen[self.first.abs_diff(first) + scale..][..RINGS], &self.rings)
    }
}

/// A template's rings at a standard size, weighted by their areas and of length one. The dot product
/// of two is their cosine, whatever their sizes were.
pub fn portrait(stencil: &Stencil) -> Result<[Block; RINGS]> {
    let mut rings = rings(stencil, 1.5 * stencil.spread, 2.0 * stencil.spread)?;
    let scale = |ring: &mut Block, times: f32| {
        ring.re.iter_mut().chain(&mut ring.im).for_each(|part| *part *= times);
    };
    (0..).zip(&mut rings).for_each(|(at, ring)| scale(ring, libm::expf(STEP * at as f32)));
    let length = compare(&rings, &rings)[0].sqrt().max(f32::MIN_POSITIVE);
    rings.iter_mut().for_each(|ring| scale(ring, length.recip()));
    Ok(rings)
}
