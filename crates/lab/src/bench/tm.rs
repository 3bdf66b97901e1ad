//! Benchmarks the analysis of a job against a large translation memory.
//!
//! The corpus has too few sentences, so most units join the start of one real sentence to the end
//! of another. That also gives each segment many partial matches, as a client's memory does.

use std::{
    fs::File,
    io::{BufWriter, Write},
    path::Path,
    time::Instant,
};

use anyhow::Result;
use editcast_engine::tm::{DEFAULT_MIN_PERCENT, MatchQuery, find_tm_matches};
use editcast_lab::read_pairs;
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use serde_json::json;

use super::BenchmarkRunner;

const UNIT_COUNT: usize = 1_000_000;
const SEGMENT_COUNT: usize = 100_000;
/// Excludes the corpus's many very short sentences, which are quick to match.
const MIN_SENTENCE_WORDS: usize = 8;
const MAX_EDITS: usize = 5;

type SentencePair = [String; 2];

struct SentenceGenerator(Xoshiro256PlusPlus);

impl SentenceGenerator {
    fn choose_pair<'a>(&mut self, pairs: &'a [SentencePair]) -> &'a SentencePair {
        &pairs[self.0.random_range(0..pairs.len())]
    }

    /// Joins a random prefix of one of `pairs` to a random suffix of another.
    fn splice_pairs(&mut self, pairs: &[SentencePair]) -> SentencePair {
        let first_pair = self.choose_pair(pairs);
        let second_pair = self.choose_pair(pairs);
        let fraction = self.0.random_range(0.2..0.8);
        [0, 1].map(|side| {
            let [first, second] =
                [first_pair, second_pair].map(|pair| Vec::from_iter(pair[side].split(' ')));
            let get_cut_index = |words: &[&str]| (fraction * words.len() as f64) as usize;
            [&first[..get_cut_index(&first)], &second[get_cut_index(&second)..]].concat().join(" ")
        })
    }

    /// Replaces or inserts up to [`MAX_EDITS`] words of the source of one of `units`.
    fn edit_unit(&mut self, units: &[SentencePair]) -> SentencePair {
        let [source, target] = self.choose_pair(units);
        let [other_source, _] = self.choose_pair(units);
        let mut words = Vec::from_iter(source.split(' '));
        for word in other_source.split(' ').take(self.0.random_range(1..=MAX_EDITS)) {
            let index = self.0.random_range(0..words.len());
            words.splice(index..index + self.0.random_range(0..=1), [word]);
        }
        [words.join(" "), target.clone()]
    }
}

fn write_tmx(path: &Path, units: &[SentencePair]) -> Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    writeln!(file, "<?xml version=\"1.0\"?>\n<tmx version=\"1.4\"><header srclang=\"en\"/><body>")?;
    for unit in units {
        writeln!(file, "<tu creationdate=\"20260301T120000Z\">")?;
        for (language, text) in ["en", "de"].iter().zip(unit) {
            let text = text.replace('&', "&amp;").replace('<', "&lt;");
            writeln!(file, "<tuv xml:lang=\"{language}\"><seg>{text}</seg></tuv>")?;
        }
        writeln!(file, "</tu>")?;
    }
    writeln!(file, "</body></tmx>")?;
    Ok(file.flush()?)
}

fn write_job(path: &Path, segments: &[SentencePair]) -> Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    for [source, mt] in segments {
        writeln!(file, "{}", json!({"source": source, "mt": mt, "langs": "en-de"}))?;
    }
    Ok(file.flush()?)
}

pub(super) fn run_suite(runner: &BenchmarkRunner, data_directory: &Path) -> Result<()> {
    let mut pairs = read_pairs(&data_directory.join("corpora/en-de.tsv.gz"))?;
    pairs.retain(|[source, _]| source.split(' ').count() >= MIN_SENTENCE_WORDS);
    let new_pairs = Vec::from_iter(pairs.iter().step_by(10).cloned());
    let mut units = Vec::from_iter(pairs.chunks(10).flat_map(|chunk| &chunk[1..]).cloned());
    let real_unit_count = units.len();
    let mut generator = SentenceGenerator(Xoshiro256PlusPlus::seed_from_u64(0));
    while units.len() < UNIT_COUNT {
        units.push(generator.splice_pairs(&units[..real_unit_count]));
    }
    // A tenth are exact matches, four tenths edited units, and half new. New ones are the slowest.
    let segments = Vec::from_iter((0..SEGMENT_COUNT).map(|index| match index % 10 {
        0 => generator.choose_pair(&units).clone(),
        1..=4 => generator.edit_unit(&units),
        _ => generator.splice_pairs(&new_pairs),
    }));
    let memory_paths = [runner.resolve_path("memory.tmx")];
    write_tmx(&memory_paths[0], &units)?;
    write_job(&runner.resolve_path("job.jsonl"), &segments)?;
    drop(units);

    let queries = segments.iter().map(|[source, _]| MatchQuery { source, ..MatchQuery::default() });
    let queries = Vec::from_iter(queries);
    let start_time = Instant::now();
    let percents = find_tm_matches(&memory_paths, &queries, DEFAULT_MIN_PERCENT, &())?;
    let seconds = start_time.elapsed().as_secs_f64();
    println!(
        "| read, index and search the memory ({} matches) | {seconds:.3} | {:.0} | |",
        percents.iter().flatten().count(),
        SEGMENT_COUNT as f64 / seconds
    );
    runner.time_editcast(
        "report --tm, with scoring",
        SEGMENT_COUNT,
        3,
        "report job.jsonl --tm memory.tmx -o quote.json",
    )
}
