//! Adds the wave's branches, and the exec masks that make its lanes follow their edges.
//!
//! A scalar phi at a gather is a lane mask. It is defined at the end of the gather's parent, and each edge then sets its
//! own lanes in place, as it does in the mask of the lanes that wait.

mod regions;
mod waterfall;

use lgc::ir::{Block, Place};
use smallvec::SmallVec;

use self::regions::{Regions, Rejoin};
use self::waterfall::Waterfall;
use super::mir::{Bank, Flags, Inst, Kind, Operand, Phase, Program};
use super::opcode::*;

const EXEC: Operand = Operand::EXEC;

#[derive(Clone, Copy, Default)]
struct Masks {
    /// The lanes that wait for the block.
    waiting: Operand,
    /// The lanes that were active at its end.
    saved: Operand,
    /// It follows a divergent branch.
    may_be_empty: bool,
}

/// A lane edge and its phis' inputs.
#[derive(Clone, Copy)]
struct Edge<'a> {
    inputs: &'a [Inst],
    inst: Inst,
    target: Block,
}

struct Masker<'a> {
    program: &'a mut Program,
    old: &'a [Inst],
    regions: &'a Regions,
    /// For each block.
    masks: Vec<Masks>,
    block: Block,
    place: Place,
    waterfall: Waterfall,
}

pub fn run(program: &mut Program) {
    let regions = Regions::new(program);
    let room = Vec::with_capacity(program.insts.len() + 4 * program.blocks.len());
    let old = std::mem::replace(&mut program.insts, room);
    program.phase = Phase::Wave;
    let mut masker = Masker {
        masks: vec![Masks::default(); program.blocks.len()],
        program,
        old: &old,
        regions: &regions,
        block: Block::ENTRY,
        place: Place::NONE,
        waterfall: Waterfall::default(),
    };
    for block in regions.blocks() {
        masker.block = block;
        masker.visit(&old[regions[block].insts.clone()]);
    }
}

impl<'a> Masker<'a> {
    fn push(&mut self, inst: Inst) -> Operand {
        self.program.insts.push(inst.at(self.place));
        inst.def()
    }

    fn new_mask(&mut self, op: Opcode, sources: &[Operand], flags: Flags) -> Operand {
        let mask = self.program.values.add(Bank::Scalar, 2);
        self.push(Inst::new(op, mask, sources).with(flags))
    }

    fn set_exec(&mut self, op: Opcode, sources: &[Operand]) {
        self.push(Inst::new(op, EXEC, sources));
    }

    /// One of the `saveexec` instructions. It gives the old mask.
    fn save_exec(&mut self, op: Opcode, source: Operand) -> Operand {
        let saved = self.program.values.add(Bank::Scalar, 2);
        self.push(Inst::new(op, saved, &[source]).also_writing(EXEC))
    }

    fn update(&mut self, op: Opcode, mask: Operand, lanes: Operand) {
        self.push(Inst::new(op, Operand::NONE, &[mask, lanes]).with(Flags::IN_PLACE | Flags::EFFECT));
    }

    fn visit(&mut self, insts: &'a [Inst]) {
        let (start, rest) = insts.split_at(insts.iter().take_while(|inst| matches!(inst.op, LABEL | PHI)).count());
        let (body, edges) = rest.split_at(rest.iter().take_while(|it| !matches!(it.op, PHI_INPUT | LANE_EDGE)).count());
        let gathers = self.regions[self.block].gathers;
        self.program.insts.extend(start.iter().filter(|inst| !(gathers && inst.def().is_sgpr())));
        self.place = body.first().map_or(Place::NONE, |first| first.place.as_step());
        self.rejoin();
        for inst in body {
            match inst.op {
                LANES_ENDED if inst.has(Flags::SKIP) => self.skip_if_empty(),
                LANES_ENDED => {}
                WATERFALL_START | WATERFALL_MATCH | WATERFALL_END => self.expand_waterfall(inst),
                _ => self.program.insts.push(*inst),
            }
        }
        let edges = edges.split_inclusive(|inst| inst.op == LANE_EDGE).filter_map(|run| {
            let (&inst, inputs) = run.split_last()?;
            Some(Edge { inputs, inst, target: inst.lane_target()? })
        });
        let mut edges: SmallVec<[Edge; 2]> = edges.collect();
        edges.sort_unstable_by_key(|edge| edge.target);
        self.place = edges.first().map_or(Place::NONE, |edge| edge.inst.place);
        match edges[..] {
            [near, far] => self.two_way_branch(near, far),
            [only] => {
                self.prepare_edges(&[only], None, false);
                self.push_lane_edge(only);
                self.go_to(only);
            }
            _ => {}
        }
    }

