//! What each id stands for, and checked access to operands and results.

use std::ops::Range;

use lgc::ir::{Type, Value};
use lgc::{Bytes, Error, Result};
use smallvec::SmallVec;

use super::Translator;
use super::types::{TypeId, TypeInfo};
use crate::Id;
use crate::binary::Instruction;

pub(super) type Scalars = SmallVec<[Value; 16]>;

/// The most scalars in one value.
const MAX_VALUE_SCALARS: u32 = 1 << 18;

/// A value, whose scalars lie together in [`Translator::scalars`].
#[derive(Clone, Copy, Debug)]
pub(super) struct Operand {
    pub ty: TypeId,
    pub first: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fill {
    Zero,
    Undef,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Definition {
    None,
    Type(TypeId),
    Value(Operand),
    /// A null or undefined value. It may be huge, so it is split only if it is used.
    Filled(TypeId, Fill),
    /// A pointer's type, and its index in [`Translator::pointers`].
    Pointer(TypeId, u32),
    /// An index into [`Translator::globals`].
    Global(u32),
}

/// The scalar types that an operand may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    Bool,
    Int,
    Float,
    Any,
}

impl Class {
    fn admits(self, ty: Type) -> bool {
        match self {
            Self::Bool => ty == Type::Bool,
            Self::Int => ty.is_int(),
            Self::Float => ty.is_float(),
            Self::Any => ty != Type::Void,
        }
    }

    fn describe(self) -> &'static str {
        ["Booleans", "integers", "floats", "numbers"][self as usize]
    }
}

