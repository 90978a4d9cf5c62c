//! The subgroup operations that follow from a ballot.

use super::Builder;
use crate::ir::{Compare, Op, Type, Unary, Value};

impl Builder {
    /// The lanes of a GFX9 wave.
    pub const WAVE_SIZE: u32 = 64;

    pub fn ballot(&mut self, condition: Value) -> Value {
        self.push(Op::Ballot, Type::I64, &[condition])
    }

    /// How many bits of an I64 mask are set below this lane's.
    pub fn count_lanes_below(&mut self, mask: Value) -> Value {
        self.push(Op::CountLanesBelow, Type::I32, &[mask])
    }

    pub fn lane_index(&mut self) -> Value {
        let every_lane = self.constant(Type::I64, u64::MAX);
        self.count_lanes_below(every_lane)
    }

    /// This lane's bit of an I64 mask, as a Bool.
    pub fn inverse_ballot(&mut self, mask: Value) -> Value {
        let lane = self.lane_index();
        let shifted = self.lshr(mask, lane);
        self.zext_or_trunc(shifted, Type::Bool)
    }

    pub fn read_first_lane(&mut self, x: Value) -> Value {
        self.push(Op::ReadFirstLane, self.ty(x), &[x])
    }

    /// `lane` must be the same in every invocation.
    pub fn read_lane(&mut self, x: Value, lane: Value) -> Value {
        self.push(Op::ReadLane, self.ty(x), &[x, lane])
    }

    /// True in the first active lane only.
    pub fn elect(&mut self) -> Value {
        let always = self.bool(true);
        let active = self.ballot(always);
        let below = self.count_lanes_below(active);
        self.compare_imm(Compare::Eq, below, 0)
    }

    pub fn any_lane(&mut self, condition: Value) -> Value {
        let lanes = self.ballot(condition);
        self.compare_imm(Compare::Ne, lanes, 0)
    }

    pub fn all_lanes(&mut self, condition: Value) -> Value {
        let fails = self.not(condition);
        let any_fails = self.any_lane(fails);
        self.not(any_fails)
    }

    /// Whether every active lane has the same value for each of the scalars.
    pub fn all_lanes_equal(&mut self, scalars: &[Value]) -> Value {
        let mut equal = self.bool(true);
        for &x in scalars {
            let first = self.read_first_lane(x);
            let same = self.compare(if self.ty(x).is_float() { Compare::FEq } else { Compare::Eq }, x, first);
            equal = self.and(equal, same);
        }
        self.all_lanes(equal)
    }

    /// How many bits of an I64 mask are set at or below this lane's.
    pub fn count_lanes_up_to(&mut self, mask: Value) -> Value {
        let below = self.count_lanes_below(mask);
        let own = self.inverse_ballot(mask);
        let own = self.zext_or_trunc(own, Type::I32);
        self.iadd(below, own)
    }

    /// The highest set bit of an I64 mask that is not zero.
    pub fn highest_lane(&mut self, mask: Value) -> Value {
        let zeros = self.unary(Unary::LeadingZeros, mask);
        let last = self.u32(Self::WAVE_SIZE - 1);
        self.isub(last, zeros)
    }
}
