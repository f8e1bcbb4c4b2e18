//! Curves through measurements.

use faer::linalg::solvers::SolveLstsq;
use faer::{Col, Mat};

use crate::Estimate;
use crate::estimate::Z;

/// The coefficients, lowest first, of the polynomial with the least squared relative error. There
/// are more points than `degree`.
pub(crate) fn polynomial(points: &[(f64, f64)], degree: usize) -> Vec<f64> {
    let terms = Mat::from_fn(points.len(), degree + 1, |at, power| {
        points[at].0.powi(power as i32) / points[at].1
    });
    terms.qr().solve_lstsq(Col::<f64>::ones(points.len())).iter().copied().collect()
}

pub(crate) fn evaluate(coefficients: &[f64], x: f64) -> f64 {
    coefficients.iter().rev().fold(0.0, |sum, coefficient| sum * x + coefficient)
}

/// The error rate at one size.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Errors {
    pub size: f64,
    pub rate: f64,
    pub trials: f64,
}

/// The size at which the error rate rises through `target`, if it does rise.
///
/// Near there, the rate is close to a power of the size, which is fitted by Poisson regression.
pub(crate) fn crossing(points: &[Errors], target: f64) -> Option<Estimate> {
    let centre = points.first()?.size;
    let (mut level, mut slope, mut covariance) = (0.0, 0.0, [0.0; 3]);
    for _ in 0..50 {
        let ([mut g0, mut g1], [mut h00, mut h01, mut h11]) = ([0.0; 2], [0.0; 3]);
        for point in points {
            // Half an error keeps the fit finite where a size had none.
            let errors = (point.rate * point.trials).max(0.5);
            let x = (point.size / centre).ln();
            let expected = point.trials * target * f64::exp(level + slope * x);
            (g0, g1) = (g0 + errors - expected, g1 + (errors - expected) * x);
            (h00, h01, h11) = (h00 + expected, h01 + expected * x, h11 + expected * x * x);
        }
        covariance = [h11, -h01, h00].map(|entry| entry / (h00 * h11 - h01 * h01));
        // Newton's step overshoots from far below, so it is bounded.
        let step =
            [covariance[0] * g0 + covariance[1] * g1, covariance[1] * g0 + covariance[2] * g1];
        let damping = 1.0 / step[0].abs().max(step[1].abs() / 10.0).max(1.0);
        (level, slope) = (level + damping * step[0], slope + damping * step[1]);
    }
    let x = -level / slope;
    let variance =
        (covariance[0] + 2.0 * x * covariance[1] + x * x * covariance[2]) / slope.powi(2);
    (slope > 0.0 && variance.is_finite())
        .then(|| Estimate::around(x, Z * variance.sqrt()).map(|x| centre * x.exp()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_curves_are_recovered() {
        let points = [1.0, 2.0, 4.0, 7.0].map(|x| (x, 3.0 - x + 2.0 * x * x));
        assert!((evaluate(&polynomial(&points, 2), 10.0) - 193.0).abs() < 1e-6);

        let rising = |power| {
            let rate = |size: f64| 0.01 * (size / 80.0).powi(power);
            [90.0, 84.0, 78.0, 72.0].map(|size| Errors { size, rate: rate(size), trials: 4000.0 })
        };
        let size = crossing(&rising(12), 0.01).unwrap();
        assert!((size.value - 80.0).abs() < 1e-6 && size.low > 77.0 && size.high < 83.0, "{size}");
        assert!(crossing(&rising(-3), 0.01).is_none());
    }
}
