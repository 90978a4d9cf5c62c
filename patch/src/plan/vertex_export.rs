//! What the hardware's vertex stage gives to the rasteriser and to transform feedback, besides parameters.

use std::collections::BTreeMap;

use lgc::ir::{BuiltIn, Op, Shader, Slot, Type, XfbBuffer};
use lgc::state::{ExtendedState, PipelineState};
use lgc::{ApiStage, Bytes, Error, Result};

use super::Parameters;
use crate::interface::{raster_stream, writes};
use crate::stages::{Stages, in_shader};

/// Clip and cull distances together fill at most two position exports.
const MAX_DISTANCES: usize = 8;
/// The stride register has ten bits, in dwords.
const MAX_XFB_STRIDE: Bytes = Bytes(4092);

#[derive(Debug, Default)]
pub(crate) struct VertexExports {
    /// The position's components that are written.
    pub position: Vec<Slot>,
    pub point_size: bool,
    /// With multiview, it is the view's index.
    pub layer: bool,
    pub viewport: bool,
    /// The clip distances that are written, then the cull distances.
    pub distances: Vec<Slot>,
    /// The stage that passes on the hardware's primitive id, when the fragment shader reads it and there is no
    /// geometry shader.
    pub primitive_id_from: Option<ApiStage>,
    pub xfb_buffers: [Option<XfbBuffer>; 4],
    /// For each stream, whether a query may ask how many primitives it has.
    pub counted_streams: [bool; 4],
    /// The `Slot::Xfb` outputs.
    pub captured: BTreeMap<Slot, Type>,
}

fn has_stream(shader: &Shader, stream: u8) -> bool {
    stream == raster_stream(shader) || shader.function.actions().any(|(_, inst)| inst.op == Op::EmitVertex { stream })
}

impl VertexExports {
    pub fn new(
        stages: &Stages,
        parameters: &Parameters,
        state: &PipelineState,
        extended: &ExtendedState,
    ) -> Result<Self> {
        let Some(shader) = stages.producer(ApiStage::Fragment) else { return Ok(Self::default()) };
        let written: BTreeMap<Slot, Type> = writes(shader).map(|access| (access.io.slot, access.ty)).collect();
        let elements = |built_in| {
            written.range(Slot::BuiltIn(built_in, 0)..=Slot::BuiltIn(built_in, u8::MAX)).map(|(&slot, _)| slot)
        };
        let has = |built_in| elements(built_in).next().is_some();
        let passes_id =
            shader.stage != ApiStage::Geometry && parameters.exports_slot(Slot::BuiltIn(BuiltIn::PrimitiveId, 0));
        let is_captured = |slot: &Slot| matches!(*slot, Slot::Xfb { buffer, .. } if shader.xfb_buffers.get(usize::from(buffer)).is_some_and(Option::is_some));
        let exports = Self {
            position: elements(BuiltIn::Position).collect(),
            point_size: has(BuiltIn::PointSize),
            layer: has(BuiltIn::Layer) || state.input_assembly.multiview,
            viewport: has(BuiltIn::ViewportIndex),
            distances: elements(BuiltIn::ClipDistance).chain(elements(BuiltIn::CullDistance)).collect(),
            primitive_id_from: passes_id.then_some(shader.stage),
            xfb_buffers: shader.xfb_buffers,
            counted_streams: [0, 1, 2, 3].map(|stream| extended.counts_primitives && has_stream(shader, stream)),
            captured: written.iter().filter(|(slot, _)| is_captured(slot)).map(|(&slot, &ty)| (slot, ty)).collect(),
        };
        exports.check().map_err(in_shader(shader.stage))?;
        Ok(exports)
    }

    fn check(&self) -> Result<()> {
        if self.distances.len() > MAX_DISTANCES {
            let count = self.distances.len();
            return Err(Error::limit(format_args!(
                "it writes {count} clip and cull distances; the limit is {MAX_DISTANCES}"
            )));
        }
        match self.xfb_buffers.iter().flatten().map(|buffer| buffer.stride).max() {
            Some(stride) if stride > MAX_XFB_STRIDE => Err(Error::limit(format_args!(
                "a transform feedback stride is {stride}; the limit is {MAX_XFB_STRIDE}"
            ))),
            _ => Ok(()),
        }
    }

    pub fn streams_out(&self) -> bool {
        self.xfb_buffers.iter().any(Option::is_some)
    }

    /// Whether a wave is told its stream and its place in the buffers. Waves of a stream that is only counted run too.
    pub fn has_stream_sgprs(&self) -> bool {
        self.streams_out() || self.counted_streams.iter().filter(|&&is_counted| is_counted).count() > 1
    }

    /// A bit for each buffer that a stream goes to.
    pub fn buffers_of_stream(&self, stream: u8) -> u32 {
        let buffers =
            (0..).zip(self.xfb_buffers).filter(|(_, buffer)| buffer.is_some_and(|buffer| buffer.stream == stream));
        buffers.fold(0, |mask, (index, _): (u32, _)| mask | 1 << index)
    }

    /// Whether the position export for point size, layer and viewport is needed.
    pub fn has_miscellaneous(&self) -> bool {
        self.point_size || self.layer || self.viewport
    }

    /// The built-ins in that export.
    pub fn miscellaneous(&self) -> impl Iterator<Item = Slot> {
        let all = [
            (BuiltIn::PointSize, self.point_size),
            (BuiltIn::Layer, self.layer),
            (BuiltIn::ViewportIndex, self.viewport),
        ];
        all.into_iter().filter_map(|(built_in, is_exported)| is_exported.then_some(Slot::BuiltIn(built_in, 0)))
    }

    pub fn position_exports(&self) -> usize {
        1 + usize::from(self.has_miscellaneous()) + self.distances.len().div_ceil(4)
    }
}
