//! Loads, stores and atomics in buffers, global memory and scratch.

use lgc::ir::{AtomicOp, BufferFormat, Convert, Op, Space, Type, Value};
use lgc::{Bytes, Error, Result};

use super::emit::Dwords;
use super::{Selector, size_of};
use crate::bounds::has_bound;
use crate::native::address::{Address, Stream, cache_flags};
use crate::native::mir::{Bank, Detail, Flags, Inst, Kind, Operand};
use crate::native::opcode::*;
use crate::tables::is_in_table;

/// The greatest offsets that the encodings hold, in bytes. Each is a mask too.
pub const MAX_VECTOR_OFFSET: u32 = 0xfff;
const MAX_SCALAR_OFFSET: u32 = 0xf_ffff;

/// How far an integer atomic is from the swap, in every family but LDS's.
pub fn atomic_step(op: AtomicOp) -> Result<u16> {
    use AtomicOp::*;
    let step =
        [Swap, CompareSwap, Add, Sub, SMin, UMin, SMax, UMax, And, Or, Xor].iter().position(|&other| other == op);
    step.map(|step| step as u16).ok_or_else(|| Error::internal("a float atomic outside LDS"))
}

/// In the buffer format.
fn transfer_opcode(format: BufferFormat, ty: Type, width: u8, is_store: bool) -> Opcode {
    let [load, store] = match (format, ty.bits()) {
        (BufferFormat::Raw, 8) => [BUFFER_LOAD_UBYTE, BUFFER_STORE_BYTE],
        (BufferFormat::Raw, 16) => [BUFFER_LOAD_USHORT, BUFFER_STORE_SHORT],
        (BufferFormat::Raw, _) => [BUFFER_LOAD_DWORD, BUFFER_STORE_DWORD],
        (_, 16) => [BUFFER_LOAD_FORMAT_D16_X, BUFFER_STORE_FORMAT_D16_X],
        _ => [BUFFER_LOAD_FORMAT_X, BUFFER_STORE_FORMAT_X],
    };
    if is_store { store } else { load }.plus(u16::from(width) - 1)
}

/// The most components that one vector instruction may move.
fn max_width(address: Address) -> u8 {
    if address.stream.space == Space::Private { 1 } else { 4 }
}

