//! The TM matches that each tool records, and the segments that only a quote counts.

use editcast_cat::{CatEntry, CatReadOptions};

use crate::{
    create_memoq_document, create_phrase_document, create_trados_document, create_xliff1_document,
    try_read_entries,
};

fn read_all_entries(text: &str) -> Vec<CatEntry> {
    try_read_entries(text.as_bytes(), &CatReadOptions::default().with_all_segments()).unwrap()
}

#[test]
fn match_rate_is_that_of_tm_and_never_of_mt() {
    let create_trados = |attributes| {
        create_trados_document("B", &format!("<sdl:seg id='7 a' {attributes}</sdl:seg>"))
    };
    let create_xliff1 = |elements| {
        create_xliff1_document(
            "",
            &format!("<trans-unit id='1'><source>A</source>{elements}</trans-unit>"),
        )
    };
    let create_xliff2 = |attributes| {
        format!(
            "<xliff version='2.1'><file><unit id='u'><mtc:matches><mtc:match ref='#m' {attributes}/></mtc:matches><segment><source><mrk id='m'>A</mrk></source></segment></unit></file></xliff>"
        )
    };
    // As in records, 101 is a context match and 0 is none.
    for (document, expected) in [
        (create_trados("origin='tm' percent='87'>"), 87),
        (create_trados("origin='tm' percent='100' text-match='SourceAndTarget'>"), 101),
        (create_trados("origin='document-match' percent='100'>"), 101),
        (create_trados("origin='interactive'><sdl:prev-origin origin='tm' percent='76'/>"), 76),
        (create_trados("origin='mt' percent='75'>"), 0),
        (create_trados("origin='auto-propagated' percent='100'>"), 0),
        (create_memoq_document("mq:percent='102'", ""), 101),
        (create_memoq_document("", "<mq:insertedmatch matchtype='0' matchrate='69'/>"), 69),
        (create_memoq_document("mq:status='MachineTranslated' mq:percent='75'", ""), 0),
        (create_phrase_document("m:trans-origin='tm' m:score='0.57'"), 57),
        (create_phrase_document("m:trans-origin='tm' m:score='1.01'"), 101),
        (create_phrase_document("m:trans-origin='mt' m:score='0.96'"), 0),
        (create_xliff1("<target state-qualifier='exact-match'>B</target>"), 100),
        (create_xliff1("<alt-trans match-quality='85%'/><alt-trans match-quality='80'/>"), 85),
        (create_xliff1("<alt-trans match-quality='85' origin='MT'/>"), 0),
        (create_xliff2("similarity='89.8'"), 89),
        (create_xliff2("type='icm'"), 101),
        (create_xliff2("type='mt' similarity='100'"), 0),
    ] {
        let entry = read_all_entries(&document).remove(0);
        let percent = entry.match_rate.unwrap_or(0) + u8::from(entry.is_context_match);
        assert_eq!(percent, expected, "{document}");
    }
}

#[test]
fn untranslated_and_untranslatable_segments_have_their_metadata() {
    let entry = read_all_entries(&create_trados_document("", "<sdl:seg id='7 a' locked='true'/>"))
        .remove(0);
    assert_eq!(entry.id.as_deref(), Some("7 a"));
    assert_eq!(entry.target, "");
    assert!(entry.is_locked);

    let units = "<trans-unit id='lockTU_1' translate='no'><source>A</source></trans-unit>\
        <trans-unit id='2' translate='no'><source>B</source><target>C</target></trans-unit>";
    let [entry] = &read_all_entries(&create_xliff1_document("", units))[..] else {
        panic!("expected 1 entry, since locked content is a tag of another segment")
    };
    assert_eq!(entry.target, "C");
    assert!(entry.is_untranslatable);
    assert!(entry.is_locked);
}
