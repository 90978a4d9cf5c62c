//! Products of matrices and vectors.
//!
//! Where floats may be reassociated, `A * B * v` is built as `A * (B * v)`, which takes a fraction of the work. That
//! rounds differently, so the choice depends on the expression alone: never on what else uses `A * B`, or on the code
//! between the two. A depth pre-pass relies on getting the same position from two shaders.

use rustc_hash::FxHashMap;

use super::Scalars;
use crate::ir::{Binary, Builder, FloatFlags, Value};

/// A longer chain is multiplied out, which bounds what each vector costs.
const MAX_CHAIN: usize = 8;

/// The products of two matrices that may be reassociated, each by the latest of its scalars.
pub(crate) type Products = FxHashMap<Value, Product>;

#[derive(Clone)]
pub(crate) struct Product {
    scalars: Scalars,
    rows: usize,
    factors: [Matrix; 2],
    /// How many matrices it is the product of in all.
    length: usize,
}

#[derive(Clone)]
struct Matrix {
    scalars: Scalars,
    /// The key of the product that it seems to be. If it comes from variables, only the finished function can tell.
    product: Option<Value>,
}

/// Where the vector stands.
#[derive(Clone, Copy)]
enum Side {
    Left,
    Right,
}

impl Builder {
    /// The vector has a component for each column.
    pub fn matrix_times_vector(&mut self, matrix: &[Value], vector: &[Value]) -> Scalars {
        let matrix = self.recognize(matrix, matrix.len() / vector.len().max(1));
        self.transform(&matrix, vector, Side::Right)
    }

    /// The vector has a component for each row.
    pub fn vector_times_matrix(&mut self, vector: &[Value], matrix: &[Value]) -> Scalars {
        let matrix = self.recognize(matrix, vector.len());
        self.transform(&matrix, vector, Side::Left)
    }

    /// `left` has as many columns as `right` has rows.
    pub fn matrix_times_matrix(&mut self, left: &[Value], right: &[Value], right_rows: usize) -> Scalars {
        let right_rows = right_rows.max(1);
        let rows = left.len() / right_rows;
        let may_split = self.float_flags.contains(FloatFlags::REASSOCIATE);
        // Values of its own tell the product from any equal one. They are quicker too, and most are about to be dead.
        let binary = if may_split { Self::unshared_binary } else { Self::binary };
        let first_new = self.next_value();
        let mut scalars = Scalars::new();
        for column in right.chunks(right_rows) {
            scalars.extend_from_slice(&self.combine_columns(left, column, binary));
        }

        let factors = [self.recognize(left, rows), self.recognize(right, right_rows)];
        let length = factors.iter().map(|factor| factor.product.map_or(1, |key| self.products[&key].length)).sum();
        if let Some(key) = self.latest_computed(&scalars)
            && key >= first_new
            && may_split
            && length <= MAX_CHAIN
        {
            self.products.insert(key, Product { scalars: scalars.clone(), rows, factors, length });
        }
        scalars
    }

    fn latest_computed(&self, scalars: &[Value]) -> Option<Value> {
        scalars.iter().copied().filter(|&scalar| self.as_constant(scalar).is_none()).max()
    }

    fn recognize(&self, scalars: &[Value], rows: usize) -> Matrix {
        let likely: Scalars = scalars.iter().map(|&scalar| self.likely_value(scalar)).collect();
        let is_same = |product: &Product| product.scalars == likely && product.rows == rows;
        let product = self.latest_computed(&likely).filter(|key| self.products.get(key).is_some_and(is_same));
        Matrix { scalars: scalars.into(), product }
    }

    fn transform(&mut self, matrix: &Matrix, vector: &[Value], side: Side) -> Scalars {
        let Some(key) = matrix.product.filter(|_| self.float_flags.contains(FloatFlags::REASSOCIATE)) else {
            return self.transform_directly(&matrix.scalars, vector, side);
        };
        let Product { scalars, factors: [left, right], .. } = self.products[&key].clone();
        let [first, second] = match side {
            Side::Left => [left, right],
            Side::Right => [right, left],
        };
        let halfway = self.transform(&first, vector, side);
        let through_factors = self.transform(&second, &halfway, side);
        if matrix.scalars == scalars {
            return through_factors;
        }
        let direct = self.transform_directly(&matrix.scalars, vector, side);
        self.choose_if_same([&matrix.scalars, &scalars], &through_factors, &direct).collect()
    }

    fn transform_directly(&mut self, matrix: &[Value], vector: &[Value], side: Side) -> Scalars {
        match side {
            Side::Left => matrix.chunks(vector.len().max(1)).map(|column| self.dot(column, vector)).collect(),
            Side::Right => self.combine_columns(matrix, vector, Self::binary),
        }
    }

    fn combine_columns(
        &mut self,
        matrix: &[Value],
        weights: &[Value],
        binary: fn(&mut Self, Binary, Value, Value) -> Value,
    ) -> Scalars {
        let rows = matrix.len() / weights.len().max(1);
        let sum_of_row = |row: usize| {
            matrix[row..].iter().step_by(rows).zip(weights).fold(Value::NONE, |sum, (&element, &weight)| {
                let product = binary(self, Binary::FMul, element, weight);
                if sum.is_some() { binary(self, Binary::FAdd, product, sum) } else { product }
            })
        };
        (0..rows).map(sum_of_row).collect()
    }
}
