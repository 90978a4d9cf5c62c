//! Conversions between types.

use super::Source::{Among, Bits, Given, Range};
use super::integer::unsigned;
use super::*;

/// LLPC's numbers for rounding to nearest, down, up and toward zero.
const ROUNDINGS: [u32; 4] = [1, 2, 3, 4];

/// Works from the two neighbours of `x`, so it shares no method with the compiler.
fn round(x: f64, ty: Type, rounding: u32) -> f64 {
    let nearest = ty.encode_float(x.abs());
    let inner = nearest - u64::from(ty.decode_float(nearest) > x.abs());
    let outer = nearest + u64::from(ty.decode_float(nearest) < x.abs());
    let bits = match (rounding, x < 0.0) {
        (1, _) => nearest,
        (2, true) | (3, false) => outer,
        _ => inner,
    };
    ty.decode_float(bits).copysign(x)
}

/// Values halfway between two halves, and just to either side.
fn near_ties(ty: Type, lane: usize, _: usize) -> u64 {
    let below = [0x3c00, 0x3c01, 0xc7ff, 0x0003, 0x7bfe][lane % 5];
    let tie = f64::midpoint(Type::F16.decode_float(below), Type::F16.decode_float(below + 1));
    ty.encode_float(tie) + (lane % 3) as u64 - 1
}

#[test]
fn narrowing_rounds_as_asked_in_any_float_mode() {
    const EDGES: &[f64] = &[0.0, 1.0, -65504.0, 65519.0, 65520.0, -1e6, 1e-9, -1e-9, f64::INFINITY, f64::NAN];
    // The default mode, then rounding toward zero.
    for float_mode in [[0; 6], [4, 0, 4, 0, 4, 0]] {
        let mut batch = Batch { float_mode, ..Batch::default() };
        for (from, to) in [(Type::F32, Type::F16), (Type::F64, Type::F16), (Type::F64, Type::F32)] {
            for (rounding, source) in ROUNDINGS
                .into_iter()
                .flat_map(|mode| [Range(-9.0, 9.0), Among(EDGES), Given(near_ties)].map(|source| (mode, source)))
            {
                let name = format!("fp.trunc.with.rounding, i32 {rounding}");
                batch.near(&name, scalar(to), &[(scalar(from), source)], EXACT, move |x| {
                    vec![round(x[0][0], to, rounding)]
                });
            }
        }
        for source in [Range(-9.0, 9.0), Range(-1e-4, 1e-4), Among(EDGES)] {
            batch.near("quantize.to.fp16", scalar(Type::F32), &[(scalar(Type::F32), source)], EXACT, |x| {
                let half = round(x[0][0], Type::F16, 1);
                vec![if half.abs() < 2f64.powi(-14) { 0.0 } else { half }]
            });
        }
        batch.check();
    }
}

#[test]
fn casts_match_the_host() {
    let mut batch = Batch::default();
    let cast = |name: &str, from: Type, to: Type| format!("%r = {name} {} %a to {}", scalar(from), scalar(to));
    let pairs = |types: &[Type], others: &[Type]| -> Vec<_> {
        types.iter().flat_map(|&ty| others.iter().map(move |&other| (ty, other))).collect()
    };
    let integers = [&[Type::Bool], &INTEGERS[..]].concat();
    for (narrow, wide) in pairs(&integers, &integers).into_iter().filter(|(narrow, wide)| narrow < wide) {
        batch.exact(&cast("trunc", wide, narrow), scalar(narrow), &[(scalar(wide), Bits)], |x| x[0].clone());
        batch.exact(&cast("sext", narrow, wide), scalar(wide), &[(scalar(narrow), Bits)], |x| x[0].clone());
        batch.exact(&cast("zext", narrow, wide), scalar(wide), &[(scalar(narrow), Bits)], move |x| {
            vec![unsigned(x[0][0], narrow.bits())]
        });
    }
    for (narrow, wide) in pairs(&FLOATS, &FLOATS).into_iter().filter(|(narrow, wide)| narrow < wide) {
        for (name, from, to) in [("fpext", narrow, wide), ("fptrunc", wide, narrow)] {
            batch.near(&cast(name, from, to), scalar(to), &[(scalar(from), Range(-99.0, 99.0))], EXACT, |x| {
                x[0].clone()
            });
        }
    }
    for (integer, float) in pairs(&integers, &FLOATS) {
        let operand = [(scalar(integer), Bits)];
        batch.near(&cast("sitofp", integer, float), scalar(float), &operand, ulps(0.5), |x| x[0].clone());
        let span = 2f64.powi(integer.bits() as i32);
        let oracle = |x: &[Vec<u64>]| Expected::Near(vec![x[0][0] as f64], ulps(0.5));
        batch.add(&cast("uitofp", integer, float), scalar(float), &operand, Box::new(oracle));
        let limit = span.min(if float == Type::F16 { 6e4 } else { span }) * 0.99;
        for (name, source) in [("fptosi", Range(-limit / 2.0, limit / 2.0)), ("fptoui", Range(0.0, limit))] {
            batch.near(&cast(name, float, integer), scalar(integer), &[(scalar(float), source)], EXACT, |x| {
                x[0].clone()
            });
        }
    }
    batch.check();
}
