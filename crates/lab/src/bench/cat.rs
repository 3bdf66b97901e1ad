//! Benchmarks large CAT files that are generated from a corpus. The peer receives one file.

use std::{
    fs::File,
    io::{BufWriter, Write},
    path::Path,
};

use anyhow::Result;
use editcast_lab::read_pairs;

use super::BenchmarkRunner;

struct FileTemplate {
    name: &'static str,
    unit_count: usize,
    header: &'static str,
    footer: &'static str,
    /// Formats a unit from its id, source and target.
    format_unit: fn(usize, &str, &str) -> String,
}

const FILE_TEMPLATES: [FileTemplate; 3] = [
    FileTemplate {
        name: "large.xlf",
        unit_count: 760_000,
        header: "<?xml version=\"1.0\"?>\n<xliff version=\"1.2\" xmlns=\"urn:oasis:names:tc:xliff:document:1.2\">\n<file original=\"large\" source-language=\"en\" target-language=\"de\" datatype=\"plaintext\"><body>\n",
        footer: "</body></file></xliff>\n",
        format_unit: |id, source, target| {
            format!(
                "<trans-unit id=\"{id}\">\n  <source><g id=\"1\">{source}</g></source>\n  <target state=\"needs-review-translation\"><g id=\"1\">{target}</g></target>\n</trans-unit>\n"
            )
        },
    },
    FileTemplate {
        name: "large.tmx",
        unit_count: 1_000_000,
        header: "<?xml version=\"1.0\"?>\n<tmx version=\"1.4\"><header srclang=\"en\"/><body>\n",
        footer: "</body></tmx>\n",
        format_unit: |_, source, target| {
            format!(
                "<tu creationdate=\"20260301T120000Z\">\n<tuv xml:lang=\"en\"><seg>{source}</seg></tuv>\n<tuv xml:lang=\"de\"><seg>{target}</seg></tuv>\n</tu>\n"
            )
        },
    },
    FileTemplate {
        name: "large.po",
        unit_count: 200_000,
        header: "msgid \"\"\nmsgstr \"Language: de\\n\"\n",
        footer: "",
        format_unit: |id, source, target| {
            format!("\n#: main.c:{id}\nmsgctxt \"{id}\"\nmsgid \"{source}\"\nmsgstr \"{target}\"\n")
        },
    },
];

pub(super) fn run_suite(runner: &BenchmarkRunner, data_directory: &Path) -> Result<()> {
    let mut pairs = read_pairs(&data_directory.join("corpora/en-de.tsv.gz"))?;
    for text in pairs.iter_mut().flatten() {
        *text = text
            .replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('"', "&quot;")
            .replace('\\', "/");
    }
    for FileTemplate { name, unit_count, header, footer, format_unit } in FILE_TEMPLATES {
        let mut file = BufWriter::new(File::create(runner.resolve_path(name))?);
        file.write_all(header.as_bytes())?;
        for (id, [source, target]) in pairs.iter().cycle().take(unit_count).enumerate() {
            file.write_all(format_unit(id, source, target).as_bytes())?;
        }
        file.write_all(footer.as_bytes())?;
        let size_megabytes = file.into_inner()?.metadata()?.len() / 1_000_000;
        runner.time_editcast(
            &format!("read {name} ({size_megabytes} MB) into records"),
            unit_count,
            3,
            &format!("sources {name} --format jsonl"),
        )?;
        runner.time_peer("read", unit_count, 1, &[name])?;
        runner.time_editcast(
            &format!("score {name} into a copy"),
            unit_count,
            1,
            &format!("score {name} -o scored.{name}"),
        )?;
        runner.time_editcast(
            &format!("strip {name}"),
            unit_count,
            1,
            &format!("strip scored.{name} --in-place"),
        )?;
    }
    Ok(())
}
