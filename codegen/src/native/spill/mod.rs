//! Brings the demand for registers within the limits: scalars go to lanes of vector registers, and vectors to scratch.
//!
//! First, some values that outlive their blocks are chosen to be in memory between blocks. Then, within each block, the
//! value whose next use is furthest gives up its register. Each reload is a new value, so a life is split wherever it
//! is not needed, and a constant is made again in place of a reload.

mod choose;
mod rewrite;
mod slots;

use lgc::{Error, Result};

use super::limits::Limits;
use super::liveness::Liveness;
use super::mir::{Bank, Program};
use super::pressure::Pressure;
use super::{dead_code, loops};

/// A round of one bank can take registers from the other, for the lanes or the descriptor of what it spills.
const MAX_ROUNDS: u32 = 8;

/// Keeps `liveness` and `pressure` up to date.
pub fn run(program: &mut Program, liveness: &mut Liveness, pressure: &mut Pressure, limits: Limits) -> Result<()> {
    for _ in 0..MAX_ROUNDS {
        let (demand, registers) = (pressure.demand(), limits.beside(program).registers);
        if demand.vector > registers.vector {
            program.scratch_descriptor();
        }
        let registers = limits.beside(program).registers;
        let Some(bank) = Bank::ALL.into_iter().find(|&bank| demand[bank] > registers[bank]) else { return Ok(()) };
        let loops = loops::find(program);
        let plan = choose::plan(program, liveness, pressure, &loops, bank, registers[bank]);
        let slot_count = rewrite::run(program, liveness, &plan, bank, registers[bank]);
        slots::assign(program, bank, slot_count)?;
        dead_code::remove(program);
        *liveness = Liveness::new(program);
        *pressure = Pressure::new(program, liveness);
    }
    Err(Error::limit("one instruction needs more registers than the shader may have"))
}
