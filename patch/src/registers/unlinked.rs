//! What a part tells the linker: the glue that it needs, where its varyings are, and the state that it has relied on.

use std::collections::BTreeSet;

use lgc::ir::{BuiltIn, HwShader, Op, Slot, Symbol, Type};
use lgc::state::{Bounds, DescriptorKind, Layout, LinkMode, MAX_COLOR_TARGETS, Node, PipelineState};
use lgc::{ApiStage, Result};
use pal_metadata::{ColorExport, PartInfo, Pipeline, VertexInput};

use crate::interface::reads;
use crate::ops::color_export;
use crate::part::{
    Assumption, BuiltInColor, BuiltInDescriptor, FORMAT_VERSION, LinkRecord, RootNode, attribute_shape,
    descriptor_shape, slot_code, type_name,
};
use crate::plan::{AttributeSource, Color, Plan};
use crate::stages::Stages;

pub(super) fn write(pipeline: &mut Pipeline, stages: &Stages, plan: &Plan, shaders: &[HwShader]) -> Result<()> {
    let (inputs, parameters) = (&plan.vertex_inputs, &plan.parameters);
    pipeline.vertex_inputs = Some(vertex_inputs(plan)).filter(|inputs| !inputs.is_empty());
    pipeline.color_exports = plan.fragment.defers_export.then(|| color_exports(plan));

    let deferred = (0..).zip(&parameters.attributes).filter_map(|(index, attribute)| match attribute.source {
        AttributeSource::Deferred(row) => Some([slot_code(row), index]),
        _ => None,
    });
    pipeline.fragment_built_in_inputs =
        Some(deferred.flatten().collect::<Vec<u32>>()).filter(|pairs| !pairs.is_empty());
    pipeline.fragment_inputs = match (stages.has(ApiStage::Fragment), stages.producer(ApiStage::Fragment)) {
        (true, None) => (plan.state.link_mode == LinkMode::Part).then(|| parameters.places()),
        (false, Some(_)) => plan.state.fragment_part_inputs.clone(),
        _ => None,
    };

    let unread = (0..).zip(&inputs.deferred).filter(|(_, (slot, _))| inputs.unread.contains(slot));
    let assumed = Assumption::ALL.into_iter().filter(|&assumption| relies_on(assumption, stages, plan));
    pipeline.part = Some(PartInfo {
        version: FORMAT_VERSION,
        entry_sgprs: shaders.first().map_or(0, |shader| shader.sgprs),
        unread_inputs: unread.map(|(index, _)| index).collect(),
        locations: parameters.locations(),
        built_in_parameters: parameters
            .built_in_rows
            .iter()
            .map(|&(row, parameter)| (slot_code(row), parameter))
            .collect(),
        assumptions: assumed.map(|assumption| (assumption.name().into(), assumption.value(plan.state))).collect(),
    });
    link_record(stages, plan).add_to(pipeline)
}

fn link_record(stages: &Stages, plan: &Plan) -> LinkRecord {
    let (state, fragment) = (plan.state, &plan.fragment);
    let robustness = |stage| plan.extended.robustness[stage];
    let mut record = LinkRecord {
        patches: (state.is_unlinked() && stages.has(ApiStage::TessControl)).then_some(plan.tessellation.sizes),
        follows_sample_shading: state.is_unlinked() && fragment.varies_by_sample && !fragment.always_per_sample,
        robust_buffers: stages.iter().any(|shader| robustness(shader.stage).buffers != Bounds::Trusted),
        exact_vertex_inputs: robustness(ApiStage::Vertex).vertex_inputs == Bounds::Exact,
        ..LinkRecord::default()
    };
    if !state.defers_layout() {
        record_layout(&mut record, stages, state);
    }
    if !state.defers_vertex_fetch() {
        let slots = stages.get(ApiStage::Vertex).into_iter().flat_map(reads).map(|access| access.io.slot);
        let locations: BTreeSet<u32> = slots
            .filter_map(|slot| if let Slot::Generic(index) = slot { Some(u32::from(index / 4)) } else { None })
            .chain(plan.vertex_inputs.attributes.iter().map(|(input, _)| input.location))
            .collect();
        record.attributes =
            locations.into_iter().map(|location| (location, attribute_shape(state, location))).collect();
    }
    if !state.defers_color_export() {
        let describe = |&Color { location, written, .. }| BuiltInColor {
            location,
            written,
            format: color_export::format(state, location, written) as u32,
        };
        record.colors = fragment.all_colors.iter().map(describe).collect();
    }
    record
}

