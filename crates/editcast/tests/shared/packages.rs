//! Packages that Trados and memoQ wrote.

use std::io::{Cursor, Read};

use zip::ZipArchive;

use crate::support::TestDirectory;

fn read_entries(archive_bytes: Vec<u8>) -> Vec<Vec<u8>> {
    let mut archive = ZipArchive::new(Cursor::new(archive_bytes)).unwrap();
    let mut contents = vec![Vec::new(); archive.len()];
    for (index, content) in contents.iter_mut().enumerate() {
        archive.by_index(index).unwrap().read_to_end(content).unwrap();
    }
    contents
}

#[test]
fn strip_restores_entries_of_memoq_package() {
    let name = "git.html_jpn.mqxlz";
    let directory = TestDirectory::with_shared_files(&[&format!("data/packages/{name}")]);
    directory.run_command(&format!("score {name} -o scored.mqxlz"));
    directory.run_command("strip scored.mqxlz -o stripped.mqxlz");
    let [original, scored, stripped] = [name, "scored.mqxlz", "stripped.mqxlz"]
        .map(|name| read_entries(directory.read_bytes(name)));
    assert!(scored != original);
    assert!(stripped == original);
}

#[test]
fn untranslated_trados_package_is_counted_once_per_target_language_and_left_unchanged() {
    let name = "ts2017-test01.sdlppx";
    let directory = TestDirectory::with_shared_files(&[&format!("data/packages/{name}")]);
    let stderr = directory.capture_stderr(&format!("score {name} -o scored.sdlppx"));
    assert!(stderr.contains("8 segments"), "{stderr}");
    assert!(directory.read_bytes("scored.sdlppx") == directory.read_bytes(name));
}