    /// Goes to the next waiting lanes if none are active.
    fn skip_if_empty(&mut self) {
        if let Some(next) = self.regions[self.block].next_at_start {
            self.push(Inst::branch(S_CBRANCH_EXECZ, next).with(Flags::SKIP));
        }
    }

    fn rejoin(&mut self) {
        let (region, Masks { waiting, may_be_empty, .. }) = (&self.regions[self.block], self.masks[self.block.index()]);
        let saved = self.masks[region.parent.index()].saved;
        match region.rejoin {
            Rejoin::None => {}
            Rejoin::Restore => self.set_exec(S_MOV_B64, &[saved]),
            Rejoin::Complement => self.set_exec(S_ANDN2_B64, &[saved, EXEC]),
            Rejoin::Replace => self.set_exec(S_MOV_B64, &[waiting]),
            Rejoin::Add => self.set_exec(S_OR_B64, &[EXEC, waiting]),
        }
        if region.rejoin != Rejoin::Restore && (may_be_empty || region.rejoin != Rejoin::None) {
            self.skip_if_empty();
        }
    }

    /// Starts the masks of this block's children, but for the one that its branch is about to fill, and gives the edges'
    /// lanes to the Bools that they lead to. Gives whether exec is still to be saved, which the caller may offer to do.
    fn prepare_edges(&mut self, edges: &[Edge], about_to_fill: Option<Block>, caller_saves: bool) -> bool {
        let (regions, mut needs_saved) = (self.regions, false);
        for child in regions.children(self.block).filter(|&child| regions[child].gathers) {
            needs_saved |= matches!(regions[child].rejoin, Rejoin::Restore | Rejoin::Complement);
            if regions[child].has_mask() && about_to_fill != Some(child) {
                self.masks[child.index()].waiting = self.new_mask(S_MOV_B64, &[Operand::NO_LANES], Flags::EFFECT);
            }
            let inputs = edges.iter().find(|edge| edge.target == child).map_or(&[][..], |edge| edge.inputs);
            self.start_bools(child, inputs);
        }
        let block = self.block;
        for edge in edges.iter().filter(|it| regions[it.target].gathers && regions[it.target].parent != block) {
            for input in edge.inputs {
                if let Some(mask) = input.phi(&self.program.values).filter(|phi| phi.is_sgpr()) {
                    self.merge_lanes(mask, input.first_source());
                }
            }
        }
        if needs_saved && !caller_saves {
            self.masks[self.block.index()].saved = self.new_mask(S_MOV_B64, &[EXEC], Flags::empty());
        }
        needs_saved
    }

    /// Defines the scalar phis of a gather, with the inputs of this block's own edge to it.
    fn start_bools(&mut self, gather: Block, inputs: &[Inst]) {
        let (old, regions) = (self.old, self.regions);
        let phis = old[regions[gather].insts.clone()].iter().skip(1).take_while(|inst| inst.op == PHI);
        for mask in phis.map(Inst::def).filter(|def| def.is_sgpr()) {
            let start = match inputs.iter().find(|input| input.phi(&self.program.values) == Some(mask)) {
                Some(input) => Inst::new(S_MOV_B64, mask, &[input.first_source()]),
                None => Inst::new(UNDEFINED, mask, &[]),
            };
            self.push(start.with(Flags::EFFECT));
        }
    }

