//! Products of matrices, which a vector may pass through factor by factor. Small whole numbers keep every order exact.

use super::{check_compute, compute_glsl};

/// Its columns.
type Matrix = Vec<Vec<u32>>;

fn times(left: &Matrix, right: &Matrix) -> Matrix {
    let element = |column: &[u32], row: usize| left.iter().zip(column).map(|(left, weight)| left[row] * weight).sum();
    right.iter().map(|column| (0..left[0].len()).map(|row| element(column, row)).collect()).collect()
}

#[test]
fn a_chain_of_any_shapes_gives_the_same_from_either_side() {
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..6 {
        let sizes = [(); 4].map(|()| random.usize(2..=4));
        let (mut inputs, mut text) = (vec![0; 64], String::new());
        let mut declare = |name: &str, ty: String, columns: usize, rows: usize| -> Matrix {
            let first = inputs.len();
            inputs.extend((0..columns * rows).map(|_| random.u32(..8)));
            let scalars = Vec::from_iter((first..inputs.len()).map(|index| format!("data[{index}]")));
            text += &format!("{ty} {name} = {ty}({});\n", scalars.join(", "));
            inputs[first..].chunks(rows).map(Vec::from).collect()
        };
        let [a, b, c] = [0, 1, 2].map(|at| {
            declare(["a", "b", "c"][at], format!("mat{}x{}", sizes[at + 1], sizes[at]), sizes[at + 1], sizes[at])
        });
        let column = declare("column", format!("vec{}", sizes[3]), 1, sizes[3]);
        let row = declare("row", format!("vec{}", sizes[0]), sizes[0], 1);

        let product = times(&times(&a, &b), &c);
        let (right, left) = (times(&product, &column).concat(), times(&row, &product).concat());
        // The later vectors meet the product itself.
        let uses = [("m * column", &right), ("row * m", &left), ("m * (column * 1.0)", &right), ("m[1]", &product[1])];
        text += &format!("mat{}x{} m = a * b * c;\n", sizes[3], sizes[0]);
        let mut expected = Vec::new();
        for (expression, values) in uses {
            text += &format!("{{ vec{} v = {expression};", values.len());
            for (component, &value) in values.iter().enumerate() {
                text += &format!("data[{}] = uint(v[{component}]);", expected.len());
                expected.push(value);
            }
            text += "}\n";
        }
        check_compute(compute_glsl(1, &format!("void main() {{ {text} }}")), &inputs, &expected);
    }
}
