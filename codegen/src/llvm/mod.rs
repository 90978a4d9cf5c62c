//! The back end that goes through LLVM.

mod convergence;
mod division;
mod guard;
mod helpers;
mod lower;
mod opaque;
mod places;
mod sys;
#[cfg(test)]
mod tests;
mod uniform;

use std::cell::Cell;
use std::time::{Duration, Instant};

use lgc::ir::loops::latches;
use lgc::ir::{Function, HwShader, Op};
use lgc::passes::{PassControl, Progress, unless_stopped};
use lgc::{Bytes, Error, Result};
use pal_metadata::{PipelineElf, Symbol};

use crate::optimize::Subject;
use crate::{MachineCode, Resources, Target};

const COMBINE: &str = "early-cse,instcombine<no-verify-fixpoint>";

/// Whole loops are unrolled where that frees an array from scratch memory or folds their indices. Partial unrolling
/// mostly adds code, so it needs a hint.
const UNROLL: &str = "loop-mssa(loop-rotate,licm),simplifycfg,instcombine<no-verify-fixpoint>,\
    loop(indvars,loop-deletion),loop-unroll<O2;no-runtime;no-partial;no-peeling>,simplifycfg";

/// How much is left to LLVM.
#[derive(Clone, Copy)]
struct Strategy {
    /// Gives LLVM's pipeline for a function, as text.
    passes: fn(&Function) -> String,
    accesses_in_region: usize,
}

/// LLVM's schedulers and its merging of accesses take time with the square of the accesses that they see at once.
const USUAL: Strategy = Strategy { passes, accesses_in_region: 128 };
/// LLVM's loop passes take no account of registers, and its schedulers start more loads than those hold.
const FRUGAL: Strategy = Strategy { passes: frugal_passes, accesses_in_region: 32 };

fn has_arrays(function: &Function) -> bool {
    function.floating_values().any(|value| matches!(function.op(value), Op::PrivateBase(_)))
}

/// LLVM unrolls for itself, but not the nests that keep large arrays in scratch. `None` for a shader with no arrays.
fn reshape_for_arrays<'a>(shader: &'a HwShader, control: &mut PassControl) -> Progress<Option<Subject<'a>>> {
    if has_arrays(&shader.function) {
        return reshape(shader, control).map(Some);
    }
    if control.stop_after.is_some() || !control.print_after.is_empty() {
        reshape(shader, control)?;
    }
    Ok(None)
}

fn reshape<'a>(shader: &'a HwShader, control: &mut PassControl) -> Progress<Subject<'a>> {
    let mut subject = Subject::new(shader)?;
    subject.reshape(control)?;
    Ok(subject)
}

/// Our IR arrives folded, with no dead code and no variables, so little of LLVM's usual pipeline has work to do.
fn passes(function: &Function) -> String {
    let has_arrays = has_arrays(function);
    let has_branches = function.blocks().len() > 1;
    let has_loops = function.blocks().any(|block| !latches(function, block).is_empty());
    let steps = [
        (has_arrays, "sroa"),
        (true, COMBINE),
        (has_branches, "simplifycfg"),
        (has_loops, UNROLL),
        (has_loops && has_arrays, "instsimplify,sroa"),
        (has_loops, COMBINE),
        (has_branches, "adce,simplifycfg"),
        // It also finds the absolute values among the selects that were branches.
        (has_branches, "instcombine<no-verify-fixpoint>"),
        (true, "separate-const-offset-from-gep,early-cse"),
    ];
    let chosen: Vec<_> = steps.into_iter().filter_map(|(needed, passes)| needed.then_some(passes)).collect();
    chosen.join(",")
}

/// For a function that our own optimiser has been through: they hoist nothing out of its loops.
fn frugal_passes(_: &Function) -> String {
    format!("{COMBINE},simplifycfg,separate-const-offset-from-gep,early-cse")
}

