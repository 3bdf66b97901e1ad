//! Maps values to pixels, with ticks at round numbers.

pub(crate) struct Axis {
    min_value: f64,
    max_value: f64,
    tick_step: f64,
    start_pixel: f64,
    end_pixel: f64,
}

impl Axis {
    /// Creates an axis that covers the finite `values`. The minimum maps to `start_pixel`, and the
    /// maximum to `end_pixel`.
    pub fn from_values(
        values: impl Iterator<Item = f64>,
        start_pixel: f64,
        end_pixel: f64,
    ) -> Self {
        let finite_values = values.filter(|value| value.is_finite());
        let (min_value, max_value) = finite_values
            .map(|value| (value, value))
            .reduce(|(min_value, max_value), (value, _)| {
                (min_value.min(value), max_value.max(value))
            })
            .unwrap_or((0.0, 1.0));
        // Equal values have no extent from which to choose the ticks, so the axis includes 0.
        let (min_value, max_value) = if max_value - min_value > 1e-6 * max_value.abs().max(1e-3) {
            (min_value, max_value)
        } else if max_value.abs() > 1e-9 {
            (min_value.min(0.0), max_value.max(0.0))
        } else {
            (0.0, 1.0)
        };
        let min_step = (max_value - min_value) / 6.0;
        let magnitude = 10f64.powf(min_step.log10().floor());
        let tick_step = [1.0, 2.0, 5.0]
            .map(|multiplier| multiplier * magnitude)
            .into_iter()
            .find(|&tick_step| tick_step >= min_step)
            .unwrap_or(10.0 * magnitude);
        let min_value = (min_value / tick_step + 1e-9).floor() * tick_step;
        Self {
            min_value,
            max_value: ((max_value / tick_step - 1e-9).ceil() * tick_step)
                .max(min_value + tick_step),
            tick_step,
            start_pixel,
            end_pixel,
        }
    }

    pub fn to_pixel(&self, value: f64) -> f64 {
        let pixel = self.start_pixel
            + (value - self.min_value) / (self.max_value - self.min_value)
                * (self.end_pixel - self.start_pixel);
        (pixel * 10.0).round() / 10.0
    }

    /// Iterates over the pixel coordinate and label of each tick.
    pub fn iter_ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let decimal_count = (-self.tick_step.log10()).ceil().max(0.0) as usize;
        let first_index = (self.min_value / self.tick_step).round() as i64;
        let last_index = (self.max_value / self.tick_step).round() as i64;
        (first_index..=last_index)
            .map(|index| index as f64 * self.tick_step)
            .map(move |value| (self.to_pixel(value), format!("{value:.decimal_count$}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn format_tick_labels(values: &[f64]) -> Vec<String> {
        Axis::from_values(values.iter().copied(), 0.0, 100.0)
            .iter_ticks()
            .map(|(_, label)| label)
            .collect()
    }

    #[test]
    fn ticks_are_round_and_enclose_the_values() {
        assert_eq!(
            format_tick_labels(&[0.193, 0.238, f64::NAN]),
            ["0.19", "0.20", "0.21", "0.22", "0.23", "0.24"]
        );
        assert_eq!(format_tick_labels(&[10.0, 100.0]), ["0", "20", "40", "60", "80", "100"]);
    }

    #[test]
    fn constant_values_get_an_axis_from_zero() {
        assert_eq!(format_tick_labels(&[0.0, 0.0]), ["0.0", "0.2", "0.4", "0.6", "0.8", "1.0"]);
        assert_eq!(format_tick_labels(&[100.0]), ["0", "20", "40", "60", "80", "100"]);
    }
}
