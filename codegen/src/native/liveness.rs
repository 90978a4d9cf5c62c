//! Which values are live between blocks.
//!
//! A scalar is live along the wave's branches. A vector value is live along lane edges only, so the two arms of a
//! divergent branch can share its register.

use std::ops::Range;

use lgc::ir::{Block, Edges, Graph, sort_key};

use super::mir::{PerBank, Program, ValueId};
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

/// No order of the instructions within their blocks changes it.
pub struct Liveness {
    /// In order.
    pub blocks: Vec<(Block, Range<usize>)>,
    live_in: Graph<ValueId>,
    live_out: Graph<ValueId>,
    /// The values that have not been followed all the way. They must be spilled.
    pub crowded_out: Vec<ValueId>,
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
        let nothing = || Graph::of_edges(program.blocks.len(), &[]);
        let mut liveness = Self { blocks, live_in: nothing(), live_out: nothing(), crowded_out: vec![] };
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
        reads.sort_unstable_by_key(|&(value, block)| sort_key(value, block.0));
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
        (self.live_in, self.live_out) = (Graph::of_edges(count, &live_in), Graph::of_edges(count, &live_out));
    }

    /// Without its phis.
    pub fn live_in(&self, block: Block) -> &[ValueId] {
        self.live_in.edges(block)
    }

    pub fn live_out(&self, block: Block) -> &[ValueId] {
        self.live_out.edges(block)
    }
}
