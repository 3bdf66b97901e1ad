//! The estimates of a response.

use std::borrow::Cow;

use axum::{
    http::header,
    response::{IntoResponse, Response},
};
use editcast_engine::{
    formats::{ESTIMATE_FIELDS, Row},
    record::{Decision, Estimate, FindingRecord, Flag, WordPrediction},
};
use serde::Serialize;
use serde_json::value::RawValue;
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{ObjectBuilder, Ref, RefOr, Schema, Type},
};

use super::property::{create_array_property, create_property};

/// The fields of every estimate. The others depend on the model, the workspace and the request.
const REQUIRED_FIELDS: [&str; 5] = ["low", "high", "flags", "findings", "words"];

/// A row with the fields of its estimate, serialized by a worker.
#[derive(Serialize)]
#[serde(transparent)]
pub struct EstimateJson(Box<RawValue>);

/// The estimates, in the order of the segments.
#[derive(Serialize, ToSchema)]
#[schema(as = Estimates)]
pub struct EstimatesResponse {
    pub estimates: Vec<EstimateJson>,
}

impl EstimateJson {
    pub fn new(mut row: Row, estimate: &Estimate, primary_label: &str) -> Self {
        row.set_estimate(estimate, primary_label);
        let json = String::from_utf8(row.to_json()).expect("a row is valid UTF-8");
        Self(RawValue::from_string(json).expect("a row is valid JSON"))
    }
}

impl IntoResponse for EstimatesResponse {
    fn into_response(self) -> Response {
        let mut body = serde_json::to_vec(&self).expect("the estimates are valid JSON");
        body.push(b'\n');
        ([(header::CONTENT_TYPE, "application/json")], body).into_response()
    }
}

/// Returns the schema of one of [`ESTIMATE_FIELDS`], or `None` if the server never sets it.
fn describe_estimate_field(field: &str) -> Option<RefOr<Schema>> {
    let property = match field {
        "low" => create_property(Type::Number, "The lower bound of the 80% prediction interval."),
        "high" => create_property(Type::Number, "The upper bound of that interval."),
        "quality" => create_property(
            Type::Number,
            "The expected human rating, from 0 to 100. Requires a model that predicts DA.",
        ),
        "p_clean" => create_property(Type::Number, "The probability that no edit is needed."),
        "p_critical" => create_property(
            Type::Number,
            "The probability of a critical error. Requires an encoder.",
        ),
        "decision" => create_property(Type::String, "The routing decision.")
            .enum_values(Some(Decision::ALL.map(|decision| decision.to_string()))),
        "audit" => {
            create_property(Type::Boolean, "Whether the job's approval requires its post-edit.")
        }
        "why_not" => create_property(Type::String, "Why approval was requested and not given."),
        "receipt" => create_property(Type::String, "A token to send back with the post-edit."),
        "unseen_langs" => {
            create_property(Type::Boolean, "The model and workspace lack the language pair.")
        }
        "flags" => {
            let flag_names = Flag::ALL.map(|(_, name)| name);
            let flag_schema =
                ObjectBuilder::new().schema_type(Type::String).enum_values(Some(flag_names));
            return Some(
                create_array_property(flag_schema, "The checks that found an error.").into(),
            );
        }
        "findings" => {
            let finding_schema = Ref::from_schema_name(FindingRecord::name());
            return Some(create_array_property(finding_schema, "The errors and warnings.").into());
        }
        "words" => {
            let word_schema = Ref::from_schema_name(WordPrediction::name());
            return Some(create_array_property(word_schema, "The words of the MT.").into());
        }
        _ => return None,
    };
    Some(property.into())
}

impl PartialSchema for EstimateJson {
    fn schema() -> RefOr<Schema> {
        let description = "The segment's fields, and these. `low` and `high` refer to HTER, or to the first label of a model without HTER. Each further label adds `predicted_<label>`, `<label>_low` and `<label>_high`. `p_clean`, `decision` and `receipt` require `predicted_hter`.";
        let mut schema = create_property(Type::Object, description).property(
            "predicted_hter",
            create_property(Type::Number, "The predicted number of edits per word, from 0 to 1."),
        );
        for field in ESTIMATE_FIELDS {
            if let Some(property) = describe_estimate_field(field) {
                schema = schema.property(field, property);
            }
        }
        REQUIRED_FIELDS.into_iter().fold(schema, ObjectBuilder::required).into()
    }
}

