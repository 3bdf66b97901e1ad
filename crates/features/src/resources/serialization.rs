//! The Borsh layout of MTPPS corpus resources, which is part of the model file format.
//!
//! Only the text, the truecasers and the aligners are stored. N-gram counts, language models and
//! indices are rebuilt from the text, which is about as fast as reading them and takes a tenth of
//! the space.

use std::io::{Read, Result, Write};

use borsh::{BorshDeserialize, BorshSerialize};
use editcast_corpus::align::Aligner;

use super::{CorpusResources, LanguageResources, Lexicon, ResourceSet};

impl BorshSerialize for CorpusResources {
    fn serialize<W: Write>(&self, writer: &mut W) -> Result<()> {
        let sides = [&self.source, &self.target].map(|side| (&side.text, &side.truecaser));
        let aligners = Vec::from_iter(self.lexicons.iter().map(|lexicon| &lexicon.aligner));
        (sides, aligners).serialize(writer)
    }
}

impl BorshDeserialize for CorpusResources {
    fn deserialize_reader<R: Read>(reader: &mut R) -> Result<Self> {
        let ([source, target], aligners): ([_; 2], Vec<Aligner>) = <_>::deserialize_reader(reader)?;
        let build_resources = |(text, truecaser)| {
            LanguageResources::from_truecased(text, truecaser, ResourceSet::Mtpps, &None)
        };
        let ((source, target), lexicons) = rayon::join(
            || rayon::join(|| build_resources(source), || build_resources(target)),
            || aligners.into_iter().map(Lexicon::new).collect(),
        );
        Ok(Self { source, target, lexicons })
    }
}
