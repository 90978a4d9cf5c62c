//! LLVM's intrinsics: the general ones, and the AMDGPU ones that have a meaning before patching.

use super::call::Class::{self, Any, Exactly, Float, Int};
use super::call::{Call, Handler};
use super::shape::Leaf;
use super::{Importer, one};
use crate::ir::{Binary, Builder, Compare, FloatClass, FloatFlags, Op, Space, Ternary, Type, Unary, Value};
use crate::math::Scalars;
use crate::math::Sign::{self, Signed, Unsigned};
use crate::{Bytes, Error, Result};

const F32: Class = Exactly(Type::F32);
const I32: Class = Exactly(Type::I32);
const BOOL: Class = Exactly(Type::Bool);

/// `name` is what follows "llvm.".
pub(super) fn find(mut name: &str) -> Option<Handler> {
    let is_type =
        |word: &str| word.starts_with(['f', 'i', 'p', 'v']) && word[1..].starts_with(|c: char| c.is_ascii_digit());
    while let Some((stem, _)) = name.rsplit_once('.').filter(|(_, suffix)| is_type(suffix)) {
        name = stem;
    }
    match name.strip_prefix("amdgcn.") {
        Some(name) => amdgcn(name),
        None => float(name).or_else(|| integer(name)).or_else(|| other(name)),
    }
}

fn float(name: &str) -> Option<Handler> {
    Some(match name {
        "fabs" => |this, call| this.each_op(call, Float, Unary::FAbs),
        "floor" => |this, call| this.each_op(call, Float, Unary::Floor),
        "ceil" => |this, call| this.each_op(call, Float, Unary::Ceil),
        "trunc" => |this, call| this.each_op(call, Float, Unary::Trunc),
        "rint" | "nearbyint" | "roundeven" => |this, call| this.each_op(call, Float, Unary::RoundEven),
        "canonicalize" => |this, call| this.each_op(call, Float, Unary::Canonicalize),
        "round" => |this, call| this.each_unary(call, Float, Builder::round_away),
        "sqrt" => |this, call| this.each_unary(call, Float, Builder::sqrt),
        "sin" => |this, call| this.each_unary(call, Float, Builder::sin),
        "cos" => |this, call| this.each_unary(call, Float, Builder::cos),
        "tan" => |this, call| this.each_unary(call, Float, Builder::tan),
        "exp" => |this, call| this.each_unary(call, Float, Builder::exp),
        "exp2" => |this, call| this.each_unary(call, Float, Builder::exp2),
        "log" => |this, call| this.each_unary(call, Float, Builder::log),
        "log2" => |this, call| this.each_unary(call, Float, Builder::log2),
        "log10" => |this, call| {
            this.each_unary(call, Float, |b, x| {
                let (log, factor) = (b.log2(x), b.float(b.ty(x), std::f64::consts::LOG10_2));
                b.fmul(log, factor)
            })
        },
        "pow" => |this, call| this.each_binary(call, Float, Builder::pow),
        "minnum" | "minimumnum" => |this, call| this.each_binary(call, Float, Builder::fmin),
        "maxnum" | "maximumnum" => |this, call| this.each_binary(call, Float, Builder::fmax),
        "minimum" => |this, call| this.each_binary(call, Float, |b, x, y| keeping_nan(b, Binary::FMin, x, y)),
        "maximum" => |this, call| this.each_binary(call, Float, |b, x, y| keeping_nan(b, Binary::FMax, x, y)),
        "copysign" => |this, call| this.each_binary(call, Float, Builder::copy_sign),
        "fma" => |this, call| this.each_ternary(call, Float, Builder::fma),
        "fmuladd" => |this, call| {
            this.b.float_flags |= FloatFlags::CONTRACT;
            this.each_ternary(call, Float, Builder::mul_add)
        },
        "ldexp" => |this, call| this.each_of(call, [Float, Int], |b, [x, exponent]| b.ldexp(x, exponent)),
        "is.fpclass" => |this, call| is_class(this, call),
        _ => return None,
    })
}

