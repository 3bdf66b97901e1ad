//! Adds cell formats with a background color to a workbook's style sheet.

use std::collections::{BTreeSet, HashMap};

use super::{
    element::{XmlElement, find_element, parse_part, replace_elements},
    error::Result,
    package::XlsxPackage,
};

/// A list such as `fills`, whose entries are referred to by index.
struct StyleList<'a> {
    element: &'a XmlElement<'a>,
    entries: Vec<String>,
}

impl<'a> StyleList<'a> {
    fn parse(element: &'a XmlElement<'a>) -> Result<Self> {
        let entries = element.parse_children()?.iter().map(|entry| entry.markup.into()).collect();
        Ok(Self { element, entries })
    }

    /// The index of `entry`. It is appended only if it is new, so scoring again adds nothing.
    fn intern(&mut self, entry: String) -> usize {
        self.entries.iter().position(|existing_entry| *existing_entry == entry).unwrap_or_else(
            || {
                self.entries.push(entry);
                self.entries.len() - 1
            },
        )
    }

    fn into_replacement(self) -> (&'a XmlElement<'a>, String) {
        let count = self.entries.len().to_string();
        (self.element, self.element.rebuild(&[("count", Some(&count))], &self.entries.concat()))
    }
}

/// The index of a cell format for each of `colors`; empty if the workbook has no formats to extend.
pub(super) fn add_color_styles(
    package: &mut XlsxPackage,
    colors: BTreeSet<u32>,
) -> Result<HashMap<u32, usize>> {
    let mut style_indices = HashMap::new();
    let Some(part) = package.list_parts("styles").pop() else { return Ok(style_indices) };
    let xml = package.read_part(&part)?;
    let elements = parse_part(&xml, "styleSheet")?;
    let (Ok(fills), Ok(formats)) =
        (find_element(&elements, "fills"), find_element(&elements, "cellXfs"))
    else {
        return Ok(style_indices);
    };
    let prefix = fills.get_prefix();
    let mut fills = StyleList::parse(fills)?;
    let mut formats = StyleList::parse(formats)?;
    // Excel reserves the first two fills, whatever the file says.
    fills.entries.resize(
        fills.entries.len().max(2),
        format!("<{prefix}fill><{prefix}patternFill/></{prefix}fill>"),
    );
    for color in colors {
        let fill_index = fills.intern(format!(
            "<{prefix}fill><{prefix}patternFill patternType=\"solid\"><{prefix}fgColor rgb=\"FF{color:06X}\"/></{prefix}patternFill></{prefix}fill>"
        ));
        let format = format!(
            "<{prefix}xf numFmtId=\"0\" fontId=\"0\" fillId=\"{fill_index}\" borderId=\"0\" applyFill=\"1\"/>"
        );
        style_indices.insert(color, formats.intern(format));
    }
    let replacements = vec![fills.into_replacement(), formats.into_replacement()];
    package.replace_part(&part, replace_elements(&xml, replacements))?;
    Ok(style_indices)
}
