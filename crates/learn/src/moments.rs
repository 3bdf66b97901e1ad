//! Running mean and variance by Welford's algorithm.

use borsh::{BorshDeserialize, BorshSerialize};

/// The count, mean and sum of squared deviations of a sample.
#[derive(Clone, Copy, Debug, Default, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Moments {
    /// The total weight of the values.
    pub count: f64,
    /// The mean of the values.
    pub mean: f64,
    /// The sum of squared deviations from `mean`.
    pub sum_of_squares: f64,
}

impl Moments {
    /// Adds `value` with `weight`. A weight of -1 removes a value that was added before.
    pub fn add(&mut self, value: f64, weight: f64) {
        let delta = value - self.mean;
        self.count += weight;
        if self.count <= 0.0 {
            *self = Self::default();
            return;
        }
        self.mean += weight * delta / self.count;
        self.sum_of_squares = (self.sum_of_squares + weight * delta * (value - self.mean)).max(0.0);
    }

    /// The sample standard deviation; 0 for fewer than two values.
    pub fn std_dev(&self) -> f64 {
        (self.sum_of_squares / (self.count - 1.0).max(1.0)).sqrt()
    }
}

/// An estimated difference between two means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MeanDifference {
    /// The first mean minus the second.
    pub value: f64,
    /// The half-width of its 95% interval.
    pub margin: f64,
    /// The number of values on the side that has fewer.
    pub count: u64,
}

impl MeanDifference {
    /// Estimates it from the `differences` of paired values, with a margin of two standard errors.
    pub fn from_pairs(differences: impl IntoIterator<Item = f64>) -> Self {
        let moments = Moments::from_iter(differences);
        let margin = 2.0 * moments.std_dev() / moments.count.max(1.0).sqrt();
        Self { value: moments.mean, margin, count: moments.count as u64 }
    }
}

impl FromIterator<f64> for Moments {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut moments = Self::default();
        for value in values {
            moments.add(value, 1.0);
        }
        moments
    }
}
