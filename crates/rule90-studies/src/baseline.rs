//! The optimization methods that Kent, Frady, Sommer and Olshausen compare the resonator with.
//!
//! Each factor keeps coefficients `a`, and its estimate is `x = X a`, where the columns of `X` are
//! its codebook. With `c` the query and `o` the product of the other estimates, a step makes `x * o`
//! more like `c`. The methods differ in that step alone.

use faer::linalg::solvers::Solve;
use faer::{Col, Mat, Scale, Side};
use rule90::{Error, Hypervector, Result};

/// The most entries in all codebooks together: 1 GiB.
const MAX_ENTRIES: usize = 1 << 28;
/// The most items in a codebook. A step takes time in the cube of this.
const MAX_ITEMS: usize = 2048;

/// The weight of the penalty in soft thresholding.
const SPARSITY: f32 = 0.01;
const GRADIENT_STEP: f32 = 0.01;
const WEIGHTS_STEP: f32 = 0.3;
const SEEKING_STEP: f32 = 0.1;
/// A map-seeking circuit drops coefficients under this.
const SEEKING_FLOOR: f32 = 1e-5;

/// An optimization method, with the authors' step sizes and tolerances. Below, `s = X'(c * o)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Baseline {
    /// `a = pinv(diag(o) X) c`.
    AlternatingLeastSquares,
    /// A gradient step on the squared error, then a shrinking of `a` towards zero (ISTA).
    SoftThresholding,
    /// The same, with Nesterov's momentum (FISTA).
    FastSoftThresholding,
    /// `a + 0.01 s`, projected on the simplex.
    ProjectedGradient,
    /// `a * (1 + 0.3 s / max |s|)`, scaled to a sum of one.
    MultiplicativeWeights,
    /// `a - 0.1 (1 - s / |max s|)`, with small coefficients dropped.
    MapSeeking,
}

impl Baseline {
    /// The mean absolute change of the coefficients under which a factor has converged.
    fn tolerance(self) -> f32 {
        match self {
            Self::ProjectedGradient => 1e-5 * GRADIENT_STEP,
            Self::MultiplicativeWeights => 1e-3 * WEIGHTS_STEP,
            Self::MapSeeking => 1e-5 * SEEKING_STEP,
            _ => 1e-4,
        }
    }

    fn start(self, items: usize) -> Col<f32> {
        let on_simplex = matches!(self, Self::ProjectedGradient | Self::MultiplicativeWeights);
        Col::full(items, if on_simplex { 1.0 / items as f32 } else { 1.0 })
    }

    /// The factor's next coefficients.
    fn step(self, factor: &Factor, query: &Col<f32>, others: &Col<f32>) -> Col<f32> {
        let Factor { book, coefficients: a, ahead, .. } = factor;
        let s = book.transpose() * times(query, others);
        let each = |next: &dyn Fn(usize) -> f32| Col::from_fn(a.nrows(), next);
        match self {
            Self::AlternatingLeastSquares => solve(&weighted_gram(book, others), &s),
            Self::SoftThresholding | Self::FastSoftThresholding => {
                let gram = weighted_gram(book, others);
                let rate = reciprocal(largest_eigenvalue(&gram));
                let next = ahead + Scale(rate) * (s - gram * ahead);
                each(&|i| (next[i].abs() - SPARSITY * rate).max(0.0).copysign(next[i]))
            }
            Self::ProjectedGradient => nearest_on_simplex(&(a + Scale(GRADIENT_STEP) * s)),
            Self::MultiplicativeWeights => {
                let rate = WEIGHTS_STEP * reciprocal(s.norm_max());
                let weights = each(&|i| a[i] * (1.0 + rate * s[i]));
                Scale(reciprocal(weights.sum())) * weights
            }
            Self::MapSeeking => {
                let best = s.iter().copied().fold(f32::MIN, f32::max).abs();
                let loss = |i: usize| if best > 0.0 { 1.0 - s[i] / best } else { 0.0 };
                let kept = |a: f32| if a < SEEKING_FLOOR { 0.0 } else { a };
                each(&|i| kept(a[i] - SEEKING_STEP * loss(i)))
            }
        }
    }
}

