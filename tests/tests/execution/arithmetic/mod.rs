//! Runs `.lgc` arithmetic on the simulator, and compares it with what the host computes.
//!
//! A [`Batch`] puts many operations in one compute shader, and each lane gives them different operands.

mod conversion;
mod float;
mod geometry;
mod integer;
mod llvm_ir;

use std::collections::BTreeSet;
use std::fmt::{self, Write};
use std::ops::Range;

use lgc::ir::Type;
use lgc9::Backend;
use lgc9_sim::Descriptor;
use lgc9_tests::{BACKENDS, Gpu, lgc_module};

const LANES: usize = 64;
/// Uniform operands take a whole wave each, so there are fewer.
const UNIFORM_RUNS: usize = 8;
const FLOATS: [Type; 3] = [Type::F16, Type::F32, Type::F64];
const INTEGERS: [Type; 4] = [Type::I8, Type::I16, Type::I32, Type::I64];

/// A scalar, a vector or a matrix.
#[derive(Clone, Copy)]
struct Shape {
    ty: Type,
    rows: usize,
    columns: usize,
}

fn scalar(ty: Type) -> Shape {
    vector(ty, 1)
}

fn vector(ty: Type, rows: usize) -> Shape {
    Shape { ty, rows, columns: 1 }
}

impl Shape {
    fn column_bytes(self) -> usize {
        self.rows.next_power_of_two() * self.ty.bytes().0 as usize
    }

    fn stride_bytes(self) -> usize {
        self.columns * self.column_bytes()
    }

    /// The bytes of each scalar of one element of an array.
    fn places(self, element: usize) -> impl Iterator<Item = Range<usize>> {
        let size = self.ty.bytes().0 as usize;
        (0..self.rows * self.columns).map(move |index| {
            let start =
                element * self.stride_bytes() + index / self.rows * self.column_bytes() + index % self.rows * size;
            start..start + size
        })
    }

    fn suffix(self) -> String {
        format!("v{}{}", self.rows + 10 * self.columns, self.ty)
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self.ty {
            Type::Bool => "i1".to_owned(),
            Type::F16 => "half".to_owned(),
            Type::F32 => "float".to_owned(),
            Type::F64 => "double".to_owned(),
            ty => ty.to_string(),
        };
        match (self.rows, self.columns) {
            (1, 1) => write!(f, "{name}"),
            (rows, 1) => write!(f, "<{rows} x {name}>"),
            (rows, columns) => write!(f, "[{columns} x <{rows} x {name}>]"),
        }
    }
}

