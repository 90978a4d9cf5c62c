//! Writes a `.lgc` shader of 64 invocations, runs it, and compares what each computed with what the host expects.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use lgc::ir::Type;
use lgc::state::{Descriptor as LayoutEntry, DescriptorKind, Layout, Node, NodeKind, PipelineState};
use lgc::{ApiStage, Dwords};
use lgc9::{Input, Pipeline};
use lgc9_sim::{Bindings, Buffer, Descriptor, Device, Draw, Topology};
use lgc9_tests::{BACKENDS, Gpu, lgc_module};

pub const LANES: u32 = 64;
/// A fragment kernel covers a square of this side. Its lane is `y * SIDE + x`.
pub const SIDE: u32 = 8;
/// Each lane has this many bytes for each input and each result.
const CELL_BYTES: usize = 32;
const ROW_BYTES: usize = CELL_BYTES * LANES as usize;
const INPUT_BINDING: u32 = 0;
const RESULT_BINDING: u32 = 1;

/// A number for each lane.
pub type OfLane = fn(u32) -> u32;

/// An operand. It displays with its type, as a call takes it.
#[derive(Clone)]
pub struct Operand {
    pub ty: Type,
    pub width: usize,
    pub name: String,
}

pub fn type_name(ty: Type, width: usize) -> String {
    let scalar = match ty {
        Type::F16 => "half".into(),
        Type::F32 => "float".into(),
        Type::F64 => "double".into(),
        _ => format!("i{}", ty.bits()),
    };
    if width == 1 { scalar } else { format!("<{width} x {scalar}>") }
}

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", type_name(self.ty, self.width), self.name)
    }
}

/// The bits of numbers in a type.
pub fn encode<T: Into<f64>>(ty: Type, numbers: impl IntoIterator<Item = T>) -> Vec<u64> {
    let bits = |number: f64| if ty.is_float() { ty.encode_float(number) } else { number as i64 as u64 & ty.mask() };
    numbers.into_iter().map(|number| bits(number.into())).collect()
}

/// Well-mixed bits that depend on nothing but the arguments.
pub fn noise(lane: u32, salt: u32) -> u64 {
    let mixed = (u64::from(lane) << 32 | u64::from(salt)).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9).rotate_left(23)
}

struct Expectation {
    label: String,
    ty: Type,
    tolerance: f64,
    /// By lane. An empty one is not checked.
    values: Vec<Vec<u64>>,
}

pub struct Kernel {
    pub device: Device,
    pub state: PipelineState,
    pub draw: Draw,
    /// Module-level text, such as shared variables.
    pub globals: String,
    /// The lanes that are checked.
    pub lanes: u64,
    stage: ApiStage,
    bindings: Bindings,
    table: Vec<Node>,
    body: String,
    declarations: BTreeSet<String>,
    inputs: Vec<u8>,
    expectations: Vec<Expectation>,
    values: usize,
}

