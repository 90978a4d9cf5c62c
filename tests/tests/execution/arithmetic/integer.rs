//! Integer arithmetic and bit operations.

use super::Source::{Among, Bits, Range};
use super::*;

pub fn unsigned(x: i128, bits: u32) -> i128 {
    x & ((1 << bits) - 1)
}

pub fn signed(x: i128, bits: u32) -> i128 {
    x << (128 - bits) >> (128 - bits)
}

/// Takes the size and two signed operands. `None` is an undefined result.
type Operation = fn(u32, i128, i128) -> Option<i128>;

fn signed_quotient(bits: u32, x: i128, y: i128) -> Option<i128> {
    x.checked_div(y).filter(|&quotient| quotient == signed(quotient, bits))
}

fn shift_count(bits: u32, count: i128) -> Option<i128> {
    Some(unsigned(count, bits)).filter(|&count| count < bits.into())
}

pub const INSTRUCTIONS: [(&str, Operation); 13] = [
    ("add", |_, x, y| Some(x + y)),
    ("sub", |_, x, y| Some(x - y)),
    ("mul", |_, x, y| Some(x * y)),
    ("udiv", |bits, x, y| unsigned(x, bits).checked_div(unsigned(y, bits))),
    ("urem", |bits, x, y| unsigned(x, bits).checked_rem(unsigned(y, bits))),
    ("sdiv", signed_quotient),
    ("srem", |bits, x, y| signed_quotient(bits, x, y).map(|_| x % y)),
    ("and", |_, x, y| Some(x & y)),
    ("or", |_, x, y| Some(x | y)),
    ("xor", |_, x, y| Some(x ^ y)),
    ("shl", |bits, x, y| Some(x << shift_count(bits, y)?)),
    ("lshr", |bits, x, y| Some(unsigned(x, bits) >> shift_count(bits, y)?)),
    ("ashr", |bits, x, y| Some(x >> shift_count(bits, y)?)),
];

pub const COMPARISONS: [(&str, Operation); 10] = [
    ("eq", |_, x, y| Some((x == y).into())),
    ("ne", |_, x, y| Some((x != y).into())),
    ("slt", |_, x, y| Some((x < y).into())),
    ("sle", |_, x, y| Some((x <= y).into())),
    ("sgt", |_, x, y| Some((x > y).into())),
    ("sge", |_, x, y| Some((x >= y).into())),
    ("ult", |_, x, y| Some(((x as u128) < y as u128).into())),
    ("ule", |_, x, y| Some((x as u128 <= y as u128).into())),
    ("ugt", |_, x, y| Some((x as u128 > y as u128).into())),
    ("uge", |_, x, y| Some((x as u128 >= y as u128).into())),
];

/// Shift counts that are mostly in range.
pub fn second_operand(instruction: &str, bits: u32) -> Source {
    if instruction.contains("sh") { Range(0.0, bits.into()) } else { Bits }
}

fn saturate(x: i128, bits: u32, is_signed: bool) -> i128 {
    if is_signed { x.clamp(-1 << (bits - 1), (1 << (bits - 1)) - 1) } else { x.clamp(0, (1 << bits) - 1) }
}

fn extend(x: i128, bits: u32, is_signed: bool) -> i128 {
    if is_signed { signed(x, bits) } else { unsigned(x, bits) }
}

const BINARY_CALLS: [(&str, Operation); 9] = [
    ("smod", |bits, x, y| signed_quotient(bits, x, y).map(|_| (x % y + y) % y)),
    ("llvm.smin", |_, x, y| Some(x.min(y))),
    ("llvm.smax", |_, x, y| Some(x.max(y))),
    ("llvm.umin", |bits, x, y| Some(unsigned(x, bits).min(unsigned(y, bits)))),
    ("llvm.umax", |bits, x, y| Some(unsigned(x, bits).max(unsigned(y, bits)))),
    ("llvm.sadd.sat", |bits, x, y| Some(saturate(x + y, bits, true))),
    ("llvm.ssub.sat", |bits, x, y| Some(saturate(x - y, bits, true))),
    ("llvm.uadd.sat", |bits, x, y| Some(saturate(unsigned(x, bits) + unsigned(y, bits), bits, false))),
    ("llvm.usub.sat", |bits, x, y| Some(saturate(unsigned(x, bits) - unsigned(y, bits), bits, false))),
];

