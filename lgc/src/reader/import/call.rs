//! Calls: finding what a name means, and checking operands that LLVM's verifier has not.

use std::cell::Cell;
use std::rc::Rc;

use super::shape::{Kind, Leaf, Shape};
use super::{Importer, Operand, dialect, intrinsic};
use crate::ir::{Builder, Type, Value};
use crate::math::Scalars;
use crate::reader::{llvm, text};
use crate::{Error, Result};

/// Builds one operation, and gives the scalars of its result.
pub(super) type Handler = for<'m> fn(&mut Importer<'m>, &Call<'m>) -> Result<Scalars>;

/// The types that an operand may have, or its components.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Class {
    Any,
    Int,
    Float,
    Exactly(Type),
}

impl Class {
    fn holds(self, ty: Type) -> bool {
        match self {
            Self::Any => true,
            Self::Int => ty.is_int(),
            Self::Float => ty.is_float(),
            Self::Exactly(wanted) => ty == wanted,
        }
    }

    fn name(self) -> String {
        match self {
            Self::Any => "integer or float".to_owned(),
            Self::Int => "integer".to_owned(),
            Self::Float => "float".to_owned(),
            Self::Exactly(Type::Bool) => "i1".to_owned(),
            Self::Exactly(ty) => ty.to_string(),
        }
    }
}

pub(super) struct Call<'m> {
    pub source: llvm::Value<'m>,
    pub result: Rc<Shape<'m>>,
    arguments: Vec<llvm::Value<'m>>,
    operands: Vec<Operand<'m>>,
    /// How many operands the handler has looked at.
    used: Cell<usize>,
}

impl<'m> Call<'m> {
    pub fn count(&self) -> usize {
        self.operands.len()
    }

    pub fn ignore_operands(&self) -> Scalars {
        self.used.set(self.count());
        Scalars::new()
    }

    pub fn operand(&self, index: usize) -> Result<&Operand<'m>> {
        self.used.set(self.used.get().max(index + 1));
        let too_few =
            || Error::invalid(format_args!("too few operands: found {}, but operand {index} is needed", self.count()));
        self.operands.get(index).ok_or_else(too_few)
    }

    /// Whether an optional operand is there and is not `undef`.
    pub fn has(&self, index: usize) -> Result<bool> {
        self.operand(index).map(|_| !self.arguments[index].is_undef())
    }

    pub fn mismatch(&self, index: usize, wanted: impl std::fmt::Display) -> Error {
        let found = self.operands.get(index).map(|operand| operand.shape.source.to_string()).unwrap_or_default();
        Error::invalid(format_args!("operand {index} must be {wanted}, but is {found}"))
    }

    pub fn result_mismatch(&self, wanted: impl std::fmt::Display) -> Error {
        Error::invalid(format_args!("the result must be {wanted}, but is {}", self.result.source))
    }

    pub fn constant(&self, index: usize) -> Result<u32> {
        self.operand(index)?;
        let not_constant = || Error::invalid(format_args!("operand {index} must be an integer constant"));
        self.arguments[index].as_integer().map(|number| number as u32).ok_or_else(not_constant)
    }

    pub fn flag(&self, index: usize) -> Result<bool> {
        Ok(self.constant(index)? != 0)
    }

    /// The entry of a table that a constant operand picks.
    pub fn choice<T: Copy>(&self, index: usize, what: &str, table: &[Option<T>]) -> Result<T> {
        let number = self.constant(index)?;
        let unknown = || Error::invalid(format_args!("operand {index}: {number} is not a valid {what}"));
        table.get(number as usize).copied().flatten().ok_or_else(unknown)
    }

    /// A scalar or a vector, and the type of its components.
    pub fn vector(&self, index: usize, class: Class) -> Result<(&[Value], Type)> {
        let operand = self.operand(index)?;
        let ty = operand.shape.leaf().and_then(Leaf::exact_type).filter(|&ty| class.holds(ty));
        Ok((
            &operand.scalars,
            ty.ok_or_else(|| self.mismatch(index, format_args!("a scalar or vector of {}", class.name())))?,
        ))
    }

    /// The same with a given number of components.
    pub fn vector_of(&self, index: usize, class: Class, width: usize) -> Result<&[Value]> {
        self.operand(index)?;
        let fitting = self.vector(index, class).ok().filter(|(scalars, _)| scalars.len() == width);
        fitting.map(|(scalars, _)| scalars).ok_or_else(|| match width {
            1 => self.mismatch(index, format_args!("a scalar {}", class.name())),
            _ => self.mismatch(index, format_args!("a vector of {width} x {}", class.name())),
        })
    }

    pub fn array<const N: usize>(&self, index: usize, class: Class) -> Result<[Value; N]> {
        self.vector_of(index, class, N).map(|scalars| std::array::from_fn(|component| scalars[component]))
    }

    pub fn scalar(&self, index: usize, class: Class) -> Result<Value> {
        self.array(index, class).map(|[scalar]| scalar)
    }

    /// The first `N` operands, which are vectors of one type.
    pub fn equal_vectors<const N: usize>(&self, class: Class) -> Result<[&[Value]; N]> {
        let (first, ty) = self.vector(0, class)?;
        let mut vectors = [first; N];
        for (index, vector) in vectors.iter_mut().enumerate() {
            *vector = self.vector_of(index, Class::Exactly(ty), first.len())?;
        }
        Ok(vectors)
    }

    /// An array of float columns: its scalars, its number of rows, and their type.
    pub fn matrix(&self, index: usize) -> Result<(&[Value], usize, Type)> {
        let operand = self.operand(index)?;
        if let Kind::Array(column, 1..=4) = &operand.shape.kind
            && let Kind::Leaves(Leaf::Float(ty), rows @ ..=4) = column.kind
        {
            return Ok((&operand.scalars, rows, ty));
        }
        Err(self.mismatch(index, "a matrix: an array of up to 4 float vectors"))
    }

    /// The type of the result's components, if it is a scalar or a vector.
    pub fn result_type(&self, class: Class) -> Result<Type> {
        let ty = self.result.leaf().and_then(Leaf::exact_type).filter(|&ty| class.holds(ty));
        ty.ok_or_else(|| self.result_mismatch(format_args!("a scalar or vector of {}", class.name())))
    }
}

