//! Matrices, each a slice that holds its columns one after another.

use smallvec::SmallVec;

use super::Scalars;
use crate::ir::{Binary, Builder, FloatFlags, Place, Value};

const MAX_SQUARE_SIZE: usize = 4;
const MAX_REMEMBERED_PRODUCTS: usize = 16;
/// With many more vectors, it is cheaper to compute the product once.
const MAX_VECTORS_THROUGH_FACTORS: usize = 2;

/// A product of two matrices that may be reassociated.
pub(crate) struct Product {
    scalars: Scalars,
    factors: [Scalars; 2],
    rows: usize,
    columns: usize,
    place: Place,
    /// How many have been multiplied by it.
    vectors: usize,
}

/// Some of the rows, or some of the columns, of a square matrix.
type Lines = SmallVec<[usize; MAX_SQUARE_SIZE]>;

fn without(lines: &[usize], position: usize) -> Lines {
    lines.iter().enumerate().filter(|&(index, _)| index != position).map(|(_, &line)| line).collect()
}

/// Every row or column number of a square matrix; none if it is too large or not square.
fn all_lines(matrix: &[Value]) -> Lines {
    (0..(1..=MAX_SQUARE_SIZE).find(|size| size * size == matrix.len()).unwrap_or(0)).collect()
}

impl Builder {
    pub fn transpose(matrix: &[Value], rows: usize) -> Scalars {
        (0..rows).flat_map(|row| matrix.iter().skip(row).step_by(rows).copied()).collect()
    }

    /// The vector has a component for each column.
    pub fn matrix_times_vector(&mut self, matrix: &[Value], vector: &[Value]) -> Scalars {
        let Some([left, right]) = self.factors_of(matrix, vector.len(), |product| product.columns) else {
            return self.combine_columns(matrix, vector, Self::binary);
        };
        let inner = self.matrix_times_vector(&right, vector);
        self.matrix_times_vector(&left, &inner)
    }

    /// The vector has a component for each row.
    pub fn vector_times_matrix(&mut self, vector: &[Value], matrix: &[Value]) -> Scalars {
        let Some([left, right]) = self.factors_of(matrix, vector.len(), |product| product.rows) else {
            return matrix.chunks(vector.len().max(1)).map(|column| self.dot(column, vector)).collect();
        };
        let inner = self.vector_times_matrix(vector, &left);
        self.vector_times_matrix(&inner, &right)
    }

    /// `left` has as many columns as `right` has rows.
    pub fn matrix_times_matrix(&mut self, left: &[Value], right: &[Value], right_rows: usize) -> Scalars {
        let right_rows = right_rows.max(1);
        let rows = left.len() / right_rows;
        let may_split = self.float_flags.contains(FloatFlags::REASSOCIATE);
        // Without constants there is nothing to fold, and most products are about to be dead.
        let is_plain = may_split && left.iter().chain(right).all(|&scalar| self.as_constant(scalar).is_none());
        let mut scalars = Scalars::with_capacity(rows * right.len() / right_rows);
        for column in right.chunks(right_rows) {
            scalars.extend(self.combine_columns(
                left,
                column,
                if is_plain { Self::unshared_binary } else { Self::binary },
            ));
        }
        if may_split && scalars.iter().any(|&scalar| self.as_constant(scalar).is_none()) {
            let (factors, columns, place) = ([left.into(), right.into()], right.len() / right_rows, self.place());
            self.products.truncate(MAX_REMEMBERED_PRODUCTS - 1);
            self.products.push_front(Product { scalars: scalars.clone(), factors, rows, columns, place, vectors: 0 });
        }
        scalars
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

    /// The two matrices that `matrix` is the product of, if a vector had better go through them one by one. That takes
    /// a fraction of the work of the product, which is then usually dead.
    fn factors_of(&mut self, matrix: &[Value], width: usize, side: fn(&Product) -> usize) -> Option<[Scalars; 2]> {
        let is_usable = |product: &Product| {
            *product.scalars == *matrix && side(product) == width && self.follows_without_loop(product.place)
        };
        let found = self.products.iter().position(is_usable)?;
        let product = &mut self.products[found];
        product.vectors += 1;
        (self.float_flags.contains(FloatFlags::REASSOCIATE) && product.vectors <= MAX_VECTORS_THROUGH_FACTORS)
            .then(|| product.factors.clone())
    }

    pub fn outer_product(&mut self, column: &[Value], row: &[Value]) -> Scalars {
        row.iter().flat_map(|&factor| self.scale(column, factor)).collect()
    }

    /// Of a square matrix of up to four columns.
    pub fn determinant(&mut self, matrix: &[Value]) -> Value {
        let lines = all_lines(matrix);
        self.minor(matrix, &lines, &lines)
    }

    /// Of a square matrix of up to four columns.
    pub fn matrix_inverse(&mut self, matrix: &[Value]) -> Scalars {
        let lines = all_lines(matrix);
        let determinant = self.minor(matrix, &lines, &lines);
        let one = self.like(determinant, 1.0);
        let factor = self.fdiv(one, determinant);
        let signed_factors = [factor, self.fneg(factor)];
        let mut inverse = Scalars::new();
        for &row in &lines {
            for &column in &lines {
                let minor = self.minor(matrix, &without(&lines, column), &without(&lines, row));
                inverse.push(self.fmul(minor, signed_factors[(row + column) % 2]));
            }
        }
        inverse
    }

    /// The determinant of some columns and rows, by expansion along a column. The builder shares repeated subterms.
    fn minor(&mut self, matrix: &[Value], columns: &[usize], rows: &[usize]) -> Value {
        let size = matrix.len().isqrt();
        let position = match *columns {
            [] => return matrix.first().map_or(Value::NONE, |&element| self.like(element, 1.0)),
            [column] => return matrix[column * size + rows[0]],
            // Then every minor of a 4x4 matrix rests on columns 0 and 1, or on 2 and 3.
            [0, 1, _] if size == 4 => 2,
            _ => 0,
        };
        let other_columns = without(columns, position);
        rows.iter().enumerate().fold(Value::NONE, |sum, (index, row)| {
            let rest = self.minor(matrix, &other_columns, &without(rows, index));
            let term = self.fmul(matrix[columns[position] * size + row], rest);
            match index {
                0 => term,
                _ if index % 2 == 1 => self.fsub(sum, term),
                _ => self.fadd(sum, term),
            }
        })
    }
}
