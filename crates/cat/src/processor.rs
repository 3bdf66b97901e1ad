//! Applies a [`DocumentOperation`] to one XML unit or PO message.

use std::collections::VecDeque;

use crate::{
    Annotation, CatEntry, CatErrorKind, CatReadOptions, ConfirmationState, UserContent,
    encoding::FileEncoding,
    entry::{AUTO_CONFIRMATION_MARKER, ParsedSegment},
    inline::EditSyntax,
    language_cache::LanguageCache,
    po::{PoMessage, PoReader},
    splices::Splices,
    tmx,
    unit_metadata::UnitMetadata,
    user_content,
    xliff1::{self, CommentDefinitions, DEFINITION_NAME, LockedContents},
    xliff2,
    xml::{XmlChunk, XmlNode},
};

/// Bounds a quadratic cost: a unit's notes and alternatives are searched for each of its segments.
const MAX_UNIT_SEGMENTS: usize = 2_000;
/// A chunk of up to this size cannot exceed [`MAX_UNIT_SEGMENTS`], so its elements are not counted.
const MAX_UNCHECKED_CHUNK_BYTES: usize = 1 << 14;

/// The counts of the segments that produced no entry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SkippedSegmentCounts {
    /// Segments whose target is missing or has no text.
    pub no_target_count: u64,
    /// Segments marked `translate="no"`.
    pub untranslatable_count: u64,
}

pub(crate) struct UnitProcessor<'a> {
    pub options: &'a CatReadOptions,
    pub encoding: FileEncoding,
    language_cache: LanguageCache,
    pub locked_contents: LockedContents,
    pub comment_definitions: CommentDefinitions,
    pub skipped_counts: SkippedSegmentCounts,
    /// The markers to insert into the unit that is being stripped.
    auto_confirmation_markers: Vec<String>,
}

