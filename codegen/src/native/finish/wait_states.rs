//! Inserts `s_nop` where GFX9 does not check a dependency itself.

use lgc::ir::Graph;

use crate::Target;
use crate::native::mir::{Detail, Inst, Operand, Program};
use crate::native::opcode::*;

// The instructions that must lie between a write and its use.
const VALU_SGPR_TO_VECTOR_MEMORY: u8 = 5;
const VALU_SGPR_TO_LANE_SELECT: u8 = 4;
const VALU_VGPR_TO_DPP: u8 = 2;
const SALU_M0_TO_USE: u8 = 1;
const SETREG_TO_SETREG: u8 = 2;
/// A store of more than two dwords reads its data late.
const WIDE_STORE_TO_VALU_WRITE: u8 = 1;
/// With XNACK, neighbouring loads are replayed together, after the later may have overwritten the earlier's operands.
const BETWEEN_REPLAYED_LOADS: u8 = 1;

struct Search<'a> {
    insts: &'a [Inst],
    /// For each block, the indices of the branches to it.
    branches: Graph<usize>,
    /// The wait states that have been put before each instruction.
    padding: Vec<u8>,
}

pub fn insert_wait_states(program: &mut Program, target: Target) {
    write_m0_early(&mut program.insts);
    let insts = program.insts.as_slice();
    let branches: Vec<_> = (0..).zip(insts).filter_map(|(index, inst)| Some((inst.branch_target()?, index))).collect();
    let branches = Graph::of_edges(program.blocks.len(), &branches);
    let mut search = Search { insts, branches, padding: vec![0; insts.len() + 1] };
    for (index, inst) in insts.iter().enumerate() {
        search.padding[index] = search.needed_before(index, inst, target);
    }
    // Linked code may follow, and start with anything.
    let writes_sgpr = |earlier: &Inst| earlier.op.format.is_valu() && earlier.defs.iter().any(|def| def.is_sgpr());
    search.padding[insts.len()] = search.missing(insts.len(), VALU_SGPR_TO_VECTOR_MEMORY, &writes_sgpr);

    let nop = |states: u8| Inst::bare(S_NOP).detail(Detail::Immediate((states - 1).into()));
    let needed = search.padding.iter().enumerate().filter(|(_, states)| **states > 0);
    let additions: Vec<_> = needed.map(|(index, &states)| (index, nop(states))).collect();
    program.insert(&additions);
}

/// Lets the scalar instruction before a write of m0 take the place of the `s_nop` after it.
fn write_m0_early(insts: &mut [Inst]) {
    for index in 1..insts.len() {
        let (before, write) = (&insts[index - 1], &insts[index]);
        if write.def() == Operand::M0
            && (before.op.format.is_salu() || before.op.format == Format::Smem)
            && !before.defs.iter().any(|def| def.overlaps(write.first_source()) || *def == Operand::M0)
        {
            insts.swap(index - 1, index);
        }
    }
}

fn valu_writes(inst: &Inst, operands: &[Operand]) -> bool {
    inst.op.format.is_valu() && inst.defs.iter().any(|def| operands.iter().any(|operand| operand.overlaps(*def)))
}

impl Search<'_> {
    fn needed_before(&self, index: usize, inst: &Inst, target: Target) -> u8 {
        let format = inst.op.format;
        let mut needed = 0;
        let mut require = |applies: bool, states: u8, is_cause: &dyn Fn(&Inst) -> bool| {
            if applies {
                needed = needed.max(self.missing(index, states, is_cause));
            }
        };
        let reads_m0 = format == Format::Vintrp || matches!(inst.op, V_INTERP_P1LL_F16 | V_INTERP_P2_F16 | S_SENDMSG);
        require(reads_m0, SALU_M0_TO_USE, &|earlier| earlier.def() == Operand::M0);
        require(format.is_vector_memory(), VALU_SGPR_TO_VECTOR_MEMORY, &|earlier| {
            valu_writes(earlier, &inst.sources[1..3])
        });
        require(matches!(inst.op, V_READLANE_B32 | V_WRITELANE_B32), VALU_SGPR_TO_LANE_SELECT, &|earlier| {
            valu_writes(earlier, &inst.sources[1..2])
        });
        // Lanes that DPP does not write keep their value, which is a read of the result's register too.
        require(inst.is_dpp(), VALU_VGPR_TO_DPP, &|earlier| {
            valu_writes(earlier, &[inst.sources[0], inst.sources[1], inst.def()])
        });
        require(inst.op == S_SETREG_IMM32_B32, SETREG_TO_SETREG, &|earlier| earlier.op == S_SETREG_IMM32_B32);
        let follows_memory =
            index > 0 && (self.insts[index - 1].op.format.is_memory() || self.insts[index - 1].op == LABEL);
        require(follows_memory && format.is_valu(), WIDE_STORE_TO_VALU_WRITE, &|earlier| {
            earlier.op.format.is_vector_memory()
                && earlier.sources[3].size() > 2
                && valu_writes(inst, &earlier.sources[3..])
        });
        require(target.xnack && format.is_memory(), BETWEEN_REPLAYED_LOADS, &|earlier| {
            (format == Format::Smem && earlier.op.format == format)
                || (format.is_vector_memory() && earlier.op.format.is_vector_memory())
        });
        needed
    }

    /// How many more wait states it takes for every path to have `states` of them between a cause and `index`.
    fn missing(&self, index: usize, mut states: u8, is_cause: &dyn Fn(&Inst) -> bool) -> u8 {
        let mut missing = 0;
        for (at, earlier) in self.insts[..index].iter().enumerate().rev() {
            if let Some(block) = earlier.label() {
                for &branch in self.branches.edges(block).iter().filter(|_| states > 1) {
                    missing = missing.max(self.missing(branch, states - 1, is_cause));
                }
                continue;
            } else if is_cause(earlier) {
                return missing.max(states);
            }
            states = states.saturating_sub(1 + self.padding[at]);
            if states == 0 || matches!(earlier.op, S_BRANCH | S_ENDPGM) {
                break;
            }
        }
        missing
    }
}
