//! The resonator for objects with poses, and the choice among what it proposes.
//!
//! It takes turns between two estimates. Given a centre, it compares the ink around that with every
//! `shape * A^angle * S^scale`. Given a superposition of the best of those, it moves the centre to
//! where they fit.

use rule90_core::{greatest, seeds};

use super::Figures;
use super::align::{self, Freedom, Match};
use super::polar::{self, ANGLES};
use super::view::{self, Blob, View};
use crate::Result;
use crate::runtime::checkpoint;
use crate::scene::patch::{Patch, Point};
use crate::scene::resonator::uniform;
use crate::scene::stencil::{Frame, distance, plus};

/// The most iterations from one start.
const MAX_ITERATIONS: usize = 4;
/// The random starts, where the centroid of the ink leads to no close match.
const RANDOM_STARTS: u64 = 24;
/// A random start is up to this share of a radius from the centroid of the ink within that radius.
const ASTRAY: f32 = 0.3;
/// The guesses in the estimate of the shape.
const SUPERPOSED: usize = 2;
/// The power of their activation.
const SHARPNESS: i32 = 4;
/// The most pixels that the centre moves in one iteration, at a shape's coarsest level.
const SIGHT: usize = 4;
/// Centres that are nearer than this share of the least radius lead to the same guesses.
const SAME_CENTER: f32 = 0.08;
/// Guesses whose ink lies within about this share of their radius are refined to the same.
const ALIKE: f32 = 0.12;
/// Guesses with less than this share of the best one's gain are not refined.
const RIVAL: f32 = 0.75;
/// The most guesses that are refined at a time.
const MAX_RIVALS: usize = 8;
/// A match is close if it is off by less than this share of its energy.
const CLOSE: f32 = 0.15;

/// A template in a frame.
#[derive(Clone, Copy)]
pub struct Guess {
    pub template: usize,
    pub frame: Frame,
    /// The number of the start that led to it, unless an earlier search did.
    pub run: Option<usize>,
}

/// The similarities at one iteration.
#[derive(Clone, Default)]
pub struct Iteration {
    pub templates: Vec<f32>,
    pub angles: Vec<f32>,
    pub scales: Vec<f32>,
    /// Places of the leading guess's corner, with their similarities.
    pub corners: Vec<(Point, f32)>,
}

pub struct Seeker<'a> {
    figures: &'a Figures,
    view: &'a View,
    visited: Vec<Point>,
    /// The guesses that wait to be refined, each after its gain.
    proposed: Vec<(f32, Guess)>,
    refined: Vec<Guess>,
    best: Option<(Guess, Match)>,
    /// The iterations of each start.
    pub runs: Vec<Vec<Iteration>>,
}

/// The indices of the local maxima on a circle.
pub fn peaks(values: &[f32]) -> impl Iterator<Item = usize> {
    let len = values.len();
    let is_peak = move |&at: &usize| {
        values[at] >= values[(at + len - 1) % len] && values[at] >= values[(at + 1) % len]
    };
    (0..len).filter(is_peak)
}

fn most(values: &[f32]) -> f32 {
    values.iter().fold(f32::MIN, |most, &each| if each > most { each } else { most })
}

impl<'a> Seeker<'a> {
    pub fn new(figures: &'a Figures, view: &'a View) -> Self {
        let (visited, proposed, refined, runs) = Default::default();
        Self { figures, view, visited, proposed, refined, best: None, runs }
    }

