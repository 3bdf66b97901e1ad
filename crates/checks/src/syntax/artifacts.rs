//! Finds what leaks into an MT from the pipeline: character references, backslash escapes and the
//! control tokens of models.

use std::{collections::BTreeSet, ops::Range};

use editcast_record::{Finding, Flag};

use super::{
    cursor::{Cursor, is_identifier_character, scan_text},
    mismatch::{Sides, impl_spanned, quote_code},
};

const MAX_ARTIFACT_BYTES: usize = 64;

/// The special tokens in angle brackets of SentencePiece, fairseq, Gemma and reasoning models.
const ANGLE_TOKEN_NAMES: [&str; 12] = [
    "bos",
    "end_of_turn",
    "eos",
    "mask",
    "pad",
    "s",
    "sep",
    "start_of_turn",
    "think",
    "unk",
    "UNK",
    "EOS",
];

/// The tokens of BERT, Llama 2, SentencePiece and Moses.
const LITERAL_TOKENS: [&str; 11] =
    ["[CLS]", "[SEP]", "[PAD]", "[UNK]", "[MASK]", "[INST]", "[/INST]", "<<SYS>>", "▁", "⁇", "@-@"];

/// The entities that are recognized even with spaces inside, as in `& amp;`.
const XML_ENTITY_NAMES: [&str; 6] = ["amp", "apos", "gt", "lt", "nbsp", "quot"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum ArtifactKind {
    /// `&amp;`, `&#39;`
    Entity,
    /// `&amp;quot;`, `& amp;`
    DamagedEntity,
    /// `\n`, `\"`, `\u00e9`
    Escape,
    /// `\\n`
    DoubleEscape,
    ControlToken,
}

#[derive(Debug)]
pub(super) struct Artifact {
    pub span: Range<usize>,
    kind: ArtifactKind,
}

impl_spanned!(Artifact);

impl Artifact {
    pub fn is_control_token(&self) -> bool {
        self.kind == ArtifactKind::ControlToken
    }
}

/// Returns the entities, escapes and control tokens in `text`, in order.
pub(super) fn find_artifacts(text: &str) -> Vec<Artifact> {
    // 0xE2 is the first byte of `▁` and `⁇`.
    let is_start = |byte| matches!(byte, b'&' | b'\\' | b'<' | b'>' | b'[' | b'@' | b'_' | 0xE2);
    scan_text(text, MAX_ARTIFACT_BYTES, is_start, |cursor| {
        let start = cursor.offset;
        let kind = match cursor.peek()? {
            '&' => parse_entity(cursor)?,
            '\\' => parse_escape(cursor)?,
            _ => parse_control_token(cursor).map(|()| ArtifactKind::ControlToken)?,
        };
        Some(Artifact { span: start..cursor.offset, kind })
    })
}

fn parse_entity(cursor: &mut Cursor) -> Option<ArtifactKind> {
    /// Parses what follows the `&`, and returns whether it contains a space.
    fn parse_reference(cursor: &mut Cursor) -> Option<bool> {
        let start = cursor.offset;
        cursor.consume(" ");
        let is_numeric = cursor.consume("#");
        let name = cursor.consume_identifier();
        cursor.consume_one_of(" \u{a0}\u{202f}");
        cursor.require(";")?;
        let has_space = cursor.slice_from(start).contains(char::is_whitespace);
        let is_valid = match name.strip_prefix(['x', 'X']) {
            Some(digits) if is_numeric => u32::from_str_radix(digits, 16).is_ok(),
            _ if is_numeric => name.parse::<u32>().is_ok(),
            _ => XML_ENTITY_NAMES.contains(&name) || !has_space && is_html_entity(name),
        };
        is_valid.then_some(has_space)
    }
    cursor.require("&")?;
    let start = cursor.offset;
    let has_space = parse_reference(cursor)?;
    let is_double =
        cursor.slice_from(start) == "amp;" && cursor.try_parse(parse_reference).is_some();
    Some(if has_space || is_double { ArtifactKind::DamagedEntity } else { ArtifactKind::Entity })
}

/// Whether HTML defines `&name;`. The Markdown parser has the table.
fn is_html_entity(name: &str) -> bool {
    let reference = format!("&{name};");
    let is_decoded =
        |event| matches!(event, pulldown_cmark::Event::Text(text) if !text.starts_with('&'));
    !name.contains('_') && pulldown_cmark::Parser::new(&reference).any(is_decoded)
}

fn parse_escape(cursor: &mut Cursor) -> Option<ArtifactKind> {
    let backslash_count = cursor.consume_while(|character| character == '\\').len();
    if cursor.consume_one_of("nrt\"'u")? == 'u' {
        for _ in 0..4 {
            cursor.consume_one_of("0123456789abcdefABCDEF")?;
        }
    }
    Some(if backslash_count == 1 { ArtifactKind::Escape } else { ArtifactKind::DoubleEscape })
}

fn parse_control_token(cursor: &mut Cursor) -> Option<()> {
    if LITERAL_TOKENS.iter().any(|token| cursor.consume(token)) {
        return Some(());
    }
    let follows_letter = cursor.is_preceded_by(char::is_alphabetic);
    // The continuation marker of subword-nmt.
    if cursor.consume("@@") {
        return (follows_letter && cursor.peek().is_none_or(|next| next == ' ')).then_some(());
    }
    // The language tokens of Marian and M2M-100: `>>deu<<`, `__de__`.
    for (open, close) in [(">>", "<<"), ("__", "__")] {
        if cursor.consume(open) {
            let code = cursor.consume_through(close)?;
            let language = code.split('_').next()?;
            let is_language = (2..=3).contains(&language.len())
                && language.bytes().all(|byte| byte.is_ascii_lowercase())
                && (open == ">>" || language.len() == 2 && !matches!(language, "an" | "in" | "no"));
            return is_language.then_some(());
        }
    }
    cursor.require("<")?;
    if cursor.consume_one_of("|｜").is_some() {
        return cursor.consume_through(">")?.ends_with(['|', '｜']).then_some(());
    }
    cursor.consume("/");
    let name = cursor.consume_while(is_identifier_character);
    cursor.require(">")?;
    let is_byte = name.len() == 4 && name.starts_with("0x");
    (ANGLE_TOKEN_NAMES.contains(&name) || name.starts_with("extra_id_") || is_byte).then_some(())
}

/// Appends a finding for each distinct artifact of the MT that the source does not justify.
pub(super) fn check_artifacts(
    texts: Sides<&str>,
    artifacts: Sides<&[Artifact]>,
    source_has_tags: bool,
    findings: &mut Vec<Finding>,
) {
    if artifacts.mt.is_empty() {
        return;
    }
    let source_has = |kind| artifacts.source.iter().any(|artifact| artifact.kind == kind);
    // A source with tags or entities is markup, in which the MT may need other entities.
    let is_markup = source_has_tags || source_has(ArtifactKind::Entity);
    let allows_escapes = texts.source.contains('\\');
    let allows_double_escapes = texts.source.contains("\\\\");
    let get_code = |artifact: &Artifact| &texts.source[artifact.span.clone()];
    let mut known_codes = BTreeSet::from_iter(artifacts.source.iter().map(get_code));
    for artifact in artifacts.mt {
        let problem = match artifact.kind {
            ArtifactKind::Entity if !is_markup => "is an HTML entity, but the source is plain text",
            ArtifactKind::DamagedEntity => "is a double-escaped or malformed HTML entity",
            ArtifactKind::Escape if !allows_escapes => {
                "is an escape sequence that the source lacks"
            }
            ArtifactKind::DoubleEscape if !allows_double_escapes => "is escaped twice",
            ArtifactKind::ControlToken => "is a control token of the MT model",
            _ => continue,
        };
        let code = &texts.mt[artifact.span.clone()];
        if known_codes.insert(code) {
            let finding =
                Finding::error(Flag::Artifacts, format!("{} {problem}", quote_code(code)));
            findings.push(finding.with_mt_span(artifact.span.clone()));
        }
    }
}