fn integer(name: &str) -> Option<Handler> {
    Some(match name {
        "smin" => |this, call| this.each_binary(call, Int, |b, x, y| b.binary(Binary::SMin, x, y)),
        "smax" => |this, call| this.each_binary(call, Int, |b, x, y| b.binary(Binary::SMax, x, y)),
        "umin" => |this, call| this.each_binary(call, Int, |b, x, y| b.binary(Binary::UMin, x, y)),
        "umax" => |this, call| this.each_binary(call, Int, |b, x, y| b.binary(Binary::UMax, x, y)),
        "abs" => |this, call| call.flag(1).and_then(|_| this.each_op(call, Int, Unary::IAbs)),
        "bitreverse" => |this, call| this.each_unary(call, Int, Builder::bit_reverse),
        "bswap" => |this, call| {
            this.each_unary(call, Int, |b, x| {
                let bytes: Scalars = b.reinterpret(&[x], Type::I8).into_iter().rev().collect();
                b.reinterpret(&bytes, b.ty(x))[0]
            })
        },
        "ctpop" => |this, call| {
            let operand = call.operand(0)?;
            let Some(Leaf::Int(bits @ ..=64)) = operand.shape.leaf() else {
                return Err(call.mismatch(0, "an integer"));
            };
            let count = |&x: &Value| {
                let count = this.b.bit_count(x);
                this.narrow(count, bits)
            };
            Ok(operand.scalars.iter().map(count).collect())
        },
        "cttz" => |this, call| count_zeros(this, call, Unary::TrailingZeros),
        "ctlz" => |this, call| count_zeros(this, call, Unary::LeadingZeros),
        "fshl" => |this, call| this.each(call, Int, |b, operands| funnel_shift(b, Binary::Shl, operands)),
        "fshr" => |this, call| this.each(call, Int, |b, operands| funnel_shift(b, Binary::LShr, operands)),
        "uadd.sat" => |this, call| this.each_binary(call, Int, |b, x, y| b.saturating_add(Unsigned, x, y)),
        "sadd.sat" => |this, call| this.each_binary(call, Int, |b, x, y| b.saturating_add(Signed, x, y)),
        "usub.sat" => |this, call| this.each_binary(call, Int, |b, x, y| b.saturating_sub(Unsigned, x, y)),
        "ssub.sat" => |this, call| this.each_binary(call, Int, |b, x, y| b.saturating_sub(Signed, x, y)),
        "uadd.with.overflow" => |this, call| with_overflow(this, call, Unsigned, Builder::add_with_overflow),
        "sadd.with.overflow" => |this, call| with_overflow(this, call, Signed, Builder::add_with_overflow),
        "usub.with.overflow" => |this, call| with_overflow(this, call, Unsigned, Builder::sub_with_overflow),
        "ssub.with.overflow" => |this, call| with_overflow(this, call, Signed, Builder::sub_with_overflow),
        "umul.with.overflow" => |this, call| with_overflow(this, call, Unsigned, Builder::mul_with_overflow),
        "smul.with.overflow" => |this, call| with_overflow(this, call, Signed, Builder::mul_with_overflow),
        "vector.reduce.add" => |this, call| reduce(this, call, Int, Binary::IAdd),
        "vector.reduce.mul" => |this, call| reduce(this, call, Int, Binary::IMul),
        "vector.reduce.and" => |this, call| reduce(this, call, Any, Binary::And),
        "vector.reduce.or" => |this, call| reduce(this, call, Any, Binary::Or),
        "vector.reduce.xor" => |this, call| reduce(this, call, Any, Binary::Xor),
        _ => return None,
    })
}

fn other(name: &str) -> Option<Handler> {
    Some(match name {
        "assume" | "donothing" | "sideeffect" | "lifetime.start" | "lifetime.end" => {
            |_, call| Ok(call.ignore_operands())
        }
        "expect" | "launder.invariant.group" | "strip.invariant.group" => |_, call| {
            call.ignore_operands();
            Ok(call.operand(0)?.scalars.clone())
        },
        "is.constant" => |this, call| {
            let is_constant = call.operand(0)?.scalars.iter().all(|&scalar| this.b.as_constant(scalar).is_some());
            Ok(one(this.b.bool(is_constant)))
        },
        // This is how LLPC's front end marks a whole uniform buffer.
        "invariant.start" => |this, call| {
            if let (Space::Buffer, [descriptor, _]) = this.base_and_offset(call.operand(1)?)?
                && matches!(this.b.op(descriptor), Op::BufferDescriptor { written: false, .. })
                && call.constant(0)? == u32::MAX
            {
                this.invariant_buffers.insert(descriptor);
            }
            this.undefined(call.result.source)
        },
        "invariant.end" => |this, call| {
            let (_, [descriptor, _]) = this.base_and_offset(call.operand(2)?)?;
            this.invariant_buffers.remove(&descriptor);
            Ok(Scalars::new())
        },
        "memcpy" | "memcpy.inline" => {
            |this, call| this.base_and_offset(call.operand(1)?).and_then(|_| fill(this, call, false))
        }
        "memmove" => |this, call| this.base_and_offset(call.operand(1)?).and_then(|_| fill(this, call, true)),
        "memset" | "memset.inline" => {
            |this, call| call.scalar(1, Exactly(Type::I8)).and_then(|_| fill(this, call, false))
        }
        _ => return None,
    })
}

