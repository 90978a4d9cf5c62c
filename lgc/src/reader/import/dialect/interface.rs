//! Reads and writes of inputs and outputs.

use crate::ir::{BuiltIn, Convert, Interpolation, Io, Sampling, Slot, Type, Value, Varying, XfbBuffer};
use crate::math::Scalars;
use crate::reader::import::Importer;
use crate::reader::import::call::{Call, Class, Handler};
use crate::reader::import::shape::Shape;
use crate::{ApiStage, Bytes, Error, Result};

const SLOTS_PER_LOCATION: u32 = 4;

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Input,
    Output,
}

/// The fields of LLPC's `InOutInfo`.
#[derive(Clone, Copy)]
struct Info(u32);

impl Info {
    const LOCATION_CENTROID: u32 = 2;
    const LOCATION_SAMPLE: u32 = 3;
    const LOCATION_EXPLICIT: u32 = 4;

    fn interpolation(self) -> Result<Interpolation> {
        use Interpolation::*;
        let mode = self.0 & 0xf;
        let unknown = || Error::invalid(format_args!("{mode} is not a valid interpolation mode"));
        [Smooth, Flat, NoPerspective, Explicit].get(mode as usize).copied().ok_or_else(unknown)
    }

    fn location(self) -> u32 {
        self.0 >> 4 & 7
    }

    /// Whether the vertex operand says where to interpolate.
    fn has_position_operand(self) -> bool {
        self.0 >> 7 & 1 != 0
    }

    fn stream(self) -> u8 {
        (self.0 >> 8 & 3) as u8
    }

    fn is_signed(self) -> bool {
        self.0 >> 11 & 1 != 0
    }

    /// Of a built-in array; 0 if not given.
    fn array_size(self) -> u32 {
        self.0 >> 12 & 0xf
    }
}

pub(super) fn find(name: &str) -> Option<Handler> {
    Some(match name {
        "read.generic.input" => |this, call| this.read_generic(call, Direction::Input, None),
        "read.pervertex.input" => {
            |this, call| this.read_generic(call, Direction::Input, Some(Interpolation::PerVertex))
        }
        "read.generic.output" => |this, call| this.read_generic(call, Direction::Output, None),
        "read.builtin.input" => |this, call| this.read_built_in(call, Direction::Input),
        "read.builtin.output" => |this, call| this.read_built_in(call, Direction::Output),
        "write.generic.output" => |this, call| {
            let (scalars, ty) = call.vector(0, Class::Any)?;
            let varying = this.generic(call, 1, Direction::Output, ty, scalars.len())?;
            Ok(this.write(varying, scalars))
        },
        "write.builtin.output" => |this, call| {
            let data = call.operand(0)?;
            let (varying, ty) = this.built_in(call, 1, Direction::Output, &data.shape)?;
            let scalars: Scalars = data.scalars.iter().map(|&scalar| this.b.bitcast(scalar, ty)).collect();
            match varying.io.slot {
                Slot::BuiltIn(built_in, _) if !ApiStage::ALL.iter().any(|&stage| built_in.is_output_of(stage)) => {
                    Err(Error::invalid(format_args!("{built_in:?} is not an output")))
                }
                // From a module with several entry points, LLPC's front end has each write the outputs of all.
                Slot::BuiltIn(built_in, _) if !built_in.is_output_of(this.stage) => Ok(Scalars::new()),
                _ => Ok(this.write(varying, &scalars)),
            }
        },
        "write.xfb.output" => |this, call| this.capture(call),
        _ => return None,
    })
}

fn slots_of(ty: Type) -> u32 {
    ty.bits().div_ceil(32)
}