impl Kernel {
    /// The body can name its invocation as `%lane`.
    pub fn new(stage: ApiStage) -> Self {
        let mut kernel = Self {
            device: Device::default(),
            state: PipelineState::default(),
            draw: Draw { count: 3, framebuffer_size: [SIDE; 2], ..Draw::default() },
            globals: String::new(),
            lanes: u64::MAX,
            stage,
            bindings: Bindings::default(),
            table: Vec::new(),
            body: String::new(),
            declarations: BTreeSet::new(),
            inputs: Vec::new(),
            expectations: Vec::new(),
            values: 0,
        };
        kernel.state.compute.workgroup_size = [LANES, 1, 1];
        kernel.state.input_assembly.topology = lgc::state::Topology::TriangleList;
        match stage {
            ApiStage::Fragment => {
                let at = kernel.built_in(Type::F32, 4, 15);
                let at = kernel.inst(Type::I32, 4, format!("fptoui {at} to <4 x i32>"));
                kernel.line(format!("%x = extractelement {at}, i32 0\n%y = extractelement {at}, i32 1"));
                kernel.line(format!("%row = mul i32 %y, {SIDE}\n%lane = add i32 %row, %x"));
            }
            ApiStage::Vertex => {
                kernel.draw = Draw { topology: Topology::PointList, count: LANES, ..kernel.draw };
                kernel.state.input_assembly.topology = lgc::state::Topology::PointList;
                let position = "<4 x float> <float 0.0, float 0.0, float 0.0, float 1.0>";
                kernel.effect("write.builtin.output", format!("{position}, i32 0, i32 0, i32 undef, i32 undef"));
                let index = kernel.built_in(Type::I32, 1, 42);
                kernel.line(format!("%lane = add {index}, 0"));
            }
            _ => {
                let index = kernel.built_in(Type::I32, 1, 29);
                kernel.line(format!("%lane = add {index}, 0"));
            }
        }
        kernel.line(format!("%cell = mul i32 %lane, {CELL_BYTES}"));
        for (name, binding) in [("inputs", INPUT_BINDING), ("results", RESULT_BINDING)] {
            kernel.bind(DescriptorKind::Buffer, [Descriptor::Null]);
            let buffer = kernel.buffer(binding, "i32 0", false);
            kernel.line(format!("%{name} = getelementptr i8, {buffer}, i32 %cell"));
        }
        kernel
    }

    pub fn compute() -> Self {
        Self::new(ApiStage::Compute)
    }

    /// A fragment kernel whose frame buffer ends inside quads, so that the last row and column have helpers beside them.
    pub fn with_helpers() -> Self {
        let mut kernel = Self::new(ApiStage::Fragment);
        kernel.draw.framebuffer_size = [SIDE - 1; 2];
        kernel.lanes = 0x007f_7f7f_7f7f_7f7f;
        kernel
    }

    /// What follows runs only in these lanes.
    pub fn only_in(&mut self, lanes: u64) {
        let is_in = self.input(Type::Bool, |lane| vec![lanes >> lane & 1]);
        self.line(format!("br {is_in}, label %inside, label %outside\noutside:\nret void\ninside:"));
        self.lanes = lanes;
    }

    pub fn line(&mut self, text: impl fmt::Display) {
        writeln!(self.body, "{text}").unwrap();
    }

    /// Adds an instruction, and gives its name.
    pub fn define(&mut self, text: impl fmt::Display) -> String {
        self.values += 1;
        let name = format!("%v{}", self.values);
        self.line(format!("{name} = {text}"));
        name
    }

    pub fn inst(&mut self, ty: Type, width: usize, text: impl fmt::Display) -> Operand {
        Operand { ty, width, name: self.define(text) }
    }

    fn call_text(&mut self, result: &str, operation: &str, arguments: impl fmt::Display) -> String {
        let suffix = match result {
            "void" => String::new(),
            _ if result.starts_with("ptr") => format!(".p{}", &result[14..15]),
            _ => format!(".{}", mangle(result)),
        };
        self.declarations.insert(format!("declare {result} @lgc.create.{operation}{suffix}(...)\n"));
        format!("call {result} (...) @lgc.create.{operation}{suffix}({arguments})")
    }

    /// Calls `lgc.create.OPERATION` for a result of any type, and gives that as an operand's text.
    pub fn call_as(&mut self, result: &str, operation: &str, arguments: impl fmt::Display) -> String {
        let call = self.call_text(result, operation, arguments);
        format!("{result} {}", self.define(call))
    }

    pub fn call(&mut self, ty: Type, width: usize, operation: &str, arguments: impl fmt::Display) -> Operand {
        let call = self.call_text(&type_name(ty, width), operation, arguments);
        self.inst(ty, width, call)
    }

    pub fn effect(&mut self, operation: &str, arguments: impl fmt::Display) {
        let call = self.call_text("void", operation, arguments);
        self.line(call);
    }

