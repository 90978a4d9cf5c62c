//! Finds the pairs of 16-bit floats that one packed instruction can compute, and one register hold.
//!
//! A tree of pairs grows towards its operands from two halves that are stored together, or from two of a loop's phis.

use lgc::ir::{Binary, Convert, Function, Op, Ternary, Type, Unary, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::facts::Facts;
use super::opcode::*;
use super::uniformity::Class;

/// How far apart the two of a loop's phis may be. In a tile of sums, the best side to pair along is the shorter one.
const PHI_DISTANCES: [usize; 5] = [1, 2, 4, 8, 16];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Pair {
    pub low: Value,
    pub high: Value,
}

impl Pair {
    /// The pair of each operand.
    pub fn operands(self, function: &Function) -> impl Iterator<Item = Self> {
        function.operands(self.low).iter().zip(function.operands(self.high)).map(|(&low, &high)| Self { low, high })
    }

    /// Where its instruction goes.
    pub fn last(self) -> Value {
        self.low.max(self.high)
    }
}

/// For both members of each.
#[derive(Default)]
pub struct Pairs(FxHashMap<Value, Pair>);

impl Pairs {
    pub fn find(facts: &Facts) -> Self {
        let (loops, stored) = (halves_of_loops(facts.function), stored_pairs(facts.function));
        if loops.is_empty() && stored.is_empty() {
            return Self::default();
        }
        let first_users = first_users(facts.function);
        let most_halves = loops.iter().map(Vec::len).max().unwrap_or(0);
        // Trees share what they pack, so they pay off together or not at all.
        let (mut best, mut best_gain) = (Self::default(), 0);
        for distance in PHI_DISTANCES.into_iter().filter(|&distance| distance == 1 || 2 * distance <= most_halves) {
            let mut finder = Finder::new(facts, &first_users);
            // Those of loops go first: their registers are held for longest.
            for seed in loops.iter().flat_map(|halves| pairs_apart(halves, distance)).chain(stored.iter().copied()) {
                finder.grow(seed);
            }
            let gain = (finder.pairs.0.len() / 2).saturating_sub(finder.packed.len());
            if gain > best_gain {
                (best, best_gain) = (finder.pairs, gain);
            }
            if finder.packed.is_empty() {
                break;
            }
        }
        best
    }

    #[inline]
    pub fn of(&self, value: Value) -> Option<Pair> {
        if self.0.is_empty() { None } else { self.0.get(&value).copied() }
    }
}

pub fn packed_opcode(op: Op) -> Option<Opcode> {
    Some(match op {
        Op::Binary(Binary::FAdd | Binary::FSub) => V_PK_ADD_F16,
        Op::Binary(Binary::FMul) => V_PK_MUL_F16,
        Op::Binary(Binary::FMin) => V_PK_MIN_F16,
        Op::Binary(Binary::FMax) => V_PK_MAX_F16,
        Op::Ternary(Ternary::Fma) => V_PK_FMA_F16,
        _ => return None,
    })
}

/// The value that a 16-bit one is a half of, which may be itself, and whether it is the high half.
pub fn whole_of(function: &Function, half: Value) -> (Value, bool) {
    let is_dword = |value: Value| function.ty(value) == Type::I32;
    match (function.op(half), function.operands(half)) {
        (Op::Convert(Convert::Bitcast), &[same]) => whole_of(function, same),
        (Op::Unary(Unary::High), &[whole]) => (whole, true),
        (Op::Convert(Convert::Truncate), &[wide]) if is_dword(wide) => {
            match (function.op(wide), function.operands(wide)) {
                (Op::Binary(Binary::LShr), &[whole, count]) if function.as_constant(count) == Some(16) => (whole, true),
                _ => (wide, false),
            }
        }
        _ => (half, false),
    }
}

fn stored_pairs(function: &Function) -> Vec<Pair> {
    let mut pairs = Vec::new();
    for (_, inst) in function.insts().filter(|(_, inst)| matches!(inst.op, Op::Binary(Binary::Concat))) {
        if let (Type::I32, &[low, high]) = (inst.ty, function.operands_of(inst)) {
            pairs.push(Pair { low: whole_of(function, low).0, high: whole_of(function, high).0 });
        }
    }
    pairs.retain(|pair| function.ty(pair.low) == Type::F16);
    pairs
}

/// The 16-bit phis of each loop that has several.
fn halves_of_loops(function: &Function) -> Vec<Vec<Value>> {
    let headers = function.blocks().filter(|&block| !lgc::ir::loops::latches(function, block).is_empty());
    let halves = |header| function.phis(header).filter(|&phi| function.ty(phi) == Type::F16).collect::<Vec<_>>();
    headers.map(halves).filter(|halves| halves.len() > 1).collect()
}

/// Those that are left over at the end are paired more closely.
fn pairs_apart(halves: &[Value], distance: usize) -> impl Iterator<Item = Pair> {
    halves.chunks(2 * distance).flat_map(|run| {
        let (lows, highs) = run.split_at(run.len() / 2);
        lows.iter().zip(highs).map(|(&low, &high)| Pair { low, high })
    })
}

/// For each value, its first user in its own block, but for phis.
fn first_users(function: &Function) -> Vec<Option<Value>> {
    let mut first_users = vec![None; function.value_count()];
    for (user, inst) in function.insts() {
        for &operand in function.operands(user) {
            if !inst.is_phi() && function.inst(operand).block == inst.block {
                first_users[operand.index()].get_or_insert(user);
            }
        }
    }
    first_users
}

struct Finder<'a> {
    function: &'a Function,
    facts: &'a Facts<'a>,
    first_users: &'a [Option<Value>],
    pairs: Pairs,
    /// The operands that take an instruction to bring together.
    packed: FxHashSet<Pair>,
}

