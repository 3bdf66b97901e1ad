//! A pair of values for the training split and the test split.

/// One value for the training rows and one for the test rows.
#[derive(Clone, Copy)]
pub(crate) struct Splits<T> {
    pub train: T,
    pub test: T,
}

impl<T> Splits<T> {
    pub fn as_ref(&self) -> Splits<&T> {
        Splits { train: &self.train, test: &self.test }
    }

    pub fn zip<U>(self, other: Splits<U>) -> Splits<(T, U)> {
        Splits { train: (self.train, other.train), test: (self.test, other.test) }
    }

    /// Applies `transform` to the training split, then to the test split.
    pub fn map<U>(self, mut transform: impl FnMut(T) -> U) -> Splits<U> {
        Splits { train: transform(self.train), test: transform(self.test) }
    }

    /// Like [`Self::map`], but stops at the first error.
    pub fn try_map<U, E>(
        self,
        mut transform: impl FnMut(T) -> Result<U, E>,
    ) -> Result<Splits<U>, E> {
        Ok(Splits { train: transform(self.train)?, test: transform(self.test)? })
    }

    /// Converts to the order of the arrays in [`crate::TrainingReport`].
    pub fn into_array(self) -> [T; 2] {
        [self.train, self.test]
    }
}
