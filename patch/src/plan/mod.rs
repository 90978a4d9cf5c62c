//! Decides, once, where everything goes. Lowering, the registers and the report only read the result.

mod compute;
mod fragment;
mod geometry;
mod packing;
mod parameters;
mod resources;
mod tessellation;
mod usage;
mod user_data;
mod vertex_export;
mod vertex_input;

use std::collections::BTreeMap;

use lgc::ir::BuiltIn;
use lgc::state::{ExtendedState, PipelineState};
use lgc::{ApiStage, Dwords, HwStage, PerStage, Result, compute_unit};
use pal_metadata::{Chip, UserDataMapping};

pub(crate) use compute::ComputePlan;
pub(crate) use fragment::{Color, FragmentFacts, FragmentPlan, barycentrics_of};
pub use fragment::{primitive_vertices, vertex_rotation};
pub(crate) use geometry::GeometryPlan;
pub(crate) use packing::{Packing, Place};
pub(crate) use parameters::{AttributeSource, Class, Parameters};
pub(crate) use resources::{BufferSource, Location, RootRange, TableHalf};
pub use tessellation::{PatchGroup, PatchSizes};
pub(crate) use tessellation::{TessellationPlan, factor_count, factor_index};
pub(crate) use usage::Usage;
pub(crate) use user_data::UserData;
pub(crate) use vertex_export::VertexExports;
pub(crate) use vertex_input::{FetchedAttribute, MAX_DEFERRED_COMPONENTS, VertexInputs};

use crate::interface::Links;
use crate::stages::{Stages, in_shader};

/// The LDS that one workgroup can have.
pub(crate) const MAX_LDS: Dwords = compute_unit::LDS.dwords();
/// A workgroup of a graphics stage keeps to half of it where it can, so that two fit in a compute unit.
const PREFERRED_LDS: Dwords = Dwords(8192);

pub(crate) struct Plan<'a> {
    pub state: &'a PipelineState,
    pub extended: &'a ExtendedState,
    pub chip: Chip,
    pub usage: PerStage<Usage>,
    /// For each hardware stage that runs.
    pub user_data: BTreeMap<HwStage, UserData>,
    pub vertex_inputs: VertexInputs,
    pub tessellation: TessellationPlan,
    pub geometry: GeometryPlan,
    pub vertex_exports: VertexExports,
    pub parameters: Parameters,
    pub fragment: FragmentPlan,
    pub compute: ComputePlan,
}

impl<'a> Plan<'a> {
    /// The parts for stages that the pipeline lacks are empty.
    pub fn new(
        stages: &Stages,
        links: &Links,
        state: &'a PipelineState,
        extended: &'a ExtendedState,
        chip: Chip,
    ) -> Result<Self> {
        let mut usage = PerStage::<Usage>::default();
        for shader in stages.iter() {
            usage[shader.stage] = Usage::of(shader, state).map_err(in_shader(shader.stage))?;
        }
        let fragment = FragmentPlan::new(stages, &links.fragment, &usage[ApiStage::Fragment], state);
        let parameters = Parameters::new(stages, &fragment, state)?;
        let mut plan = Self {
            state,
            extended,
            chip,
            user_data: BTreeMap::new(),
            vertex_inputs: VertexInputs::new(stages, state).map_err(in_shader(ApiStage::Vertex))?,
            tessellation: TessellationPlan::new(stages, state)?,
            geometry: GeometryPlan::new(stages, state).map_err(in_shader(ApiStage::Geometry))?,
            vertex_exports: VertexExports::new(stages, &parameters, state, extended)?,
            compute: ComputePlan::new(stages, &usage[ApiStage::Compute], state)?,
            parameters,
            fragment,
            usage,
        };
        for stage in HwStage::ALL.into_iter().filter(|&stage| stages.runs(stage)) {
            let usages: Vec<&Usage> = stages.merged_into(stage).map(|shader| &plan.usage[shader.stage]).collect();
            let user_data = UserData::new(stage, &usages, &plan.special_user_data(stages, stage), state);
            plan.user_data.insert(stage, user_data);
        }
        Ok(plan)
    }

    /// What a stage needs from PAL itself, besides the application's root table.
    fn special_user_data(&self, stages: &Stages, stage: HwStage) -> Vec<UserDataMapping> {
        use UserDataMapping::*;
        let reads = |built_in| stages.merged_into(stage).any(|shader| self.usage[shader.stage].reads(built_in));
        let has_vertex_shader = stages.merged_into(stage).any(|shader| shader.stage == ApiStage::Vertex);
        let fetches = has_vertex_shader && self.vertex_inputs.fetches();
        let needs_view = reads(BuiltIn::ViewIndex) || stage == HwStage::Vs || self.reads_view_as_layer(stage);
        let wanted = [
            (StreamOutTable, stage == HwStage::Vs && self.vertex_exports.streams_out()),
            (ViewId, self.state.input_assembly.multiview && needs_view),
            (VertexBufferTable, fetches),
            // PAL's indirect draws write this pair, whether or not the shader reads it.
            (BaseVertex, has_vertex_shader),
            (BaseInstance, has_vertex_shader),
            (DrawIndex, reads(BuiltIn::DrawIndex)),
            (Workgroup, reads(BuiltIn::NumWorkgroups)),
            (UserDataMapping::SAMPLE_INFO, stage == HwStage::Ps && self.extended.dynamic_samples),
        ];
        wanted.into_iter().filter_map(|(mapping, is_wanted)| is_wanted.then_some(mapping)).collect()
    }

    fn reads_view_as_layer(&self, stage: HwStage) -> bool {
        stage == HwStage::Ps && self.usage[ApiStage::Fragment].has_layered_attachments
    }

    /// Whether the hardware must give a vertex or evaluation shader the primitive's id.
    pub fn needs_primitive_id(&self, stage: ApiStage) -> bool {
        self.usage[stage].reads(BuiltIn::PrimitiveId) || self.vertex_exports.primitive_id_from == Some(stage)
    }
}