/// Where an operand's scalars come from.
#[derive(Clone, Copy)]
enum Source {
    /// Evenly spread floats, or integers.
    Range(f64, f64),
    /// Floats or integers from a list.
    Among(&'static [f64]),
    /// Integers of all magnitudes, with the extremes.
    Bits,
    /// The bits of each scalar, given the lane and the scalar's index.
    Given(fn(Type, usize, usize) -> u64),
}

impl Source {
    fn draw(self, ty: Type, lane: usize, index: usize, random: &mut fastrand::Rng) -> u64 {
        let encode = |value: f64| if ty.is_float() { ty.encode_float(value) } else { value as i64 as u64 };
        let extremes = [0, 1, u64::MAX, ty.sign_bit(), ty.sign_bit() - 1];
        ty.mask()
            & match self {
                Self::Range(low, high) => encode(low + random.f64() * (high - low)),
                Self::Among(values) => encode(values[random.usize(..values.len())]),
                Self::Bits if random.u8(..4) == 0 => extremes[random.usize(..extremes.len())],
                Self::Bits if random.bool() => random.u64(..),
                Self::Bits => (ty.signed(random.u64(..) & ty.mask()) >> random.u32(..ty.bits())) as u64,
                Self::Given(bits) => bits(ty, lane, index),
            }
    }
}

/// How far a float may be from the exact result: the larger of some units in its last place and an absolute error.
#[derive(Clone, Copy)]
struct Tolerance {
    ulps: f64,
    absolute: f64,
}

const EXACT: Tolerance = ulps(0.0);

const fn ulps(ulps: f64) -> Tolerance {
    Tolerance { ulps, absolute: 0.0 }
}

/// The gap between 1 and the next float.
fn epsilon(ty: Type) -> f64 {
    ty.decode_float(ty.encode_float(1.0) + 1) - 1.0
}

/// For sums that may cancel: some roundings of terms of about the size of 1.
fn roundings(ty: Type, count: f64) -> Tolerance {
    Tolerance { ulps: count, absolute: count * epsilon(ty) }
}

impl Tolerance {
    fn admits(self, ty: Type, bits: u64, exact: f64) -> bool {
        let (found, nearest) = (ty.decode_float(bits), ty.encode_float(exact.abs()));
        let ulp = ty.decode_float(nearest + 1) - ty.decode_float(nearest);
        found == ty.decode_float(ty.encode_float(exact))
            || (found.is_nan() && exact.is_nan())
            || (found - exact).abs() <= self.absolute.max(self.ulps * ulp)
    }
}

/// What the host expects. No scalars mean that the result is undefined.
enum Expected {
    Bits(Vec<u64>),
    Near(Vec<f64>, Tolerance),
}

type Oracle = Box<dyn Fn(&[Vec<u64>]) -> Expected>;

struct Case {
    /// Instructions that make `%r` from `%a`, `%b` and so on.
    body: String,
    result: Shape,
    operands: Vec<(Shape, Source)>,
    oracle: Oracle,
}

/// A case's operands for each lane, and where they and its results are.
struct Placed {
    operands: Vec<Vec<Vec<u64>>>,
    offsets: Vec<usize>,
    result_offset: usize,
}

#[derive(Default)]
struct Batch {
    cases: Vec<Case>,
    /// Globals, declarations and functions that the cases use.
    definitions: BTreeSet<String>,
    /// Fast-math flags for calls that give floats.
    flags: &'static str,
    /// The fields of `!llpc.shader.mode.CS`.
    float_mode: [u32; 6],
}

fn operand_list(operands: &[(Shape, Source)]) -> String {
    operands.iter().zip('a'..).map(|((shape, _), name)| format!("{shape} %{name}")).collect::<Vec<_>>().join(", ")
}

impl Batch {
    /// The text of a call with the case's operands. `name` may end with constant operands after a comma.
    fn call(&mut self, name: &str, result: Shape, operands: &[(Shape, Source)]) -> String {
        let (name, constants) = name.split_at(name.find(',').unwrap_or(name.len()));
        let name = if name.starts_with("llvm.") { name.to_owned() } else { format!("lgc.create.{name}") };
        let name = format!("{name}.{}", result.suffix());
        self.definitions.insert(format!("declare {result} @{name}(...)"));
        let flags = if result.ty.is_float() { self.flags } else { "" };
        format!("%r = call {flags} {result} (...) @{name}({}{constants})", operand_list(operands))
    }

    /// `code` is either instructions, or the name of an operation to [call](Self::call).
    fn add(&mut self, code: &str, result: Shape, operands: &[(Shape, Source)], oracle: Oracle) {
        let body = if code.contains("%r") { code.to_owned() } else { self.call(code, result, operands) };
        self.cases.push(Case { body, result, operands: operands.to_vec(), oracle });
    }

    /// A case whose result is known bit for bit. The oracle gets each operand sign-extended, if it is an integer.
    fn exact(
        &mut self,
        code: &str,
        result: Shape,
        operands: &[(Shape, Source)],
        oracle: impl Fn(&[Vec<i128>]) -> Vec<i128> + 'static,
    ) {
        let types: Vec<Type> = operands.iter().map(|(shape, _)| shape.ty).collect();
        let oracle = move |operands: &[Vec<u64>]| {
            let signed = operands
                .iter()
                .zip(&types)
                .map(|(scalars, ty)| scalars.iter().map(|&bits| ty.signed(bits).into()).collect());
            Expected::Bits(
                oracle(&signed.collect::<Vec<_>>()).into_iter().map(|value| value as u64 & result.ty.mask()).collect(),
            )
        };
        self.add(code, result, operands, Box::new(oracle));
    }

