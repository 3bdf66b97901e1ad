//! A dense, row-major `f32` matrix.

use borsh::{BorshDeserialize, BorshSerialize};
use faer::{Accum, MatMut, MatRef, Par, linalg::matmul::matmul};

/// A dense, row-major `f32` matrix.
#[derive(Clone, Debug, Default, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Matrix {
    row_count: usize,
    column_count: usize,
    values: Vec<f32>,
}

impl Matrix {
    /// Creates a matrix of zeros.
    pub fn zeros(row_count: usize, column_count: usize) -> Self {
        Self { row_count, column_count, values: vec![0.0; row_count * column_count] }
    }

    /// Appends a row. The first row sets the column count; a later row of another length panics.
    pub fn push(&mut self, row: impl IntoIterator<Item = f32>) {
        self.values.extend(row);
        self.row_count += 1;
        if self.row_count == 1 {
            self.column_count = self.values.len();
        }
        assert_eq!(
            self.values.len(),
            self.row_count * self.column_count,
            "row {} must have {} columns",
            self.row_count - 1,
            self.column_count
        );
    }

    /// Appends the rows of `other`.
    pub fn append(&mut self, other: Self) {
        if self.row_count == 0 {
            *self = other;
            return;
        }
        for row in other.iter() {
            self.push(row.iter().copied());
        }
    }

    /// The number of rows.
    #[inline]
    pub fn row_count(&self) -> usize {
        self.row_count
    }

    /// The number of columns.
    #[inline]
    pub fn column_count(&self) -> usize {
        self.column_count
    }

    /// The row at `index`.
    #[inline(always)]
    pub fn row(&self, index: usize) -> &[f32] {
        &self.values[index * self.column_count..][..self.column_count]
    }

    /// The row at `index`, mutably.
    #[inline(always)]
    pub fn row_mut(&mut self, index: usize) -> &mut [f32] {
        &mut self.values[index * self.column_count..][..self.column_count]
    }

    /// Iterates over the rows.
    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = &[f32]> {
        (0..self.row_count).map(|index| self.row(index))
    }

    /// Copies the rows at `indices` into a new matrix.
    pub fn select_rows(&self, indices: &[u32]) -> Self {
        let mut values = Vec::with_capacity(indices.len() * self.column_count);
        for &index in indices {
            values.extend_from_slice(self.row(index as usize));
        }
        Self { row_count: indices.len(), column_count: self.column_count, values }
    }

    /// All values, in row-major order.
    #[inline]
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// All values, in row-major order, mutably.
    #[inline]
    pub fn values_mut(&mut self) -> &mut [f32] {
        &mut self.values
    }

    /// Borrows the matrix as a `faer` view.
    #[inline]
    pub fn view(&self) -> MatRef<'_, f32> {
        MatRef::from_row_major_slice(&self.values, self.row_count, self.column_count)
    }

    /// Borrows the matrix as a mutable `faer` view.
    #[inline]
    pub fn view_mut(&mut self) -> MatMut<'_, f32> {
        MatMut::from_row_major_slice_mut(&mut self.values, self.row_count, self.column_count)
    }

    /// Sets the matrix to `left × right`. It runs on one thread, so that the summation order is
    /// fixed.
    pub fn set_product(&mut self, left: MatRef<f32>, right: MatRef<f32>) {
        matmul(self.view_mut(), Accum::Replace, left, right, 1.0, Par::Seq);
    }

    /// Adds `left × right` to the matrix, on one thread.
    pub fn add_product(&mut self, left: MatRef<f32>, right: MatRef<f32>) {
        matmul(self.view_mut(), Accum::Add, left, right, 1.0, Par::Seq);
    }
}

impl<R: IntoIterator<Item = f32>> FromIterator<R> for Matrix {
    fn from_iter<I: IntoIterator<Item = R>>(rows: I) -> Self {
        let mut matrix = Self::default();
        for row in rows {
            matrix.push(row);
        }
        matrix
    }
}
