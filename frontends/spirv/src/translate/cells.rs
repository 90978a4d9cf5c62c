//! Variables that are split into scalars: registers, inputs and outputs.

use lgc::ir::{Builder, Compare, Slot, Type, Value, Variable, Varying};
use lgc::{ApiStage, Bytes, Error, Result};
use smallvec::SmallVec;

use super::Translator;
use super::placement::MAX_SELECTED_SCALARS;
use super::pointer::{Index, Owner};
use super::types::{Sequence, TypeId};
use super::values::Scalars;

/// A pointer to consecutive scalars of such a variable.
///
/// An output has both registers and ports, so that it can be read back. A tessellation control shader's has only ports,
/// since other invocations write it too.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cells {
    /// An index into [`CellTable::registers`].
    pub register: Option<u32>,
    /// An index into the table of ports.
    pub port: Option<u32>,
    /// The innermost index that is not a constant, in [`CellTable::steps`].
    step: Option<u32>,
    vertex: Value,
    /// Whether it points at an array with an element for each vertex.
    pub needs_vertex: bool,
    /// Whether it is into a variable that the next translation moves to memory.
    is_misplaced: bool,
}

/// An index that is not a constant.
#[derive(Clone, Copy)]
struct Step {
    index: Value,
    /// The scalars of each element.
    stride: u32,
    length: u32,
    outer: Option<u32>,
}

pub(super) struct CellTable {
    registers: Vec<Variable>,
    steps: Vec<Step>,
}

/// How many scalars past the pointer an access may land, and the condition under which it does.
type Candidates = SmallVec<[(u32, Value); 8]>;

impl CellTable {
    pub fn with_capacity(registers: usize) -> Self {
        Self { registers: Vec::with_capacity(registers), steps: Vec::new() }
    }
}

impl Cells {
    #[must_use]
    pub fn offset_by(self, scalars: u32) -> Self {
        let add = |first: u32| first + scalars;
        Self { register: self.register.map(add), port: self.port.map(add), ..self }
    }
}

