//! The resource files of real software projects.

use std::{collections::HashSet, fs, path::Path};

use editcast_resources::{
    DiscoveryOptions, decode_resource, discover_resources, pair_resources, parse_resource,
};

use crate::get_shared_path;

#[test]
fn discovers_every_indexed_pair_with_its_message_count() {
    let root = std::path::absolute(get_shared_path("data/software")).unwrap();
    let discovery =
        discover_resources(std::slice::from_ref(&root), &DiscoveryOptions::default()).unwrap();
    assert_eq!(discovery.skipped, []);
    for line in fs::read_to_string(root.join("INDEX.tsv")).unwrap().lines().skip(1) {
        let cells = Vec::from_iter(line.split('\t'));
        let pair = discovery.pairs.iter().find(|pair| {
            pair.target_path.ends_with(cells[2]) && pair.target_language.as_str() == cells[3]
        });
        let pair = pair.unwrap_or_else(|| panic!("not discovered: {line}"));
        // The index names a template as the source of a Qt file, which holds its own sources.
        assert!(pair.format.is_bilingual() || pair.source_path.ends_with(cells[1]), "{line}");
        let read_file = |path: &Path| {
            let bytes = fs::read(path).unwrap();
            parse_resource(pair.format, &decode_resource(pair.format, &bytes).unwrap()).unwrap()
        };
        let pairing = pair_resources(
            &read_file(&root.join(cells[1])),
            &read_file(&pair.target_path),
            &pair.get_pairing_options(),
        );
        // On Android, a string and a plural message may have the same key.
        let messages = pairing.rows.iter().map(|row| (&row.key, row.plural_form.is_some()));
        assert_eq!(HashSet::<_>::from_iter(messages).len().to_string(), cells[4], "{line}");
    }
}
