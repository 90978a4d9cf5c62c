//! Interpolates a fragment shader's inputs, and reads its built-ins.

use lgc::ir::{
    Access, Attribute, Axis, Binary, BufferAccess, BufferFormat, Builder, BuiltIn, Compare, Interpolation, Io, Op,
    ParameterVertex, PsInputs, Sampling, Shader, Slot, Symbol, Type, Value,
};
use lgc::{ApiStage, Result};
use pal_metadata::UserDataMapping;
use smallvec::SmallVec;

use super::items::unpack;
use super::system_values::SystemValues;
use super::wave::{Ring, Wave, sgpr, vgpr};
use crate::ops::subgroup::derivative;
use crate::plan::{Class, barycentrics_of, primitive_vertices, vertex_rotation};

/// Each entry of PAL's table of sample positions is four floats.
const SAMPLE_POSITION_BYTES: u32 = 16;
const MAX_SAMPLES: u32 = 16;

/// How the barycentrics that are linear on the screen change from pixel to pixel: i and j without perspective, and
/// i/w, j/w and 1/w with it. They are taken at the shader's start, since a branch may split the quad later.
#[derive(Default)]
pub(super) struct Slopes(Vec<(PsInputs, SmallVec<[[Value; 2]; 3]>)>);

impl Slopes {
    pub fn take(b: &mut Builder, wave: Wave, shader: &Shader) -> Self {
        let mut slopes = Self::default();
        for (_, inst) in shader.function.actions() {
            let Op::Input(io @ Io { sampling: Sampling::AtOffset | Sampling::AtSample, .. }) = inst.op else {
                continue;
            };
            let input = barycentrics_of(io, wave.plan.state);
            if wave.plan.fragment.inputs.contains(input) && slopes.of(input).is_empty() {
                let values = float_registers(b, wave, input);
                let slope = |value| [Axis::X, Axis::Y].map(|axis| derivative(b, value, axis, true, shader.stage));
                slopes.0.push((input, values.into_iter().map(slope).collect()));
            }
        }
        slopes
    }

    fn of(&self, input: PsInputs) -> &[[Value; 2]] {
        self.0.iter().find(|(other, _)| *other == input).map_or(&[], |(_, slopes)| slopes)
    }
}

pub(super) fn read(
    b: &mut Builder,
    system: SystemValues,
    slopes: &Slopes,
    io: Io,
    ty: Type,
    operands: &[Value],
) -> Result<Value> {
    use BuiltIn::*;
    let wave = system.wave;
    let class = Class::of(io.slot, io.interpolation, ty);
    if let Some(&attribute) = wave.plan.parameters.inputs.get(&(class, io.slot)) {
        return Ok(read_attribute(b, system, slopes, attribute, io, ty, operands));
    }
    let Slot::BuiltIn(built_in, element) = io.slot else { return Ok(b.constant(ty, 0)) };
    Ok(match built_in {
        FragCoord => frag_coord(b, wave, element),
        HelperInvocation => b.push(Op::IsHelper, Type::Bool, &[]),
        FrontFacing => {
            let face = register(b, wave, PsInputs::FRONT_FACE, 0);
            b.compare_imm(Compare::Ne, face, 0)
        }
        SampleId => sample_id(b, wave),
        SamplePosition => {
            let (sample, half) = (sample_id(b, wave), b.f32(0.5));
            let offset = sample_offset(b, system, sample)[usize::from(element.min(1))];
            b.fadd(offset, half)
        }
        SampleMask | FullyCovered => {
            let mut coverage = register(b, wave, PsInputs::SAMPLE_COVERAGE, 0);
            if built_in == SampleMask {
                let shades_samples =
                    if wave.plan.fragment.always_per_sample { b.bool(true) } else { has_sample_shading(b, system) };
                let (first, sample) = (b.u32(first_invocation_samples(wave)), sample_id(b, wave));
                let own = b.shl(first, sample);
                let own = b.and(coverage, own);
                coverage = b.select(shades_samples, own, coverage);
            }
            b.zext_or_trunc(coverage, ty)
        }
        BaryCoord | BaryCoordNoPerspKhr => {
            let weights = barycentrics(b, system, slopes, io, operands);
            vertex_weight(b, system, [weights[0], weights[1]], element.into())
        }
        BaryCoordNoPersp
        | BaryCoordNoPerspCentroid
        | BaryCoordNoPerspSample
        | BaryCoordSmooth
        | BaryCoordSmoothCentroid
        | BaryCoordSmoothSample
        | BaryCoordPullModel => {
            let at_own_place = Io { sampling: Sampling::Center, ..io };
            barycentrics(b, system, slopes, at_own_place, operands)
                .get(usize::from(element))
                .copied()
                .unwrap_or_default()
        }
        _ => system.read(b, built_in, element)?,
    })
}

