//! Conversion of byte offsets to line numbers.

/// The start offsets of a text's lines, which end at LF, CRLF or CR.
pub(crate) struct LineIndex<'a> {
    text: &'a str,
    starts: Vec<usize>,
}

impl<'a> LineIndex<'a> {
    pub fn new(text: &'a str) -> Self {
        let bytes = text.as_bytes();
        let terminators = memchr::memchr2_iter(b'\n', b'\r', bytes)
            .filter(|&offset| !bytes[offset..].starts_with(b"\r\n"));
        let mut starts = vec![0];
        starts.extend(terminators.map(|offset| offset + 1));
        Self { text, starts }
    }

    /// Returns the number, from 1, of the line that contains `offset`.
    pub fn find_line(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start <= offset)
    }

    /// Returns the number of the line on which `slice`, a part of the indexed text, starts.
    pub fn find_slice_line(&self, slice: &str) -> usize {
        self.find_line(slice.as_ptr().addr() - self.text.as_ptr().addr())
    }

    /// Returns the text of line `number` without its terminator.
    pub fn get_text(&self, number: usize) -> Option<&'a str> {
        let start = *self.starts.get(number.checked_sub(1)?)?;
        let end = self.starts.get(number).copied().unwrap_or(self.text.len());
        Some(self.text[start..end].trim_end_matches(['\r', '\n']))
    }

    /// Iterates over the lines' numbers and texts.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &'a str)> {
        (1..).map_while(|number| Some((number, self.get_text(number)?)))
    }
}
