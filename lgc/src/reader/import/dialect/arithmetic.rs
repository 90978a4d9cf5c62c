//! The operations that [`crate::math`] builds.

use crate::Result;
use crate::ir::{Binary, Builder, Rounding, Ternary, Type, Unary, Value};
use crate::math::{Scalars, Sign};
use crate::reader::import::call::Class::{self, Exactly, Float, Int};
use crate::reader::import::call::{Call, Handler};
use crate::reader::import::{Importer, one};

const FIRST_VECTOR_SIGNED: u32 = 1;
const SECOND_VECTOR_SIGNED: u32 = 2;

pub(super) fn find(name: &str) -> Option<Handler> {
    float(name).or_else(|| integer(name)).or_else(|| vector(name)).or_else(|| matrix(name))
}

fn float(name: &str) -> Option<Handler> {
    Some(match name {
        "tan" => |this, call| this.each_unary(call, Float, Builder::tan),
        "asin" => |this, call| this.each_unary(call, Float, Builder::asin),
        "acos" => |this, call| this.each_unary(call, Float, Builder::acos),
        "atan" => |this, call| this.each_unary(call, Float, Builder::atan),
        "atan2" => |this, call| this.each_binary(call, Float, Builder::atan2),
        "sinh" => |this, call| this.each_unary(call, Float, Builder::sinh),
        "cosh" => |this, call| this.each_unary(call, Float, Builder::cosh),
        "tanh" => |this, call| this.each_unary(call, Float, Builder::tanh),
        "asinh" => |this, call| this.each_unary(call, Float, Builder::asinh),
        "acosh" => |this, call| this.each_unary(call, Float, Builder::acosh),
        "atanh" => |this, call| this.each_unary(call, Float, Builder::atanh),
        "power" => |this, call| this.each_binary(call, Float, Builder::pow),
        "exp" => |this, call| this.each_unary(call, Float, Builder::exp),
        "log" => |this, call| this.each_unary(call, Float, Builder::log),
        "sqrt" => |this, call| this.each_unary(call, Float, Builder::sqrt),
        "inverse.sqrt" => |this, call| this.each_unary(call, Float, Builder::inverse_sqrt),
        "fsign" => |this, call| this.each_unary(call, Float, Builder::fsign),
        "fract" => |this, call| this.each_op(call, Float, Unary::Fract),
        "fmod" => |this, call| this.each_binary(call, Float, Builder::fmod),
        "fma" => |this, call| this.each_ternary(call, Float, Builder::fma),
        "fmix" => |this, call| this.each_ternary(call, Float, Builder::fmix),
        "smooth.step" => |this, call| this.each_ternary(call, Float, Builder::smooth_step),
        "fclamp" => |this, call| this.each_ternary(call, Float, Builder::fclamp),
        "fmin" => |this, call| this.each_binary(call, Float, Builder::fmin),
        "fmax" => |this, call| this.each_binary(call, Float, Builder::fmax),
        "fmin3" => |this, call| this.each(call, Float, |b, operands| twice(b, Binary::FMin, operands)),
        "fmax3" => |this, call| this.each(call, Float, |b, operands| twice(b, Binary::FMax, operands)),
        "fmid3" => |this, call| this.each_ternary(call, Float, Builder::fmid3),
        "isinf" => |this, call| this.each_unary(call, Float, Builder::is_infinite),
        "isnan" => |this, call| this.each_unary(call, Float, Builder::is_nan),
        "ldexp" => |this, call| this.each_of(call, [Float, Int], |b, [x, exponent]| b.ldexp(x, exponent)),
        "extract.significand" => |this, call| this.each_op(call, Float, Unary::FrexpMantissa),
        "extract.exponent" => |this, call| this.exponents(call),
        "quantize.to.fp16" => |this, call| this.each_unary(call, Exactly(Type::F32), Builder::quantize_to_f16),
        "fp.trunc.with.rounding" => |this, call| {
            use Rounding::*;
            let ty = call.result_type(Float)?;
            let modes = [this.b.float_controls().rounding(ty), NearestEven, Down, Up, TowardZero];
            let rounding = call.choice(1, "rounding mode", &modes.map(Some))?;
            this.each_unary(call, Float, |b, x| b.convert_rounding(x, ty, rounding))
        },
        _ => return None,
    })
}

