//! Links each stage's outputs to the next one's inputs.

mod equivalence;
mod forward;
mod strip;

use std::collections::BTreeMap;
use std::fmt;

use lgc::ir::{BuiltIn, Function, Io, Op, Shader, Slot, Type, Value};
use lgc::{ApiStage, PerStage};

pub(crate) use equivalence::{Source, equivalences};
pub(crate) use forward::forward;
pub(crate) use strip::strip;

use crate::plan::FragmentFacts;

/// Names one scalar of an interface. Between tessellation stages, patches and vertices each have their own slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Key {
    pub per_patch: bool,
    pub slot: Slot,
}

impl Key {
    pub fn per_vertex(slot: Slot) -> Self {
        Self { per_patch: false, slot }
    }

    pub fn is_position(self) -> bool {
        matches!(self.slot, Slot::BuiltIn(BuiltIn::Position, _))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.per_patch { "patch " } else { "" }, self.slot)
    }
}

/// The keys that some accesses may touch.
struct Keys(Vec<Key>);

impl Keys {
    fn of(accesses: impl Iterator<Item = Access>) -> Self {
        const USUAL_KEYS: usize = 32;
        let mut keys = Vec::with_capacity(USUAL_KEYS);
        accesses.for_each(|access| keys.extend(access.keys()));
        keys.sort_unstable();
        Self(keys)
    }

    fn contains(&self, key: Key) -> bool {
        self.0.binary_search(&key).is_ok()
    }
}

/// An instruction that reads or writes part of an interface.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Access {
    pub inst: Value,
    pub io: Io,
    pub per_patch: bool,
    /// Of the value read or written.
    pub ty: Type,
}

impl Access {
    /// The access that an instruction makes, if it has to do with another stage and not with the hardware alone.
    #[inline]
    pub fn of(shader: &Shader, inst: Value) -> Option<Self> {
        let (function, stage) = (&shader.function, shader.stage);
        let (io, has_patches, ty) = match function.op(inst) {
            Op::Input(io) if comes_from_previous_stage(io.slot, stage) => {
                (io, stage == ApiStage::TessEval, function.ty(inst))
            }
            Op::ReadOutput(io) => (io, true, function.ty(inst)),
            Op::Output(io) => (io, stage == ApiStage::TessControl, function.ty(function.operands(inst)[2])),
            _ => return None,
        };
        let is_level = matches!(io.slot, Slot::BuiltIn(BuiltIn::TessLevelOuter | BuiltIn::TessLevelInner, _));
        Some(Self { inst, io, per_patch: has_patches && (is_level || !function.operands(inst)[1].is_some()), ty })
    }

    /// The first key that it may touch.
    pub fn key(self) -> Key {
        Key { per_patch: self.per_patch, slot: self.io.slot }
    }

    pub fn keys(self) -> impl Iterator<Item = Key> {
        self.io.slots().map(move |slot| Key { per_patch: self.per_patch, slot })
    }

    pub fn is_indexed(self) -> bool {
        self.io.count > 1
    }
}

fn comes_from_previous_stage(slot: Slot, stage: ApiStage) -> bool {
    use BuiltIn::*;
    match slot {
        Slot::BuiltIn(Position | PointSize | ClipDistance | CullDistance | TessLevelOuter | TessLevelInner, _) => true,
        Slot::BuiltIn(PrimitiveId | Layer | ViewportIndex, _) => stage == ApiStage::Fragment,
        Slot::BuiltIn(..) => false,
        Slot::Generic(_) | Slot::Xfb { .. } => true,
    }
}

fn accesses(shader: &Shader, wanted: impl Fn(&Op) -> bool) -> impl Iterator<Item = Access> {
    shader
        .function
        .actions()
        .filter(move |(_, inst)| wanted(&inst.op))
        .filter_map(|(value, _)| Access::of(shader, value))
}

pub(crate) fn reads(shader: &Shader) -> impl Iterator<Item = Access> {
    accesses(shader, |op| matches!(op, Op::Input(_)))
}

/// A tessellation control shader's reads of its own outputs.
pub(crate) fn read_backs(shader: &Shader) -> impl Iterator<Item = Access> {
    accesses(shader, |op| matches!(op, Op::ReadOutput(_)))
}

/// Every output instruction, even those that write undef.
pub(crate) fn outputs(shader: &Shader) -> impl Iterator<Item = Access> {
    accesses(shader, |op| matches!(op, Op::Output(_)))
}

/// The outputs that count: writing undef is not writing.
pub(crate) fn writes(shader: &Shader) -> impl Iterator<Item = Access> {
    outputs(shader).filter(|access| !writes_undef(&shader.function, access.inst))
}

fn writes_undef(function: &Function, output: Value) -> bool {
    matches!(function.op(function.operands(output)[2]), Op::Undef)
}

/// The geometry shader's stream that is rasterised: the one that it writes built-ins to.
pub(crate) fn raster_stream(shader: &Shader) -> u8 {
    let built_ins = writes(shader).filter(|access| matches!(access.io.slot, Slot::BuiltIn(..)));
    built_ins.min_by_key(|access| access.io.slot).map_or(0, |access| access.io.stream)
}

/// What linking has found out, which the shaders themselves no longer show.
#[derive(Debug, Default)]
pub(crate) struct Links {
    pub removed: PerStage<BTreeMap<Key, Removal>>,
    /// The vertex inputs that only removed outputs needed.
    pub unfetched: Vec<Slot>,
    pub fragment: FragmentFacts,
}

/// Why an output is gone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Removal {
    Unread,
    /// The next stage gets its value in another way.
    Forwarded(Source),
}
