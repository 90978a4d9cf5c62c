//! Addresses in memory, with the layout of what lies there.

use lgc::Bytes;
use lgc::ir::{Access, Binary, Compare, Memory, Space, Type, Value};
use smallvec::SmallVec;

use super::Translator;
use super::pointer::{Index, Place};
use super::types::{Kind, MatrixLayout, Member, Sequence, Shape, TypeId, TypeInfo, stored_as};
use super::values::Scalars;

/// The address `base + offset + constant`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Address {
    pub space: Space,
    /// `INVARIANT` stands for read-only.
    pub access: Access,
    pub base: Value,
    /// An I32, or [`Value::NONE`].
    pub offset: Value,
    pub constant: Bytes,
    /// The address is `phase` past a multiple of `align`, if `constant` is left out.
    pub align: Bytes,
    pub phase: Bytes,
    /// Whether decorations give the layout, and not we.
    pub explicit: bool,
    pub matrix: MatrixLayout,
}

impl From<Address> for Place {
    fn from(address: Address) -> Self {
        Self::Memory(address)
    }
}

/// The greatest power of two that divides both.
fn common_align(a: Bytes, b: Bytes) -> Bytes {
    Bytes(1 << (a.0 | b.0).trailing_zeros().min(16))
}

impl Address {
    pub fn natural(space: Space, base: Value, align: Bytes) -> Self {
        let (access, matrix, zero) = (Access::empty(), MatrixLayout::default(), Bytes(0));
        Self { space, access, base, offset: Value::NONE, constant: zero, align, phase: zero, explicit: false, matrix }
    }

    pub fn explicit(space: Space, base: Value, align: Bytes) -> Self {
        Self { explicit: true, ..Self::natural(space, base, align) }
    }

    fn offset_by(self, bytes: Bytes) -> Self {
        Self { constant: Bytes(self.constant.0.wrapping_add(bytes.0)), ..self }
    }

    pub fn member(self, member: Member) -> Self {
        if !self.explicit {
            return self.offset_by(member.natural_offset);
        }
        let address = Self { matrix: member.matrix, access: self.access | member.access, ..self };
        address.offset_by(member.explicit_offset.unwrap_or(member.natural_offset))
    }

    fn known_align(self) -> Bytes {
        common_align(self.align, Bytes(self.phase.0.wrapping_add(self.constant.0)))
    }

    /// Takes the shader's word for the whole address.
    pub fn assume_aligned(&mut self, align: Bytes) {
        if align.0.is_power_of_two() && (align > self.known_align() || self.space == Space::Global) {
            (self.align, self.phase) = (align, Bytes(self.constant.0.wrapping_neg()));
        }
    }

    /// The access to scalars of a type here.
    pub fn memory(self, ty: Type) -> Memory {
        let is_shared_with_others = self.access.intersects(Access::COHERENT | Access::VOLATILE);
        let access = match self.space {
            Space::Buffer if !is_shared_with_others => self.access,
            // Another pointer may write what this one only reads.
            Space::Buffer | Space::Global => self.access - Access::INVARIANT,
            Space::Shared => self.access & Access::VOLATILE,
            Space::Private | Space::Constant => Access::empty(),
        };
        Memory::new(self.space, self.known_align().max(ty.bytes().min(Bytes(4)))).with(access)
    }

    /// Whether a store needs no splitting into members or elements.
    pub fn is_one_store(self, info: &TypeInfo) -> bool {
        match info.kind {
            Kind::Struct { .. } => false,
            Kind::Sequence(Sequence { shape, .. }) => shape == Shape::Vector && !self.matrix.row_major,
            _ => true,
        }
    }

    /// The same for a load, which also reads a row-major matrix by its rows.
    pub fn is_one_access(self, info: &TypeInfo) -> bool {
        self.is_one_store(info)
            || (self.matrix.row_major && info.sequence().is_some_and(|sequence| sequence.shape == Shape::Matrix))
    }
}

