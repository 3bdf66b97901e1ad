//! A reader per format. `tree` and `xml` hold what several of them share.

mod android;
mod android_text;
mod apple_strings;
mod apple_substitutions;
mod escapes;
mod fluent;
mod fluent_limits;
mod json;
mod properties;
mod qt;
mod resx;
mod stringsdict;
mod subtitles;
mod tree;
mod xcstrings;
mod xml;
mod yaml;

use crate::{ResourceError, ResourceFile, ResourceFormat, content::Content, error::check_limit};

/// The maximum number of branches of one message. Each gives a row with the whole message's text.
const MAX_BRANCH_COUNT: usize = 256;

/// Parses `text` as a file in `format`.
///
/// A malformed message that leaves the others readable is not an error, but one of
/// [`ResourceFile::findings`].
pub fn parse_resource(format: ResourceFormat, text: &str) -> Result<ResourceFile, ResourceError> {
    let text = text.trim_start_matches('\u{feff}');
    let mut file = ResourceFile::new(format);
    let read_file = match format {
        ResourceFormat::Android => android::read_file,
        ResourceFormat::AppleStrings => apple_strings::read_file,
        ResourceFormat::AppleStringsdict => stringsdict::read_file,
        ResourceFormat::Xcstrings => xcstrings::read_file,
        ResourceFormat::Json | ResourceFormat::Arb => json::read_file,
        ResourceFormat::Properties => properties::read_file,
        ResourceFormat::Yaml => yaml::read_file,
        ResourceFormat::Fluent => fluent::read_file,
        ResourceFormat::QtTs => qt::read_file,
        ResourceFormat::Resx => resx::read_file,
        ResourceFormat::Srt | ResourceFormat::WebVtt => subtitles::read_file,
    };
    read_file(text, &mut file)?;
    let catalogs = file.translations.iter().chain([&file.catalog]);
    for message in catalogs.flat_map(|catalog| &catalog.messages) {
        let selects = message.content.list_selects();
        check_branch_count(selects.iter().map(|select| select.branches.len()).sum(), message.line)?;
    }
    file.remove_duplicates();
    file.findings.sort_by_key(|finding| finding.line);
    Ok(file)
}

fn check_branch_count(branch_count: usize, line: usize) -> Result<(), ResourceError> {
    check_limit("the number of branches in a message", branch_count, MAX_BRANCH_COUNT, line)
}

/// Returns the string at `key` in a JSON or YAML configuration file.
pub(crate) fn read_setting(format: ResourceFormat, text: &str, key: &str) -> Option<String> {
    let messages = parse_resource(format, text).ok()?.catalog.messages;
    match messages.into_iter().find(|message| message.id == key)?.content {
        Content::Text(value) => Some(value),
        _ => None,
    }
}
