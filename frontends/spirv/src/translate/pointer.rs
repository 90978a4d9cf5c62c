//! Pointers, and the loads and stores that work through any kind of them.
//!
//! A pointer is worked out while translating, and becomes scalars only where the shader selects among pointers or
//! stores one.

use lgc::ir::{Access, Compare, Space, Type, Value};
use lgc::{Bytes, Error, Result};
use spirv::{MemoryAccess, Op, StorageClass};

use super::Translator;
use super::address::Address;
use super::cells::Cells;
use super::descriptor::Descriptors;
use super::types::{Kind, TypeId};
use super::values::{Class, Definition, Operand, Scalars};
use crate::Id;
use crate::binary::Instruction;

/// Added to a shared address that is held as a value, so that address 0 differs from the null pointer.
const SHARED_POINTER_BIAS: u32 = 1 << 16;

const MAX_CHOICE_DEPTH: u8 = 32;
/// A choice keeps two pointers, which are as large as this many scalars.
const CHOICE_COST: usize = 32;

#[derive(Clone, Copy, Debug)]
pub(super) struct Pointer {
    /// What it points at.
    pub ty: TypeId,
    pub place: Place,
    pub owner: Option<Owner>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Place {
    Memory(Address),
    /// Scalars in registers, inputs or outputs.
    Cells(Cells),
    Descriptors(Descriptors),
    /// One of two pointers to descriptors, which have no address to select. They are indices into the table of pointers.
    Choice {
        condition: Value,
        options: [u32; 2],
        depth: u8,
    },
    /// For atomics. The coordinates hold the sample too.
    Texel {
        image: Operand,
        coordinates: Value,
    },
}

/// The function or private variable that a pointer is into.
#[derive(Clone, Copy, Debug)]
pub(super) struct Owner {
    pub id: Id,
    pub is_whole: bool,
    /// Whether it is large enough to be worth keeping as read-only data.
    pub may_be_table: bool,
}

impl Pointer {
    pub fn to(ty: TypeId, place: Place) -> Self {
        Self { ty, place, owner: None }
    }
}

/// One step of an access chain.
#[derive(Clone, Copy)]
pub(super) enum Index {
    Constant(i64),
    Dynamic(Value),
}

impl Translator<'_> {
    pub(super) fn pointee(&self, pointer_type: TypeId) -> Result<(StorageClass, TypeId)> {
        match self.types[pointer_type].kind {
            Kind::Pointer { class, pointee, .. } => Ok((class, self.type_named(pointee)?)),
            _ => Err(Error::invalid(format_args!("wrong type: {} is no pointer", self.types.describe(pointer_type)))),
        }
    }

    pub(super) fn keep_pointer(&mut self, pointer_type: TypeId, pointer: Pointer) -> Definition {
        self.pointers.push(pointer);
        Definition::Pointer(pointer_type, self.pointers.len() as u32 - 1)
    }

    pub(super) fn define_pointer(&mut self, inst: Instruction<'_>, pointer: Pointer) -> Result<()> {
        let ty = self.result_type(inst)?;
        self.pointee(ty)?;
        let definition = self.keep_pointer(ty, pointer);
        self.bind(inst.word(1)?, definition)
    }

    #[inline]
    pub(super) fn pointer(&mut self, id: Id) -> Result<Pointer> {
        Ok(self.typed_pointer(id)?.1)
    }

    /// A pointer with its own type.
    pub(super) fn typed_pointer(&mut self, id: Id) -> Result<(TypeId, Pointer)> {
        match self.definition(id) {
            Definition::Pointer(ty, index) => Ok((ty, self.pointers[index as usize])),
            Definition::Global(index) => {
                Ok((self.globals[index as usize].pointer_type, self.global_pointer(index as usize)?))
            }
            _ => {
                let operand = self.operand(id)?;
                let (class, ty) = self.pointee(operand.ty).map_err(|_| self.is_not(id, "a pointer"))?;
                Ok((operand.ty, Pointer::to(ty, self.address_from(class, ty, &self.scalars_of(operand))?.into())))
            }
        }
    }

