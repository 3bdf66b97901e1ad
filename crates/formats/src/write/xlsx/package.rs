//! A workbook's ZIP archive, in which only the replaced parts change.

use std::{
    collections::HashMap,
    io::{self, Cursor},
};

use zip::ZipArchive;

use super::{
    element::{XmlElement, find_element, parse_part, replace_elements},
    error::{Result, XlsxError},
};
use crate::archive::rewrite_archive;

const WORKBOOK_PART: &str = "xl/workbook.xml";
const RELATIONSHIPS_PART: &str = "xl/_rels/workbook.xml.rels";
const CONTENT_TYPES_PART: &str = "[Content_Types].xml";
/// The children of `workbook` that the schema puts between the required `sheets` and `calcPr`.
const BEFORE_CALCULATION_PROPERTIES: [&str; 4] =
    ["sheets", "functionGroups", "externalReferences", "definedNames"];

/// A link from the workbook to one of its parts.
struct Relationship {
    id: String,
    /// The last segment of the type's URI, such as `worksheet`.
    kind: String,
    part_name: String,
}

impl Relationship {
    fn parse(element: &XmlElement) -> Option<Self> {
        let target = element.get_attribute("Target")?;
        Some(Self {
            id: element.get_attribute("Id")?,
            kind: element.get_attribute("Type")?.rsplit('/').next()?.into(),
            part_name: target.strip_prefix('/').map_or(format!("xl/{target}"), Into::into),
        })
    }
}

pub(super) struct XlsxPackage<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    relationships: Vec<Relationship>,
    /// The new text of parts by their index in `archive`, or `None` to remove one.
    changed_parts: HashMap<usize, Option<String>>,
}

impl<'a> XlsxPackage<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        let archive = ZipArchive::new(Cursor::new(bytes))?;
        let mut package =
            Self { archive, relationships: Vec::new(), changed_parts: HashMap::new() };
        let xml = package.read_part(RELATIONSHIPS_PART)?;
        package.relationships =
            parse_part(&xml, "Relationships")?.iter().filter_map(Relationship::parse).collect();
        Ok(package)
    }

    /// Part names are case-insensitive.
    fn find_part_index(&self, name: &str) -> Result<usize> {
        let mut names = self.archive.file_names_raw();
        let index = names.position(|candidate| candidate.eq_ignore_ascii_case(name.as_bytes()));
        Ok(index.ok_or(zip::result::ZipError::FileNotFound)?)
    }

    /// The original text of a part.
    pub fn read_part(&mut self, name: &str) -> Result<String> {
        let text = io::read_to_string(self.archive.by_index(self.find_part_index(name)?)?)?;
        Ok(text.trim_start_matches('\u{feff}').into())
    }

    pub fn replace_part(&mut self, name: &str, text: String) -> Result<()> {
        self.changed_parts.insert(self.find_part_index(name)?, Some(text));
        Ok(())
    }

    /// The names of the parts with a relationship of `kind`.
    pub fn list_parts(&self, kind: &str) -> Vec<String> {
        let relationships =
            self.relationships.iter().filter(|relationship| relationship.kind == kind);
        relationships.map(|relationship| relationship.part_name.clone()).collect()
    }

    pub fn find_sheet_part(&mut self, sheet_name: &str) -> Result<String> {
        let xml = self.read_part(WORKBOOK_PART)?;
        let sheets = find_element(&parse_part(&xml, "workbook")?, "sheets")?.parse_children()?;
        let sheet =
            sheets.iter().find(|sheet| sheet.get_attribute("name").as_deref() == Some(sheet_name));
        let id = sheet.and_then(|sheet| sheet.get_attribute("id"));
        let relationship =
            self.relationships.iter().find(|relationship| Some(&relationship.id) == id.as_ref());
        relationship
            .map(|relationship| relationship.part_name.clone())
            .ok_or_else(|| XlsxError::MissingSheet(sheet_name.into()))
    }

    /// Requests recalculation on load, since cached formula results may depend on a changed cell.
    pub fn request_recalculation(&mut self) -> Result<()> {
        let mut has_formulas = false;
        for name in self.list_parts("worksheet") {
            let xml = self.read_part(&name)?;
            has_formulas |= xml.contains("</f>") || xml.contains(":f>");
        }
        if !has_formulas {
            return Ok(());
        }
        let xml = self.read_part(WORKBOOK_PART)?;
        let elements = parse_part(&xml, "workbook")?;
        let replacement = match find_element(&elements, "calcPr") {
            Ok(properties)
                if properties.get_attribute("fullCalcOnLoad").as_deref() == Some("1") =>
            {
                return Ok(());
            }
            Ok(properties) => {
                (properties, properties.rebuild(&[("fullCalcOnLoad", Some("1"))], ""))
            }
            Err(error) => {
                let precedes_properties = |element: &&XmlElement| {
                    BEFORE_CALCULATION_PROPERTIES.contains(&element.get_name())
                };
                let previous_element = elements.iter().rfind(precedes_properties).ok_or(error)?;
                let prefix = previous_element.get_prefix();
                (
                    previous_element,
                    format!("{}<{prefix}calcPr fullCalcOnLoad=\"1\"/>", previous_element.markup),
                )
            }
        };
        self.replace_part(WORKBOOK_PART, replace_elements(&xml, vec![replacement]))
    }

    /// Removes the optional list of formula cells. Excel rebuilds it, but rejects a stale one.
    pub fn remove_calculation_chain(&mut self) -> Result<()> {
        let Some(chain_part) = self.list_parts("calcChain").pop() else { return Ok(()) };
        self.changed_parts.insert(self.find_part_index(&chain_part)?, None);
        for (part, root_name) in
            [(RELATIONSHIPS_PART, "Relationships"), (CONTENT_TYPES_PART, "Types")]
        {
            let xml = self.read_part(part)?;
            let elements = parse_part(&xml, root_name)?;
            let references = elements.iter().filter(|element| element.markup.contains("calcChain"));
            let removals = references.map(|element| (element, String::new())).collect();
            self.replace_part(part, replace_elements(&xml, removals))?;
        }
        Ok(())
    }

    pub fn into_bytes(mut self) -> Result<Vec<u8>> {
        Ok(rewrite_archive(&mut self.archive, &self.changed_parts)?)
    }
}