/// The operation to apply to each entry.
pub(crate) enum DocumentOperation<'a> {
    Collect(&'a mut VecDeque<CatEntry>),
    Annotate(&'a mut dyn FnMut(&CatEntry) -> Annotation),
    Strip,
    VisitUserContent(&'a mut dyn FnMut(UserContent)),
}

/// The annotations for the segments of one unit.
struct UnitAnnotations<Location> {
    annotations: Vec<(Location, Annotation)>,
    /// Whether the unit has segments and each of them has an annotation.
    covers_unit: bool,
}

impl<'a> UnitProcessor<'a> {
    pub fn new(options: &'a CatReadOptions, encoding: FileEncoding) -> Self {
        Self {
            options,
            encoding,
            language_cache: LanguageCache::default(),
            locked_contents: LockedContents::default(),
            comment_definitions: CommentDefinitions::default(),
            skipped_counts: SkippedSegmentCounts::default(),
            auto_confirmation_markers: Vec::new(),
        }
    }

    /// Passes `parsed_segments` to `operation`, and returns the annotations that it creates.
    ///
    /// `text` is the raw text of the unit. `unit` is `None` for a PO message, whose entries already
    /// have their line and comment.
    fn dispatch_segments<Location>(
        &mut self,
        parsed_segments: Vec<ParsedSegment<Location>>,
        unit: Option<&UnitMetadata>,
        text: &str,
        operation: &mut DocumentOperation,
    ) -> UnitAnnotations<Location> {
        let is_po = unit.is_none();
        let segment_count = parsed_segments.len();
        let mut annotations = Vec::new();
        let has_marker = text.contains(AUTO_CONFIRMATION_MARKER);
        let complete_entry = |mut entry: Box<CatEntry>, index| {
            entry.index_in_unit = index;
            entry.was_auto_confirmed =
                has_marker && text.contains(&entry.format_auto_confirmation_marker());
            if let Some(unit) = unit {
                unit.apply_to_entry(&mut entry, index);
            }
            *entry
        };
        for (index, parsed_segment) in parsed_segments.into_iter().enumerate() {
            match (parsed_segment, &mut *operation) {
                (
                    ParsedSegment::Untranslated(entry),
                    DocumentOperation::Collect(pending_entries),
                ) if self.options.should_include_untranslated => {
                    pending_entries.push_back(complete_entry(entry, index))
                }
                (ParsedSegment::NoTarget | ParsedSegment::Untranslated(_), _) => {
                    self.skipped_counts.no_target_count += 1
                }
                (
                    ParsedSegment::Untranslatable(entry),
                    DocumentOperation::Collect(pending_entries),
                ) if self.options.should_include_untranslatable => {
                    pending_entries.push_back(complete_entry(entry, index))
                }
                (ParsedSegment::Untranslatable(_), _) => {
                    self.skipped_counts.untranslatable_count += 1
                }
                (
                    ParsedSegment::Scorable(entry, _),
                    DocumentOperation::Collect(pending_entries),
                ) => pending_entries.push_back(complete_entry(entry, index)),
                (
                    ParsedSegment::Scorable(entry, _),
                    DocumentOperation::VisitUserContent(visitor),
                ) => {
                    user_content::visit_states(&complete_entry(entry, index), is_po, visitor);
                }
                (
                    ParsedSegment::Scorable(entry, location),
                    DocumentOperation::Annotate(annotate_entry),
                ) => annotations.push((
                    location,
                    annotate_entry(&entry).escape_note(self.encoding).adapt_to_entry(&entry),
                )),
                (ParsedSegment::Scorable(entry, _), DocumentOperation::Strip) => {
                    let is_auto_approved = entry.state != ConfirmationState::Draft
                        && !entry.is_reference
                        && entry.parse_receipt().is_some_and(|receipt| receipt.is_approval());
                    if is_auto_approved && (entry.is_confirmed() || is_po) {
                        self.auto_confirmation_markers
                            .push(entry.format_auto_confirmation_marker());
                    }
                }
            }
        }
        let covers_unit = annotations.len() == segment_count && segment_count > 0;
        UnitAnnotations { annotations, covers_unit }
    }

    /// Applies `operation` to an XLIFF or TMX `unit`, and adds the resulting changes to `splices`.
    pub fn process_unit(
        &mut self,
        chunk: &XmlChunk,
        unit: XmlNode,
        operation: &mut DocumentOperation,
        splices: &mut Splices,
    ) -> Result<(), CatErrorKind> {
        let is_reading = matches!(operation, DocumentOperation::Collect(_));
        if unit.get_name() == DEFINITION_NAME {
            if !is_reading {
                self.comment_definitions.strip_definition(unit, splices);
            }
            return Ok(());
        }
        self.comment_definitions.start_unit(chunk);
        let exceeds_segment_limit =
            |name| unit.find_descendants(name).count() > 3 * MAX_UNIT_SEGMENTS;
        if chunk.text.len() > MAX_UNCHECKED_CHUNK_BYTES
            && ["mrk", "sm", "em", "segment", "tuv", "alt-trans", "match", "note"]
                .into_iter()
                .any(exceeds_segment_limit)
        {
            return Err(CatErrorKind::TooManySegments(MAX_UNIT_SEGMENTS));
        }
        let metadata = UnitMetadata::read(chunk, unit);
        let should_strip = matches!(operation, DocumentOperation::Strip);
        if let DocumentOperation::VisitUserContent(visitor) = operation {
            user_content::visit_unit(unit, chunk.position.line, &self.comment_definitions, visitor);
        }
        let syntax = EditSyntax {
            encoding: self.encoding,
            has_code_point_element: unit.get_name() == "unit",
        };
        match (chunk.root, unit.get_name()) {
            ("tmx", _) if should_strip => tmx::strip_annotations(unit, splices),
            ("tmx", _) => {
                let parsed_segments =
                    tmx::parse_unit(chunk, unit, self.options, &mut self.language_cache);
                let UnitAnnotations { annotations, .. } =
                    self.dispatch_segments(parsed_segments, Some(&metadata), chunk.text, operation);
                tmx::write_annotations(unit, &annotations, syntax, splices)?;
            }
            (_, "unit") => {
                let parsed_segments =
                    xliff2::parse_unit(chunk, unit, self.options, &mut self.language_cache);
                let UnitAnnotations { annotations, covers_unit } =
                    self.dispatch_segments(parsed_segments, Some(&metadata), chunk.text, operation);
                if should_strip || !annotations.is_empty() {
                    xliff2::write_annotations(unit, &annotations, covers_unit, syntax, splices)?;
                }
            }
            _ => {
                self.locked_contents.add_unit(unit);
                let parsed_segments = xliff1::parse_unit(
                    chunk,
                    unit,
                    self.options,
                    &self.locked_contents,
                    &mut self.language_cache,
                );
                let UnitAnnotations { annotations, covers_unit } =
                    self.dispatch_segments(parsed_segments, Some(&metadata), chunk.text, operation);
                if !is_reading {
                    self.comment_definitions.strip_markers(unit, splices);
                }
                if should_strip || !annotations.is_empty() {
                    xliff1::strip_annotations(unit, &annotations, splices);
                    xliff1::write_annotations(chunk, &annotations, covers_unit, syntax, splices)?;
                    let definitions = &mut self.comment_definitions;
                    xliff1::write_comments(chunk, unit, &annotations, definitions, splices);
                }
            }
        }
        for marker in self.auto_confirmation_markers.drain(..) {
            splices.insert(unit.get_end_tag_range().start, format!("<!--{marker}-->"));
        }
        Ok(())
    }

    /// Applies `operation` to a PO `message`, and adds the resulting changes to `splices`.
    pub fn process_message(
        &mut self,
        reader: &mut PoReader,
        message: &PoMessage,
        operation: &mut DocumentOperation,
        splices: &mut Splices,
    ) -> Result<(), CatErrorKind> {
        if let DocumentOperation::VisitUserContent(visitor) = operation {
            message.visit_texts(visitor);
        }
        let parsed_segments = reader.parse_segments(message, &mut self.language_cache);
        let UnitAnnotations { annotations, covers_unit } =
            self.dispatch_segments(parsed_segments, None, &message.text, operation);
        let edited_targets =
            annotations.iter().flat_map(|(_, annotation)| &annotation.edited_target);
        for text in edited_targets {
            self.encoding.check_text(text)?;
        }
        message.write_annotations(&annotations, covers_unit, splices);
        for marker in self.auto_confirmation_markers.drain(..) {
            message.insert_comment(&marker, splices);
        }
        Ok(())
    }
}
