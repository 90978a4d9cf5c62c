//! Moves each instruction down to its first user, where that frees at least as many registers as it holds on to.

use std::ops::Range;

use lgc::ir::Block;

use super::{is_boundary, is_free};
use crate::native::liveness::Liveness;
use crate::native::mir::{Flags, Inst, PerBank, Program, Values};
use crate::native::opcode::INTERPOLATE;

/// The stretch of code that an instruction is in, counted in two ways.
#[derive(Clone, Copy, Default)]
struct Stretch {
    /// Between changes of the lanes that run, or of the mode.
    lanes: u32,
    /// Between side effects too.
    effects: u32,
}

#[derive(Clone, Copy, Default)]
struct ValueState {
    writer: u32,
    /// Its uses in this block that are still to be placed.
    uses_left: u32,
    /// The last block in which it is known to be live below the place that is being filled.
    live_in: Option<Block>,
}

struct Sinker<'a> {
    insts: &'a [Inst],
    values: &'a Values,
    stretches: Vec<Stretch>,
    states: Vec<ValueState>,
    is_placed: Vec<bool>,
    /// From the last instruction to the first.
    order: Vec<u32>,
    candidates: Vec<u32>,
    block: Block,
    block_start: u32,
}

pub fn order(program: &Program, liveness: &Liveness) -> Vec<u32> {
    let insts = program.insts.as_slice();
    let (mut states, mut stretches) =
        (vec![ValueState::default(); program.values.count()], Vec::with_capacity(insts.len()));
    let mut stretch = Stretch::default();
    for (index, inst) in (0..).zip(insts) {
        inst.for_each_def(|value| states[value as usize].writer = index);
        stretches.push(stretch);
        stretch.lanes += u32::from(is_boundary(inst) || (inst.writes_special() && !inst.has(Flags::LEAVES_WHOLE_QUAD)));
        stretch.effects += u32::from(inst.has(Flags::EFFECT | Flags::LEAVES_WHOLE_QUAD));
    }
    let mut sinker = Sinker {
        insts,
        values: &program.values,
        stretches,
        states,
        is_placed: vec![false; insts.len()],
        order: Vec::with_capacity(insts.len()),
        candidates: Vec::with_capacity(insts.len()),
        block: Block::ENTRY,
        block_start: 0,
    };
    for (block, range) in liveness.blocks.iter().rev() {
        for &value in liveness.live_out(*block) {
            sinker.states[value as usize].live_in = Some(*block);
        }
        (sinker.block, sinker.block_start) = (*block, range.start as u32);
        sinker.order_block(range.clone());
    }
    sinker.order.reverse();
    sinker.order
}

impl Sinker<'_> {
    fn order_block(&mut self, block: Range<usize>) {
        let states = self.states.as_mut_slice();
        for inst in &self.insts[block.clone()] {
            inst.for_each_use(self.values, |value| states[value as usize].uses_left += 1);
        }
        for index in block.rev() {
            if self.is_placed[index] {
                continue;
            }
            self.place(index);
            // Nothing goes between a test and its user, or among the edges.
            let before = &self.insts[index.saturating_sub(1)];
            if before.defines_scc() || (before.is_in_edge() && self.insts[index].is_in_edge()) {
                continue;
            }
            while let Some(candidate) = self.candidates.pop() {
                if self.should_sink(candidate as usize, self.stretches[index]) {
                    self.place(candidate as usize);
                }
            }
        }
    }

    fn place(&mut self, index: usize) {
        self.is_placed[index] = true;
        self.order.push(index as u32);
        self.insts[index].for_each_use(self.values, |value| {
            let state = &mut self.states[value as usize];
            (state.uses_left, state.live_in) = (state.uses_left - 1, Some(self.block));
            // What another block defines cannot sink here.
            if state.uses_left == 0 && state.writer >= self.block_start {
                self.candidates.push(state.writer);
            }
        });
    }

    fn should_sink(&self, index: usize, to: Stretch) -> bool {
        let (inst, from) = (&self.insts[index], self.stretches[index]);
        let minds_effects = inst.has(Flags::CROSS_LANE) || (inst.op.format.is_memory() && !inst.has(Flags::INVARIANT));
        if self.is_placed[index]
            || from.lanes != to.lanes
            || (minds_effects && from.effects != to.effects)
            || !is_free(inst)
        {
            return false;
        }
        let is_live = |value: u32| self.states[value as usize].live_in == Some(self.block);
        let (mut gain, mut has_earlier_use) = (PerBank::<i32>::default(), false);
        inst.for_each_def(|value| {
            has_earlier_use |= self.states[value as usize].uses_left > 0;
            gain[self.values.bank(value)] += i32::from(is_live(value));
        });
        // The same two weights serve every interpolation.
        if has_earlier_use {
            return false;
        }
        for (position, &source) in inst.sources.iter().enumerate().filter(|_| inst.op != INTERPOLATE) {
            if let Some(bank) = source.value_bank()
                && !inst.sources[..position].iter().any(|earlier| earlier.overlaps(source))
            {
                self.values.for_each(source, |value| gain[bank] -= i32::from(!is_live(value)));
            }
        }
        gain.vector > 0 || (gain.vector == 0 && gain.scalar >= 0)
    }
}
