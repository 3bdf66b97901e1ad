//! Identifies the columns of a glossary table that hold terms.

use editcast_record::Language;

use super::terms::LanguageTerm;
use crate::InputSchema;

const MAX_HEADER_SEARCH_ROWS: usize = 20;
/// `ID` and `No` are also the tags of Indonesian and Norwegian.
const IDENTIFIER_NAMES: [&str; 6] = ["id", "no", "nr", "#", "key", "number"];
const TERM_WORDS: [&str; 5] = ["term", "terms", "source", "target", "translation"];

#[derive(Clone, Debug, PartialEq)]
pub(super) struct TermColumn {
    index: usize,
    language: Option<Language>,
}

#[derive(Debug, PartialEq)]
pub(super) enum TermColumns {
    /// A column for each language. The terms apply in every direction.
    Multilingual(Vec<TermColumn>),
    Directed {
        source: TermColumn,
        target: TermColumn,
    },
}

fn list_non_blank_columns(row: &[String]) -> Vec<usize> {
    (0..row.len()).filter(|&index| !row[index].trim().is_empty()).collect()
}

fn parse_tag(name: &str) -> Option<Language> {
    let subtag = name.split(['-', '_']).next()?;
    let is_language_code =
        subtag.len() == 2 && (subtag == subtag.to_lowercase() || subtag == subtag.to_uppercase());
    if is_language_code || name == "fil" { name.parse().ok() } else { None }
}

/// Parses `de`, `German`, `Term (de-CH)` or `German term`.
fn parse_column_language(name: &str) -> Option<Language> {
    let parse_name = |name: &str| parse_tag(name).or_else(|| Language::from_name(name));
    let name = name.trim();
    parse_name(name).or_else(|| {
        let words = name.split([' ', '_', '(', ')', '[', ']', ':']).filter(|word| !word.is_empty());
        let other_words = words.filter(|word| !TERM_WORDS.contains(&word.to_lowercase().as_str()));
        match Vec::from_iter(other_words)[..] {
            [word] if !word.eq_ignore_ascii_case("id") => parse_name(word),
            _ => None,
        }
    })
}

fn is_identifier_name(name: &str) -> bool {
    IDENTIFIER_NAMES.contains(&name.trim().trim_end_matches('.').to_lowercase().as_str())
}

impl TermColumn {
    fn get_term(&self, row: &[String]) -> Option<LanguageTerm> {
        let term = row.get(self.index)?.trim();
        (!term.is_empty()).then(|| (self.language.clone(), term.to_owned()))
    }
}

impl TermColumns {
    fn from_indices(source_index: usize, target_index: usize, names: &[String]) -> Self {
        let [source, target] = [source_index, target_index].map(|index| TermColumn {
            index,
            language: names.get(index).and_then(|name| parse_column_language(name)),
        });
        Self::Directed { source, target }
    }

    /// Returns the columns that `names` identify by language, or as the source and the target.
    pub fn from_header(names: &[String]) -> Option<Self> {
        let non_blank_columns = list_non_blank_columns(names);
        let mut term_columns = &non_blank_columns[..];
        if term_columns.len() > 2 && is_identifier_name(&names[term_columns[0]]) {
            term_columns = &term_columns[1..];
        }
        let parse_column = |&index: &usize| {
            Some(TermColumn { index, language: Some(parse_column_language(&names[index])?) })
        };
        let language_columns = Vec::from_iter(term_columns.iter().filter_map(parse_column));
        if language_columns.iter().any(|column| column.language != language_columns[0].language) {
            return Some(Self::Multilingual(language_columns));
        }
        let schema = InputSchema::default();
        let find_column = |field: &str, other_names: &[&str]| {
            term_columns.iter().copied().find(|&index| {
                schema.resolve_field(&names[index]) == Some(field)
                    || other_names.contains(&names[index].trim().to_lowercase().as_str())
            })
        };
        let source_index = find_column("source", &["term", "source term", "english"]);
        let target_index = find_column("mt", &["target term"]);
        if source_index.is_none() && target_index.is_none() {
            return None;
        }
        // A single unidentified side is the column named by a language, or else the first other one.
        let candidates =
            language_columns.iter().map(|column| column.index).chain(term_columns.iter().copied());
        let mut other_indices =
            candidates.filter(|&index| ![source_index, target_index].contains(&Some(index)));
        let source_index = source_index.or_else(|| other_indices.next())?;
        let target_index = target_index.or_else(|| other_indices.next())?;
        Some(Self::from_indices(source_index, target_index, names))
    }

