//! Inputs and outputs: the slot that each scalar of such a variable has.

use lgc::ir::{self, Binary, BuiltIn, Interpolation, Io, Sampling, Slot, Type, Value, Varying, VaryingName, XfbBuffer};
use lgc::state::OutputName;
use lgc::{ApiStage, Bytes, Error, Result};
use spirv::{Decoration, StorageClass};

use super::Translator;
use super::modes::DerivativeGroup;
use super::pointer::{Place, Pointer};
use super::types::{Kind, TypeId, TypeInfo, stored_as};
use super::variable::Global;
use crate::InterfaceScalar;
use crate::decoration::{Decorations, Target};

/// One scalar of an input or output.
#[derive(Clone, Copy)]
struct Port {
    target: PortTarget,
    ty: Type,
    is_output: bool,
    per_patch: bool,
    used: bool,
    /// Where transform feedback captures it.
    xfb: Option<Slot>,
}

#[derive(Clone, Copy)]
enum PortTarget {
    Slot(Io),
    /// An element past those that the hardware has, such as the second word of a sample mask.
    Nowhere,
    /// Blocks declare built-ins that go unused, so only a use is refused.
    UnknownBuiltIn(u32),
}

#[derive(Default)]
pub(super) struct PortTable {
    ports: Vec<Port>,
    pub input_names: Vec<VaryingName>,
    pub output_names: Vec<VaryingName>,
}

impl PortTable {
    pub fn with_capacity(ports: usize) -> Self {
        Self { ports: Vec::with_capacity(ports), ..Self::default() }
    }

    /// Marks a port as used, and gives its slot.
    #[inline]
    pub fn touch(&mut self, port: u32) -> Result<Option<Io>> {
        let port = &mut self.ports[port as usize];
        port.used = true;
        match port.target {
            PortTarget::Slot(io) => Ok(Some(io)),
            PortTarget::Nowhere => Ok(None),
            PortTarget::UnknownBuiltIn(number) => Err(match spirv::BuiltIn::from_u32(number) {
                Some(built_in) => Error::unsupported(format_args!("the built-in {built_in:?}")),
                None => Error::invalid(format_args!("unknown built-in {number}")),
            }),
        }
    }

    pub fn is_output(&self, port: u32) -> bool {
        self.ports[port as usize].is_output
    }

    pub fn is_generic(&self, port: u32) -> bool {
        self.ports[port as usize].generic().is_some()
    }

    /// The generic inputs and outputs.
    pub fn scalars(&self) -> (Vec<InterfaceScalar>, Vec<InterfaceScalar>) {
        let scalar = |port: &Port| {
            let (slot, signed) = port.generic()?;
            let Port { per_patch, used, .. } = *port;
            let (location, component) = (u32::from(slot) / 4, u32::from(slot) % 4);
            Some(InterfaceScalar { location, component, ty: stored_as(port.ty), signed, per_patch, used })
        };
        let side = |outputs| {
            let mut scalars = Vec::with_capacity(self.ports.len());
            scalars.extend(self.ports.iter().filter(|port| port.is_output == outputs).filter_map(scalar));
            scalars
        };
        (side(false), side(true))
    }
}

impl Port {
    /// Its slot number and signedness.
    fn generic(&self) -> Option<(u16, bool)> {
        match self.target {
            PortTarget::Slot(Io { slot: Slot::Generic(slot), signed, .. }) => Some((slot, signed)),
            _ => None,
        }
    }
}

/// What a variable's decorations, and those of the members around a part of it, say about that part.
#[derive(Clone, Copy, Default)]
struct Qualifiers {
    is_output: bool,
    component: u32,
    built_in: Option<u32>,
    interpolation: Interpolation,
    sampling: Sampling,
    per_patch: bool,
    stream: u32,
    xfb_buffer: Option<u32>,
    xfb_stride: Bytes,
    /// The offset that members' offsets are relative to, if the part is captured.
    xfb_base: Option<Bytes>,
}

/// Where the next scalar goes.
#[derive(Default)]
struct Cursor {
    location: u32,
    element: u32,
    xfb_offset: Bytes,
}