fn register(b: &mut Builder, wave: Wave, input: PsInputs, index: u8) -> Value {
    vgpr(b, wave.plan.fragment.inputs.vgpr_of(input) + index)
}

fn float_registers(b: &mut Builder, wave: Wave, input: PsInputs) -> SmallVec<[Value; 3]> {
    let mut read = |index| {
        let bits = register(b, wave, input, index);
        b.bitcast(bits, Type::F32)
    };
    (0..input.vgprs()).map(&mut read).collect()
}

pub(super) fn frag_coord(b: &mut Builder, wave: Wave, axis: u8) -> Value {
    let value = float_registers(b, wave, PsInputs::from_bits_retain(PsInputs::POSITION_X.bits() << axis))[0];
    if axis == 3 { b.rcp(value) } else { value }
}

fn has_sample_shading(b: &mut Builder, system: SystemValues) -> Value {
    let flag =
        system.state_constant(b, Symbol::SampleShading, system.wave.plan.state.rasterizer.per_sample_shading.into());
    b.compare_imm(Compare::Ne, flag, 0)
}

fn sample_id(b: &mut Builder, wave: Wave) -> Value {
    let ancillary = register(b, wave, PsInputs::ANCILLARY, 0);
    b.bit_field(ancillary, 8, 4)
}

/// The number of samples, and the first one's entry in the table of positions.
fn sample_pattern(b: &mut Builder, system: SystemValues) -> (Value, Value) {
    let plan = system.wave.plan;
    if plan.extended.dynamic_samples {
        let both = system.wave.user(b, UserDataMapping::SAMPLE_INFO);
        return (b.bit_field(both, 0, 16), b.bit_field(both, 16, 16));
    }
    let count = system.state_constant(b, Symbol::SampleCount, plan.state.rasterizer.samples);
    (count, system.state_constant(b, Symbol::SamplePatternIndex, plan.state.rasterizer.sample_pattern_index))
}

/// The samples that a pixel's first invocation shades. Where there are fewer invocations than samples, they take turns.
fn first_invocation_samples(wave: Wave) -> u32 {
    match wave.plan.extended.shaded_samples {
        invocations @ 1.. if !wave.plan.usage[ApiStage::Fragment].reads(BuiltIn::SampleId) => {
            (0..MAX_SAMPLES).step_by(invocations as usize).map(|sample| 1 << sample).sum()
        }
        _ => 1,
    }
}

/// From the pixel's centre. A sample that does not exist is at the centre, which is the table's first entry.
fn sample_offset(b: &mut Builder, system: SystemValues, sample: Value) -> [Value; 2] {
    let (count, first) = sample_pattern(b, system);
    let (exists, entry, zero) = (b.compare(Compare::ULt, sample, count), b.iadd(first, sample), b.u32(0));
    let entry = b.select(exists, entry, zero);
    let operands =
        [system.wave.ring(b, Ring::SamplePositions), Value::NONE, b.imul_imm(entry, SAMPLE_POSITION_BYTES), zero];
    let offsets =
        b.push_wide(Op::BufferLoad(BufferAccess::new(BufferFormat::Raw, Access::INVARIANT)), Type::I32, 2, &operands);
    [0, 1].map(|axis| {
        let bits = b.extract(offsets, axis);
        b.bitcast(bits, Type::F32)
    })
}

/// I and j where the access asks for them; the pull model's three values for that built-in.
fn barycentrics(
    b: &mut Builder,
    system: SystemValues,
    slopes: &Slopes,
    io: Io,
    operands: &[Value],
) -> SmallVec<[Value; 3]> {
    let wave = system.wave;
    let input = barycentrics_of(io, wave.plan.state);
    let mut values = float_registers(b, wave, input);
    // With both enabled, the hardware skips the centroid of a fully covered quad, and says so in the primitive mask.
    let center = PsInputs::from_bits_retain(input.bits() >> 1);
    if input.intersects(PsInputs::PERSPECTIVE_CENTROID | PsInputs::LINEAR_CENTROID)
        && wave.plan.fragment.inputs.contains(center)
    {
        let mask = sgpr(b, wave.primitive_mask_sgpr());
        let (is_skipped, at_center) = (b.compare_imm(Compare::SLt, mask, 0), float_registers(b, wave, center));
        values =
            values.iter().zip(at_center).map(|(&centroid, center)| b.select(is_skipped, center, centroid)).collect();
    }
    let offset = match io.sampling {
        Sampling::Center
            if wave.plan.state.is_unlinked() && matches!(io.slot, Slot::BuiltIn(BuiltIn::PointCoord, _)) =>
        {
            let at_sample = barycentrics(b, system, slopes, Io { sampling: Sampling::Sample, ..io }, operands);
            let moves = has_sample_shading(b, system);
            return values.iter().zip(at_sample).map(|(&center, sample)| b.select(moves, sample, center)).collect();
        }
        Sampling::AtOffset => [operands[1], operands[2]],
        Sampling::AtSample if operands[1].is_some() => sample_offset(b, system, operands[1]),
        _ => return values,
    };
    for (value, slopes) in values.iter_mut().zip(slopes.of(input)) {
        for (&slope, distance) in slopes.iter().zip(offset) {
            let change = b.fmul(slope, distance);
            *value = b.fadd(*value, change);
        }
    }
    let [i, j, inverse_w] = *values else { return values };
    let w = b.rcp(inverse_w);
    SmallVec::from_slice(&[b.fmul(i, w), b.fmul(j, w)])
}

