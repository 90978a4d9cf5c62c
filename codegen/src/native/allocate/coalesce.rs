//! Gives the two sides of a copy one register, wherever their lives allow it.
//!
//! The smaller tuple moves into the larger as a whole. A tuple that has not moved is a bundle, and holds the segments of
//! all that live in it.

use crate::native::liveness::{Liveness, Segment, Segments};
use crate::native::mir::{Constraint, Program, Tuple, alignment};
use crate::native::opcode::{COPY, V_MAD_F32};

pub struct Bundles {
    /// For each dword, one that it has moved into, or itself. At the end, that is a dword of a bundle.
    pub homes: Vec<u32>,
    pub segments: Vec<Segments>,
    pub tuples: Vec<Tuple>,
}

impl Bundles {
    pub fn coalesce(program: &Program, liveness: Liveness) -> Self {
        let homes = (0..program.tuples.len() as u32).collect();
        let mut bundles = Self { homes, segments: liveness.segments, tuples: program.tuples.clone() };
        for inst in program.insts.iter().filter(|inst| inst.op == COPY && inst.sources[0].kind == inst.defs[0].kind) {
            bundles.join(inst.defs[0].value, inst.sources[0].value);
        }
        // A multiply-add into its own addend is shorter. Only lone registers are tied for that, since they fit anywhere.
        for inst in program.insts.iter().filter(|inst| inst.op == V_MAD_F32 && inst.sources[2].is_vgpr()) {
            let [sum, addend] = [inst.defs[0], inst.sources[2]].map(|operand| bundles.home(operand.value));
            if [sum, addend].iter().all(|&home| bundles.tuples[home as usize].size == 1) {
                bundles.join(addend, sum);
            }
        }
        for dword in 0..program.tuples.len() {
            bundles.homes[dword] = bundles.home(dword as u32);
        }
        bundles
    }

    fn home(&mut self, mut dword: u32) -> u32 {
        while self.homes[dword as usize] != dword {
            self.homes[dword as usize] = self.homes[self.homes[dword as usize] as usize];
            dword = self.homes[dword as usize];
        }
        dword
    }

    fn join(&mut self, a: u32, b: u32) {
        let mut sides = [a, b].map(|dword| {
            let home = self.home(dword);
            (self.tuples[home as usize], home)
        });
        sides.sort_unstable_by_key(|(tuple, _)| (tuple.constraint == Constraint::Arguments, tuple.size));
        let [(guest, guest_dword), (host, host_dword)] = sides;
        let Some(offset) = (host_dword - host.first).checked_sub(guest_dword - guest.first) else { return };
        let pairs = || guest.dwords().zip((host.first + offset) as usize..);
        let can_join = guest.first != host.first
            && offset + u32::from(guest.size) <= host.size.into()
            && offset.is_multiple_of(alignment(guest.bank, guest.size))
            && ![guest, host].iter().any(|tuple| tuple.constraint == Constraint::WholeWave)
            && pairs().all(|(from, to)| !interfere(&self.segments[from], &self.segments[to]));
        if !can_join {
            return;
        }
        for (from, to) in pairs() {
            let mut moved = std::mem::take(&mut self.segments[from]);
            if moved.len() > self.segments[to].len() {
                std::mem::swap(&mut moved, &mut self.segments[to]);
            }
            moved.into_iter().for_each(|segment| insert(&mut self.segments[to], segment));
            self.homes[from] = to as u32;
        }
        if guest.constraint == Constraint::PrefersVcc && host.constraint == Constraint::None && host.size == 2 {
            self.tuples[host.dwords()].iter_mut().for_each(|tuple| tuple.constraint = Constraint::PrefersVcc);
        }
    }
}

/// The indices of those of `segments` that share a point with `other`.
fn overlapping(segments: &[Segment], other: Segment) -> std::ops::Range<usize> {
    let first = segments.partition_point(|segment| segment.end <= other.start);
    first..first + segments[first..].iter().take_while(|segment| segment.start < other.end).count()
}

fn interfere(a: &[Segment], b: &[Segment]) -> bool {
    let (few, many) = if a.len() < b.len() { (a, b) } else { (b, a) };
    few.iter().any(|&segment| many[overlapping(many, segment)].iter().any(|other| other.content != segment.content))
}

/// Whatever the new segment overlaps has the same content.
fn insert(segments: &mut Segments, new: Segment) {
    let range = overlapping(segments, new);
    let whole = segments[range.clone()].iter().fold(new, |whole, part| Segment {
        start: whole.start.min(part.start),
        end: whole.end.max(part.end),
        ..whole
    });
    if range.is_empty() {
        segments.insert(range.start, whole);
    } else {
        segments[range.start] = whole;
        segments.drain(range.start + 1..range.end);
    }
}