struct Factor {
    book: Mat<f32>,
    coefficients: Col<f32>,
    /// The coefficients plus momentum, where soft thresholding takes its gradient.
    ahead: Col<f32>,
}

/// The driver of all baselines: it updates the factors in turn until none of them moves.
///
/// ```
/// use rule90::{Hypervector, bind};
/// use rule90_studies::{Baseline, Descent};
///
/// let books = [Hypervector::random(9, 500, Some(1))?, Hypervector::random(9, 500, Some(2))?];
/// let query = bind(&[&books[0].item(4)?, &books[1].item(7)?])?;
/// let mut descent = Descent::new(Baseline::MapSeeking, &books)?;
/// descent.run(&query, 1000, |_| {})?;
/// assert_eq!(descent.indices(), [4, 7]);
/// # Ok::<(), rule90::Error>(())
/// ```
pub struct Descent {
    baseline: Baseline,
    factors: Vec<Factor>,
    estimates: Vec<Col<f32>>,
}

impl Descent {
    /// Readies `baseline` for `books`, which are the items of each codebook.
    pub fn new(baseline: Baseline, books: &[Hypervector]) -> Result<Self> {
        require!(!books.is_empty(), "there must be at least one codebook");
        for (at, book) in books.iter().enumerate() {
            let (items, dim, first) = (book.len(), book.dim(), books[0].dim());
            require!(
                dim == first,
                "the dimensions differ: codebook 0 has {first}, and codebook {at} has {dim}"
            );
            require!(
                (1..=MAX_ITEMS).contains(&items),
                "a baseline takes codebooks of 1 to {MAX_ITEMS} items, not {items}"
            );
        }
        let factors = matrices(books)?.into_iter().map(|book| {
            let start = baseline.start(book.ncols());
            Factor { book, coefficients: start.clone(), ahead: start }
        });
        let factors: Vec<_> = factors.collect();
        let estimates = factors.iter().map(|factor| &factor.book * &factor.coefficients).collect();
        Ok(Self { baseline, factors, estimates })
    }

    /// Factorizes one query from the start, and returns the iterations that it took. `observe` is
    /// shown the estimates after each.
    pub fn run(
        &mut self,
        query: &Hypervector,
        max_iterations: u64,
        mut observe: impl FnMut(&[Col<f32>]),
    ) -> Result<u64> {
        let dim = self.estimates[0].nrows();
        require!(query.len() == 1, "a baseline takes one query, not a batch of {}", query.len());
        require!(
            query.dim() == dim,
            "the dimensions differ: the query has {}, and the codebooks {dim}",
            query.dim()
        );
        require!(max_iterations > 0, "max_iterations must be at least 1");
        for (factor, estimate) in self.factors.iter_mut().zip(&mut self.estimates) {
            factor.coefficients = self.baseline.start(factor.book.ncols());
            factor.ahead = factor.coefficients.clone();
            *estimate = &factor.book * &factor.coefficients;
        }
        let (query, mut pace) = (signs(query)?, 1.0_f32);
        for iteration in 1..=max_iterations {
            rule90::checkpoint()?;
            let next_pace = 0.5 + (0.25 + pace * pace).sqrt();
            let fast = self.baseline == Baseline::FastSoftThresholding;
            let moved = self.iterate(&query, if fast { (pace - 1.0) / next_pace } else { 0.0 });
            pace = next_pace;
            observe(&self.estimates);
            if !moved {
                return Ok(iteration);
            }
        }
        Ok(max_iterations)
    }

    fn iterate(&mut self, query: &Col<f32>, momentum: f32) -> bool {
        let mut moved = false;
        for (at, factor) in self.factors.iter_mut().enumerate() {
            let others = self.estimates[..at].iter().chain(&self.estimates[at + 1..]);
            let next = self.baseline.step(factor, query, &product(query.nrows(), others));
            let change = &next - &factor.coefficients;
            moved |= change.norm_l1() / change.nrows() as f32 >= self.baseline.tolerance();
            self.estimates[at] = &factor.book * &next;
            factor.ahead = &next + Scale(momentum) * change;
            factor.coefficients = next;
        }
        moved
    }

