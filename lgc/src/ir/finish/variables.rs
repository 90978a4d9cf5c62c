//! Replaces variables by SSA values: phis go on the iterated dominance frontiers of their assignments.

use super::{Assignment, Draft, PhiInput};
use crate::ir::{Cfg, Dominators, Graph, Op, Value, Variable, sort_key};

pub(super) fn resolve(draft: &mut Draft, cfg: &Cfg) {
    let dominators = cfg.dominators();
    let variable_count = draft.incoming.iter().map(|(variable, _)| variable.0 as usize + 1).max().unwrap_or(0);
    let mut types = vec![None; variable_count];
    draft
        .incoming
        .iter()
        .for_each(|&(variable, value)| types[variable.0 as usize] = Some(draft.insts[value.index()].ty));

    let mut assignments = std::mem::take(&mut draft.assignments);
    let is_read = |variable: Variable| types.get(variable.0 as usize).is_some_and(Option::is_some);
    assignments.retain(|assignment| is_read(assignment.variable) && dominators.reaches(assignment.block));
    assignments.sort_unstable_by_key(|it| sort_key(it.variable.0, it.block.0));

    let frontiers = dominators.frontiers(cfg);
    let mut has_phi_for = vec![None; draft.blocks.len()];
    let mut phis = Vec::new();
    let mut pending = Vec::new();
    for group in assignments.chunk_by(|a, b| a.variable == b.variable) {
        let variable = group[0].variable;
        let Some(ty) = types[variable.0 as usize] else { continue };
        pending.extend(group.iter().map(|assignment| assignment.block));
        while let Some(assigned) = pending.pop() {
            for &block in frontiers.edges(assigned) {
                if has_phi_for[block.index()].replace(variable) != Some(variable) {
                    let value = draft.append_bare(Op::Phi, ty, block);
                    phis.push(Assignment { variable, block, value });
                    pending.push(block);
                }
            }
        }
    }
    rename(draft, cfg, &dominators, variable_count, phis, assignments);
}

/// Walks the dominator tree with each variable's current value.
fn rename(
    draft: &mut Draft,
    cfg: &Cfg,
    dominators: &Dominators,
    variable_count: usize,
    phis: Vec<Assignment>,
    assignments: Vec<Assignment>,
) {
    let read_of = |&(variable, value): &(Variable, Value)| Assignment {
        variable,
        block: draft.insts[value.index()].block,
        value,
    };
    let reads = draft.incoming.iter().map(read_of).collect();
    let [phis, assignments, reads] = [phis, assignments, reads].map(|list| by_block(draft.blocks.len(), &list));
    let mut current = vec![Value::NONE; variable_count];
    // What each assignment on the path from the entry replaced.
    let mut shadowed: Vec<Assignment> = Vec::new();
    for block in dominators.preorder() {
        while let Some(old) = shadowed.pop_if(|old| !dominators.dominates(old.block, block)) {
            current[old.variable.0 as usize] = old.value;
        }
        let mut assign = |current: &mut [Value], new: &Assignment| {
            shadowed.push(Assignment {
                value: std::mem::replace(&mut current[new.variable.0 as usize], new.value),
                ..*new
            });
        };
        phis.edges(block).iter().for_each(|phi| assign(&mut current, phi));
        for read in reads.edges(block) {
            let value = current[read.variable.0 as usize].present();
            let value = value.unwrap_or_else(|| draft.undef(draft.insts[read.value.index()].ty));
            draft.replace(read.value, value);
        }
        assignments.edges(block).iter().for_each(|assignment| assign(&mut current, assignment));
        for phi in cfg.successors.edges(block).iter().flat_map(|&successor| phis.edges(successor)) {
            if let Some(value) = current[phi.variable.0 as usize].present() {
                draft.phi_inputs.push(PhiInput { phi: phi.value, predecessor: block, value });
            }
        }
    }
}

fn by_block(blocks: usize, list: &[Assignment]) -> Graph<Assignment> {
    Graph::of_edges(blocks, &list.iter().map(|&entry| (entry.block, entry)).collect::<Vec<_>>())
}
