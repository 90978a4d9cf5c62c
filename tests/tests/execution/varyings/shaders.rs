//! Builds the shaders of a modelled chain.

use lgc::ir::*;
use lgc::state::*;
use lgc::{ApiStage, Bytes, Dwords};

use super::model::{MODULUS, Scalar, Source, Stage, has_two_input_vertices};

/// Of the frame buffer. No id reaches it.
pub const WIDTH: u32 = 512;
/// The most reads of a stage.
pub const READS: u32 = 10;

/// Where a stage shows what it has read, in dwords.
pub fn shown_at(stage: usize, id: u32, read: usize) -> usize {
    (stage * WIDTH as usize + id as usize) * READS as usize + read
}

pub fn pipeline(chain: &[Stage]) -> lgc9::Pipeline {
    let buffer = Node {
        offset: Dwords(0),
        size: Dwords(4),
        kind: NodeKind::Descriptor(Descriptor::new(DescriptorKind::Buffer, 0, 0)),
    };
    let input = if chain[1].stage == ApiStage::Geometry { InputPrimitive::Lines } else { InputPrimitive::Points };
    let state = PipelineState {
        layout: Some(Layout { nodes: vec![buffer] }),
        input_assembly: InputAssemblyState { patch_control_points: 2, ..Default::default() },
        tessellation: TessellationMode { point_mode: true, output_vertices: 2, ..Default::default() },
        geometry: GeometryMode { input, max_vertices: 2, ..Default::default() },
        ..Default::default()
    };
    lgc9::Pipeline { shaders: (0..chain.len()).map(|at| shader(chain, at)).collect(), state }
}

fn shader(chain: &[Stage], at: usize) -> Shader {
    let mut b = Builder::new(FloatControls::default());
    let Stage { stage, reads, outputs } = &chain[at];
    let id = invocation_id(&mut b, *stage);
    let mut values = Vec::new();
    for (index, read) in reads.iter().enumerate() {
        let scalar = chain[at - 1].outputs[read.scalar];
        let mut varying = locate(&mut b, scalar, read.by_index, id);
        if *stage != ApiStage::Fragment && !scalar.per_patch {
            let vertex = if has_two_input_vertices(chain, at) { read.vertex } else { 0 };
            varying.vertex = if read.by_index { opaque(&mut b, vertex, id) } else { b.u32(vertex) };
        }
        let value = b.read_input(varying, scalar.ty);
        values.push(decode(&mut b, value));
        if read.shown {
            show(&mut b, shown_at(at, 0, index), id, values[index]);
        }
    }
    for emitted in 0..if *stage == ApiStage::Geometry { 2 } else { 1 } {
        let own_id = if *stage == ApiStage::Geometry { multiply_add(&mut b, id, 2, emitted) } else { id };
        outputs.iter().for_each(|&scalar| write(&mut b, *stage, scalar, own_id, &values));
        write_built_ins(&mut b, *stage, own_id);
    }
    Shader::new(*stage, b.finish())
}

fn multiply_add(b: &mut Builder, x: Value, factor: u32, term: u32) -> Value {
    let product = b.imul_imm(x, factor);
    b.iadd_imm(product, term)
}

/// A number that the compiler cannot know.
fn opaque(b: &mut Builder, number: u32, id: Value) -> Value {
    let zero = b.lshr_imm(id, 20);
    b.iadd_imm(zero, number)
}

fn built_in(built_in: BuiltIn, element: u8) -> Varying {
    Varying::new(Io::new(Slot::BuiltIn(built_in, element)))
}

fn invocation_id(b: &mut Builder, stage: ApiStage) -> Value {
    let x = match stage {
        ApiStage::Vertex => return b.built_in(BuiltIn::VertexIndex, 0),
        ApiStage::TessEval => return b.built_in(BuiltIn::PrimitiveId, 0),
        ApiStage::TessControl => {
            let (patch, invocation) = (b.built_in(BuiltIn::PrimitiveId, 0), b.built_in(BuiltIn::InvocationId, 0));
            let first = b.imul_imm(patch, 2);
            return b.iadd(first, invocation);
        }
        ApiStage::Geometry => {
            let first = Varying { vertex: b.u32(0), ..built_in(BuiltIn::Position, 0) };
            let (x, half) = (b.read_input(first, Type::F32), b.f32(WIDTH as f32 / 2.0));
            b.ternary(Ternary::Fma, x, half, half)
        }
        _ => b.built_in(BuiltIn::FragCoord, 0),
    };
    b.convert(Convert::FloatToUnsigned, x, Type::I32)
}

