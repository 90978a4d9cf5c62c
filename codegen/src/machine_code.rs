//! What a back end returns, and how it becomes a pipeline ELF.

use lgc::ir::{HwShader, Op, Place};
use lgc::{Bytes, Error, HwStage, Result};
use pal_metadata::{Chip, Function, Metadata, Pipeline, PipelineElf, Relocation, Symbol};

/// `PGM_RSRC1` counts registers in these units.
const VGPR_GRANULE: u32 = 4;
const SGPR_ENCODING_GRANULE: u32 = 8;

/// The hardware hands out SGPRs in larger units than it counts them in.
const SGPR_ALLOCATION_GRANULE: u32 = 16;
const VGPRS_PER_SIMD_LANE: u32 = 256;
const SGPRS_PER_SIMD: u32 = 800;
/// With the special registers.
const MAX_WAVE_SGPRS: u32 = 112;
pub(crate) const MAX_WAVES_PER_SIMD: u32 = 10;

/// VCC, and the XNACK mask where there is one, count towards a wave's scalar registers.
pub const VCC_SGPRS: u32 = 2;
pub(crate) const XNACK_SGPRS: u32 = 2;

const DATA_ALIGNMENT_BYTES: usize = 16;

/// The distance in dwords goes in the low half.
const S_BRANCH: u32 = 0xbf82_0000;
/// `s_nop 1`: as many wait states as DPP needs after the write of its operand.
const WAIT_FOR_DPP: u32 = 0xbf80_0001;

/// What each wave of a stage needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Resources {
    pub vgprs: u32,
    /// With VCC and the other special registers that sit above the numbered ones.
    pub sgprs: u32,
    /// For each lane.
    pub scratch: Bytes,
}

impl Resources {
    /// How many waves a SIMD has registers for.
    pub fn waves_per_simd(self) -> u32 {
        let by_vgprs = VGPRS_PER_SIMD_LANE / self.vgprs.max(1).next_multiple_of(VGPR_GRANULE);
        let by_sgprs = SGPRS_PER_SIMD / self.sgprs.max(1).next_multiple_of(SGPR_ALLOCATION_GRANULE);
        MAX_WAVES_PER_SIMD.min(by_vgprs).min(by_sgprs)
    }
}

/// One compiled [`HwShader`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MachineCode {
    pub code: Vec<u8>,
    /// The read-only data that the code uses.
    pub data: Vec<Vec<u8>>,
    /// Absolute ones to a `Symbol::External`, and `Rel32Lo` or `Rel32Hi` to a `Symbol::Data`, which indexes `data`.
    pub relocations: Vec<Relocation>,
    pub resources: Resources,
    /// Where each run of code from one place in the source starts, in order. Empty if the IR has no places.
    pub places: Vec<(Bytes, Place)>,
}

impl MachineCode {
    /// Puts the data behind the code, so that the function can be moved whole and a loader has nothing to relocate.
    fn into_function(self, shader: &HwShader) -> Result<Function> {
        let Self { mut code, data, relocations, .. } = self;
        let passes_on = shader.function.actions().any(|(_, inst)| matches!(inst.op, Op::PassOn { .. }));
        // The part behind a fetch shader may start with DPP on an attribute.
        if passes_on && shader.stage != HwStage::Ps {
            code.extend(WAIT_FOR_DPP.to_le_bytes());
        }
        let end_of_code = code.len();
        let falls_through = passes_on && !data.is_empty();
        if falls_through {
            code.extend(S_BRANCH.to_le_bytes());
        }
        let mut starts = Vec::with_capacity(data.len());
        for bytes in data {
            code.resize(code.len().next_multiple_of(DATA_ALIGNMENT_BYTES), 0);
            starts.push(code.len());
            code.extend(bytes);
        }
        code.resize(code.len().next_multiple_of(4), 0);
        if falls_through {
            let distance = i16::try_from((code.len() - end_of_code) / 4 - 1)
                .map_err(|_| Error::limit("an unlinked shader has more than 128 KiB of constant data"))?;
            code[end_of_code..][..2].copy_from_slice(&distance.to_le_bytes());
        }

        let mut external = Vec::new();
        for relocation in relocations {
            match relocation.symbol {
                Symbol::Data(index) => {
                    let start = starts.get(index).ok_or_else(|| Error::internal("a relocation names no data"))?;
                    relocation.apply(&mut code, *start as u64, 0).map_err(Error::internal)?;
                }
                Symbol::Function(_) => relocation.apply(&mut code, 0, 0).map_err(Error::internal)?,
                Symbol::External(_) => external.push(relocation),
            }
        }
        Ok(Function { name: shader.symbol.to_owned(), code, relocations: external })
    }
}

/// Completes the patcher's metadata with what only a back end knows.
pub fn build_elf<'a>(
    stages: impl IntoIterator<Item = (&'a HwShader, MachineCode)>,
    metadata: Metadata,
    chip: Chip,
) -> Result<PipelineElf> {
    let mut elf = PipelineElf { chip, metadata, ..PipelineElf::default() };
    for (shader, code) in stages {
        record_resources(&mut elf.metadata, shader, code.resources);
        elf.functions.push(code.into_function(shader)?);
    }
    if elf.metadata.pipeline.part.is_none() {
        elf.derive_missing_hashes();
    }
    Ok(elf)
}

fn record_resources(metadata: &mut Metadata, shader: &HwShader, resources: Resources) {
    let (pipeline, stage) = (&mut metadata.pipeline, shader.stage);
    let has_scratch = resources.scratch > Bytes(0);
    pipeline.stage_mut(stage).scratch_memory_size = resources.scratch.0;
    pipeline.registers.set_rsrc2(stage, pipeline.registers.rsrc2(stage).with_scratch_en(has_scratch));
    // The hardware writes every argument register, whether or not the code reads it.
    let vgprs = resources.vgprs.max(shader.vgprs.into());
    let sgprs = resources.sgprs.max(u32::from(shader.sgprs) + u32::from(has_scratch));
    set_register_counts(pipeline, stage, Resources { vgprs, sgprs, ..resources });
}

/// Writes the counts of `resources` both as numbers and in `PGM_RSRC1`, which PAL checks against each other.
pub fn set_register_counts(pipeline: &mut Pipeline, stage: HwStage, resources: Resources) {
    // PAL turns late allocation off where a field of the vertex stage is 0. One more granule costs no waves.
    let spare_granules = u32::from(stage == HwStage::Vs);
    let vgprs = resources.vgprs.clamp(spare_granules * VGPR_GRANULE + 1, VGPRS_PER_SIMD_LANE);
    let sgprs = resources.sgprs.clamp(spare_granules * SGPR_ENCODING_GRANULE + 1, MAX_WAVE_SGPRS);

    let entry = pipeline.stage_mut(stage);
    (entry.vgpr_count, entry.sgpr_count) = (vgprs, sgprs);
    let rsrc1 = pipeline.registers.rsrc1(stage);
    let rsrc1 = rsrc1.with_vgprs((vgprs - 1) / VGPR_GRANULE).with_sgprs((sgprs - 1) / SGPR_ENCODING_GRANULE);
    pipeline.registers.set_rsrc1(stage, rsrc1);
}
