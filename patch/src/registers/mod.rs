//! Writes the plan as PAL metadata. A back end adds only what its register allocation decides.

mod fragment;
mod geometry;
pub mod linked;
mod tessellation;
mod unlinked;
mod vertex;

use lgc::compute_unit::LDS_GRANULE;
use lgc::ir::{BuiltIn, HwShader};
use lgc::state::{Node, PipelineState};
use lgc::{ApiStage, Error, HwStage, Result};
use pal_metadata::registers::*;
use pal_metadata::{Metadata, Pipeline, PipelineType, UserDataMapping, Value, given_hash};

use crate::plan::Plan;
use crate::stages::Stages;

/// What a wave can address, before any limit of the client's.
const MAX_SGPRS: u32 = 104;
const MAX_VGPRS: u32 = 256;
/// Primitives that go to one shader engine together, without tessellation.
const PRIMITIVE_GROUP: u32 = 128;
/// Marks a user data register whose set's table the driver will fill in.
const DRIVER_RELOCATED_SET: u32 = 0xa5a5_a500;

pub(crate) fn metadata(stages: &Stages, plan: &Plan, shaders: &[HwShader]) -> Result<Metadata> {
    let state = plan.state;
    let mut metadata = Metadata::default();
    metadata.set_xnack(state.options.page_migration);
    let pipeline = &mut metadata.pipeline;
    pipeline.api = Some(state.client.clone()).filter(|name| !name.is_empty());
    pipeline.internal_pipeline_hash = given_hash(state.options.hash).filter(|_| state.is_whole());
    describe_api_shaders(pipeline, stages, state);
    for shader in shaders {
        match shader.stage {
            HwStage::Hs => tessellation::write(&mut pipeline.registers, plan),
            HwStage::Gs => geometry::write(pipeline, stages, plan),
            HwStage::Vs => vertex::write(pipeline, stages, plan),
            HwStage::Ps => fragment::write(pipeline, plan),
            HwStage::Cs => write_compute(pipeline, plan),
        }
        write_common(pipeline, plan, shader);
    }
    if shaders.iter().any(|shader| shader.stage != HwStage::Cs) {
        write_stage_enables(&mut pipeline.registers, stages, plan);
        if state.is_whole() {
            write_fixed_function_state(&mut pipeline.registers, state);
        }
    }
    // PAL wants a limit above zero wherever there is a root table.
    pipeline.user_data_limit = pipeline.user_data_limit.max((!state.root_nodes().is_empty()).into());
    if !state.is_whole() {
        unlinked::write(pipeline, stages, plan, shaders)?;
    }
    if !state.pal_metadata.is_empty() {
        metadata.merge(&Metadata::from_msgpack(&state.pal_metadata).map_err(Error::invalid)?);
    }
    for (&stage, shader) in &mut metadata.pipeline.shaders {
        shader.api_shader_hash = shader.api_shader_hash.and_then(given_hash).or(stages.derived_hash(stage));
    }
    Ok(metadata)
}

/// The registers that only the state decides, which a pipeline compiled in parts gets when it is linked.
pub fn write_fixed_function_state(registers: &mut Registers, state: &PipelineState) {
    const USER_CLIP_PLANES: u32 = 0x3f;
    let rasterizer = state.rasterizer;
    registers.update(|control: PaClClipCntl| {
        PaClClipCntl(control.0 | rasterizer.user_clip_plane_mask & USER_CLIP_PLANES)
            .with_dx_linear_attr_clip_ena(true)
            .with_dx_rasterization_kill(rasterizer.discard)
    });
    registers.update(|control: DbShaderControl| {
        control.with_alpha_to_mask_disable(control.mask_export_enable() || !state.color_export.alpha_to_coverage)
    });
    let coverage = if rasterizer.inner_coverage { CoverageSource::Inner } else { CoverageSource::Input };
    registers.set(PaScAaConfig::default().with_coverage_to_shader_select(coverage as u32));
}

fn describe_api_shaders(pipeline: &mut Pipeline, stages: &Stages, state: &PipelineState) {
    for shader in stages.iter() {
        let entry = pipeline.shaders.entry(shader.stage).or_default();
        entry.api_shader_hash = given_hash(state.shader_options[shader.stage].hash);
        entry.hardware_mapping.push(stages.hardware_stage(shader.stage));
        entry.hardware_mapping.extend((shader.stage == ApiStage::Geometry).then_some(HwStage::Vs));
    }
    pipeline.kind = match (stages.has_tessellation(), stages.has(ApiStage::Geometry)) {
        (true, true) => Some(PipelineType::GsTess),
        (true, false) => Some(PipelineType::Tess),
        (false, true) => Some(PipelineType::Gs),
        _ if stages.has(ApiStage::Compute) => Some(PipelineType::Cs),
        _ => stages.has(ApiStage::Vertex).then_some(PipelineType::VsPs),
    };
}