impl<'a> Finder<'a> {
    fn new(facts: &'a Facts, first_users: &'a [Option<Value>]) -> Self {
        Self { function: facts.function, facts, first_users, pairs: Pairs::default(), packed: FxHashSet::default() }
    }

    fn grow(&mut self, seed: Pair) {
        if !self.can_pair(seed, false) {
            return;
        }
        let mut pending = vec![seed];
        while let Some(pair) = pending.pop() {
            if self.can_pair(pair, pair != seed) {
                self.pairs.0.extend([(pair.low, pair), (pair.high, pair)]);
                pending.extend(pair.operands(self.function));
            } else if !self.is_at_hand(pair) {
                self.packed.insert(pair);
            }
        }
    }

    /// The earlier value is computed late, so no user may come before the later one, unless that user is late too.
    fn can_pair(&self, pair @ Pair { low, high }: Pair, has_paired_users: bool) -> bool {
        let [first, second] = [low, high].map(|value| self.function.inst(value));
        let has_packed_form = first.is_phi() || packed_opcode(first.op).is_some();
        let is_free =
            |value: Value| self.pairs.of(value).is_none() && self.facts.uniformity.class(value) != Class::Scalar;
        let earlier = low.min(high);
        let can_wait = (has_paired_users && self.facts.uses(earlier).count == 1)
            || self.first_users[earlier.index()].is_none_or(|user| user > pair.last());
        has_packed_form
            && low != high
            && (first.op, first.block, first.ty, second.ty) == (second.op, second.block, Type::F16, Type::F16)
            && is_free(low)
            && is_free(high)
            && can_wait
    }

    /// Whether an instruction can read both from one operand as they are.
    fn is_at_hand(&self, pair @ Pair { low, high }: Pair) -> bool {
        let is_constant = |value: Value| matches!(self.function.op(value), Op::Const(_) | Op::Undef);
        let [(first, is_first_high), (second, is_second_high)] = [low, high].map(|half| whole_of(self.function, half));
        self.pairs.of(low) == Some(pair)
            || (is_constant(low) && is_constant(high))
            || (first == second && is_first_high <= is_second_high)
    }
}
