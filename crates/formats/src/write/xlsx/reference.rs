//! Cell references in A1 notation.

use std::{fmt, str::FromStr};

use rust_xlsxwriter::utility::column_number_to_name;

use super::error::XlsxError;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct CellReference {
    /// 1-based.
    pub row_number: u64,
    /// 0-based.
    pub column: usize,
}

impl CellReference {
    /// The first and last cell of a range such as `A1:C4`, or of a single cell.
    pub fn parse_range(text: &str) -> Option<[Self; 2]> {
        let (first_cell, last_cell) = text.split_once(':').unwrap_or((text, text));
        Some([first_cell.parse().ok()?, last_cell.parse().ok()?])
    }
}

impl FromStr for CellReference {
    type Err = XlsxError;

    fn from_str(text: &str) -> Result<Self, XlsxError> {
        let letter_count = text.bytes().take_while(u8::is_ascii_alphabetic).count();
        let (letters, digits) = text.split_at(letter_count);
        let row_number = match digits.parse::<u32>() {
            Ok(row_number) if (1..=3).contains(&letter_count) => row_number,
            _ => return Err(XlsxError::InvalidReference(text.into())),
        };
        let add_letter =
            |number, letter: u8| number * 26 + usize::from(letter.to_ascii_uppercase() - b'A') + 1;
        Ok(Self { row_number: row_number.into(), column: letters.bytes().fold(0, add_letter) - 1 })
    }
}

impl fmt::Display for CellReference {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}{}", column_number_to_name(self.column as u16), self.row_number)
    }
}