impl Translator<'_> {
    #[inline]
    pub(super) fn definition(&self, id: Id) -> Definition {
        self.definitions.get(id as usize).copied().unwrap_or(Definition::None)
    }

    pub(super) fn bind(&mut self, id: Id, definition: Definition) -> Result<()> {
        if id == 0 || id >= self.module.id_bound {
            return Err(Error::invalid(format_args!("%{id} is outside the id bound of {}", self.module.id_bound)));
        }
        if id as usize >= self.definitions.len() {
            self.definitions.resize(id as usize + 1, Definition::None);
        }
        let old = std::mem::replace(&mut self.definitions[id as usize], definition);
        match old {
            Definition::None => Ok(()),
            Definition::Value(_) | Definition::Filled(..) | Definition::Pointer(..) if !self.call_stack.is_empty() => {
                Ok(())
            }
            _ => Err(Error::invalid(format_args!("%{id} is defined twice"))),
        }
    }

    /// The error for an id that is not `wanted`.
    #[cold]
    pub(super) fn is_not(&self, id: Id, wanted: impl std::fmt::Display) -> Error {
        let found = match self.definition(id) {
            Definition::None => return Error::invalid(format_args!("%{id} is not defined")),
            Definition::Type(_) => "a type".into(),
            Definition::Global(_) => "a variable".into(),
            Definition::Value(Operand { ty, .. }) | Definition::Filled(ty, _) | Definition::Pointer(ty, _) => {
                self.types.describe(ty)
            }
        };
        Error::invalid(format_args!("wrong type: %{id} is {found}, but must be {wanted}"))
    }

    #[inline]
    pub(super) fn type_named(&self, id: Id) -> Result<TypeId> {
        match self.definition(id) {
            Definition::Type(ty) => Ok(ty),
            _ => Err(self.is_not(id, "a type")),
        }
    }

    #[inline]
    pub(super) fn result_type(&self, inst: Instruction<'_>) -> Result<TypeId> {
        self.type_named(inst.word(0)?)
    }

    /// The type of the scalars of an instruction's result.
    pub(super) fn result_scalar(&self, inst: Instruction<'_>, class: Class) -> Result<Type> {
        let ty = self.result_type(inst)?;
        let scalar = self.types[ty].scalar;
        if class.admits(scalar) {
            return Ok(scalar);
        }
        let (found, wanted) = (self.types.describe(ty), class.describe());
        Err(Error::invalid(format_args!("wrong type: the result is {found}, but must be made of {wanted}")))
    }

    #[inline]
    pub(super) fn operand(&mut self, id: Id) -> Result<Operand> {
        match self.definition(id) {
            Definition::Value(operand) => Ok(operand),
            definition => self.split_operand(id, definition),
        }
    }

    fn split_operand(&mut self, id: Id, definition: Definition) -> Result<Operand> {
        let (ty, scalars) = match definition {
            Definition::Filled(ty, fill) => (ty, self.filled(ty, fill)?),
            Definition::Pointer(..) | Definition::Global(_) => {
                let (ty, pointer) = self.typed_pointer(id)?;
                (ty, self.pointer_scalars(pointer)?)
            }
            _ => return Err(self.is_not(id, "a value")),
        };
        self.keep(ty, &scalars)
    }

    pub(super) fn filled(&mut self, ty: TypeId, fill: Fill) -> Result<Scalars> {
        self.make_scalars(ty, |b, ty| if fill == Fill::Zero { b.constant(ty, 0) } else { b.undef(ty) })
    }

    /// A value of a type, from a function that makes each scalar.
    pub(super) fn make_scalars(
        &mut self,
        ty: TypeId,
        mut make: impl FnMut(&mut lgc::ir::Builder, Type) -> Value,
    ) -> Result<Scalars> {
        self.spend_on(ty)?;
        let mut scalars = Scalars::new();
        self.types.for_each_scalar(ty, Bytes(0), &mut |ty, _| scalars.push(make(&mut self.b, ty)));
        Ok(scalars)
    }

    /// Accounts for handling each scalar of a type.
    #[inline]
    pub(super) fn spend_on(&mut self, ty: TypeId) -> Result<()> {
        let TypeInfo { scalars, walk_cost, .. } = self.types[ty];
        if scalars > MAX_VALUE_SCALARS { Err(self.too_many_scalars(ty)) } else { self.spend(walk_cost as usize) }
    }

    #[cold]
    fn too_many_scalars(&self, ty: TypeId) -> Error {
        let ty = self.types.describe(ty);
        Error::limit(format_args!("a value of {ty} is past the limit of {MAX_VALUE_SCALARS} scalars"))
    }

    #[inline]
    pub(super) fn range(&self, operand: Operand) -> Range<usize> {
        operand.first as usize..operand.first as usize + self.types[operand.ty].scalars as usize
    }

    #[inline]
    pub(super) fn scalars_of(&self, operand: Operand) -> Scalars {
        Scalars::from_slice(&self.scalars[self.range(operand)])
    }

    /// The scalars of a value that must be of a type, or of one that splits alike.
    pub(super) fn value_of_type(&mut self, id: Id, ty: TypeId) -> Result<Scalars> {
        let operand = self.operand_of_type(id, ty)?;
        self.spend_on(ty)?;
        Ok(self.scalars_of(operand))
    }

    #[inline]
    pub(super) fn operand_of_type(&mut self, id: Id, ty: TypeId) -> Result<Operand> {
        let operand = self.operand(id)?;
        if operand.ty != ty {
            self.spend_on(operand.ty)?;
            if !self.fits(ty, &self.scalars[self.range(operand)]) {
                return Err(self.is_not(id, self.types.describe(ty)));
            }
        }
        Ok(Operand { ty, ..operand })
    }

    /// The scalars of a number or a vector.
    #[inline]
    pub(super) fn vector(&mut self, id: Id, class: Class) -> Result<Scalars> {
        let operand = self.vector_operand(id, class)?;
        Ok(self.scalars_of(operand))
    }

    /// The same, where they lie.
    #[inline]
    pub(super) fn vector_operand(&mut self, id: Id, class: Class) -> Result<Operand> {
        let operand = self.operand(id)?;
        let info = &self.types[operand.ty];
        if info.is_scalar_or_vector() && class.admits(info.scalar) {
            Ok(operand)
        } else {
            Err(self.is_not(id, format_args!("a scalar or vector of {}", class.describe())))
        }
    }

    /// The same with a given length.
    pub(super) fn vector_of<const N: usize>(&mut self, id: Id, class: Class) -> Result<[Value; N]> {
        let operand = self.vector_operand(id, class)?;
        self.scalars[self.range(operand)].try_into().map_err(|_| self.is_not(id, format_args!("{N} scalars long")))
    }

    pub(super) fn scalar(&mut self, id: Id, class: Class) -> Result<Value> {
        Ok(self.vector_of::<1>(id, class)?[0])
    }

    /// An integer of any size as an I32.
    pub(super) fn index(&mut self, id: Id) -> Result<Value> {
        let index = self.scalar(id, Class::Int)?;
        Ok(self.unsigned_dword(index))
    }

    pub(super) fn unsigned_dword(&mut self, x: Value) -> Value {
        if self.b.ty(x) == Type::I32 { x } else { self.b.zext_or_trunc(x, Type::I32) }
    }

    /// It saturates.
    pub(super) fn constant_u32(&mut self, id: Id) -> Result<u32> {
        let value = self.scalar(id, Class::Int)?;
        let bits = self.b.as_constant(value).ok_or_else(|| self.is_not(id, "a constant"))?;
        Ok(u32::try_from(bits).unwrap_or(u32::MAX))
    }

    /// Whether scalars are as many as a type has, and of the right types.
    #[inline]
    fn fits(&self, ty: TypeId, scalars: &[Value]) -> bool {
        let info = &self.types[ty];
        if scalars.len() != info.scalars as usize {
            return false;
        }
        if info.scalar != Type::Void {
            return scalars.iter().all(|&scalar| self.b.ty(scalar) == info.scalar);
        }
        self.fits_mixed(ty, scalars)
    }

    fn fits_mixed(&self, ty: TypeId, scalars: &[Value]) -> bool {
        let (mut rest, mut fits) = (scalars.iter(), true);
        self.types.for_each_scalar(ty, Bytes(0), &mut |ty, _| {
            fits &= rest.next().is_some_and(|&scalar| self.b.ty(scalar) == ty);
        });
        fits
    }

    /// Makes an operand of scalars, after checking that they fit its type.
    #[inline]
    pub(super) fn keep(&mut self, ty: TypeId, scalars: &[Value]) -> Result<Operand> {
        let first = self.scalars.len();
        self.scalars.extend_from_slice(scalars);
        self.keep_latest(ty, first)
    }

    /// The same for those that have been added to the table from `first` on.
    #[inline]
    fn keep_latest(&mut self, ty: TypeId, first: usize) -> Result<Operand> {
        self.spend_on(ty)?;
        if !self.fits(ty, &self.scalars[first..]) {
            return Err(self.wrong_result(ty, &self.scalars[first..]));
        }
        Ok(Operand { ty, first: first as u32 })
    }

    #[cold]
    fn wrong_result(&self, ty: TypeId, scalars: &[Value]) -> Error {
        let first = scalars.first().map_or(Type::Void, |&scalar| self.b.ty(scalar));
        let (declared, count) = (self.types.describe(ty), scalars.len());
        Error::invalid(format_args!("wrong type: the result is {declared}, but the operands give {count} x {first}"))
    }

    /// Gives an instruction its result.
    pub(super) fn define(&mut self, inst: Instruction<'_>, scalars: &[Value]) -> Result<()> {
        let first = self.scalars.len();
        self.scalars.extend_from_slice(scalars);
        self.define_latest(inst, first)
    }

    /// The same with the scalars that have been added to the table from `first` on.
    pub(super) fn define_latest(&mut self, inst: Instruction<'_>, first: usize) -> Result<()> {
        let [ty, id] = inst.words()?;
        let operand = self.keep_latest(self.type_named(ty)?, first)?;
        self.bind(id, Definition::Value(operand))
    }

    /// Gives an instruction a result that has been kept already.
    pub(super) fn define_as(&mut self, inst: Instruction<'_>, operand: Operand) -> Result<()> {
        if self.result_type(inst)? == operand.ty {
            self.bind(inst.word(1)?, Definition::Value(operand))
        } else {
            self.define(inst, &self.scalars_of(operand))
        }
    }
}
