//! The small shaders that the linker puts before and after a part. Each holds all that its code depends on, so it is
//! its own key in a cache.

use lgc::ir::{Builder, Compare, Export, ExportTarget, FloatControls, HwShader, Op, PsInputs, Slot, Type, Value};
use lgc::state::{Bounds, MAX_COLOR_TARGETS, PipelineState, ShaderOptions};
use lgc::{ApiStage, Bytes, Error, HwStage, Result};
use pal_metadata::registers::{CbShaderMask, ExportFormat, SpiShaderColFormat};
use pal_metadata::{Chip, PartInfo, Pipeline, UserDataMapping};

use super::system_values::{SystemValues, VertexFetcher, primitive_id_vgpr};
use super::wave::{sgpr, vgpr, wave_info};
use crate::ops::color_export::{self, ColorOutput};
use crate::ops::vertex_fetch::Grouping;
use crate::part::{LinkRecord, linked, parse_type_name};
use crate::plan::{Color, FetchedAttribute, MAX_DEFERRED_COMPONENTS, UserData, VertexInputs};

/// More than any stage's user data and system values together.
const MAX_ENTRY_SGPRS: u8 = 48;

fn glue_shader(stage: HwStage, b: Builder, sgprs: u8, vgprs: u8) -> HwShader {
    HwShader {
        stage,
        symbol: stage.entry_point(),
        function: b.finish(),
        sgprs,
        vgprs,
        ps_inputs: PsInputs::empty(),
        lds_size: Bytes(0),
        workgroup_size: Builder::WAVE_SIZE,
        options: ShaderOptions::default(),
    }
}

/// The registers that a wave starts with, the scalar ones first.
fn arguments(b: &mut Builder, sgprs: u8, vgprs: u8) -> Vec<Value> {
    let mut registers: Vec<Value> = (0..sgprs).map(|index| sgpr(b, index)).collect();
    registers.extend((0..vgprs).map(|index| vgpr(b, index)));
    registers
}

/// Loads the inputs of a `_fetchless` entry point, and falls through into it with the other registers as they were.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FetchShader {
    stage: HwStage,
    chip: Chip,
    bounds: Bounds,
    sgprs: u8,
    /// The SGPRs of the vertex buffer table, the base vertex and the base instance.
    user_data: [u8; 3],
    attributes: Vec<FetchedAttribute>,
    /// What goes in each VGPR after the system's, unless the part never reads it.
    inputs: Vec<Option<Slot>>,
}

impl FetchShader {
    /// `None` if the part fetches its own inputs, or has none.
    pub fn for_part(
        pipeline: &Pipeline,
        part: &PartInfo,
        record: &LinkRecord,
        chip: Chip,
        state: &PipelineState,
    ) -> Result<Option<Self>> {
        let (Some(listed), Some(&stage)) = (&pipeline.vertex_inputs, pipeline.hardware_stages.keys().next()) else {
            return Ok(None);
        };
        let (mut inputs, mut read) = (Vec::with_capacity(4 * listed.len()), Vec::with_capacity(4 * listed.len()));
        for input in listed {
            let (ty, components) = parse_type_name(&input.type_name)?;
            let first = Slot::generic(input.location, input.component)?;
            for slot in (0..components as u32).map(|component| first.offset_by(component)) {
                let is_read = !part.unread_inputs.contains(&(inputs.len() as u8));
                inputs.push(is_read.then_some(slot));
                read.extend(is_read.then_some((slot, ty)));
            }
        }
        let find = |mapping: UserDataMapping| {
            let mut registers = stage.user_data_offsets();
            let index = registers.position(|offset| pipeline.registers.0.get(&offset) == Some(&mapping.bits()))? as u8;
            Some(UserData::first_sgpr(stage) + index).filter(|&sgpr| sgpr < part.entry_sgprs)
        };
        let found =
            [UserDataMapping::VertexBufferTable, UserDataMapping::BaseVertex, UserDataMapping::BaseInstance].map(find);
        let fits =
            stage <= HwStage::Vs && inputs.len() <= MAX_DEFERRED_COMPONENTS && part.entry_sgprs <= MAX_ENTRY_SGPRS;
        let ([Some(table), Some(vertex), Some(instance)], true) = (found, fits) else {
            return Err(Error::invalid("a part's registers do not fit its vertex inputs"));
        };
        Ok(Some(Self {
            stage,
            chip,
            bounds: if record.exact_vertex_inputs { Bounds::Exact } else { Bounds::Trusted },
            // The scratch offset follows the others, where the stage is not merged.
            sgprs: part.entry_sgprs + u8::from(stage == HwStage::Vs),
            user_data: [table, vertex, instance],
            attributes: VertexInputs::from_state(read, state).attributes,
            inputs,
        }))
    }