fn record_layout(record: &mut LinkRecord, stages: &Stages, state: &PipelineState) {
    let root_node = |node: &Node| RootNode { first: node.offset.0, size: node.size.0 };
    let mut used = BTreeSet::new();
    for (_, inst) in stages.iter().flat_map(|shader| shader.function.actions()) {
        match inst.op {
            Op::BufferDescriptor { binding, .. } => _ = used.insert((binding, DescriptorKind::Buffer)),
            Op::DescriptorBase(kind, binding) => _ = used.insert((binding, kind)),
            Op::PushConstantsBase => {
                record.push_constants = state.layout.as_ref().and_then(Layout::push_constants).map(root_node);
            }
            _ => {}
        }
    }
    for (at, kind) in used {
        let found = state.resolve_descriptor(kind, at.set, at.binding).ok().flatten();
        record.descriptors.push(BuiltInDescriptor {
            symbol: Symbol::DescriptorOffset(kind, at).to_string(),
            shape: descriptor_shape(state, kind, at),
            root: found.map(|found| root_node(found.table.unwrap_or(found.node))).unwrap_or_default(),
        });
    }
}

fn relies_on(assumption: Assumption, stages: &Stages, plan: &Plan) -> bool {
    let fragment = &plan.usage[ApiStage::Fragment];
    let has_producer = stages.producer(ApiStage::Fragment).is_some();
    match assumption {
        Assumption::Multiview => has_producer || fragment.reads(BuiltIn::ViewIndex) || fragment.has_layered_attachments,
        Assumption::SwitchWinding => stages.has_tessellation(),
        Assumption::DisableVertexReuse => stages.has(ApiStage::Geometry),
        // The rest are relocations there.
        _ if plan.state.is_unlinked() => false,
        Assumption::PatchControlPoints => stages.has_tessellation(),
        Assumption::PerSampleShading => plan.fragment.varies_by_sample,
        Assumption::Topology => {
            plan.fragment.sees_vertex_order && !stages.has_tessellation() && !stages.has(ApiStage::Geometry)
        }
        Assumption::ProvokingVertex => plan.fragment.sees_vertex_order,
    }
}

fn vertex_inputs(plan: &Plan) -> Vec<VertexInput> {
    // Each component takes a VGPR, so only 32-bit ones can be listed as a vector.
    let continues = |&(first, ty): &(Slot, Type), &(second, next_ty): &(Slot, Type)| {
        ty == next_ty
            && ty.bits() == 32
            && first.offset_by(1) == second
            && !matches!(second, Slot::Generic(index) if index % 4 == 0)
    };
    let describe = |run: &[(Slot, Type)]| match run[0] {
        (Slot::Generic(index), ty) => Some(VertexInput {
            location: (index / 4).into(),
            component: (index % 4).into(),
            type_name: type_name(ty, run.len()),
        }),
        _ => None,
    };
    plan.vertex_inputs.deferred.chunk_by(continues).filter_map(describe).collect()
}

/// The depth export comes first, as the target after the last colour, with the mask of its channels for a location.
fn color_exports(plan: &Plan) -> Vec<ColorExport> {
    let depth_mask = plan.fragment.depth_outputs.iter().rev().fold(0, |mask, &written| mask << 1 | u32::from(written));
    let depth = (depth_mask != 0).then(|| ColorExport {
        hardware_target: MAX_COLOR_TARGETS as u32,
        location: depth_mask,
        is_signed: false,
        type_name: type_name(Type::F32, 4),
    });
    let colors = (0..).zip(&plan.fragment.colors).map(|(hardware_target, color)| ColorExport {
        hardware_target,
        location: color.location,
        is_signed: color.signed,
        type_name: type_name(color.ty, color.components() as usize),
    });
    depth.into_iter().chain(colors).collect()
}
