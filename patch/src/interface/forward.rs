//! Goes down the pipeline. In each stage it replaces the inputs whose values are known from the stage before, and
//! gathers the outputs: afterwards each is written once, without an index, on every path to the end or an `EmitVertex`.
//!
//! A tessellation control shader's outputs stay where they are, since other invocations can see them.

use std::collections::BTreeMap;

use lgc::ir::{
    Block, Builder, BuiltIn, Compare, Function, Io, Op, Place, Shader, Slot, Type, Value, Variable, Varying,
};
use lgc::{ApiStage, Error, Result};
use smallvec::SmallVec;

use super::{Access, Key, Keys, Links, Removal, Source, equivalences, outputs, raster_stream, reads, writes};
use crate::plan::FragmentFacts;
use crate::stages::{Stages, in_shader};

/// The most slots that an index may choose among where it has to become a chain of selects: every component of 64
/// locations, which is twice what the hardware has.
const MAX_SELECTED_SLOTS: u16 = 256;

pub(crate) fn forward(stages: &mut Stages) -> Result<Links> {
    let mut links = Links::default();
    if let Some(shader) = stages.get(ApiStage::Fragment) {
        links.fragment = FragmentFacts::of(shader);
    }
    for stage in ApiStage::ALL {
        let Some(shader) = stages.get(stage) else { continue };
        let mut known = BTreeMap::new();
        if let Some(producer) = stages.producer(stage) {
            known = known_inputs(producer, shader);
            let forwarded = known.iter().map(|(&key, &source)| (key, Removal::Forwarded(source)));
            links.removed[producer.stage].extend(forwarded);
        }
        if let Some(function) = Forwarder::run(shader, known).map_err(in_shader(stage))? {
            stages.map_function(stage, |_| function);
        }
    }
    Ok(links)
}

/// The inputs that need no place in the interface. One that nothing writes reads as zero.
fn known_inputs(producer: &Shader, consumer: &Shader) -> BTreeMap<Key, Source> {
    let sources = equivalences(producer, |key| matches!(key.slot, Slot::Generic(_)));
    let written = Keys::of(writes(producer));
    // The hardware and multiview provide these when no shader does.
    let is_implicit = |key: Key| match key.slot {
        Slot::BuiltIn(BuiltIn::PrimitiveId, _) => producer.stage != ApiStage::Geometry,
        Slot::BuiltIn(built_in, _) => built_in == BuiltIn::Layer,
        _ => false,
    };
    let source = |key: Key| match sources.get(&key) {
        _ if is_implicit(key) => None,
        None if !written.contains(key) => Some(Source::Constant(Type::I32, 0)),
        source => source.copied(),
    };
    let direct = reads(consumer).filter(|access| !access.is_indexed() || selects_inputs(consumer.stage));
    let mut known = BTreeMap::new();
    for access in direct {
        known.extend(access.keys().filter_map(|key| Some((key, source(key)?))));
    }
    known
}

/// Whether the stage's inputs are in registers, which an index cannot address.
fn selects_inputs(stage: ApiStage) -> bool {
    matches!(stage, ApiStage::Vertex | ApiStage::Fragment | ApiStage::Compute)
}

struct Forwarder<'a> {
    shader: &'a Shader,
    known: BTreeMap<Key, Source>,
    raster_stream: u8,
    gathered: BTreeMap<Slot, Gathered>,
}

#[derive(Clone, Copy)]
struct Gathered {
    /// Of one of its writes.
    place: Place,
    io: Io,
    ty: Type,
    variable: Variable,
}

impl<'a> Forwarder<'a> {
    fn run(shader: &'a Shader, known: BTreeMap<Key, Source>) -> Result<Option<Function>> {
        let function = &shader.function;
        let has_indexed_input = function.actions().any(|(_, inst)| matches!(inst.op, Op::Input(io) if io.count > 1));
        let gathers = needs_gathering(shader);
        if known.is_empty() && !has_indexed_input && !gathers {
            return Ok(None);
        }
        let mut b = Builder::with_capacity(function.float_controls(), function.value_count());
        let mut pass = Self { shader, known, raster_stream: raster_stream(shader), gathered: BTreeMap::new() };
        if gathers {
            pass.declare_outputs(&mut b)?;
        }
        b.inline(function, |b, old, operands| {
            Ok::<_, Error>(match function.op(old) {
                Op::Input(io) => Some(pass.read(b, old, io, operands)?),
                Op::Output(io) if gathers => Some(pass.remember(b, io, operands)),
                Op::EmitVertex { stream } => {
                    pass.write_gathered(b, stream);
                    None
                }
                _ => None,
            })
        })?;
        if shader.stage != ApiStage::Geometry {
            pass.write_gathered(&mut b, 0);
        }
        Ok(Some(b.finish()))
    }

