//! The costs of exact factorization. They choose between its plans, so they are fitted more closely.

/// The fixed cost of taking up one target, or of checking one match.
pub(crate) const TARGET: f64 = 50.0;
/// Reducing a key of 128 bits by one row of a basis.
pub(crate) const KEY_ROW: f64 = 1.5;
/// The work on one target's false matches after which a search may give up.
pub(crate) const FALSE_MATCH_BUDGET: f64 = 2e8;
/// The most work that goes into a full search for a second answer, if one is likely and if not.
pub(crate) const LIKELY_TWIN_BUDGET: f64 = 2e9;
pub(crate) const UNLIKELY_TWIN_BUDGET: f64 = 2e6;
/// Combinations in a table that stays in the cache.
pub(crate) const CACHED_TABLE: f64 = (1 << 14) as f64;

/// Reducing a word of `bits` by one row of a basis.
pub(crate) fn word_row(bits: usize) -> f64 {
    4.0 + bits as f64 / 1500.0
}

/// Making the key of a word.
pub(crate) fn key(bits: usize) -> f64 {
    2.0 + bits as f64 / 64.0
}

/// Making an item's word, and binding it into a product.
pub(crate) fn factor(bits: usize) -> f64 {
    50.0 + bits as f64 / 32.0
}

/// Eliminating `rows` keys for one step of a join, and hashing `items` others.
pub(crate) fn join_setup(rows: f64, items: f64) -> f64 {
    3000.0 + rows * rows + 3.0 * items
}

/// Filling the table of one step, and then probing it for one query. `lists` has the lengths of the
/// four lists, and `free_bits` is how much of a key is left to tell matches apart.
pub(crate) fn join_table(lists: [f64; 4], buckets: f64, free_bits: f64) -> (f64, f64) {
    let (table, probes) = (lists[0] * lists[1], lists[2] * lists[3]);
    let slowdown = (table / buckets / CACHED_TABLE).max(1.0).powf(0.3);
    let false_matches = (table * probes / free_bits.exp2()).min(probes);
    let probing = TARGET + slowdown * probes + 6.0 * buckets * lists[2] + 150.0 * false_matches;
    (2.0 * slowdown * table + 6.0 * buckets * lists[0], probing)
}
