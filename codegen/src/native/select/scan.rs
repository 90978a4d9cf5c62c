//! Reductions and prefix scans. They run with every lane enabled, and the identity in the lanes that were not.

use lgc::ir::{Binary, Builder, Compare, Dpp, ScanKind, Type, Value};
use lgc::{Error, Result};

use super::compare::vector_comparison;
use super::float::float_opcode;
use super::integer::integer_opcodes;
use super::wave::{ALL_ROWS, with_dpp};
use super::{Selector, size_of};
use crate::native::mir::{Bank, Detail, Flags, Inst, Operand};
use crate::native::opcode::*;

/// Where each lane finds the value to combine with its own.
#[derive(Clone, Copy)]
enum Step {
    Dpp { pattern: u16, rows: u8 },
    OtherRowOfPair,
}

const fn in_all_rows(pattern: u16) -> Step {
    Step::Dpp { pattern, rows: ALL_ROWS }
}

const ROW_SHIFT_RIGHT: u16 = 0x110;
const WAVE_SHIFT_RIGHT: Step = in_all_rows(0x138);
const ROW_MIRROR: Step = in_all_rows(0x140);
const HALF_ROW_MIRROR: Step = in_all_rows(0x141);
/// The last lane of a row to the next row, and then the last lane of the lower half to the upper half.
const ACROSS_ROWS: [Step; 2] = [Step::Dpp { pattern: 0x142, rows: 0b1010 }, Step::Dpp { pattern: 0x143, rows: 0b1100 }];
/// A `ds_swizzle_b32` pattern: all five bits of the lane, exclusive or 16.
const SWIZZLE_OTHER_ROW: u16 = 0x1f | 16 << 10;

/// Each doubles the cluster that every lane has the total of.
const BUTTERFLY: [Step; 5] = [
    in_all_rows(Dpp::quad([1, 0, 3, 2]).0),
    in_all_rows(Dpp::quad([2, 3, 0, 1]).0),
    HALF_ROW_MIRROR,
    ROW_MIRROR,
    Step::OtherRowOfPair,
];

struct Scan {
    op: Binary,
    ty: Type,
    identity: [Operand; 2],
    total: Operand,
    other: Operand,
    /// Only a 64-bit product needs it.
    spare: Operand,
}

