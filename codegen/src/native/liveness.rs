//! Which values are live between blocks, and how many are at each instruction.
//!
//! A scalar is live along the wave's branches. A vector value is live along lane edges only, so the two arms of a
//! divergent branch can share its register.

use std::ops::Range;

use lgc::ir::{Block, Edges, Graph};

use super::mir::{Flags, PerBank, Program, ValueId};
use super::opcode::{S_BRANCH, S_ENDPGM};

/// More than any bank has registers. Values past this are not followed into a block, which keeps the time linear.
const MAX_LIVE_IN: u32 = 384;

#[derive(Clone, Copy, Default)]
struct Trace {
    /// The block that defines the value, and the last that has read or defined it.
    home: Block,
    last_block: Block,
}

/// What following the values has found out about a block.
#[derive(Clone, Copy, Default)]
struct Visits {
    /// The last values that were found to be live at its start and at its end.
    last_in: Option<ValueId>,
    last_out: Option<ValueId>,
    live_in: PerBank<u32>,
}

/// Some values for each block.
#[derive(Default)]
struct Lists {
    starts: Vec<u32>,
    values: Vec<ValueId>,
}

impl Lists {
    fn new(blocks: usize, entries: &[(Block, ValueId)]) -> Self {
        let mut starts = vec![0; blocks + 1];
        for (block, _) in entries {
            starts[block.index()] += 1;
        }
        for index in 1..starts.len() {
            starts[index] += starts[index - 1];
        }
        let mut values = vec![0; entries.len()];
        for &(block, value) in entries.iter().rev() {
            starts[block.index()] -= 1;
            values[starts[block.index()] as usize] = value;
        }
        Self { starts, values }
    }

    fn of(&self, block: Block) -> &[ValueId] {
        match self.starts.get(block.index()..=block.index() + 1) {
            Some(&[start, end]) => &self.values[start as usize..end as usize],
            _ => &[],
        }
    }
}

/// No order of the instructions within their blocks changes it.
pub struct Liveness {
    /// In order.
    pub blocks: Vec<(Block, Range<usize>)>,
    live_in: Lists,
    live_out: Lists,
    /// The values that have not been followed all the way. They must be spilled.
    pub crowded_out: Vec<ValueId>,
}

/// In dwords.
pub struct Pressure {
    /// For each instruction, the registers that are taken once it has written its results.
    pub after: Vec<PerBank<u32>>,
    pub peak: PerBank<u32>,
    /// For each block in order, with room for each wide result beside its operands. That many are sure to be enough.
    pub demands: Vec<PerBank<u32>>,
}

impl Liveness {
    pub fn new(program: &Program) -> Self {
        let blocks = program.block_ranges();
        let mut traces = vec![Trace::default(); program.values.count()];
        let (mut reads, mut edges) = (Vec::with_capacity(traces.len() / 2), PerBank::<Edges>::default());
        for (position, (block, range)) in blocks.iter().enumerate() {
            let (block, insts) = (*block, &program.insts[range.clone()]);
            if block != Block::ENTRY {
                for inst in insts {
                    inst.for_each_use(&program.values, |value| {
                        if std::mem::replace(&mut traces[value as usize].last_block, block) != block {
                            reads.push((value, block));
                        }
                    });
                    inst.for_each_def(|value| traces[value as usize] = Trace { home: block, last_block: block });
                }
            }
            for inst in insts.iter().filter(|inst| inst.block().is_some()) {
                if let Some(target) = inst.branch_target() {
                    edges.scalar.push((target, block));
                } else if let Some(target) = inst.lane_target() {
                    edges.vector.push((target, block));
                }
            }
            if insts.last().is_some_and(|last| !matches!(last.op, S_BRANCH | S_ENDPGM)) {
                edges.scalar.extend(blocks.get(position + 1).map(|&(next, _)| (next, block)));
            }
        }
        let mut liveness = Self { blocks, live_in: Lists::default(), live_out: Lists::default(), crowded_out: vec![] };
        if !reads.is_empty() {
            let predecessors = PerBank::from_fn(|bank| Graph::of_edges(program.blocks.len(), &edges[bank]));
            liveness.follow(program, reads, &traces, &predecessors);
        }
        liveness
    }