fn write_common(pipeline: &mut Pipeline, plan: &Plan, shader: &HwShader) {
    let (stage, options) = (shader.stage, shader.options);
    let registers = &mut pipeline.registers;
    // `debug_mode` is at the same place in every stage.
    let rsrc1 = SpiShaderPgmRsrc1Ps(registers.rsrc1(stage).0).with_debug_mode(options.debug_mode);
    registers.set_rsrc1(
        stage,
        PgmRsrc1(rsrc1.0).with_float_mode(shader.function.float_controls().register_bits()).with_dx10_clamp(true),
    );
    registers.set_rsrc2(stage, registers.rsrc2(stage).with_trap_present(options.trap_present));

    if let Some(user_data) = plan.user_data.get(&stage) {
        registers.set_user_sgpr_count(stage, user_data.registers.len() as u32);
        for (index, &mapping) in (0..).zip(&user_data.registers) {
            let Some(mapping) = mapping else { continue };
            let relocated = (stage == HwStage::Ps && options.update_descriptors_in_elf)
                .then(|| table_set(plan.state, mapping))
                .flatten();
            registers.set_user_data(
                stage,
                index,
                relocated.map_or(mapping, |set| UserDataMapping::Unknown(DRIVER_RELOCATED_SET | set)),
            );
        }
        pipeline.user_data_limit = pipeline.user_data_limit.max(user_data.limit.0);
        pipeline.spill_threshold =
            pipeline.spill_threshold.min(user_data.spill_threshold.map_or(Pipeline::NO_SPILL, |first| first.0));
    }

    let entry = pipeline.stage_mut(stage);
    entry.entry_point = Some(shader.symbol.into());
    entry.sgpr_limit = Some(options.sgpr_limit.map_or(MAX_SGPRS, |limit| limit.get().min(MAX_SGPRS)));
    entry.vgpr_limit = Some(options.vgpr_limit.map_or(MAX_VGPRS, |limit| limit.get().min(MAX_VGPRS)));
    // The copy shader allocates none of the LDS that it reads.
    entry.lds_size = Some(shader.lds_size.dwords().bytes().0).filter(|&size| size > 0 && stage != HwStage::Vs);
}

/// The descriptor set whose table a root entry points at.
fn table_set(state: &PipelineState, mapping: UserDataMapping) -> Option<u32> {
    let table = state.root_nodes().iter().find(|node| mapping == UserDataMapping::Entry(node.offset.0))?;
    Some(table.children().iter().find_map(Node::descriptor)?.set)
}

fn lds_granules(size: lgc::Dwords) -> u32 {
    size.0.div_ceil(LDS_GRANULE.0)
}

fn write_compute(pipeline: &mut Pipeline, plan: &Plan) {
    let ([x, y, z], ids) = (plan.compute.hardware_size, plan.compute.workgroup_ids);
    pipeline.stage_mut(HwStage::Cs).other.insert(".threadgroup_dimensions".into(), Value::from_iter([x, y, z]));
    let registers = &mut pipeline.registers;
    registers.set(ComputeNumThreadX::default().with_num_thread_full(x));
    registers.set(ComputeNumThreadY::default().with_num_thread_full(y));
    registers.set(ComputeNumThreadZ::default().with_num_thread_full(z));
    let rsrc2 = ComputePgmRsrc2::default().with_tgid_x_en(ids[0]).with_tgid_y_en(ids[1]).with_tgid_z_en(ids[2]);
    registers.set(
        rsrc2
            .with_tidig_comp_cnt(u32::from(plan.compute.id_vgprs()) - 1)
            .with_lds_size(lds_granules(plan.compute.lds.dwords())),
    );
}

fn write_stage_enables(registers: &mut Registers, stages: &Stages, plan: &Plan) {
    let tessellates = stages.has_tessellation();
    let mut enables = VgtShaderStagesEn::default().with_max_primgrp_in_wave(2).with_dynamic_hs(tessellates);
    if stages.runs(HwStage::Hs) {
        enables = enables.with_ls_en(1).with_hs_en(true);
    }
    if stages.runs(HwStage::Gs) {
        let first_half = if tessellates { EsStage::Domain } else { EsStage::Vertex };
        enables = enables.with_es_en(first_half as u32).with_gs_en(true).with_vs_en(VsStage::CopyShader as u32);
    } else if stages.has(ApiStage::TessEval) {
        enables = enables.with_vs_en(VsStage::Domain as u32);
    }
    registers.set(enables);

    if tessellates {
        // Patch ids restart with each instance only if the hardware switches engines there.
        let uses_ids = plan.needs_primitive_id(ApiStage::TessEval)
            || [ApiStage::TessControl, ApiStage::Geometry]
                .into_iter()
                .any(|stage| plan.usage[stage].reads(BuiltIn::PrimitiveId));
        let partial_waves = uses_ids && !stages.has(ApiStage::Geometry);
        registers
            .set(IaMultiVgtParamPiped::default().with_switch_on_eoi(uses_ids).with_partial_es_wave_on(partial_waves));
    } else if stages.runs(HwStage::Vs) {
        registers.set(IaMultiVgtParamPiped::default().with_primgroup_size(PRIMITIVE_GROUP - 1));
    }
}