impl Selector<'_> {
    pub(super) fn scan(&mut self, kind: ScanKind, op: Binary, cluster: u8, value: Value) -> Result<Operand> {
        let whole_wave = u32::from(cluster) == Builder::WAVE_SIZE;
        if kind != ScanKind::Reduce && !whole_wave {
            return Err(Error::unsupported("prefix scans over clusters of lanes"));
        }
        let ty = self.function.ty(value);
        let (size, identity) = (size_of(ty, 1), op.identity(ty).ok_or_else(|| self.no_instruction(self.value))?);
        // Only a 64-bit scan has a spare.
        let [total, other, spare] = *self.scan_registers[usize::from(size) - 1]
            .get_or_insert_with(|| [size, size, size - 1].map(|size| self.out.program.reserve(Bank::Vector, size)));
        let identity = [identity as u32, (identity >> 32) as u32].map(Operand::constant);
        let mut scan = Scan { op, ty, identity, total, other, spare };

        let input = self.get(value);
        let active = self.out.mask();
        self.out.push(Inst::new(S_OR_SAVEEXEC_B64, active, &[Operand::ALL_LANES]).also_writing(Operand::EXEC));
        self.fill_with_identity(&scan, total);
        self.out.set_exec(active);
        self.out.copy(total, input);
        self.out.set_exec(Operand::ALL_LANES);

        if kind == ScanKind::Exclusive {
            self.fetch_other(&scan, WAVE_SHIFT_RIGHT);
            std::mem::swap(&mut scan.total, &mut scan.other);
        }
        let shifts = [1, 2, 4, 8].map(|lanes| in_all_rows(ROW_SHIFT_RIGHT + lanes));
        let steps: &[Step] = match kind {
            ScanKind::Reduce => &BUTTERFLY[..if whole_wave { 4 } else { cluster.ilog2() as usize }],
            _ => &shifts,
        };
        for &step in steps.iter().chain(ACROSS_ROWS.iter().filter(|_| whole_wave)) {
            self.scan_step(&scan, step)?;
        }
        self.out.set_exec(active);

        if kind != ScanKind::Reduce || !whole_wave {
            return Ok(self.out.copy_to(Bank::Vector, scan.total));
        }
        let (result, last_lane) = (self.out.value(Bank::Scalar, size), Operand::constant(Builder::WAVE_SIZE - 1));
        for index in 0..size {
            let read = Inst::new(V_READLANE_B32, result.dword(index), &[scan.total.dword(index), last_lane]);
            self.out.push(read.with(Flags::CROSS_LANE));
        }
        Ok(result)
    }

    fn fill_with_identity(&mut self, scan: &Scan, registers: Operand) {
        (0..registers.size())
            .for_each(|index| self.out.copy(registers.dword(index), scan.identity[usize::from(index)]));
    }

    fn fetch_other(&mut self, scan: &Scan, step: Step) {
        if let Step::Dpp { .. } = step {
            self.fill_with_identity(scan, scan.other);
        }
        for index in 0..scan.total.size() {
            let (to, from) = (scan.other.dword(index), scan.total.dword(index));
            self.out.push(match step {
                Step::Dpp { pattern, rows } => with_dpp(Inst::new(V_MOV_B32, to, &[from]), pattern, rows),
                Step::OtherRowOfPair => Inst::new(DS_SWIZZLE_B32, to, &[from])
                    .detail(Detail::Swizzle(SWIZZLE_OTHER_ROW))
                    .with(Flags::CROSS_LANE),
            });
        }
    }

    fn scan_step(&mut self, scan: &Scan, step: Step) -> Result<()> {
        let &Scan { op, ty, total, other, .. } = scan;
        let opcode = float_opcode(op, ty).or_else(|| Some(integer_opcodes(op)?[1]));
        let opcode = opcode.ok_or_else(|| self.no_instruction(self.value))?;
        if let (Step::Dpp { pattern, rows }, Format::Vop2, 1) = (step, opcode.format, total.size()) {
            self.out.push(with_dpp(Inst::new(opcode, total, &[total, total]), pattern, rows));
            return Ok(());
        }
        self.fetch_other(scan, step);
        if ty == Type::I64 {
            self.combine64(scan, opcode);
        } else {
            self.out.push(Inst::new(opcode, total, &[other, total]));
        }
        Ok(())
    }

    fn push_all<const N: usize>(&mut self, insts: [Inst; N]) {
        for inst in insts {
            self.out.push(inst);
        }
    }

    /// `opcode` is the operation's instruction for one dword.
    fn combine64(&mut self, scan: &Scan, opcode: Opcode) {
        let &Scan { op, total, other, spare, .. } = scan;
        let (x, y) = ([0, 1].map(|half| total.dword(half)), [0, 1].map(|half| other.dword(half)));
        let keeps_own = match op {
            Binary::IAdd => return self.vector_with_carry([V_ADD_CO_U32, V_ADDC_CO_U32], total, x, y),
            Binary::IMul => {
                return self.push_all([
                    Inst::new(V_MUL_LO_U32, x[1], &[x[1], y[0]]),
                    Inst::new(V_MUL_LO_U32, y[1], &[x[0], y[1]]),
                    Inst::new(V_MUL_HI_U32, spare, &[x[0], y[0]]),
                    Inst::new(V_ADD3_U32, x[1], &[x[1], y[1], spare]),
                    Inst::new(V_MUL_LO_U32, x[0], &[x[0], y[0]]),
                ]);
            }
            Binary::UMin => Compare::ULt,
            Binary::UMax => Compare::UGt,
            Binary::SMin => Compare::SLt,
            Binary::SMax => Compare::SGt,
            _ => return self.push_all([0, 1].map(|half| Inst::new(opcode, x[half], &[x[half], y[half]]))),
        };
        let mask = self.out.compare(vector_comparison(keeps_own, Type::I64), total, other);
        self.push_all([0, 1].map(|half| Inst::new(V_CNDMASK_B32, x[half], &[y[half], x[half], mask])));
    }
}