    /// Follows each value back from the blocks that read it to the one that defines it.
    fn follow(
        &mut self,
        program: &Program,
        mut reads: Vec<(ValueId, Block)>,
        traces: &[Trace],
        graphs: &PerBank<Graph>,
    ) {
        let count = program.blocks.len();
        let (mut live_in, mut live_out) = (Vec::with_capacity(4 * reads.len()), Vec::with_capacity(4 * reads.len()));
        let (mut visits, mut pending) = (vec![Visits::default(); count], Vec::with_capacity(count));
        reads.sort_unstable_by_key(|&(value, block)| u64::from(value) << u32::BITS | u64::from(block.0));
        for (value, reader) in reads {
            let (bank, home) = (program.values.bank(value), traces[value as usize].home);
            pending.push(reader);
            while let Some(block) = pending.pop() {
                let visit = &mut visits[block.index()];
                if visit.last_in.replace(value) == Some(value) {
                    continue;
                } else if visit.live_in[bank] == MAX_LIVE_IN {
                    self.crowded_out.push(value);
                    continue;
                }
                visit.live_in[bank] += 1;
                live_in.push((block, value));
                for &predecessor in graphs[bank].edges(block) {
                    if visits[predecessor.index()].last_out.replace(value) != Some(value) {
                        live_out.push((predecessor, value));
                        if predecessor != home {
                            pending.push(predecessor);
                        }
                    }
                }
            }
        }
        (self.live_in, self.live_out) = (Lists::new(count, &live_in), Lists::new(count, &live_out));
    }

    /// Without its phis.
    pub fn live_in(&self, block: Block) -> &[ValueId] {
        self.live_in.of(block)
    }

    pub fn live_out(&self, block: Block) -> &[ValueId] {
        self.live_out.of(block)
    }

    pub fn pressure(&self, program: &Program) -> Pressure {
        let values = &program.values;
        let mut after = vec![PerBank::default(); program.insts.len()];
        let (mut peak, mut demands) = (PerBank::default(), Vec::with_capacity(self.blocks.len()));
        // For each value, the block in which it is live at this point of the walk, counted from 1.
        let mut live_in_block = vec![0u32; values.count()];
        for (number, (block, range)) in (1..).zip(&self.blocks) {
            let (mut live, mut demand) = (PerBank::<u32>::default(), PerBank::default());
            for &value in self.live_out(*block) {
                live_in_block[value as usize] = number;
                live = live + PerBank::only(values.bank(value), 1);
            }
            for (inst, after) in program.insts[range.clone()].iter().zip(&mut after[range.clone()]).rev() {
                let mut written = PerBank::<u32>::default();
                for &def in inst.defs.iter().filter(|def| def.is_value()) {
                    let used = match def.is_one_value() {
                        true => u32::from(live_in_block[def.value() as usize] == number),
                        false => count_live(&live_in_block[def.numbers()], number),
                    };
                    written = written + PerBank::beside(def, def.size().into());
                    live = live - PerBank::beside(def, used);
                }
                *after = live + written;
                for &source in &inst.sources {
                    if source.is_one_value() {
                        live = live + PerBank::beside(source, make_live(&mut live_in_block, source.value(), number));
                    } else if source.is_value() {
                        live = live
                            + PerBank::beside(source, make_all_live(&mut live_in_block, values.of(source), number));
                    }
                }
                if inst.has(Flags::EARLY_CLOBBER) && !inst.has(Flags::TIED) {
                    *after = live + written;
                }
                peak = peak.max(*after);
                let is_wide = written.scalar > 1 || written.vector > 1;
                demand = demand.max(if is_wide && !inst.has(Flags::TIED) { live + written } else { *after });
            }
            demands.push(demand);
        }
        Pressure { after, peak, demands }
    }
}

#[inline(never)]
fn count_live(live_in_block: &[u32], block: u32) -> u32 {
    live_in_block.iter().filter(|&&other| other == block).count() as u32
}

/// Gives 1 if it was not.
#[inline]
fn make_live(live_in_block: &mut [u32], value: ValueId, block: u32) -> u32 {
    u32::from(std::mem::replace(&mut live_in_block[value as usize], block) != block)
}

#[inline(never)]
fn make_all_live(live_in_block: &mut [u32], values: &[ValueId], block: u32) -> u32 {
    let mut count = 0;
    for &value in values {
        count += make_live(live_in_block, value, block);
    }
    count
}

impl Pressure {
    pub fn demand(&self) -> PerBank<u32> {
        self.demands.iter().fold(PerBank::default(), |most, &demand| most.max(demand))
    }
}
