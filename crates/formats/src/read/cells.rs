//! Splits one row of a table into cells.
//!
//! The `csv` crate is not used because it merges the rows after an unclosed quote into one cell,
//! and unclosed quotes are common in tab-separated translations.

/// A table's quoting convention.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Quoting {
    /// RFC 4180: a cell that starts with a quote is quoted.
    Csv,
    /// Quotes are literal, unless they enclose a whole cell that contains a quote, tab or line
    /// break.
    Minimal,
}

#[derive(Debug, PartialEq)]
pub(super) enum QuoteError {
    /// A quoted cell has no closing quote.
    Unclosed,
    /// Text follows a cell's closing quote.
    TextAfterQuote,
}

/// Like [`split_cells`], for a line that should have `column_count` cells. If splitting at every
/// tab gives that count, quotes in different cells are not paired.
pub(super) fn split_row(
    line: &str,
    separator: u8,
    quoting: Quoting,
    column_count: usize,
) -> Result<Vec<String>, QuoteError> {
    if quoting == Quoting::Csv || !line.contains('"') || line.split('\t').count() != column_count {
        return split_cells(line, separator, quoting);
    }
    line.split('\t').map(|cell| Ok(split_cells(cell, separator, quoting)?.remove(0))).collect()
}

pub(super) fn split_cells(
    text: &str,
    separator: u8,
    quoting: Quoting,
) -> Result<Vec<String>, QuoteError> {
    let mut cells = Vec::new();
    let mut remainder = text;
    loop {
        // Hand-written CSV may have spaces between a separator and an opening quote.
        let cell_start =
            if separator == b'\t' { remainder } else { remainder.trim_start_matches(' ') };
        let quoted_cell = match cell_start
            .strip_prefix('"')
            .map(|quoted_text| parse_quoted_cell(quoted_text, separator))
        {
            Some(result) if quoting == Quoting::Csv => Some(result?),
            Some(Ok((cell, suffix))) if cell.contains(['"', '\t', '\r', '\n']) => {
                Some((cell, suffix))
            }
            _ => None,
        };
        let (cell, suffix) = quoted_cell.unwrap_or_else(|| {
            let end = memchr::memchr(separator, remainder.as_bytes()).unwrap_or(remainder.len());
            (remainder[..end].into(), &remainder[end..])
        });
        cells.push(cell);
        match suffix.get(1..) {
            Some(next_cells) => remainder = next_cells,
            None => return Ok(cells),
        }
    }
}

/// Parses a cell from `quoted_text`, which starts after the opening quote. Returns the cell and the
/// text after its closing quote.
fn parse_quoted_cell(quoted_text: &str, separator: u8) -> Result<(String, &str), QuoteError> {
    let mut cell = String::new();
    let mut remainder = quoted_text;
    loop {
        let (text, suffix) = remainder.split_once('"').ok_or(QuoteError::Unclosed)?;
        cell.push_str(text);
        match suffix.as_bytes().first() {
            Some(b'"') => cell.push('"'),
            Some(&byte) if byte != separator => return Err(QuoteError::TextAfterQuote),
            _ => return Ok((cell, suffix)),
        }
        remainder = &suffix[1..];
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn minimal_quoting_keeps_literal_quotes() {
        let cells =
            split_cells("\"Yes\"\t\"Wait, 27\" on\t\"a \"\"b\"\"\"", b'\t', Quoting::Minimal);
        assert_eq!(cells.unwrap(), ["\"Yes\"", "\"Wait, 27\" on", "a \"b\""]);
    }

    #[test]
    fn invalid_csv_quoting_returns_specific_error() {
        assert_eq!(split_cells("a,\"b", b',', Quoting::Csv), Err(QuoteError::Unclosed));
        assert_eq!(split_cells("\"a\" b,c", b',', Quoting::Csv), Err(QuoteError::TextAfterQuote));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..<_>::default() })]

        #[test]
        fn parses_output_of_csv_crate(cells in vec("[aé,;\" \n]{0,6}", 2..5)) {
            let mut writer = csv::Writer::from_writer(Vec::new());
            writer.write_record(&cells).unwrap();
            let text = String::from_utf8(writer.into_inner().unwrap()).unwrap();
            prop_assert_eq!(split_cells(&text[..text.len() - 1], b',', Quoting::Csv), Ok(cells));
        }
    }
}
