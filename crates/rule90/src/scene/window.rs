//! Explaining the vector of one window away, object by object.
//!
//! The resonator proposes an object, which is refined and subtracted. Its neighbours were chosen
//! while it still hid them, so they are refined again.

use super::account::check_amount;
use super::plane::Channels;
use super::residual::Residual;
use super::resonator::{MapSeeker, placement};
use super::{Placement, SceneOptions, Settling};
use crate::Result;
use crate::factorize::Deadline;
use crate::factorize::circuit::Circuit;
use crate::runtime::checkpoint;
use crate::verdict::surprise_needed;

/// The most iterations from one start. Three are usual.
const MAX_ITERATIONS: u64 = 8;
/// A place is given up when this many starts, in each band of rows, find nothing.
const PATIENCE: usize = 3;
/// The same, where far more is left than noise, and no object nearby could have left it.
const LONG_PATIENCE: usize = 12;
/// A change has to gain this share of an object's energy, so that rounding cannot pass for progress.
const LEAST_GAIN: f32 = 1e-3;
/// Where objects overlap, their ink saturates or hides, so missing ink there says little. This share
/// of each object is left in the residual when its neighbours are scored. One half would ignore the
/// overlap. A little less favours the smaller of two shapes that differ only where they are hidden.
const LENIENCY: f32 = 0.45;
/// An object must show this share of its edges. Hidden or blurred ones show far less than all.
const LEAST_EDGES: f32 = 0.15;
/// An object that shows this share of them is not clutter.
const SHARP_EDGES: f32 = 0.62;
/// Clutter is uneven, so its similarities pass for those of noise with this many times the variance.
const CLUTTER_TAILS: f32 = 2.5;
/// A guess of which less than this is there is not worth refining.
const LEAST_AMOUNT: f32 = 0.15;
/// The most changes that are followed up around one new object.
const MAX_REVISIONS: usize = 16;

/// An object, and the trace of the run that proposed it.
pub(super) type Found = (Placement, Vec<Settling>);

/// Places count from the window's start here.
#[derive(Clone)]
pub(super) struct Window<'a> {
    residual: Residual<'a>,
    /// The residual with the share `LENIENCY` of each object left in.
    lenient: Residual<'a>,
    /// The mean energy of a pixel in the whole scene, before anything was explained away.
    scene_power: f32,
    /// The objects that were explained away, and lie wholly inside.
    pub objects: Vec<Found>,
}

impl<'a> Window<'a> {
    /// `explained` is the sum of `objects`, and of those that reach into the window.
    pub fn new(
        residual: Residual<'a>,
        explained: &Channels,
        objects: Vec<Found>,
        scene_power: f32,
    ) -> Self {
        let mut lenient = residual.clone();
        lenient.channels.iter_mut().zip(explained).for_each(|(sum, each)| sum.add(LENIENCY, each));
        Self { residual, lenient, scene_power, objects }
    }

    /// An object near the middle, with the resonator's similarities. `starts` counts its runs.
    pub fn propose(
        &self,
        options: &SceneOptions,
        is_above_noise: bool,
        starts: &mut u64,
    ) -> Result<Option<(Placement, Vec<f32>)>> {
        let circuit = Circuit {
            close: f32::NEG_INFINITY,
            iterations: MAX_ITERATIONS,
            deadline: Deadline::NEVER,
            look_every: 1,
            trace: options.trace,
        };
        let (mut seeker, mut refused) = (MapSeeker::new(&self.residual), Vec::new());
        let (x, y) = (self.residual.shapes.x.middle(), self.residual.shapes.y.middle());
        let is_bare =
            || !self.objects.iter().any(|&(it, _)| self.are_near(it, Placement { x, y, ..it }));
        let patience = if is_above_noise && is_bare() { LONG_PATIENCE } else { PATIENCE };
        for _ in 0..patience * seeker.bands() {
            seeker.start(options.seed, *starts)?;
            *starts += 1;
            let attempt = circuit.run(&mut seeker)?;
            let guess = placement(&attempt.indices);
            if !refused.contains(&guess) && self.residual.amount(guess) > LEAST_AMOUNT {
                if let Some(object) = self.confirm(guess)? {
                    return Ok(Some((object, attempt.trace)));
                }
                refused.push(guess);
            }
        }
        Ok(None)
    }

    /// The best object near a guess, if it is there.
    pub fn confirm(&self, guess: Placement) -> Result<Option<Placement>> {
        Ok(Some(self.residual.refine(guess)?).filter(|&object| self.is_there(object)))
    }

    /// Explains an object away, and revises its neighbours.
    pub fn accept(&mut self, (object, trace): Found) -> Result<()> {
        check_amount(self.residual.amount(object))?;
        self.add(-1.0, object);
        self.objects.push((object, trace));
        self.revise_around(object)
    }