impl Translator<'_> {
    pub(super) fn allocate_registers(&mut self, ty: TypeId) -> Result<Cells> {
        self.spend_on(ty)?;
        let registers = &mut self.cells.registers;
        let first = registers.len() as u32;
        self.types.for_each_scalar(ty, Bytes(0), &mut |ty, _| registers.push(self.b.variable(ty)));
        Ok(Cells { register: Some(first), ..Cells::default() })
    }

    pub(super) fn element_cells(
        &mut self,
        cells: Cells,
        sequence: Sequence,
        index: Index,
        owner: Option<Owner>,
    ) -> Cells {
        let (stride, length) = (self.types[sequence.element].scalars, sequence.length);
        match index {
            Index::Constant(vertex) if cells.needs_vertex => {
                Cells { vertex: self.b.u32(vertex as u32), needs_vertex: false, ..cells }
            }
            Index::Dynamic(vertex) if cells.needs_vertex => {
                Cells { vertex: self.unsigned_dword(vertex), needs_vertex: false, ..cells }
            }
            // An array of unknown length has no cells, so any value will do.
            _ if length == 0 => Cells { register: None, port: None, is_misplaced: true, ..cells },
            Index::Constant(index) => cells.offset_by(stride * index.clamp(0, i64::from(length) - 1) as u32),
            Index::Dynamic(_) if length == 1 || stride == 0 => cells,
            Index::Dynamic(index) => match owner {
                Some(owner) if stride * length > MAX_SELECTED_SCALARS => {
                    self.placements.note_dynamic_index(owner.id);
                    Cells { is_misplaced: true, ..cells }
                }
                _ => {
                    let index = self.unsigned_dword(index);
                    self.cells.steps.push(Step { index, stride, length, outer: cells.step });
                    Cells { step: Some(self.cells.steps.len() as u32 - 1), ..cells }
                }
            },
        }
    }

    #[inline]
    fn steps(&self, cells: Cells) -> SmallVec<[Step; 2]> {
        let (mut steps, mut next) = (SmallVec::new(), cells.step);
        while let Some(step) = next.map(|index| self.cells.steps[index as usize]) {
            steps.push(step);
            next = step.outer;
        }
        steps
    }

    #[inline]
    fn candidates(&mut self, cells: Cells, scalars: usize) -> Result<Candidates> {
        let mut candidates = Candidates::new();
        candidates.push((0, Value::NONE));
        for &Step { index, stride, length, .. } in &self.steps(cells) {
            self.spend(candidates.len() * length as usize * scalars)?;
            for (offset, condition) in std::mem::take(&mut candidates) {
                for element in 0..length {
                    let chosen = self.b.compare_imm(Compare::Eq, index, element.into());
                    let chosen = condition.present().map_or(chosen, |inner| self.b.and(inner, chosen));
                    candidates.push((offset + element * stride, chosen));
                }
            }
        }
        Ok(candidates)
    }

    /// The access to a port with the pointer's vertex, and with its indices if `indexed`.
    fn varying(&mut self, cells: Cells, port: u32, indexed: bool) -> Result<Option<Varying>> {
        let Some(io) = self.ports.touch(port)? else { return Ok(None) };
        let mut varying = Varying { vertex: cells.vertex, ..Varying::new(io) };
        for &Step { index, stride, length, .. } in &self.steps(if indexed { cells } else { Cells::default() }) {
            self.spend(length as usize)?;
            let next = self.ports.touch(port + stride)?.map(|next| next.slot);
            (2..length).try_for_each(|element| self.ports.touch(port + element * stride).map(drop))?;
            let slots = match (io.slot, next) {
                (Slot::Generic(first), Some(Slot::Generic(next))) if next > first => (next - first).into(),
                _ => stride,
            };
            varying = self.b.index_varying(varying, index, slots, length);
        }
        Ok(Some(varying))
    }

    /// Whether a port is in memory between stages, where an index costs less than a selection.
    fn takes_index(&self, cells: Cells) -> bool {
        let is_in_memory = |port: u32| match self.stage() {
            ApiStage::TessControl => self.ports.is_generic(port) || self.ports.is_output(port),
            ApiStage::TessEval | ApiStage::Geometry => self.ports.is_generic(port),
            _ => false,
        };
        cells.register.is_none() && cells.port.is_some_and(is_in_memory)
    }

    pub(super) fn load_cells(&mut self, cells: Cells, ty: TypeId, scalars: &mut Scalars) -> Result<()> {
        self.load_cells_with(cells, ty, scalars, &|_| {})
    }

    /// `adjust` may change how each input is interpolated.
    pub(super) fn load_cells_with(
        &mut self,
        cells: Cells,
        ty: TypeId,
        scalars: &mut Scalars,
        adjust: &dyn Fn(&mut Varying),
    ) -> Result<()> {
        if cells.is_misplaced {
            // Nothing folds these, so the notes that this translation takes are those that the next one would.
            scalars.extend(self.make_scalars(ty, Builder::open_phi)?);
            return Ok(());
        }
        let (count, start) = (self.types[ty].scalars, scalars.len());
        let indexed = cells.step.is_some() && self.takes_index(cells);
        let candidates = self.candidates(if indexed { Cells::default() } else { cells }, count as usize)?;
        for &(offset, condition) in &candidates {
            for scalar in 0..count {
                let value = self.read_cell(cells.offset_by(offset + scalar), indexed, adjust)?;
                match scalars.get_mut(start + scalar as usize) {
                    Some(earlier) => *earlier = self.b.select(condition, value, *earlier),
                    None => scalars.push(value),
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn read_cell(&mut self, cell: Cells, indexed: bool, adjust: &dyn Fn(&mut Varying)) -> Result<Value> {
        if let Some(register) = cell.register {
            return Ok(self.b.get(self.cells.registers[register as usize]));
        }
        let port = cell.port.unwrap_or_default();
        let mut varying = self.varying(cell, port, indexed)?;
        varying.iter_mut().for_each(adjust);
        self.read_port(port, varying)
    }

    pub(super) fn store_cells(&mut self, cells: Cells, scalars: &[Value]) -> Result<()> {
        if cells.port.is_some_and(|port| !self.ports.is_output(port)) {
            return Err(Error::invalid("an input cannot be stored to"));
        } else if cells.is_misplaced {
            return Ok(());
        }
        let indexed = cells.register.is_none();
        for &(offset, condition) in &self.candidates(if indexed { Cells::default() } else { cells }, scalars.len())? {
            for (scalar, &value) in (0..).zip(scalars) {
                let (cell, mut value) = (cells.offset_by(offset + scalar), value);
                if let Some(register) = cell.register {
                    let register = self.cells.registers[register as usize];
                    if condition.is_some() {
                        let old = self.b.get(register);
                        value = self.b.select(condition, value, old);
                    }
                    self.b.set(register, value);
                }
                if let Some(port) = cell.port
                    && let Some(varying) = self.varying(cell, port, indexed)?
                {
                    self.write_port(port, varying, value)?;
                }
            }
        }
        Ok(())
    }

    /// A scalar as another type, for a built-in that is declared with another type than it has.
    pub(super) fn coerce(&mut self, x: Value, ty: Type) -> Result<Value> {
        match self.b.ty(x) {
            from if from == ty => Ok(x),
            from if from.is_float() && ty.is_float() => Ok(self.b.convert(lgc::ir::Convert::Float, x, ty)),
            from if from.is_float() || ty.is_float() => {
                Err(Error::invalid(format_args!("wrong type: a built-in mixes {from} and {ty}")))
            }
            _ if ty == Type::Bool => Ok(self.b.compare_imm(Compare::Ne, x, 0)),
            _ => Ok(self.b.zext_or_trunc(x, ty)),
        }
    }
}
