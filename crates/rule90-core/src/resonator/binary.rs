//! Resonators on packed bits: `x <- sgn(X f(X' (query * others)))`.

use super::{Algebra, Sparse};
use crate::{Items, Level, bits, kernels};

/// The `f` that tells the variants apart.
pub trait Activation {
    /// Turns a factor's dot products, between vectors of `dim` signs, into weights.
    fn activate(
        &self,
        factor: usize,
        iteration: u64,
        dim: u32,
        dots: impl Iterator<Item = i32>,
        weights: &mut [i32],
    );

    /// Whether the same estimates always lead to the same next ones.
    fn repeats(&self) -> bool;
}

/// The similarities as they are: the classic resonator's outer-product weights.
#[derive(Clone, Copy, Debug)]
pub struct Linear;

impl Activation for Linear {
    #[inline(always)]
    fn activate(
        &self,
        _: usize,
        _: u64,
        dim: u32,
        dots: impl Iterator<Item = i32>,
        out: &mut [i32],
    ) {
        // In an even dimension every dot product is even, and halving saves a digit.
        let halve = u32::from(dim.is_multiple_of(2));
        out.iter_mut().zip(dots).for_each(|(weight, dot)| *weight = dot >> halve);
    }

    fn repeats(&self) -> bool {
        true
    }
}

impl Activation for Sparse {
    #[inline(always)]
    fn activate(
        &self,
        factor: usize,
        iteration: u64,
        _: u32,
        dots: impl Iterator<Item = i32>,
        weights: &mut [i32],
    ) {
        self.weigh(factor, iteration, dots, weights);
    }

    fn repeats(&self) -> bool {
        false
    }
}

/// The buffers that a [`Binary`] works in.
pub struct Memory<'a, S: ?Sized> {
    /// [`Memory::words`] words. They start with the first estimate of each factor.
    pub vectors: &'a mut [u64],
    /// A place for each item of the largest codebook.
    pub distances: &'a mut [u32],
    /// The same.
    pub weights: &'a mut [i32],
    /// What the codebooks need.
    pub scratch: &'a mut S,
}

impl Memory<'_, ()> {
    /// Words in the vectors.
    pub const fn words(dim: usize, factors: usize) -> usize {
        (2 * factors + 3) * bits::padded_words(dim)
    }
}

/// One query's resonator at work.
pub struct Binary<'a, T: Items, F> {
    /// Whether no guess ends the run, so that it goes on until the estimates repeat.
    pub settles: bool,
    level: Level,
    books: &'a [T],
    activation: &'a F,
    query: &'a [u64],
    dim: u32,
    in_turn: bool,
    estimates: &'a mut [u64],
    /// The estimates at the last iteration that was a power of two.
    landmark: &'a mut [u64],
    /// The query bound with every estimate.
    residual: &'a mut [u64],
    /// The residual at the start of the iteration, for updates all at once.
    before: &'a mut [u64],
    /// The vector in hand: unbound from the query, then cleaned up.
    vector: &'a mut [u64],
    distances: &'a mut [u32],
    weights: &'a mut [i32],
    scratch: &'a mut T::Scratch,
}

