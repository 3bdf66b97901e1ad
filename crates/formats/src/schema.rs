//! Maps input column names to canonical field names, and applies default values.

use std::path::{Path, PathBuf};

use compact_str::{CompactString, format_compact};
use editcast_cat::CatReadOptions;
use editcast_record::{Context, Language, Segment, parse_language_pair};

use crate::{DeliveryConfig, FieldError, FieldValue, InputSource, ResourceSource, Row};

/// Each canonical field name with its aliases.
const FIELD_ALIASES: &[(&str, &[&str])] = &[
    ("source", &["src", "original", "source_text"]),
    ("mt", &["translation", "target", "hypothesis", "machine_translation", "target_text"]),
    ("post_edit", &["pe", "postedit", "post_edited", "post_edition"]),
    ("source_lang", &["src_lang", "source_language"]),
    ("target_lang", &["tgt_lang", "target_language"]),
    ("langs", &["lp"]),
    ("id", &[]),
    ("client", &[]),
    ("job", &[]),
    ("domain", &[]),
    ("engine", &[]),
    ("translator", &[]),
    ("document", &["doc_id"]),
    ("hter", &[]),
    ("da", &["z_mean"]),
    ("seconds", &[]),
    ("origin", &[]),
    ("confirmed_at", &[]),
    ("receipt", &[]),
    ("is_reference", &[]),
    ("is_revision", &[]),
    ("edited_only", &[]),
    ("mt_logprobs", &[]),
    ("features", &[]),
    ("tokenized", &[]),
    ("mt_occurrence", &[]),
    ("label_names", &[]),
];

/// Fields that match only their exact name. They do not count in header detection, since tables have
/// unrelated columns with these names.
pub(crate) const MESSAGE_FIELDS: [&str; 2] = ["syntax", "plural_form"];

/// The BCP 47 tag for an undetermined language. As a default, it lets the file specify the
/// language.
const UNDETERMINED_LANGUAGE: &str = "und";

/// How a column name matches a field, from the highest priority to the lowest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum MatchRank {
    /// Mapped in [`InputSchema::columns`].
    Explicit,
    /// The field's canonical name, or a custom label's name.
    Canonical,
    Alias,
}

/// A column that matches a field.
struct ColumnMatch<'a> {
    field: &'a str,
    rank: MatchRank,
    column_index: usize,
}

/// Configuration for interpreting input rows.
#[derive(Clone, Debug, Default)]
pub struct InputSchema {
    /// Explicit `(field, column)` mappings.
    pub columns: Vec<(String, String)>,
    /// Numeric columns to read as custom labels, in addition to the standard labels.
    pub labels: Vec<String>,
    /// Default `(field, value)` pairs. A row without the field gets the value; a conflicting value
    /// is an error.
    pub defaults: Vec<(String, String)>,
    /// Whether all text is pre-tokenized, with spaces between tokens.
    pub tokenized: bool,
    /// Options for CAT files.
    pub cat_options: CatReadOptions,
    /// The source-language file of every input whose messages are identified by keys. By default it
    /// is found by the conventions of the input's format.
    pub source_file: Option<InputSource>,
    /// The sources of a resource file for which the conventions give none.
    pub fallback_sources: Vec<ResourceSource>,
    /// The source-language file of a CAT file, in case its sources are keys. By default it is
    /// searched for on disk.
    pub conventional_source_file: Option<InputSource>,
    /// Read a CAT file whose sources are keys as it is, without its source-language file.
    pub should_keep_keys: bool,
    /// If set, a CAT file's targets are read as post-edits; otherwise as MT.
    pub delivery: Option<DeliveryConfig>,
    /// The directories that were searched for input files.
    pub input_directories: Vec<PathBuf>,
}

/// Compares names, ignoring ASCII case, spaces, hyphens and underscores.
fn is_same_name(left: &str, right: &str) -> bool {
    fn normalize_name(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(|byte| !b" -_".contains(byte)).map(|byte| byte.to_ascii_lowercase())
    }
    normalize_name(left).eq(normalize_name(right))
}

