//! A compute shader's workgroup as the hardware launches it.

use lgc::ir::BuiltIn;
use lgc::state::PipelineState;
use lgc::{ApiStage, Bytes, Error, Result};

use super::{MAX_LDS, Usage};
use crate::stages::Stages;

const MAX_INVOCATIONS: u32 = 1024;
/// A wave covers a tile of this many invocations each way.
const TILE_SIDE: u32 = 8;

#[derive(Debug, Default)]
pub(crate) struct ComputePlan {
    pub hardware_size: [u32; 3],
    /// If set, x and y are launched as one dimension, and ordered in quads down strips of this width.
    pub strip_width: Option<u32>,
    /// Which components of the workgroup's id get an SGPR.
    pub workgroup_ids: [bool; 3],
    pub lds: Bytes,
}

impl ComputePlan {
    pub fn new(stages: &Stages, usage: &Usage, state: &PipelineState) -> Result<Self> {
        let Some(shader) = stages.get(ApiStage::Compute) else { return Ok(Self::default()) };
        let [x, y, z] = state.compute.workgroup_size;
        if !(1..=MAX_INVOCATIONS).contains(&state.compute.invocations()) {
            return Err(Error::limit(format_args!(
                "the workgroup is {x} by {y} by {z}; it must have 1 to {MAX_INVOCATIONS} invocations"
            )));
        }
        if shader.shared_size > MAX_LDS.bytes() {
            return Err(Error::limit(format_args!(
                "shared variables take {}; the limit is {}",
                shader.shared_size,
                MAX_LDS.bytes()
            )));
        }
        let in_quads = state.options.reconfigure_workgroup_layout && usage.uses_images && x % 2 == 0 && y % 2 == 0;
        let reads_id = |axis| {
            [BuiltIn::WorkgroupId, BuiltIn::GlobalInvocationId].into_iter().any(|id| usage.reads_element(id, axis))
        };
        Ok(Self {
            hardware_size: if in_quads { [x * y, z, 1] } else { [x, y, z] },
            strip_width: in_quads.then_some(if x % TILE_SIDE == 0 { TILE_SIDE } else { x }),
            workgroup_ids: [0, 1, 2].map(reads_id),
            lds: shader.shared_size,
        })
    }

    /// The VGPRs that hold the invocation's id.
    pub fn id_vgprs(&self) -> u8 {
        self.hardware_size.iter().rposition(|&size| size > 1).map_or(1, |last| last as u8 + 1)
    }
}