    fn read(&self, b: &mut Builder, old: Value, io: Io, operands: &[Value]) -> Result<Value> {
        let ty = self.shader.function.ty(old);
        let access = Access::of(self.shader, old);
        let read_slot = |b: &mut Builder, slot: Slot| {
            let source = access.and_then(|access| self.known.get(&Key { slot, ..access.key() }));
            let slot = match source {
                Some(&Source::Constant(_, bits)) => return b.constant(ty, bits),
                Some(Source::SameAs(key)) => key.slot,
                None => slot,
            };
            b.push(Op::Input(Io { slot, stride: 1, count: 1, ..io }), ty, &[Value::NONE, operands[1], operands[2]])
        };
        if io.count > 1 && access.is_some() && !selects_inputs(self.shader.stage) {
            return Ok(b.push(Op::Input(io), ty, operands));
        }
        check_selectable(io)?;
        let mut value = read_slot(b, io.slot);
        for (index, slot) in (0..).zip(io.slots()).skip(1) {
            let (is_chosen, candidate) = (b.compare_imm(Compare::Eq, operands[0], index), read_slot(b, slot));
            value = b.select(is_chosen, candidate, value);
        }
        Ok(value)
    }

    /// The stream that an output belongs to, unless neither the rasteriser nor transform feedback can see it.
    fn stream_of(&self, io: Io) -> Option<u8> {
        match io.slot {
            _ if self.shader.stage != ApiStage::Geometry => Some(0),
            Slot::Xfb { buffer, .. } => Some(self.shader.xfb_buffers.get(usize::from(buffer)).copied()??.stream),
            _ => Some(io.stream).filter(|&stream| stream == self.raster_stream),
        }
    }

    fn declare_outputs(&mut self, b: &mut Builder) -> Result<()> {
        for Access { io, ty, inst, .. } in writes(self.shader) {
            let place = self.shader.function.inst(inst).place;
            check_selectable(io)?;
            let Some(stream) = self.stream_of(io) else { continue };
            for slot in io.slots() {
                let io = Io { slot, stream, stride: 1, count: 1, ..io };
                let output =
                    self.gathered.entry(slot).or_insert_with(|| Gathered { io, ty, place, variable: b.variable(ty) });
                if ty.bits() > output.ty.bits() {
                    *output = Gathered { io, ty, place, variable: b.variable(ty) };
                }
            }
        }
        Ok(())
    }

    fn remember(&self, b: &mut Builder, io: Io, operands: &[Value]) -> Value {
        if b.is_undef(operands[2]) || self.stream_of(io).is_none() {
            return Value::NONE;
        }
        for (index, slot) in (0..).zip(io.slots()) {
            let Some(&Gathered { ty, variable, .. }) = self.gathered.get(&slot) else { continue };
            let dword = b.widen_to_dword(operands[2]);
            let mut value = b.narrow_from_dword(dword, ty);
            if io.count > 1 {
                let (is_chosen, old) = (b.compare_imm(Compare::Eq, operands[0], index), b.get(variable));
                value = b.select(is_chosen, value, old);
            }
            b.set(variable, value);
        }
        Value::NONE
    }

    fn write_gathered(&self, b: &mut Builder, stream: u8) {
        let outer_place = b.place();
        for output in self.gathered.values().filter(|output| output.io.stream == stream) {
            b.set_place(output.place);
            let value = b.get(output.variable);
            b.write_output(Varying::new(output.io), value);
        }
        b.set_place(outer_place);
    }
}

fn needs_gathering(shader: &Shader) -> bool {
    match shader.stage {
        ApiStage::TessControl | ApiStage::Compute => false,
        ApiStage::Geometry => true,
        _ => !writes_each_output_once(shader),
    }
}

fn writes_each_output_once(shader: &Shader) -> bool {
    let (function, mut slots) = (&shader.function, SmallVec::<[Slot; 32]>::new());
    let is_on_every_path = blocks_on_every_path(function);
    for access in outputs(shader) {
        if access.is_indexed() || !is_on_every_path[function.inst(access.inst).block.index()] {
            return false;
        }
        slots.push(access.io.slot);
    }
    slots.sort_unstable();
    slots.array_windows().all(|[slot, next]| slot != next)
}

/// For each block, whether every path to a return passes it, and leaves it for good.
fn blocks_on_every_path(function: &Function) -> Vec<bool> {
    let mut furthest = Block::ENTRY;
    let mut is_passed: Vec<bool> = Vec::with_capacity(function.blocks().len());
    for block in function.blocks() {
        is_passed.push(furthest <= block);
        let successors = function.terminator(block).successors();
        furthest = furthest.max(successors.iter().copied().max().unwrap_or(Block(u32::MAX)));
    }
    let mut earliest = Block(u32::MAX);
    for block in function.blocks().rev() {
        earliest = function.terminator(block).successors().iter().copied().fold(earliest, Block::min);
        is_passed[block.index()] &= earliest > block;
    }
    is_passed
}

fn check_selectable(io: Io) -> Result<()> {
    if io.count <= MAX_SELECTED_SLOTS {
        return Ok(());
    }
    Err(Error::limit(format_args!(
        "an index into {} spans {} components; the limit is {MAX_SELECTED_SLOTS}",
        io.slot, io.count
    )))
}