    /// For each factor, the item that is most like its estimate, in either sign.
    pub fn indices(&self) -> Vec<usize> {
        let strongest = |(factor, estimate): (&Factor, &Col<f32>)| {
            let dots = factor.book.transpose() * estimate;
            rule90_core::greatest(dots.iter().map(|dot| dot.abs()))
        };
        self.factors.iter().zip(&self.estimates).map(strongest).collect()
    }

    /// For each factor, the coefficient of each item.
    pub fn coefficients(&self) -> Vec<Vec<f32>> {
        self.factors.iter().map(|factor| factor.coefficients.iter().copied().collect()).collect()
    }
}

/// Each codebook as a matrix of signs, with an item in each column.
pub(crate) fn matrices(books: &[Hypervector]) -> Result<Vec<Mat<f32>>> {
    let entries: usize = books.iter().map(|book| book.len() * book.dim()).sum();
    require!(
        entries <= MAX_ENTRIES,
        "baselines and traces take codebooks of {MAX_ENTRIES} bits in all, not {entries}"
    );
    // The floats, a weighted copy of them, and the signs that they are made from.
    rule90::limits::check_memory(entries, 9)?;
    let matrix = |book: &Hypervector| {
        let (signs, dim) = (book.to_signs()?, book.dim());
        Ok::<_, Error>(Mat::from_fn(dim, book.len(), |bit, item| signs[item * dim + bit].into()))
    };
    books.iter().map(matrix).collect()
}

pub(crate) fn signs(vector: &Hypervector) -> Result<Col<f32>> {
    Ok(vector.to_signs()?.into_iter().map(f32::from).collect())
}

pub(crate) fn product<'a>(dim: usize, vectors: impl Iterator<Item = &'a Col<f32>>) -> Col<f32> {
    vectors.fold(Col::ones(dim), |product, vector| times(&product, vector))
}

fn times(a: &Col<f32>, b: &Col<f32>) -> Col<f32> {
    faer::zip!(a, b).map(|faer::unzip!(a, b)| a * b)
}

/// Zero for zero, so that a factor stands still while the others are all zero.
pub(crate) fn reciprocal(value: f32) -> f32 {
    if value.is_normal() { value.recip() } else { 0.0 }
}

/// `X' diag(o^2) X`.
fn weighted_gram(book: &Mat<f32>, others: &Col<f32>) -> Mat<f32> {
    let mut weighted = book.clone();
    for column in weighted.col_iter_mut() {
        faer::zip!(column, others).for_each(|faer::unzip!(entry, other)| *entry *= other);
    }
    weighted.transpose() * &weighted
}

/// Zero for a matrix that has overflowed.
fn largest_eigenvalue(gram: &Mat<f32>) -> f32 {
    gram.self_adjoint_eigenvalues(Side::Lower).ok().and_then(|mut all| all.pop()).unwrap_or(0.0)
}

/// `pinv(gram) target`. Cholesky's method is far quicker, where the items are independent.
fn solve(gram: &Mat<f32>, target: &Col<f32>) -> Col<f32> {
    let floor = 1e-5 * gram.norm_max();
    let sound = |root: faer::MatRef<f32>| (0..root.nrows()).all(|i| root[(i, i)].powi(2) > floor);
    if let Some(factors) = gram.llt(Side::Lower).ok().filter(|factors| sound(factors.L())) {
        return factors.solve(target);
    }
    let Ok(eigen) = gram.self_adjoint_eigen(Side::Lower) else {
        return Col::zeros(target.nrows());
    };
    let (values, parts) = (eigen.S().column_vector(), eigen.U().transpose() * target);
    let inverted = |i: usize| if values[i] > floor { parts[i] / values[i] } else { 0.0 };
    eigen.U() * Col::from_fn(target.nrows(), inverted)
}

/// Lowers all entries alike, until those that are still positive sum to one.
fn nearest_on_simplex(point: &Col<f32>) -> Col<f32> {
    let mut sorted: Vec<f64> = point.iter().map(|&entry| entry.into()).collect();
    sorted.sort_by(|a, b| b.total_cmp(a));
    let cuts = sorted.iter().zip(1..).scan(-1.0, |excess, (entry, count)| {
        *excess += entry;
        Some(*excess / f64::from(count))
    });
    let cut = cuts.fold(f64::MIN, f64::max);
    Col::from_fn(point.nrows(), |i| (f64::from(point[i]) - cut).max(0.0) as f32)
}