    pub fn built_in(&mut self, ty: Type, width: usize, id: u32) -> Operand {
        self.call(ty, width, "read.builtin.input", format!("i32 {id}, i32 0, i32 undef, i32 undef"))
    }

    pub fn component(&mut self, vector: &Operand, index: usize) -> Operand {
        self.inst(vector.ty, 1, format!("extractelement {vector}, i32 {index}"))
    }

    /// Adds a binding to set 0, and gives its number.
    pub fn bind(&mut self, kind: DescriptorKind, elements: impl IntoIterator<Item = Descriptor>) -> u32 {
        let binding = self.table.len() as u32;
        let mut size = Dwords(0);
        for (element, descriptor) in (0..).zip(elements) {
            self.bindings.bind(0, binding, element, descriptor);
            size += kind.size();
        }
        let offset = self.table.iter().map(|node| node.size).sum();
        self.table.push(Node { offset, size, kind: NodeKind::Descriptor(LayoutEntry::new(kind, 0, binding)) });
        binding
    }

    /// A pointer to an element of an array of buffers.
    pub fn buffer(&mut self, binding: u32, index: impl fmt::Display, non_uniform: bool) -> String {
        let flags = 2 | u32::from(non_uniform);
        self.call_as("ptr addrspace(7)", "load.buffer.desc", format!("i32 0, i32 {binding}, {index}, i32 {flags}"))
    }

    /// The words of an element of an array of descriptors.
    pub fn descriptor_at(&mut self, kind: DescriptorKind, binding: u32, index: impl fmt::Display) -> Operand {
        let number = match kind {
            DescriptorKind::Resource => 1,
            DescriptorKind::Sampler => 2,
            DescriptorKind::TexelBuffer => 4,
            _ => 5,
        };
        let place = format!("i32 {number}, i32 0, i32 {binding}");
        let base = self.call_as("ptr addrspace(4)", "get.desc.ptr", &place);
        let stride = self.call(Type::I32, 1, "get.desc.stride", &place);
        let offset = self.inst(Type::I32, 1, format!("mul {index}, {}", stride.name));
        let address = self.define(format!("getelementptr i8, {base}, {offset}"));
        let width = kind.size().0 as usize;
        self.inst(Type::I32, width, format!("load <{width} x i32>, ptr addrspace(4) {address}, align 16"))
    }

    pub fn descriptor(&mut self, kind: DescriptorKind, descriptor: Descriptor) -> Operand {
        let binding = self.bind(kind, [descriptor]);
        self.descriptor_at(kind, binding, "i32 0")
    }

    /// A value that the compiler cannot know, from the bits of each lane's components.
    pub fn input(&mut self, ty: Type, bits: impl Fn(u32) -> Vec<u64>) -> Operand {
        let (stored, width) = (if ty == Type::Bool { Type::I8 } else { ty }, bits(0).len());
        let address = self.define(format!("getelementptr i8, ptr addrspace(7) %inputs, i32 {}", self.inputs.len()));
        for lane in 0..LANES {
            let mut cell = to_bytes(stored, &bits(lane));
            cell.resize(CELL_BYTES, 0);
            self.inputs.extend(cell);
        }
        let loaded = self.inst(
            stored,
            width,
            format!("load {}, ptr addrspace(7) {address}, align 16", type_name(stored, width)),
        );
        if ty == Type::Bool {
            self.inst(ty, width, format!("trunc {loaded} to {}", type_name(ty, width)))
        } else {
            loaded
        }
    }

    pub fn numbers<T: Into<f64>, I: IntoIterator<Item = T>>(
        &mut self,
        ty: Type,
        numbers: impl Fn(u32) -> I,
    ) -> Operand {
        self.input(ty, |lane| encode(ty, numbers(lane)))
    }

