//! Java's `.properties`, as `Properties.load` specifies it.
//!
//! The `java-properties` crate rejects escaped surrogate pairs, so every emoji, and a `\u` in a
//! comment. The tests compare this reader with it on other input.

use std::borrow::Cow;

use editcast_record::Flag;

use super::escapes::{InvalidUnicodeEscape, read_escape};
use crate::{
    FileFinding, ResourceError, ResourceFile, content::Content, file::Message, lines::LineIndex,
};

const WHITE_SPACE: [char; 3] = [' ', '\t', '\x0c'];

pub(super) fn read_file(text: &str, file: &mut ResourceFile) -> Result<(), ResourceError> {
    let line_index = LineIndex::new(text);
    let mut lines =
        line_index.iter().map(|(line, text)| (line, text.trim_start_matches(WHITE_SPACE)));
    let mut comment_lines = Vec::new();
    while let Some((line, mut physical_line)) = lines.next() {
        if let Some(comment) = physical_line.strip_prefix(['#', '!']) {
            comment_lines.push(comment.trim());
            continue;
        }
        let comment = std::mem::take(&mut comment_lines).join("\n");
        let mut logical_line = Cow::Borrowed(physical_line);
        while physical_line.bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1 {
            logical_line.to_mut().pop();
            physical_line = lines.next().map_or("", |(_, text)| text);
            logical_line.to_mut().push_str(physical_line);
        }
        if logical_line.is_empty() {
            continue;
        }
        if logical_line.starts_with("```") {
            let problem = "a Markdown code fence is not an entry";
            file.findings.push(FileFinding::error(Flag::FileSyntax, "", line, problem));
            continue;
        }
        let (key, value) = split_entry(&logical_line);
        let lacks_separator =
            !logical_line[key.len()..].trim_start_matches(WHITE_SPACE).starts_with(['=', ':']);
        let create_error =
            |_| ResourceError::syntax(file.format, line, InvalidUnicodeEscape::MESSAGE);
        let key = unescape_text(key).map_err(create_error)?;
        let value = unescape_text(value).map_err(create_error)?;
        let mut message =
            Message::new(key, line, Content::Text(value)).with_comment(Some(&comment));
        message.lacks_separator = lacks_separator;
        file.push_message(message);
    }
    Ok(())
}

/// Splits a line at the first unescaped `=`, `:` or white space.
fn split_entry(line: &str) -> (&str, &str) {
    let mut is_escaped = false;
    let key_length = line.find(|character| {
        let is_separator =
            !is_escaped && (matches!(character, '=' | ':') || WHITE_SPACE.contains(&character));
        is_escaped = !is_escaped && character == '\\';
        is_separator
    });
    let (key, remainder) = line.split_at(key_length.unwrap_or(line.len()));
    let remainder = remainder.trim_start_matches(WHITE_SPACE);
    (key, remainder.strip_prefix(['=', ':']).unwrap_or(remainder).trim_start_matches(WHITE_SPACE))
}

fn unescape_text(text: &str) -> Result<String, InvalidUnicodeEscape> {
    let mut unescaped = String::with_capacity(text.len());
    let mut remainder = text;
    while let Some((prefix, escape)) = remainder.split_once('\\') {
        unescaped.push_str(prefix);
        let mut characters = escape.chars();
        let character = read_escape(&mut characters)?;
        unescaped.extend(if escape.starts_with('f') { Some('\x0c') } else { character });
        remainder = characters.as_str();
    }
    Ok(unescaped + remainder)
}
