//! A read position in a text, shared by the parsers.

/// A text and a byte offset in it.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    text: &'a str,
    pub offset: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, offset: usize) -> Self {
        Self { text, offset }
    }

    /// Creates a cursor that reads at most `max_bytes`, which bounds the cost of a failed parse.
    pub fn with_limit(text: &'a str, offset: usize, max_bytes: usize) -> Self {
        Self::new(&text[..text.floor_char_boundary(offset + max_bytes)], offset)
    }

    pub fn get_remainder(&self) -> &'a str {
        &self.text[self.offset..]
    }

    /// Returns the text between `start` and the cursor.
    pub fn slice_from(&self, start: usize) -> &'a str {
        &self.text[start..self.offset]
    }

    pub fn peek(&self) -> Option<char> {
        self.get_remainder().chars().next()
    }

    pub fn is_followed_by(&self, predicate: impl Fn(char) -> bool) -> bool {
        self.peek().is_some_and(predicate)
    }

    pub fn is_preceded_by(&self, predicate: impl Fn(char) -> bool) -> bool {
        self.slice_from(0).chars().next_back().is_some_and(predicate)
    }

    /// Consumes `prefix` if the remainder starts with it.
    pub fn consume(&mut self, prefix: &str) -> bool {
        let is_present = self.get_remainder().starts_with(prefix);
        if is_present {
            self.offset += prefix.len();
        }
        is_present
    }

    /// Like [`Self::consume`], for use with `?`.
    pub fn require(&mut self, prefix: &str) -> Option<()> {
        self.consume(prefix).then_some(())
    }

    /// Consumes the next character if it is one of `characters`.
    pub fn consume_one_of(&mut self, characters: &str) -> Option<char> {
        let character = self.peek().filter(|character| characters.contains(*character))?;
        self.offset += character.len_utf8();
        Some(character)
    }

    pub fn consume_while(&mut self, predicate: impl Fn(char) -> bool) -> &'a str {
        let remainder = self.get_remainder();
        let length = remainder.find(|character| !predicate(character)).unwrap_or(remainder.len());
        self.offset += length;
        &remainder[..length]
    }

    /// Consumes everything up to and including `delimiter`, and returns the text before it.
    pub fn consume_through(&mut self, delimiter: &str) -> Option<&'a str> {
        let (content, _) = self.get_remainder().split_once(delimiter)?;
        self.offset += content.len() + delimiter.len();
        Some(content)
    }

    /// Consumes everything up to and including the `close` that balances an already consumed
    /// `open`, and returns the text before it.
    pub fn consume_balanced(&mut self, open: char, close: char) -> Option<&'a str> {
        let remainder = self.get_remainder();
        let mut depth = 1_usize;
        let length = remainder.find(|character| {
            depth = depth + usize::from(character == open) - usize::from(character == close);
            depth == 0
        })?;
        self.offset += length + close.len_utf8();
        Some(&remainder[..length])
    }

    pub fn consume_digits(&mut self) -> &'a str {
        self.consume_while(|character| character.is_ascii_digit())
    }

    /// Consumes ASCII letters, digits and underscores.
    pub fn consume_identifier(&mut self) -> &'a str {
        self.consume_while(is_identifier_character)
    }

    pub fn skip_whitespace(&mut self) {
        self.consume_while(char::is_whitespace);
    }

    /// Runs `parse`, and restores the offset if it fails.
    pub fn try_parse<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let start = self.offset;
        let result = parse(self);
        if result.is_none() {
            self.offset = start;
        }
        result
    }
}

pub(super) fn is_identifier_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// Parses `text` from left to right, calling `parse` at each byte that satisfies `is_start` and is
/// not part of an earlier match. `is_start` must reject UTF-8 continuation bytes.
pub(super) fn scan_text<'a, T>(
    text: &'a str,
    max_item_bytes: usize,
    is_start: impl Fn(u8) -> bool,
    mut parse: impl FnMut(&mut Cursor<'a>) -> Option<T>,
) -> Vec<T> {
    let mut items = Vec::new();
    let mut offset = 0;
    while let Some(distance) = text.as_bytes()[offset..].iter().position(|&byte| is_start(byte)) {
        let start = offset + distance;
        let mut cursor = Cursor::with_limit(text, start, max_item_bytes);
        items.extend(cursor.try_parse(&mut parse));
        offset = cursor.offset.max(start + 1);
    }
    items
}
