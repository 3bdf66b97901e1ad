//! Apple's `.strings`: a dictionary in the OpenStep property list syntax, without braces.
//!
//! The `plist` crate reads that syntax too, but drops the comments and the positions.

use super::escapes::{InvalidUnicodeEscape, read_escape, read_unicode_escape};
use crate::{
    ResourceError, ResourceFile, ResourceFormat, content::Content, file::Message, lines::LineIndex,
};

/// What `genstrings` writes where the developer gave no comment.
const DEFAULT_COMMENT: &str = "No comment provided by engineer.";

pub(super) fn read_file(text: &str, file: &mut ResourceFile) -> Result<(), ResourceError> {
    let mut parser = StringsParser { remainder: text, lines: LineIndex::new(text) };
    let mut previous_end_line = 0;
    loop {
        let comment = parser.skip_comments()?.filter(|comment| {
            comment.trim() != DEFAULT_COMMENT
                && parser.lines.find_slice_line(comment) > previous_end_line
        });
        if parser.remainder.is_empty() {
            return Ok(());
        }
        let line = parser.get_line();
        let key = parser.read_string()?;
        // `"key";` is short for `"key" = "key";`.
        let value = if parser.skip_token('=')? { parser.read_string()? } else { key.clone() };
        let value_end_line = parser.get_line();
        if !parser.skip_token(';')? {
            let message =
                format!("expected `;` after the value of `{key}`, or `\\\"` for a quote in it");
            return Err(create_error(value_end_line, message));
        }
        previous_end_line = parser.get_line();
        file.push_message(Message::new(key, line, Content::Text(value)).with_comment(comment));
    }
}

fn create_error(line: usize, message: impl ToString) -> ResourceError {
    ResourceError::syntax(ResourceFormat::AppleStrings, line, message)
}

struct StringsParser<'a> {
    remainder: &'a str,
    lines: LineIndex<'a>,
}

impl<'a> StringsParser<'a> {
    fn get_line(&self) -> usize {
        self.lines.find_slice_line(self.remainder)
    }

    /// Skips white space and comments, and returns the last comment.
    fn skip_comments(&mut self) -> Result<Option<&'a str>, ResourceError> {
        let mut last_comment = None;
        loop {
            self.remainder = self.remainder.trim_start();
            let (comment, remainder) = if let Some(body) = self.remainder.strip_prefix("/*") {
                body.split_once("*/")
                    .ok_or_else(|| create_error(self.get_line(), "the comment has no `*/`"))?
            } else if let Some(body) = self.remainder.strip_prefix("//") {
                body.split_at(body.find(['\n', '\r']).unwrap_or(body.len()))
            } else {
                return Ok(last_comment);
            };
            last_comment = Some(comment);
            self.remainder = remainder;
        }
    }

    /// Skips `token` and returns whether it was next.
    fn skip_token(&mut self, token: char) -> Result<bool, ResourceError> {
        self.skip_comments()?;
        let remainder = self.remainder.strip_prefix(token);
        self.remainder = remainder.unwrap_or(self.remainder);
        Ok(remainder.is_some())
    }

    fn read_string(&mut self) -> Result<String, ResourceError> {
        self.skip_comments()?;
        let line = self.get_line();
        let mut characters = self.remainder.chars();
        let Some(quote @ ('"' | '\'')) = characters.next() else { return self.read_unquoted() };
        let mut value = String::new();
        while let Some(character) = characters.next() {
            if character == quote {
                self.remainder = characters.as_str();
                return Ok(value);
            }
            let unescaped = match character {
                '\\' if characters.as_str().starts_with('U') => {
                    characters.next();
                    read_unicode_escape(&mut characters).map(Some)
                }
                '\\' => read_escape(&mut characters),
                '\r' if characters.as_str().starts_with('\n') => Ok(None),
                _ => Ok(Some(character)),
            };
            value.extend(unescaped.map_err(|_| create_error(line, InvalidUnicodeEscape::MESSAGE))?);
        }
        Err(create_error(line, format!("the string has no closing `{quote}`")))
    }

    fn read_unquoted(&mut self) -> Result<String, ResourceError> {
        let remainder = self.remainder.trim_start_matches(|character: char| {
            character.is_ascii_alphanumeric() || "_$/:.-".contains(character)
        });
        let value = &self.remainder[..self.remainder.len() - remainder.len()];
        if value.is_empty() {
            let found = remainder
                .chars()
                .next()
                .map_or("the end of the file".into(), |character| format!("`{character}`"));
            return Err(create_error(
                self.get_line(),
                format!("expected a string in `\"`, found {found}"),
            ));
        }
        self.remainder = remainder;
        Ok(value.into())
    }
}
