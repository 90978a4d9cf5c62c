//! What the hardware gives a fragment shader, and what it takes from it.

use std::collections::BTreeMap;

use lgc::ApiStage;
use lgc::ir::{BuiltIn, Interpolation, Io, Op, PsInputs, Sampling, Shader, Slot, Type};
use lgc::state::{OutputPrimitive, PipelineState, ProvokingVertex, TessPrimitive, Topology};

use super::{Class, Usage};
use crate::interface::{outputs, writes};
use crate::stages::Stages;

/// The outputs of the depth export, in the order of its channels.
const DEPTH_OUTPUTS: [BuiltIn; 3] = [BuiltIn::FragDepth, BuiltIn::FragStencilRef, BuiltIn::SampleMask];

/// What a fragment shader means by how it is written, which optimising it must not change.
#[derive(Debug, Default)]
pub(crate) struct FragmentFacts {
    /// By location. Writes of undef count.
    colors: BTreeMap<u32, Color>,
    asks_for_samples: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Color {
    pub location: u32,
    pub ty: Type,
    pub signed: bool,
    pub written: u8,
}

impl Color {
    /// Up to the last one that is written.
    pub fn components(self) -> u32 {
        u8::BITS - self.written.leading_zeros()
    }
}

impl FragmentFacts {
    pub fn of(shader: &Shader) -> Self {
        let mut colors = BTreeMap::new();
        for (access, slot) in outputs(shader).flat_map(|access| access.io.slots().map(move |slot| (access, slot))) {
            let Slot::Generic(index) = slot else { continue };
            let location = u32::from(index / 4);
            let color = Color { location, ty: access.ty, signed: access.io.signed, written: 0 };
            colors.entry(location).or_insert(color).written |= 1 << (index % 4);
        }
        Self { colors, asks_for_samples: inputs(shader).any(|(io, _)| io.asks_for_samples()) }
    }
}

fn inputs(shader: &Shader) -> impl Iterator<Item = (Io, Type)> {
    shader
        .function
        .actions()
        .filter_map(|(_, inst)| if let Op::Input(io) = inst.op { Some((io, inst.ty)) } else { None })
}

#[derive(Debug, Default)]
pub(crate) struct FragmentPlan {
    pub inputs: PsInputs,
    /// Whatever the state says of sample shading.
    pub always_per_sample: bool,
    /// It reads an input that sample shading changes, or has effects that it repeats.
    pub varies_by_sample: bool,
    /// It tells the vertices of a primitive apart.
    pub sees_vertex_order: bool,
    pub reads_point_coord: bool,
    /// What is rasterised.
    pub topology: Topology,
    /// The API's vertex order differs between odd and even primitives, and the shader can tell.
    pub needs_primitive_parity: bool,
    /// The outputs that have a target.
    pub colors: Vec<Color>,
    pub all_colors: Vec<Color>,
    /// Which of [`DEPTH_OUTPUTS`] are written.
    pub depth_outputs: [bool; 3],
    /// An export shader follows, and takes the outputs in VGPRs.
    pub defers_export: bool,
}

impl FragmentPlan {
    pub fn new(stages: &Stages, facts: &FragmentFacts, usage: &Usage, state: &PipelineState) -> Self {
        let Some(shader) = stages.get(ApiStage::Fragment) else { return Self::default() };
        let mut ps_inputs = inputs(shader).fold(PsInputs::empty(), |all, (io, ty)| all | registers_for(io, ty, state));
        for (axis, register) in (0..).zip([PsInputs::POSITION_X, PsInputs::POSITION_Y]) {
            ps_inputs.set(register, usage.reads_element(BuiltIn::FragCoord, axis));
        }
        let perspective = PsInputs::PERSPECTIVE_SAMPLE
            | PsInputs::PERSPECTIVE_CENTER
            | PsInputs::PERSPECTIVE_CENTROID
            | PsInputs::PULL_MODEL;
        // The hardware hangs with no barycentrics, or with w but none that have perspective.
        if !ps_inputs.intersects(if ps_inputs.contains(PsInputs::POSITION_W) {
            perspective
        } else {
            PsInputs::BARYCENTRICS
        }) {
            ps_inputs |= PsInputs::PERSPECTIVE_CENTER;
        }

        let varies_by_sample = usage.writes_resources
            || [BuiltIn::FragCoord, BuiltIn::PointCoord, BuiltIn::SampleMask]
                .into_iter()
                .any(|input| usage.reads(input));
        let is_moved_to_samples = |(io, ty): (Io, Type)| {
            matches!(io.slot, Slot::Generic(_)) && is_interpolated(io, ty) && sampling_of(io, state) != io.sampling
        };
        let always_per_sample = facts.asks_for_samples || inputs(shader).any(is_moved_to_samples);
        // The hardware gives the whole pixel's coverage, which the sample's number narrows.
        if usage.reads(BuiltIn::SampleMask)
            && (always_per_sample || state.rasterizer.per_sample_shading || state.is_unlinked())
        {
            ps_inputs |= PsInputs::ANCILLARY;
        }
        let topology = rasterized_topology(stages, state);
        let sees_vertex_order = inputs(shader).any(|(io, _)| {
            io.interpolation == Interpolation::PerVertex
                || matches!(io.slot, Slot::BuiltIn(BuiltIn::BaryCoord | BuiltIn::BaryCoordNoPerspKhr, _))
        });
        let [even, odd] = vertex_rotation(topology, state.rasterizer.provoking_vertex);
        let has_target = |color: &&Color| state.has_color_target(color.location);
        let colors: Vec<Color> = facts.colors.values().filter(has_target).copied().collect();
        let depth_outputs =
            DEPTH_OUTPUTS.map(|output| writes(shader).any(|access| access.io.slot == Slot::BuiltIn(output, 0)));
        Self {
            inputs: ps_inputs,
            always_per_sample,
            varies_by_sample,
            sees_vertex_order,
            reads_point_coord: usage.reads(BuiltIn::PointCoord),
            topology,
            needs_primitive_parity: sees_vertex_order && (even != odd || state.is_unlinked()),
            defers_export: state.defers_color_export() && (!colors.is_empty() || depth_outputs.contains(&true)),
            colors,
            all_colors: facts.colors.values().copied().collect(),
            depth_outputs,
        }
    }