    pub fn build(&self) -> Result<HwShader> {
        let mut b = Builder::new(FloatControls::default());
        let inputs: Vec<_> = self.inputs.iter().map(|slot| (slot, b.variable(Type::I32))).collect();
        let has_vertex = if self.stage == HwStage::Vs {
            b.bool(true)
        } else {
            let (lane, vertices) = (b.lane_index(), wave_info(&mut b, 0, 8));
            b.compare(Compare::ULt, lane, vertices)
        };
        b.if_then(has_vertex, |b| {
            let [table, base_vertex, base_instance] = self.user_data.map(|index| sgpr(b, index));
            let fetcher = VertexFetcher {
                grouping: Grouping::Aligned,
                stage: self.stage,
                chip: self.chip,
                bounds: self.bounds,
                table,
                base_vertex,
                base_instance,
            };
            let values = fetcher.fetch(b, &self.attributes)?;
            for (slot, variable) in inputs.iter().filter_map(|&(slot, variable)| Some(((*slot)?, variable))) {
                let value = values.get(&slot).copied().unwrap_or_else(|| b.u32(0));
                let dword = b.widen_to_dword(value);
                b.set(variable, dword);
            }
            Ok::<_, Error>(())
        })?;
        let vgprs = SystemValues::vgprs_of(self.stage);
        let mut registers = arguments(&mut b, self.sgprs, vgprs);
        registers.extend(inputs.iter().map(|&(_, variable)| b.get(variable)));
        b.effect(Op::PassOn { sgprs: self.sgprs }, &registers);
        Ok(glue_shader(self.stage, b, self.sgprs, vgprs))
    }
}

/// Exports the primitive's id as a parameter, and falls through into the hardware's vertex stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PrimitiveIdShader {
    sgprs: u8,
    vgpr: u8,
    parameter: u8,
}

impl PrimitiveIdShader {
    pub fn for_part(pipeline: &Pipeline, parameter: u8) -> Self {
        /// Six for transform feedback, the off-chip offset and the scratch offset.
        const MAX_SYSTEM_SGPRS: u8 = 8;
        let user_sgprs =
            pipeline.registers.user_sgpr_count(HwStage::Vs).min(HwStage::Vs.user_data_offsets().len() as u32);
        let vgpr = primitive_id_vgpr(pipeline.shaders.contains_key(&ApiStage::TessEval));
        Self { sgprs: user_sgprs as u8 + MAX_SYSTEM_SGPRS, vgpr, parameter }
    }

    pub fn set_registers(self, pipeline: &mut Pipeline) {
        linked::pass_primitive_id(pipeline, self.vgpr, self.parameter);
    }

    pub fn build(self) -> HwShader {
        let (mut b, vgprs) = (Builder::new(FloatControls::default()), SystemValues::vgprs_of(HwStage::Vs));
        let (export, id) = (Export::new(ExportTarget::Parameter(self.parameter)), vgpr(&mut b, self.vgpr));
        b.effect(Op::Export(export), &[id, Value::NONE, Value::NONE, Value::NONE]);
        let registers = arguments(&mut b, self.sgprs, vgprs);
        b.effect(Op::PassOn { sgprs: self.sgprs }, &registers);
        glue_shader(HwStage::Vs, b, self.sgprs, vgprs)
    }
}

/// Exports what a fragment shader has left in VGPRs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ExportShader {
    /// The channels of the depth export. If it has any, it is in the first four VGPRs.
    depth_mask: u8,
    colors: Vec<(Color, ExportFormat)>,
}

impl ExportShader {
    /// `None` if the part does its own exports.
    pub fn for_part(pipeline: &Pipeline, state: &PipelineState) -> Result<Option<Self>> {
        let Some(listed) = &pipeline.color_exports else { return Ok(None) };
        let (depth, listed) = listed
            .split_at(listed.first().is_some_and(|first| first.hardware_target as usize == MAX_COLOR_TARGETS).into());
        if !listed.is_sorted_by(|a, b| a.location < b.location) || listed.len() > MAX_COLOR_TARGETS {
            return Err(Error::invalid("a part's colour exports are not one for each location, in order"));
        }
        let mut colors = Vec::new();
        for export in listed {
            let (ty, components) = parse_type_name(&export.type_name)?;
            let color =
                Color { location: export.location, ty, signed: export.is_signed, written: (1 << components) - 1 };
            colors.push((color, color_export::format(state, color.location, color.written)));
        }
        Ok(Some(Self { depth_mask: depth.first().map_or(0, |depth| depth.location as u8 & 0xf), colors }))
    }

    pub fn registers(&self, state: &PipelineState) -> (SpiShaderColFormat, CbShaderMask) {
        let outputs = self.colors.iter().map(|(color, _)| (color.location, color.written));
        color_export::registers(state, outputs, self.depth_mask != 0)
    }

    pub fn build(&self) -> HwShader {
        let (mut b, mut vgprs) = (Builder::new(FloatControls::default()), 0);
        let mut take = |b: &mut Builder, ty: Type, mask: u8, count: u32| {
            let first = vgprs;
            vgprs += count as u8;
            [0, 1, 2, 3].map(|channel| {
                let dword = vgpr(b, first + channel);
                if mask >> channel & 1 != 0 { b.narrow_from_dword(dword, ty) } else { Value::NONE }
            })
        };
        let depth = (self.depth_mask != 0)
            .then(|| (Export::new(ExportTarget::Depth), take(&mut b, Type::F32, self.depth_mask, 4)));
        let output = |&(color, format): &(Color, ExportFormat)| {
            let Color { location, ty, signed, written } = color;
            (ColorOutput { location, ty, signed, components: take(&mut b, ty, written, color.components()) }, format)
        };
        let outputs: Vec<_> = self.colors.iter().map(output).collect();
        color_export::export_as(&mut b, outputs, depth);
        glue_shader(HwStage::Ps, b, 0, vgprs)
    }
}
