//! Records: the bundle of each role bound to its filler.

use super::{bundle_of, check_vector};
use crate::{Cleanup, Codebook, Hypervector, Result, Symbol, bind};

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
pub struct Record {
    roles: Codebook,
    pub(super) book: Codebook,
    pub(super) vector: Hypervector,
}

impl Record {
    /// The record of `fields`: pairs of a role and its filler.
    pub fn new(
        roles: &Codebook,
        fillers: &Codebook,
        fields: &[(impl Symbol, impl Symbol)],
    ) -> Result<Self> {
        let vector = bundle_of(fields.len(), fillers.dim(), |run| {
            let pairs = fields[run].iter();
            let pairs =
                pairs.map(|(role, filler)| Ok((role.index_in(roles)?, filler.index_in(fillers)?)));
            let (keys, values): (Vec<_>, Vec<_>) = pairs.collect::<Result<_>>()?;
            bind(&[&roles.select(&keys)?, &marked(fillers.select(&values)?)?])
        })?;
        Self::from_vector(roles, fillers, vector)
    }

    /// The record that `vector` holds, which may be a noisy copy.
    pub fn from_vector(roles: &Codebook, fillers: &Codebook, vector: Hypervector) -> Result<Self> {
        check_vector(roles, &vector)?;
        // Decoding finds any one term of a bundle. Only a scan finds the one asked for.
        fillers.check_scan(&vector)?;
        Ok(Self { roles: roles.clone(), book: fillers.clone(), vector })
    }

    /// The codebook of its roles.
    pub fn roles(&self) -> &Codebook {
        &self.roles
    }

    /// The filler of `role`.
    pub fn get(&self, role: impl Symbol) -> Result<Cleanup> {
        let role = self.roles.item(role.index_in(&self.roles)?)?;
        Ok(self.book.cleanup_members(&bind(&[&self.vector, &role])?.permute(-1)?)?[0])
    }

    /// The role that `filler` has.
    pub fn role_of(&self, filler: impl Symbol) -> Result<Cleanup> {
        let filler = marked(self.book.item(filler.index_in(&self.book)?)?)?;
        Ok(self.roles.cleanup_members(&bind(&[&self.vector, &filler])?)?[0])
    }

    /// What is to `other` as `filler` is to this record: the filler of the same role.
    pub fn analogy(&self, filler: impl Symbol, other: &Self) -> Result<Cleanup> {
        require!(self.roles == other.roles, "the records have different codebooks of roles");
        let role = self.role_of(filler)?;
        let answer = other.get(role.index)?;
        let (found, ambiguous) = (role.found && answer.found, role.ambiguous || answer.ambiguous);
        Ok(Cleanup { found, ambiguous, ..answer })
    }
}

/// Binding has no sides. Fillers are permuted, so that one codebook can serve for both: else
/// `a: b` would also read as `b: a`, and `a: a` would make every role its own filler.
fn marked(fillers: Hypervector) -> Result<Hypervector> {
    fillers.permute(1)
}