impl<'m> Importer<'m> {
    /// Applies an operation to each component of operands that have one type. All but the first may be scalars.
    pub(super) fn each<const N: usize>(
        &mut self,
        call: &Call,
        class: Class,
        op: impl FnMut(&mut Builder, [Value; N]) -> Value,
    ) -> Result<Scalars> {
        let (_, ty) = call.vector(0, class)?;
        self.each_of(call, [Class::Exactly(ty); N], op)
    }

    /// The same where each operand has its own class.
    pub(super) fn each_of<const N: usize>(
        &mut self,
        call: &Call,
        classes: [Class; N],
        mut op: impl FnMut(&mut Builder, [Value; N]) -> Value,
    ) -> Result<Scalars> {
        let width = call.operand(0)?.scalars.len();
        let mut vectors = [[].as_slice(); N];
        for (index, class) in classes.into_iter().enumerate() {
            vectors[index] = call.vector_of(index, class, 1).or_else(|_| call.vector_of(index, class, width))?;
        }
        Ok((0..width)
            .map(|component| op(&mut self.b, vectors.map(|vector| vector[component % vector.len()])))
            .collect())
    }

    pub(super) fn each_unary(
        &mut self,
        call: &Call,
        class: Class,
        op: impl Fn(&mut Builder, Value) -> Value,
    ) -> Result<Scalars> {
        self.each(call, class, |b, [x]| op(b, x))
    }

    pub(super) fn each_binary(
        &mut self,
        call: &Call,
        class: Class,
        op: impl Fn(&mut Builder, Value, Value) -> Value,
    ) -> Result<Scalars> {
        self.each(call, class, |b, [x, y]| op(b, x, y))
    }

    pub(super) fn each_ternary(
        &mut self,
        call: &Call,
        class: Class,
        op: impl Fn(&mut Builder, Value, Value, Value) -> Value,
    ) -> Result<Scalars> {
        self.each(call, class, |b, [x, y, z]| op(b, x, y, z))
    }

    /// An integer operand of any size, as an I32.
    pub(super) fn dword(&mut self, call: &Call, index: usize) -> Result<Value> {
        Ok(self.b.zext_or_trunc(call.scalar(index, Class::Int)?, Type::I32))
    }

