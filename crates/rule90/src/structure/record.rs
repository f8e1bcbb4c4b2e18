//! Records: the bundle of each role bound to its filler.

use std::iter::once;

use super::{bundle_of, check_vector, clean_up, has_key, rotated_back};
use crate::{Cleanup, CodebookOf, Factorable, Hypervector, Result, Symbol};

/// Roles, each with its filler.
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
    roles: CodebookOf<M>,
    pub(super) book: CodebookOf<M>,
    pub(super) vector: M,
}

impl<M: Factorable> Record<M> {
    /// The record of `fields`: pairs of a role and its filler.
    pub fn new(
        roles: &CodebookOf<M>,
        fillers: &CodebookOf<M>,
        fields: &[(impl Symbol, impl Symbol)],
    ) -> Result<Self> {
        let vector = bundle_of(fields.len(), fillers.dim(), |run| {
            let pairs = fields[run].iter();
            let pairs =
                pairs.map(|(role, filler)| Ok((role.index_in(roles)?, filler.index_in(fillers)?)));
            let (keys, values): (Vec<_>, Vec<_>) = pairs.collect::<Result<_>>()?;
            roles.select(&keys)?.bind(&marked(fillers.select(&values)?)?)
        })?;
        Self::from_vector(roles, fillers, vector)
    }

    /// The record that `vector` holds, which may be a noisy copy.
    pub fn from_vector(roles: &CodebookOf<M>, fillers: &CodebookOf<M>, vector: M) -> Result<Self> {
        check_vector(roles, &vector)?;
        // Decoding finds any one term of a bundle. Only a scan finds the one asked for.
        fillers.items().check_scan(&vector)?;
        Ok(Self { roles: roles.clone(), book: fillers.clone(), vector })
    }

    /// The codebook of its roles.
    pub fn roles(&self) -> &CodebookOf<M> {
        &self.roles
    }

    /// The filler of `role`.
    pub fn get(&self, role: impl Symbol) -> Result<Cleanup<M::Distance>> {
        let role = role.index_in(&self.roles)?;
        let mut answer = clean_up(&self.book, &self.without_role(role)?)?[0];
        answer.found =
            answer.found && has_key(&self.roles, role, || self.without_filler(answer.index))?;
        Ok(answer)
    }

    /// The role that `filler` has.
    pub fn role_of(&self, filler: impl Symbol) -> Result<Cleanup<M::Distance>> {
        let filler = filler.index_in(&self.book)?;
        let mut answer = clean_up(&self.roles, &self.without_filler(filler)?)?[0];
        answer.found =
            answer.found && has_key(&self.book, filler, || self.without_role(answer.index))?;
        Ok(answer)
    }

    fn without_role(&self, role: usize) -> Result<M> {
        rotated_back(&self.vector.unbind(&self.roles.item(role)?)?, 1)
    }

    fn without_filler(&self, filler: usize) -> Result<M> {
        self.vector.unbind(&marked(self.book.item(filler)?)?)
    }

    /// What is to `other` as `filler` is to this record: the filler of the same role.
    pub fn analogy(&self, filler: impl Symbol, other: &Self) -> Result<Cleanup<M::Distance>> {
        require!(self.roles == other.roles, "the records have different codebooks of roles");
        let role = self.role_of(filler)?;
        let answer = other.get(role.index)?;
        let (found, ambiguous) = (role.found && answer.found, role.ambiguous || answer.ambiguous);
        Ok(Cleanup { found, ambiguous, ..answer })
    }
}

/// Binding has no sides. Fillers are permuted, so that one codebook can serve for both: else
/// `a: b` would also read as `b: a`, and `a: a` would make every role its own filler.
fn marked<M: Factorable>(fillers: M) -> Result<M> {
    let shift = 1 % M::rotations(fillers.dim());
    fillers.bind_rotated(fillers.len(), |at| once((at, shift)))
}
