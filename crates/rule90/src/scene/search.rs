//! Explaining a scene away, object by object.
//!
//! The resonator proposes an object, which is refined and subtracted. Its neighbours were chosen
//! while it still hid them, so they are refined again.

use super::grid::{self, Color, Image};
use super::residual::{Palette, Residual};
use super::resonator::{MapSeeker, placement};
use super::{Placement, SceneModel, check_color};
use crate::Result;
use crate::factorize::Deadline;
use crate::factorize::circuit::Circuit;
use crate::phasor::{Phasor, kernels};
use crate::runtime::checkpoint;
use crate::verdict::surprise_needed;

/// The most iterations from one start. Three are usual.
const MAX_ITERATIONS: u64 = 8;
/// The search ends when this many starts in a row, in each band of rows, find nothing.
const PATIENCE: usize = 6;
/// A change has to gain this share of an object's energy, so that rounding cannot pass for progress.
const LEAST_GAIN: f32 = 1e-3;
/// Ink saturates or hides other ink, so under one object the lack of another proves little. Leaving
/// half of each object in the residual would count it as no evidence at all. A little less favours
/// the smaller of two shapes that differ only where they are hidden.
const LENIENCY: f32 = 0.45;
/// An object fits badly if its score is this far from one.
const MISFIT: f32 = 0.1;
/// A guess of which less than this is there is not worth refining.
const LEAST_AMOUNT: f32 = 0.15;
/// A scene on another scale would be explained by ever more copies, one upon the other.
const MAX_AMOUNT: f32 = 20.0;
/// The most changes that are followed up around one new object.
const MAX_REVISIONS: usize = 16;

/// The settings of a decomposition.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SceneOptions {
    /// The colour behind the objects. The default is the scene's median colour.
    pub background: Option<Color>,
    /// The most objects to find. The default is to go on until nothing is left.
    pub max_objects: Option<usize>,
    /// Seeds the resonator's starts.
    pub seed: u64,
    /// Whether to keep the resonator's similarities at every iteration.
    pub trace: bool,
}

/// An object that was found.
#[derive(Clone, Debug, PartialEq)]
pub struct SceneObject {
    /// What it is, and where.
    pub placement: Placement,
    /// How much of it is there once the others are explained away: 1 for a whole copy, and less
    /// for one that is faint, hidden or of another shape.
    pub score: f32,
    /// If asked for: the iterations of the resonator that proposed it. Refinement may have
    /// corrected its last guess.
    pub trace: Vec<Settling>,
}

/// The similarity of every item at one iteration, as a share of the factor's greatest.
#[derive(Clone, Debug, PartialEq)]
pub struct Settling {
    /// One for each template.
    pub template: Vec<f32>,
    /// One for each colour.
    pub color: Vec<f32>,
    /// One for each column.
    pub x: Vec<f32>,
    /// One for each row.
    pub y: Vec<f32>,
}

/// What a scene holds.
#[derive(Clone, Debug, PartialEq)]
pub struct Scene {
    /// The objects, from left to right.
    pub objects: Vec<SceneObject>,
    /// The colour behind them.
    pub background: Color,
    /// The share of the scene's energy, apart from the background, that they do not explain.
    pub residual: f32,
}

impl Scene {
    /// What each object is, and where.
    pub fn placements(&self) -> Vec<Placement> {
        self.objects.iter().map(|object| object.placement).collect()
    }
}

impl SceneModel {
    /// The objects in an image. It is encoded, and the search sees only the vector.
    pub fn decompose(&self, image: &Image, options: &SceneOptions) -> Result<Scene> {
        let vector = self.encode(image)?;
        let background = options.background.unwrap_or_else(|| grid::median(&image.pixels));
        self.decompose_vector(&vector, &SceneOptions { background: Some(background), ..*options })
    }

