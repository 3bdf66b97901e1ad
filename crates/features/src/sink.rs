//! The receiver of feature values, names and descriptions.

/// Receives the features of a family, which are always the same ones in the same order.
pub trait FeatureSink {
    /// Adds one feature, whose full name is `prefix` followed by `name`.
    fn add_prefixed_feature(
        &mut self,
        prefix: &'static str,
        name: &'static str,
        description: &'static str,
        value: f64,
    );

    /// Adds one feature. A `value` of NaN means that it is missing for this segment.
    #[inline]
    fn add_feature(&mut self, name: &'static str, description: &'static str, value: f64) {
        self.add_prefixed_feature("", name, description, value);
    }
}

impl FeatureSink for Vec<f64> {
    #[inline]
    fn add_prefixed_feature(
        &mut self,
        _: &'static str,
        _: &'static str,
        _: &'static str,
        value: f64,
    ) {
        self.push(value);
    }
}

/// A feature's name and description.
#[derive(Clone, Debug, PartialEq)]
pub struct FeatureDescriptor {
    /// The column name.
    pub name: String,
    /// One line for the reference page.
    pub description: &'static str,
}

impl FeatureSink for Vec<FeatureDescriptor> {
    fn add_prefixed_feature(
        &mut self,
        prefix: &'static str,
        name: &'static str,
        description: &'static str,
        _: f64,
    ) {
        self.push(FeatureDescriptor { name: [prefix, name].concat(), description });
    }
}

/// Prefixes every feature name, so that one family serves both texts or both directions.
pub(crate) struct PrefixedSink<'a, S> {
    pub prefix: &'static str,
    pub inner: &'a mut S,
}

impl<S: FeatureSink> FeatureSink for PrefixedSink<'_, S> {
    fn add_prefixed_feature(
        &mut self,
        _: &'static str,
        name: &'static str,
        description: &'static str,
        value: f64,
    ) {
        self.inner.add_prefixed_feature(self.prefix, name, description, value);
    }
}
