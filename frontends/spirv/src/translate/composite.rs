//! Instructions that only rearrange scalars.

use lgc::ir::Compare;
use lgc::{Error, Result};

use super::Translator;
use super::pointer::Place;
use super::types::{Kind, TypeId};
use super::values::{Class, Operand, Scalars};
use crate::binary::Instruction;

/// The index that leaves a component of a shuffle undefined.
const UNDEFINED_COMPONENT: u32 = u32::MAX;

impl Translator<'_> {
    pub(super) fn construct(&mut self, inst: Instruction<'_>) -> Result<()> {
        let mut scalars = Scalars::new();
        for &id in inst.rest(2) {
            let part = self.operand(id)?;
            self.spend_on(part.ty)?;
            scalars.extend_from_slice(&self.scalars[self.range(part)]);
        }
        self.define(inst, &scalars)
    }

    pub(super) fn replicate(&mut self, inst: Instruction<'_>) -> Result<()> {
        let ty = self.result_type(inst)?;
        self.spend_on(ty)?;
        let part = self.operand(inst.word(2)?)?;
        let repeated = self.scalars[self.range(part)].iter().cycle().take(self.types[ty].scalars as usize);
        self.define(inst, &repeated.copied().collect::<Scalars>())
    }

    /// The type and first scalar of the part that literal indices lead to.
    fn part(&self, ty: TypeId, indices: &[u32]) -> Result<(TypeId, u32)> {
        indices.iter().try_fold((ty, 0), |(ty, first), &index| {
            self.types.child(ty, index).map(|(child, offset)| (child, first + offset))
        })
    }

    pub(super) fn extract(&mut self, inst: Instruction<'_>) -> Result<()> {
        let whole = self.operand(inst.word(2)?)?;
        let (ty, first) = self.part(whole.ty, inst.rest(3))?;
        self.define_as(inst, Operand { ty, first: whole.first + first })
    }

    pub(super) fn insert(&mut self, inst: Instruction<'_>) -> Result<()> {
        let [_, _, part, whole] = inst.words()?;
        let ty = self.result_type(inst)?;
        let mut scalars = self.value_of_type(whole, ty)?;
        let (part_type, first) = self.part(ty, inst.rest(4))?;
        let part = self.value_of_type(part, part_type)?;
        scalars[first as usize..][..part.len()].copy_from_slice(&part);
        self.define(inst, &scalars)
    }

    pub(super) fn shuffle(&mut self, inst: Instruction<'_>) -> Result<()> {
        let [_, _, first, second] = inst.words()?;
        let (first, second) = (self.vector_operand(first, Class::Any)?, self.vector_operand(second, Class::Any)?);
        let (sources, start) = (self.range(first).chain(self.range(second)), self.scalars.len());
        for &index in inst.rest(4) {
            let component = match sources.clone().nth(index as usize) {
                Some(source) => self.scalars[source],
                None if index == UNDEFINED_COMPONENT => self.b.undef(self.types[first.ty].scalar),
                None => return Err(Error::invalid(format_args!("the vectors have no component {index}"))),
            };
            self.scalars.push(component);
        }
        self.define_latest(inst, start)
    }

    pub(super) fn extract_dynamic(&mut self, inst: Instruction<'_>) -> Result<()> {
        let [_, _, vector, index] = inst.words()?;
        let (vector, index) = (self.vector(vector, Class::Any)?, self.index(index)?);
        let mut result = vector[0];
        for (position, &component) in (0..).zip(&vector).skip(1) {
            let chosen = self.b.compare_imm(Compare::Eq, index, position);
            result = self.b.select(chosen, component, result);
        }
        self.define(inst, &[result])
    }

    pub(super) fn insert_dynamic(&mut self, inst: Instruction<'_>) -> Result<()> {
        let [_, _, vector, component, index] = inst.words()?;
        let mut vector = self.vector(vector, Class::Any)?;
        let (new, index) = (self.scalar(component, Class::Any)?, self.index(index)?);
        for (position, old) in (0..).zip(&mut vector) {
            let chosen = self.b.compare_imm(Compare::Eq, index, position);
            *old = self.b.select(chosen, new, *old);
        }
        self.define(inst, &vector)
    }

    pub(super) fn select(&mut self, inst: Instruction<'_>) -> Result<()> {
        let [_, _, condition, yes, no] = inst.words()?;
        let ty = self.result_type(inst)?;
        let conditions = self.vector(condition, Class::Bool)?;
        if matches!(self.types[ty].kind, Kind::Pointer { .. })
            && matches!(self.pointer(yes)?.place, Place::Descriptors(_) | Place::Choice { .. })
        {
            let options = [self.pointer(yes)?, self.pointer(no)?];
            let chosen = self.choose(conditions[0], options)?;
            return self.define_pointer(inst, chosen);
        }
        let (mut result, no) = (self.value_of_type(yes, ty)?, self.value_of_type(no, ty)?);
        if conditions.len() != 1 && conditions.len() != result.len() {
            return Err(self.is_not(condition, "one Boolean, or one for each component"));
        }
        for ((yes, &no), &condition) in result.iter_mut().zip(&no).zip(conditions.iter().cycle()) {
            *yes = self.b.select(condition, *yes, no);
        }
        self.define(inst, &result)
    }

    pub(super) fn copy(&mut self, inst: Instruction<'_>) -> Result<()> {
        let [ty, id, source] = inst.words()?;
        let definition = self.copy_of(source, self.type_named(ty)?)?;
        self.bind(id, definition)
    }
}