    pub(super) fn call(&mut self, source: llvm::Value<'m>, result: Rc<Shape<'m>>) -> Result<Scalars> {
        let mut arguments: Vec<_> = source.operands().collect();
        let callee = arguments.pop().filter(|callee| callee.is_function());
        let callee =
            callee.ok_or_else(|| Error::unsupported("compute libraries (indirect calls) and inline assembly"))?;
        let name = text::restore_names(&callee.name());
        if self.dialect.as_ref().is_some_and(|dialect| dialect.owns(&name)) {
            return self.foreign_call(source, &arguments, &result);
        }
        let handler = if callee.is_definition() { None } else { Some(handler(&name)?) };
        let operands = arguments.iter().map(|&argument| self.operand(argument)).collect::<Result<_>>()?;
        let call = Call { source, result, arguments, operands, used: Cell::new(0) };
        let scalars = match handler {
            Some(handler) => handler(self, &call).map_err(|error| error.at(&name))?,
            None => self.call_local(callee, &call)?,
        };
        if call.used.get() < call.count() {
            let (count, used) = (call.count(), call.used.get());
            return Err(Error::invalid(format_args!("too many operands: found {count}, but it takes {used}")).at(&name));
        }
        if !scalars.iter().map(|&scalar| self.b.ty(scalar)).eq(call.result.types()) {
            let wanted = match scalars[..] {
                [] => "void".to_owned(),
                [first, ..] => format!("{} x {}", scalars.len(), Class::Exactly(self.b.ty(first)).name()),
            };
            return Err(call.result_mismatch(wanted.trim_start_matches("1 x ")).at(&name));
        }
        Ok(scalars)
    }

    fn foreign_call(
        &mut self,
        source: llvm::Value<'m>,
        arguments: &[llvm::Value<'m>],
        result: &Shape,
    ) -> Result<Scalars> {
        let operands = arguments.iter().map(|&argument| Ok(self.operand(argument)?.scalars));
        let operands = operands.collect::<Result<Vec<_>>>()?;
        let scalars = self.dialect.as_mut().map(|dialect| dialect.call(&mut self.b, source, &operands)).transpose()?;
        scalars.filter(|scalars| scalars.iter().map(|&scalar| self.b.ty(scalar)).eq(result.types())).ok_or_else(|| {
            Error::invalid(format_args!("{} is not defined as this operation's result must be", result.source))
        })
    }

    /// With opaque pointers, LLVM lets a call disagree with its callee about types.
    fn call_local(&mut self, callee: llvm::Value<'m>, call: &Call<'m>) -> Result<Scalars> {
        let argument = |(index, parameter): (usize, llvm::Value)| match call.operand(index)? {
            operand if operand.shape.source == parameter.ty() => Ok(operand.scalars.clone()),
            _ => Err(call.mismatch(index, parameter.ty())),
        };
        let arguments = callee.parameters().into_iter().enumerate().map(argument).collect::<Result<_>>();
        let arguments = arguments.map_err(|error| error.at(callee.name()))?;
        self.inline(callee, arguments)?.map_or_else(|| self.undefined(call.result.source), Ok)
    }
}

fn handler(name: &str) -> Result<Handler> {
    // The longest name wins, and what follows it spells out types.
    let longest = |name: &str, find: fn(&str) -> Option<Handler>| {
        std::iter::successors(Some(name), |name| Some(name.rsplit_once('.')?.0)).find_map(find)
    };
    if let Some(operation) = name.strip_prefix("lgc.create.") {
        longest(operation, dialect::find).ok_or_else(|| Error::invalid(format_args!("unknown operation {name}")))
    } else if let Some(intrinsic) = name.strip_prefix("llvm.") {
        intrinsic::find(intrinsic).ok_or_else(|| Error::unsupported(format_args!("the intrinsic {name}")))
    } else if name.starts_with("spirv.NonUniform") {
        // A marker that LLPC's front end sometimes leaves behind. The operations that it concerned have their flags.
        Ok(|_, call| Ok(call.ignore_operands()))
    } else if name.starts_with("lgc.") {
        Err(Error::unsupported(format_args!("{name}, which is internal to LLPC's passes")))
    } else {
        Err(Error::unsupported(format_args!(
            "compute libraries (the call of {name}, which this module does not define)"
        )))
    }
}
