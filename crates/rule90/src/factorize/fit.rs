//! The least-squares fit of some products to a sum.

use rule90_core::inlined;

use super::{Factorable, Factorization, product};
use crate::model::Distance;
use crate::model::binary::largest_magnitude;
use crate::model::dense::kernels::wide_dot as dot;
use crate::runtime::gram::{self, Gram};
use crate::runtime::level;
use crate::verdict::SURE_SIGMAS;
use crate::{CodebookOf, Result};

/// The share of the energy that rounding leaves of a sum in single precision.
const ROUNDING: f64 = 1e-10;
/// The nearest items that a term has to hold its own against, and the share of the greatest weight
/// that counts as none.
const RIVALS: usize = 2;
const FAINT: f64 = 1e-4;
/// The share of a term that negative weights may take back, as noise makes them do.
const OFFSET: f64 = 0.15;

/// A sum, and the products that have been taken out of it.
pub struct Fit<M: Factorable> {
    /// The sum, divided by `scale`, its largest magnitude.
    pub total: Vec<f64>,
    pub scale: f64,
    pub columns: Vec<Column<M>>,
    pub residual: Vec<f64>,
    /// The energies of `total` and of `residual`.
    energy: f64,
    pub energy_left: f64,
}

/// One product of a fit.
pub struct Column<M: Factorable> {
    pub product: M,
    /// Its factors, unless it is a product of other items than the codebooks'.
    pub answer: Option<Factorization<M::Distance>>,
    pub weight: f64,
    /// Whether the weight is positive beyond chance. The signs of a sum can follow a product that is
    /// not in it, where terms share factors, but the sum itself does not.
    pub stands: bool,
    floats: Vec<f32>,
    /// Its dot product with `total`, and those with the products up to itself.
    with_total: f64,
    dots: Vec<f64>,
}

impl<M: Factorable> Column<M> {
    /// The sum of the squares of its product.
    pub fn energy(&self) -> f64 {
        self.dots[self.dots.len() - 1]
    }

    /// Adds `weight` times its product to `sum`.
    pub fn add_to(&self, sum: &mut [f64], weight: f64) {
        level().vectorize(inlined!(|| {
            for (value, &float) in sum.iter_mut().zip(&self.floats) {
                *value += weight * f64::from(float);
            }
        }));
    }
}

impl<M: Factorable> Fit<M> {
    pub fn new(mut total: Vec<f64>) -> Self {
        let scale = largest_magnitude(&total).max(f64::MIN_POSITIVE);
        total.iter_mut().for_each(|value| *value /= scale);
        let (energy, residual) = (dot(&total, &total), total.clone());
        Self { total, scale, columns: Vec::new(), residual, energy, energy_left: energy }
    }

    pub fn has(&self, product: &M) -> bool {
        self.columns.iter().any(|column| column.product == *product)
    }

    /// The products of the codebooks whose weights stand, with their factors.
    pub fn terms(&self) -> impl Iterator<Item = (&Column<M>, &Factorization<M::Distance>)> {
        let standing = self.columns.iter().filter(|column| column.stands);
        standing.filter_map(|column| Some((column, column.answer.as_ref()?)))
    }

    /// The weight that `product` has in the residual, and by how many standard deviations.
    pub fn weigh(&self, product: &M) -> Result<(f64, f64)> {
        let floats = product.to_floats()?;
        let (along, energy) = (dot(&self.residual, &floats), dot(&floats, &floats));
        Ok((along / energy, along / (energy * self.energy_left / floats.len() as f64).sqrt()))
    }

    /// Fits again with one more product.
    pub fn add(&mut self, product: M, answer: Option<Factorization<M::Distance>>) -> Result<()> {
        self.push(product, answer)?;
        self.solve()
    }

    fn push(&mut self, product: M, answer: Option<Factorization<M::Distance>>) -> Result<()> {
        let floats = product.to_floats()?;
        let earlier = self.columns.iter().map(|other| &other.floats);
        let dots = earlier.chain([&floats]).map(|other| dot(other, &floats)).collect();
        let with_total = dot(&self.total, &floats);
        self.columns.push(Column {
            product,
            answer,
            weight: 0.0,
            stands: false,
            floats,
            with_total,
            dots,
        });
        Ok(())
    }

    fn solve(&mut self) -> Result<()> {
        let columns = &mut self.columns;
        let gram = Gram::new(columns.len(), |a, b| columns[a.max(b)].dots[a.min(b)])?;
        let inverse = gram.pseudo_inverse();
        let weights = gram::times(&inverse, columns.iter().map(|column| column.with_total));
        columns.iter_mut().zip(weights).for_each(|(column, weight)| column.weight = weight);
        self.subtract();

        let freedom = self.total.len().saturating_sub(self.columns.len()).max(1) as f64;
        let least = (SURE_SIGMAS.powi(2) * self.energy_left / freedom).max(ROUNDING * self.energy);
        for (column, own) in self.columns.iter_mut().zip(gram.own_energies()) {
            column.stands = column.weight > 0.0 && column.weight.powi(2) * own >= least;
        }
        Ok(())
    }

    /// The columns whose weights do not stand beside their nearest rivals. Where items resemble each
    /// other, a blend of two terms can pass for the product between them.
    pub fn blends(&self, books: &[CodebookOf<M>]) -> Result<Vec<usize>> {
        let mut rivals = Vec::new();
        for (factor, book) in books.iter().enumerate() {
            if !M::are_alike(book.items())? {
                continue;
            }
            for (_, answer) in self.terms() {
                let nearest = book.nearest(&book.item(answer.indices[factor])?, 1 + RIVALS)?;
                for &near in &nearest[0] {
                    let mut indices = answer.indices.clone();
                    indices[factor] = M::Distance::of(near).0;
                    rivals.push(product(books, &indices)?);
                }
            }
        }
        if rivals.is_empty() {
            return Ok(Vec::new());
        }
        let weighty = |&at: &usize| self.columns[at].weight.abs() > FAINT * self.heaviest();
        let kept = Vec::from_iter((0..self.columns.len()).filter(weighty));
        let mut trial = Self::new(self.total.clone());
        for &at in &kept {
            trial.push(self.columns[at].product.clone(), None)?;
        }
        for rival in rivals {
            if !trial.has(&rival) {
                trial.push(rival, None)?;
            }
        }
        trial.solve()?;
        let holds = |place: usize| trial.columns[place].stands && !trial.is_offset(place);
        let is_sure = |at: &usize| kept.binary_search(at).is_ok_and(holds);
        Ok((0..self.columns.len()).filter(|at| !is_sure(at)).collect())
    }

    /// Whether columns of negative weight take back much of this one, which no sum does.
    fn is_offset(&self, at: usize) -> bool {
        let taken = self.columns.iter().enumerate().map(|(other, column)| {
            (column.weight.min(0.0) * self.columns[at.max(other)].dots[at.min(other)]).abs()
        });
        taken.sum::<f64>() > OFFSET * self.columns[at].weight * self.columns[at].energy()
    }

    fn heaviest(&self) -> f64 {
        self.columns.iter().map(|column| column.weight).fold(0.0, f64::max)
    }

    /// Works out the residual from the columns and their weights.
    pub fn subtract(&mut self) {
        self.residual.clone_from(&self.total);
        self.columns.iter().for_each(|column| column.add_to(&mut self.residual, -column.weight));
        self.energy_left = dot(&self.residual, &self.residual);
    }

    pub fn residual_share(&self) -> f64 {
        self.energy_left / self.energy.max(f64::MIN_POSITIVE)
    }

    pub fn is_exact(&self) -> bool {
        self.residual_share() <= ROUNDING
    }
}