/// Returns the index of the only one of `names` that is the tag of `language`, or else of the only
/// one that is a variant or the parent of it. A tag may follow a name in parentheses.
fn find_language_column(names: &[String], language: &Language) -> Option<usize> {
    let tags = Vec::from_iter(names.iter().map(|name| {
        let tag = name.trim().strip_suffix(')').and_then(|name| name.rsplit('(').next());
        tag.unwrap_or(name).parse::<Language>().ok()
    }));
    let find_only = |is_match: &dyn Fn(&Language) -> bool| {
        let mut indices =
            (0..tags.len()).filter(|&index| tags[index].as_ref().is_some_and(is_match));
        indices.next().filter(|_| indices.next().is_none())
    };
    find_only(&|tag| tag == language).or_else(|| {
        find_only(&|tag| tag.includes_variant(language) || language.includes_variant(tag))
    })
}

impl InputSchema {
    /// Creates a schema whose defaults are `context` and `client`.
    pub fn with_defaults(mut context: Context, client: Option<String>) -> Self {
        let mut schema = Self::default();
        for language in [&mut context.source_lang, &mut context.target_lang] {
            language.take_if(|language| language.as_str() == UNDETERMINED_LANGUAGE);
        }
        schema.cat_options.language_pair =
            context.source_lang.clone().zip(context.target_lang.clone());
        let defaults = Row::from_segment(&Segment { context, client, ..Segment::default() });
        schema.defaults =
            defaults.iter().map(|(field, value)| (field.into(), value.as_str().into())).collect();
        schema
    }

    /// Renames the fields of `row` to their canonical names, and applies the defaults.
    pub fn normalize_row(&self, mut row: Row) -> Result<Row, FieldError> {
        self.rename_fields(&mut row)?;
        self.fill_defaults(&mut row)?;
        Ok(row)
    }

