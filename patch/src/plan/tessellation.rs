//! Where patches are kept: their inputs in LDS, and their outputs off chip.

use std::collections::BTreeSet;

use lgc::ir::{BuiltIn, Function, Op, Slot};
use lgc::state::{MAX_PATCH_VERTICES, PipelineState, TessPrimitive};
use lgc::{ApiStage, Dwords, Error, Result};
use serde::{Deserialize, Serialize};

use super::geometry::merged_input;
use super::{MAX_LDS, PREFERRED_LDS, Packing};
use crate::interface::{Access, Key, read_backs, reads, writes};
use crate::stages::Stages;

/// Four waves.
const MAX_GROUP_THREADS: u32 = 256;
const MAX_GROUP_PATCHES: u32 = 64;
/// What PAL gives each group in the off-chip buffer.
const OFF_CHIP_GROUP_SIZE: Dwords = Dwords(8192);

#[derive(Debug, Default)]
pub(crate) struct TessellationPlan {
    /// A vertex of the input patch, in LDS.
    pub input: Packing,
    /// What the evaluation shader reads.
    pub off_chip: PatchLayout,
    /// What the control shader reads back. It follows all of the group's inputs in LDS.
    pub read_back: PatchLayout,
    pub sizes: PatchSizes,
    /// In an unlinked part, the linker's takes its place.
    pub group: PatchGroup,
}

/// What the shaders decide of a patch. Sizes are in dwords.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PatchSizes {
    input_vertex: u16,
    output_vertices: u16,
    read_back: u16,
    off_chip: u16,
    /// One more than the highest input vertex that the control shader names, which may be past the patch's end.
    #[serde(default)]
    named_vertices: u16,
}

/// What the number of input control points decides besides.
#[derive(Clone, Copy, Debug, Default)]
pub struct PatchGroup {
    pub input_vertices: u32,
    pub patches: u32,
    /// Where the outputs that are read back start in LDS.
    pub read_back_start: Dwords,
    pub lds: Dwords,
}

impl PatchSizes {
    pub fn group(self, control_points: u32) -> Result<PatchGroup> {
        let input_vertices = control_points.max(1);
        let threads = input_vertices.max(self.output_vertices.into());
        check_control_points(threads)?;
        let inputs = Dwords(self.input_vertex.into()) * input_vertices;
        let (lds, off_chip) = (inputs + Dwords(self.read_back.into()), Dwords(self.off_chip.into()));
        if lds > MAX_LDS || off_chip > OFF_CHIP_GROUP_SIZE {
            return Err(Error::limit(format_args!(
                "a patch needs {lds} of LDS and {off_chip} off chip; the limits are {MAX_LDS} and {OFF_CHIP_GROUP_SIZE}"
            )));
        }
        let fit = |room: Dwords, size: Dwords| room.0.checked_div(size.0).unwrap_or(u32::MAX);
        let by_memory = fit(PREFERRED_LDS, lds).min(fit(OFF_CHIP_GROUP_SIZE, off_chip));
        let patches = (MAX_GROUP_THREADS / threads).min(by_memory).clamp(1, MAX_GROUP_PATCHES);
        // A copy of the whole input array reads past the last patch. The values are undefined, but must lie in LDS.
        let read = inputs * (patches - 1) + Dwords(self.input_vertex.into()) * u32::from(self.named_vertices);
        let lds = (lds * patches).max(read.min(MAX_LDS));
        Ok(PatchGroup { input_vertices, patches, read_back_start: inputs * patches, lds })
    }
}

fn check_control_points(count: u32) -> Result<()> {
    if count > MAX_PATCH_VERTICES {
        return Err(Error::limit(format_args!(
            "a patch has {count} control points; the limit is {MAX_PATCH_VERTICES}"
        )));
    }
    Ok(())
}

/// An output patch: each of its vertices, then its own data.
#[derive(Debug, Default)]
pub(crate) struct PatchLayout {
    pub vertices: u32,
    pub vertex: Packing,
    pub patch: Packing,
}