fn integer(name: &str) -> Option<Handler> {
    Some(match name {
        "sabs" => |this, call| this.each_op(call, Int, Unary::IAbs),
        "ssign" => |this, call| this.each_unary(call, Int, Builder::ssign),
        "smod" => |this, call| this.each_binary(call, Int, Builder::smod),
        "find.smsb" => |this, call| {
            let ty = call.result_type(Int)?;
            this.each_unary(call, Int, |b, x| {
                let position = b.find_msb(Sign::Signed, x);
                b.sext_or_trunc(position, ty)
            })
        },
        "insert.bit.field" => |this, call| {
            let same = Exactly(call.vector(0, Int)?.1);
            this.each_of(call, [same, same, Int, Int], |b, [base, insert, offset, count]| {
                b.insert_bits(base, insert, offset, count)
            })
        },
        "extract.bit.field" => |this, call| {
            let sign = Sign::signed_if(call.flag(3)?);
            this.each_of(call, [Int; 3], |b, [x, offset, count]| b.extract_bits(sign, x, offset, count))
        },
        "integer.dot.product" => |this, call| {
            let ([x, y], ty, flags) = (call.equal_vectors(Int)?, call.result_type(Int)?, call.constant(3)?);
            let sign = |flag| Sign::signed_if(flags & flag != 0);
            let accumulator = Some(call.scalar(2, Exactly(ty))?).filter(|&sum| this.b.as_constant(sum) != Some(0));
            Ok(one(this.b.integer_dot(
                (sign(FIRST_VECTOR_SIGNED), x),
                (sign(SECOND_VECTOR_SIGNED), y),
                ty,
                accumulator,
            )))
        },
        _ => return None,
    })
}

fn vector(name: &str) -> Option<Handler> {
    Some(match name {
        "dot.product" => |this, call| call.equal_vectors(Float).map(|[x, y]| one(this.b.dot(x, y))),
        "cross.product" => |this, call| {
            call.vector_of(0, Float, 3)?;
            call.equal_vectors(Float).map(|[x, y]| this.b.cross(x, y))
        },
        "normalize.vector" => |this, call| call.equal_vectors(Float).map(|[x]| this.b.normalize(x)),
        "face.forward" => {
            |this, call| call.equal_vectors(Float).map(|[n, i, reference]| this.b.face_forward(n, i, reference))
        }
        "reflect" => |this, call| call.equal_vectors(Float).map(|[i, n]| this.b.reflect(i, n)),
        "refract" => |this, call| {
            let [incident, normal] = call.equal_vectors(Float)?;
            Ok(this.b.refract(incident, normal, call.scalar(2, Float)?))
        },
        "cube.face.coord" => {
            |this, call| Ok(this.b.cube_face_coordinates(call.array(0, Exactly(Type::F32))?)[..].into())
        }
        "cube.face.index" => |this, call| {
            call.array(0, Exactly(Type::F32)).map(|[x, y, z]| one(this.b.ternary(Ternary::CubeFace, x, y, z)))
        },
        _ => return None,
    })
}

fn matrix(name: &str) -> Option<Handler> {
    Some(match name {
        "transpose.matrix" => |_, call| call.matrix(0).map(|(matrix, rows, _)| Builder::transpose(matrix, rows)),
        "matrix.times.scalar" => |this, call| {
            let (matrix, _, ty) = call.matrix(0)?;
            Ok(this.b.scale(matrix, call.scalar(1, Exactly(ty))?))
        },
        "vector.times.matrix" => |this, call| {
            let (matrix, rows, ty) = call.matrix(1)?;
            Ok(this.b.vector_times_matrix(call.vector_of(0, Exactly(ty), rows)?, matrix))
        },
        "matrix.times.vector" => |this, call| {
            let (matrix, rows, ty) = call.matrix(0)?;
            Ok(this.b.matrix_times_vector(matrix, call.vector_of(1, Exactly(ty), matrix.len() / rows)?))
        },
        "matrix.times.matrix" => |this, call| {
            let ((left, left_rows, ty), (right, right_rows, right_ty)) = (call.matrix(0)?, call.matrix(1)?);
            let columns = left.len() / left_rows;
            if (right_rows, right_ty) != (columns, ty) {
                return Err(call.mismatch(1, format_args!("a matrix with {columns} rows of {ty}")));
            }
            Ok(this.b.matrix_times_matrix(left, right, right_rows))
        },
        "outer.product" => |this, call| {
            let (column, ty) = call.vector(0, Float)?;
            Ok(this.b.outer_product(column, call.vector(1, Exactly(ty))?.0))
        },
        "determinant" => |this, call| Ok(one(this.b.determinant(square_matrix(call)?))),
        "matrix.inverse" => |this, call| Ok(this.b.matrix_inverse(square_matrix(call)?)),
        _ => return None,
    })
}

fn twice(b: &mut Builder, op: Binary, [x, y, z]: [Value; 3]) -> Value {
    let first = b.binary(op, x, y);
    b.binary(op, first, z)
}

fn square_matrix<'a>(call: &'a Call) -> Result<&'a [Value]> {
    let (matrix, rows, _) = call.matrix(0)?;
    if matrix.len() == rows * rows { Ok(matrix) } else { Err(call.mismatch(0, "a square matrix")) }
}

impl Importer<'_> {
    pub(in crate::reader::import) fn each_op(&mut self, call: &Call, class: Class, op: Unary) -> Result<Scalars> {
        self.each_unary(call, class, |b, x| b.unary(op, x))
    }

    /// The exponent of a half is an I16.
    pub(in crate::reader::import) fn exponents(&mut self, call: &Call) -> Result<Scalars> {
        let ty = call.result_type(Int)?;
        self.each_unary(call, Float, |b, x| {
            let exponent = b.unary(Unary::FrexpExponent, x);
            b.sext_or_trunc(exponent, ty)
        })
    }
}
