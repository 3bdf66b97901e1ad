//! Counts the words and characters of a source text.

use editcast_record::Segment;
use editcast_text::Tokenizer;

/// The size of a source text, without punctuation and inline codes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Volume {
    pub word_count: usize,
    /// As CAT tools count Asian text: each Chinese or Japanese character, plus each other word.
    pub character_count: usize,
}

/// Whether `character` is in a block of Han, kana or Bopomofo.
fn is_asian_character(character: char) -> bool {
    matches!(u32::from(character), 0x3005..=0x312f | 0x31a0..=0x9fff | 0xf900..=0xfaff | 0xff66..=0xff9f | 0x2_0000..=0x3_ffff)
}

fn count_characters(word: &str) -> usize {
    let asian_count = word.chars().filter(|&character| is_asian_character(character)).count();
    let other_runs = word.split(is_asian_character);
    asian_count + other_runs.filter(|run| run.contains(char::is_alphanumeric)).count()
}

impl Volume {
    pub fn from_segment(segment: &Segment) -> Self {
        let tokenizer = Tokenizer { tokenized: segment.tokenized, case_sensitive: false };
        Self::from_text(&segment.source, tokenizer)
    }

    fn from_text(text: &str, tokenizer: Tokenizer) -> Self {
        if let Ok(tokens) = tokenizer.tokenize(text) {
            let words =
                tokens.iter_words(text).filter(|word| word.starts_with(char::is_alphanumeric));
            return Self {
                word_count: tokens.count_words(text),
                character_count: words.map(count_characters).sum(),
            };
        }
        // A text over the tokenizer's limit cannot be scored, but its words are still quoted.
        let middle = text.floor_char_boundary(text.len() / 2);
        let space_offset = text[..middle].rfind(' ').filter(|&offset| offset > middle / 2);
        let (head, tail) = text.split_at(space_offset.unwrap_or(middle));
        let [head, tail] = [head, tail].map(|part| Self::from_text(part, tokenizer));
        Self {
            word_count: head.word_count + tail.word_count,
            character_count: head.character_count + tail.character_count,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_asian_characters_and_other_words() {
        let volume = Volume::from_text("<b>USB</b>ケーブルを2本、接続。", Tokenizer::default());
        assert_eq!(volume.character_count, 10);
    }

    #[test]
    fn counts_text_over_the_tokenizer_limit() {
        let volume = Volume::from_text(&"kettle, lid ".repeat(20_000), Tokenizer::default());
        assert_eq!(volume, Volume { word_count: 40_000, character_count: 40_000 });
    }
}
