//! Refining a frame by least squares, and how well a template then matches.

use crate::Result;
use crate::scene::account::Sight;
use crate::scene::patch::Patch;
use crate::scene::stencil::{Frame, Stencil};

const MAX_STEPS: usize = 8;
/// A step that moves no ink by this many pixels is the last.
const SETTLED: f32 = 0.08;
/// Slopes say nothing about what is more than this many pixels away.
const LONGEST_STEP: f32 = 1.5;
/// An object is fitted with so much of its colour. With less, a large shape would pass for two small.
const AMOUNTS: (f32, f32) = (0.7, 1.2);
/// Ink that is wrong under a shape counts this much more than ink that it leaves to others.
const STRICTNESS: f32 = 1.0;

/// How a frame may change, besides its place.
#[derive(Clone, Copy)]
pub struct Freedom {
    pub rotate: bool,
    pub scales: (f32, f32),
}

/// The amount that explains most, from a dot product with a shape and the shape's energy.
fn amount(dot: f32, energy: f32) -> f32 {
    (dot / energy.max(f32::MIN_POSITIVE)).clamp(AMOUNTS.0, AMOUNTS.1)
}

/// The energy that this amount explains.
pub fn gain(dot: f32, energy: f32) -> f32 {
    let amount = amount(dot, energy);
    amount * (2.0 * dot - amount * energy)
}

/// A pixel in or next to a stamp's ink.
struct Pixel {
    x: isize,
    y: isize,
    own: f32,
    /// The stamp's slope to the right and downwards.
    slope: [f32; 2],
    seen: f32,
    weight: f32,
}

#[inline(always)]
fn for_each_pixel(stamp: &Patch, sight: &Sight, mut visit: impl FnMut(Pixel)) {
    let inner = stamp.area.shrunk().shared(sight.ink.area);
    for y in inner.rows() {
        let [own, above, below, left, right] = [(0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)]
            .map(|(down, right)| stamp.row(y + down, inner.moved(0, right)));
        let (seen, weights) = (sight.ink.row(y, inner), sight.weights.row(y, inner));
        for at in 0..inner.width {
            if own[at] + above[at] + below[at] + left[at] + right[at] > 0.0 {
                let slope = [(right[at] - left[at]) / 2.0, (below[at] - above[at]) / 2.0];
                let x = inner.left + at as isize;
                visit(Pixel { x, y, own: own[at], slope, seen: seen[at], weight: weights[at] });
            }
        }
    }
}

/// The frame near `frame` in which a template matches best, by the method of Gauss and Newton.
pub fn align(
    stencil: &Stencil,
    mut frame: Frame,
    sight: &Sight,
    freedom: Freedom,
) -> Result<Frame> {
    for _ in 0..MAX_STEPS {
        // The unknowns are the column, the row, the angle and the logarithm of the scale.
        let (mut normal, mut with_seen, mut with_own) = ([[0.0; 4]; 4], [0.0; 4], [0.0; 4]);
        let (mut dot, mut energy) = (0.0, 0.0);
        for_each_pixel(&stencil.stamp(frame)?, sight, |pixel| {
            let Pixel { own, slope: [across, down], seen, weight, .. } = pixel;
            let x = pixel.x as f32 + 0.5 - frame.center[0];
            let y = pixel.y as f32 + 0.5 - frame.center[1];
            let changes = [-across, -down, down * x - across * y, -across * x - down * y];
            let weighted = changes.map(|change| weight * change);
            for (row, change) in normal.iter_mut().zip(changes) {
                (0..4).for_each(|at| row[at] += change * weighted[at]);
            }
            (0..4).for_each(|at| with_seen[at] += seen * weighted[at]);
            (0..4).for_each(|at| with_own[at] += own * weighted[at]);
            (dot, energy) = (dot + weight * own * seen, energy + weight * own * own);
        });
        let target = [0, 1, 2, 3].map(|at| with_seen[at] / amount(dot, energy) - with_own[at]);

        let radius = stencil.radius * frame.scale;
        let (far, wide) = (LONGEST_STEP, LONGEST_STEP / radius);
        let turn = if freedom.rotate { wide } else { 0.0 };
        let (low, high) = freedom.scales;
        let room = |end: f32| libm::logf(end / frame.scale).clamp(-wide, wide);
        let bounds = [(-far, far), (-far, far), (-turn, turn), (room(low), room(high))];
        let [right, down, angle, growth] = solve(normal, target, bounds);
        frame = Frame {
            center: [frame.center[0] + right, frame.center[1] + down],
            angle: frame.angle + angle,
            scale: (frame.scale * libm::expf(growth)).clamp(low, high),
        };
        if [right, down, radius * angle, radius * growth].iter().all(|it| it.abs() < SETTLED) {
            break;
        }
    }
    Ok(frame)
}

/// Solves the normal equations within bounds, one unknown at a time.
fn solve(normal: [[f32; 4]; 4], target: [f32; 4], bounds: [(f32, f32); 4]) -> [f32; 4] {
    let mut step = [0.0; 4];
    for at in (0..4).cycle().take(24) {
        let reached: f32 = normal[at].iter().zip(step).map(|(a, b)| a * b).sum();
        let wanted = step[at] + (target[at] - reached) / (normal[at][at] + 1e-9);
        step[at] = wanted.max(bounds[at].0).min(bounds[at].1);
    }
    step
}

/// How well a stamp matches what is seen under it.
#[derive(Clone, Copy)]
pub struct Match {
    /// The energy that it explains.
    pub gain: f32,
    /// The energy of what is wrong under it.
    pub error: f32,
    /// The share of its edges that shows. An even patch holds every shape, but none of their edges.
    pub edges: f32,
}

impl Match {
    pub fn new(stamp: &Patch, sight: &Sight) -> Self {
        let (mut dot, mut energy, mut under, mut edges, mut all_edges) = (0.0, 0.0, 0.0, 0.0, 0.0);
        for_each_pixel(stamp, sight, |Pixel { x, y, own, seen, weight, .. }| {
            let around = [(-1, 0), (1, 0), (0, -1), (0, 1)];
            let around: f32 =
                around.map(|(down, right)| stamp.at(y + down, x + right)).iter().sum();
            let edge = 4.0 * own - around;
            (edges, all_edges) = (edges + edge * seen, all_edges + edge * own);
            (dot, energy) = (dot + weight * own * seen, energy + weight * own * own);
            under += if own > 0.0 { weight * seen * seen } else { 0.0 };
        });
        let gain = gain(dot, energy);
        Self { gain, error: under - gain, edges: edges / f32::max(all_edges, f32::MIN_POSITIVE) }
    }

    /// What matches are ranked by.
    pub fn merit(self) -> f32 {
        self.gain - STRICTNESS * self.error
    }
}