impl<'a, T: Items, F: Activation> Binary<'a, T, F> {
    /// Starts on a `query` of `dim` bits. Each factor sees the newest estimates of the others if
    /// `in_turn`, and else those of the last iteration.
    #[inline(always)]
    pub fn new(
        level: Level,
        books: &'a [T],
        activation: &'a F,
        (query, dim): (&'a [u64], usize),
        in_turn: bool,
        Memory { vectors, distances, weights, scratch }: Memory<'a, T::Scratch>,
    ) -> Self {
        assert_eq!(vectors.len(), Memory::words(dim, books.len()));
        let (estimates, rest) = vectors.split_at_mut(books.len() * query.len());
        let (landmark, rest) = rest.split_at_mut(estimates.len());
        let (residual, rest) = rest.split_at_mut(query.len());
        let (before, vector) = rest.split_at_mut(query.len());
        landmark.copy_from_slice(estimates);
        residual.copy_from_slice(query);
        for estimate in estimates.chunks_exact(query.len()) {
            bits::xor(residual, estimate);
        }
        Self {
            settles: false,
            level,
            books,
            activation,
            query,
            dim: dim as u32,
            in_turn,
            estimates,
            landmark,
            residual,
            before,
            vector,
            distances,
            weights,
            scratch,
        }
    }

    /// What one iteration hands on to the next: the estimates, and the landmark for cycles.
    pub fn state(&self) -> [&[u64]; 2] {
        [self.estimates, self.landmark]
    }

    /// Takes up the landmark of the run whose estimates this one started from.
    pub fn set_landmark(&mut self, landmark: &[u64]) {
        self.landmark.copy_from_slice(landmark);
    }

    /// Writes the items that are nearest the estimates, and returns the distance of their product.
    pub fn read_estimates(&mut self, items: &mut [usize]) -> u32 {
        for (factor, item) in items.iter_mut().enumerate() {
            self.vector
                .copy_from_slice(&self.estimates[factor * self.query.len()..][..self.query.len()]);
            self.compare(factor);
            *item = self.strongest(factor);
        }
        self.settles = false;
        self.distance(items)
    }

    #[inline(always)]
    fn distances(&self, factor: usize) -> &[u32] {
        &self.distances[..self.books[factor].len()]
    }

    /// Pairs of factors can flip sign together, so an item counts as close when its complement is.
    #[inline(always)]
    fn unsigned(&self, distance: u32) -> u32 {
        distance.min(self.dim - distance)
    }
}

impl<T: Items, F: Activation> Algebra for Binary<'_, T, F> {
    type Distance = u32;
    type Error = T::Error;
    const FARTHEST: u32 = u32::MAX;

    fn factors(&self) -> usize {
        self.books.len()
    }

    #[inline(always)]
    fn unbind(&mut self, factor: usize) {
        if !self.in_turn && factor == 0 {
            self.before.copy_from_slice(self.residual);
        }
        self.vector.copy_from_slice(if self.in_turn { self.residual } else { self.before });
        bits::xor(self.vector, &self.estimates[factor * self.query.len()..]);
    }

    #[inline(always)]
    fn compare(&mut self, factor: usize) {
        let book = &self.books[factor];
        book.distances(self.vector, self.scratch, &mut self.distances[..book.len()]);
    }

    #[inline(always)]
    fn activate(&mut self, factor: usize, iteration: u64) {
        let (len, dim) = (self.books[factor].len(), self.dim);
        let dots = self.distances[..len].iter().map(|&distance| dim as i32 - 2 * distance as i32);
        self.activation.activate(factor, iteration, dim, dots, &mut self.weights[..len]);
    }

    #[inline(always)]
    fn superpose(&mut self, factor: usize) -> Result<bool, T::Error> {
        let (book, words) = (&self.books[factor], self.query.len());
        let estimate = &mut self.estimates[factor * words..][..words];
        book.signs_of_sum(&self.weights[..book.len()], self.scratch, self.vector)?;
        let moved = *self.vector != *estimate;
        bits::xor(self.residual, estimate);
        bits::xor(self.residual, self.vector);
        estimate.copy_from_slice(self.vector);
        Ok(moved)
    }

    /// The first item with the greatest absolute similarity.
    #[inline(always)]
    fn strongest(&self, factor: usize) -> usize {
        let key = |(&distance, item): (&u32, u64)| u64::from(self.unsigned(distance)) << 32 | item;
        self.distances(factor).iter().zip(0..).map(key).fold(u64::MAX, u64::min) as u32 as usize
    }

    fn similarities(&self, factor: usize) -> impl ExactSizeIterator<Item = f32> {
        self.distances(factor).iter().map(|&distance| 1.0 - 2.0 * distance as f32 / self.dim as f32)
    }

    #[inline(always)]
    fn distance(&mut self, guess: &[usize]) -> u32 {
        if self.settles {
            return Self::FARTHEST;
        }
        write_product(self.books, guess, self.scratch, self.vector);
        self.unsigned(kernels::distance(self.level, self.vector, self.query))
    }

    /// Brent's method finds a cycle of any length with one saved state.
    #[inline(always)]
    fn cycles(&mut self, moved: bool, iterations: u64) -> bool {
        let cycles = self.activation.repeats() && (!moved || self.estimates == self.landmark);
        if iterations.is_power_of_two() {
            self.landmark.copy_from_slice(self.estimates);
        }
        cycles
    }
}

/// Binds one item of each codebook.
#[inline(always)]
pub(super) fn write_product<T: Items>(
    books: &[T],
    items: &[usize],
    scratch: &mut T::Scratch,
    product: &mut [u64],
) {
    product.fill(0);
    for (book, &item) in books.iter().zip(items) {
        book.bind_into(item, scratch, product);
    }
}
