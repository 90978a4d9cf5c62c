//! Plans which of a block's loads and stores become one instruction, and drops the components that nothing uses.

use lgc::ir::{Access, Block, BufferFormat, Effect, Inst, Op, Space, Type, Value};

use super::address::Address;
use super::facts::Facts;
use crate::flow::Position;

const MAX_SCALAR_DWORDS: u32 = 16;
const MAX_VECTOR_DWORDS: u32 = 4;
/// The unused dwords that a scalar load may cross.
const MAX_SCALAR_GAP: u32 = 3;
/// How far apart, in values, merged accesses may be. Their registers are held for all that way.
const MAX_SCALAR_DISTANCE: usize = 192;
const MAX_VECTOR_DISTANCE: usize = 64;
/// The offsets of `ds_read2_b32` and `ds_write2_b32` have 8 bits and count dwords.
const MAX_PAIR_OFFSET_BYTES: u32 = 4 * 255;

#[derive(Clone, Copy)]
pub struct Member {
    pub value: Value,
    /// Of the first dword that is used.
    address: Address,
    skipped_dwords: u8,
    dwords: u8,
    is_store: bool,
    /// Changes at each instruction that this one must not be moved past.
    epoch: u32,
}

impl Member {
    fn end(&self) -> u64 {
        u64::from(self.address.constant) + 4 * u64::from(self.dwords)
    }
}

/// Loads happen at their first member, and stores at their last.
#[derive(Clone, Copy)]
pub struct Group {
    pub address: Address,
    pub dwords: u8,
    /// For a pair of LDS dwords that are not neighbours, the constant term of the second one's address.
    pub second_offset: Option<u32>,
    pub first_member: usize,
    pub member_count: usize,
    pub last_value: Value,
}

#[derive(Default)]
pub struct Merges {
    /// By group, and in each by address.
    pub members: Vec<Member>,
    pub groups: Vec<Group>,
    /// In the order of the values: each one's group, and where its component 0 is in that, which may be before its start.
    placements: Vec<(Value, usize, i32)>,
}

impl Merges {
    pub fn plan(facts: &Facts) -> Self {
        let room = facts.function.value_count() / 8;
        let mut merges = Self {
            members: Vec::with_capacity(room),
            groups: Vec::with_capacity(room),
            placements: Vec::with_capacity(room),
        };
        for block in facts.function.blocks() {
            let first = merges.members.len();
            merges.collect_members(facts, block);
            merges.form_groups(first);
        }
        merges.placements.sort_unstable_by_key(|&(value, ..)| value);
        merges
    }

    pub fn placement(&self, value: Value) -> Option<(usize, i32)> {
        let index = self.placements.binary_search_by_key(&value, |placement| placement.0).ok()?;
        Some((self.placements[index].1, self.placements[index].2))
    }

    /// Of the members from `first` on.
    fn form_groups(&mut self, first: usize) {
        let key =
            |member: &Member| (member.epoch, member.is_store, member.address.stream.base, member.address.stream.offset);
        self.members[first..].sort_unstable_by_key(|member| (key(member), member.address.constant, member.value));
        let mut index = first;
        for run in self.members[first..].chunk_by(|a, b| key(a) == key(b)) {
            // Stores that may overlap must keep their order.
            let are_apart = |pair: &[Member]| {
                pair[0].address.stream == pair[1].address.stream && pair[0].end() <= pair[1].address.constant.into()
            };
            let may_merge = !run[0].is_store || run.windows(2).all(are_apart);
            let mut rest = run;
            while !rest.is_empty() {
                let mut group = group_from(if may_merge { rest } else { &rest[..1] });
                group.first_member = index;
                for member in &rest[..group.member_count] {
                    let dword = match group.second_offset {
                        Some(second) => u32::from(member.address.constant == second),
                        None => (member.address.constant - group.address.constant) / 4,
                    };
                    let start = dword as i32 - i32::from(member.skipped_dwords);
                    self.placements.push((member.value, self.groups.len(), start));
                }
                self.groups.push(group);
                index += group.member_count;
                rest = &rest[group.member_count..];
            }
        }
    }
}

