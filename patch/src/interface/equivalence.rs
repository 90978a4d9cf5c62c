//! Finds the outputs that are constant, or always equal to another.

use std::collections::BTreeMap;

use lgc::ir::{Block, Convert, Op, Shader, Type, Value};
use smallvec::SmallVec;

use super::{Key, writes};

/// Where an output's value can be had without a place of its own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Source {
    Constant(Type, u64),
    SameAs(Key),
}

/// One write. Two outputs with the same list of them are equal wherever they can be seen.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Write {
    block: Block,
    /// How many emits and barriers come before it.
    moment: usize,
    vertex: Value,
    value: Value,
}

/// The position is never replaced, and only a key for which `may_stand_in` holds stands in for others.
pub(crate) fn equivalences(shader: &Shader, may_stand_in: impl Fn(Key) -> bool) -> BTreeMap<Key, Source> {
    let function = &shader.function;
    let shows_outputs = |op| matches!(op, Op::EmitVertex { .. } | Op::Barrier);
    let moments: Vec<Value> =
        function.actions().filter(|(_, inst)| shows_outputs(inst.op)).map(|(value, _)| value).collect();
    // `None` for a key that is written through an index.
    let mut histories: BTreeMap<Key, Option<SmallVec<[Write; 1]>>> = BTreeMap::new();
    for access in writes(shader) {
        if access.is_indexed() {
            histories.extend(access.keys().map(|key| (key, None)));
        } else if let Some(history) = histories.entry(access.key()).or_insert(Some(SmallVec::new())) {
            let operands = function.operands(access.inst);
            let is_bitcast = function.op(operands[2]) == Op::Convert(Convert::Bitcast);
            history.push(Write {
                block: function.inst(access.inst).block,
                moment: moments.partition_point(|&moment| moment < access.inst),
                vertex: operands[1],
                value: if is_bitcast { function.operands(operands[2])[0] } else { operands[2] },
            });
        }
    }

    let mut first_with = BTreeMap::new();
    let mut sources = BTreeMap::new();
    for (&key, history) in &histories {
        let Some(history @ [first, ..]) = history.as_deref() else { continue };
        let constant =
            function.as_constant(first.value).filter(|_| history.iter().all(|write| write.value == first.value));
        let source = match constant {
            Some(bits) => Some(Source::Constant(function.ty(first.value), bits)),
            None => first_with.get(&(key.per_patch, history)).copied().map(Source::SameAs),
        };
        if let Some(source) = source.filter(|_| !key.is_position()) {
            sources.insert(key, source);
        } else if may_stand_in(key) {
            first_with.insert((key.per_patch, history), key);
        }
    }
    sources
}
