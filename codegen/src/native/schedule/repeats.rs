//! Removes the scalar instructions that repeat an earlier one in their block, as those do that have left several inner
//! loops or branches for one place.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::is_free;
use crate::native::mir::{Detail, Flags, Inst, Kind, Operand, Program, ValueId};
use crate::native::opcode::*;
use crate::native::{dead_code, loops};

/// An operand's kind, and its values or its bits.
type Source = (Kind, SmallVec<[u32; 4]>);

/// Says whether it has removed any.
pub fn remove(program: &mut Program) -> bool {
    // For each value that goes, the one that stands for it.
    let mut names: FxHashMap<ValueId, ValueId> = FxHashMap::default();
    for body in loops::find(program) {
        let before = &program.insts[..loops::entrance(program, &body)];
        let start = before.iter().rposition(|inst| inst.op == LABEL).unwrap_or_default();
        let mut firsts = FxHashMap::default();
        for inst in before[start..].iter().filter(|inst| is_repeatable(inst)) {
            let source = |operand: Operand| -> Source {
                let values = program.values.of(operand).iter().map(|value| *names.get(value).unwrap_or(value));
                (
                    operand.kind(),
                    if operand.is_value() { values.collect() } else { [operand.value()].into_iter().collect() },
                )
            };
            let offset = if let Detail::Offset(offset) = inst.detail { offset.0 } else { 0 };
            let first = *firsts.entry((inst.op, offset, inst.sources.map(source))).or_insert(inst.def().value());
            if first != inst.def().value() {
                names.extend((inst.def().value()..).zip(first..first + u32::from(inst.def().size())));
            }
        }
    }
    if !names.is_empty() {
        rename(program, &names);
    }
    !names.is_empty()
}

fn is_repeatable(inst: &Inst) -> bool {
    let is_pure =
        inst.op.format.is_salu() || inst.op == COPY || (inst.op.format == Format::Smem && inst.has(Flags::INVARIANT));
    is_pure && is_free(inst) && inst.def().is_sgpr() && !inst.sources.iter().any(|source| source.is_vgpr())
}

/// An instruction stays if its result is still needed: where a list would have one value twice.
fn rename(program: &mut Program, names: &FxHashMap<ValueId, ValueId>) {
    let Program { insts, values, .. } = &mut *program;
    for inst in insts {
        let renamed = |source: Operand| -> SmallVec<[ValueId; 8]> {
            values.of(source).iter().map(|value| *names.get(value).unwrap_or(value)).collect()
        };
        let lists = inst.sources.map(renamed);
        let mut members: SmallVec<[ValueId; 16]> =
            lists.iter().filter(|list| list.len() > 1).flatten().copied().collect();
        members.sort_unstable();
        if members.windows(2).any(|pair| pair[0] == pair[1]) {
            continue;
        }
        for (source, list) in inst.sources.iter_mut().zip(lists) {
            if let Some(bank) = source.value_bank().filter(|_| *list != *values.of(*source)) {
                *source = source.with_value(values.list(bank, &list).value());
            }
        }
    }
    dead_code::remove(program);
}
