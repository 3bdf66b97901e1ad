//! The Gaussian error linear unit.

use editcast_tensor::{dispatch_simd, simd::compute_exp_neg};

/// Approximates the standard normal CDF and PDF with formula 26.2.17 of Abramowitz and Stegun.
#[inline(always)]
fn compute_normal_cdf_and_pdf(x: f32) -> (f32, f32) {
    let t = (1.0 + 0.231_641_9 * x.abs()).recip();
    let density = 0.398_942_3 * compute_exp_neg(0.5 * x * x);
    let series = t
        * (0.319_381_53
            + t * (-0.356_563_78 + t * (1.781_477_9 + t * (-1.821_256 + t * 1.330_274_5))));
    (0.5 + (0.5 - density * series).copysign(x), density)
}

/// Applies GELU to `values` in place. Returns the derivatives if `needs_backward`, and otherwise an
/// empty vector.
pub(super) fn apply_gelu(values: &mut [f32], needs_backward: bool) -> Vec<f32> {
    let mut derivatives = vec![0.0; if needs_backward { values.len() } else { 0 }];
    dispatch_simd(
        #[inline(always)]
        || {
            for (value, derivative) in values.iter_mut().zip(&mut derivatives) {
                let (cdf, density) = compute_normal_cdf_and_pdf(*value);
                *derivative = cdf + *value * density;
                *value *= cdf;
            }
            for value in &mut values[derivatives.len()..] {
                let (cdf, _) = compute_normal_cdf_and_pdf(*value);
                *value *= cdf;
            }
        },
    );
    derivatives
}

/// Converts `gradients` in place from those of GELU's outputs to those of its inputs.
pub(super) fn backpropagate_gelu(gradients: &mut [f32], derivatives: &[f32]) {
    dispatch_simd(
        #[inline(always)]
        || {
            for (gradient, derivative) in gradients.iter_mut().zip(derivatives) {
                *gradient *= derivative;
            }
        },
    );
}

#[cfg(test)]
mod tests {
    /// From SciPy 1.17's `norm.cdf`.
    #[test]
    fn gelu_matches_scipy() {
        let mut values = [-40.0, -1.0, 0.0, 0.5, 2.0];
        super::apply_gelu(&mut values, false);
        let expected = [0.0, -0.158_655_25, 0.0, 0.345_731_23, 1.954_499_7];
        for (actual, expected) in values.iter().zip(expected) {
            assert!((actual - expected).abs() < 1e-6, "{actual}, expected {expected}");
        }
    }
}