    /// A case whose oracle works on numbers.
    fn near(
        &mut self,
        code: &str,
        result: Shape,
        operands: &[(Shape, Source)],
        tolerance: Tolerance,
        oracle: impl Fn(&[Vec<f64>]) -> Vec<f64> + 'static,
    ) {
        let types: Vec<Type> = operands.iter().map(|(shape, _)| shape.ty).collect();
        let oracle = move |operands: &[Vec<u64>]| {
            let decode = |ty: Type, bits| if ty.is_float() { ty.decode_float(bits) } else { ty.signed(bits) as f64 };
            let numbers = operands
                .iter()
                .zip(&types)
                .map(|(scalars, &ty)| scalars.iter().map(|&bits| decode(ty, bits)).collect());
            match oracle(&numbers.collect::<Vec<_>>()) {
                numbers if result.ty.is_float() => Expected::Near(numbers, tolerance),
                numbers => {
                    Expected::Bits(numbers.iter().map(|&number| number as i128 as u64 & result.ty.mask()).collect())
                }
            }
        };
        self.add(code, result, operands, Box::new(oracle));
    }

    /// Draws the operands, and lays out the input buffer. It also gives the size of the output buffer.
    fn place(&self) -> (Vec<Placed>, Vec<u8>, usize) {
        let (mut input, mut output_bytes) = (Vec::new(), 0);
        let mut random = fastrand::Rng::with_seed(9);
        let place = |case: &Case| {
            let mut placed =
                Placed { operands: vec![Vec::new(); LANES], offsets: Vec::new(), result_offset: output_bytes };
            output_bytes += LANES * case.result.stride_bytes();
            for &(shape, source) in &case.operands {
                let start = input.len();
                placed.offsets.push(start);
                input.resize(start + LANES * shape.stride_bytes(), 0);
                for (lane, operands) in placed.operands.iter_mut().enumerate() {
                    let draw = |(index, place): (usize, Range<usize>)| {
                        let bits = source.draw(shape.ty, lane, index, &mut random);
                        input[start..][place.clone()].copy_from_slice(&bits.to_le_bytes()[..place.len()]);
                        bits
                    };
                    operands.push(shape.places(lane).enumerate().map(draw).collect());
                }
            }
            placed
        };
        (self.cases.iter().map(place).collect(), input, output_bytes)
    }

