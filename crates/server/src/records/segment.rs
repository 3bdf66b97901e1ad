//! The segments of a request.

use std::borrow::Cow;

use editcast_engine::{
    formats::{InputSchema, MAX_FEATURES, Row},
    record::{DA, HTER, LabelSpec, SECONDS},
};
use serde::Deserialize;
use serde_json::value::RawValue;
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{KnownFormat, Object, ObjectBuilder, RefOr, Schema, SchemaFormat, Type},
};

use super::property::{create_array_property, create_nullable_type, create_property};
use crate::problem::{Problem, Result};

const MAX_REQUEST_SEGMENTS: usize = 10_000;

/// One unparsed segment, so that its errors can name its index.
#[derive(Deserialize)]
#[serde(transparent)]
struct SegmentJson<'a>(#[serde(borrow)] &'a RawValue);

/// A batch of segments.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `segments`")]
#[schema(as = Segments)]
pub struct SegmentsRequest<'a> {
    #[serde(borrow)]
    #[schema(max_items = 10000)]
    segments: Vec<SegmentJson<'a>>,
}

impl SegmentJson<'_> {
    fn parse(&self, schema: &InputSchema) -> Result<Row> {
        let json = self.0.get();
        if !json.starts_with('{') {
            return Err(Problem::from_invalid_input("each of the `segments` must be an object"));
        }
        Ok(schema
            .normalize_row(serde_json::from_str(json).map_err(Problem::from_invalid_input)?)?)
    }
}

impl SegmentsRequest<'_> {
    /// Normalizes each segment with `schema`, and passes it to `convert_row`. An error names its row.
    pub fn parse_rows<T>(
        &self,
        schema: &InputSchema,
        convert_row: impl Fn(Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let segment_count = self.segments.len();
        if segment_count > MAX_REQUEST_SEGMENTS {
            return Err(Problem::from_size_limit(format!(
                "a request has at most {MAX_REQUEST_SEGMENTS} `segments`, but this has {segment_count}"
            )));
        }
        let parse_segment = |(index, segment): (usize, &SegmentJson)| {
            let result = segment.parse(schema).and_then(&convert_row);
            result.map_err(|problem| problem.with_row_index(index))
        };
        self.segments.iter().enumerate().map(parse_segment).collect()
    }
}

fn create_label_property(label: &str, description: &str) -> ObjectBuilder {
    let (min, max) = LabelSpec::from_name(label).get_range().into_inner();
    create_property(create_nullable_type(Type::Number), description)
        .minimum((min > f64::MIN).then_some(min))
        .maximum((max < f64::MAX).then_some(max))
}

/// Returns the schema of one of [`InputSchema::list_fields`].
fn describe_input_field(field: &str) -> Option<RefOr<Schema>> {
    let create_optional =
        |value_type, description| create_property(create_nullable_type(value_type), description);
    let create_optional_array = |item_type, description| {
        create_array_property(Object::with_type(item_type), description)
            .schema_type(create_nullable_type(Type::Array))
    };
    let property = match field {
        "source" => {
            create_property(Type::String, "The source text.").examples(["Keep the base dry."])
        }
        "mt" => create_property(Type::String, "The machine translation.")
            .examples(["Halten Sie die Basis trocken."]),
        "post_edit" => {
            create_optional(Type::String, "The confirmed translation. It is read only as feedback.")
                .examples(["Halten Sie den Sockel trocken."])
        }
        "source_lang" => create_optional(Type::String, "A BCP 47 tag.").examples(["en"]),
        "target_lang" => create_optional(Type::String, "A BCP 47 tag.").examples(["de"]),
        "langs" => create_optional(Type::String, "Both languages.").examples(["en-de"]),
        "id" => create_optional(Type::String, "Identifies the segment within its context."),
        "client" => create_optional(Type::String, "Must match the workspace's client."),
        "job" | "domain" | "engine" | "translator" | "document" => {
            create_optional(Type::String, "Part of the segment's context.")
        }
        HTER => create_label_property(field, "Computed from `post_edit` if that is present."),
        DA => create_label_property(field, "A direct assessment; higher is better."),
        SECONDS => create_label_property(field, "The editing time."),
        "origin" => create_optional(Type::String, "Only MT is learned from and approved.")
            .pattern(Some("^(mt|tm|human)$")),
        "confirmed_at" => {
            create_optional(Type::String, "The latest confirmation supersedes the others.")
                .format(Some(SchemaFormat::KnownFormat(KnownFormat::DateTime)))
        }
        "receipt" => create_optional(Type::String, "The `receipt` of the segment's estimate."),
        "is_reference" => {
            create_optional(Type::Boolean, "`post_edit` is an independent reference.")
        }
        "is_revision" => {
            create_optional(Type::Boolean, "Supersedes the post-edit of any translator.")
        }
        "edited_only" => create_optional(Type::Boolean, "The input reports only edited segments."),
        "tokenized" => create_optional(Type::Boolean, "The text is already split by spaces."),
        "syntax" => create_optional(
            Type::String,
            "The placeholder grammar. By default it is inferred from the source.",
        )
        .examples(["c_printf", "icu"]),
        "plural_form" => create_optional(
            Type::String,
            "For one form of a plural message, how many numbers select it.",
        )
        .examples(["single_number", "several_numbers"]),
        "mt_occurrence" => {
            create_optional(Type::Integer, "Distinguishes repetitions that have no `id`.")
                .minimum(Some(0))
        }
        "features" => create_optional(Type::Object, "Custom numeric features, by name.")
            .additional_properties(Some(ObjectBuilder::new().schema_type(Type::Number)))
            .max_properties(Some(MAX_FEATURES)),
        "mt_logprobs" => {
            return Some(
                create_optional_array(Type::Number, "The MT's token log-probabilities.").into(),
            );
        }
        "label_names" => {
            return Some(
                create_optional_array(Type::String, "Further fields to learn as labels.").into(),
            );
        }
        _ => return None,
    };
    Some(property.into())
}

impl PartialSchema for SegmentJson<'_> {
    fn schema() -> RefOr<Schema> {
        let description = "A source, its MT and their context. Other fields pass through to the estimate. In feedback, the labels that the model predicts are learned too.";
        let mut schema = create_property(Type::Object, description);
        for field in InputSchema::list_fields() {
            if let Some(property) = describe_input_field(field) {
                schema = schema.property(field, property);
            }
        }
        schema.required("source").required("mt").into()
    }
}

impl ToSchema for SegmentJson<'_> {
    fn name() -> Cow<'static, str> {
        "Segment".into()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_input_field_has_schema() {
        for field in InputSchema::list_fields() {
            assert!(describe_input_field(field).is_some(), "{field}");
        }
    }

    #[test]
    fn request_schema_has_enforced_segment_limit() {
        let schema = json!(SegmentsRequest::schema());
        assert_eq!(schema["properties"]["segments"]["maxItems"], MAX_REQUEST_SEGMENTS);
    }
}