    /// Whether more than half of the object is in the residual, and more than noise or an even patch
    /// of its colour would put there.
    fn is_there(&self, object: Placement) -> bool {
        let (shapes, amount) = (self.residual.shapes, self.residual.amount(object));
        // Revision goes by the lenient residual. What it would drop must not be taken up again.
        if 2.0 * amount.min(self.lenient.amount(object)) - 1.0 <= LEAST_GAIN {
            return false;
        }
        let explained = amount * amount * self.residual.energy_of(object.template, object.color);
        let left = self.residual.energy_in(object.color) - explained;
        // Objects that crowd one window of a quiet scene are not noise.
        let variance = (left / shapes.torus.pixels() as f32).min(self.scene_power);
        explained > self.squared_sigmas() * variance
            && (shapes.solid[object.template] || self.residual.edges_shown(object) >= LEAST_EDGES)
    }

    /// The square of the standard deviations that chance does not reach anywhere in the scene.
    fn squared_sigmas(&self) -> f32 {
        let Residual { shapes, palette, .. } = self.residual;
        let space = [shapes.x.len, shapes.y.len, shapes.energies.len(), palette.tints.len()];
        let surprise = surprise_needed(space.iter().map(|&len| len as f64).product());
        // In a small scene, a few other objects would pass for loud noise.
        (2.0 * surprise as f32).min(shapes.torus.pixels() as f32 / 8.0)
    }

    /// Drops an object if clutter explains it as well. Clutter, such as a photograph, resembles a
    /// shape far more often than noise of its energy does. It can be told from other objects only once
    /// they are all explained away.
    pub fn drop_if_clutter(&mut self, object: Placement) {
        let Some(at) = self.objects.iter().position(|&(other, _)| other == object) else { return };
        let is_sharp = 1.0 + self.residual.edges_shown(object) >= SHARP_EDGES;
        if !is_sharp && self.residual.prominence(object) < CLUTTER_TAILS * self.squared_sigmas() {
            self.add(1.0, object);
            self.objects.remove(at);
        }
    }

    fn are_near(&self, a: Placement, b: Placement) -> bool {
        let (x, y) = (&self.residual.shapes.x, &self.residual.shapes.y);
        x.distance(a.x, b.x) < x.reach && y.distance(a.y, b.y) < y.reach
    }

    /// Explains an object away with -1, and puts it back with 1.
    fn add(&mut self, times: f32, object: Placement) {
        self.residual.add(times, object);
        self.lenient.add((1.0 - LENIENCY) * times, object);
    }

    /// Refines the objects around one that was just explained away, and then those around any that
    /// change. An object that no longer gains anything is dropped.
    fn revise_around(&mut self, newest: Placement) -> Result<()> {
        let around = self.objects.iter().filter(|(other, _)| self.are_near(newest, *other));
        let mut changed = if around.count() > 1 { vec![newest] } else { Vec::new() };
        for _ in 0..MAX_REVISIONS {
            let Some(center) = changed.pop() else { break };
            for at in (0..self.objects.len()).rev() {
                let old = self.objects[at].0;
                if !self.are_near(old, center) {
                    continue;
                }
                checkpoint()?;
                let mut view = self.lenient.clone();
                view.add(1.0 - LENIENCY, old);
                let (new, gain) = (view.refine(old)?, view.gain(old));
                let margin = LEAST_GAIN * view.energy_of(old.template, old.color);
                if view.gain(new) > gain.max(0.0) + margin {
                    self.add(1.0, old);
                    self.add(-1.0, new);
                    self.objects[at].0 = new;
                    changed.push(new);
                } else if gain <= 0.0 {
                    self.add(1.0, old);
                    self.objects.remove(at);
                    changed.push(old);
                }
            }
        }
        Ok(())
    }

    /// A wrong reading can be one that no single step improves: a shape that is off along both axes,
    /// or two shapes that share the ink of one. So an object that fits badly is put back with its
    /// neighbours, and looked for more widely.
    pub fn reconsider(&mut self, center: Placement) -> Result<()> {
        let mut trial = self.clone();
        let near = |(other, _): &mut Found| self.are_near(center, *other);
        let mut group: Vec<_> = trial.objects.extract_if(.., near).collect();
        group.iter().for_each(|&(object, _)| trial.add(1.0, object));
        group.sort_by_key(|&(object, _)| object != center);
        group[0].0 = trial.residual.widen(center)?;
        for (old, trace) in group {
            if let Some(object) = trial.confirm(old)? {
                trial.accept((object, trace))?;
            }
        }
        let margin = LEAST_GAIN * self.residual.energy_of(center.template, center.color);
        if trial.cost() < self.cost() - margin {
            *self = trial;
        }
        Ok(())
    }

    /// The energy of the residual, less what leniency forgives where objects overlap.
    fn cost(&self) -> f32 {
        let energy = |(each, _): &Found| self.residual.energy_of(each.template, each.color);
        let mut left_in = self.lenient.clone();
        let channels = left_in.channels.iter_mut().zip(&self.residual.channels);
        channels.for_each(|(sum, each)| sum.add(-1.0, each));
        let together = left_in.energy() / (LENIENCY * LENIENCY);
        self.residual.energy()
            - LENIENCY * (together - self.objects.iter().map(energy).sum::<f32>())
    }
}