    /// Returns `path` relative to the input directory that contains it, or else its file name.
    pub fn get_relative_path<'a>(&self, path: &'a Path) -> &'a Path {
        let relative_path =
            self.input_directories.iter().find_map(|directory| path.strip_prefix(directory).ok());
        relative_path.or(path.file_name().map(Path::new)).unwrap_or(path)
    }

    /// Returns the default of `field`, which is `source_lang` or `target_lang`.
    pub(crate) fn get_default_language(&self, field: &str) -> Option<Language> {
        let (_, tag) = self.defaults.iter().find(|(default_field, _)| default_field == field)?;
        tag.parse().ok()
    }

    /// Returns the canonical field names.
    pub fn list_fields() -> impl Iterator<Item = &'static str> {
        FIELD_ALIASES.iter().map(|(field, _)| *field).chain(MESSAGE_FIELDS)
    }

    /// Whether `name` is a canonical field name.
    pub fn is_field(name: &str) -> bool {
        Self::list_fields().any(|field| field == name)
    }

    /// Returns the field that the column `name` matches, and the rank of the match.
    fn match_field(&self, name: &str) -> Option<(&str, MatchRank)> {
        let name = name.trim();
        if let Some((field, _)) = self.columns.iter().find(|(_, column)| is_same_name(column, name))
        {
            return Some((field, MatchRank::Explicit));
        }
        let mut canonical_names = FIELD_ALIASES
            .iter()
            .map(|(field, _)| *field)
            .chain(self.labels.iter().map(String::as_str));
        if let Some(field) = canonical_names.find(|field| is_same_name(field, name)) {
            return Some((field, MatchRank::Canonical));
        }
        FIELD_ALIASES
            .iter()
            .find(|(_, aliases)| aliases.iter().any(|alias| is_same_name(alias, name)))
            .map(|(field, _)| (*field, MatchRank::Alias))
    }

    /// Returns the canonical name of the field that the column `name` matches.
    pub fn resolve_field(&self, name: &str) -> Option<&str> {
        self.match_field(name).map(|(field, _)| field)
    }

    /// Counts the `names` that match a field, for header detection.
    pub(crate) fn count_known_fields(&self, names: &[String]) -> usize {
        let is_feature = |name: &str| name.trim().to_ascii_lowercase().starts_with("features");
        // A feature column counts twice, since it may be the only known column of its table.
        names
            .iter()
            .map(|name| if is_feature(name) { 2 } else { self.match_field(name).is_some().into() })
            .sum::<usize>()
            + self.find_language_columns(names).len()
    }

    /// Returns the columns among `names` that are named after the default languages, such as `en` and
    /// `de`, as `(field, column index)`. They stand in for a missing source or MT column.
    pub(crate) fn find_language_columns(&self, names: &[String]) -> Vec<(&'static str, usize)> {
        let has_field = |field| names.iter().any(|name| self.resolve_field(name) == Some(field));
        let mut columns = Vec::new();
        for (field, language_field, is_present) in [
            ("source", "source_lang", has_field("source")),
            ("mt", "target_lang", has_field("mt") || has_field("post_edit")),
        ] {
            if is_present {
                continue;
            }
            let language = self.get_default_language(language_field);
            match language.and_then(|language| find_language_column(names, &language)) {
                Some(index) if columns.iter().all(|&(_, other_index)| other_index != index) => {
                    columns.push((field, index))
                }
                _ => return Vec::new(),
            }
        }
        columns
    }

    /// Renames the best-matching column of each field to the field's canonical name.
    pub(crate) fn rename_fields(&self, row: &mut Row) -> Result<(), FieldError> {
        let mut candidates = Vec::with_capacity(row.0.len());
        for (column_index, (name, _)) in row.iter().enumerate() {
            if let Some((field, rank)) = self.match_field(name) {
                candidates.push(ColumnMatch { field, rank, column_index });
            }
        }
        candidates.sort_by_key(|candidate| candidate.rank);
        let mut assignments: Vec<ColumnMatch> = Vec::with_capacity(candidates.len());
        for candidate in candidates {
            let ColumnMatch { field, rank, column_index } = candidate;
            match assignments.iter().find(|assignment| assignment.field == field) {
                None => assignments.push(candidate),
                Some(assignment) if assignment.rank == rank => {
                    return Err(FieldError::AmbiguousColumn {
                        field: field.into(),
                        first_column: row.get_name(assignment.column_index).into(),
                        second_column: row.get_name(column_index).into(),
                    });
                }
                // An explicit mapping has taken this column's name.
                Some(_) if rank == MatchRank::Canonical => {
                    row.set_name(column_index, format_compact!("input_{field}"));
                }
                Some(_) => {}
            }
        }
        for ColumnMatch { field, column_index, .. } in assignments {
            row.set_name(column_index, CompactString::new(field));
        }
        Ok(())
    }

    /// Fills the missing fields of `row`: first the languages from `langs`, then the defaults.
    pub(crate) fn fill_defaults(&self, row: &mut Row) -> Result<(), FieldError> {
        if let Some(langs) = row.get("langs").filter(|langs| !langs.is_blank()) {
            let (source, target) = parse_language_pair(langs.as_str().trim())
                .map_err(|error| FieldError::from_invalid_value("langs", error))?;
            for (field, language) in [("source_lang", source), ("target_lang", target)] {
                if row.get(field).is_none_or(FieldValue::is_blank) {
                    row.set(field, FieldValue::Text(language.to_string()));
                }
            }
        }
        for (field, option_value) in &self.defaults {
            let row_value = row.get(field).map_or("", |value| value.as_str().trim());
            if row_value.is_empty() || is_refined_by_option(field, row_value, option_value)? {
                row.set(field, FieldValue::Text(option_value.clone()));
            }
        }
        Ok(())
    }

    /// Overrides a CAT file's translator and engine with the defaults, since CAT tools fill these
    /// fields automatically with login names and numeric ids.
    pub(crate) fn override_tool_metadata(&self, context: &mut Context) {
        for (field, value) in &self.defaults {
            match field.as_str() {
                "translator" => context.translator = Some(value.clone()),
                "engine" => context.engine = Some(value.clone()),
                _ => {}
            }
        }
    }
}

/// Whether `option_value` is a variant of the language `row_value`, such as `de-CH` of `de`.
/// Returns an error if the values conflict.
fn is_refined_by_option(
    field: &str,
    row_value: &str,
    option_value: &str,
) -> Result<bool, FieldError> {
    // The workspace itself rejects a different client.
    if row_value == option_value || field == "client" {
        return Ok(false);
    }
    let is_language = field.ends_with("_lang");
    if is_language
        && let (Ok(row_language), Ok(option_language)) =
            (row_value.parse::<Language>(), option_value.parse::<Language>())
    {
        if option_language.includes_variant(&row_language) {
            return Ok(false);
        }
        if row_language.includes_variant(&option_language) {
            return Ok(true);
        }
    }
    let field = field.into();
    let row_value = row_value.into();
    let option_value = option_value.into();
    Err(if is_language {
        FieldError::ConflictingLanguage { field, row_value, option_value }
    } else {
        FieldError::ConflictingContext { field, row_value, option_value }
    })
}