/// Runs `finish` on a module with an optimised function for each shader.
fn with_module<T>(
    shaders: &[HwShader],
    target: Target,
    strategy: Strategy,
    finish: impl FnOnce(&sys::Machine, &sys::Module) -> Result<T>,
) -> Result<T> {
    let shaders: Vec<_> = shaders.iter().map(division::expand).map(helpers::guard_writes).collect();
    let instructions = shaders.iter().map(|shader| shader.function.value_count()).sum();
    sys::with_machine(target, instructions, |machine, module| {
        for shader in &shaders {
            let entry_point = lower::lower(module, shader, strategy.accesses_in_region)?;
            module.verify()?;
            machine.optimize(entry_point.function, &(strategy.passes)(&shader.function))?;
            guard::apply(module, entry_point.function);
            entry_point.address_data_from_pc(module)?;
        }
        finish(machine, module)
    })
}

/// The LLVM IR that the code generator is first given, as the text of one module.
pub fn to_text(shaders: &[HwShader], target: Target) -> Result<String> {
    let prepared = |shader| {
        let reshaped = reshape_for_arrays(shader, &mut PassControl::default())?;
        Ok(reshaped.as_ref().map_or_else(|| shader.clone(), Subject::to_shader))
    };
    let shaders = unless_stopped(shaders.iter().map(prepared).collect::<Progress<Vec<_>>>())?.unwrap_or_default();
    with_module(&shaders, target, USUAL, |_, module| Ok(module.to_text()))
}

/// A shader that spills is tried again, with more left to our own optimiser.
pub(crate) fn compile(shader: &HwShader, target: Target, control: &mut PassControl) -> Progress<MachineCode> {
    let reshaped = reshape_for_arrays(shader, control)?;
    let usual = generate(reshaped.as_ref().map(Subject::to_shader).as_ref().unwrap_or(shader), target, USUAL)?;
    if usual.resources.scratch == Bytes(0) {
        return Ok(usual);
    }
    let mut unwatched = PassControl::default();
    unwatched.disabled.clone_from(&control.disabled);
    let mut subject = match reshaped {
        Some(subject) => subject,
        None => reshape(shader, &mut unwatched)?,
    };
    if has_arrays(&subject.function) {
        return Ok(usual);
    }
    subject.forward(&mut unwatched)?;
    subject.move_code(&mut unwatched)?;
    let frugal = generate(&subject.to_shader(), target, FRUGAL)?;
    Ok(if frugal.resources.scratch < usual.resources.scratch { frugal } else { usual })
}

fn generate(shader: &HwShader, target: Target, strategy: Strategy) -> Result<MachineCode> {
    let emit = |machine: &sys::Machine, module: &sys::Module| timed(|| machine.emit_object(module));
    let object = with_module(std::slice::from_ref(shader), target, strategy, emit)?;
    let mut elf = PipelineElf::parse(&object).map_err(Error::internal)?;
    let function = elf.functions.pop().ok_or_else(|| Error::internal("LLVM emitted no code"))?;
    let stage = elf.metadata.pipeline.stage_mut(shader.stage);
    let resources =
        Resources { vgprs: stage.vgpr_count, sgprs: stage.sgpr_count, scratch: Bytes(stage.scratch_memory_size) };
    let is_used = function.relocations.iter().any(|relocation| matches!(relocation.symbol, Symbol::Data(_)));
    let data = elf.data.into_iter().filter(|_| is_used).map(|data| data.bytes).collect();
    Ok(MachineCode {
        code: function.code,
        data,
        relocations: function.relocations,
        resources,
        places: places::read(&object)?,
    })
}

thread_local! {
    static GENERATOR_TIME: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

fn timed<T>(generate: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = generate();
    GENERATOR_TIME.set(GENERATOR_TIME.get() + start.elapsed());
    result
}

/// For benchmarks: how long this thread has spent in LLVM's code generator, without the optimiser before it.
pub fn generator_time() -> Duration {
    GENERATOR_TIME.get()
}
