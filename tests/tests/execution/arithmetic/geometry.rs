//! Vector and matrix operations.

use super::Source::{Among, Given, Range};
use super::float::FAST;
use super::*;

const UNIT: Source = Range(-1.0, 1.0);
/// Sums of products of these are exact in every type.
const SMALL: Source = Among(&[-3.0, -2.0, -1.0, 0.0, 0.5, 1.0, 2.0, 3.0]);

fn dot(x: &[f64], y: &[f64]) -> f64 {
    x.iter().zip(y).map(|(x, y)| x * y).sum()
}

fn combine(p: f64, x: &[f64], q: f64, y: &[f64]) -> Vec<f64> {
    x.iter().zip(y).map(|(x, y)| p * x + q * y).collect()
}

/// Of column-major matrices.
fn product(left: &[f64], right: &[f64], inner: usize) -> Vec<f64> {
    let rows = left.len() / inner;
    let element = |row: usize, column: &[f64]| (0..inner).map(|k| left[k * rows + row] * column[k]).sum();
    right.chunks(inner).flat_map(|column| (0..rows).map(move |row| element(row, column))).collect()
}

/// The determinant and the inverse, by Gauss-Jordan elimination without pivoting.
fn eliminate(matrix: &[f64]) -> (f64, Vec<f64>) {
    let size = matrix.len().isqrt();
    let extend =
        |(index, line): (usize, &[f64])| line.iter().copied().chain((0..size).map(|k| f64::from(k == index))).collect();
    let mut lines: Vec<Vec<f64>> = matrix.chunks(size).enumerate().map(extend).collect();
    let mut determinant = 1.0;
    for pivot in 0..size {
        determinant *= lines[pivot][pivot];
        let unit = combine(lines[pivot][pivot].recip(), &lines[pivot], 0.0, &lines[pivot]);
        lines.iter_mut().for_each(|line| *line = combine(1.0, line, -line[pivot], &unit));
        lines[pivot] = unit;
    }
    (determinant, lines.iter().flat_map(|line| line[size..].to_vec()).collect())
}

/// A heavy diagonal keeps the matrix far from singular.
fn invertible<const SIZE: usize>(ty: Type, lane: usize, index: usize) -> u64 {
    let noise = fastrand::Rng::with_seed((lane * 16 + index) as u64).f64() - 0.5;
    ty.encode_float(0.5 * noise + f64::from(index.is_multiple_of(SIZE + 1)))
}

#[test]
fn vector_functions_match_the_host() {
    for ty in FLOATS {
        let mut batch = Batch { flags: FAST, ..Batch::default() };
        for width in 1..=4 {
            let shape = vector(ty, width);
            batch.near("dot.product", scalar(ty), &[(shape, SMALL); 2], EXACT, |v| vec![dot(&v[0], &v[1])]);
            batch.near("reflect", shape, &[(shape, SMALL); 2], EXACT, |v| {
                combine(1.0, &v[0], -2.0 * dot(&v[0], &v[1]), &v[1])
            });
            batch.near("face.forward", shape, &[(shape, SMALL); 3], EXACT, |v| {
                combine(if dot(&v[1], &v[2]) < 0.0 { 1.0 } else { -1.0 }, &v[0], 0.0, &v[0])
            });
            batch.near("normalize.vector", shape, &[(shape, Range(-9.0, 9.0))], roundings(ty, 4.0), |v| {
                combine(dot(&v[0], &v[0]).sqrt().recip(), &v[0], 0.0, &v[0])
            });
            let operands = [(shape, Range(-0.5, 0.5)), (shape, UNIT), (scalar(ty), Range(0.25, 1.5))];
            batch.near("refract", shape, &operands, roundings(ty, 12.0), |v| {
                let (cos, eta) = (dot(&v[0], &v[1]), v[2][0]);
                match 1.0 - eta * eta * (1.0 - cos * cos) {
                    // Rounding decides here.
                    k if k.abs() < 0.05 => Vec::new(),
                    ..0.0 => vec![0.0; v[0].len()],
                    k => combine(eta, &v[0], -(eta * cos + k.sqrt()), &v[1]),
                }
            });
            batch.near("fmix", shape, &[(shape, SMALL), (shape, SMALL), (scalar(ty), SMALL)], EXACT, |v| {
                combine(1.0 - v[2][0], &v[0], v[2][0], &v[1])
            });
        }
        batch.near("cross.product", vector(ty, 3), &[(vector(ty, 3), SMALL); 2], EXACT, |v| {
            (1..4).map(|i| v[0][i % 3] * v[1][(i + 1) % 3] - v[0][(i + 1) % 3] * v[1][i % 3]).collect()
        });
        batch.check();
    }
}

