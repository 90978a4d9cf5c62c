//! How many registers a wave may have, and how many it can have for free.

use std::sync::LazyLock;

use lgc::ir::{Builder, HwShader};
use lgc::{HwStage, compute_unit};

use super::mir::{Bank, PerBank, Program};
use crate::Resources;
use crate::machine_code::{MAX_WAVES_PER_SIMD, VCC_SGPRS, XNACK_SGPRS};

const MAX_REGISTERS: PerBank<u32> = PerBank { scalar: 102, vector: 256 };
/// Spill code needs room for the operands of any one instruction, so a lower limit is raised to these.
const MIN_VGPRS: u32 = 24;
const MIN_SGPRS_PAST_ARGUMENTS: u32 = 32;

#[derive(Clone, Copy)]
pub struct Limits {
    /// The most waves that a SIMD can have of this shader, however few its registers.
    max_waves: u32,
    /// All waves of a workgroup must fit one compute unit, and the client may want less still.
    total: PerBank<u32>,
    /// What comes on top of the allocator's registers.
    reserved: PerBank<u32>,
    /// The most that the allocator may use.
    pub registers: PerBank<u32>,
}

impl Limits {
    pub fn new(shader: &HwShader) -> Self {
        let group_waves = shader.workgroup_size.div_ceil(Builder::WAVE_SIZE).max(1);
        let groups = compute_unit::groups_in_lds(shader.lds_size);
        let by_lds = groups.map(|groups| (groups.max(1) * group_waves).div_ceil(compute_unit::SIMDS));
        // Graphics stages share their compute unit, so registers that one leaves go to another.
        let by_lds = by_lds.filter(|_| shader.stage == HwStage::Cs).unwrap_or(MAX_WAVES_PER_SIMD);

        let fewest_sgprs = u32::from(shader.sgprs) + MIN_SGPRS_PAST_ARGUMENTS;
        let (sgpr_limit, vgpr_limit) = (shader.options.sgpr_limit, shader.options.vgpr_limit);
        let wanted = PerBank {
            scalar: sgpr_limit.map(|limit| limit.get().saturating_sub(VCC_SGPRS + XNACK_SGPRS).max(fewest_sgprs)),
            vector: vgpr_limit.map(|limit| limit.get().max(MIN_VGPRS)),
        };
        let fitting = |bank| most_for_waves(bank, group_waves.div_ceil(compute_unit::SIMDS));
        let total = PerBank::from_fn(|bank| fitting(bank).min(wanted[bank].unwrap_or(u32::MAX)));
        Self { max_waves: by_lds.min(MAX_WAVES_PER_SIMD), total, reserved: PerBank::default(), registers: total }
    }

    /// Leaves room for the registers that `program` has reserved, and for its temporary.
    #[must_use]
    pub fn beside(mut self, program: &Program) -> Self {
        self.reserved = program.reserved;
        if !program.roles.temporary.is_some() {
            self.reserved.scalar += u32::from(Program::TEMPORARY_SGPRS);
        }
        self.registers = PerBank::from_fn(|bank| self.without_reserved(bank, self.total[bank]));
        self
    }

    /// The reserved registers come last, aligned for the largest of them.
    fn without_reserved(self, bank: Bank, count: u32) -> u32 {
        let alignment = bank.alignment(self.reserved[bank].min(u8::MAX.into()) as u8);
        count.saturating_sub(self.reserved[bank]) / alignment * alignment
    }

    pub fn waves(self, counts: PerBank<u32>) -> u32 {
        let in_bank = |bank: Bank| {
            let alignment = bank.alignment(self.reserved[bank].min(u8::MAX.into()) as u8);
            waves(bank, counts[bank].next_multiple_of(alignment) + self.reserved[bank])
        };
        self.max_waves.min(in_bank(Bank::Scalar)).min(in_bank(Bank::Vector))
    }

    /// The most registers that allow as many waves as `counts` do.
    pub fn free_up_to(self, counts: PerBank<u32>) -> PerBank<u32> {
        let waves = self.waves(counts);
        PerBank::from_fn(|bank| self.without_reserved(bank, most_for_waves(bank, waves)).min(self.registers[bank]))
    }
}

fn waves(bank: Bank, count: u32) -> u32 {
    match bank {
        Bank::Scalar => Resources { sgprs: count.min(MAX_REGISTERS.scalar) + VCC_SGPRS, ..Resources::default() },
        Bank::Vector => Resources { vgprs: count, ..Resources::default() },
    }
    .waves_per_simd()
}

fn most_for_waves(bank: Bank, wanted: u32) -> u32 {
    static MOST: LazyLock<[PerBank<u32>; MAX_WAVES_PER_SIMD as usize + 1]> =
        LazyLock::new(|| std::array::from_fn(|wanted| PerBank::from_fn(|bank| search_most(bank, wanted as u32))));
    MOST[wanted.min(MAX_WAVES_PER_SIMD) as usize][bank]
}

fn search_most(bank: Bank, wanted: u32) -> u32 {
    let (mut low, mut high) = (1, MAX_REGISTERS[bank]);
    while low < high {
        let middle = (low + high).div_ceil(2);
        if waves(bank, middle) >= wanted { low = middle } else { high = middle - 1 }
    }
    low
}