    /// The best match for the part of a blob that is near a point. `key` seeds the random starts.
    pub fn seek(&mut self, blob: &Blob, near: Point, key: u64) -> Result<Option<(Guess, Match)>> {
        let ((least, most), dots) = (self.figures.radii(), &self.view.dots);
        let settled = |start: Point, radius: f32| {
            (0..3).fold(start, |center, _| view::centroid(dots, center, radius))
        };
        let nearness = Vec::from_iter(blob.dots.iter().map(|dot| -distance(dot.0, near)));
        let nearest = blob.dots[greatest(&nearness)].0;
        // An object on its own has its blob's centroid, or that of all ink nearby if it has parts.
        let centroid = view::centroid(&blob.dots, nearest, 2.0 * most);
        let centroids = [centroid, settled(centroid, most)];

        let in_reach = Vec::from_iter(blob.dots.iter().filter(|it| distance(it.0, nearest) < most));
        let random = |start: u64| {
            let draw = |index: u64| uniform(seeds::stream(key, start), index);
            let radius = least * libm::powf(most / least, draw(0));
            let (at, _) = in_reach[(draw(1) * in_reach.len() as f32) as usize % in_reach.len()];
            // Where ink is hidden or shared, no centroid is an object's.
            let astray = [2, 3].map(|index| radius * ASTRAY * (2.0 * draw(index) - 1.0));
            plus(view::centroid(dots, *at, radius), astray)
        };
        centroids.into_iter().try_for_each(|start| self.resonate(start))?;
        self.refine()?;
        let is_close = |(_, it): (Guess, Match)| {
            it.error < CLOSE * it.gain && it.gain > (1.0 - CLOSE) * blob.energy
        };
        if !self.best.is_some_and(is_close) {
            (0..RANDOM_STARTS).try_for_each(|start| self.resonate(random(start)))?;
            self.refine()?;
        }
        Ok(self.best)
    }

    /// Iterates from a centre, until it comes to one that was tried.
    fn resonate(&mut self, mut center: Point) -> Result<()> {
        let (same, mut run) = (SAME_CENTER * self.figures.radii().0, Vec::new());
        while run.len() < MAX_ITERATIONS
            && self.visited.iter().all(|&other| distance(other, center) > same)
        {
            checkpoint()?;
            self.visited.push(center);
            let mut iteration = Iteration::default();
            let guesses = self.compare_shapes(center, &mut iteration);
            if !guesses.is_empty() {
                center = self.compare_places(&guesses, &mut iteration)?;
            }
            self.proposed.extend(guesses);
            run.push(iteration);
        }
        self.runs.push(run);
        Ok(())
    }

    /// The best guesses with this centre, each after its gain.
    fn compare_shapes(&self, center: Point, iteration: &mut Iteration) -> Vec<(f32, Guess)> {
        let Figures { all, angles, scales, .. } = self.figures;
        let reaches = all.iter().map(|figure| figure.item.reach(scales.len()));
        let rings = reaches.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or(0..0);
        let seen = polar::encode(&self.view.dots, center, rings.clone());

        // A row of angles for each template and scale.
        let index = |row: usize| (row / scales.len(), row % scales.len());
        let compare = |row| all[index(row).0].item.compare(&seen, rings.start, index(row).1);
        let dots: Vec<[f32; ANGLES]> = (0..all.len() * scales.len()).map(compare).collect();
        let gain = |row: usize, dot: f32| {
            let (figure, scale) = (&all[index(row).0], scales[index(row).1]);
            align::gain(dot, figure.item.energy * scale * scale)
        };
        let row_gain = |(row, dots): (_, &[f32; ANGLES])| gain(row, most(&dots[..angles.len()]));
        let gains = Vec::from_iter(dots.iter().enumerate().map(row_gain));

        let leader = greatest(&gains);
        iteration.templates = gains.chunks(scales.len()).map(most).collect();
        iteration.scales = gains[leader - index(leader).1..][..scales.len()].to_vec();
        iteration.angles =
            dots[leader][..angles.len()].iter().map(|&it| gain(leader, it)).collect();

        let (bar, mut guesses) = ((RIVAL * gains[leader]).max(0.0), Vec::new());
        for row in (0..gains.len()).filter(|&row| gains[row] > bar) {
            let (template, scale) = index(row);
            for at in peaks(&dots[row][..angles.len()]) {
                let frame = Frame { center, angle: angles[at], scale: scales[scale] };
                let guess = Guess { template, frame, run: Some(self.runs.len()) };
                guesses.push((gain(row, dots[row][at]), guess));
            }
        }
        self.rivals(guesses, &[])
    }

