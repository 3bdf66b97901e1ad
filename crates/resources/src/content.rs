//! The value of a message, in one shape for all formats.

use std::fmt;

use editcast_record::PluralSelector;

/// The review state that a file records for a translation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TranslationState {
    /// Qt's `unfinished`, or Xcode's `new` and `needs_review`.
    NeedsReview,
    /// Marked as finished.
    Translated,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Content {
    Text(String),
    /// Alternatives, of which the application selects one.
    Select(Box<Select>),
    /// Text and selects, concatenated.
    Sequence(Vec<Content>),
    /// A value that is present but is not prose: a reference, a setting or a malformed message.
    Opaque,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Select {
    /// The variable that selects the branch. Empty if the format does not name it.
    pub name: String,
    pub kind: SelectKind,
    /// Never empty.
    pub branches: Vec<Branch>,
    pub default_index: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum SelectKind {
    Cardinal,
    Ordinal,
    /// Selected by a string, such as a gender or a device.
    Keyword,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Branch {
    pub key: BranchKey,
    pub line: usize,
    pub state: Option<TranslationState>,
    pub content: Content,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum BranchKey {
    Plural(PluralSelector),
    /// The position of a plural form in the language's list of forms.
    Index(usize),
    Name(String),
}

impl BranchKey {
    pub const OTHER: Self = Self::Plural(PluralSelector::Other);

    pub fn parse(label: &str) -> Self {
        PluralSelector::parse(label).map_or_else(|| Self::Name(label.into()), Self::Plural)
    }
}

impl fmt::Display for BranchKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Plural(PluralSelector::Exact(number)) => number.fmt(f),
            Self::Plural(category) => category.fmt(f),
            Self::Index(index) => index.fmt(f),
            Self::Name(name) => f.write_str(name),
        }
    }
}

impl Branch {
    pub fn new(key: BranchKey, line: usize, content: Content) -> Self {
        Self { key, line, state: None, content }
    }
}

impl Select {
    /// Returns the index of the first branch with `key`.
    pub fn find_branch(&self, key: &BranchKey) -> Option<usize> {
        self.branches.iter().position(|branch| branch.key == *key)
    }
}

impl Content {
    pub const EMPTY: Self = Self::Text(String::new());

    /// Creates a select whose default is `other`, or else the last branch.
    pub fn from_branches(name: &str, kind: SelectKind, branches: Vec<Branch>) -> Self {
        let Some(last_index) = branches.len().checked_sub(1) else { return Self::EMPTY };
        let mut select = Select { name: name.into(), kind, branches, default_index: last_index };
        select.default_index = select.find_branch(&BranchKey::OTHER).unwrap_or(last_index);
        Self::Select(Box::new(select))
    }

    /// Concatenates `parts`, without a sequence if there is only one.
    pub fn from_parts(parts: Vec<Self>) -> Self {
        match <[Self; 1]>::try_from(parts) {
            Ok([part]) => part,
            Err(parts) => Self::Sequence(parts),
        }
    }

    /// Whether `predicate` holds for a text in any branch.
    pub fn has_text(&self, predicate: &impl Fn(&str) -> bool) -> bool {
        match self {
            Self::Text(text) => predicate(text),
            Self::Select(select) => {
                select.branches.iter().any(|branch| branch.content.has_text(predicate))
            }
            Self::Sequence(parts) => parts.iter().any(|part| part.has_text(predicate)),
            Self::Opaque => false,
        }
    }

    /// Returns the texts of all branches.
    pub fn list_texts(&self) -> Vec<&str> {
        match self {
            Self::Text(text) => vec![text],
            Self::Select(select) => {
                select.branches.iter().flat_map(|branch| branch.content.list_texts()).collect()
            }
            Self::Sequence(parts) => parts.iter().flat_map(Self::list_texts).collect(),
            Self::Opaque => Vec::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        *self != Self::Opaque && !self.has_text(&|text| !text.is_empty())
    }

    /// Returns all selects, each before those nested in it.
    pub fn list_selects(&self) -> Vec<&Select> {
        match self {
            Self::Select(select) => {
                let nested =
                    select.branches.iter().flat_map(|branch| branch.content.list_selects());
                [&**select].into_iter().chain(nested).collect()
            }
            Self::Sequence(parts) => parts.iter().flat_map(Self::list_selects).collect(),
            Self::Text(_) | Self::Opaque => Vec::new(),
        }
    }
}