    /// Sets the active lanes of `mask`, and leaves the others.
    fn merge_lanes(&mut self, mask: Operand, lanes: Operand) {
        match lanes {
            _ if lanes.is(Kind::Undefined) => {}
            Operand::NO_LANES => self.update(S_ANDN2_B64, mask, EXEC),
            Operand::ALL_LANES => self.update(S_OR_B64, mask, EXEC),
            _ => {
                let own = self.new_mask(S_AND_B64, &[lanes, EXEC], Flags::empty());
                self.update(S_ANDN2_B64, mask, EXEC);
                self.update(S_OR_B64, mask, own);
            }
        }
    }

    fn push_inputs(&mut self, edge: Edge, bank: Bank) {
        let Program { insts, values, .. } = &mut *self.program;
        insts.extend(edge.inputs.iter().filter(|input| input.phi(values).and_then(Operand::bank) == Some(bank)));
    }

    fn push_lane_edge(&mut self, edge: Edge) {
        self.push_inputs(edge, Bank::Vector);
        self.push(edge.inst);
    }

    fn push_branch(&mut self, op: Opcode, edge: Edge) {
        if !self.regions[edge.target].gathers {
            self.push_inputs(edge, Bank::Scalar);
        }
        self.push(Inst::branch(op, edge.target));
    }

    /// Sends the active lanes along an edge, at once unless others wait before its target.
    fn go_to(&mut self, edge: Edge) {
        let Some(next) = self.regions[self.block].next_at_end.filter(|&next| next < edge.target) else {
            return self.push_branch(S_BRANCH, edge);
        };
        if self.regions[edge.target].has_mask() {
            self.update(S_OR_B64, self.masks[edge.target.index()].waiting, EXEC);
        }
        if self.regions[next].rejoin == Rejoin::Add {
            self.set_exec(S_MOV_B64, &[Operand::NO_LANES]);
        }
        self.push(Inst::branch(S_BRANCH, next));
    }

    fn two_way_branch(&mut self, mut near: Edge<'a>, mut far: Edge<'a>) {
        if near.inst.uses_scc() {
            // Lanes that pass others which wait must wait too, so they need a mask.
            if self.regions[self.block].next_at_end.is_none_or(|next| next >= far.target) {
                return self.uniform_branch(near, far);
            }
            let mask =
                self.new_mask(S_CSELECT_B64, &[Operand::ALL_LANES, Operand::NO_LANES, Operand::SCC], Flags::empty());
            for edge in [&mut near, &mut far] {
                edge.inst = Inst::lane_edge(edge.target, mask, edge.inst.has(Flags::INVERTED));
            }
        }
        let (mask, stays_if_set) = (near.inst.first_source(), !near.inst.has(Flags::INVERTED));
        let [stay, leave] = if stays_if_set { [S_AND_B64, S_ANDN2_B64] } else { [S_ANDN2_B64, S_AND_B64] };
        let must_save = self.prepare_edges(&[near, far], Some(far.target), true);
        self.push_lane_edge(far);
        self.push_lane_edge(near);
        if self.regions[far.target].has_mask() {
            let waiting = self.masks[far.target.index()].waiting;
            let leaving = self.new_mask(leave, &[EXEC, mask], Flags::EFFECT);
            if waiting.is_some() {
                self.update(S_OR_B64, waiting, leaving);
            } else {
                self.masks[far.target.index()].waiting = leaving;
            }
        }
        if must_save {
            let op = if stays_if_set { S_AND_SAVEEXEC_B64 } else { S_ANDN1_SAVEEXEC_B64 };
            self.masks[self.block.index()].saved = self.save_exec(op, mask);
        } else {
            self.set_exec(stay, &[EXEC, mask]);
        }
        self.masks[near.target.index()].may_be_empty = true;
        self.go_to(near);
    }

    fn uniform_branch(&mut self, near: Edge, far: Edge) {
        // What prepares the edges may change SCC.
        let test = self.program.insts.pop_if(|last| last.defines_scc());
        self.prepare_edges(&[near, far], None, false);
        self.program.insts.extend(test);
        self.push_lane_edge(far);
        self.push_lane_edge(near);
        self.push_branch(if far.inst.has(Flags::INVERTED) { S_CBRANCH_SCC0 } else { S_CBRANCH_SCC1 }, far);
        self.push_branch(S_BRANCH, near);
    }
}
