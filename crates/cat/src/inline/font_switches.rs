//! Recognizes the TMX codes that only switch the font or the proofing language.
//!
//! Word inserts them around characters that the surrounding font lacks, so they differ between a
//! source and its translation. They become anchors: absent from the text, and kept by an edit.

use std::collections::HashMap;

use super::anchors::InlineAnchor;
use crate::xml::XmlNode;

/// RTF's control words for fonts, languages and character classes, without their numbers.
const RTF_FONT_WORDS: [&str; 11] =
    ["f", "af", "lang", "langfe", "langnp", "langfenp", "alang", "loch", "hich", "dbch", "fcs"];
/// The same attributes of Trados's `cf` and of HTML's `font`.
const FONT_ATTRIBUTES: [&str; 7] =
    ["font", "asiantextfont", "complexscriptsfont", "fontcharset", "face", "lang", "charset"];

/// Pairs the opening and closing codes of one segment.
#[derive(Default)]
pub(super) struct FontSwitchMatcher {
    /// For each open `ut` group, the index of its anchor if it is a font switch.
    open_groups: Vec<Option<usize>>,
    /// The anchor index of each open font switch in a `bpt`, by its `i`.
    open_pairs: HashMap<String, usize>,
}

/// Returns whether the group that `native_code` opens is a font switch; `None` if it opens none.
fn classify_opening_code(native_code: &str) -> Option<bool> {
    if let Some(control_words) =
        native_code.strip_prefix("{\\").filter(|_| !native_code.ends_with('}'))
    {
        return Some(control_words.split('\\').all(|word| {
            RTF_FONT_WORDS
                .contains(&word.trim().trim_end_matches(|digit: char| digit.is_ascii_digit()))
        }));
    }
    let tag = native_code.strip_suffix('>')?;
    let attributes = tag.strip_prefix("<cf ").or(tag.strip_prefix("<font "))?;
    // Each name is the last word before an equals sign.
    let (assignments, _) = attributes.rsplit_once('=')?;
    let mut names = assignments.split('=').filter_map(|part| part.split_whitespace().next_back());
    Some(names.all(|name| FONT_ATTRIBUTES.contains(&name)))
}

impl FontSwitchMatcher {
    /// Adds `node`, at the byte `offset` of the text, to `anchors` if it opens or closes a font
    /// switch. Returns whether it does.
    pub fn add_anchor<'a>(
        &mut self,
        node: XmlNode<'a>,
        offset: usize,
        anchors: &mut Vec<InlineAnchor<'a>>,
    ) -> bool {
        let pair_id = node.get_attribute("i");
        if node.get_name() != "ut" && pair_id.is_none() {
            return false;
        }
        let native_code = node.collect_text().trim().to_lowercase();
        let classification = classify_opening_code(&native_code);
        let new_index = anchors.len();
        let anchor_index = match (node.get_name(), pair_id, classification) {
            ("bpt", Some(pair_id), _) => {
                let is_font_switch =
                    classification.unwrap_or(node.has_attribute_value("type", "font"));
                if is_font_switch {
                    self.open_pairs.insert(pair_id.into(), new_index);
                }
                is_font_switch.then_some(new_index)
            }
            ("ept", Some(pair_id), _) => self.open_pairs.remove(&*pair_id),
            ("ut", _, Some(is_font_switch)) => {
                *self.open_groups.push_mut(is_font_switch.then_some(new_index))
            }
            ("ut", ..) if matches!(&*native_code, "}" | "</cf>" | "</font>") => {
                self.open_groups.pop().flatten()
            }
            _ => None,
        };
        let Some(anchor_index) = anchor_index else { return false };
        match anchors.get_mut(anchor_index) {
            Some(anchor) => {
                anchor.range.end = offset;
                anchor.end_markup = node.slice_raw(node.get_outer_range());
            }
            None => anchors.push(InlineAnchor::from_start_marker(node, offset)),
        }
        true
    }
}