    /// A lane for which `bits` gives nothing is not checked.
    pub fn expect(&mut self, label: impl fmt::Display, value: &Operand, bits: impl Fn(u32) -> Vec<u64>) {
        let Operand { ty, width, .. } = *value;
        let stored = if ty == Type::Bool {
            self.inst(Type::I8, width, format!("zext {value} to {}", type_name(Type::I8, width)))
        } else {
            value.clone()
        };
        let offset = self.expectations.len() * ROW_BYTES;
        let address = self.define(format!("getelementptr i8, ptr addrspace(7) %results, i32 {offset}"));
        self.line(format!("store {stored}, ptr addrspace(7) {address}, align 16"));
        let values = (0..LANES).map(|lane| if self.lanes >> lane & 1 != 0 { bits(lane) } else { Vec::new() }).collect();
        self.expectations.push(Expectation { label: label.to_string(), ty, tolerance: 0.0, values });
    }

    pub fn expect_numbers<T: Into<f64>, I: IntoIterator<Item = T>>(
        &mut self,
        label: impl fmt::Display,
        value: &Operand,
        numbers: impl Fn(u32) -> I,
    ) {
        self.expect(label, value, |lane| encode(value.ty, numbers(lane)));
    }

    /// Lets the floats of the last expectation be off by this much.
    pub fn within(&mut self, tolerance: f64) {
        self.expectations.last_mut().unwrap().tolerance = tolerance;
    }

    pub fn run(self) {
        self.run_and(|_| ());
    }

    /// Runs the kernel with each back end, whole and linked from parts. `inspect` sees the memory after each run.
    pub fn run_and(mut self, inspect: impl Fn(&Device)) {
        let table = Node { offset: Dwords(0), size: Dwords(1), kind: NodeKind::Table(self.table.clone()) };
        let kind = NodeKind::VertexBufferTable { table_size: Dwords(4 * self.draw.vertex_buffers.len() as u32) };
        self.state.layout = Some(Layout { nodes: vec![table, Node { offset: Dwords(1), size: Dwords(1), kind }] });
        let results = vec![0xa5; ROW_BYTES * self.expectations.len().max(1)];
        self.inputs.extend([0; CELL_BYTES]);
        let [inputs, results] = [&self.inputs, &results].map(|bytes| self.device.create_buffer(bytes).unwrap());
        self.bindings.bind(0, INPUT_BINDING, 0, Descriptor::Buffer(inputs));
        self.bindings.bind(0, RESULT_BINDING, 0, Descriptor::Buffer(results));

        let pipeline =
            Pipeline { shaders: lgc_module(&self.module()).read().unwrap().shaders, state: self.state.clone() };
        for (&backend, in_parts) in BACKENDS.iter().flat_map(|backend| [(backend, false), (backend, true)]) {
            let (way, gpu) = (format!("{backend}, in parts: {in_parts}"), Gpu::new(backend));
            let binary = match in_parts {
                // Only graphics has glue, so only there does a link change much.
                true if self.stage == ApiStage::Compute => continue,
                true => gpu.compiler.compile_and_link(pipeline.clone()),
                false => gpu.compiler.compile_pipeline(pipeline.clone()),
            };
            let pipeline = gpu.load(binary.unwrap_or_else(|error| panic!("{way}: {error}")), &self.state).pipeline;
            let mut device = self.device.clone();
            let outcome = match self.stage {
                ApiStage::Compute => device.dispatch(&pipeline, &self.bindings, [1; 3]),
                _ => device.draw(&pipeline, &self.bindings, &self.draw).map(drop),
            };
            outcome.unwrap_or_else(|error| panic!("{way}: {error}"));
            let wrong = self.mismatches(&device, results);
            assert!(wrong.is_empty(), "{way}:\n{}", wrong.join("\n"));
            inspect(&device);
        }
    }