impl ToSchema for EstimateJson {
    fn name() -> Cow<'static, str> {
        "Estimate".into()
    }

    fn schemas(schemas: &mut Vec<(String, RefOr<Schema>)>) {
        schemas.push((WordPrediction::name().into(), WordPrediction::schema()));
        schemas.push((FindingRecord::name().into(), FindingRecord::schema()));
    }
}

#[cfg(test)]
mod tests {
    use editcast_engine::{
        ApprovalCriteria, DecisionPolicy, Scorer, ScoringInput, ScoringOptions, SharedEstimator,
        WorkspaceOverrides, WorkspaceView, record::Segment,
    };
    use serde_json::{Value, json};

    use super::*;

    /// Validates `value` against the JSON Schema keywords that an estimate's schema uses. Unknown properties fail.
    fn assert_conforms_to_schema(value: &Value, schema: &Value, path: &str) {
        if schema["$ref"] == "#/components/schemas/Word" {
            return assert_conforms_to_schema(value, &json!(WordPrediction::schema()), path);
        }
        if schema["$ref"] == "#/components/schemas/Finding" {
            return assert_conforms_to_schema(value, &json!(FindingRecord::schema()), path);
        }
        // The second entry of an inline schema holds only the field's description.
        if let Some([inline_schema, _]) = schema["allOf"].as_array().map(Vec::as_slice) {
            return assert_conforms_to_schema(value, inline_schema, path);
        }
        if let Some([variant]) = schema["oneOf"].as_array().map(Vec::as_slice) {
            return assert_conforms_to_schema(value, variant, path);
        }
        let has_expected_type = match schema["type"].as_str() {
            Some("number") => value.is_number(),
            Some("integer") => value.is_u64(),
            Some("string") => value.is_string(),
            Some("boolean") => value.is_boolean(),
            Some("array") => value.is_array(),
            Some("object") => value.is_object(),
            _ => false,
        };
        assert!(has_expected_type, "{path}: {value} does not match {schema}");
        if let Some(variants) = schema["enum"].as_array() {
            assert!(variants.contains(value), "{path}: {value}");
        }
        for name in schema["required"].as_array().into_iter().flatten() {
            assert!(value.get(name.as_str().unwrap()).is_some(), "{path} lacks {name}");
        }
        for item in value.as_array().into_iter().flatten() {
            assert_conforms_to_schema(item, &schema["items"], path);
        }
        for (name, field_value) in value.as_object().into_iter().flatten() {
            let field_path = format!("{path}.{name}");
            assert_conforms_to_schema(field_value, &schema["properties"][name], &field_path);
        }
    }

    #[test]
    fn only_cli_fields_have_no_schema() {
        let omitted_fields =
            ESTIMATE_FIELDS.into_iter().filter(|field| describe_estimate_field(field).is_none());
        assert_eq!(Vec::from_iter(omitted_fields), ["explanation", "error"]);
    }

    #[test]
    fn real_estimate_conforms_to_schema() {
        let overrides = WorkspaceOverrides { model: Some("light".into()), ..Default::default() };
        let view = WorkspaceView::without_workspace(&overrides).unwrap();
        let approval = ApprovalCriteria::new(Some(0.1), Some(0.1), None).unwrap();
        let policy = DecisionPolicy { approval, ..DecisionPolicy::default() };
        let options = ScoringOptions { policy, ..ScoringOptions::default() };
        let mut scorer = Scorer::new(SharedEstimator::new(view), options).unwrap();
        scorer.allow_streaming(1);
        let input = ScoringInput::from(Segment {
            source: "Tighten the 4 screws.".into(),
            mt: Some("Ziehen Sie die 7 Schrauben fest.".into()),
            ..Segment::default()
        });
        let records = scorer.score_batch(&[input], |_, estimate| {
            let mut estimate = estimate.unwrap();
            // The fields of further labels are covered by the schema's description only.
            estimate.predictions.retain(|(label, _)| *label == scorer.primary_label());
            // These would otherwise need an encoder and a specific input.
            estimate.p_critical = Some(0.5);
            estimate.is_unseen_language_pair = true;
            estimate.words[0].is_bad = true;
            json!(EstimateJson::new(Row::default(), &estimate, scorer.primary_label()))
        });

        let record = &records[0];
        let schema = json!(EstimateJson::schema());
        assert_conforms_to_schema(record, &schema, "estimate");
        assert_ne!(record["flags"], json!([]));
        for field in schema["properties"].as_object().unwrap().keys() {
            assert!(record.get(field).is_some(), "the estimate lacks {field}");
        }
    }
}