impl Importer<'_> {
    /// An access with the vertex operand, where the stage has one.
    fn varying(&mut self, call: &Call, slot: Slot, direction: Direction, info: Info, vertex: usize) -> Result<Varying> {
        use ApiStage::*;
        let stream = if self.stage == Geometry && direction == Direction::Output { info.stream() } else { 0 };
        let signed = info.is_signed()
            && matches!((self.stage, direction), (Vertex, Direction::Input) | (Fragment, Direction::Output));
        let mut varying = Varying::new(Io { stream, signed, ..Io::new(slot) });
        let has_vertices =
            matches!((self.stage, direction), (TessControl, _) | (TessEval | Geometry, Direction::Input));
        if call.has(vertex)? && has_vertices {
            varying.vertex = self.dword(call, vertex)?;
        }
        Ok(varying)
    }

    /// From operand `first` on: location, location offset, component, location count, info, vertex.
    fn generic(&mut self, call: &Call, first: usize, direction: Direction, ty: Type, width: usize) -> Result<Varying> {
        if self.stage == ApiStage::Compute {
            return Err(Error::invalid("a compute shader has only built-in inputs, and no outputs"));
        }
        if width > 4 {
            return Err(Error::invalid("an input or output has at most 4 components"));
        }
        let slot = Slot::generic(call.constant(first)?, 0)?;
        let mut varying = self.varying(call, slot, direction, Info(call.constant(first + 4)?), first + 5)?;
        let levels =
            [(first + 1, SLOTS_PER_LOCATION, call.constant(first + 3)?), (first + 2, slots_of(ty), 5 - width as u32)];
        for (operand, stride, count) in levels {
            if call.has(operand)? {
                let index = self.dword(call, operand)?;
                varying = self.b.index_varying(varying, index, stride, count.max(1));
            }
        }
        if let Slot::Generic(slot) = varying.io.slot {
            Slot::generic(u32::from(slot) / SLOTS_PER_LOCATION, 0)?;
        }
        let needs_vertex =
            direction == Direction::Input && matches!(self.stage, ApiStage::TessControl | ApiStage::Geometry);
        if needs_vertex && !varying.vertex.is_some() {
            return Err(Error::invalid(format_args!("a {} shader's input needs a vertex index", self.stage)));
        }
        Ok(varying)
    }

    fn read_generic(&mut self, call: &Call, direction: Direction, forced: Option<Interpolation>) -> Result<Scalars> {
        let (ty, width) = (call.result_type(Class::Any)?, call.result.width());
        let mut varying = self.generic(call, 0, direction, ty, width)?;
        if forced.is_some() {
            self.only_in(ApiStage::Fragment)?;
        }
        if self.stage == ApiStage::Fragment {
            let info = Info(call.constant(4)?);
            varying.io.interpolation = forced.map_or_else(|| info.interpolation(), Ok)?;
            self.interpolate(call, &mut varying, info, ty)?;
        } else if self.stage == ApiStage::Vertex && ty.bits() == 32 {
            self.input_vectors.push((varying.io.slot, width.min(4) as u8));
        }
        self.read(varying, direction, ty, width)
    }

    fn interpolate(&mut self, call: &Call, varying: &mut Varying, info: Info, ty: Type) -> Result<()> {
        const POSITION: usize = 5;
        let is_explicit = info.has_position_operand() && info.location() == Info::LOCATION_EXPLICIT;
        match varying.io.interpolation {
            Interpolation::Explicit | Interpolation::PerVertex => {
                varying.vertex = if call.has(POSITION)? { self.dword(call, POSITION)? } else { self.b.u32(0) };
            }
            _ if is_explicit => {
                return Err(Error::invalid("only an input with custom interpolation has explicit vertices"));
            }
            Interpolation::Flat => {}
            _ if !matches!(ty, Type::F16 | Type::F32) => varying.io.interpolation = Interpolation::Flat,
            _ => {
                varying.io.sampling = match (info.location(), info.has_position_operand()) {
                    (Info::LOCATION_CENTROID, _) => Sampling::Centroid,
                    (Info::LOCATION_SAMPLE, false) => Sampling::Sample,
                    (_, false) => Sampling::Center,
                    (Info::LOCATION_SAMPLE, true) => {
                        varying.vertex = self.dword(call, POSITION)?;
                        Sampling::AtSample
                    }
                    (_, true) => {
                        let offset = call.array(POSITION, Class::Float)?;
                        [varying.vertex, varying.y_offset] =
                            offset.map(|x| self.b.convert(Convert::Float, x, Type::F32));
                        Sampling::AtOffset
                    }
                }
            }
        }
        Ok(())
    }

    /// From operand `first` on: built-in, info, vertex, element. It also gives the type of the built-in's elements.
    fn built_in(&mut self, call: &Call, first: usize, direction: Direction, data: &Shape) -> Result<(Varying, Type)> {
        let (number, info) = (call.constant(first)?, Info(call.constant(first + 1)?));
        let built_in =
            BuiltIn::from_number(number).ok_or_else(|| Error::invalid(format_args!("unknown built-in {number}")))?;
        let (elements, ty) = (u32::from(built_in.elements()), built_in.ty());
        let mut varying = self.varying(call, Slot::BuiltIn(built_in, 0), direction, info, first + 2)?;
        if call.has(first + 3)? {
            let index = self.dword(call, first + 3)?;
            let count = Some(info.array_size()).filter(|size| (1..elements).contains(size)).unwrap_or(elements);
            varying = self.b.index_varying(varying, index, 1, count);
        }
        let last = varying.io.slots().last().map(|slot| slot.offset_by(data.scalars.saturating_sub(1) as u32));
        if last >= Some(Slot::BuiltIn(built_in, built_in.elements()))
            || data.types().any(|found| found.bits() != ty.bits())
        {
            return Err(Error::invalid(format_args!(
                "{built_in:?} is {elements} x {ty}, which this access of {} does not fit",
                data.source
            )));
        }
        Ok((varying, ty))
    }

    fn read_built_in(&mut self, call: &Call, direction: Direction) -> Result<Scalars> {
        let (varying, ty) = self.built_in(call, 0, direction, &call.result)?;
        let scalars = self.read(varying, direction, ty, call.result.scalars)?;
        let (exists, role): (fn(_, _) -> _, _) = match direction {
            Direction::Input => (BuiltIn::is_input_of, "input"),
            Direction::Output => (BuiltIn::is_output_of, "output"),
        };
        if let Slot::BuiltIn(built_in, _) = varying.io.slot
            && !exists(built_in, self.stage)
        {
            let error = Error::invalid(format_args!("a {} shader has no {role} {built_in:?}", self.stage));
            scalars.iter().for_each(|&scalar| self.refuse_if_live(self.b.op(scalar), error.clone()));
        }
        Ok(scalars)
    }

    fn read(&mut self, varying: Varying, direction: Direction, ty: Type, count: usize) -> Result<Scalars> {
        if direction == Direction::Output {
            self.only_in(ApiStage::TessControl)?;
        }
        let read = |component: u32| match (direction, varying.offset_by(component * slots_of(ty))) {
            (Direction::Input, varying) => self.b.read_input(varying, ty),
            (Direction::Output, varying) => self.b.read_output(varying, ty),
        };
        Ok((0..count as u32).map(read).collect())
    }

    fn write(&mut self, varying: Varying, scalars: &[Value]) -> Scalars {
        for (component, &scalar) in (0..).zip(scalars) {
            self.b.write_output(varying.offset_by(component * slots_of(self.b.ty(scalar))), scalar);
        }
        Scalars::new()
    }

    /// The operands are: value, is built-in, location, buffer, stride, offset, info.
    fn capture(&mut self, call: &Call) -> Result<Scalars> {
        let data = call.operand(0)?;
        let buffer = call.choice(3, "transform feedback buffer", &[0u8, 1, 2, 3].map(Some))?;
        let (stride, mut offset, info) = (Bytes(call.constant(4)?), Bytes(call.constant(5)?), Info(call.constant(6)?));
        if data.shape.runs().iter().any(|(_, leaf, _)| leaf.exact_type().is_none_or(|ty| ty == Type::Bool)) {
            return Err(call.mismatch(0, "made of integers or floats"));
        }
        if !self.captures_outputs {
            return Ok(Scalars::new());
        }
        let stream = if self.stage == ApiStage::Geometry { info.stream() } else { 0 };
        self.xfb_buffers[usize::from(buffer)] = Some(XfbBuffer { stride, stream });
        for &scalar in &data.scalars {
            let start = u16::try_from(offset.0)
                .map_err(|_| Error::limit(format_args!("an offset of {offset} is too large")))?;
            self.b.write_output(Varying::new(Io { stream, ..Io::new(Slot::Xfb { buffer, offset: start }) }), scalar);
            offset += self.b.ty(scalar).bytes();
        }
        Ok(Scalars::new())
    }
}
