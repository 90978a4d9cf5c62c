//! Translates one entry point. Each file here adds the instructions of one family to [`Translator`].

mod address;
mod amd;
mod arithmetic;
mod atomic;
mod cells;
mod composite;
mod control;
mod debug;
mod declare;
mod descriptor;
mod dispatch;
mod glsl;
mod image;
mod modes;
mod placement;
mod pointer;
mod ports;
mod subgroup;
mod types;
mod values;
mod variable;
mod workarounds;

use std::borrow::Cow;

use lgc::debug::DebugOptions;
use lgc::interface::Translated;
use lgc::ir::{self, Access, Binding, Builder, FloatFlags, MAX_INSTRUCTIONS, Phase, Shader, Value, XfbBuffer};
use lgc::state::{PipelineState, Workarounds};
use lgc::{ApiStage, Bytes, Error, Result};
use rustc_hash::FxHashMap;

use self::cells::CellTable;
use self::debug::Debugger;
use self::modes::Modes;
use self::placement::Placements;
use self::pointer::Pointer;
use self::ports::PortTable;
use self::types::Types;
use self::values::Definition;
use self::variable::Global;
use crate::{EntryPoint, Id, Interface, Module};

/// The most instructions read and scalars moved in one translation. Inlining and arrays let a few words ask for a lot.
const MAX_WORK: usize = 4 * MAX_INSTRUCTIONS;

const USUAL_PORTS: usize = 48;

/// The value of a specialisation constant. Bits past its type's size are ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Specialization {
    pub id: u32,
    pub bits: u64,
}

/// Builds one of a module's entry points, and sets its execution modes in `state`.
///
/// Of the state it reads the stage's options, and from the layout the converting samplers and fmasks.
pub fn translate(
    module: &Module,
    entry: &EntryPoint,
    specializations: &[Specialization],
    state: &mut PipelineState,
) -> Result<Translated> {
    translate_with(module, entry, specializations, &Workarounds::default(), DebugOptions::default(), state)
}

/// The same, with a driver's changes to what the module means, and with what is kept for debugging.
pub fn translate_with(
    module: &Module,
    entry: &EntryPoint,
    specializations: &[Specialization],
    workarounds: &Workarounds,
    debug: DebugOptions,
    state: &mut PipelineState,
) -> Result<Translated> {
    let mut workarounds = Cow::Borrowed(workarounds);
    if debug.traces {
        // A trace is for finding NaNs, so it must not be assumed that there are none.
        workarounds.to_mut().withheld_float_flags |= (FloatFlags::NO_NAN | FloatFlags::NO_INFINITY).bits();
    }
    let mut placements = Placements::default();
    loop {
        let mut translator = Translator::new(module, entry, specializations, &workarounds, state, &mut placements)?;
        translator.debugger = Debugger::new(module, entry.stage, debug);
        translator.run()?;
        if translator.placements.settle() {
            return translator.finish();
        }
    }
}

struct Translator<'a> {
    module: &'a Module,
    entry: &'a EntryPoint,
    specializations: FxHashMap<u32, u64>,
    workarounds: &'a Workarounds,
    state: &'a mut PipelineState,
    placements: &'a mut Placements,
    b: Builder,
    modes: Modes,
    types: Types,
    /// By id. Inlining a function again overwrites its ids, which is sound because nothing recurses.
    definitions: Vec<Definition>,
    /// The scalars of every value, one after another.
    scalars: Vec<Value>,
    pointers: Vec<Pointer>,
    globals: Vec<Global>,
    cells: CellTable,
    ports: PortTable,
    /// The shader has read an input that turns sample shading on.
    asks_for_samples: bool,
    /// The images that are declared coherent or volatile.
    image_access: FxHashMap<Binding, Access>,
    /// The functions that are being inlined, outermost first.
    call_stack: Vec<Id>,
    /// The file and line of the last `OpLine`.
    line: Option<[u32; 2]>,
    debugger: Option<Box<Debugger>>,
    work: usize,
    interface: Interface,
    shared_size: Bytes,
    xfb_buffers: [Option<XfbBuffer>; 4],
}

impl<'a> Translator<'a> {
    fn new(
        module: &'a Module,
        entry: &'a EntryPoint,
        specializations: &'a [Specialization],
        workarounds: &'a Workarounds,
        state: &'a mut PipelineState,
        placements: &'a mut Placements,
    ) -> Result<Self> {
        let modes = Modes::read(module, entry, state)?;
        let words = module.words().len();
        let ids = words.min(module.id_bound as usize);
        Ok(Self {
            b: Builder::with_capacity(state.shader_mode(entry.stage).into(), ids.min(1 << 12) * 2),
            module,
            entry,
            specializations: specializations.iter().map(|given| (given.id, given.bits)).collect(),
            workarounds,
            state,
            placements,
            modes,
            types: Types::with_capacity(module.declarations.len()),
            definitions: vec![Definition::None; ids],
            scalars: Vec::with_capacity(4 * ids),
            pointers: Vec::with_capacity(ids / 2),
            globals: Vec::with_capacity(module.declarations.len() / 4),
            cells: CellTable::with_capacity(ids),
            ports: PortTable::with_capacity(USUAL_PORTS),
            asks_for_samples: false,
            image_access: Default::default(),
            call_stack: Vec::new(),
            line: None,
            debugger: None,
            work: 0,
            interface: Interface::default(),
            shared_size: Bytes(0),
            xfb_buffers: [None; 4],
        })
    }

    fn run(&mut self) -> Result<()> {
        for &start in &self.module.declarations {
            let inst = self.module.instruction(start)?;
            self.declare(inst).map_err(|error| inst.blame(error))?;
        }
        self.apply_modes_with_ids()?;
        self.set_up_globals()?;
        self.debug_start()?;
        self.inline(self.entry.function, &[], None).map(drop)
    }

    fn finish(mut self) -> Result<Translated> {
        let stage = self.stage();
        (self.interface.inputs, self.interface.outputs) = self.ports.scalars();
        let function = self.b.finish();
        ir::verify(&function, Phase::Api(stage))?;
        // Such a read counts even if its value is dropped, and then only the state can tell of it.
        let is_such_a_read = |(_, inst): (_, &ir::Inst)| matches!(inst.op, ir::Op::Input(io) if io.asks_for_samples());
        if stage == ApiStage::Fragment && self.asks_for_samples && !function.actions().any(is_such_a_read) {
            self.state.rasterizer.per_sample_shading = true;
        }
        let shader = Shader {
            shared_size: self.shared_size,
            xfb_buffers: self.xfb_buffers,
            input_names: self.ports.input_names,
            output_names: self.ports.output_names,
            source_map: self.debugger.map(|debugger| debugger.finish().into()),
            ..Shader::new(stage, function)
        };
        Ok(Translated { shader, interface: self.interface })
    }

    fn stage(&self) -> ApiStage {
        self.entry.stage
    }

    /// Accounts for work before it is done.
    #[inline]
    fn spend(&mut self, work: usize) -> Result<()> {
        self.work = self.work.saturating_add(work);
        if self.work > MAX_WORK || self.b.size() > MAX_INSTRUCTIONS { Err(too_large()) } else { Ok(()) }
    }
}

#[cold]
fn too_large() -> Error {
    Error::limit(format_args!(
        "with its calls inlined and its arrays split, the shader is past the limit of {MAX_INSTRUCTIONS} instructions"
    ))
}
