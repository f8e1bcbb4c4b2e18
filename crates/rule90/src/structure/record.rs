//! Records: the bundle of each role bound to its filler.

use std::sync::Arc;

use super::bundle::{Bundle, Parts, back, rotated};
use super::contents::{SURE, best};
use super::layout::{CHILD_SHIFT, KEYS, Layout, Term};
use super::{Structure, Total, label};
use crate::error::{check_range, check_same_dim};
use crate::limits::MAX_NESTING;
use crate::verdict::Verdict;
use crate::{Cleanup, CodebookOf, Factorable, Hypervector, Result, Symbol};

/// Roles, each with its filler: a symbol, or another structure.
///
/// ```
/// use rule90::{Codebook, Growth, structure::Record};
///
/// let roles = Codebook::from_names(["capital", "money"], Growth::default(), 0)?;
/// let fillers = Codebook::from_names(["Lima", "sol", "Oslo", "krone"], Growth::default(), 0)?;
/// let peru = Record::new(&roles, &fillers, &[("capital", "Lima"), ("money", "sol")])?;
/// let norway = Record::new(&roles, &fillers, &[("capital", "Oslo"), ("money", "krone")])?;
/// assert_eq!(fillers.name(peru.get("capital")?.index), Some("Lima"));
/// assert_eq!(fillers.name(peru.analogy("sol", &norway)?.index), Some("krone"));
/// # Ok::<(), rule90::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Record<M: Factorable = Hypervector> {
    pub(super) bundle: Arc<Bundle<M>>,
}

impl<M: Factorable> Record<M> {
    /// The record of `fields`: pairs of a role and its filler.
    pub fn new(
        roles: &CodebookOf<M>,
        fillers: &CodebookOf<M>,
        fields: &[(impl Symbol, impl Symbol)],
    ) -> Result<Self> {
        let fields = fields.iter().map(|(role, filler)| {
            Ok(Term::new([role.index_in(roles)?], filler.index_in(fillers)?))
        });
        let terms = fields.collect::<Result<Vec<_>>>()?;
        Parts::new(layout(fillers)?, [fillers, roles], terms).bundle().map(Self::of)
    }

    /// The record that `vector` holds, which may be a noisy copy.
    pub fn from_vector(
        roles: &CodebookOf<M>,
        fillers: &CodebookOf<M>,
        vector: impl Into<Total<M>>,
    ) -> Result<Self> {
        Bundle::unread(layout(fillers)?, [fillers, roles], vector.into()).map(Self::of)
    }

    /// The codebook of its roles.
    pub fn roles(&self) -> &CodebookOf<M> {
        &self.bundle.books[KEYS]
    }

    /// The filler of `role`. It is ambiguous if the role has several.
    pub fn get(&self, role: impl Symbol) -> Result<Cleanup<M::Distance>> {
        Ok(self.select(&[role])?[0])
    }

    /// The filler of each of `roles`.
    pub fn select(&self, roles: &[impl Symbol]) -> Result<Vec<Cleanup<M::Distance>>> {
        self.bundle
            .answers(self.roles().indices(roles)?.into_iter().map(|role| vec![role]).collect())
    }

    /// The role that `filler` has. It is ambiguous if the filler has several.
    pub fn role_of(&self, filler: impl Symbol) -> Result<Cleanup<M::Distance>> {
        let (bundle, mut term) = (&self.bundle, Term::new([0], filler.index_in(self.book())?));
        let leads = if self.is_read() { Vec::new() } else { bundle.variants(&term, Some(0))? };
        term = leads.first().cloned().unwrap_or(term);
        let mut verdict = SURE;
        if leads.len() != 1 || bundle.clear_items(&[term.slot.clone()])? != Some(vec![term.item]) {
            let contents = bundle.contents_around(&term.slot)?;
            let best = best(contents.entries.iter().filter(|entry| entry.term.item == term.item));
            (term, verdict) =
                best.map_or((term, Verdict::default()), |(term, verdict)| (term.clone(), verdict));
        }
        let (index, Verdict { found, ambiguous }) = (term.slot[0], verdict);
        Ok(Cleanup { found, ambiguous, index, distance: bundle.distances(&[term])?[0] })
    }

    /// What is to `other` as `filler` is to this record: the filler of the same role.
    pub fn analogy(&self, filler: impl Symbol, other: &Self) -> Result<Cleanup<M::Distance>> {
        require!(self.roles() == other.roles(), "the records have different codebooks of roles");
        let role = self.role_of(filler)?;
        let answer = other.get(role.index)?;
        let (found, ambiguous) = (role.found && answer.found, role.ambiguous || answer.ambiguous);
        Ok(Cleanup { found, ambiguous, ..answer })
    }