fn read_attribute(
    b: &mut Builder,
    system: SystemValues,
    slopes: &Slopes,
    attribute: Attribute,
    io: Io,
    ty: Type,
    operands: &[Value],
) -> Value {
    let wave = system.wave;
    let dword = match Class::of(io.slot, io.interpolation, ty) {
        Class::Interpolated | Class::InterpolatedHalves => {
            let (weights, mask) = (barycentrics(b, system, slopes, io, operands), sgpr(b, wave.primitive_mask_sgpr()));
            return b.push(Op::Interpolate(attribute), ty, &[weights[0], weights[1], mask]);
        }
        Class::Flat => read_parameter(b, wave, attribute, ParameterVertex::P0),
        Class::PerVertex => {
            let values = [ParameterVertex::P0, ParameterVertex::P10, ParameterVertex::P20]
                .map(|vertex| read_parameter(b, wave, attribute, vertex));
            let vertex = operands[1].present().filter(|&vertex| b.ty(vertex) == Type::I32).unwrap_or_else(|| b.u32(0));
            if io.interpolation == Interpolation::PerVertex {
                of_api_vertex(b, system, values, vertex)
            } else {
                choose(b, values, vertex)
            }
        }
    };
    unpack(b, dword, attribute.high_half, ty)
}

fn read_parameter(b: &mut Builder, wave: Wave, attribute: Attribute, vertex: ParameterVertex) -> Value {
    let mask = sgpr(b, wave.primitive_mask_sgpr());
    b.push(Op::ReadParameter(Attribute { high_half: false, ..attribute }, vertex), Type::I32, &[mask])
}

fn choose(b: &mut Builder, values: [Value; 3], index: Value) -> Value {
    (1..3).fold(values[0], |chosen, candidate: u8| {
        let is_candidate = b.compare_imm(Compare::Eq, index, candidate.into());
        b.select(is_candidate, values[usize::from(candidate)], chosen)
    })
}

/// Picks by the API's numbering from values in the hardware's vertex order.
fn of_api_vertex(b: &mut Builder, system: SystemValues, values: [Value; 3], vertex: Value) -> Value {
    let wave = system.wave;
    let [even, odd] = vertex_rotation(wave.plan.fragment.topology, wave.plan.state.rasterizer.provoking_vertex);
    let [even, odd] = [(Symbol::EvenRotation, even), (Symbol::OddRotation, odd)].map(|(symbol, rotation)| {
        let rotation = system.state_constant(b, symbol, rotation);
        let rotated = [0, 1, 2].map(|first| choose(b, [0, 1, 2].map(|step| values[(first + step) % 3]), rotation));
        choose(b, rotated, vertex)
    });
    let id = wave.plan.parameters.inputs.get(&(Class::Flat, Slot::BuiltIn(BuiltIn::PrimitiveId, 0)));
    let Some(&id) = id else { return even };
    let id = read_parameter(b, wave, id, ParameterVertex::P0);
    let is_odd = b.zext_or_trunc(id, Type::Bool);
    b.select(is_odd, odd, even)
}

/// One vertex's share of the fragment.
fn vertex_weight(b: &mut Builder, system: SystemValues, [i, j]: [Value; 2], vertex: u32) -> Value {
    let (zero, one, sum) = (b.f32(0.0), b.f32(1.0), b.fadd(i, j));
    let rest = b.binary(Binary::FSub, one, sum);
    let (point, line, triangle) = ([one, zero, zero], [rest, sum, zero], [rest, i, j]);
    let vertices = primitive_vertices(system.wave.plan.fragment.topology);
    let vertices = system.state_constant(b, Symbol::PrimitiveVertices, vertices);
    let last = b.iadd_imm(vertices, u32::MAX);
    let weights = [0, 1, 2].map(|index| choose(b, [point[index], line[index], triangle[index]], last));
    let vertex = b.u32(vertex);
    of_api_vertex(b, system, weights, vertex)
}
