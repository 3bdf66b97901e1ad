//! The published results of Biçici (2020), Tables 2 to 5.

/// The results for one label and language pair.
pub struct PublishedResults {
    /// r, MAE and RMSE on test20, for each of the best single model, the mix and the stack.
    pub test_metrics: [[f64; 3]; 3],
    /// The stack's r on the training data.
    pub stack_train_pearson: f64,
}

/// Returns `None` if the paper has no results for `label` and `pair`.
pub fn get_published_results(label: &str, pair: &str) -> Option<PublishedResults> {
    let row = match (label, pair) {
        ("da", "en-de") => {
            [0.2622, 0.5156, 0.6828, 0.2804, 0.5139, 0.6762, 0.2289, 0.6319, 0.7754, 0.4244]
        }
        ("da", "en-zh") => {
            [0.2310, 0.5616, 0.7298, 0.2310, 0.5616, 0.7298, 0.1504, 0.8043, 1.0249, 0.5426]
        }
        ("da", "ro-en") => {
            [0.6990, 0.5237, 0.6574, 0.7367, 0.4967, 0.6167, 0.5858, 1.4448, 1.7387, 0.7518]
        }
        ("da", "et-en") => {
            [0.6067, 0.5995, 0.7284, 0.6051, 0.5998, 0.7268, 0.4014, 1.1209, 1.3892, 0.6245]
        }
        ("da", "ne-en") => {
            [0.5436, 0.5308, 0.6828, 0.6186, 0.4990, 0.6422, 0.4856, 0.5662, 0.7688, 0.6182]
        }
        ("da", "si-en") => {
            [0.5318, 0.5003, 0.6181, 0.5493, 0.4909, 0.6055, 0.3720, 1.1118, 1.2967, 0.5907]
        }
        ("da", "ru-en") => {
            [0.6877, 0.5138, 0.6878, 0.7009, 0.4957, 0.6776, 0.6057, 0.7526, 0.9917, 0.7734]
        }
        ("hter", "en-de") => {
            [0.2289, 0.1669, 0.2081, 0.2631, 0.1601, 0.1983, 0.2387, 0.2305, 0.2896, 0.5153]
        }
        ("hter", "en-zh") => {
            [0.3864, 0.1585, 0.1959, 0.4029, 0.1574, 0.1933, 0.2701, 0.5008, 0.5391, 0.5193]
        }
        _ => return None,
    };
    let test_metrics = [0, 3, 6].map(|offset| [row[offset], row[offset + 1], row[offset + 2]]);
    Some(PublishedResults { test_metrics, stack_train_pearson: row[9] })
}

/// The mix's r, MAE and RMSE on the multilingual track.
pub const MULTILINGUAL_METRICS: [f64; 3] = [0.5063, 0.5249, 0.6628];
