//! Subgroup operations.

use crate::ir::{Binary, Builder, Op, ScanKind, Subgroup, Type, Unary, Value};
use crate::math::Scalars;
use crate::reader::import::call::Class::{Any, Exactly, Float, Int};
use crate::reader::import::call::{Call, Handler};
use crate::reader::import::{Importer, one};
use crate::{Error, Result};

/// By the numbers of LLPC's `GroupArithOp`.
const GROUP_OPS: [Binary; 13] = {
    use Binary::*;
    [IAdd, FAdd, IMul, FMul, SMin, UMin, FMin, SMax, UMax, FMax, And, Or, Xor]
};

pub(super) fn find(name: &str) -> Option<Handler> {
    if matches!(name, "get.wave.size" | "get.subgroup.size") {
        return Some(|this, _| Ok(one(this.b.u32(Builder::WAVE_SIZE))));
    }
    Some(match name.strip_prefix("subgroup.")? {
        "elect" => |this, _| Ok(one(this.b.elect())),
        // The second operand asks that helper lanes vote if they run anyway, which they do.
        "all" => |this, call| Ok(one(this.b.all_lanes(call.flag(1).and(condition(call))?))),
        "any" => |this, call| Ok(one(this.b.any_lane(call.flag(1).and(condition(call))?))),
        "all.equal" => |this, call| Ok(one(this.b.all_lanes_equal(call.flag(1).and(call.vector(0, Any))?.0))),
        "broadcast.first" => |this, call| this.each_unary(call, Any, Builder::read_first_lane),
        "broadcast" => |this, call| with_lane(this, call, Op::ReadLane),
        "broadcast.waterfall" | "shuffle" => |this, call| with_lane(this, call, Op::Subgroup(Subgroup::Shuffle)),
        "shuffle.xor" => |this, call| with_lane(this, call, Op::Subgroup(Subgroup::ShuffleXor)),
        "shuffle.up" => |this, call| shuffle_by(this, call, Binary::ISub),
        "shuffle.down" => |this, call| shuffle_by(this, call, Binary::IAdd),
        "quad.broadcast" => |this, call| with_lane(this, call, Op::Subgroup(Subgroup::QuadBroadcast)),
        "quad.swap.horizontal" => |this, call| permute(this, call, Subgroup::SWAP_HORIZONTAL),
        "quad.swap.vertical" => |this, call| permute(this, call, Subgroup::SWAP_VERTICAL),
        "quad.swap.diagonal" => |this, call| permute(this, call, Subgroup::SWAP_DIAGONAL),
        "swizzle.quad" => |this, call| {
            let lanes: [u8; 4] = swizzle_constants(this, call, 3)?;
            permute(this, call, Subgroup::QuadPermute(lanes.iter().rfold(0, |pattern, lane| pattern << 2 | lane)))
        },
        "swizzle.mask" => |this, call| {
            let [and, or, xor] = swizzle_constants(this, call, 31)?;
            permute(this, call, Subgroup::SwizzleMasked { and, or, xor })
        },
        "write.invocation" => |this, call| {
            let lane = this.dword(call, 2)?;
            this.each_binary(call, Any, |b, x, written| {
                b.push(Op::Subgroup(Subgroup::WriteInvocation), b.ty(x), &[x, written, lane])
            })
        },
        "mbcnt" => |this, call| {
            let mask = this.b.zext_or_trunc(call.scalar(0, Int)?, Type::I64);
            Ok(one(this.b.count_lanes_below(mask)))
        },
        "ballot" => |this, call| {
            let lanes = [this.b.ballot(condition(call)?), this.b.constant(Type::I64, 0)];
            Ok(this.b.reinterpret(&lanes, Type::I32))
        },
        "inverse.ballot" => |this, call| of_mask(this, call, Builder::inverse_ballot),
        "ballot.bit.count" => |this, call| of_mask(this, call, Builder::bit_count),
        "ballot.inclusive.bit.count" => |this, call| of_mask(this, call, Builder::count_lanes_up_to),
        "ballot.exclusive.bit.count" => |this, call| of_mask(this, call, Builder::count_lanes_below),
        "ballot.find.lsb" => |this, call| of_mask(this, call, |b, mask| b.unary(Unary::TrailingZeros, mask)),
        "ballot.find.msb" => |this, call| of_mask(this, call, Builder::highest_lane),
        "ballot.bit.extract" => |this, call| {
            let lane = this.dword(call, 1)?;
            of_mask(this, call, |b, mask| {
                let shifted = b.lshr(mask, lane);
                b.zext_or_trunc(shifted, Type::Bool)
            })
        },
        "clustered.reduction" => |this, call| scan(this, call, ScanKind::Reduce),
        "clustered.inclusive" => |this, call| scan(this, call, ScanKind::Inclusive),
        "clustered.exclusive" => |this, call| scan(this, call, ScanKind::Exclusive),
        _ => return None,
    })
}

