//! Metrics for binary classification.

use editcast_tensor::add_scaled;
/// Counts indexed by predicted class, then by actual class.
#[derive(Clone, Copy, Debug, Default)]
pub struct ConfusionMatrix([[f64; 2]; 2]);

impl ConfusionMatrix {
    /// Counts one prediction.
    pub fn add_prediction(&mut self, predicted: bool, actual: bool) {
        self.0[usize::from(predicted)][usize::from(actual)] += 1.0;
    }

    /// Adds the counts of `other`, multiplied by `weight`.
    pub fn add_weighted(&mut self, other: &ConfusionMatrix, weight: f64) {
        add_scaled(self.0.as_flattened_mut(), weight, other.0.as_flattened());
    }

    /// Computes the Matthews correlation coefficient: 0 for constant predictions, NaN if the matrix
    /// is empty.
    pub fn compute_mcc(&self) -> f64 {
        let [[true_negatives, false_negatives], [false_positives, true_positives]] = self.0;
        let marginal_product = (true_positives + false_positives)
            * (true_positives + false_negatives)
            * (true_negatives + false_positives)
            * (true_negatives + false_negatives);
        match self.0.as_flattened().iter().sum() {
            0.0 => f64::NAN,
            _ => {
                (true_positives * true_negatives - false_positives * false_negatives)
                    / marginal_product.sqrt().max(1.0)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mcc_matches_definition() {
        assert!(
            (ConfusionMatrix([[3.0, 2.0], [1.0, 6.0]]).compute_mcc() - 16.0 / 1120f64.sqrt()).abs()
                < 1e-12
        );
        assert_eq!(ConfusionMatrix([[3.0, 2.0], [0.0, 0.0]]).compute_mcc(), 0.0);
    }
}