impl PatchLayout {
    /// It holds what is `read`. A write through an index that may reach any of that needs all of its slots too.
    fn new(vertices: u32, mut read: Vec<Access>, written: &[Access]) -> Self {
        let mut indexed: Vec<Access> = written.iter().copied().filter(|write| write.is_indexed()).collect();
        loop {
            let part = |per_patch| {
                let accesses: Vec<Access> =
                    read.iter().copied().filter(|access| access.per_patch == per_patch).collect();
                Packing::new(&accesses, &BTreeSet::new())
            };
            let layout = Self { vertices, vertex: part(false), patch: part(true) };
            let before = read.len();
            read.extend(indexed.extract_if(.., |write| write.keys().any(|key| layout.holds(key))));
            if read.len() == before {
                return layout;
            }
        }
    }

    pub fn part(&self, per_patch: bool) -> &Packing {
        if per_patch { &self.patch } else { &self.vertex }
    }

    fn holds(&self, key: Key) -> bool {
        self.part(key.per_patch).places.contains_key(&key.slot)
    }

    pub fn size(&self) -> Dwords {
        self.vertex.size * self.vertices + self.patch.size
    }
}

impl TessellationPlan {
    pub fn new(stages: &Stages, state: &PipelineState) -> Result<Self> {
        if !stages.has_tessellation() {
            return Ok(Self::default());
        }
        let output_vertices = state.tessellation.output_vertices.max(1);
        check_control_points(output_vertices)?;
        let control = stages.get(ApiStage::TessControl);
        let written: Vec<Access> = control.into_iter().flat_map(writes).collect();
        let passed_on =
            stages.get(ApiStage::TessEval).map_or_else(|| written.clone(), |shader| reads(shader).collect());
        let input = control.map(|shader| merged_input(stages, shader)).unwrap_or_default();
        let off_chip = PatchLayout::new(output_vertices, passed_on, &written);
        let read_back = PatchLayout::new(output_vertices, control.into_iter().flat_map(read_backs).collect(), &written);
        // A size that does not fit is far past the limits.
        let narrow = |count: u32| u16::try_from(count).unwrap_or(u16::MAX);
        let sizes = PatchSizes {
            input_vertex: if input.places.is_empty() { 0 } else { narrow(input.lds_stride().0) },
            output_vertices: narrow(output_vertices),
            read_back: narrow(read_back.size().0),
            off_chip: narrow(off_chip.size().0),
            named_vertices: narrow(control.map_or(0, |shader| named_vertices(&shader.function))),
        };
        Ok(Self { input, off_chip, read_back, sizes, group: sizes.group(state.input_assembly.patch_control_points)? })
    }
}

fn named_vertices(function: &Function) -> u32 {
    let inputs = function.actions().filter(|(_, inst)| matches!(inst.op, Op::Input(_)));
    let vertices = inputs.filter_map(|(value, _)| function.as_constant(*function.operands(value).get(1)?));
    vertices.max().map_or(0, |last| last.min((MAX_PATCH_VERTICES - 1).into()) as u32 + 1)
}

/// The factors that the tessellator reads for a patch.
pub(crate) fn factor_count(primitive: TessPrimitive) -> u32 {
    match primitive {
        TessPrimitive::Isolines => 2,
        TessPrimitive::Triangles => 4,
        TessPrimitive::Quads => 6,
    }
}

/// Which of them a tessellation level is, if the domain has it.
pub(crate) fn factor_index(primitive: TessPrimitive, slot: Slot) -> Option<u32> {
    use BuiltIn::{TessLevelInner as Inner, TessLevelOuter as Outer};
    let index = match (primitive, slot) {
        // The hardware wants an isoline's two levels the other way round.
        (TessPrimitive::Isolines, Slot::BuiltIn(Outer, level @ 0..2)) => 1 - level,
        (TessPrimitive::Triangles, Slot::BuiltIn(Outer, level @ 0..3))
        | (TessPrimitive::Quads, Slot::BuiltIn(Outer, level @ 0..4)) => level,
        (TessPrimitive::Triangles, Slot::BuiltIn(Inner, 0)) => 3,
        (TessPrimitive::Quads, Slot::BuiltIn(Inner, level @ 0..2)) => 4 + level,
        _ => return None,
    };
    Some(index.into())
}