    /// The centre near theirs at which a superposition of guesses fits best.
    fn compare_places(&self, guesses: &[(f32, Guess)], iteration: &mut Iteration) -> Result<Point> {
        const SIDE: usize = 2 * SIGHT + 1;
        let (most, Guess { template, frame, .. }) = guesses[0];
        let stencil = self.figures.stencil(template);
        let coarsest = self.view.levels(stencil.radius * frame.scale).next();
        let (sight, pitch) = coarsest.unwrap_or((self.view.finest(), 1.0));

        let mut dots = [[0.0; SIDE]; SIDE];
        for &(gain, Guess { template, frame, .. }) in guesses.iter().take(SUPERPOSED) {
            let stamp = self.figures.stencil(template).stamp(frame.zoomed(pitch.recip()))?;
            let seen = sight.ink.over(stamp.area.grown(SIGHT))?;
            correlate(&stamp, (gain / most).powi(SHARPNESS), &seen, &mut dots);
        }
        let shift = |at: usize| [at % SIDE, at / SIDE].map(|it| (it as f32 - SIGHT as f32) * pitch);
        let (dots, corner) = (dots.as_flattened(), stencil.corner(frame));
        iteration.corners =
            (0..).zip(dots).map(|(at, &it)| (plus(corner, shift(at)), it)).collect();
        Ok(plus(frame.center, shift(greatest(dots))))
    }

    /// The best of some guesses, without those that are nearly a better one or one of `known`.
    fn rivals(&self, mut guesses: Vec<(f32, Guess)>, known: &[Guess]) -> Vec<(f32, Guess)> {
        guesses.sort_by(|a, b| b.0.total_cmp(&a.0));
        let bar = guesses.first().map_or(0.0, |(gain, _)| RIVAL * gain);
        let mut rivals: Vec<(f32, Guess)> = Vec::new();
        for (gain, guess) in guesses.into_iter().take_while(|&(gain, _)| gain >= bar) {
            let mut others = rivals.iter().map(|(_, other)| other).chain(known);
            if !others.any(|&other| self.are_alike(guess, other)) {
                rivals.push((gain, guess));
            }
            if rivals.len() == MAX_RIVALS {
                break;
            }
        }
        rivals
    }

    /// Whether two guesses would be refined to the same.
    fn are_alike(&self, a: Guess, b: Guess) -> bool {
        let figure = &self.figures.all[a.template];
        a.template == b.template
            && distance(a.frame.center, b.frame.center)
                < ALIKE * figure.stencil.radius * a.frame.scale
            && figure.smallest(a.frame.angle - b.frame.angle).abs() < 1.5 * ALIKE
            && libm::logf(a.frame.scale / b.frame.scale).abs() < 1.5 * ALIKE
    }

    /// Refines the best guesses that were proposed.
    fn refine(&mut self) -> Result<()> {
        let proposed = std::mem::take(&mut self.proposed);
        for (_, guess) in self.rivals(proposed, &self.refined) {
            self.consider(guess)?;
        }
        Ok(())
    }

    /// Refines a guess from coarse to fine, and keeps it if it is the best.
    pub fn consider(&mut self, mut guess: Guess) -> Result<()> {
        checkpoint()?;
        self.refined.push(guess);
        let figure = &self.figures.all[guess.template];
        let Freedom { rotate, scales: (low, high) } = self.figures.freedom;
        for (sight, pitch) in self.view.levels(figure.stencil.radius * guess.frame.scale) {
            let freedom = Freedom {
                rotate: rotate && figure.period > 0.0,
                scales: (low / pitch, high / pitch),
            };
            let start = Frame { angle: figure.smallest(guess.frame.angle), ..guess.frame };
            guess.frame =
                align::align(&figure.stencil, start.zoomed(pitch.recip()), sight, freedom)?
                    .zoomed(pitch);
        }
        guess.frame.angle = figure.smallest(guess.frame.angle);
        let matched = Match::new(&figure.stencil.stamp(guess.frame)?, self.view.finest());
        if self.best.is_none_or(|(_, best)| matched.merit() > best.merit()) {
            self.best = Some((guess, matched));
        }
        Ok(())
    }
}

/// Adds a stamp's weighted dot product with `seen` at each shift to `dots`.
fn correlate<const SIDE: usize>(
    stamp: &Patch,
    weight: f32,
    seen: &Patch,
    dots: &mut [[f32; SIDE]; SIDE],
) {
    for (y, row) in stamp.values.chunks_exact(stamp.area.width).enumerate() {
        for (x, ink) in row.iter().enumerate().filter(|&(_, &ink)| ink > 0.0) {
            for (down, dots) in dots.iter_mut().enumerate() {
                let seen = &seen.values[(y + down) * seen.area.width + x..][..SIDE];
                dots.iter_mut().zip(seen).for_each(|(dot, seen)| *dot += weight * ink * seen);
            }
        }
    }
}