type UnaryOperation = fn(u32, i128) -> i128;

const UNARY_CALLS: [(&str, UnaryOperation); 9] = [
    ("sabs", |_, x| x.abs()),
    ("ssign", |_, x| x.signum()),
    ("find.smsb", |_, x| x.max(!x).checked_ilog2().map_or(-1, i128::from)),
    ("llvm.abs, i1 false", |_, x| x.abs()),
    ("llvm.ctpop", |bits, x| unsigned(x, bits).count_ones().into()),
    ("llvm.cttz, i1 false", |bits, x| x.trailing_zeros().min(bits).into()),
    ("llvm.ctlz, i1 false", |bits, x| (unsigned(x, bits).leading_zeros() - (128 - bits)).into()),
    ("llvm.bitreverse", |bits, x| x.reverse_bits() >> (128 - bits)),
    ("llvm.bswap", |bits, x| x.swap_bytes() >> (128 - bits)),
];

impl Batch {
    fn binary(&mut self, code: &str, result: Type, ty: Type, second: Source, operation: Operation) {
        let operands = [(scalar(ty), Bits), (scalar(ty), second)];
        self.exact(code, scalar(result), &operands, move |x| {
            operation(ty.bits(), x[0][0], x[1][0]).into_iter().collect()
        });
    }

    fn overflow(&mut self, name: &str, ty: Type, operation: fn(i128, i128) -> Option<i128>) {
        let (is_signed, bits) = (name.starts_with('s'), ty.bits());
        let code = format!(
            "%pair = call {{{ty}, i1}} @llvm.{name}.with.overflow.{ty}({ty} %a, {ty} %b)
            %value = extractvalue {{{ty}, i1}} %pair, 0
            %flag = extractvalue {{{ty}, i1}} %pair, 1
            %wide = zext i1 %flag to {ty}
            %half = insertelement <2 x {ty}> poison, {ty} %value, i32 0
            %r = insertelement <2 x {ty}> %half, {ty} %wide, i32 1"
        );
        self.exact(&code, vector(ty, 2), &[(scalar(ty), Bits); 2], move |x| {
            let exact = operation(extend(x[0][0], bits, is_signed), extend(x[1][0], bits, is_signed));
            exact.map_or(Vec::new(), |exact| vec![exact, (exact != extend(exact, bits, is_signed)).into()])
        });
    }
}

#[test]
fn integer_operations_match_the_host() {
    for ty in INTEGERS {
        let (mut batch, shape, bits) = (Batch::default(), scalar(ty), ty.bits());
        for (name, operation) in INSTRUCTIONS {
            batch.binary(&format!("%r = {name} {ty} %a, %b"), ty, ty, second_operand(name, bits), operation);
            for constant in [4, 7] {
                let oracle = move |x: &[Vec<i128>]| operation(bits, x[0][0], constant).into_iter().collect();
                batch.exact(&format!("%r = {name} {ty} %a, {constant}"), shape, &[(shape, Bits)], oracle);
            }
        }
        for (name, operation) in COMPARISONS {
            batch.binary(&format!("%r = icmp {name} {ty} %a, %b"), Type::Bool, ty, Bits, operation);
        }
        for (name, operation) in BINARY_CALLS {
            batch.binary(name, ty, ty, Bits, operation);
        }
        for (name, operation) in UNARY_CALLS {
            batch.exact(name, shape, &[(shape, Bits)], move |x| vec![operation(bits, x[0][0])]);
        }
        batch.exact(&format!("smod, {ty} 8"), shape, &[(shape, Bits)], |x| vec![x[0][0].rem_euclid(8)]);
        for sign in ["s", "u"] {
            batch.overflow(&format!("{sign}add"), ty, i128::checked_add);
            batch.overflow(&format!("{sign}sub"), ty, i128::checked_sub);
            batch.overflow(&format!("{sign}mul"), ty, i128::checked_mul);
        }
        let joined =
            move |x: &[Vec<i128>]| (x[0][0] << bits | unsigned(x[1][0], bits), x[2][0].rem_euclid(bits.into()));
        batch.exact("llvm.fshl", shape, &[(shape, Bits); 3], move |x| vec![joined(x).0 << joined(x).1 >> bits]);
        batch.exact("llvm.fshr", shape, &[(shape, Bits); 3], move |x| vec![joined(x).0 >> joined(x).1]);
        batch.check();
    }
}