fn locate(b: &mut Builder, scalar: Scalar, by_index: bool, id: Value) -> Varying {
    let interpolation = if scalar.flat { Interpolation::Flat } else { Interpolation::Smooth };
    let first = Varying::new(Io { interpolation, ..Io::new(Slot::Generic(scalar.slot as u16)) });
    let element = if by_index { opaque(b, scalar.element, id) } else { b.u32(scalar.element) };
    b.index_varying(first, element, 4, scalar.elements)
}

fn encode(b: &mut Builder, number: Value, ty: Type) -> Value {
    match ty {
        Type::I64 => {
            let high = b.iadd_imm(number, 1);
            b.concat(number, high)
        }
        _ if ty.is_float() => b.convert(Convert::UnsignedToFloat, number, ty),
        _ => b.zext_or_trunc(number, ty),
    }
}

fn decode(b: &mut Builder, value: Value) -> Value {
    match b.ty(value) {
        Type::I64 => {
            let [low, high] = b.split(value);
            let sum = b.iadd(low, high);
            b.lshr_imm(sum, 1)
        }
        ty if ty.is_float() => b.convert(Convert::FloatToUnsigned, value, Type::I32),
        _ => b.zext_or_trunc(value, Type::I32),
    }
}

fn show(b: &mut Builder, first_dword: usize, id: Value, value: Value) {
    let (binding, zero) = (Binding { set: 0, binding: 0 }, b.u32(0));
    let buffer =
        b.push_wide(Op::BufferDescriptor { binding, non_uniform: false, written: true }, Type::I32, 4, &[zero]);
    let offset = multiply_add(b, id, 4 * READS, 4 * first_dword as u32);
    b.store(Memory::new(Space::Buffer, Bytes(4)), buffer, offset, value);
}

fn write(b: &mut Builder, stage: ApiStage, scalar: Scalar, id: Value, reads: &[Value]) {
    let number = match scalar.source {
        Source::Constant(number) => b.u32(number),
        Source::Read(index) => b.iadd_imm(reads[index], 1),
        Source::Own(factor) => {
            let owner = b.lshr_imm(id, scalar.per_patch.into());
            b.imul_imm(owner, factor)
        }
    };
    let number = b.binary_imm(Binary::URem, number, MODULUS.into());
    let (value, mut varying) = (encode(b, number, scalar.ty), locate(b, scalar, scalar.written_by_index, id));
    if stage == ApiStage::TessControl && !scalar.per_patch {
        varying.vertex = b.built_in(BuiltIn::InvocationId, 0);
    }
    b.write_output(varying, value);
}

/// Each vertex is a point on the pixel of its id.
fn write_built_ins(b: &mut Builder, stage: ApiStage, id: Value) {
    let (zero, one) = (b.f32(0.0), b.f32(1.0));
    match stage {
        ApiStage::Fragment => {}
        ApiStage::TessControl => {
            (0..3).for_each(|level| b.write_output(built_in(BuiltIn::TessLevelOuter, level), one));
            b.write_output(built_in(BuiltIn::TessLevelInner, 0), one);
        }
        _ => {
            let pixel = b.convert(Convert::UnsignedToFloat, id, Type::F32);
            let (scale, start) = (b.f32(2.0 / WIDTH as f32), b.f32(1.0 / WIDTH as f32 - 1.0));
            let x = b.ternary(Ternary::Fma, pixel, scale, start);
            (0..)
                .zip([x, zero, zero, one])
                .for_each(|(axis, value)| b.write_output(built_in(BuiltIn::Position, axis), value));
            b.write_output(built_in(BuiltIn::PointSize, 0), one);
        }
    }
    if stage == ApiStage::Geometry {
        b.effect(Op::EmitVertex { stream: 0 }, &[]);
    }
}