#[test]
fn cube_faces_follow_vulkans_table() {
    fn face(direction: &[f64]) -> [f64; 3] {
        let &[x, y, z] = direction else { panic!("not a direction") };
        let major = x.abs().max(y.abs()).max(z.abs());
        let choices = [(x, -z, -y), (-x, z, -y), (y, x, z), (-y, x, -z), (z, x, -y), (-z, -x, -y)];
        let index = choices.iter().position(|choice| choice.0 == major).unwrap();
        [index as f64, 0.5 * choices[index].1 / major + 0.5, 0.5 * choices[index].2 / major + 0.5]
    }
    let (mut batch, ty) = (Batch::default(), Type::F32);
    batch.near("cube.face.index", scalar(ty), &[(vector(ty, 3), UNIT)], EXACT, |v| face(&v[0])[..1].to_vec());
    batch.near("cube.face.coord", vector(ty, 2), &[(vector(ty, 3), UNIT)], roundings(ty, 2.0), |v| {
        face(&v[0])[1..].to_vec()
    });
    batch.near("normalize.vector", vector(ty, 3), &[(vector(ty, 3), Among(&[0.0]))], EXACT, |v| v[0].clone());
    batch.check();
}

#[test]
fn matrix_operations_match_the_host() {
    for ty in FLOATS {
        let mut batch = Batch { flags: FAST, ..Batch::default() };
        let matrix = |rows, columns| Shape { ty, rows, columns };
        for (rows, columns) in [(2, 3), (3, 4), (4, 2)] {
            let (operand, column, row) =
                ((matrix(rows, columns), SMALL), (vector(ty, rows), SMALL), (vector(ty, columns), SMALL));
            batch.near("transpose.matrix", matrix(columns, rows), &[operand], EXACT, move |m| {
                (0..rows * columns).map(|index| m[0][index % columns * rows + index / columns]).collect()
            });
            batch.near("matrix.times.scalar", operand.0, &[operand, (scalar(ty), SMALL)], EXACT, |m| {
                product(&m[0], &m[1], 1)
            });
            batch.near("outer.product", operand.0, &[column, row], EXACT, |m| product(&m[0], &m[1], 1));
            batch
                .near("matrix.times.vector", column.0, &[operand, row], EXACT, move |m| product(&m[0], &m[1], columns));
            batch.near("vector.times.matrix", row.0, &[column, operand], EXACT, move |m| product(&m[0], &m[1], rows));
            let operands = [operand, (matrix(columns, 3), SMALL)];
            batch.near("matrix.times.matrix", matrix(rows, 3), &operands, EXACT, move |m| {
                product(&m[0], &m[1], columns)
            });
        }
        for (size, source) in [(2, Given(invertible::<2>)), (3, Given(invertible::<3>)), (4, Given(invertible::<4>))] {
            let operand = (matrix(size, size), source);
            batch.near("determinant", scalar(ty), &[operand], roundings(ty, 8.0), |m| vec![eliminate(&m[0]).0]);
            batch.near("matrix.inverse", operand.0, &[operand], roundings(ty, 12.0), |m| eliminate(&m[0]).1);
        }
        batch.check();
    }
}
