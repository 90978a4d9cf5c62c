//! The two rings around a geometry shader, and how many primitives share them.

use std::collections::{BTreeMap, BTreeSet};

use lgc::compute_unit::LDS_GRANULE;
use lgc::ir::{Shader, Slot};
use lgc::state::{GeometryMode, InputPrimitive, PipelineState};
use lgc::{ApiStage, Dwords, Error, Result};

use super::{PREFERRED_LDS, Packing};
use crate::interface::{Access, Source, equivalences, raster_stream, reads, writes};
use crate::stages::Stages;

const MAX_OUTPUT_VERTICES: u32 = 1024;
/// The most primitives in a subgroup, counting instances, with adjacency or instancing. It is also the most instances.
const MAX_INSTANCED_PRIMITIVES: u32 = 127;
const MAX_SUBGROUP_VERTICES: u32 = 255;
/// The most vertices that a subgroup may emit.
const MAX_SUBGROUP_OUTPUT: u32 = 32768;
/// One wave of them.
const PREFERRED_PRIMITIVES: u32 = 64;
/// All that an invocation emits. The ring descriptor's stride has 14 bits, in bytes.
const MAX_GS_VS_ITEM: Dwords = Dwords(4095);

#[derive(Debug, Default)]
pub(crate) struct GeometryPlan {
    /// The ES-GS item, which is always in LDS.
    pub input: Packing,
    pub streams: [Stream; 4],
    pub raster_stream: u8,
    /// Outputs that the copy shader can have without a place of their own in the ring.
    pub derived: BTreeMap<Slot, Source>,
    /// At least 1.
    pub max_vertices: u32,
    /// Whether the GS-VS ring is in LDS, after the ES-GS ring.
    pub on_chip: bool,
    pub gs_vs_item: Dwords,
    pub es_gs_lds: Dwords,
    pub lds: Dwords,
    pub subgroup_primitives: u32,
    pub subgroup_vertices: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Stream {
    pub vertex: Packing,
    /// Every output of the stream, the derived ones too.
    pub slots: BTreeSet<Slot>,
    /// Within the GS-VS item.
    pub offset: Dwords,
}

impl Stream {
    /// The hardware takes a stream with no size for one that is not used.
    pub fn vertex_size(&self) -> Dwords {
        self.vertex.size.max(Dwords((!self.slots.is_empty()).into()))
    }
}

/// The slots that hold at most 16 bits in all of some accesses.
pub(super) fn narrow_slots(accesses: impl Iterator<Item = Access>) -> BTreeSet<Slot> {
    let (narrow, wide): (Vec<Access>, Vec<Access>) = accesses.partition(|access| access.ty.bits() <= 16);
    let mut slots: BTreeSet<Slot> = narrow.iter().map(|access| access.io.slot).collect();
    wide.iter().for_each(|access| _ = slots.remove(&access.io.slot));
    slots
}

/// The layout of the vertices that the second half of a merged stage reads from LDS.
pub(super) fn merged_input(stages: &Stages, consumer: &Shader) -> Packing {
    let live: Vec<Access> = reads(consumer).collect();
    Packing::new(&live, &narrow_slots(stages.producer(consumer.stage).into_iter().flat_map(writes)))
}

impl GeometryPlan {
    pub fn new(stages: &Stages, state: &PipelineState) -> Result<Self> {
        let Some(shader) = stages.get(ApiStage::Geometry) else { return Ok(Self::default()) };
        let mode = state.geometry;
        if mode.max_vertices > MAX_OUTPUT_VERTICES || mode.invocations > MAX_INSTANCED_PRIMITIVES {
            return Err(Error::limit(format_args!(
                "it has {} output vertices and {} invocations; the limits are {MAX_OUTPUT_VERTICES} and {MAX_INSTANCED_PRIMITIVES}",
                mode.max_vertices, mode.invocations
            )));
        }
        let mut plan = Self {
            input: merged_input(stages, shader),
            raster_stream: raster_stream(shader),
            derived: equivalences(shader, |_| true).into_iter().map(|(key, source)| (key.slot, source)).collect(),
            max_vertices: mode.max_vertices.max(1),
            ..Self::default()
        };
        plan.pack_streams(shader)?;
        plan.size_subgroups(mode, state.input_assembly.disable_vertex_reuse)?;

        let on_chip_item = Dwords(plan.gs_vs_item.0 | 1);
        let both_rings = plan.es_gs_lds + on_chip_item * (plan.subgroup_primitives * mode.invocations);
        // The hardware cannot keep the ring on chip with tessellation.
        plan.on_chip = !stages.has_tessellation() && both_rings <= PREFERRED_LDS;
        if plan.on_chip {
            plan.gs_vs_item = on_chip_item;
        }
        plan.lds = if plan.on_chip { both_rings } else { plan.es_gs_lds }.align_to(LDS_GRANULE);
        Ok(plan)
    }

    fn pack_streams(&mut self, shader: &Shader) -> Result<()> {
        let narrow = narrow_slots(writes(shader));
        let mut offset = Dwords(0);
        for (index, stream) in (0..).zip(&mut self.streams) {
            let mut written: Vec<Access> = writes(shader).filter(|access| access.io.stream == index).collect();
            let slots = written.iter().map(|access| access.io.slot).collect();
            written.retain(|access| !self.derived.contains_key(&access.io.slot));
            *stream = Stream { vertex: Packing::new(&written, &narrow), slots, offset };
            offset += stream.vertex_size() * self.max_vertices;
        }
        if offset > MAX_GS_VS_ITEM {
            return Err(Error::limit(format_args!(
                "an invocation emits up to {offset}; the limit is {MAX_GS_VS_ITEM}"
            )));
        }
        self.gs_vs_item = offset.max(Dwords(1));
        Ok(())
    }

    fn size_subgroups(&mut self, mode: GeometryMode, disable_reuse: bool) -> Result<()> {
        let (vertices, item) = (mode.input.vertices(), self.input.lds_stride());
        let has_adjacency = matches!(mode.input, InputPrimitive::LinesAdjacency | InputPrimitive::TrianglesAdjacency);
        let mut most =
            PREFERRED_PRIMITIVES.min(MAX_SUBGROUP_OUTPUT / (self.max_vertices * mode.invocations.max(1))).max(1);
        if has_adjacency || mode.invocations > 1 {
            most = most.min(MAX_INSTANCED_PRIMITIVES / mode.invocations.max(1));
        }
        // Neighbouring primitives with adjacency share half of their vertices. Without reuse, instances share none.
        let copies = if disable_reuse { mode.invocations.max(1) } else { 1 };
        let fresh = if has_adjacency { vertices / 2 } else { vertices };
        let room_for = |primitives: u32| ((fresh * primitives).max(vertices) * copies).min(MAX_SUBGROUP_VERTICES);
        let fits = |&primitives: &u32| item * room_for(primitives) <= PREFERRED_LDS;
        self.subgroup_primitives = (1..=most).rev().find(fits).ok_or_else(|| {
            Error::limit(format_args!(
                "one input primitive, at {item} a vertex, does not fit in {PREFERRED_LDS} of LDS"
            ))
        })?;
        let room = room_for(self.subgroup_primitives);
        self.es_gs_lds = item * room;
        // The hardware checks this count only between primitives, so the last one may overshoot it.
        self.subgroup_vertices = (room / copies).saturating_sub(vertices - 1).max(1);
        Ok(())
    }
}
