//! What a shader needs from outside, besides its varyings.

use std::collections::BTreeSet;

use lgc::Result;
use lgc::ir::{BuiltIn, Function, ImageFlags, ImageKind, Op, Shader, Slot, Space, Value};
use lgc::state::PipelineState;

use super::resources::{BufferSource, Location, RootRange, TableHalf};

#[derive(Debug, Default)]
pub(crate) struct Usage {
    built_ins: BTreeSet<(BuiltIn, u8)>,
    /// The parts of the root table that it reads at fixed places, which user SGPRs can hold.
    pub root_ranges: BTreeSet<RootRange>,
    /// The parts that it needs the address of, so in the spill table.
    pub addressed: BTreeSet<RootRange>,
    pub kills: bool,
    pub reads_resources: bool,
    pub writes_resources: bool,
    pub uses_images: bool,
    pub has_layered_attachments: bool,
}

impl Usage {
    pub fn of(shader: &Shader, state: &PipelineState) -> Result<Self> {
        let (function, mut usage) = (&shader.function, Self::default());
        for (value, inst) in function.actions() {
            match inst.op {
                Op::Input(io) => {
                    if let Slot::BuiltIn(built_in, element) = io.slot {
                        usage.built_ins.insert((built_in, element));
                    }
                }
                Op::BufferDescriptor { binding, written, .. } => {
                    let index = function.as_constant(function.operands(value)[0]);
                    match BufferSource::find(state, binding, index)? {
                        BufferSource::Root(range) => _ = usage.root_ranges.insert(range),
                        BufferSource::Memory(location) | BufferSource::Inline(location) => usage.locate(&location),
                        BufferSource::Null => {}
                    }
                    usage.reads_resources = true;
                    usage.writes_resources |= written;
                }
                Op::DescriptorBase(kind, binding) => usage.locate(&Location::find(state, kind, binding)?),
                Op::Store(memory) | Op::Atomic(memory, _) => {
                    usage.writes_resources |= matches!(memory.space, Space::Buffer | Space::Global);
                }
                Op::Image(image) => usage.access_image(image.kind, image.flags),
                Op::Kill | Op::Demote => usage.kills = true,
                _ => {}
            }
        }
        if function.actions().any(|(_, inst)| matches!(inst.op, Op::PushConstantsBase)) {
            usage.read_push_constants(function, state)?;
        }
        Ok(usage)
    }

    pub fn reads(&self, built_in: BuiltIn) -> bool {
        self.built_ins.range((built_in, 0)..=(built_in, u8::MAX)).next().is_some()
    }

    pub fn reads_element(&self, built_in: BuiltIn, element: u8) -> bool {
        self.built_ins.contains(&(built_in, element))
    }

    fn access_image(&mut self, kind: ImageKind, flags: ImageFlags) {
        (self.uses_images, self.reads_resources) = (true, true);
        self.writes_resources |= matches!(kind, ImageKind::Store | ImageKind::Atomic(_));
        self.has_layered_attachments |= flags.contains(ImageFlags::VIEW_IS_LAYER);
        if flags.contains(ImageFlags::ADD_FRAG_COORD) {
            self.built_ins.extend([(BuiltIn::FragCoord, 0), (BuiltIn::FragCoord, 1)]);
        }
    }

    fn locate(&mut self, location: &Location) {
        match *location {
            Location::Null | Location::Immutable(_) => {}
            Location::Root { range, .. } => _ = self.addressed.insert(range),
            Location::Table { pointer, half, .. } => {
                self.root_ranges.insert(pointer);
                if half == TableHalf::Deferred {
                    self.addressed.insert(pointer);
                }
            }
        }
    }

    fn read_push_constants(&mut self, function: &Function, state: &PipelineState) -> Result<()> {
        if let Some((pointer, _)) = RootRange::push_constant_table(state)? {
            self.root_ranges.insert(pointer);
            return Ok(());
        }
        let whole = RootRange::all_push_constants(state)?;
        let used = function.used_components();
        let is_base = |&operand: &Value| matches!(function.op(operand), Op::PushConstantsBase);
        for (user, _) in function.insts().filter(|&(user, _)| function.operands(user).iter().any(is_base)) {
            match RootRange::push_constant_load(function, user, used[user.index()], state) {
                Some(range) => self.root_ranges.insert(range),
                None => self.addressed.insert(whole),
            };
        }
        Ok(())
    }
}
