//! Where to look next: where most of the scene is left.
//!
//! An object `o` is in the residual `r` if `r·o > |o|²/2`. For any floor `f`, with `s` for what `r`
//! has above it, `r·o <= f sum(o) + |s| |o|`. So no object starts in a cell unless `|s|` is long
//! enough over the cells that its ink would touch. A floor above zero leaves little of faint noise.

use std::collections::BinaryHeap;
use std::ops::Range;

use rule90_core::inlined;

use super::Placement;
use super::canvas::Canvas;
use super::grid::{self, Color};
use super::patch::Area;
use super::side::Side;
use crate::Result;
use crate::runtime::{checkpoint, level};

/// The floors, as shares of the faintest template's typical ink. One half would rule out nothing.
const FLOORS: [f32; 3] = [0.0, 0.2, 0.4];
/// A place that could hold this share of an object is always looked at, however loud the noise.
const SURE_AMOUNT: f32 = 0.6;
/// Noise does not reach this many times its usual energy.
const ABOVE_NOISE: f32 = 3.0;

/// A number for each floor.
type ByFloor = [f32; FLOORS.len()];

pub(super) struct Attention {
    x: Side,
    y: Side,
    /// The dot product of a pixel with one of these is its amount of ink in that colour.
    ink_weights: Vec<Color>,
    floors: ByFloor,
    /// The least `|s|²` that can hold an object.
    thresholds: ByFloor,
    /// The part of that which noise makes up, as estimated from the median cell.
    noise: ByFloor,
    /// `|s|²` in each cell, row after row.
    energies: Vec<ByFloor>,
    /// How much is left for an object that starts in each cell, or zero if it is not worth a look.
    priorities: Vec<f32>,
    /// Cells by their priority, as bits: positive floats are ordered as those are. Some are stale.
    queue: BinaryHeap<(u32, usize)>,
}

impl Attention {
    /// `sums` has the sum of squares and the sum of each template.
    pub fn new(
        [x, y]: [Side; 2],
        sums: &[[f32; 2]],
        tints: &[Color],
        canvas: &Canvas,
    ) -> Result<Self> {
        let typical = sums.iter().map(|[energy, mass]| energy / mass).fold(f32::MAX, f32::min);
        let floors = FLOORS.map(|share| share * typical);
        let threshold = |amount: f32, floor: f32| {
            let each =
                sums.iter().map(|[energy, mass]| (amount * energy - floor * mass).powi(2) / energy);
            each.fold(f32::MAX, f32::min)
        };
        let ink_weight = |&tint: &Color| tint.map(|value| value / grid::dot(tint, tint));
        let mut attention = Self {
            x,
            y,
            ink_weights: tints.iter().map(ink_weight).collect(),
            floors,
            thresholds: ByFloor::default(),
            noise: ByFloor::default(),
            energies: vec![ByFloor::default(); x.cells * y.cells],
            priorities: vec![0.0; x.cells * y.cells],
            queue: BinaryHeap::new(),
        };
        for row in 0..y.cells {
            checkpoint()?;
            attention.measure(canvas, row, 0..x.cells);
        }
        for (at, floor) in floors.into_iter().enumerate() {
            let mut energies: Vec<f32> = attention.energies.iter().map(|each| each[at]).collect();
            let noise = grid::middle(&mut energies) * (x.span() * y.span()) as f32;
            // An object's energy comes on top of the noise.
            attention.thresholds[at] =
                (threshold(0.5, floor) + noise).min(threshold(SURE_AMOUNT, floor));
            attention.noise[at] = noise;
        }
        for row in 0..y.cells {
            (0..x.cells).for_each(|column| attention.enqueue(row, column));
        }
        Ok(attention)
    }

    /// The place with the highest priority, as a row and a column, if any is left.
    pub fn next(&mut self) -> Option<(usize, usize)> {
        loop {
            let &(priority, cell) = self.queue.peek()?;
            if priority == self.priorities[cell].to_bits() {
                let (row, column) = (cell / self.x.cells, cell % self.x.cells);
                return Some((self.y.place_in(row), self.x.place_in(column)));
            }
            self.queue.pop();
        }
    }

    /// Gives up on the places in sight of one, until something changes there.
    pub fn dismiss(&mut self, (y, x): (usize, usize)) {
        for row in self.y.cells_around(self.y.cell_at(y), 1, 3) {
            for column in self.x.cells_around(self.x.cell_at(x), 1, 3) {
                self.priorities[row * self.x.cells + column] = 0.0;
            }
        }
    }