impl Translator<'_> {
    pub(super) fn offset_of(&mut self, address: Address) -> Value {
        match (address.offset.present(), address.constant.0) {
            (None, constant) => self.b.u32(constant),
            (Some(offset), 0) => offset,
            (Some(offset), constant) => self.b.iadd_imm(offset, constant),
        }
    }

    /// Adds `index * stride`, where the index is signed.
    pub(super) fn advance(&mut self, address: Address, index: Index, stride: Bytes) -> Address {
        let is_global = address.space == Space::Global;
        let index = match index {
            Index::Constant(index) => {
                let bytes = index.wrapping_mul(stride.0.into());
                if !is_global
                    || i32::try_from(bytes.saturating_add(address.constant.0.into())).is_ok_and(|sum| sum >= 0)
                {
                    return address.offset_by(Bytes(bytes as u32));
                }
                self.b.constant(Type::I64, index as u64)
            }
            Index::Dynamic(index) => index,
        };
        let index = self.b.sext_or_trunc(index, if is_global { Type::I64 } else { Type::I32 });
        let bytes = self.b.imul_imm(index, stride.0);
        let address = Address { align: common_align(address.align, stride), ..address };
        if is_global {
            return Address { base: self.b.iadd(address.base, bytes), ..address };
        }
        Address { offset: address.offset.present().map_or(bytes, |offset| self.b.iadd(offset, bytes)), ..address }
    }

    pub(super) fn element_address(&mut self, address: Address, sequence: Sequence, mut index: Index) -> Address {
        let element = &self.types[sequence.element];
        let natural = element.natural_stride();
        let stride = match (sequence.shape, address.matrix.row_major) {
            _ if !address.explicit => natural,
            (Shape::Matrix, true) => element.scalar.bytes(),
            (Shape::Matrix, false) | (Shape::Vector, true) => address.matrix.stride.unwrap_or(natural),
            _ => sequence.stride.unwrap_or(natural),
        };
        // Nothing else keeps a wild index within a variable's own memory.
        if !address.explicit && matches!(address.space, Space::Private | Space::Constant) {
            let last = sequence.length.saturating_sub(1);
            index = match index {
                Index::Constant(index) => Index::Constant(index.clamp(0, last.into())),
                Index::Dynamic(index) => {
                    let index = self.unsigned_dword(index);
                    Index::Dynamic(self.b.binary_imm(Binary::UMin, index, last.into()))
                }
            };
        }
        self.advance(address, index, stride)
    }

    /// The type, count and offset of each run of scalars that one access can take.
    #[inline]
    fn runs(&self, ty: TypeId) -> SmallVec<[(Type, usize, Bytes); 2]> {
        let info = &self.types[ty];
        let mut runs = SmallVec::new();
        match info.scalar {
            Type::Void => self.types.for_each_scalar(ty, Bytes(0), &mut |ty, offset| runs.push((ty, 1, offset))),
            scalar => runs.push((scalar, info.scalars as usize, Bytes(0))),
        }
        runs
    }

    fn load_run(&mut self, address: Address, ty: Type, count: usize) -> SmallVec<[Value; 8]> {
        let (stored, offset) = (stored_as(ty), self.offset_of(address));
        let loaded = self.b.load(address.memory(stored), stored, count, address.base, offset);
        let mut scalars = self.b.components(loaded);
        if ty == Type::Bool {
            scalars.iter_mut().for_each(|scalar| *scalar = self.b.compare_imm(Compare::Ne, *scalar, 0));
        }
        scalars
    }

    pub(super) fn load_memory(&mut self, address: Address, ty: TypeId, scalars: &mut Scalars) {
        let info = self.types[ty];
        if let Some(Sequence { shape: Shape::Matrix, length: columns, element, .. }) = info.sequence() {
            let stride = address.matrix.stride.unwrap_or(info.scalar.bytes() * columns);
            let rows: SmallVec<[_; 4]> = (0..self.types[element].scalars)
                .map(|row| self.load_run(address.offset_by(stride * row), info.scalar, columns as usize))
                .collect();
            return (0..columns as usize).for_each(|column| scalars.extend(rows.iter().map(|row| row[column])));
        }
        for &(ty, count, offset) in &self.runs(ty) {
            scalars.extend_from_slice(&self.load_run(address.offset_by(offset), ty, count));
        }
    }

    pub(super) fn store_memory(&mut self, address: Address, ty: TypeId, scalars: &[Value]) {
        let mut rest = scalars.iter();
        for (ty, count, offset) in self.runs(ty) {
            let stored = |&x: &Value| if ty == Type::Bool { self.b.zext_or_trunc(x, Type::I32) } else { x };
            let data: Scalars = rest.by_ref().take(count).map(stored).collect();
            let address = Address { access: address.access - Access::INVARIANT, ..address.offset_by(offset) };
            let (data, offset) = (self.b.vector(&data), self.offset_of(address));
            self.b.store(address.memory(stored_as(ty)), address.base, offset, data);
        }
    }
}