    /// With `is_uniform`, each workgroup is one invocation, so the compiler may use scalar instructions.
    fn module(&self, placed: &[Placed], is_uniform: bool) -> String {
        const BUFFER: &str = "ptr addrspace(7)";
        let (id, size) = if is_uniform { (26, 1) } else { (27, LANES) };
        let mut functions = self.definitions.iter().fold(String::new(), |text, line| text + line + "\n");
        let mut main = String::new();
        for (number, (case, placed)) in self.cases.iter().zip(placed).enumerate() {
            let (result, parameters) = (case.result, operand_list(&case.operands));
            writeln!(
                functions,
                "define internal {result} @case{number}({parameters}) {{\nentry:\n{}\nret {result} %r\n}}",
                case.body
            )
            .unwrap();
            let mut address = |name: char, buffer: &str, shape: Shape, offset: usize| {
                writeln!(main, "%{name}{number}.array = getelementptr i8, {BUFFER} %{buffer}, i32 {offset}").unwrap();
                writeln!(
                    main,
                    "%{name}{number}.place = getelementptr {shape}, {BUFFER} %{name}{number}.array, i32 %lane"
                )
                .unwrap();
                if buffer == "input" {
                    writeln!(main, "%{name}{number} = load {shape}, {BUFFER} %{name}{number}.place").unwrap();
                }
                format!("{shape} %{name}{number}")
            };
            let operands = case.operands.iter().zip(&placed.offsets).zip('a'..);
            let arguments: Vec<_> =
                operands.map(|(((shape, _), &offset), name)| address(name, "input", *shape, offset)).collect();
            let value = address('r', "output", result, placed.result_offset);
            writeln!(
                main,
                "%r{number} = call {result} @case{number}({})\nstore {value}, {BUFFER} %r{number}.place",
                arguments.join(", ")
            )
            .unwrap();
        }
        let float_mode = self.float_mode.map(|field| format!("i32 {field}")).join(", ");
        format!(
            "{functions}
            define dllexport void @main() !lgc.shaderstage !0 {{
              %lane = call i32 (...) @lgc.create.read.builtin.input.lane(i32 {id}, i32 0, i32 undef, i32 0)
              %input = call {BUFFER} (...) @lgc.create.load.buffer.desc(i32 0, i32 0, i32 0, i32 0)
              %output = call {BUFFER} (...) @lgc.create.load.buffer.desc(i32 0, i32 1, i32 0, i32 2)
              call ptr @llvm.invariant.start.p7(i64 -1, {BUFFER} %input)
              {main}
              ret void
            }}
            declare i32 @lgc.create.read.builtin.input.lane(...)
            declare {BUFFER} @lgc.create.load.buffer.desc(...)
            !llpc.compute.mode = !{{!1}}
            !llpc.shader.mode.CS = !{{!2}}
            !lgc.user.data.nodes = !{{!3, !4}}
            !0 = !{{i32 7}}
            !1 = !{{i32 {size}}}
            !2 = !{{{float_mode}}}
            !3 = !{{!\"DescriptorBuffer\", i32 0, i32 4, i32 0, i32 0, i32 4}}
            !4 = !{{!\"DescriptorBuffer\", i32 4, i32 4, i32 0, i32 1, i32 4}}"
        )
    }

    fn check(self) {
        let (placed, input, output_bytes) = self.place();
        let mut failures = Vec::new();
        for (is_uniform, groups, lanes) in [(false, 1, LANES), (true, UNIFORM_RUNS, UNIFORM_RUNS)] {
            let text = self.module(&placed, is_uniform);
            for &backend in BACKENDS {
                let output = execute(&text, backend, &input, output_bytes, groups as u32);
                for (case, placed) in self.cases.iter().zip(&placed) {
                    let failure = (0..lanes).find_map(|lane| case.failure(placed, &output, lane));
                    failures.extend(
                        failure.map(|failure| format!("{backend:?}, uniform {is_uniform}: {}\n  {failure}", case.body)),
                    );
                }
            }
        }
        assert!(failures.is_empty(), "{}", failures.join("\n"));
    }
}

impl Case {
    fn failure(&self, placed: &Placed, output: &[u8], lane: usize) -> Option<String> {
        let (ty, operands) = (self.result.ty, &placed.operands[lane]);
        let read = |place: Range<usize>| {
            output[placed.result_offset..][place].iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
        };
        let found: Vec<u64> = self.result.places(lane).map(read).collect();
        match (self.oracle)(operands) {
            Expected::Bits(bits) if bits.is_empty() || bits == found => None,
            Expected::Bits(bits) => Some(format!("operands {operands:x?}: expected {bits:x?}, found {found:x?}")),
            Expected::Near(exact, tolerance) => {
                let is_near = exact.len() == found.len()
                    && found.iter().zip(&exact).all(|(&bits, &exact)| tolerance.admits(ty, bits, exact));
                let found: Vec<f64> = found.iter().map(|&bits| ty.decode_float(bits)).collect();
                (!is_near && !exact.is_empty())
                    .then(|| format!("operands {operands:x?}: expected {exact:?}, found {found:?}"))
            }
        }
    }
}

fn execute(text: &str, backend: Backend, input: &[u8], output_bytes: usize, groups: u32) -> Vec<u8> {
    let mut gpu = Gpu::new(backend);
    let pipeline = gpu.compile(&lgc_module(text));
    let [input, output] = [input, &vec![0xcd; output_bytes]].map(|bytes| gpu.device.create_buffer(bytes).unwrap());
    gpu.bindings.bind(0, 0, 0, Descriptor::Buffer(input)).bind(0, 1, 0, Descriptor::Buffer(output));
    gpu.dispatch(&pipeline, [groups, 1, 1]);
    gpu.device.bytes(output).unwrap().to_vec()
}
