//! Fits the curve of `quality`, and tabulates the human ratings in its ranges.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use editcast_engine::convert_z_score_to_quality;
use editcast_learn::{Moments, sigmoid};

use crate::scored_rows::read_scored_rows;

const RANGE_BOUNDS: [f64; 5] = [0.0, 50.0, 70.0, 80.0, 100.0];
/// Raters are told that a translation from this rating up preserves the source's meaning.
const MIN_GOOD_RATING: f64 = 70.0;
const NEWTON_STEP_COUNT: usize = 25;

struct RatedRow {
    predicted_da: f64,
    rating: f64,
}

/// Returns `[intercept, slope]` of the fractional logistic regression of the ratings on the DA.
fn fit_curve(rows: &[RatedRow]) -> [f64; 2] {
    let mut intercept = 0.0;
    let mut slope = 0.0;
    for _ in 0..NEWTON_STEP_COUNT {
        // The gradient and the Hessian consist of sums weighted by the powers of the DA.
        let mut residual_sums = [0.0; 2];
        let mut weight_sums = [0.0; 3];
        for RatedRow { predicted_da, rating } in rows {
            let mean = sigmoid(intercept + slope * predicted_da);
            for (power, sum) in (0..).zip(&mut residual_sums) {
                *sum += (rating / 100.0 - mean) * predicted_da.powi(power);
            }
            for (power, sum) in (0..).zip(&mut weight_sums) {
                *sum += mean * (1.0 - mean) * predicted_da.powi(power);
            }
        }
        let [intercept_gradient, slope_gradient] = residual_sums;
        let [weight_sum, first_moment, second_moment] = weight_sums;
        let determinant = weight_sum * second_moment - first_moment * first_moment;
        intercept +=
            (second_moment * intercept_gradient - first_moment * slope_gradient) / determinant;
        slope += (weight_sum * slope_gradient - first_moment * intercept_gradient) / determinant;
    }
    [intercept, slope]
}

/// Prints the curve for the rows of `paths`, and their ratings by range of the built-in `quality`.
pub fn run(paths: &[PathBuf]) -> Result<()> {
    let mut rows = Vec::new();
    for path in paths {
        rows.extend(read_scored_rows(path)?.iter().filter_map(|row| {
            Some(RatedRow {
                predicted_da: row["predicted_da"].as_f64()?,
                rating: row["da"].as_f64()?,
            })
        }));
    }
    ensure!(rows.len() > 2, "the files have no rows with `da` and `predicted_da`");
    let [intercept, slope] = fit_curve(&rows);
    println!("Fitted on {} rows: intercept {intercept:.2}, slope {slope:.2}\n", rows.len());
    println!("| `quality` | Segments | Mean rating | Rated 70 or more |\n|---|--:|--:|--:|");
    let get_quality = |row: &RatedRow| convert_z_score_to_quality(row.predicted_da);
    for &[low, high] in RANGE_BOUNDS.array_windows() {
        let in_range = rows.iter().filter(|row| (low..high).contains(&get_quality(row)));
        let ratings = in_range.map(|row| row.rating);
        let good =
            Moments::from_iter(ratings.clone().map(|rating| f64::from(rating >= MIN_GOOD_RATING)));
        let Moments { count, mean, .. } = ratings.collect();
        println!("| {low}–{high} | {count} | {mean:.0} | {:.0}% |", 100.0 * good.mean);
    }
    let mean_rating = Moments::from_iter(rows.iter().map(|row| row.rating)).mean;
    let errors = Moments::from_iter(rows.iter().map(|row| (get_quality(row) - row.rating).abs()));
    let baseline = Moments::from_iter(rows.iter().map(|row| (mean_rating - row.rating).abs()));
    println!("\nMAE {:.1}; {:.1} for the mean rating", errors.mean, baseline.mean);
    Ok(())
}
