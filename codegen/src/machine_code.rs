//! What a back end returns, and how it becomes a pipeline ELF.

use lgc::ir::{HwShader, Op};
use lgc::{Bytes, Error, Result};
use pal_metadata::{Chip, Function, Metadata, PipelineElf, Relocation, Symbol};

/// `PGM_RSRC1` counts registers in these units.
const VGPR_GRANULE: u32 = 4;
const SGPR_ENCODING_GRANULE: u32 = 8;

/// The hardware hands out SGPRs in larger units than it counts them in.
const SGPR_ALLOCATION_GRANULE: u32 = 16;
const VGPRS_PER_SIMD_LANE: u32 = 256;
const SGPRS_PER_SIMD: u32 = 800;
const MAX_WAVES_PER_SIMD: u32 = 10;

const DATA_ALIGNMENT_BYTES: usize = 16;

/// The distance in dwords goes in the low half.
const S_BRANCH: u32 = 0xbf82_0000;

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
}

impl MachineCode {
    /// Puts the data behind the code, so that the function can be moved whole and a loader has nothing to relocate.
    fn into_function(self, shader: &HwShader) -> Result<Function> {
        let Self { mut code, data, relocations, .. } = self;
        let end_of_code = code.len();
        let falls_through =
            !data.is_empty() && shader.function.insts().any(|(_, inst)| matches!(inst.op, Op::PassOn { .. }));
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
    Ok(elf)
}

fn record_resources(metadata: &mut Metadata, shader: &HwShader, resources: Resources) {
    let has_scratch = resources.scratch > Bytes(0);
    // The hardware writes every argument register, whether or not the code reads it.
    let vgprs = resources.vgprs.max(shader.vgprs.into()).max(1);
    let sgprs = resources.sgprs.max(u32::from(shader.sgprs) + u32::from(has_scratch)).max(1);

    let stage = metadata.pipeline.stage_mut(shader.stage);
    stage.vgpr_count = vgprs;
    stage.sgpr_count = sgprs;
    stage.scratch_memory_size = resources.scratch.0;

    let registers = &mut metadata.pipeline.registers;
    let rsrc1 = registers.rsrc1(shader.stage);
    let rsrc1 = rsrc1.with_vgprs((vgprs - 1) / VGPR_GRANULE).with_sgprs((sgprs - 1) / SGPR_ENCODING_GRANULE);
    registers.set_rsrc1(shader.stage, rsrc1);
    registers.set_rsrc2(shader.stage, registers.rsrc2(shader.stage).with_scratch_en(has_scratch));
}