fn condition(call: &Call) -> Result<Value> {
    call.scalar(0, Exactly(Type::Bool))
}

/// Of the API's 128 bits, a wave has the first 64.
fn of_mask(this: &mut Importer, call: &Call, op: impl FnOnce(&mut Builder, Value) -> Value) -> Result<Scalars> {
    let [low, high, _, _] = call.array(0, Exactly(Type::I32))?;
    let mask = this.b.concat(low, high);
    Ok(one(op(&mut this.b, mask)))
}

fn with_lane(this: &mut Importer, call: &Call, op: Op) -> Result<Scalars> {
    let lane = this.dword(call, 1)?;
    let is_fixed_shuffle = op == Op::Subgroup(Subgroup::Shuffle) && this.b.as_constant(lane).is_some();
    this.each_unary(call, Any, |b, x| b.push(if is_fixed_shuffle { Op::ReadLane } else { op }, b.ty(x), &[x, lane]))
}

fn shuffle_by(this: &mut Importer, call: &Call, direction: Binary) -> Result<Scalars> {
    let (own, distance) = (this.b.lane_index(), this.dword(call, 1)?);
    let lane = this.b.binary(direction, own, distance);
    this.each_unary(call, Any, |b, x| b.push(Op::Subgroup(Subgroup::Shuffle), b.ty(x), &[x, lane]))
}

fn permute(this: &mut Importer, call: &Call, op: Subgroup) -> Result<Scalars> {
    this.each_unary(call, Any, |b, x| b.push(Op::Subgroup(op), b.ty(x), &[x]))
}

fn swizzle_constants<const N: usize>(this: &Importer, call: &Call, mask: u8) -> Result<[u8; N]> {
    let constants = call.array::<N>(1, Int)?.map(|component| this.b.as_constant(component));
    if constants.contains(&None) {
        return Err(Error::invalid("operand 1 must be a constant"));
    }
    Ok(constants.map(|constant| constant.unwrap_or(0) as u8 & mask))
}

fn scan(this: &mut Importer, call: &Call, kind: ScanKind) -> Result<Scalars> {
    let op = call.choice(0, "group operation", &GROUP_OPS.map(Some))?;
    let (scalars, ty) = match op {
        Binary::FAdd | Binary::FMul | Binary::FMin | Binary::FMax => call.vector(1, Float)?,
        Binary::And | Binary::Or | Binary::Xor => {
            call.vector(1, Exactly(Type::Bool)).or_else(|_| call.vector(1, Int))?
        }
        _ => call.vector(1, Int)?,
    };
    let size = this.b.as_constant(call.scalar(2, Int)?).map(|size| size.min(Builder::WAVE_SIZE.into()) as u8);
    let cluster = size.filter(|size| size.is_power_of_two());
    let cluster =
        cluster.ok_or_else(|| Error::invalid("operand 2, the cluster size, must be a constant power of two"))?;
    Ok(scalars.iter().map(|&x| this.b.push(Op::Scan { kind, op, cluster }, ty, &[x])).collect())
}