impl Selector<'_> {
    pub(super) fn address(&self, access: Value) -> Address {
        self.facts.address(access, self.node)
    }

    pub(super) fn load(&mut self, value: Value) -> Operand {
        let inst = self.function.inst(value);
        let Some((index, start)) = self.merges.placement(value) else {
            let is_sparse = matches!(inst.op, Op::BufferLoad(buffer) if buffer.sparse);
            return self.load_from(self.address(value), inst.ty, inst.width, is_sparse);
        };
        let group = self.merges.groups[index];
        if !self.loaded[index].is_some() {
            self.loaded[index] = match group.second_offset {
                Some(second) => self.load_lds_pair(group.address, second),
                None => self.load_from(group.address, Type::I32, group.dwords, false),
            };
        }
        let loaded = self.loaded[index];
        if start >= 0 && start + i32::from(inst.width) <= loaded.size().into() {
            return loaded.slice(start as u8, inst.width);
        }
        // Only extracts use it, and none of those that are missing.
        let dword = |at: i32| match u8::try_from(at) {
            Ok(at) if at < loaded.size() => loaded.dword(at),
            _ => Operand::new(Kind::Undefined, 0, 1),
        };
        let dwords: Dwords = (start..start + i32::from(inst.width)).map(dword).collect();
        self.out.list(loaded.bank().unwrap_or(Bank::Vector), &dwords)
    }

    pub(super) fn load_from(&mut self, address: Address, ty: Type, width: u8, is_sparse: bool) -> Operand {
        if address.stream.is_scalar {
            return self.load_scalar(address, width);
        } else if address.stream.space == Space::Shared {
            return self.load_lds(address, ty, width);
        }
        let result = self.out.value(Bank::Vector, size_of(ty, width) + u8::from(is_sparse));
        let flags = cache_flags(address.stream.access);
        for first in (0..width).step_by(max_width(address).into()) {
            let count = max_width(address).min(width - first);
            let op = transfer_opcode(address.stream.format, ty, count, false);
            let inst = self.vector_access(op, address.plus_dwords(first)).with(flags);
            let inst =
                self.with_result(inst, if count == width { result } else { result.slice(first, count) }, is_sparse);
            self.push_access(inst, address, false);
        }
        result
    }

    /// A sparse load writes one dword more, and leaves its registers as they were where a texel is not resident.
    pub(super) fn with_result(&mut self, load: Inst, result: Operand, is_sparse: bool) -> Inst {
        let mut load = Inst { defs: [result, Operand::NONE], ..load };
        if is_sparse {
            load.sources[Inst::DATA] = self.out.tied_list(&Dwords::from_elem(Operand::ZERO, result.size().into()));
            load.flags |= Flags::TFE | Flags::TIED;
        }
        load
    }

    /// A new load of a value that is all or part of a scalar load from a fixed place in a buffer.
    pub(super) fn load_again(&mut self, value: Value) -> Option<Operand> {
        let (mut load, mut first) = (value, 0);
        while let (op @ (Op::Convert(Convert::Bitcast) | Op::Extract(_)), &[whole]) = self.look(load)? {
            (load, first) = (whole, if let Op::Extract(component) = op { component } else { first });
        }
        let address = matches!(self.function.op(load), Op::Load(_)).then(|| self.address(load))?;
        let is_cheap =
            address.stream.is_scalar && address.stream.space == Space::Buffer && !address.stream.offset.is_some();
        let width = self.function.inst(value).width;
        is_cheap.then(|| self.load_scalar(address.plus_dwords(first), width).slice(0, width))
    }

    fn load_scalar(&mut self, address: Address, dwords: u8) -> Operand {
        let is_buffer = address.stream.space == Space::Buffer;
        // A buffer's bounds make it safe to read a little too much.
        let rounded = dwords.next_power_of_two();
        let is_bounded = is_buffer && has_bound(self.function, address.stream.base);
        let dwords = if is_bounded && rounded - dwords <= rounded / 4 + 1 { rounded } else { dwords };
        let (base, result) = (self.get(address.stream.base), self.out.value(Bank::Scalar, dwords));
        let (base, mut first) = (self.out.sgpr(base), 0);
        let Stream { space, base: table, offset, .. } = address.stream;
        let flags =
            Flags::INVARIANT | Flags::SPECULABLE.when(is_in_table(self.function, space, table) && !offset.is_some());
        while first < dwords {
            let log2 = (dwords - first).ilog2();
            let (offset, immediate) = self.offset_and_immediate(address.plus_dwords(first), MAX_SCALAR_OFFSET);
            let offset = if offset.is_some() { self.out.sgpr(offset) } else { offset };
            let op = if is_buffer { S_BUFFER_LOAD_DWORD } else { S_LOAD_DWORD }.plus(log2 as u16);
            let load = Inst::new(op, result.slice(first, 1 << log2), &[base, offset]);
            self.out.push(load.detail(Detail::Offset(Bytes(immediate))).with(flags));
            first += 1 << log2;
        }
        result
    }

    /// The part of an address that needs a register, which may be absent, and the rest, which is at most `max`.
    pub(super) fn offset_and_immediate(&mut self, address: Address, max: u32) -> (Operand, u32) {
        let Address { stream, mut constant, .. } = address;
        let mut offset = self.get(stream.offset);
        if matches!(stream.space, Space::Shared | Space::Private) {
            match self.get(stream.base) {
                base if base.is(Kind::Constant) && stream.space == Space::Private => {
                    constant = constant.wrapping_add(base.value())
                }
                base => offset = self.add(offset, base),
            }
        }
        if constant > max {
            let key = (offset, constant & !max);
            offset = match self.recent.far_offset {
                Some((last, sum)) if last == key => sum,
                _ => self.add(offset, Operand::constant(key.1)),
            };
            self.recent.far_offset = Some((key, offset));
        }
        (offset, constant & max)
    }

    /// An instruction with its address, but for a buffer's descriptor. `op` is in the buffer format.
    fn vector_access(&mut self, op: Opcode, address: Address) -> Inst {
        let stream = address.stream;
        let (offset, immediate) = self.offset_and_immediate(address, MAX_VECTOR_OFFSET);
        let mut detail = Detail::Offset(Bytes(immediate));
        if matches!(stream.space, Space::Global | Space::Constant) {
            let (base, offset) = (self.get(stream.base), if offset.is_some() { offset } else { Operand::ZERO });
            let sources = match base.is_vgpr() {
                false => [self.out.vgpr(offset), self.out.sgpr(base)],
                true if offset == Operand::ZERO => [base, Operand::NONE],
                true => [self.add64([base.dword(0), base.dword(1)], [offset, Operand::ZERO]), Operand::NONE],
            };
            return Inst::new(op.in_format(Format::Global), Operand::NONE, &sources).detail(detail);
        }
        let index = self.get(stream.index);
        let words: Dwords = [index, offset].into_iter().filter(|word| word.is_some()).collect();
        let uniform = if stream.uniform_offset.is_some() { self.get(stream.uniform_offset) } else { Operand::ZERO };
        let sources =
            [self.out.vgprs(&words), self.out.program.roles.scratch_descriptor, self.out.sgpr_or_inline(uniform)];
        let mut op = op;
        if let BufferFormat::Typed { data, number } = stream.format {
            op = op.in_format(Format::Mtbuf);
            detail = Detail::Typed { offset: immediate as u16, data, number };
        }
        let flags = Flags::IDXEN.when(index.is_some()) | Flags::OFFEN.when(offset.is_some());
        Inst::new(op, Operand::NONE, &sources).detail(detail).with(flags)
    }

    fn push_access(&mut self, inst: Inst, address: Address, is_write: bool) {
        let descriptor = if address.stream.space == Space::Buffer { address.stream.base } else { Value::NONE };
        self.push_with_descriptors(inst, [descriptor, Value::NONE], is_write && address.stream.space != Space::Private);
    }

    pub(super) fn store(&mut self, value: Value) -> Operand {
        let data_of = |store: Value| self.function.operands(store).last().copied().unwrap_or_default();
        let data = data_of(value);
        let Some((index, _)) = self.merges.placement(value) else {
            let (inst, dwords) = (self.function.inst(data), self.dwords(data));
            self.store_to(self.address(value), inst.ty, inst.width, &dwords);
            return Operand::NONE;
        };
        let group = self.merges.groups[index];
        if group.last_value == value {
            let members = &self.merges.members[group.first_member..][..group.member_count];
            let values: smallvec::SmallVec<[Value; 4]> = members.iter().map(|member| data_of(member.value)).collect();
            let dwords: Dwords = values.into_iter().flat_map(|data| self.dwords(data)).collect();
            match group.second_offset {
                Some(second) => self.store_lds_pair(group.address, second, &dwords),
                None => self.store_to(group.address, Type::I32, group.dwords, &dwords),
            }
        }
        Operand::NONE
    }

    fn store_to(&mut self, address: Address, ty: Type, width: u8, dwords: &[Operand]) {
        if address.stream.space == Space::Shared {
            return self.store_lds(address, ty, dwords);
        }
        let step = max_width(address);
        for (first, part) in (0..).step_by(step.into()).zip(dwords.chunks(step.into())) {
            let op = transfer_opcode(address.stream.format, ty, step.min(width - first), true);
            let mut inst = self.vector_access(op, address.plus_dwords(first));
            inst.sources[Inst::DATA] = self.out.vgprs(part);
            self.push_access(inst.with(cache_flags(address.stream.access) | Flags::EFFECT), address, true);
        }
    }

    pub(super) fn atomic(&mut self, value: Value) -> Result<Operand> {
        let (inst, address) = (self.function.inst(value), self.address(value));
        let (Op::Atomic(_, op) | Op::TexelAtomic(op), &[_, _, data, comparand]) =
            (inst.op, self.function.operands(value))
        else {
            return Err(self.no_instruction(value));
        };
        if address.stream.space == Space::Shared {
            return self.lds_atomic(value, op, address, [data, comparand]);
        }
        let family = if inst.ty == Type::I64 { BUFFER_ATOMIC_SWAP_X2 } else { BUFFER_ATOMIC_SWAP };
        let access = self.vector_access(family.plus(atomic_step(op)?), address);
        let access = access.with(cache_flags(address.stream.access) & Flags::SLC);
        let access = self.with_atomic_data(access, value, [data, comparand]);
        self.push_access(access, address, true);
        Ok(access.def())
    }

    /// Gives an atomic its data, and a result if one is used. All but the global ones return it in place of the data.
    pub(super) fn with_atomic_data(&mut self, mut inst: Inst, value: Value, [data, comparand]: [Value; 2]) -> Inst {
        let mut dwords = self.dwords(data);
        let size = dwords.len() as u8;
        if comparand.is_some() {
            dwords.extend(self.dwords(comparand));
        }
        let is_used = self.facts.uses(value).count > 0;
        let is_tied = is_used && inst.op.format != Format::Global;
        inst.sources[Inst::DATA] = if is_tied { self.out.tied_list(&dwords) } else { self.out.vgprs(&dwords) };
        let result = if is_used { self.out.value(Bank::Vector, size) } else { Operand::NONE };
        Inst { defs: [result, Operand::NONE], ..inst }.with(Flags::GLC.when(is_used) | Flags::TIED.when(is_tied))
    }
}
