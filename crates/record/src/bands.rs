//! Ranges of predicted HTER, by which words are counted and priced.

use std::str::FromStr;

/// One range of HTER.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EffortBand {
    /// The inclusive upper bound of the predicted HTER.
    pub max_hter: f64,
    /// The fraction of the full word rate that is paid.
    pub pay_fraction: f64,
}

/// Bands in ascending order; the last one ends at 1.
#[derive(Clone, Debug, PartialEq)]
pub struct EffortBands(Vec<EffortBand>);

/// The probability that a segment's HTER will be in each band.
#[derive(Clone, Debug, PartialEq)]
pub struct BandDistribution {
    /// The predicted probabilities.
    pub expected: Vec<f64>,
    /// The probabilities if the whole job is at the low end of its plausible editing.
    pub low: Vec<f64>,
    /// The probabilities if it is at the high end.
    pub high: Vec<f64>,
}

impl BandDistribution {
    /// The distance of `low` and `high` from `expected`, in standard deviations: a 90% interval.
    pub const Z_SCORE: f64 = 1.645;
}

/// Background colors from green to red, light enough for black text.
const COLORS: [u32; 5] = [0xb7e4c7, 0xe3f2c1, 0xfff3bf, 0xffd8a8, 0xffb3b3];

impl EffortBands {
    /// The default bands, in the syntax of [`EffortBands::from_str`].
    pub const DEFAULT_SPEC: &str = "10:40,25:55,45:70,70:85,100:100";

    /// Returns the bands in ascending order.
    pub fn as_slice(&self) -> &[EffortBand] {
        &self.0
    }

    /// Returns the index of the band that contains `hter`.
    pub fn find_index(&self, hter: f64) -> usize {
        self.0.partition_point(|band| band.max_hter < hter).min(self.0.len() - 1)
    }

    /// Formats the name of the band at `index`, such as `10–25%`.
    pub fn format_name(&self, index: usize) -> String {
        let get_max_percent = |index: usize| (self.0[index].max_hter * 1e4).round() / 1e2;
        format!("{}–{}%", index.checked_sub(1).map_or(0.0, get_max_percent), get_max_percent(index))
    }

    /// Returns the color of the band at `index`, as 0xRRGGBB.
    pub fn get_color(&self, index: usize) -> u32 {
        COLORS[index * (COLORS.len() - 1) / (self.0.len() - 1).max(1)]
    }
}

impl Default for EffortBands {
    fn default() -> Self {
        Self::DEFAULT_SPEC.parse().expect("DEFAULT_SPEC is valid")
    }
}

impl FromStr for EffortBands {
    type Err = &'static str;

    /// Parses `MAX_HTER:PAY,…` in percent. If the last band ends below 100, a fully paid band is
    /// added.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse_percent =
            |text: &str| Some(text.trim().trim_end_matches('%').parse::<f64>().ok()? / 100.0);
        let parse_band = |text: &str| {
            let (max_hter, pay_fraction) = text.split_once(':').unwrap_or((text, "100"));
            Some(EffortBand {
                max_hter: parse_percent(max_hter)?,
                pay_fraction: parse_percent(pay_fraction)?,
            })
            .filter(|band| {
                (0.01..=1.0).contains(&band.max_hter) && (0.0..=10.0).contains(&band.pay_fraction)
            })
        };
        let mut bands = Option::<Vec<_>>::from_iter(text.split(',').map(parse_band))
            .filter(|bands| bands.len() <= 20 && bands.is_sorted_by(|a, b| a.max_hter < b.max_hter))
            .ok_or(
                "expected up to 20 ascending HTER:PAY pairs in percent, such as 10:40,30:60,100:100",
            )?;
        if bands.last().is_some_and(|band| band.max_hter < 1.0) {
            bands.push(EffortBand { max_hter: 1.0, pay_fraction: 1.0 });
        }
        Ok(Self(bands))
    }
}
