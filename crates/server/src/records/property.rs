//! Builders for the properties of a record's schema.

use utoipa::openapi::{
    ArrayBuilder, ObjectBuilder, Type,
    schema::{ArrayItems, SchemaType},
};

/// `value_type` or `null`.
pub fn create_nullable_type(value_type: Type) -> SchemaType {
    SchemaType::from_iter([value_type, Type::Null])
}

pub fn create_property(value_type: impl Into<SchemaType>, description: &str) -> ObjectBuilder {
    ObjectBuilder::new().schema_type(value_type).description(Some(description))
}

pub fn create_array_property(items: impl Into<ArrayItems>, description: &str) -> ArrayBuilder {
    ArrayBuilder::new().items(items).description(Some(description))
}
