//! The rules that an edited target must satisfy, and the changes that an editor makes to it.

use serde::{Deserialize, Serialize};

use crate::{
    CatErrorKind,
    encoding::FileEncoding,
    inline::{EditSyntax, check_edit},
    size_limit::SizeLimit,
};

/// What an editor did with a segment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TargetChange {
    /// A person confirmed this text.
    Confirm(String),
    /// editcast approved the unedited target.
    Approve,
    /// A person revoked the file's confirmation.
    Unconfirm,
}

impl TargetChange {
    /// Whether the segment is confirmed after this change.
    pub(crate) fn is_confirmation(&self) -> bool {
        *self != Self::Unconfirm
    }
}

/// The way that a file stores text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TargetSyntax {
    /// A table cell or a JSON string.
    #[default]
    Plain,
    /// XLIFF 1.2 or TMX.
    Xml,
    /// XLIFF 2, which can also escape control characters.
    Xliff2,
    /// A PO string.
    Po {
        /// The label of the file's encoding.
        charset: String,
    },
}

/// The position of a target among the plural forms of its message.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PluralPosition {
    /// The 0-based index of the form.
    pub index: usize,
    /// The number of forms.
    pub count: usize,
    /// The first numbers that select the form; empty without a valid `Plural-Forms` header.
    pub examples: Vec<u32>,
}

/// What a file requires of a segment's target, so that an edit can be checked without the file.
///
/// A workspace stores this as JSON, so its serialized names are part of the workspace format.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TargetRules {
    /// The way that the file stores the target.
    pub syntax: TargetSyntax,
    /// The short tags of the source and of the target, sorted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// The limits on the size of the target without its tags.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub size_limits: Vec<SizeLimit>,
    /// The number of UTF-16 code units that the file can store in a target.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_utf16_length: Option<usize>,
    /// Set if the target is one form of a plural message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plural: Option<PluralPosition>,
    /// Whether writing the target would overwrite text that belongs to no segment.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_read_only: bool,
}

/// Whether `msgfmt` rejects `target` because its outer line breaks differ from those of `source`.
pub(crate) fn have_different_line_breaks(source: &str, target: &str) -> bool {
    let get_outer_line_breaks = |text: &str| (text.starts_with('\n'), text.ends_with('\n'));
    get_outer_line_breaks(source) != get_outer_line_breaks(target)
}

impl TargetRules {
    /// Returns an error if `target`, a translation of `source`, would damage the file.
    pub fn check_target(&self, source: &str, target: &str) -> Result<(), CatErrorKind> {
        if self.remove_tags(target).trim().is_empty() {
            return Err(CatErrorKind::EmptyTarget);
        }
        if let Some(max_length) = self.max_utf16_length
            && target.encode_utf16().count() > max_length
        {
            return Err(CatErrorKind::TargetTooLong(max_length));
        }
        match &self.syntax {
            TargetSyntax::Xml | TargetSyntax::Xliff2 => {
                let syntax = EditSyntax {
                    encoding: FileEncoding::from_label("utf-8"),
                    has_code_point_element: self.syntax == TargetSyntax::Xliff2,
                };
                check_edit(target, &self.tags, syntax)
            }
            _ if target.contains('\0') => Err(CatErrorKind::NulCharacter),
            TargetSyntax::Po { .. } if have_different_line_breaks(source, target) => {
                Err(CatErrorKind::DifferentLineBreaks)
            }
            TargetSyntax::Po { charset } => FileEncoding::from_label(charset).check_text(target),
            TargetSyntax::Plain => Ok(()),
        }
    }

    /// Returns `target` without the short tags, which is the text that a size limit applies to.
    pub fn remove_tags(&self, target: &str) -> String {
        let mut text = String::with_capacity(target.len());
        for part in target.split_inclusive('>') {
            let (prefix, tag) = part.split_at(part.rfind('<').unwrap_or(0));
            let is_tag =
                self.tags.binary_search_by(|known_tag| known_tag.as_str().cmp(tag)).is_ok();
            text += if is_tag { prefix } else { part };
        }
        text
    }
}