fn amdgcn(name: &str) -> Option<Handler> {
    Some(match name {
        "rcp" => |this, call| this.each_op(call, Float, Unary::Rcp),
        "rsq" => |this, call| this.each_op(call, Float, Unary::Rsq),
        "sqrt" => |this, call| this.each_op(call, Float, Unary::Sqrt),
        "fract" => |this, call| this.each_op(call, Float, Unary::Fract),
        "sin" => |this, call| this.each_op(call, Float, Unary::SinTurns),
        "cos" => |this, call| this.each_op(call, Float, Unary::CosTurns),
        "exp2" => |this, call| this.each_op(call, Float, Unary::Exp2),
        "log" => |this, call| this.each_op(call, Float, Unary::Log2),
        "sffbh" => |this, call| this.each_op(call, I32, Unary::LeadingSignBits),
        "frexp.mant" => |this, call| this.each_op(call, Float, Unary::FrexpMantissa),
        "frexp.exp" => |this, call| this.exponents(call),
        "ldexp" => return float(name),
        "class" => |this, call| is_class(this, call),
        "fdiv.fast" => |this, call| this.each_binary(call, F32, Builder::fdiv),
        "fmul.legacy" => |this, call| this.each_binary(call, F32, legacy_product),
        "fmed3" => |this, call| each_ternary_op(this, call, Float, Ternary::FMed3),
        "ubfe" => |this, call| each_ternary_op(this, call, I32, Ternary::UBitField),
        "sbfe" => |this, call| each_ternary_op(this, call, I32, Ternary::SBitField),
        "cubeid" => |this, call| each_ternary_op(this, call, F32, Ternary::CubeFace),
        "cubesc" => |this, call| each_ternary_op(this, call, F32, Ternary::CubeS),
        "cubetc" => |this, call| each_ternary_op(this, call, F32, Ternary::CubeT),
        "cubema" => |this, call| each_ternary_op(this, call, F32, Ternary::CubeMajor),
        "cvt.pkrtz" => |this, call| {
            let packed = this.each_binary(call, F32, |b, x, y| b.binary(Binary::PackHalf, x, y))?;
            Ok(this.b.reinterpret(&packed, Type::F16))
        },
        "readfirstlane" => |this, call| this.each_unary(call, Any, Builder::read_first_lane),
        "readlane" => |this, call| this.each_of(call, [Any, I32], |b, [x, lane]| b.read_lane(x, lane)),
        "ballot" => |this, call| this.each_unary(call, BOOL, Builder::ballot),
        "mbcnt.lo" => |this, call| this.each_binary(call, I32, |b, mask, sum| count_half_of_lanes(b, mask, 0, sum)),
        "mbcnt.hi" => |this, call| this.each_binary(call, I32, |b, mask, sum| count_half_of_lanes(b, mask, 32, sum)),
        "s.barrier" => |this, _| Ok(this.effect(Op::Barrier)),
        "wave.barrier" => |_, _| Ok(Scalars::new()),
        "kill" => |this, call| discard_unless(this, call, Op::Kill),
        "wqm.demote" => |this, call| discard_unless(this, call, Op::Demote),
        "s.memtime" => |this, _| Ok(one(this.b.push(Op::Clock { realtime: false }, Type::I64, &[]))),
        "s.memrealtime" => |this, _| Ok(one(this.b.push(Op::Clock { realtime: true }, Type::I64, &[]))),
        _ => return None,
    })
}

