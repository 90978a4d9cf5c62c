//! Operations on the wave as a whole: ballots, moves between lanes, barriers and the mode.

use lgc::HwStage;
use lgc::Result;
use lgc::ir::{Builder, Dpp, Op, Ordering, Scope, Value};

use super::Selector;
use crate::native::mir::{Bank, Detail, Flags, Inst, Operand};
use crate::native::opcode::*;

/// Bits 0 to 7 of the `MODE` register, as `s_setreg` names them.
const FLOAT_MODE_FIELD: u16 = 1 | (8 - 1) << 11;
pub const ALL_ROWS: u8 = 0xf;

/// Makes an instruction read its first operand from another lane, where there is one to read.
pub fn with_dpp(inst: Inst, pattern: u16, rows: u8) -> Inst {
    inst.with(Flags::CROSS_LANE).detail(Detail::Dpp { pattern: Dpp(pattern), rows, reads_zero: false })
}

impl Selector<'_> {
    pub(super) fn wave(&mut self, value: Value) -> Result<Operand> {
        Ok(match (self.function.op(value), self.function.operands(value)) {
            (Op::Ballot, &[condition]) => {
                let (mask, is_inverted) = self.lane_mask(condition, false);
                self.out.salu(if is_inverted { S_ANDN2_B64 } else { S_AND_B64 }, 2, &[Operand::EXEC, mask])
            }
            (Op::CountLanesBelow, &[mask]) => {
                let [low, high] = self.halves(mask);
                let below = self.out.valu(V_MBCNT_LO_U32_B32, &[low, Operand::ZERO]);
                self.out.valu(V_MBCNT_HI_U32_B32, &[high, below])
            }
            (Op::ReadFirstLane, &[x]) => match self.get(x) {
                x if x.is_vgpr() => self.cross_lane(V_READFIRSTLANE_B32, Bank::Scalar, &[x], Detail::None),
                uniform => uniform,
            },
            (Op::ReadLane, &[x, lane]) => match (self.get(x), self.get(lane)) {
                (x, lane) if x.is_vgpr() => {
                    let lane = self.out.sgpr_or_inline(lane);
                    self.cross_lane(V_READLANE_B32, Bank::Scalar, &[x, lane], Detail::None)
                }
                (uniform, _) => uniform,
            },
            // `v_writelane` would write the lane even if it is inactive, and its register may then hold another value.
            (Op::WriteLane, &[others, new, lane]) => {
                let [others, new, lane] = [others, new, lane].map(|operand| self.get(operand));
                let sources = [Operand::constant(1).with_size(2), self.out.sgpr_or_inline(lane)];
                let mask = self.out.salu(S_LSHL_B64, 2, &sources);
                self.out.choose(mask, new, others)
            }
            (Op::Dpp(pattern), &[x]) => {
                let (x, detail) = (self.get_vgpr(x), Detail::Dpp { pattern, rows: ALL_ROWS, reads_zero: true });
                self.cross_lane(V_MOV_B32, Bank::Vector, &[x], detail)
            }
            (Op::Swizzle(pattern), &[x]) => {
                let x = self.get_vgpr(x);
                self.cross_lane(DS_SWIZZLE_B32, Bank::Vector, &[x], Detail::Swizzle(pattern))
            }
            (Op::Permute, &[x, lane]) => {
                let sources = [self.get_vgpr(lane), self.get_vgpr(x)];
                self.cross_lane(DS_BPERMUTE_B32, Bank::Vector, &sources, Detail::None)
            }
            (Op::Never, _) => Operand::NO_LANES,
            (Op::Clock { realtime }, _) => {
                let def = self.out.value(Bank::Scalar, 2);
                self.out.push(Inst::new(if realtime { S_MEMREALTIME } else { S_MEMTIME }, def, &[]).with(Flags::EFFECT))
            }
            // A lone wave need not wait, but its loads must stay behind its other lanes' stores.
            (Op::Barrier, _) if self.shader.workgroup_size <= Builder::WAVE_SIZE => self.out.push(Inst::bare(FENCE)),
            (Op::Barrier, _) => self.out.push(Inst::bare(S_BARRIER)),
            (Op::WaitForMemory, _) => self.out.push(Inst::bare(WAIT_FOR_MEMORY)),
            // One wave's accesses to one kind of memory stay in order by themselves.
            (Op::Fence(_, scope), _) if self.is_one_wave(scope) => self.out.push(Inst::bare(FENCE)),
            (Op::Fence(ordering, scope), _) => {
                self.out.push(Inst::bare(WAIT_FOR_MEMORY));
                // A workgroup shares its L1 cache, but other workgroups' stores get no further than L2.
                if scope == Scope::Device && ordering != Ordering::Release {
                    self.out.push(Inst::bare(BUFFER_WBINVL1).with(Flags::EFFECT));
                }
                Operand::NONE
            }
            (Op::SetFloatMode(mode), _) => {
                self.float_mode = mode;
                let bits = Operand::constant(mode.register_bits());
                self.out.push(
                    Inst::new(S_SETREG_IMM32_B32, Operand::NONE, &[bits]).detail(Detail::Immediate(FLOAT_MODE_FIELD)),
                )
            }
            _ => return Err(self.no_instruction(value)),
        })
    }

    fn is_one_wave(&self, scope: Scope) -> bool {
        let is_lone = self.shader.stage == HwStage::Cs && self.shader.workgroup_size <= Builder::WAVE_SIZE;
        scope == Scope::Subgroup || (scope == Scope::Workgroup && is_lone)
    }

    pub(super) fn cross_lane(&mut self, op: Opcode, bank: Bank, sources: &[Operand], detail: Detail) -> Operand {
        let def = self.out.value(bank, 1);
        self.out.push(Inst::new(op, def, sources).detail(detail).with(Flags::CROSS_LANE))
    }
}
