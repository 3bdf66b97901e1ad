//! SRT and WebVTT subtitles.

use crate::{ResourceError, ResourceFile, ResourceFormat, file::Cue, lines::LineIndex};

const VTT_ENTITIES: [(&str, &str); 6] = [
    ("&lt;", "<"),
    ("&gt;", ">"),
    ("&nbsp;", "\u{a0}"),
    ("&lrm;", "\u{200e}"),
    ("&rlm;", "\u{200f}"),
    ("&amp;", "&"),
];

pub(super) fn read_file(text: &str, file: &mut ResourceFile) -> Result<(), ResourceError> {
    let format = file.format;
    let is_vtt = format == ResourceFormat::WebVtt;
    if is_vtt && !text.trim_start().starts_with("WEBVTT") {
        return Err(ResourceError::syntax(format, 1, "expected `WEBVTT` on the first line"));
    }
    let line_index = LineIndex::new(text);
    let mut lines = line_index.iter().map(|(line, text)| (line, text.trim())).peekable();
    let mut id = None;
    let mut is_block_start = true;
    let mut is_in_metadata = false;
    while let Some((line, text)) = lines.next() {
        let precedes_timing = lines.peek().is_some_and(|(_, next_text)| is_timing(next_text));
        if text.is_empty() {
            is_in_metadata = false;
        } else if is_timing(text) {
            let Some((start, end)) = parse_timing(text) else {
                let message =
                    format!("`{text}` is not a time range such as `00:01:02,500 --> 00:01:04,000`");
                return Err(ResourceError::syntax(format, line, message));
            };
            let id = id.take().map_or_else(|| (file.cues.len() + 1).to_string(), String::from);
            file.cues.push(Cue { id, line, start, end, text_lines: Vec::new() });
            is_in_metadata = false;
        } else if is_in_metadata || is_vtt && is_block_start && is_metadata_start(text) {
            is_in_metadata = true;
        } else if precedes_timing && (is_vtt && is_block_start || text.parse::<u32>().is_ok()) {
            id = Some(text);
        } else if let Some(cue) = file.cues.last_mut()
            // Players accept a blank line within the text of an SRT cue.
            && (!is_block_start || !is_vtt && text.parse::<u32>().is_err())
        {
            if cue.text_lines.is_empty() {
                cue.line = line;
            }
            cue.text_lines.extend(Some(clean_text(text, is_vtt)).filter(|text| !text.is_empty()));
        } else {
            let message = format!("expected a cue with a time range, found `{text}`");
            return Err(ResourceError::syntax(format, line, message));
        }
        is_block_start = text.is_empty();
    }
    file.cues.sort_by_key(|cue| cue.start);
    Ok(())
}

fn is_timing(line: &str) -> bool {
    line.starts_with(|character: char| character.is_ascii_digit())
        && line.split_once("-->").is_some_and(|(start, _)| start.contains(':'))
}

fn is_metadata_start(line: &str) -> bool {
    matches!(line.split_whitespace().next(), Some("WEBVTT" | "NOTE" | "STYLE" | "REGION"))
}

/// Parses the start and end time, and ignores the position settings after them.
fn parse_timing(line: &str) -> Option<(i64, i64)> {
    let (start, remainder) = line.split_once("-->")?;
    Some((parse_time(start.trim())?, parse_time(remainder.split_whitespace().next()?)?))
}

/// Parses `[hours:]minutes:seconds[,fraction]` as milliseconds.
fn parse_time(text: &str) -> Option<i64> {
    let (clock, fraction) = text.split_once([',', '.']).unwrap_or((text, "0"));
    if !(1..=2).contains(&clock.matches(':').count()) {
        return None;
    }
    let mut seconds = 0;
    for field in clock.split(':') {
        seconds = 60 * seconds + i64::from(field.parse::<u16>().ok()?);
    }
    let milliseconds: u16 = format!("{fraction:0<3.3}").parse().ok()?;
    Some(1000 * seconds + i64::from(milliseconds))
}

/// Removes the codes for position, speaker and word timing, which belong to one language's layout.
fn clean_text(line: &str, is_vtt: bool) -> String {
    let mut text = String::new();
    for chunk in line.split_inclusive(['>', '}']) {
        let code_start = chunk.rfind(['<', '{']).filter(|&start| is_layout_code(&chunk[start..]));
        text.push_str(&chunk[..code_start.unwrap_or(chunk.len())]);
    }
    if is_vtt && text.contains('&') {
        for (entity, character) in VTT_ENTITIES {
            text = text.replace(entity, character);
        }
    }
    text.trim().into()
}

fn is_layout_code(code: &str) -> bool {
    match code.strip_prefix('<').and_then(|code| code.strip_suffix('>')) {
        Some(tag) => {
            let name = tag.trim_start_matches('/').split([' ', '.']).next();
            matches!(name, Some("v" | "c" | "lang")) || parse_time(tag).is_some()
        }
        None => code.starts_with("{\\") && code.ends_with('}'),
    }
}
