//! Finding items: the exact scan, and clean-up.

mod cleanup;
#[cfg(feature = "cuda")]
pub(crate) mod cuda;
mod scan;
mod shortlist;

pub use rule90_core::Match;
pub use rule90_core::cleanup::Cleanup;
pub(crate) use scan::pair_nanos;
pub(crate) use shortlist::{Shortlist, Wanted};

use crate::limits::{MAX_ITEMS, check_memory};
use crate::{Codebook, Device, Hypervector, Result};

impl Codebook {
    /// For each query, the `k` nearest items, or all of them if there are fewer. The search is
    /// exact, and ties go to the lower index.
    pub fn nearest(&self, queries: &Hypervector, k: usize) -> Result<Vec<Vec<Match>>> {
        self.nearest_on(Device::Cpu, queries, k)
    }

    /// [`Self::nearest`] on a chosen device, with the same results.
    pub fn nearest_on(
        &self,
        device: Device,
        queries: &Hypervector,
        k: usize,
    ) -> Result<Vec<Vec<Match>>> {
        require!(k > 0, "k must be at least 1");
        self.check_scan(queries)?;
        let k = k.min(self.len());
        // Results that cannot fit are refused now, not after the scan has filled the memory.
        check_memory(queries.len().saturating_mul(k), size_of::<Match>())?;
        match device {
            Device::Cpu => self.search(queries.rows(), Wanted::nearest(k)),
            #[cfg(feature = "cuda")]
            Device::Cuda => self.nearest_on_card(queries, k),
            #[cfg(not(feature = "cuda"))]
            Device::Cuda => device.describe().map(|_| Vec::new()),
        }
    }

    /// For each query, every item at most `distance` away, the nearest first.
    pub fn within(&self, queries: &Hypervector, distance: u32) -> Result<Vec<Vec<Match>>> {
        self.check_scan(queries)?;
        self.search(queries.rows(), Wanted { radius: distance, ..Wanted::nearest(usize::MAX) })
    }

    pub(crate) fn check_scan(&self, queries: &Hypervector) -> Result<()> {
        self.check_queries(queries)?;
        require!(
            self.len() <= MAX_ITEMS,
            "{} items are too many to scan (the limit is {MAX_ITEMS}): use cleanup, which decodes instead",
            self.len()
        );
        Ok(())
    }
}