/// The longest group that starts with the first of `members`.
fn group_from(members: &[Member]) -> Group {
    let first = members[0];
    let (stream, start) = (first.address.stream, first.address.constant);
    let (max_dwords, max_gap, max_distance) = if stream.is_scalar {
        (MAX_SCALAR_DWORDS, MAX_SCALAR_GAP, MAX_SCALAR_DISTANCE)
    } else {
        (MAX_VECTOR_DWORDS, 0, MAX_VECTOR_DISTANCE)
    };
    let (mut end, mut earliest, mut latest) = (first.end(), first.value, first.value);
    let (mut member_count, mut second_offset) = (1, None);
    for next in &members[1..] {
        let offset = next.address.constant;
        let distance = latest.max(next.value).index() - earliest.min(next.value).index();
        if next.address.stream != stream || distance > max_distance || !(offset - start).is_multiple_of(4) {
            break;
        }
        // A descriptor must land on registers that are aligned for it.
        let is_aligned = stream.space != Space::Constant || next.dwords < 4 || (offset - start).is_multiple_of(16);
        if u64::from(offset) > end + u64::from(4 * max_gap) {
            let are_single = member_count == 1 && first.dwords == 1 && next.dwords == 1;
            if stream.space != Space::Shared || !are_single || offset > MAX_PAIR_OFFSET_BYTES || start % 4 != 0 {
                break;
            }
            second_offset = Some(offset);
        } else if next.end() > u64::from(start) + u64::from(4 * max_dwords) || (stream.is_scalar && !is_aligned) {
            break;
        }
        (end, earliest, latest) = (end.max(next.end()), earliest.min(next.value), latest.max(next.value));
        member_count += 1;
        if second_offset.is_some() {
            break;
        }
    }
    let dwords = if second_offset.is_some() { 2 } else { ((end - u64::from(start)) / 4) as u8 };
    Group { address: first.address, dwords, second_offset, first_member: 0, member_count, last_value: latest }
}

/// The accesses to LDS, or to all other memory, since the last that others must not be moved past.
#[derive(Clone, Copy, Default)]
struct Run {
    epoch: u32,
    /// The base and offset that its stores share, or `None` for a run of loads.
    stores_to: Option<(Value, Value)>,
}

impl Merges {
    fn collect_members(&mut self, facts: &Facts, block: Block) {
        let (function, node) = (facts.function, facts.flow.position(block));
        let mut runs = [Run { epoch: 1, stores_to: None }; 2];
        let is_access =
            |inst: &Inst| matches!(inst.op, Op::Load(_) | Op::Store(_) | Op::BufferLoad(_) | Op::BufferStore(_));
        for (value, inst) in function.actions_in(block) {
            let member = if is_access(inst) { Member::of(facts, value, node) } else { None };
            let Some(mut member) = member else {
                let reads_memory = matches!(inst.op, Op::Load(_) | Op::BufferLoad(_) | Op::Mimg(_));
                if inst.effect() == Effect::Writes || (reads_memory && inst.effect() == Effect::Reads) {
                    runs.iter_mut().for_each(|run| run.epoch += 1);
                }
                continue;
            };
            let stream = member.address.stream;
            if member.is_store || !stream.access.contains(Access::INVARIANT) {
                let run = &mut runs[usize::from(stream.space == Space::Shared)];
                let stores_to = member.is_store.then_some((stream.base, stream.offset));
                run.epoch += u32::from(std::mem::replace(&mut run.stores_to, stores_to) != stores_to);
                member.epoch = run.epoch;
            }
            self.members.push(member);
        }
    }
}

impl Member {
    fn of(facts: &Facts, value: Value, node: Position) -> Option<Self> {
        let (function, address, inst) = (facts.function, facts.address(value, node), facts.function.inst(value));
        let (stream, is_store) = (address.stream, inst.ty == Type::Void);
        let data = if is_store { function.inst(*function.operands(value).last()?) } else { inst };
        let is_plain = data.ty == Type::I32
            && stream.format == BufferFormat::Raw
            && !stream.is_swizzled
            && !stream.index.is_some()
            && !stream.access.contains(Access::VOLATILE);
        let all = u16::MAX >> (16 - data.width.min(16));
        let used = Some(facts.uses(value).components & all).filter(|&used| used != 0).unwrap_or(all);
        let (skipped_dwords, end) = (used.trailing_zeros() as u8, 16 - used.leading_zeros() as u8);
        is_plain.then(|| Member {
            value,
            address: address.plus_dwords(skipped_dwords),
            skipped_dwords,
            dwords: end - skipped_dwords,
            is_store,
            epoch: 0,
        })
    }
}
