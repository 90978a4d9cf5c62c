//! Each lane's private memory, which holds private slots and spilled vector registers.

use lgc::ir::HwShader;
use lgc::{Bytes, Error, HwStage, Result};

use super::mir::{Bank, Constraint, Flags, Inst, Operand, Program};
use super::opcode::*;

/// `TMPRING_SIZE` counts a wave's scratch in 13 bits of 1 KiB.
const MAX_SCRATCH_PER_LANE: Bytes = Bytes(((1 << 13) - 1) * 1024 / 64);
/// Where PAL's global table has the descriptor for compute shaders. The graphics stages' is first.
const COMPUTE_DESCRIPTOR_OFFSET: Bytes = Bytes(16);
const MERGED_TABLE_SGPR: u8 = 8;
const MERGED_WAVE_OFFSET_SGPR: u8 = 5;

pub fn is_merged(stage: HwStage) -> bool {
    matches!(stage, HwStage::Hs | HwStage::Gs)
}

impl Program {
    /// Gives the offset of `size` more bytes.
    pub fn reserve_scratch(&mut self, size: Bytes, alignment: Bytes) -> Result<Bytes> {
        let start = self.scratch_size.align_to(alignment);
        self.scratch_size = (start + size).align_to(Bytes(4));
        if self.scratch_size > MAX_SCRATCH_PER_LANE {
            return Err(Error::limit(format_args!(
                "each invocation needs more than {MAX_SCRATCH_PER_LANE} of scratch"
            )));
        }
        Ok(start)
    }

    /// Adds the code that makes the wave's descriptor, unless it is there, after the entry's label and arguments.
    pub fn set_up_scratch(&mut self, shader: &HwShader) {
        if self.scratch_descriptor.is_some() {
            return;
        }
        let (table_low, wave_offset) =
            if is_merged(shader.stage) { (MERGED_TABLE_SGPR, MERGED_WAVE_OFFSET_SGPR) } else { (0, shader.sgprs) };
        let entry = if shader.stage == HwStage::Cs { COMPUTE_DESCRIPTOR_OFFSET.0 } else { 0 };
        let descriptor = self.register(Bank::Scalar, 4, Constraint::Unspillable);
        let (table, low, high) = (descriptor.slice(0, 2), descriptor.dword(0), descriptor.dword(1));
        let prologue = [
            Inst::new(S_GETPC_B64, table, &[]),
            Inst::new(S_MOV_B32, low, &[self.scalar_arguments.dword(table_low)]),
            Inst::new(S_LOAD_DWORD.plus(2), descriptor, &[table]).immediate(entry),
            Inst::new(S_ADD_U32, low, &[low, self.scalar_arguments.dword(wave_offset)]).with(Flags::FEEDS_NEXT),
            Inst::new(S_ADDC_U32, high, &[high, Operand::ZERO]),
            // Nothing is scheduled above this, so spill code may use the descriptor anywhere.
            Inst::new(KEEP, Operand::NONE, &[descriptor]),
        ];
        self.insts.splice(2..2, prologue);
        self.scratch_descriptor = descriptor;
    }
}