fn each_ternary_op(this: &mut Importer, call: &Call, class: Class, op: Ternary) -> Result<Scalars> {
    this.each_ternary(call, class, |b, x, y, z| b.ternary(op, x, y, z))
}

/// LLVM's mask has the hardware's bits.
fn is_class(this: &mut Importer, call: &Call) -> Result<Scalars> {
    let class = FloatClass::from_bits_truncate(call.constant(1)? as u16);
    this.each_unary(call, Float, |b, x| b.is_class(x, class))
}

fn keeping_nan(b: &mut Builder, op: Binary, x: Value, y: Value) -> Value {
    let (either_is_nan, nan) = (b.compare(Compare::FUnordered, x, y), b.float(b.ty(x), f64::NAN));
    let result = b.binary(op, x, y);
    b.select(either_is_nan, nan, result)
}

/// Zero times anything is zero.
fn legacy_product(b: &mut Builder, x: Value, y: Value) -> Value {
    b.with_flags(FloatFlags::empty(), |b| {
        let (zero, product) = (b.f32(0.0), b.fmul(x, y));
        let [x_is_zero, y_is_zero] = [x, y].map(|factor| b.compare(Compare::FEq, factor, zero));
        let is_zero = b.or(x_is_zero, y_is_zero);
        b.select(is_zero, zero, product)
    })
}

fn count_zeros(this: &mut Importer, call: &Call, op: Unary) -> Result<Scalars> {
    let zero_is_poison = call.flag(1)?;
    this.each_unary(call, Int, |b, x| {
        let ty = b.ty(x);
        let mut wide = if ty == Type::I64 { x } else { b.zext_or_trunc(x, Type::I32) };
        if op == Unary::LeadingZeros {
            wide = b.shl_imm(wide, b.ty(wide).bits() - ty.bits());
        }
        let count = b.unary(op, wide);
        let count = if zero_is_poison { count } else { b.binary_imm(Binary::UMin, count, ty.bits().into()) };
        b.zext_or_trunc(count, ty)
    })
}

fn funnel_shift(b: &mut Builder, op: Binary, [high, low, count]: [Value; 3]) -> Value {
    let (main, other, opposite) = if op == Binary::Shl { (high, low, Binary::LShr) } else { (low, high, Binary::Shl) };
    let count = b.zext_or_trunc(count, Type::I32);
    // In two steps, because a count of zero must shift all of the other operand out.
    let (other, rest) = (b.binary_imm(opposite, other, 1), b.not(count));
    let (main, other) = (b.binary(op, main, count), b.binary(opposite, other, rest));
    b.or(main, other)
}

fn with_overflow(
    this: &mut Importer,
    call: &Call,
    sign: Sign,
    op: fn(&mut Builder, Sign, Value, Value) -> [Value; 2],
) -> Result<Scalars> {
    let [x, y] = call.equal_vectors(Int)?;
    let pairs: Vec<_> = x.iter().zip(y).map(|(&x, &y)| op(&mut this.b, sign, x, y)).collect();
    Ok((0..2).flat_map(|field| pairs.iter().map(move |pair| pair[field])).collect())
}

fn reduce(this: &mut Importer, call: &Call, class: Class, op: Binary) -> Result<Scalars> {
    Ok(call.vector(0, class)?.0.iter().copied().reduce(|x, y| this.b.binary(op, x, y)).into_iter().collect())
}

fn fill(this: &mut Importer, call: &Call, may_overlap: bool) -> Result<Scalars> {
    if call.flag(3)? {
        return Err(Error::unsupported("volatile block copies"));
    }
    let side =
        |index| call.operand(index).map(|operand| (operand, Bytes(call.source.argument_alignment(index as u32))));
    this.fill(side(0)?, side(1)?, call.scalar(2, Int)?, may_overlap).map(|()| Scalars::new())
}

fn count_half_of_lanes(b: &mut Builder, mask: Value, first_lane: u32, sum: Value) -> Value {
    let mask = b.zext_or_trunc(mask, Type::I64);
    let mask = b.shl_imm(mask, first_lane);
    let count = b.count_lanes_below(mask);
    b.iadd(count, sum)
}

fn discard_unless(this: &mut Importer, call: &Call, op: Op) -> Result<Scalars> {
    let condition = this.b.not(call.scalar(0, BOOL)?);
    this.discard(op, condition)
}