    /// The reverse of [`Self::pointer_scalars`].
    fn address_from(&mut self, class: StorageClass, pointee: TypeId, scalars: &[Value]) -> Result<Address> {
        // Only scalar alignment is sure, and a composite may start with its smallest scalar.
        let align = self.types[pointee].scalar.bytes().max(Bytes(1));
        Ok(match (class, scalars) {
            (StorageClass::PhysicalStorageBuffer, &[base]) => Address::explicit(Space::Global, base, align),
            (StorageClass::Workgroup, &[biased]) => {
                let offset = self.b.iadd_imm(biased, SHARED_POINTER_BIAS.wrapping_neg());
                let explicit = self.module.lays_out_workgroup_memory;
                Address { offset, explicit, ..Address::natural(Space::Shared, self.b.u32(0), align) }
            }
            (_, &[base, offset]) => Address { offset, ..Address::natural(Space::Private, base, align) },
            (_, &[ref descriptor @ .., offset]) if descriptor.len() == 4 => {
                Address { offset, ..Address::explicit(Space::Buffer, self.b.vector(descriptor), align) }
            }
            _ => return Err(Error::unsupported(format_args!("variable pointers of storage class {class:?}"))),
        })
    }

    /// Where a pointer is in memory. A variable in registers moves there for the next translation.
    pub(super) fn address_of(&mut self, pointer: Pointer) -> Result<Address> {
        match (pointer.place, pointer.owner) {
            (place, Some(owner)) => {
                self.placements.note_escape(owner.id);
                Ok(match place {
                    Place::Memory(address) if address.space == Space::Private => address,
                    _ => Address::natural(Space::Private, self.b.open_phi(Type::I32), Bytes(4)),
                })
            }
            (Place::Memory(address), None) => Ok(address),
            _ => Err(Error::invalid("the pointer is to an input, output or descriptor, which has no address")),
        }
    }

    pub(super) fn pointer_scalars(&mut self, pointer: Pointer) -> Result<Scalars> {
        let address = self.address_of(pointer)?;
        let offset = self.offset_of(address);
        Ok(match address.space {
            Space::Global | Space::Constant => {
                let offset = self.b.zext_or_trunc(offset, Type::I64);
                Scalars::from_slice(&[self.b.iadd(address.base, offset)])
            }
            Space::Shared => Scalars::from_slice(&[self.b.iadd_imm(offset, SHARED_POINTER_BIAS)]),
            Space::Buffer | Space::Private => self.b.components(address.base).into_iter().chain([offset]).collect(),
        })
    }

    pub(super) fn access_chain(&mut self, inst: Instruction<'_>) -> Result<()> {
        let (pointer_type, mut pointer) = self.typed_pointer(inst.word(2)?)?;
        let mut indices = inst.rest(3);
        if matches!(inst.op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain) {
            let element = self.scalar(inst.word(3)?, Class::Int)?;
            pointer = self.neighbour(pointer_type, pointer, element)?;
            indices = inst.rest(4);
        }
        for &index in indices {
            let index = self.scalar(index, Class::Int)?;
            pointer = self.index_into(pointer, index)?;
        }
        self.define_pointer(inst, pointer)
    }

    fn as_index(&self, index: Value) -> Index {
        let constant = self.b.as_constant(index);
        constant.map_or(Index::Dynamic(index), |bits| Index::Constant(self.b.ty(index).signed(bits)))
    }

    /// Treats what a pointer points at as an element of an array, and goes to another.
    fn neighbour(&mut self, pointer_type: TypeId, mut pointer: Pointer, element: Value) -> Result<Pointer> {
        let index = self.as_index(element);
        pointer.place = match (index, pointer.place) {
            (Index::Constant(0), place) => place,
            (_, Place::Descriptors(descriptors)) => {
                Place::Descriptors(self.descriptor_element(descriptors, pointer.ty, index))
            }
            _ => {
                let address = self.address_of(pointer)?;
                let stride = self.pointer_stride(pointer_type, pointer.ty, address);
                self.advance(address, index, stride).into()
            }
        };
        Ok(pointer)
    }