    /// The pixels that an object could touch which starts in the cell of a place.
    pub fn area(&self, (y, x): (usize, usize)) -> Area {
        let pixels = |side: &Side, place: usize| {
            let cell = side.cell_at(place);
            side.cell(cell).start as isize..side.cell(cell + side.span()).start as isize
        };
        Area::of(pixels(&self.y, y), pixels(&self.x, x))
    }

    /// Takes note that an area of the canvas changed.
    pub fn update(&mut self, canvas: &Canvas, area: Area) {
        let Self { x, y, .. } = *self;
        let (top, left) = (y.cell_of(area.top), x.cell_of(area.left));
        let (rows, columns) = (y.cells_over(area.height), x.cells_over(area.width));
        let wrapped = (left + columns).saturating_sub(x.cells);
        for row in y.cells_around(top, 0, rows) {
            self.measure(canvas, row, left..left + columns - wrapped);
            self.measure(canvas, row, 0..wrapped);
        }
        for row in y.cells_around(top, y.span() - 1, y.span() - 1 + rows) {
            for column in x.cells_around(left, x.span() - 1, x.span() - 1 + columns) {
                self.enqueue(row, column);
            }
        }
    }

    /// Whether enough is left around an object to hold another.
    pub fn is_unexplained(&self, object: Placement) -> bool {
        self.priority(self.y.cell_at(object.y), self.x.cell_at(object.x)) > 0.0
    }

    /// Whether what is left at a place is far more than noise.
    pub fn is_above_noise(&self, (y, x): (usize, usize)) -> bool {
        let ([.., left], _) = self.energies_in_reach(self.y.cell_at(y), self.x.cell_at(x));
        let ([.., noise], [.., threshold]) = (self.noise, self.thresholds);
        left > ABOVE_NOISE * (noise + threshold)
    }

    /// Works out the energies of some cells in a row.
    fn measure(&mut self, canvas: &Canvas, row: usize, columns: Range<usize>) {
        let pixels = self.x.cell(columns.start).start..self.x.cell(columns.end).start;
        let mut inks = vec![0.0_f32; pixels.len()];
        let mut sums = FLOORS.map(|_| inks.clone());
        level().vectorize(inlined!(|| {
            for y in self.y.cell(row) {
                let [red, green, blue] = [0, 1, 2].map(|at| &canvas.row(at, y)[pixels.clone()]);
                inks.fill(0.0);
                for &[a, b, c] in &self.ink_weights {
                    let colors = red.iter().zip(green).zip(blue);
                    for (ink, ((red, green), blue)) in inks.iter_mut().zip(colors) {
                        *ink = ink.max(a * red + b * green + c * blue);
                    }
                }
                for (sums, floor) in sums.iter_mut().zip(self.floors) {
                    for (sum, ink) in sums.iter_mut().zip(&inks) {
                        let above = (ink - floor).max(0.0);
                        *sum += above * above;
                    }
                }
            }
        }));
        for column in columns {
            let Range { start, end } = self.x.cell(column);
            let part = start - pixels.start..end - pixels.start;
            let total = |sums: &Vec<f32>| sums[part.clone()].iter().sum();
            self.energies[row * self.x.cells + column] = sums.each_ref().map(total);
        }
    }

    /// The energies that an object could touch which starts in a cell, and how well they are centred.
    fn energies_in_reach(&self, top: usize, left: usize) -> (ByFloor, f32) {
        let Self { x, y, .. } = self;
        // Ink in the middle counts for more, so that the best cell is the one that centres it.
        let weight = |side: &Side, at: usize| (1 + at.min(side.span() - 1 - at)) as f32;
        let (mut totals, mut priority) = (ByFloor::default(), 0.0);
        for (down, row) in y.cells_around(top, 0, y.span()).enumerate() {
            for (across, column) in x.cells_around(left, 0, x.span()).enumerate() {
                let energies = self.energies[row * x.cells + column];
                totals.iter_mut().zip(energies).for_each(|(total, each)| *total += each);
                priority += weight(y, down) * weight(x, across) * energies[1];
            }
        }
        (totals, priority)
    }

    fn priority(&self, top: usize, left: usize) -> f32 {
        let (totals, priority) = self.energies_in_reach(top, left);
        let has_room = totals.iter().zip(self.thresholds).all(|(&total, least)| total > least);
        if has_room { priority } else { 0.0 }
    }

    fn enqueue(&mut self, row: usize, column: usize) {
        let (cell, priority) = (row * self.x.cells + column, self.priority(row, column));
        self.priorities[cell] = priority;
        self.queue.extend((priority > 0.0).then_some((priority.to_bits(), cell)));
    }
}
