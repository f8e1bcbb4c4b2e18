//! Verdicts on what a paper says.

use serde_json::{Value, json};

use crate::Estimate;
use crate::estimate::brief;

/// A statement, and what the measurements make of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Claim {
    /// What is claimed.
    pub claim: String,
    /// Whether the measurements bear it out. With too few trials to tell, they do not.
    pub held: bool,
    /// The figure that decides.
    pub measured: Estimate,
    /// What that figure is.
    pub measure: String,
}

impl Claim {
    pub(crate) fn new(
        claim: impl Into<String>,
        held: bool,
        measured: Estimate,
        measure: impl Into<String>,
    ) -> Self {
        Self { claim: claim.into(), held, measured, measure: measure.into() }
    }

    /// Holds if the whole interval of `measured` is above `floor`.
    pub(crate) fn above(
        claim: impl Into<String>,
        measured: Estimate,
        floor: f64,
        measure: &str,
    ) -> Self {
        Self::new(claim, measured.low > floor, measured, measure)
    }

    /// Holds if the first of each pair is the greater, on average.
    pub(crate) fn exceeds(
        claim: impl Into<String>,
        pairs: &[[Estimate; 2]],
        quantity: &str,
    ) -> Self {
        Self::above(claim, mean_difference(pairs), 0.0, &format!("mean lead in {quantity}"))
    }

    /// Holds if two curves agree within their intervals. Those of equal curves miss each other at
    /// about one point in 180, so one in 50, rounded up, may miss narrowly.
    pub(crate) fn agrees(
        claim: impl Into<String>,
        pairs: &[[Estimate; 2]],
        quantity: &str,
    ) -> Self {
        let (count, overlaps) = (pairs.len(), pairs.iter().filter(|[a, b]| a.overlaps(*b)).count());
        let narrowly = pairs.iter().all(|[a, b]| {
            (a.value - b.value).abs() <= 0.75 * (a.high - a.low + b.high - b.low) || a.overlaps(*b)
        });
        let gaps = pairs.iter().map(|[a, b]| a.value - b.value);
        let gap = brief(gaps.max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(f64::NAN));
        Self::new(
            claim,
            overlaps > 0 && narrowly && count - overlaps <= count.div_ceil(50),
            mean_difference(pairs),
            format!(
                "mean difference in {quantity}; {overlaps} of {count} intervals overlap; \
                 widest gap {gap}"
            ),
        )
    }

    /// The claim as a JSON object.
    pub fn to_json(&self) -> Value {
        let Self { claim, held, measured: Estimate { value, low, high }, measure } = self;
        json!({
            "claim": claim, "held": held, "value": value, "low": low, "high": high,
            "measure": measure,
        })
    }
}

fn mean_difference(pairs: &[[Estimate; 2]]) -> Estimate {
    Estimate::pooled(pairs.iter().map(|[a, b]| a.minus(*b)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn curves_agree_only_within_their_intervals() {
        let apart = |gap: f64| [[Estimate::around(gap, 0.1), Estimate::around(0.0, 0.1)]; 10];
        assert!(Claim::agrees("", &apart(0.15), "").held);
        assert!(!Claim::agrees("", &apart(0.25), "").held);
        assert!(Claim::agrees("", &[apart(0.0)[0], apart(0.25)[0]], "").held);
        assert!(!Claim::agrees("", &[apart(0.0)[0], apart(0.35)[0]], "").held);
        assert!(Claim::exceeds("", &apart(0.05), "").held);
        assert!(!Claim::exceeds("", &apart(0.04), "").held);
    }
}