    fn pointer_stride(&self, pointer_type: TypeId, pointee: TypeId, address: Address) -> Bytes {
        match self.types[pointer_type].kind {
            Kind::Pointer { stride: Some(stride), .. } if address.explicit => stride,
            _ => self.types[pointee].natural_stride(),
        }
    }

    pub(super) fn index_into(&mut self, pointer: Pointer, index: Value) -> Result<Pointer> {
        self.step(pointer, self.as_index(index))
    }

    /// The pointer to a member or element.
    pub(super) fn step(&mut self, pointer: Pointer, index: Index) -> Result<Pointer> {
        if let Place::Choice { condition, options, .. } = pointer.place {
            let [yes, no] = options.map(|option| self.step(self.pointers[option as usize], index));
            return self.choose(condition, [yes?, no?]);
        }
        let owner = pointer.owner.map(|owner| Owner { is_whole: false, ..owner });
        let (ty, place) = match (self.types[pointer.ty].sequence(), index) {
            (Some(sequence), _) => {
                let place = match pointer.place {
                    Place::Memory(address) => self.element_address(address, sequence, index).into(),
                    Place::Cells(cells) => Place::Cells(self.element_cells(cells, sequence, index, owner)),
                    Place::Descriptors(array) => {
                        Place::Descriptors(self.descriptor_element(array, sequence.element, index))
                    }
                    _ => return Err(texel_misuse()),
                };
                (sequence.element, place)
            }
            (None, Index::Constant(index)) => {
                let index = u32::try_from(index).unwrap_or(u32::MAX);
                let (ty, first_scalar) = self.types.child(pointer.ty, index)?;
                let place = match pointer.place {
                    Place::Memory(address) => address.member(self.types.members(pointer.ty)[index as usize]).into(),
                    Place::Cells(cells) => Place::Cells(cells.offset_by(first_scalar)),
                    _ => return Err(texel_misuse()),
                };
                (ty, place)
            }
            (None, Index::Dynamic(_)) => {
                let ty = self.types.describe(pointer.ty);
                return Err(Error::invalid(format_args!("an index into {ty} must be a constant")));
            }
        };
        Ok(self.open_buffer(Pointer { ty, place, owner }))
    }

    /// The pointer that is the first of two where a condition holds, if they are to descriptors.
    pub(super) fn choose(&mut self, condition: Value, options: [Pointer; 2]) -> Result<Pointer> {
        self.spend(CHOICE_COST)?;
        let ty = options[0].ty;
        let depths = options.map(|option| match option.place {
            Place::Choice { depth, .. } => Some(depth + 1),
            Place::Descriptors(_) => Some(1),
            _ => None,
        });
        match (depths, options[1].ty == ty) {
            ([Some(a), Some(b)], true) if a.max(b) <= MAX_CHOICE_DEPTH => {
                let first = self.pointers.len() as u32;
                self.pointers.extend(options);
                Ok(Pointer::to(ty, Place::Choice { condition, options: [first, first + 1], depth: a.max(b) }))
            }
            ([Some(_), Some(_)], true) => Err(Error::limit(format_args!(
                "choices among descriptors are nested more than {MAX_CHOICE_DEPTH} deep"
            ))),
            ([None, None], true) => {
                let [yes, no] = options.map(|option| self.pointer_scalars(option));
                let chosen: Scalars =
                    yes?.iter().zip(no?).map(|(&yes, no)| self.b.select(condition, yes, no)).collect();
                Ok(Pointer::to(ty, self.address_from(StorageClass::StorageBuffer, ty, &chosen)?.into()))
            }
            _ => Err(Error::invalid("wrong type: the two pointers differ")),
        }
    }

