//! Markdown tables with a column per language pair.

/// Formats `value` with three decimals and no leading zero.
pub fn format_metric(value: f64) -> String {
    format!("{value:.3}").replace("0.", ".").replace('-', "−")
}

pub fn compute_mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub fn print_heading(title: &str, pairs: &[&str]) {
    println!(
        "\n| {title} | {} | Mean |\n|---|{}",
        pairs.join(" | "),
        "--:|".repeat(pairs.len() + 1)
    );
}

/// Prints a row with one value per language pair, followed by their mean.
pub fn print_row(name: &str, values: impl Iterator<Item = f64>) {
    let values = Vec::from_iter(values);
    let cells = values.iter().copied().chain([compute_mean(&values)]).map(format_metric);
    println!("| {name} | {} |", Vec::from_iter(cells).join(" | "));
}