    /// Returns the columns and the index of the header row. Only titles, which have fewer cells than
    /// the header, may precede it.
    pub fn find_header(rows: &[Vec<String>]) -> Option<(Self, usize)> {
        let mut max_title_width = 1;
        for (index, row) in rows.iter().enumerate().take(MAX_HEADER_SEARCH_ROWS) {
            let width = list_non_blank_columns(row).len();
            if width > max_title_width
                && let Some(columns) = Self::from_header(row)
            {
                return Some((columns, index));
            }
            max_title_width = max_title_width.max(width);
        }
        None
    }

    /// Returns the first two columns, or `None` if no row has two cells. Fails with the first row if
    /// the first column holds identifiers, since any of the other columns may then hold the terms.
    pub fn infer_without_header(rows: &[Vec<String>]) -> Result<Option<Self>, Vec<String>> {
        let Some(first_row) = rows.iter().find(|row| list_non_blank_columns(row).len() >= 2) else {
            return Ok(None);
        };
        let columns = list_non_blank_columns(first_row);
        let first_cells = rows.iter().filter_map(|row| row.get(columns[0]));
        let identifier_count = first_cells
            .filter(|cell| cell.contains(|character: char| character.is_ascii_digit()))
            .count();
        let has_identifier_header = first_row[columns[0]].trim().eq_ignore_ascii_case("id");
        if columns.len() > 2 && (has_identifier_header || 2 * identifier_count >= rows.len()) {
            return Err(first_row.clone());
        }
        Ok(Some(Self::from_indices(columns[0], columns[1], &[])))
    }

    /// Returns the source terms and the target terms of `row`, unless it lacks a translation.
    pub fn parse_concept(&self, row: &[String]) -> Option<[Vec<LanguageTerm>; 2]> {
        match self {
            Self::Multilingual(columns) => {
                let terms =
                    Vec::from_iter(columns.iter().filter_map(|column| column.get_term(row)));
                (terms.len() >= 2).then(|| [terms.clone(), terms])
            }
            Self::Directed { source, target } => {
                Some([vec![source.get_term(row)?], vec![target.get_term(row)?]])
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split_names(header: &str) -> Vec<String> {
        header.split(',').map(String::from).collect()
    }

    #[test]
    fn header_identifies_term_columns() {
        for (header, expected) in [
            ("en,de,fr", "0:en 1:de 2:fr"),
            ("id,en", "0:id 1:en"),
            ("ID,English,German,Notes", "1:en 2:de"),
            ("No.,Term (en-US),Definition,Term ID,German term", "1:en-US 4:de"),
            ("Englisch,Portuguese (Brazil),Portuguese (Portugal)", "0:en 1:pt-BR 2:pt-PT"),
            ("note,target,source", "2:? 1:?"),
            ("Term,Definition,French", "0:? 2:fr"),
            ("base,Sockel", ""),
            ("French,Französisch", ""),
        ] {
            let columns = match TermColumns::from_header(&split_names(header)) {
                Some(TermColumns::Multilingual(columns)) => columns,
                Some(TermColumns::Directed { source, target }) => vec![source, target],
                None => Vec::new(),
            };
            let format_column = |column: &TermColumn| {
                format!(
                    "{}:{}",
                    column.index,
                    column.language.as_ref().map_or("?", Language::as_str)
                )
            };
            assert_eq!(
                Vec::from_iter(columns.iter().map(format_column)).join(" "),
                expected,
                "{header}"
            );
        }
    }

    #[test]
    fn identifier_column_without_known_header_is_refused() {
        let rows = ["Lfd,Begriff,Übersetzung", "1,base,Sockel", "2,lid,Deckel"].map(split_names);
        assert_eq!(TermColumns::find_header(&rows), None);
        assert_eq!(TermColumns::infer_without_header(&rows), Err(rows[0].clone()));
    }
}