impl Qualifiers {
    fn with(mut self, decorations: Decorations<'_>, cursor: &mut Cursor) -> Self {
        let interpolations = [
            (Decoration::PerVertexKHR, Interpolation::PerVertex),
            (Decoration::ExplicitInterpAMD, Interpolation::Explicit),
            (Decoration::Flat, Interpolation::Flat),
            (Decoration::NoPerspective, Interpolation::NoPerspective),
        ];
        let samplings = [(Decoration::Sample, Sampling::Sample), (Decoration::Centroid, Sampling::Centroid)];
        self.interpolation =
            interpolations.iter().find(|pair| decorations.has(pair.0)).map_or(self.interpolation, |pair| pair.1);
        self.sampling = samplings.iter().find(|pair| decorations.has(pair.0)).map_or(self.sampling, |pair| pair.1);
        self.component = decorations.get(Decoration::Component).unwrap_or(0);
        self.per_patch |= decorations.has(Decoration::Patch);
        self.stream = decorations.get(Decoration::Stream).unwrap_or(self.stream);
        self.xfb_buffer = decorations.get(Decoration::XfbBuffer).or(self.xfb_buffer);
        self.xfb_stride = decorations.get(Decoration::XfbStride).map_or(self.xfb_stride, Bytes);
        if let Some(location) = decorations.get(Decoration::Location) {
            // The second source of a dual-source blend is exported as the next target.
            cursor.location = location.saturating_add(decorations.get(Decoration::Index).unwrap_or(0));
        }
        if let Some(built_in) = decorations.get(Decoration::BuiltIn) {
            (self.built_in, cursor.element) = (Some(built_in), 0);
        }
        if let Some(offset) = decorations.get(Decoration::Offset) {
            cursor.xfb_offset = self.xfb_base.unwrap_or_default() + Bytes(offset);
            self.xfb_base = Some(cursor.xfb_offset);
        }
        self
    }
}

fn built_in_numbered(number: u32) -> Option<BuiltIn> {
    match spirv::BuiltIn::from_u32(number) {
        // OpenGL's names, which shipped shaders use for Vulkan's.
        Some(spirv::BuiltIn::VertexId) => Some(BuiltIn::VertexIndex),
        Some(spirv::BuiltIn::InstanceId) => Some(BuiltIn::InstanceIndex),
        _ => BuiltIn::from_number(number),
    }
}