    /// The objects in one vector that [`Self::encode`] made, or in a sum of such vectors.
    pub fn decompose_vector(&self, vector: &Phasor, options: &SceneOptions) -> Result<Scene> {
        let (theirs, ours) = (vector.dim(), self.dim());
        require!(
            theirs == ours,
            "the dimensions differ: the vector has {theirs}, and the model {ours}"
        );
        require!(vector.len() == 1, "a scene is one vector, not {}", vector.len());
        let mut planes = self.torus.split(vector.components());
        let background = options.background.unwrap_or_else(|| {
            // Rounding to 16 bits takes away the transform's errors.
            let median = grid::median(&self.torus.read_out(&planes));
            median.map(|value| (65_535.0 * value).round() / 65_535.0)
        });
        check_color("the background", &background)?;

        // An even background lies in one component of each plane.
        for (plane, value) in planes.chunks_exact_mut(self.torus.plane_len()).zip(background) {
            plane[0] -= value * (self.torus.pixels() as f32).sqrt();
        }
        let (whole, noise) = (kernels::dot(&planes, &planes), 1e-9 * self.torus.pixels() as f32);
        let share = |left: f32| if whole > noise { left / whole } else { 0.0 };
        let Some(palette) = &Palette::new(&self.colors, background)? else {
            return Ok(Scene { objects: Vec::new(), background, residual: share(whole) });
        };

        let mut search = Search {
            lenient: Residual { model: self, palette, planes: planes.clone() },
            residual: Residual { model: self, palette, planes },
            objects: Vec::new(),
            options,
            starts: 0,
        };
        search.fill()?;
        if search.reconsider()? {
            search.fill()?;
        }
        Ok(Scene {
            residual: share(search.residual.energy()),
            background,
            objects: search.results(),
        })
    }
}

#[derive(Clone)]
struct Search<'a> {
    residual: Residual<'a>,
    /// The residual with the share `LENIENCY` of each object left in.
    lenient: Residual<'a>,
    /// What was explained away, each with the trace of the run that proposed it.
    objects: Vec<(Placement, Vec<f32>)>,
    options: &'a SceneOptions,
    /// How often the resonator was started.
    starts: u64,
}