    /// This record with a `filler` for a `role` that has none.
    pub fn add(&self, role: impl Symbol, filler: impl Symbol) -> Result<Self> {
        let (role, mut parts) = (role.index_in(self.roles())?, self.bundle.parts()?);
        self.check_free(&mut parts, role)?;
        parts.terms.push((Term::new([role], filler.index_in(self.book())?), 1));
        parts.bundle().map(Self::of)
    }

    /// This record with a structure in each of some roles that have no filler. The structures can have
    /// any codebooks of the same dimension.
    pub fn nest(
        &self,
        children: impl IntoIterator<Item = (impl Symbol, impl Into<Structure<M>>)>,
    ) -> Result<Self> {
        let mut parts = self.bundle.parts()?;
        for (role, child) in children {
            let (role, child) = (role.index_in(self.roles())?, child.into());
            self.check_free(&mut parts, role)?;
            check_same_dim(self.vector().dim(), child.vector().dim())?;
            check_range("the depth of nesting", 1 + child.bundle().nesting(), 1..=MAX_NESTING)?;
            parts.children.push((role, child));
        }
        parts.children.sort_by_key(|&(role, _)| role);
        parts.bundle().map(Self::of)
    }

    /// This record without `role`, which has to have a filler.
    pub fn remove(&self, role: impl Symbol) -> Result<Self> {
        let (role, mut parts) = (role.index_in(self.roles())?, self.bundle.parts()?);
        require!(empty(&mut parts, role), "the record has no role {}", label(self.roles(), role));
        parts.bundle().map(Self::of)
    }

    /// This record with another `filler` for a `role` that has one.
    pub fn replace(&self, role: impl Symbol, filler: impl Symbol) -> Result<Self> {
        let role = role.index_in(self.roles())?;
        self.remove(role)?.add(role, filler)
    }

    fn check_free(&self, parts: &mut Parts<M>, role: usize) -> Result<()> {
        require!(
            !empty(parts, role),
            "the role {} has a filler already",
            label(self.roles(), role)
        );
        Ok(())
    }

    /// The structures that were nested in it, with their roles.
    pub fn children(&self) -> &[(usize, Structure<M>)] {
        &self.bundle.children
    }

    /// The structure that was nested in `role`.
    pub fn child(&self, role: impl Symbol) -> Result<&Structure<M>> {
        let role = role.index_in(self.roles())?;
        let child = self.children().iter().find(|child| child.0 == role).map(|child| &child.1);
        let reason = if self.bundle.is_given {
            "holds no structure"
        } else {
            "is read from a vector, which does not say what kind of structure it holds"
        };
        child.ok_or_else(|| invalid!("the role {} {reason}", label(self.roles(), role)))
    }

    /// The structure in `role`, read through this record's vector. It has the kind, the codebooks and
    /// the settings of `like`. The record's other terms are noise to it.
    pub fn read_child(&self, role: impl Symbol, like: &Structure<M>) -> Result<Structure<M>> {
        let key = self.roles().item(role.index_in(self.roles())?)?;
        let vector = rotated(&self.vector().unbind(&key)?, back(&key, CHILD_SHIFT))?;
        let sums = self.sums().map(|sums| {
            let largest = crate::model::binary::largest_magnitude(sums).max(f64::MIN_POSITIVE);
            let mut numbers = Vec::from_iter(sums.iter().map(|sum| (sum / largest) as f32));
            key.unbind_numbers(0, CHILD_SHIFT % M::rotations(key.dim()), &mut numbers)?;
            Ok::<_, crate::Error>(numbers.into_iter().map(f64::from).collect())
        });
        like.with_vector(Total { vector, sums: sums.transpose()? })
    }
}

impl<M: Factorable> Bundle<M> {
    /// How many levels of structures are within this one.
    fn nesting(&self) -> usize {
        self.children.iter().map(|(_, child)| 1 + child.bundle().nesting()).max().unwrap_or(0)
    }
}

/// Takes out whatever fills `role`, and says whether there was anything.
fn empty<M: Factorable>(parts: &mut Parts<M>, role: usize) -> bool {
    let children = parts.children.extract_if(.., |child| child.0 == role).count();
    children + parts.remove(|term| term.slot[0] == role) > 0
}

pub(super) fn layout<M: Factorable>(fillers: &CodebookOf<M>) -> Result<Layout> {
    // Decoding finds any one term of a bundle. Only a scan finds the one asked for.
    fillers.items().check_scannable().map(|()| Layout::Record)
}