#[test]
fn bit_fields_may_be_empty_or_whole() {
    let mut batch = Batch::default();
    for ty in INTEGERS {
        let (shape, bits) = (vector(ty, 2), ty.bits());
        let part = Range(0.0, f64::from(bits / 2 + 1));
        for (offset, count) in [(part, part), (Among(&[0.0]), Among(&[0.0, 8.0, 16.0, 32.0, 64.0]))] {
            let (value, offset, count) = ((shape, Bits), (scalar(Type::I32), offset), (scalar(Type::I16), count));
            for is_signed in [false, true] {
                batch.exact(&format!("extract.bit.field, i1 {is_signed}"), shape, &[value, offset, count], move |x| {
                    let (offset, count) = (x[1][0], x[2][0] as u32);
                    let field = |value: &i128| if count == 0 { 0 } else { extend(value >> offset, count, is_signed) };
                    x[0].iter().filter(|_| count <= bits).map(field).collect()
                });
            }
            batch.exact("insert.bit.field", shape, &[value, value, offset, count], move |x| {
                let (offset, count) = (x[2][0], x[3][0] as u32);
                let mask = unsigned(-1, count) << offset;
                x[0].iter()
                    .zip(&x[1])
                    .filter(|_| count <= bits)
                    .map(|(base, insert)| base & !mask | insert << offset & mask)
                    .collect()
            });
        }
    }
    batch.check();
}

#[test]
fn dot_products_wrap_or_saturate() {
    let mut batch = Batch::default();
    for (ty, result) in
        INTEGERS.into_iter().flat_map(|ty| INTEGERS.map(|result| (ty, result))).filter(|(ty, result)| ty <= result)
    {
        for (flags, signs) in [(0, [false, false]), (1, [true, false]), (3, [true, true])] {
            let dot = move |x: &[Vec<i128>]| {
                let products = x[0]
                    .iter()
                    .zip(&x[1])
                    .map(|(&x, &y)| extend(x, ty.bits(), signs[0]).wrapping_mul(extend(y, ty.bits(), signs[1])));
                products.fold(0, i128::wrapping_add)
            };
            batch.exact(
                &format!("integer.dot.product, {result} 0, i32 {flags}"),
                scalar(result),
                &[(vector(ty, 3), Bits); 2],
                move |x| vec![dot(x)],
            );
            // Only the last addition may overflow.
            let small = |is_signed| (vector(ty, 4), Range(if is_signed { -5.0 } else { 0.0 }, 6.0));
            let operands = [small(signs[0]), small(signs[1]), (scalar(result), Bits)];
            batch.exact(&format!("integer.dot.product, i32 {flags}"), scalar(result), &operands, move |x| {
                vec![saturate(dot(x) + extend(x[2][0], result.bits(), signs[0]), result.bits(), signs[0])]
            });
        }
    }
    batch.check();
}

#[test]
fn division_is_exact_where_single_precision_is_not() {
    for ty in [Type::I32, Type::I64] {
        let mut batch = Batch::default();
        // Each dividend is one short of a multiple of its divisor, and nearly fills 24 bits.
        let divisor = Source::Given(|_, lane, _| 3 + lane as u64);
        let dividend = Source::Given(|_, lane, _| 0xff_ff00 / (3 + lane as u64) * (3 + lane as u64) - 1);
        for (name, operation) in
            INSTRUCTIONS.into_iter().filter(|(name, _)| name.contains("div") || name.contains("rem"))
        {
            let code = format!("%x = and {ty} %a, 16777215\n%y = and {ty} %b, 255\n%r = {name} {ty} %x, %y");
            batch.exact(&code, scalar(ty), &[(scalar(ty), dividend), (scalar(ty), divisor)], move |x| {
                operation(ty.bits(), x[0][0], x[1][0]).into_iter().collect()
            });
        }
        batch.check();
    }
}
