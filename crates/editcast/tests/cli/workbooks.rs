//! A workbook keeps all its content when it is scored, stripped or edited.

use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use calamine::{Data, Reader, Xlsx, open_workbook};
use rust_xlsxwriter::{Workbook, utility::row_col_to_cell};
use serde_json::json;

use crate::support::TestDirectory;

/// Sheets with a title, a formula, a column named like an estimate field, and a sheet without segments.
const JOB_SHEETS: &[(&str, &[&[&str]])] = &[
    (
        "UI",
        &[
            &["Kettle strings"],
            &["Key", "Source", "Target", "decision", "Length"],
            &["007", "Open the lid.", "Öffnen Sie das Lid.", "signed", "=LEN(C3)"],
            &["008", "It is hot.", "Er ist heiß."],
        ],
    ),
    ("Notes", &[&["Use formal address"]]),
    ("Help", &[&["Source", "Target"], &["Close it.", "Schließen Sie ihn."]]),
];

impl TestDirectory {
    /// Writes `sheets`, each a name and rows of cells. A cell that starts with `=` is a formula.
    pub fn write_workbook(&self, name: &str, sheets: &[(&str, &[&[&str]])]) {
        let mut workbook = Workbook::new();
        for (sheet_name, rows) in sheets {
            let sheet = workbook.add_worksheet().set_name(*sheet_name).unwrap();
            for (cells, row_index) in rows.iter().zip(0..) {
                for (&text, column_index) in cells.iter().zip(0..) {
                    match text.starts_with('=') {
                        true => sheet.write_formula(row_index, column_index, text).unwrap(),
                        false => sheet.write_string(row_index, column_index, text).unwrap(),
                    };
                }
            }
        }
        workbook.save(self.get_path(name)).unwrap();
    }

    /// Returns each formula or value by its cell reference, such as `UI!A1`.
    fn read_cells(&self, name: &str) -> BTreeMap<String, String> {
        let mut workbook: Xlsx<_> = open_workbook(self.get_path(name)).unwrap();
        let mut cells = BTreeMap::new();
        for sheet in workbook.sheet_names() {
            let mut reader = workbook.worksheet_cells_reader(&sheet).unwrap();
            while let Some(cell) = reader.next_cell_with_formula().unwrap() {
                let (row_index, column_index) = cell.pos;
                let text = cell.formula.unwrap_or(Data::from(cell.value).to_string());
                cells.insert(
                    format!("{sheet}!{}", row_col_to_cell(row_index, column_index as u16)),
                    text,
                );
            }
        }
        cells
    }
}

#[test]
fn scoring_adds_columns_and_strip_removes_exactly_those() {
    let directory = TestDirectory::new();
    directory.write_workbook("job.xlsx", JOB_SHEETS);
    directory.run_command("score job.xlsx -o scored.xlsx");
    let original_cells = directory.read_cells("job.xlsx");
    let scored_cells = directory.read_cells("scored.xlsx");
    for (reference, text) in &original_cells {
        assert_eq!(&scored_cells[reference], text, "{reference}");
    }
    let rows = directory.run_jsonl("score job.xlsx");
    assert_eq!(scored_cells["UI!F2"], "predicted_hter");
    assert_eq!(scored_cells["UI!F3"], rows[0]["predicted_hter"].to_string());
    assert_eq!(scored_cells["Help!C2"], rows[2]["predicted_hter"].to_string());
    assert_eq!(directory.run_jsonl("score scored.xlsx")[0]["input_decision"], "signed");

    let first_bytes = directory.read_bytes("scored.xlsx");
    directory.run_command("score scored.xlsx --in-place");
    assert_eq!(directory.read_bytes("scored.xlsx"), first_bytes);
    directory.run_command("strip scored.xlsx -o stripped.xlsx");
    assert_eq!(directory.read_cells("stripped.xlsx"), original_cells);
}

#[test]
fn sheets_without_known_header_read_back_after_scoring() {
    let segment: &[&str] = &["Open the lid.", "Öffnen Sie den Deckel."];
    for (rows, options) in [
        ([segment].as_slice(), ""),
        (&[&["en", "de"], segment], ""),
        (&[&["English", "German"], segment], " --column source=English --column mt=German"),
    ] {
        let directory = TestDirectory::new();
        directory.write_workbook("job.xlsx", &[("Sheet", rows)]);
        // The second run replaces the output of the first.
        directory.run_command(&format!("score job.xlsx -o scored.xlsx{options}"));
        directory.run_command(&format!("score job.xlsx -o scored.xlsx{options}"));
        let expected = directory.run_jsonl(&format!("score job.xlsx{options}"));
        let actual = directory.run_jsonl(&format!("sources scored.xlsx{options}"));
        assert_eq!(actual.len(), 1);
        assert_eq!(actual[0]["mt"], expected[0]["mt"]);
        assert_eq!(actual[0]["receipt"], expected[0]["receipt"]);
        directory.run_command("strip scored.xlsx --in-place");
        assert_eq!(directory.read_cells("scored.xlsx"), directory.read_cells("job.xlsx"));
    }
}

#[test]
fn segment_over_limit_gets_removable_error_cell() {
    let directory = TestDirectory::new();
    directory
        .write_workbook("job.xlsx", &[("Sheet", &[&["source", "mt"], &["a", &"b ".repeat(3001)]])]);
    let output = directory.create_command("score job.xlsx -o scored.xlsx").output().unwrap();
    assert_eq!(output.status.code(), Some(3));
    assert!(directory.read_cells("scored.xlsx")["Sheet!E2"].contains("over the limit"));
    directory.run_command("strip scored.xlsx --in-place");
    assert_eq!(directory.read_cells("scored.xlsx"), directory.read_cells("job.xlsx"));
}

#[test]
fn server_annotates_like_cli_and_edits_only_target_cells() {
    let directory = TestDirectory::new();
    directory.write_workbook("job.xlsx", JOB_SHEETS);
    directory.run_command("score job.xlsx -o scored.xlsx");
    let bytes = directory.read_bytes("job.xlsx");
    let server = directory.start_server();
    let annotate_response =
        server.create_client().send_request("POST /v1/files/annotate", &bytes).unwrap();
    assert_eq!(annotate_response.body, directory.read_bytes("scored.xlsx"));

    let body =
        json!({"content": BASE64_STANDARD.encode(&bytes), "edits": {"0": "=1+1", "2": "Zu."}});
    let edit_response = server
        .create_client()
        .send_request("POST /v1/files/edit", body.to_string().as_bytes())
        .unwrap();
    directory.write_file("edited.xlsx", edit_response.body);
    let mut expected = directory.read_cells("job.xlsx");
    expected.insert("UI!C3".into(), "=1+1".into());
    expected.insert("Help!B2".into(), "Zu.".into());
    assert_eq!(directory.read_cells("edited.xlsx"), expected);
}