    pub fn depth_slots(&self) -> [Option<Slot>; 3] {
        std::array::from_fn(|channel| self.depth_outputs[channel].then_some(Slot::BuiltIn(DEPTH_OUTPUTS[channel], 0)))
    }
}

fn is_interpolated(io: Io, ty: Type) -> bool {
    matches!(
        io.slot,
        Slot::Generic(_) | Slot::BuiltIn(BuiltIn::ClipDistance | BuiltIn::CullDistance | BuiltIn::PointCoord, _)
    ) && matches!(Class::of(io.slot, io.interpolation, ty), Class::Interpolated | Class::InterpolatedHalves)
}

/// Where an input is interpolated, once the state has had its say.
fn sampling_of(io: Io, state: &PipelineState) -> Sampling {
    let at_samples = match io.slot {
        Slot::BuiltIn(BuiltIn::PointCoord, _) => state.rasterizer.per_sample_shading && !state.is_unlinked(),
        Slot::Generic(_) => state.options.interpolate_per_sample,
        _ => false,
    };
    if at_samples && io.sampling == Sampling::Center { Sampling::Sample } else { io.sampling }
}

/// The registers that an input is interpolated with, or that a barycentric built-in is read from.
pub(crate) fn barycentrics_of(io: Io, state: &PipelineState) -> PsInputs {
    use BuiltIn::*;
    let (linear, sampling) = match io.slot {
        Slot::BuiltIn(BaryCoordPullModel, _) => return PsInputs::PULL_MODEL,
        Slot::BuiltIn(built_in @ (BaryCoordNoPerspCentroid | BaryCoordSmoothCentroid), _) => {
            (built_in == BaryCoordNoPerspCentroid, Sampling::Centroid)
        }
        Slot::BuiltIn(built_in @ (BaryCoordNoPerspSample | BaryCoordSmoothSample), _) => {
            (built_in == BaryCoordNoPerspSample, Sampling::Sample)
        }
        Slot::BuiltIn(BaryCoordNoPersp | BaryCoordNoPerspKhr, _) => (true, io.sampling),
        _ => (io.interpolation == Interpolation::NoPerspective, sampling_of(io, state)),
    };
    match (linear, sampling) {
        (false, Sampling::Center) => PsInputs::PERSPECTIVE_CENTER,
        (false, Sampling::Centroid) => PsInputs::PERSPECTIVE_CENTROID,
        (false, Sampling::Sample) => PsInputs::PERSPECTIVE_SAMPLE,
        (false, Sampling::AtOffset | Sampling::AtSample) => PsInputs::PULL_MODEL,
        (true, Sampling::Center | Sampling::AtOffset | Sampling::AtSample) => PsInputs::LINEAR_CENTER,
        (true, Sampling::Centroid) => PsInputs::LINEAR_CENTROID,
        (true, Sampling::Sample) => PsInputs::LINEAR_SAMPLE,
    }
}

fn registers_for(io: Io, ty: Type, state: &PipelineState) -> PsInputs {
    use BuiltIn::*;
    let Slot::BuiltIn(built_in, element) = io.slot else {
        return if is_interpolated(io, ty) { barycentrics_of(io, state) } else { PsInputs::empty() };
    };
    match built_in {
        FragCoord => PsInputs::from_bits_retain(PsInputs::POSITION_X.bits() << element.min(3)),
        FrontFacing => PsInputs::FRONT_FACE,
        SampleId | SamplePosition => PsInputs::ANCILLARY,
        PointCoord if state.is_unlinked() && io.sampling == Sampling::Center => {
            barycentrics_of(io, state) | barycentrics_of(Io { sampling: Sampling::Sample, ..io }, state)
        }
        SampleMask | FullyCovered => PsInputs::SAMPLE_COVERAGE,
        ClipDistance
        | CullDistance
        | PointCoord
        | BaryCoord
        | BaryCoordNoPerspKhr
        | BaryCoordPullModel
        | BaryCoordNoPersp
        | BaryCoordNoPerspCentroid
        | BaryCoordNoPerspSample
        | BaryCoordSmooth
        | BaryCoordSmoothCentroid
        | BaryCoordSmoothSample => barycentrics_of(io, state),
        _ => PsInputs::empty(),
    }
}

fn rasterized_topology(stages: &Stages, state: &PipelineState) -> Topology {
    match (state.geometry.output, state.tessellation) {
        (OutputPrimitive::Points, _) if stages.has(ApiStage::Geometry) => Topology::PointList,
        (OutputPrimitive::LineStrip, _) if stages.has(ApiStage::Geometry) => Topology::LineStrip,
        _ if stages.has(ApiStage::Geometry) => Topology::TriangleStrip,
        _ if !stages.has_tessellation() => state.input_assembly.topology,
        (_, mode) if mode.point_mode => Topology::PointList,
        (_, mode) if mode.primitive == TessPrimitive::Isolines => Topology::LineStrip,
        _ => Topology::TriangleStrip,
    }
}

pub fn primitive_vertices(topology: Topology) -> u32 {
    match topology {
        Topology::PointList => 1,
        Topology::LineList | Topology::LineStrip => 2,
        _ => 3,
    }
}

/// For an even and an odd primitive: the API's vertex `n` is the hardware's vertex `(n + rotation) % 3`.
pub fn vertex_rotation(topology: Topology, provoking: ProvokingVertex) -> [u32; 2] {
    use Topology::*;
    match (topology, provoking) {
        (TriangleList, _) => [2, 2],
        (TriangleFan, ProvokingVertex::Last) => [2, 1],
        (TriangleFan | TriangleStrip | TriangleStripAdjacency, ProvokingVertex::First) => [0, 2],
        (TriangleStrip | TriangleStripAdjacency | TriangleListAdjacency, _) => [0, 1],
        _ => [0, 0],
    }
}