    fn module(&self) -> String {
        let mut declarations = self.declarations.clone();
        let entry = |stage: ApiStage, number: u32, body: &str| {
            let name = stage.abbreviation();
            format!(
                "define dllexport void @lgc.shader.{name}.main() !lgc.shaderstage !{{i32 {number}}} {{\n{body}ret void\n}}\n"
            )
        };
        let shaders = match self.stage {
            ApiStage::Vertex => entry(self.stage, 1, &self.body),
            ApiStage::Fragment => {
                declarations.insert("declare i32 @lgc.create.read.builtin.input.i32(...)\n".into());
                declarations.insert("declare void @lgc.create.write.builtin.output(...)\n".into());
                entry(ApiStage::Vertex, 1, COVERING_TRIANGLE) + &entry(self.stage, 6, &self.body)
            }
            _ => entry(self.stage, 7, &self.body),
        };
        format!("{}\n{shaders}{}", self.globals, declarations.into_iter().collect::<String>())
    }

    /// The first wrong lane of each expectation.
    fn mismatches(&self, device: &Device, results: Buffer) -> Vec<String> {
        let rows = device.bytes(results).unwrap().chunks(ROW_BYTES);
        let check = |(Expectation { label, ty, tolerance, values }, row): (&Expectation, &[u8])| {
            assert!(values.iter().any(|lane| !lane.is_empty()), "{label} checks no lane");
            values.iter().zip(row.chunks(CELL_BYTES)).enumerate().find_map(|(lane, (expected, cell))| {
                let found = &from_bytes(*ty, cell)[..expected.len()];
                let is_near =
                    |a: u64, b: u64| ty.is_float() && (ty.decode_float(a) - ty.decode_float(b)).abs() <= *tolerance;
                let show = |bits: &[u64]| match ty.is_float() {
                    true => format!("{:?}", bits.iter().map(|&bits| ty.decode_float(bits)).collect::<Vec<_>>()),
                    false => format!("{bits:x?}"),
                };
                let agrees = expected.iter().zip(found).all(|(&a, &b)| a == b || is_near(a, b));
                (!agrees).then(|| format!("{label}, lane {lane}: expected {}, found {}", show(expected), show(found)))
            })
        };
        self.expectations.iter().zip(rows).filter_map(check).collect()
    }
}

pub fn to_bytes(ty: Type, values: &[u64]) -> Vec<u8> {
    values.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(ty.bytes().0 as usize)).collect()
}

pub fn from_bytes(ty: Type, bytes: &[u8]) -> Vec<u64> {
    let value = |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    bytes.chunks(ty.bytes().0 as usize).map(value).collect()
}

/// A type as the suffix of a function's name.
fn mangle(ty: &str) -> String {
    let words = [
        ("{ ", "s["),
        (" }", "]"),
        ("<", "v"),
        (" x ", ""),
        (">", ""),
        (", ", ","),
        ("half", "f16"),
        ("float", "f32"),
        ("double", "f64"),
    ];
    let mangled = words.iter().fold(ty.to_owned(), |text, (from, to)| text.replace(from, to));
    mangled.replace(['[', ']', ','], "_")
}

const COVERING_TRIANGLE: &str = "
%index = call i32 (...) @lgc.create.read.builtin.input.i32(i32 42, i32 0, i32 undef, i32 undef)
%x = extractelement <3 x float> <float -1.0, float 3.0, float -1.0>, i32 %index
%y = extractelement <3 x float> <float -1.0, float -1.0, float 3.0>, i32 %index
%with.x = insertelement <4 x float> <float 0.0, float 0.0, float 0.0, float 1.0>, float %x, i32 0
%position = insertelement <4 x float> %with.x, float %y, i32 1
call void (...) @lgc.create.write.builtin.output(<4 x float> %position, i32 0, i32 0, i32 undef, i32 undef)
";

#[test]
#[should_panic(expected = "the last lane, lane 63: expected [0.0], found [63.0]")]
fn one_wrong_lane_fails_a_kernel() {
    let mut k = Kernel::compute();
    let value = k.numbers(Type::F32, |lane| [lane]);
    k.expect_numbers("the last lane", &value, |lane| [lane % 63]);
    k.run();
}
