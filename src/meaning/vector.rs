//! What a model makes of one passage.

/// Rounding moves a vector's squared length less than this from 1.
const LENGTH_TOLERANCE: f32 = 0.01;

/// A direction: its length is 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Vector(Vec<f32>);

impl Vector {
    /// `None` unless `numbers` have the length 1, which those of a damaged model or file do not.
    pub fn new(numbers: Vec<f32>) -> Option<Vector> {
        let vector = Vector(numbers);
        let error = (vector.cosine(&vector) - 1.0).abs();
        (error < LENGTH_TOLERANCE).then_some(vector)
    }

    pub fn numbers(&self) -> &[f32] {
        &self.0
    }

    /// 1 for the same direction, and less for any other.
    pub fn cosine(&self, other: &Vector) -> f32 {
        self.0.iter().zip(&other.0).map(|(a, b)| a * b).sum()
    }
}
