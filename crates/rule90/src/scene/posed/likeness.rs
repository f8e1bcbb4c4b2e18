//! Templates that a pose turns into themselves, or into each other.

use std::f32::consts::TAU;

use super::Figure;
use super::align::{self, Freedom};
use super::polar::{self, ANGLES};
use crate::Result;
use crate::runtime::{checkpoint, cost, parallel};
use crate::scene::account::Sight;
use crate::scene::patch::Patch;
use crate::scene::stencil::{Frame, Stencil};

/// A template with this many equivalent angles counts as round.
const ROUND: usize = 60;
/// Resampling changes no pixel by more than this share of full ink, once both sides are blurred.
const RESAMPLING: f32 = 0.2;
/// Jagged edges are off by up to half a pixel, and need this many blurs.
const JAGGED_BLURS: usize = 5;
/// A blur leaves strokes of three pixels more than this share of their energy.
const THICK: f32 = 0.68;
/// Templates whose portraits have a lower cosine are not the same.
const LEAST_COSINE: f32 = 0.93;
/// Sizes and proportions of one shape differ by less than this factor.
const TOLERANCE: f32 = 1.15;

/// The least angle that turns a template into itself, or zero if every angle does.
pub fn period(stencil: &Stencil) -> Result<f32> {
    let portrait = polar::portrait(stencil)?;
    let cosines = polar::compare(&portrait, &portrait);
    'orders: for order in (2..=ROUND).rev() {
        // The widest turn comes first, as it is the likeliest to differ.
        let turns = (1..=order / 2).rev().map(|step| step as f32 / order as f32);
        let cosine = |turn: f32| cosines[(turn * ANGLES as f32).round() as usize];
        if turns.clone().any(|turn| cosine(turn) < LEAST_COSINE) {
            continue;
        }
        for turn in turns {
            let frame = Frame { center: stencil.centroid, angle: TAU * turn, scale: 1.0 };
            if !is_same(stencil, frame, stencil)? {
                continue 'orders;
            }
        }
        return Ok(if order == ROUND { 0.0 } else { TAU / order as f32 });
    }
    Ok(TAU)
}

/// Two templates that can look the same in a scene, and the frame that makes the first the second.
pub fn twins(figures: &[Figure], freedom: Freedom) -> Result<Option<(usize, usize, Frame)>> {
    let (count, (low, high)) = (figures.len(), freedom.scales);
    let portrait = |(): &mut (), index: usize| polar::portrait(&figures[index].stencil);
    let portraits = parallel::map(count, cost::WORTH_A_THREAD, || Ok(()), portrait)?;
    let freedom = Freedom { scales: (low / high, high / low), ..freedom };
    let twin_of = |(): &mut (), later: usize| {
        for earlier in 0..later {
            // Shrinking loses less than enlarging makes up.
            let is_larger = figures[later].stencil.spread > figures[earlier].stencil.spread;
            let (large, small) = if is_larger { (later, earlier) } else { (earlier, later) };
            let cosines = polar::compare(&portraits[small], &portraits[large]);
            let stencils = [large, small].map(|index| &figures[index].stencil);
            if let Some(frame) = pose_between(stencils, &cosines, freedom)? {
                return Ok(Some((large, small, frame)));
            }
        }
        Ok(None)
    };
    let twins = parallel::map(count, count as f64 * 100.0 * cost::STEP, || Ok(()), twin_of)?;
    Ok(twins.into_iter().flatten().next())
}

/// A frame in which one template looks as the other, given their portraits' cosine at each angle.
fn pose_between(
    [from, to]: [&Stencil; 2],
    cosines: &[f32; ANGLES],
    freedom: Freedom,
) -> Result<Option<Frame>> {
    let scale = (to.spread / from.spread).max(freedom.scales.0);
    let is_near = |a: f32, b: f32| a < TOLERANCE * b && b < TOLERANCE * a;
    if !is_near(scale * from.spread, to.spread) || !is_near(scale * scale * from.mass, to.mass) {
        return Ok(None);
    }
    let cosines = &cosines[..if freedom.rotate { ANGLES } else { 1 }];
    for at in super::seeker::peaks(cosines).filter(|&at| cosines[at] >= LEAST_COSINE) {
        checkpoint()?;
        let ink = to.ink().over(to.ink().area.grown(2))?;
        let mut weights = Patch::blank(ink.area)?;
        weights.values.fill(1.0);
        let start = Frame { center: to.centroid, angle: TAU * at as f32 / ANGLES as f32, scale };
        let frame = align::align(from, start, &Sight { ink, weights }, freedom)?;
        if is_same(from, frame, to)? {
            return Ok(Some(frame));
        }
    }
    Ok(None)
}

/// Whether a template in a frame differs from another by no more than resampling explains. The
/// greatest difference counts, as a small notch in a large shape is still plain to see.
fn is_same(stencil: &Stencil, frame: Frame, other: &Stencil) -> Result<bool> {
    let stamp = stencil.stamp(frame)?;
    let area = stamp.area.joined(other.ink().area);
    let mut difference = stamp.over(area)?;
    let theirs = other.ink().over(area)?;
    difference.values.iter_mut().zip(theirs.values).for_each(|(ours, theirs)| *ours -= theirs);
    let blurs = if is_jagged(stencil)? || is_jagged(other)? { JAGGED_BLURS } else { 1 };
    let blurred = (0..blurs).try_fold(difference, |patch, _| patch.blurred())?;
    let limit = RESAMPLING * stencil.peak.max(other.peak);
    Ok(blurred.values.iter().all(|value| value.abs() <= limit))
}

/// Whether a template is a thick shape without soft edges, which rounding to pixels has roughened. In a
/// thin one, single pixels are what it is made of.
fn is_jagged(stencil: &Stencil) -> Result<bool> {
    let is_hard = stencil.ink().values.iter().all(|&ink| ink == 0.0 || ink == stencil.peak);
    Ok(is_hard && stencil.ink().blurred()?.energy() > THICK * stencil.energy)
}