impl Translator<'_> {
    pub(super) fn interface_variable(&mut self, global: Global) -> Result<Pointer> {
        let is_output = global.class == StorageClass::Output;
        let mut cursor = Cursor::default();
        let qualifiers = Qualifiers { is_output, ..Qualifiers::default() };
        let qualifiers = qualifiers.with(self.module.decorations.of(global.id), &mut cursor);
        let vertices = self.types[global.ty].array().filter(|array| self.is_per_vertex(qualifiers, array.element));
        let ty = vertices.map_or(global.ty, |array| array.element);
        self.spend_on(ty)?;

        let first = self.ports.ports.len();
        self.add_ports(ty, qualifiers, &mut cursor)?;
        self.name_ports(global, ty, first);
        let has_registers = is_output && self.stage() != ApiStage::TessControl;
        let mut cells = if has_registers { self.allocate_registers(ty)? } else { Default::default() };
        (cells.port, cells.needs_vertex) = (Some(first as u32), vertices.is_some());
        Ok(Pointer::to(global.ty, Place::Cells(cells)))
    }

    /// Whether an array of `element` has one for each vertex.
    fn is_per_vertex(&self, qualifiers: Qualifiers, element: TypeId) -> bool {
        use BuiltIn::*;
        let stage_has_vertices = match self.stage() {
            ApiStage::TessControl => true,
            ApiStage::TessEval | ApiStage::Geometry => !qualifiers.is_output,
            ApiStage::Fragment => {
                !qualifiers.is_output
                    && self.is_decorated(
                        element,
                        Decoration::PerVertexKHR,
                        qualifiers.interpolation == Interpolation::PerVertex,
                    )
            }
            _ => false,
        };
        let is_vertex_data =
            |number| matches!(built_in_numbered(number), Some(Position | PointSize | ClipDistance | CullDistance));
        stage_has_vertices
            && qualifiers.built_in.is_none_or(is_vertex_data)
            && !self.is_decorated(element, Decoration::Patch, qualifiers.per_patch)
    }

    /// Whether a variable has a decoration, itself or on the members of its block.
    fn is_decorated(&self, ty: TypeId, decoration: Decoration, on_variable: bool) -> bool {
        let block = self.types[self.types.without_arrays(ty).0].id;
        on_variable || self.module.decorations.of(Target::member(block, 0)).has(decoration)
    }

    fn add_ports(&mut self, ty: TypeId, qualifiers: Qualifiers, cursor: &mut Cursor) -> Result<()> {
        let info = self.types[ty];
        self.spend(1)?;
        match info.kind {
            _ if info.scalars == 0 => Ok(()),
            _ if info.is_scalar_or_vector() => self.add_vector(info, qualifiers, cursor),
            Kind::Pointer { class: StorageClass::PhysicalStorageBuffer, .. } => {
                self.add_vector(TypeInfo { scalar: Type::I64, ..info }, qualifiers, cursor)
            }
            Kind::Sequence(sequence) => {
                // Each block of an array is captured in a buffer of its own.
                let (inner, count) = self.types.without_arrays(sequence.element);
                let is_block = self.module.decorations.of(self.types[inner].id).has(Decoration::Block);
                (0..sequence.length).try_for_each(|index| {
                    let step = if is_block { index.saturating_mul(count) } else { 0 };
                    let xfb_buffer = qualifiers.xfb_buffer.map(|buffer| buffer.saturating_add(step));
                    self.add_ports(sequence.element, Qualifiers { xfb_buffer, ..qualifiers }, cursor)
                })
            }
            Kind::Struct { count, .. } => {
                let mut widest = Bytes(1);
                self.types.for_each_scalar(ty, Bytes(0), &mut |ty, _| widest = widest.max(ty.bytes()));
                self.spend_on(ty)?;
                cursor.xfb_offset = cursor.xfb_offset.align_to(widest);
                let qualifiers =
                    Qualifiers { xfb_base: qualifiers.xfb_base.and(Some(cursor.xfb_offset)), ..qualifiers };
                for index in 0..count {
                    let inner = qualifiers.with(self.module.decorations.of(Target::member(info.id, index)), cursor);
                    self.add_ports(self.types.child(ty, index)?.0, inner, cursor)?;
                }
                cursor.xfb_offset = cursor.xfb_offset.align_to(widest);
                Ok(())
            }
            _ => Err(Error::invalid(format_args!("an input or output cannot be {}", self.types.describe(ty)))),
        }
    }

    fn add_vector(&mut self, vector: TypeInfo, qualifiers: Qualifiers, cursor: &mut Cursor) -> Result<()> {
        let Qualifiers { is_output, per_patch, component, stream, .. } = qualifiers;
        let TypeInfo { scalar: ty, scalars: count, signed, .. } = vector;
        if component > 3 || stream > 3 {
            return Err(Error::invalid(format_args!("component {component} or stream {stream} is past the last, 3")));
        }
        let slots = ty.bytes().dwords().0;
        let mut io = Io { signed, ..Io::new(Slot::Generic(0)) };
        match (self.stage(), is_output) {
            (ApiStage::Geometry, true) => {
                let raster_stream = self.workarounds.raster_stream.filter(|_| qualifiers.built_in.is_some());
                io.stream = raster_stream.map_or(stream as u8, |stream| stream.min(3));
            }
            (ApiStage::Fragment, false) => (io.interpolation, io.sampling) = interpolation(qualifiers, ty),
            _ => {}
        }
        for index in 0..count {
            let xfb = self.capture(Qualifiers { stream: io.stream.into(), ..qualifiers }, ty, index, cursor)?;
            let target = match qualifiers.built_in.map(|number| built_in_numbered(number).ok_or(number)) {
                None => PortTarget::Slot(Io { slot: Slot::generic(cursor.location, component + index * slots)?, ..io }),
                Some(Ok(built_in)) => {
                    let element = cursor.element;
                    cursor.element += if built_in.ty() == Type::I32 && built_in.elements() == 4 { slots } else { 1 };
                    let exists = cursor.element <= built_in.elements().into() && !self.is_hidden(built_in, is_output);
                    let slot = Slot::BuiltIn(built_in, element as u8);
                    if exists { PortTarget::Slot(Io { slot, signed: false, ..io }) } else { PortTarget::Nowhere }
                }
                Some(Err(number)) => PortTarget::UnknownBuiltIn(number),
            };
            self.ports.ports.push(Port { target, ty, is_output, per_patch, used: false, xfb });
        }
        if qualifiers.built_in.is_none() {
            cursor.location += (component + count * slots).div_ceil(4);
        }
        Ok(())
    }

    /// The slot in which transform feedback captures the next scalar, which has this index in its vector, if it does.
    fn capture(&mut self, qualifiers: Qualifiers, ty: Type, index: u32, cursor: &mut Cursor) -> Result<Option<Slot>> {
        if !qualifiers.is_output || !matches!(self.stage(), ApiStage::Vertex | ApiStage::TessEval | ApiStage::Geometry)
        {
            return Ok(None);
        }
        let size = stored_as(ty).bytes();
        let (buffer, offset, stride) = if self.workarounds.captures.is_some() {
            let (output, index) = match qualifiers.built_in {
                Some(number) => (OutputName::BuiltIn(number), cursor.element),
                None => (OutputName::Generic { location: cursor.location, component: qualifiers.component }, index),
            };
            let Some(listed) = self.listed_capture(output) else { return Ok(None) };
            (listed.buffer, listed.offset + size * index, listed.stride)
        } else if let Qualifiers { xfb_buffer: Some(buffer), xfb_base: Some(_), xfb_stride, .. } = qualifiers
            && self.modes.transform_feedback
        {
            (buffer, cursor.xfb_offset.align_to(size), xfb_stride)
        } else {
            return Ok(None);
        };
        cursor.xfb_offset = offset + size;
        let (Some(entry), Ok(_)) = (self.xfb_buffers.get_mut(buffer as usize), u16::try_from(cursor.xfb_offset.0))
        else {
            return Err(Error::limit(format_args!(
                "transform feedback has no buffer {buffer} with an offset of {offset}"
            )));
        };
        // Any of a buffer's variables may give its stride.
        let stride = entry.map_or(stride, |entry| entry.stride.max(stride));
        *entry = Some(XfbBuffer { stride, stream: qualifiers.stream as u8 });
        Ok(Some(Slot::Xfb { buffer: buffer as u8, offset: offset.0 as u16 }))
    }

    /// Records the source's names for the ports from `first` on: the variable's, or one for each member of a struct.
    fn name_ports(&mut self, global: Global, ty: TypeId, first: usize) {
        let module = self.module;
        let PortTable { ports, input_names, output_names } = &mut self.ports;
        let names = if global.class == StorageClass::Output { output_names } else { input_names };
        let mut add = |start: u32, ty: TypeId, name: &dyn Fn() -> Option<String>| {
            let ports = &ports[first + start as usize..][..self.types[ty].scalars as usize];
            if let (Some((first, _)), Some(last)) = (ports.first().and_then(Port::generic), ports.last())
                && let (Some((slot, _)), Some(name)) = (last.generic(), name())
            {
                let last = Slot::Generic(slot).offset_by(last.ty.bytes().dwords().0 - 1);
                names.push(VaryingName { first: Slot::Generic(first), last, name });
            }
        };
        let members = self.types.members(ty);
        if members.is_empty() {
            add(0, ty, &|| module.name(global.id));
        }
        for (index, member) in (0..).zip(members) {
            let member_name = || module.name(Target::member(self.types[ty].id, index));
            add(member.first_scalar, member.ty, &|| match (module.name(global.id), member_name()) {
                (Some(variable), Some(member)) => Some(format!("{variable}.{member}")),
                (variable, member) => variable.or(member),
            });
        }
    }

    /// The type that a port is accessed as.
    fn slot_type(&self, port: Port, slot: Slot) -> Result<Type> {
        let Slot::BuiltIn(built_in, _) = slot else { return Ok(stored_as(port.ty)) };
        let stage = self.stage();
        let (exists, side) = if port.is_output {
            (built_in.is_output_of(stage), "output")
        } else {
            (built_in.is_input_of(stage), "input")
        };
        if !exists {
            return Err(Error::invalid(format_args!("{built_in:?} is no {side} of a {stage} shader")));
        }
        let is_long_mask = port.ty == Type::I64 && built_in.ty() == Type::I32 && built_in.elements() == 4;
        Ok(if is_long_mask { Type::I64 } else { built_in.ty() })
    }

    pub(super) fn read_port(&mut self, port: u32, varying: Option<Varying>) -> Result<Value> {
        let port = self.ports.ports[port as usize];
        let Some(varying) = varying else { return Ok(self.b.constant(port.ty, 0)) };
        let ty = self.slot_type(port, varying.io.slot)?;
        self.asks_for_samples |= !port.is_output && varying.io.asks_for_samples();
        let in_quads = self.modes.derivative_group == Some(DerivativeGroup::Quads);
        let value = match varying.io.slot {
            _ if port.is_output => self.b.read_output(varying, ty),
            Slot::BuiltIn(BuiltIn::HelperInvocation, _) if self.module.demotes => {
                self.b.push(ir::Op::IsHelper, ty, &[])
            }
            Slot::BuiltIn(
                built_in @ (BuiltIn::LocalInvocationId | BuiltIn::GlobalInvocationId | BuiltIn::LocalInvocationIndex),
                axis,
            ) if in_quads => self.invocation_in_quads(built_in, axis),
            slot => {
                if slot == Slot::BuiltIn(BuiltIn::SubgroupSize, 0) {
                    self.state.shader_modes[self.entry.stage].uses_subgroup_size = true;
                }
                self.b.read_input(varying, ty)
            }
        };
        self.coerce(value, port.ty)
    }

    /// Renumbers a workgroup's invocations, so that every four lanes are a square.
    fn invocation_in_quads(&mut self, built_in: BuiltIn, axis: u8) -> Value {
        let (b, size) = (&mut self.b, self.state.compute.workgroup_size);
        let [width, height, _] = size;
        let lane = b.built_in(BuiltIn::LocalInvocationIndex, 0);
        let quad = b.lshr_imm(lane, 2);
        let row = b.binary_imm(Binary::UDiv, quad, (width / 2).into());
        let corner = [(quad, width), (row, height)].map(|(x, size)| b.binary_imm(Binary::URem, x, (size / 2).into()));
        let [x, y] = [0, 1].map(|axis| {
            let (even, odd) = (b.shl_imm(corner[axis], 1), b.bit_field(lane, axis as u32, 1));
            b.or(even, odd)
        });
        let local = [x, y, b.binary_imm(Binary::UDiv, row, (height / 2).into())];
        match built_in {
            BuiltIn::LocalInvocationId => local[usize::from(axis)],
            BuiltIn::GlobalInvocationId => {
                let workgroup = b.built_in(BuiltIn::WorkgroupId, axis);
                let start = b.imul_imm(workgroup, size[usize::from(axis)]);
                b.iadd(start, local[usize::from(axis)])
            }
            _ => [(y, height), (x, width)].into_iter().fold(local[2], |outer, (inner, size)| {
                let start = b.imul_imm(outer, size);
                b.iadd(start, inner)
            }),
        }
    }

    pub(super) fn write_port(&mut self, port: u32, varying: Varying, value: Value) -> Result<()> {
        let port = self.ports.ports[port as usize];
        let value = self.coerce(value, self.slot_type(port, varying.io.slot)?)?;
        self.b.write_output(varying, value);
        self.broadcast_color(varying.io, value)?;
        if let Some(slot) = port.xfb {
            self.b.write_output(Varying::new(Io { slot, ..varying.io }), value);
        }
        Ok(())
    }
}

/// How a fragment shader's input is interpolated. Only 16 and 32-bit floats can be.
fn interpolation(qualifiers: Qualifiers, ty: Type) -> (Interpolation, Sampling) {
    let Qualifiers { interpolation, sampling, built_in, .. } = qualifiers;
    match (built_in.and_then(built_in_numbered), interpolation) {
        (Some(BuiltIn::BaryCoord | BuiltIn::BaryCoordNoPerspKhr), _) => (Interpolation::Smooth, sampling),
        (
            Some(BuiltIn::ClipDistance | BuiltIn::CullDistance) | None,
            Interpolation::Smooth | Interpolation::NoPerspective,
        ) if matches!(ty, Type::F16 | Type::F32) => (interpolation, sampling),
        (Some(_), _) => Default::default(),
        (None, Interpolation::Explicit | Interpolation::PerVertex) => (interpolation, Sampling::Center),
        (None, _) => (Interpolation::Flat, Sampling::Center),
    }
}
