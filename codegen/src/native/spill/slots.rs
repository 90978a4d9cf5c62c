//! Packs the slots of spilled values, and turns spills and reloads into real instructions.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use lgc::ir::Builder;
use lgc::{Bytes, Error, Result};

use crate::native::loops;
use crate::native::mir::{Bank, Detail, Flags, Inst, Kind, Operand, Program};
use crate::native::opcode::*;
use crate::native::select::MAX_VECTOR_OFFSET;

/// For the lanes that hold scalars. The rest are left to the shader.
const MAX_VGPRS_FOR_SCALARS: u32 = 128;

pub fn assign(program: &mut Program, bank: Bank, slot_count: u32) -> Result<()> {
    let (places, count) = pack(spans(program, slot_count));
    let start = match bank {
        Bank::Scalar if count > MAX_VGPRS_FOR_SCALARS * Builder::WAVE_SIZE => {
            return Err(Error::limit("too many uniform values are live at once"));
        }
        Bank::Scalar => program.reserve(Bank::Vector, count.div_ceil(Builder::WAVE_SIZE) as u8).value(),
        Bank::Vector => program.reserve_scratch(Bytes(4) * count, Bytes(4))?.0,
    };
    for inst in std::mem::take(&mut program.insts) {
        let new = match (inst.detail, bank) {
            (Detail::Slot(slot), Bank::Scalar) => lane_access(&inst, start, places[slot as usize]),
            (Detail::Slot(slot), Bank::Vector) => {
                scratch_access(program, &inst, Bytes(start + 4 * places[slot as usize]))
            }
            _ => inst,
        };
        program.insts.push(new.at(inst.place));
    }
    Ok(())
}

/// For each slot, the instructions from its first access to its last, and on to the end of a loop that it enters.
fn spans(program: &Program, slot_count: u32) -> Vec<Option<Range<usize>>> {
    let mut spans: Vec<Option<Range<usize>>> = vec![None; slot_count as usize];
    let mut loops = loops::find(program);
    loops.sort_unstable_by_key(|it| Reverse(it.insts.start));
    // From the outermost in.
    let mut open: Vec<Range<usize>> = Vec::new();
    for (index, inst) in program.insts.iter().enumerate() {
        while open.pop_if(|inner| inner.end <= index).is_some() {}
        open.extend(loops.pop_if(|next| next.insts.start == index).map(|next| next.insts));
        if let Detail::Slot(slot) = inst.detail {
            // What is read before it is written comes round a loop.
            let start = open.first().filter(|_| inst.op == RELOAD).map_or(index, |outermost| outermost.start);
            let span = spans[slot as usize].get_or_insert(start..index);
            let entered = open.get(open.partition_point(|outer| outer.start <= span.start));
            span.end = span.end.max(entered.map_or(index + 1, |outermost| outermost.end));
        }
    }
    spans
}

/// Each slot's place, and how many there are. Slots whose spans do not meet share one.
fn pack(spans: Vec<Option<Range<usize>>>) -> (Vec<u32>, u32) {
    let mut places = vec![0; spans.len()];
    let mut in_order: Vec<_> = spans.into_iter().enumerate().filter_map(|(slot, span)| Some((span?, slot))).collect();
    in_order.sort_unstable_by_key(|(span, _)| span.start);
    let mut in_use: BinaryHeap<Reverse<(usize, u32)>> = BinaryHeap::new();
    for (span, slot) in in_order {
        places[slot] = match in_use.peek() {
            Some(&Reverse((free_from, place))) if free_from <= span.start => {
                in_use.pop();
                place
            }
            _ => in_use.len() as u32,
        };
        in_use.push(Reverse((span.end, places[slot])));
    }
    (places, in_use.len() as u32)
}

fn lane_access(inst: &Inst, first_vgpr: u32, place: u32) -> Inst {
    let vgpr = Operand::new(Kind::ReservedVgpr, first_vgpr + place / Builder::WAVE_SIZE, 1);
    let lane = Operand::constant(place % Builder::WAVE_SIZE);
    match inst.op {
        SPILL => Inst::new(V_WRITELANE_B32, vgpr, &[inst.first_source(), lane]),
        _ => Inst::new(V_READLANE_B32, inst.def(), &[vgpr, lane]),
    }
}

fn scratch_access(program: &mut Program, inst: &Inst, offset: Bytes) -> Inst {
    // The scalar offset is not swizzled, so it counts the bytes of all lanes.
    let mut rest = Operand::constant((offset.0 & !MAX_VECTOR_OFFSET) * Builder::WAVE_SIZE);
    if rest.is_literal() {
        let temporary = program.temporary().dword(0);
        program.insts.push(Inst::copy(temporary, rest).at(inst.place));
        rest = temporary;
    }
    let sources = [Operand::NONE, program.scratch_descriptor(), rest, inst.first_source()];
    let access = match inst.op {
        SPILL => Inst::new(BUFFER_STORE_DWORD, Operand::NONE, &sources).with(Flags::EFFECT),
        _ => Inst::new(BUFFER_LOAD_DWORD, inst.def(), &sources),
    };
    access.detail(Detail::Offset(Bytes(offset.0 & MAX_VECTOR_OFFSET)))
}
