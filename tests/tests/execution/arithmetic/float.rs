//! Functions of scalar floats, held to Vulkan's precision or better.

use std::f64::consts::PI;

use super::Source::{Among, Range};
use super::*;

/// What LLPC's front end gives to an operation that is not `precise`.
pub const FAST: &str = "reassoc nnan nsz arcp contract afn";

const ANY: Source = Range(-8.0, 8.0);
const POSITIVE: Source = Range(0.01, 30.0);
const UNIT: Source = Range(-1.0, 1.0);
const HALVES: Source = Among(&[-2.5, -1.5, -0.5, -0.25, 0.0, 0.499755859375, 0.5, 1.5, 2.5, 3.75, 1001.5]);
const SPECIAL: Source = Among(&[f64::NEG_INFINITY, -3.0, -0.0, 0.0, 0.25, 2.0, f64::INFINITY, f64::NAN]);

impl Batch {
    /// A function of `N` scalars of its result's type.
    fn function<const N: usize>(
        &mut self,
        code: &str,
        ty: Type,
        sources: [Source; N],
        tolerance: Tolerance,
        oracle: fn([f64; N]) -> f64,
    ) {
        let oracle = move |operands: &[Vec<f64>]| vec![oracle(std::array::from_fn(|index| operands[index][0]))];
        self.near(code, scalar(ty), &sources.map(|source| (scalar(ty), source)), tolerance, oracle);
    }

    fn instruction(
        &mut self,
        name: &str,
        ty: Type,
        sources: [Source; 2],
        tolerance: Tolerance,
        oracle: fn([f64; 2]) -> f64,
    ) {
        self.function(&format!("%r = {name} {} {} %a, %b", self.flags, scalar(ty)), ty, sources, tolerance, oracle);
    }
}

fn median([x, y, z]: [f64; 3]) -> f64 {
    x.min(y).max(x.max(y).min(z))
}

fn add_common_functions(batch: &mut Batch, ty: Type) {
    batch.instruction("fadd", ty, [ANY; 2], ulps(0.5), |[x, y]| x + y);
    batch.instruction("fsub", ty, [ANY; 2], ulps(0.5), |[x, y]| x - y);
    batch.instruction("fmul", ty, [ANY; 2], ulps(0.5), |[x, y]| x * y);
    batch.instruction("fdiv", ty, [ANY, POSITIVE], ulps(2.5), |[x, y]| x / y);
    batch.function(&format!("%r = fdiv {} {} %a, 3.0", batch.flags, scalar(ty)), ty, [ANY], ulps(2.5), |[x]| x / 3.0);
    // No quotient is near a whole number, where either neighbour would be allowed.
    let (dividends, divisors) = (Among(&[-7.25, -0.25, 0.25, 3.25, 7.75]), Among(&[-1.5, 1.0, 2.5]));
    batch.instruction("frem", ty, [dividends, divisors], EXACT, |[x, y]| x % y);
    batch.function("fmod", ty, [dividends, divisors], EXACT, |[x, y]| x - y * (x / y).floor());
    batch.function("fma", ty, [ANY; 3], ulps(0.5), |[x, y, z]| x.mul_add(y, z));
    batch.function("llvm.fmuladd", ty, [UNIT; 3], roundings(ty, 1.0), |[x, y, z]| x * y + z);
    batch.function("llvm.fabs", ty, [ANY], EXACT, |[x]| x.abs());
    batch.function("llvm.floor", ty, [ANY], EXACT, |[x]| x.floor());
    batch.function("llvm.ceil", ty, [ANY], EXACT, |[x]| x.ceil());
    batch.function("llvm.trunc", ty, [ANY], EXACT, |[x]| x.trunc());
    batch.function("llvm.rint", ty, [HALVES], EXACT, |[x]| x.round_ties_even());
    batch.function("llvm.round", ty, [HALVES], EXACT, |[x]| x.round());
    batch.function("llvm.copysign", ty, [ANY; 2], EXACT, |[x, y]| x.copysign(y));
    batch.function("fract", ty, [ANY], ulps(1.0), |[x]| x - x.floor());
    batch.function("fsign", ty, [HALVES], EXACT, |[x]| if x == 0.0 { 0.0 } else { x.signum() });
    batch.function("fmin", ty, [ANY; 2], EXACT, |[x, y]| x.min(y));
    batch.function("fmax", ty, [ANY; 2], EXACT, |[x, y]| x.max(y));
    batch.function("fmin3", ty, [ANY; 3], EXACT, |[x, y, z]| x.min(y).min(z));
    batch.function("fmax3", ty, [ANY; 3], EXACT, |[x, y, z]| x.max(y).max(z));
    batch.function("fmid3", ty, [ANY; 3], EXACT, median);
    batch.function("fclamp", ty, [ANY, Range(-4.0, 0.0), Range(0.0, 4.0)], EXACT, median);
    batch.function("fmix", ty, [UNIT; 3], roundings(ty, 3.0), |[x, y, t]| x * (1.0 - t) + y * t);
    batch.function(
        "smooth.step",
        ty,
        [Range(-1.0, 0.0), Range(1.0, 2.0), Range(-2.0, 3.0)],
        roundings(ty, 6.0),
        |[low, high, x]| {
            let t = ((x - low) / (high - low)).clamp(0.0, 1.0);
            t * t * (3.0 - 2.0 * t)
        },
    );
    batch.function("sqrt", ty, [POSITIVE], ulps(1.5), |[x]| x.sqrt());
    batch.function("inverse.sqrt", ty, [POSITIVE], ulps(2.0), |[x]| x.sqrt().recip());
    let exponent = |x: f64| x.abs().log2().floor() + 1.0;
    let operand = [(scalar(ty), ANY)];
    let exponent_type = if ty == Type::F16 { Type::I16 } else { Type::I32 };
    batch.near("extract.significand", scalar(ty), &operand, EXACT, move |x| vec![x[0][0] / exponent(x[0][0]).exp2()]);
    batch.near("extract.exponent", scalar(exponent_type), &operand, EXACT, move |x| vec![exponent(x[0][0])]);
    for exponent_type in [Type::I16, Type::I32, Type::I64] {
        let operands = [(scalar(ty), POSITIVE), (scalar(exponent_type), Range(-6.0, 9.0))];
        batch.near("ldexp", scalar(ty), &operands, EXACT, |x| vec![x[0][0] * x[1][0].exp2()]);
    }
}