    /// Applies the memory operands at the start of `operands`, and gives what follows them.
    #[inline]
    fn with_memory_operands<'w>(&self, mut pointer: Pointer, operands: &'w [u32]) -> (Pointer, &'w [u32]) {
        let Some((&mask, rest)) = operands.split_first() else { return (pointer, operands) };
        let mask = MemoryAccess::from_bits_retain(mask);
        let scoped = MemoryAccess::MAKE_POINTER_AVAILABLE | MemoryAccess::MAKE_POINTER_VISIBLE;
        if let Place::Memory(address) = &mut pointer.place {
            if mask.contains(MemoryAccess::VOLATILE) {
                address.access |= Access::VOLATILE | Access::COHERENT;
            }
            if mask.intersects(scoped | MemoryAccess::NON_PRIVATE_POINTER) {
                address.access |= Access::COHERENT;
            }
            address.access.set(Access::STREAMING, mask.contains(MemoryAccess::NONTEMPORAL));
            if let Some(&align) = rest.first().filter(|_| mask.contains(MemoryAccess::ALIGNED)) {
                address.assume_aligned(Bytes(align));
            }
        }
        let count = (mask & (scoped | MemoryAccess::ALIGNED)).bits().count_ones() as usize;
        (pointer, rest.get(count..).unwrap_or_default())
    }

    pub(super) fn load_instruction(&mut self, inst: Instruction<'_>) -> Result<()> {
        let pointer = self.pointer(inst.word(2)?)?;
        let scalars = self.load(self.with_memory_operands(pointer, inst.rest(3)).0)?;
        self.define(inst, &scalars)
    }

    pub(super) fn store_instruction(&mut self, inst: Instruction<'_>) -> Result<()> {
        let [pointer, value] = inst.words()?;
        let pointer = self.pointer(pointer)?;
        self.store_id(self.with_memory_operands(pointer, inst.rest(2)).0, value)
    }

    pub(super) fn copy_memory(&mut self, inst: Instruction<'_>) -> Result<()> {
        let [target, source] = inst.words()?;
        let (target, source) = (self.pointer(target)?, self.pointer(source)?);
        let (target, rest) = self.with_memory_operands(target, inst.rest(2));
        let (source, _) = self.with_memory_operands(source, if rest.is_empty() { inst.rest(2) } else { rest });
        let scalars = self.load(source)?;
        self.keep(target.ty, &scalars)?;
        self.store(target, &scalars)
    }

    #[inline]
    pub(super) fn load(&mut self, pointer: Pointer) -> Result<Scalars> {
        self.spend_on(pointer.ty)?;
        let mut scalars = Scalars::new();
        self.load_into(pointer, &mut scalars)?;
        Ok(scalars)
    }

    fn load_into(&mut self, pointer: Pointer, scalars: &mut Scalars) -> Result<()> {
        let info = &self.types[pointer.ty];
        match pointer.place {
            _ if info.scalars == 0 => {}
            Place::Cells(cells) if !cells.needs_vertex => self.load_cells(cells, pointer.ty, scalars)?,
            Place::Memory(address) if address.is_one_access(info) => self.load_memory(address, pointer.ty, scalars),
            Place::Descriptors(descriptors) if info.sequence().is_none() => {
                self.load_handle(descriptors, pointer.ty, scalars);
            }
            Place::Choice { condition, options, .. } => {
                let [yes, no] = options.map(|option| self.load(self.pointers[option as usize]));
                scalars.extend(yes?.iter().zip(no?).map(|(&yes, no)| self.b.select(condition, yes, no)));
            }
            Place::Texel { .. } => return Err(texel_misuse()),
            _ => {
                for index in 0..self.types.child_count(pointer.ty) {
                    self.spend(1)?;
                    let part = self.step(pointer, Index::Constant(index.into()))?;
                    self.load_into(part, scalars)?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn store_id(&mut self, pointer: Pointer, value: Id) -> Result<()> {
        let scalars = self.value_of_type(value, pointer.ty)?;
        self.store(pointer, &scalars)
    }

    /// The scalars must fit what the pointer points at.
    pub(super) fn store(&mut self, pointer: Pointer, scalars: &[Value]) -> Result<()> {
        if let Some(Owner { id, is_whole, may_be_table: true }) = pointer.owner {
            let bits = || scalars.iter().map(|&scalar| self.b.as_constant(scalar)).collect();
            self.placements.note_store(id, is_whole.then(bits).flatten());
            if matches!(pointer.place, Place::Memory(Address { space: Space::Constant, .. })) {
                return Ok(());
            }
        }
        self.store_parts(pointer, scalars)
    }

    fn store_parts(&mut self, pointer: Pointer, scalars: &[Value]) -> Result<()> {
        match pointer.place {
            _ if scalars.is_empty() => Ok(()),
            Place::Cells(cells) if !cells.needs_vertex => self.store_cells(cells, scalars),
            Place::Memory(Address { space: Space::Constant, .. }) | Place::Descriptors(_) | Place::Choice { .. } => {
                Err(Error::invalid("push constants and descriptors cannot be stored to"))
            }
            Place::Memory(address) if address.is_one_store(&self.types[pointer.ty]) => {
                self.store_memory(address, pointer.ty, scalars);
                Ok(())
            }
            Place::Texel { .. } => Err(texel_misuse()),
            _ => (0..self.types.child_count(pointer.ty)).try_for_each(|index| {
                self.spend(1)?;
                let (ty, first) = self.types.child(pointer.ty, index)?;
                let part = self.step(pointer, Index::Constant(index.into()))?;
                self.store_parts(part, &scalars[first as usize..][..self.types[ty].scalars as usize])
            }),
        }
    }

    pub(super) fn array_length(&mut self, inst: Instruction<'_>) -> Result<()> {
        let [_, _, block, member] = inst.words()?;
        let pointer = self.pointer(block)?;
        let array = self.step(pointer, Index::Constant(member.into()))?;
        let (Place::Memory(address @ Address { space: Space::Buffer, .. }), Some(sequence)) =
            (array.place, self.types[array.ty].array())
        else {
            return Err(self.is_not(block, "a buffer with an array as that member"));
        };
        let stride = sequence.stride.unwrap_or(self.types[sequence.element].natural_stride());
        let offset = self.offset_of(address);
        let bytes = self.b.push(lgc::ir::Op::BufferLength, Type::I32, &[address.base, offset]);
        let length = self.b.binary_imm(lgc::ir::Binary::UDiv, bytes, stride.0.max(1).into());
        let length = self.b.zext_or_trunc(length, self.result_scalar(inst, Class::Int)?);
        self.define(inst, &[length])
    }

    pub(super) fn compare_pointers(&mut self, inst: Instruction<'_>) -> Result<()> {
        let [_, _, first, second] = inst.words()?;
        let (pointer_type, pointer) = self.typed_pointer(first)?;
        let (x, y) = (self.pointer_scalars(pointer)?, self.value_of_type(second, pointer_type)?);
        let result = if let (Op::PtrDiff, Some(&x), Some(&y)) = (inst.op, x.last(), y.last()) {
            let address = self.address_of(pointer)?;
            let stride = self.pointer_stride(pointer_type, pointer.ty, address);
            let bytes = self.b.isub(x, y);
            let elements = self.b.binary_imm(lgc::ir::Binary::SDiv, bytes, stride.0.max(1).into());
            self.b.sext_or_trunc(elements, self.result_scalar(inst, Class::Int)?)
        } else {
            let mut equal = self.b.bool(true);
            for (&x, &y) in x.iter().zip(&y) {
                let same = self.b.compare(Compare::Eq, x, y);
                equal = self.b.and(equal, same);
            }
            if inst.op == Op::PtrEqual { equal } else { self.b.not(equal) }
        };
        self.define(inst, &[result])
    }
}

fn texel_misuse() -> Error {
    Error::invalid("only atomics can use a texel pointer")
}
