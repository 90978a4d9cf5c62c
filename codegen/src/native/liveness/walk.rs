//! Follows a dword back from the blocks that read it to those that write it.

use std::collections::BinaryHeap;
use std::ops::Range;

use lgc::ir::{Block, Graph};
use smallvec::smallvec;

use super::{LiveIn, Point, Segment, Segments};
use crate::native::mir::{Bank, Program};
use crate::native::opcode::{S_BRANCH, S_ENDPGM};

/// All walks together may pass each block this often, which is enough unless most registers are in use throughout.
/// Without a limit, many long lives would take quadratic time.
const STEPS_FOR_BLOCK: usize = 160;
/// What a walk may take for each of its dword's reads and writes, even when those steps are spent.
const STEPS_FOR_ACCESS: usize = 8;

pub struct Walk {
    /// For each block.
    spans: Vec<Range<Point>>,
    /// For each instruction.
    block_at: Vec<Block>,
    /// For each bank, the blocks that lead to each.
    sources: [Graph; 2],
    /// The outermost loops, in order.
    loops: Vec<Range<Point>>,
    /// For each block, the dword that was last seen in it, and its last segment there if it is read or written there.
    last_in_block: Vec<(u32, Option<usize>)>,
    /// The latest block goes first, so that neighbours make one segment.
    pending: BinaryHeap<(Point, Block)>,
    /// The segments of the dword that is being followed.
    found: Vec<Segment>,
    spare_steps: usize,
}

impl Walk {
    pub fn new(program: &Program) -> Self {
        let count = program.block_count as usize;
        let mut spans: Vec<Range<Point>> = vec![0..0; count];
        let mut block_at = Vec::with_capacity(program.insts.len());
        for (block, insts) in program.blocks() {
            spans[block.index()] = 2 * insts.start as u32..2 * insts.end as u32;
            block_at.resize(insts.end, block);
        }
        let wave_edges = wave_edges(program);
        let predecessors = |edges: &[(Block, Block)]| Graph::new(count, edges.iter().map(|&(from, to)| (to, from)));
        Self {
            sources: [predecessors(&wave_edges), predecessors(&program.lane_edges)],
            loops: outermost_loops(&wave_edges, &spans),
            spans,
            block_at,
            last_in_block: vec![(u32::MAX, None); count],
            pending: BinaryHeap::new(),
            found: Vec::new(),
            spare_steps: STEPS_FOR_BLOCK * count,
        }
    }

    /// `life` has the segments within the blocks that read or write the dword, and `reads` are all of that one dword.
    pub fn extend(&mut self, life: &mut Segments, reads: &[LiveIn], bank: Bank, content: u32) {
        let (dword, segments) = (reads[0].0, &mut self.found);
        segments.clear();
        segments.extend_from_slice(life);
        let (start, end) = (segments[0].start, segments[segments.len() - 1].end);
        let mut steps = self.spare_steps + STEPS_FOR_ACCESS * segments.len();
        for (index, segment) in segments.iter().enumerate() {
            self.last_in_block[self.block_at[segment.start as usize / 2].index()] = (dword, Some(index));
        }
        let local_count = segments.len();
        self.pending.extend(reads.iter().map(|&(_, block)| (self.spans[block.index()].start, block)));
        while let Some((_, block)) = self.pending.pop() {
            if self.last_in_block[block.index()].1.is_none() {
                let span = &self.spans[block.index()];
                match segments[local_count..].last_mut() {
                    Some(last) if last.start == span.end => last.start = span.start,
                    _ => segments.push(Segment { start: span.start, end: span.end, content }),
                }
            }
            for &source in self.sources[bank as usize].edges(block) {
                match self.last_in_block[source.index()] {
                    (seen, Some(index)) if seen == dword => segments[index].end = self.spans[source.index()].end,
                    (seen, None) if seen == dword => {}
                    _ if steps == 0 => {
                        self.pending.clear();
                        self.spare_steps = 0;
                        *life = smallvec![self.around_loops(Segment { start, end, content })];
                        return;
                    }
                    _ => {
                        self.last_in_block[source.index()] = (dword, None);
                        self.pending.push((self.spans[source.index()].start, source));
                        steps -= 1;
                    }
                }
            }
        }
        self.spare_steps = self.spare_steps.min(steps);
        segments.sort_unstable_by_key(|segment| segment.start);
        segments.dedup_by(|next, last| {
            let continues = next.start == last.end && next.content == last.content;
            last.end = if continues { next.end } else { last.end };
            continues
        });
        *life = Segments::from_slice(segments);
    }

    /// Every path between two points of a segment stays within this.
    fn around_loops(&self, Segment { start, end, content }: Segment) -> Segment {
        let around = |point: Point| {
            let found = self.loops.get(self.loops.partition_point(|span| span.end <= point));
            found.filter(|span| span.contains(&point))
        };
        let (start, end) =
            (around(start).map_or(start, |span| span.start), around(end - 1).map_or(end, |span| span.end));
        Segment { start, end, content }
    }
}

/// In the order of their sources.
fn wave_edges(program: &Program) -> Vec<(Block, Block)> {
    let mut edges = Vec::new();
    let mut falls_from = None;
    for (block, insts) in program.blocks() {
        let insts = &program.insts[insts];
        edges.extend(falls_from.map(|from| (from, block)));
        edges.extend(insts.iter().filter_map(|inst| Some((block, inst.branch_target()?))));
        falls_from = insts.last().is_some_and(|last| !matches!(last.op, S_BRANCH | S_ENDPGM)).then_some(block);
    }
    edges
}

fn outermost_loops(edges: &[(Block, Block)], spans: &[Range<Point>]) -> Vec<Range<Point>> {
    let mut loops: Vec<Range<Point>> = Vec::new();
    for (from, to) in edges {
        let (mut start, end) = (spans[to.index()].start, spans[from.index()].end);
        if start < end {
            while let Some(inner) = loops.pop_if(|inner| inner.end > start) {
                start = start.min(inner.start);
            }
            loops.push(start..end);
        }
    }
    loops
}