fn add_transcendental_functions(batch: &mut Batch, ty: Type) {
    // Vulkan asks no more of a double than of a float.
    let precision = if ty == Type::F64 { Type::F32 } else { ty };
    let scale = epsilon(precision) / epsilon(ty);
    let relative = |count: f64| ulps(count * scale);
    let loose = |count: f64| Tolerance { ulps: count * scale, ..roundings(precision, count) };
    let sine = Tolerance { ulps: 0.0, absolute: 2f64.powi(if ty == Type::F16 { -7 } else { -11 }) };
    let inverse = relative(if ty == Type::F16 { 1.0 } else { 400.0 });
    batch.function("llvm.sin", ty, [Range(-PI, PI)], sine, |[x]| x.sin());
    batch.function("llvm.cos", ty, [Range(-PI, PI)], sine, |[x]| x.cos());
    batch.function("tan", ty, [UNIT], loose(16.0), |[x]| x.tan());
    for source in [UNIT, Among(&[-1.0, -0.999, -1e-3, 0.0, 1e-4, 0.9995, 1.0])] {
        batch.function("asin", ty, [source], inverse, |[x]| x.asin());
        batch.function("acos", ty, [source], inverse, |[x]| x.acos());
    }
    for source in [ANY, Among(&[-6e4, -1.0, -1e-3, 0.0, 1.0, 500.0])] {
        batch.function("atan", ty, [source], inverse, |[x]| x.atan());
    }
    for source in [ANY, Among(&[-2.0, 0.0, 2.0, 700.0])] {
        batch.function("atan2", ty, [source; 2], inverse, |[y, x]| y.atan2(x));
    }
    batch.function("llvm.exp2", ty, [ANY], relative(3.0), |[x]| x.exp2());
    batch.function("exp", ty, [Range(-2.0, 2.0)], relative(3.0), |[x]| x.exp());
    batch.function("llvm.log2", ty, [POSITIVE], loose(3.0), |[x]| x.log2());
    batch.function("llvm.log10", ty, [POSITIVE], loose(3.0), |[x]| x.log10());
    batch.function("log", ty, [POSITIVE], loose(3.0), |[x]| x.ln());
    batch.function("power", ty, [Range(0.25, 4.0), Range(-2.0, 2.0)], relative(12.0), |[x, y]| x.powf(y));
    for power in [0.0, 0.5, 1.0, 2.0, 3.0, 4.0, 5.0] {
        let name = format!("power, {} {power:.1}", scalar(ty));
        batch.near(&name, scalar(ty), &[(scalar(ty), Range(0.5, 2.0))], relative(12.0), move |x| {
            vec![x[0][0].powf(power)]
        });
    }
    batch.function("sinh", ty, [Range(-3.0, 3.0)], loose(6.0), |[x]| x.sinh());
    batch.function("cosh", ty, [Range(-3.0, 3.0)], loose(6.0), |[x]| x.cosh());
    for source in [Range(-3.0, 3.0), Among(&[-1000.0, -50.0, 0.0, 50.0, 1000.0])] {
        batch.function("tanh", ty, [source], loose(4.0), |[x]| x.tanh());
        batch.function("asinh", ty, [source], loose(4.0), |[x]| x.asinh());
    }
    batch.function("acosh", ty, [Range(1.25, 900.0)], loose(4.0), |[x]| x.acosh());
    batch.function("atanh", ty, [Range(-0.9, 0.9)], loose(4.0), |[x]| x.atanh());
}

