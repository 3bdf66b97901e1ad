//! Writes a copy of a CAT file or package, with estimates added or removed.

use std::path::Path;

use editcast_formats::{
    Annotation, AnnotationOptions, InputSource, detect_cat_format, rewrite_cat_file,
};

use crate::{
    OutputError, Result, RowOutcome, RowSource, Scorer, ScoringSummary, check_predicts_hter,
    check_replaceable_by_rows, create_output_file,
};

/// Copies the only input of `source` to `output_path` with the result of `create_annotations`, which
/// is called once the output is known to be valid.
fn write_copy(
    source: &mut RowSource,
    output_path: &Path,
    create_annotations: impl FnOnce(&mut RowSource) -> Result<Option<Vec<Annotation>>>,
) -> Result<()> {
    source.make_rereadable()?;
    let create_error = || OutputError::NotCatCopy { path: output_path.into() }.into();
    let [input @ InputSource::File(input_path)] = &source.inputs.clone()[..] else {
        return Err(create_error());
    };
    let file_kind = input.detect_kind(&source.schema)?;
    let has_cat_extension = detect_cat_format(output_path).is_some()
        || output_path.extension() == input_path.extension();
    if !(file_kind.is_cat() && has_cat_extension && file_kind.can_copy_to(input_path, output_path))
    {
        return Err(create_error());
    }
    check_replaceable_by_rows(output_path, source)?;
    let mut output = create_output_file(output_path)?;
    let annotations = create_annotations(source)?;
    rewrite_cat_file(input, &source.schema, annotations, &mut output)?;
    output.finish().map_err(|cause| OutputError::Io { path: output_path.into(), cause }.into())
}

/// Writes the only input of `source` to `output_path` without editcast's annotations.
pub fn write_stripped_copy(source: &mut RowSource, output_path: &Path) -> Result<()> {
    write_copy(source, output_path, |_| Ok(None))
}

impl Scorer {
    /// Scores `source`, and returns an annotation for each row. The rows are counted in `summary`.
    pub fn create_annotations(
        &self,
        source: &RowSource,
        summary: &mut ScoringSummary,
        options: AnnotationOptions,
    ) -> Result<Vec<Annotation>> {
        self.collect_outcomes(source, summary, |outcome| match outcome {
            RowOutcome::Scored { estimate, .. } => options.create_annotation(estimate),
            RowOutcome::Unscored { cause } => Annotation::from_error(cause),
        })
    }

    /// Writes the only input of `source`, which is a whole job, to `output_path` with its estimates.
    pub fn write_scored_copy(
        mut self,
        source: &mut RowSource,
        output_path: &Path,
        options: AnnotationOptions,
    ) -> Result<ScoringSummary> {
        check_predicts_hter(self.estimator(), "a CAT file")?;
        let mut summary = ScoringSummary::default();
        write_copy(source, output_path, |source| {
            self.plan_source_audit(source)?;
            self.create_annotations(source, &mut summary, options).map(Some)
        })?;
        summary.report_notes(source.reporter);
        Ok(summary)
    }
}