impl Search<'_> {
    /// Explains objects away until no more are found.
    fn fill(&mut self) -> Result<()> {
        // Each round lowers the cost, but revisions can drop objects, so the count is no bound.
        let mut rounds = 0..self.residual.model.torus.pixels();
        while rounds.next().is_some()
            && self.options.max_objects.is_none_or(|most| self.objects.len() < most)
            && !self.is_spent()
            && let Some((object, trace)) = self.propose()?
        {
            let amount = self.residual.amount(object);
            require!(
                amount <= MAX_AMOUNT,
                "an object is {amount:.0} times as bright as its colour: scale the scene to the range from 0 to 1"
            );
            self.accept(object, trace)?;
        }
        Ok(())
    }

    fn accept(&mut self, object: Placement, trace: Vec<f32>) -> Result<()> {
        self.add(-1.0, object);
        self.objects.push((object, trace));
        self.revise_around(object)
    }

    /// Whether the residual is too short to hold half of even the faintest object.
    fn is_spent(&self) -> bool {
        let Residual { model, palette, .. } = self.residual;
        let tint = palette.tints.iter().map(|&tint| grid::dot(tint, tint)).fold(f32::MAX, f32::min);
        let shape = model.shapes.energies.iter().copied().fold(f32::MAX, f32::min);
        4.0 * self.residual.energy() <= tint * shape
    }

    fn propose(&mut self) -> Result<Option<(Placement, Vec<f32>)>> {
        let circuit = Circuit {
            close: f32::NEG_INFINITY,
            iterations: MAX_ITERATIONS,
            deadline: Deadline::NEVER,
            look_every: 1,
            trace: self.options.trace,
        };
        let (mut seeker, mut refused) = (MapSeeker::new(&self.residual), Vec::new());
        for _ in 0..PATIENCE * seeker.bands().max(2) {
            seeker.start(self.options.seed, self.starts)?;
            self.starts += 1;
            let attempt = circuit.run(&mut seeker)?;
            let guess = placement(&attempt.indices);
            if !refused.contains(&guess) && self.residual.amount(guess) > LEAST_AMOUNT {
                let object = self.residual.refine(guess)?;
                if self.is_there(object) {
                    return Ok(Some((object, attempt.trace)));
                }
                refused.push(guess);
            }
        }
        Ok(None)
    }

    /// Whether more than half of the object is in the residual, and more than noise or an even patch
    /// of its colour would put there.
    fn is_there(&self, object: Placement) -> bool {
        let Residual { model, palette, .. } = self.residual;
        let (amount, pixels) = (self.residual.amount(object), model.torus.pixels() as f32);
        let explained = amount * amount * self.residual.energy_of(object.template, object.color);
        let variance = (self.residual.energy_in(object.color) - explained) / pixels;
        let space = f64::from(pixels) * (model.templates.len() * palette.tints.len()) as f64;
        // In a small scene, a few other objects would pass for loud noise.
        let squared_sigmas = (2.0 * surprise_needed(space) as f32).min(pixels / 8.0);
        // Revision goes by the lenient residual. What it would drop must not be taken up again.
        2.0 * amount.min(self.lenient.amount(object)) - 1.0 > LEAST_GAIN
            && explained > squared_sigmas * variance
            && (model.shapes.solid[object.template] || self.residual.shows_edges(object))
    }

    fn are_near(&self, a: Placement, b: Placement) -> bool {
        let model = self.residual.model;
        let ((height, width), (rows, columns)) = (model.size(), model.shapes.reach);
        let apart = |a: usize, b: usize, len: usize| a.abs_diff(b).min(len - a.abs_diff(b));
        apart(a.x, b.x, width) < columns && apart(a.y, b.y, height) < rows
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
                if view.gain(new)
                    > gain.max(0.0) + LEAST_GAIN * view.energy_of(old.template, old.color)
                {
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
    /// neighbours, and looked for more widely. Says whether anything changed.
    fn reconsider(&mut self) -> Result<bool> {
        let mut changed = false;
        for center in self.objects.iter().map(|&(object, _)| object).collect::<Vec<_>>() {
            let remains = self.objects.iter().any(|&(object, _)| object == center);
            if !remains || self.residual.amount(center).abs() < MISFIT {
                continue;
            }
            let mut trial = self.clone();
            let near = |(other, _): &mut (Placement, _)| self.are_near(center, *other);
            let mut group: Vec<_> = trial.objects.extract_if(.., near).collect();
            group.iter().for_each(|&(object, _)| trial.add(1.0, object));
            group.sort_by_key(|&(object, _)| object != center);
            group[0].0 = trial.residual.widen(center)?;
            for (old, trace) in group {
                let object = trial.residual.refine(old)?;
                if trial.is_there(object) {
                    trial.accept(object, trace)?;
                }
            }
            let margin = LEAST_GAIN * self.residual.energy_of(center.template, center.color);
            if trial.cost() < self.cost() - margin {
                (*self, changed) = (trial, true);
            }
        }
        Ok(changed)
    }

    /// The energy of the residual, less what leniency forgives where objects overlap.
    fn cost(&self) -> f32 {
        let energy =
            |(each, _): &(Placement, _)| self.residual.energy_of(each.template, each.color);
        let mut left_in = self.lenient.planes.clone();
        kernels::add(&mut left_in, -1.0, &self.residual.planes);
        let together = kernels::dot(&left_in, &left_in) / (LENIENCY * LENIENCY);
        self.residual.energy()
            - LENIENCY * (together - self.objects.iter().map(energy).sum::<f32>())
    }

    fn results(&self) -> Vec<SceneObject> {
        let Residual { model, palette, .. } = self.residual;
        let ((height, width), tints) = (model.size(), palette.tints.len());
        let settling = |row: &[f32]| {
            let (x, rest) = row.split_at(width);
            let (y, rest) = rest.split_at(height);
            let (visible, template) = rest.split_at(tints);
            let mut color = vec![0.0; model.colors.len()];
            palette.indices.iter().zip(visible).for_each(|(&at, &each)| color[at] = each);
            Settling { template: template.into(), color, x: x.into(), y: y.into() }
        };
        let result = |(object, trace): &(Placement, Vec<f32>)| SceneObject {
            placement: Placement { color: palette.indices[object.color], ..*object },
            score: 1.0 + self.residual.amount(*object),
            trace: trace
                .chunks_exact(width + height + tints + model.templates.len())
                .map(settling)
                .collect(),
        };
        let mut objects: Vec<_> = self.objects.iter().map(result).collect();
        objects.sort_by_key(|&SceneObject { placement, .. }| (placement.x, placement.y, placement));
        objects
    }
}
