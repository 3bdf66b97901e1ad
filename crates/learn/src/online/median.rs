//! The running median, which is the constant prediction with the lowest absolute error.

use std::{cmp::Ordering, collections::BinaryHeap};

#[derive(Clone, Copy, PartialEq)]
struct OrderedFloat(f64);

impl Eq for OrderedFloat {}

impl PartialOrd for OrderedFloat {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for OrderedFloat {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0)
    }
}

/// The exact median of the values so far.
#[derive(Clone, Default)]
pub struct RunningMedian {
    lower: BinaryHeap<OrderedFloat>,
    /// Negated, so that the top of the heap is the minimum of the upper half.
    upper: BinaryHeap<OrderedFloat>,
}

impl RunningMedian {
    /// Adds a value.
    pub fn push(&mut self, value: f64) {
        let (source_heap, target_heap, signed_value) = if self.lower.len() == self.upper.len() {
            (&mut self.upper, &mut self.lower, -value)
        } else {
            (&mut self.lower, &mut self.upper, value)
        };
        source_heap.push(OrderedFloat(signed_value));
        target_heap.extend(source_heap.pop().map(|top| OrderedFloat(-top.0)));
    }

    /// Returns the median, or `None` before the first value.
    pub fn get(&self) -> Option<f64> {
        let lower = self.lower.peek()?.0;
        match self.upper.peek() {
            Some(negated_upper) if self.upper.len() == self.lower.len() => {
                Some((lower - negated_upper.0) / 2.0)
            }
            _ => Some(lower),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn returns_median_after_each_push() {
        let mut median = RunningMedian::default();
        let medians = [5.0, 1.0, 9.0, 8.0, 7.0].map(|value| {
            median.push(value);
            median.get().unwrap()
        });
        assert_eq!(medians, [5.0, 3.0, 5.0, 6.5, 7.0]);
    }
}