#[test]
fn functions_are_precise_with_and_without_fast_math() {
    for (ty, flags) in FLOATS.into_iter().flat_map(|ty| [(ty, ""), (ty, FAST)]) {
        let mut batch = Batch { flags, ..Batch::default() };
        add_common_functions(&mut batch, ty);
        add_transcendental_functions(&mut batch, ty);
        batch.check();
    }
}

#[test]
fn zeros_infinities_and_nans_survive_without_fast_math() {
    let mut batch = Batch::default();
    for ty in FLOATS {
        let (shape, operand) = (scalar(ty), (scalar(ty), SPECIAL));
        batch.instruction("fdiv", ty, [SPECIAL; 2], ulps(2.5), |[x, y]| x / y);
        batch.function("sqrt", ty, [SPECIAL], ulps(1.5), |[x]| x.sqrt());
        batch.function("inverse.sqrt", ty, [SPECIAL], ulps(2.0), |[x]| x.sqrt().recip());
        batch.function("fmin", ty, [SPECIAL; 2], EXACT, |[x, y]| x.min(y));
        batch.function("fmax", ty, [SPECIAL; 2], EXACT, |[x, y]| x.max(y));
        batch.function("llvm.minimum", ty, [SPECIAL; 2], EXACT, |[x, y]| {
            if x.is_nan() || y.is_nan() { f64::NAN } else { x.min(y) }
        });
        batch.function("llvm.round", ty, [SPECIAL], EXACT, |[x]| x.round());
        for (low, high) in [(0.0, 1.0), (-1.0, 1.0)] {
            let name = format!("fclamp, {shape} {low:.1}, {shape} {high:.1}");
            batch.near(&name, shape, &[operand], EXACT, move |x| vec![x[0][0].max(low).min(high)]);
        }
        batch.near("isnan", scalar(Type::Bool), &[operand], EXACT, |x| vec![x[0][0].is_nan().into()]);
        batch.near("isinf", scalar(Type::Bool), &[operand], EXACT, |x| vec![x[0][0].is_infinite().into()]);
        // A predicate's number has a bit for each outcome that makes it true: equal, greater, less, unordered.
        let predicates = "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true";
        for (number, predicate) in predicates.split(' ').enumerate() {
            batch.near(
                &format!("%r = fcmp {predicate} {shape} %a, %b"),
                scalar(Type::Bool),
                &[operand; 2],
                EXACT,
                move |x| {
                    let outcome =
                        x[0][0].partial_cmp(&x[1][0]).map_or(8, |order| [4, 1, 2][(order as isize + 1) as usize]);
                    vec![(number & outcome != 0).into()]
                },
            );
        }
    }
    batch.check();
}

#[test]
fn preserved_denormals_reach_transcendental_instructions() {
    let mut batch = Batch { float_mode: [0, 0, 0, 4, 0, 0], ..Batch::default() };
    let tiny = Among(&[1e-45, 3e-42, 1e-39, 2e-38, 1e-30]);
    batch.instruction("fdiv", Type::F32, [tiny; 2], ulps(2.5), |[x, y]| x / y);
    batch.function("sqrt", Type::F32, [tiny], ulps(1.5), |[x]| x.sqrt());
    batch.function("inverse.sqrt", Type::F32, [tiny], ulps(2.0), |[x]| x.sqrt().recip());
    batch.function("llvm.log2", Type::F32, [tiny], ulps(3.0), |[x]| x.log2());
    batch.check();
}
