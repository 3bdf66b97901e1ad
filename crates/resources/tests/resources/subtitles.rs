use editcast_resources::{
    ResourceFormat::{Srt, WebVtt},
    ResourcePairing,
};
use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

use crate::{get_parse_error, list_findings, list_rows, pair_texts};

/// A cue's start and end in milliseconds, and its text.
type TimedText<'a> = (u32, u32, &'a str);

fn create_srt(cues: &[TimedText]) -> String {
    let format_time =
        |time: u32| format!("00:{:02}:{:02},{:03}", time / 60_000, time / 1000 % 60, time % 1000);
    let blocks = cues.iter().zip(1..).map(|(&(start, end, text), number)| {
        format!("{number}\n{} --> {}\n{text}\n\n", format_time(start), format_time(end))
    });
    blocks.collect()
}

fn pair_cues(sources: &[TimedText], targets: &[TimedText]) -> ResourcePairing {
    pair_texts(Srt, &create_srt(sources), &create_srt(targets), "de")
}

#[test]
fn groups_split_and_merged_cues() {
    let sources = [
        (0, 4000, "A\nB"),
        (4000, 5000, "C"),
        (5000, 6000, "D"),
        (7000, 8000, "E"),
        (9000, 9900, "(music)"),
    ];
    let targets = [(100, 2000, "a"), (2000, 4200, "b"), (4200, 6100, "c d"), (20_000, 21_000, "z")];
    let pairing = pair_cues(&sources, &targets);
    assert_eq!(list_rows(&pairing), ["1: A B => a b", "2-3: C D => c d"]);
    assert_eq!((pairing.rows[1].source_line, pairing.rows[1].target_line), (8, 11));
    assert_eq!(
        list_findings(&pairing),
        [
            "Error MissingKey -: cue 4 is not translated",
            "Warning MissingKey -: cue 5 is not translated",
            "Warning ObsoleteKey 15: cue 4 has no source cue at the same time",
        ]
    );
}

#[test]
fn keeps_simultaneous_cues_apart() {
    let pairing = pair_cues(&[(0, 900, "A"), (0, 900, "B")], &[(0, 900, "a"), (0, 900, "b")]);
    assert_eq!(list_rows(&pairing), ["1: A => a", "2: B => b"]);
}

#[test]
fn strips_source_from_bilingual_subtitles() {
    let pairing = pair_cues(
        &[(0, 900, "A\nB"), (1000, 1900, "C")],
        &[(0, 900, "a\nA B"), (1000, 1900, "c\nC")],
    );
    assert_eq!(list_rows(&pairing), ["1: A B => a", "2: C => c"]);
}

#[test]
fn reads_webvtt_without_metadata_and_layout_codes() {
    let text = "WEBVTT\nKind: captions\n\nNOTE a\nb\n\nSTYLE\n::cue {}\n\nintro\n00:01.000 --> 00:02.000 align:start\n\
                <v Ann>A &amp; <00:01.500><c.red>B</c> <i>C</i>\n\n01:00:03.000 --> 01:00:04.000\n{\\an8}12\n";
    assert_eq!(
        list_rows(&pair_texts(WebVtt, text, text, "de")),
        ["intro: A & B <i>C</i> => A & B <i>C</i>", "2: 12 => 12"]
    );
}

#[test]
fn names_line_of_malformed_cue() {
    let first_cue = create_srt(&[(0, 900, "A")]);
    assert!(
        get_parse_error(Srt, &format!("{first_cue}2\n00:00:01,000 --> soon\nB"))
            .starts_with("line 6: ")
    );
    assert!(
        get_parse_error(Srt, &format!("{first_cue}2\n00:00:01,000 -> 00:00:02,000\nB"))
            .starts_with("line 5: ")
    );
    assert!(get_parse_error(WebVtt, &first_cue).contains("expected `WEBVTT`"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..<_>::default() })]

    #[test]
    fn delayed_cues_pair_one_to_one(timings in vec((600..4000_u32, 0..800_u32, 0..80_u32), 12..30), delay in 0..4000_u32) {
        let texts = Vec::from_iter((0..timings.len()).map(|index| format!("t{index}")));
        let mut sources = Vec::new();
        let mut targets = Vec::new();
        let mut start = 0;
        for ((duration, gap, jitter), text) in timings.into_iter().zip(&texts) {
            sources.push((start, start + duration, text.as_str()));
            targets.push((start + delay + jitter, start + duration + delay, text.as_str()));
            start += duration + gap;
        }
        let rows = pair_cues(&sources, &targets).rows;
        prop_assert_eq!(rows.len(), texts.len());
        prop_assert!(rows.iter().all(|row| row.source == row.target));
    }

    #[test]
    fn every_cue_is_in_one_row_or_finding(source_times in vec((0..9000_u32, 0..3000_u32), 0..8), target_times in vec((0..9000_u32, 0..3000_u32), 0..8)) {
        let create_cues = |times: &[(u32, u32)]| Vec::from_iter(times.iter().map(|&(start, duration)| (start, start + duration, "x")));
        let pairing = pair_cues(&create_cues(&source_times), &create_cues(&target_times));
        let row_cue_count: usize = pairing.rows.iter().map(|row| format!("{}{}", row.source, row.target).matches('x').count()).sum();
        prop_assert_eq!(row_cue_count + pairing.findings.len(), source_times.len() + target_times.len());
    }
}
