//! Our own back end: patched IR to machine code, with no LLVM. `docs/native.md` explains each pass.

mod address;
mod allocate;
mod dead_code;
mod dpp;
mod exec_masks;
mod facts;
mod fields;
mod finish;
mod legalize;
mod limits;
mod literals;
mod liveness;
mod loops;
mod merge;
mod mir;
mod opcode;
mod pairs;
mod pressure;
mod ranges;
mod schedule;
mod scratch;
mod select;
mod spill;
mod uniformity;
mod whole_quad;

use lgc::ir::HwShader;
use lgc::passes::{PassControl, PassInfo, Progress};
use lgc::{Error, Result};

use self::facts::Facts;
use self::limits::Limits;
use self::merge::Merges;
pub use self::mir::parse;
use self::mir::{Phase, Program};
use self::pairs::Pairs;
use self::schedule::Scheduler;
use crate::optimize::{FORWARD, MOVE_CODE, Subject};
use crate::{MachineCode, Target};

const LEGALIZE: PassInfo = PassInfo::required("legalize", "expands the arithmetic that GFX9 lacks");
const PACK_HALVES: PassInfo = PassInfo::optional("pack-halves", "pairs 16-bit floats for packed instructions");
const MERGE_ACCESSES: PassInfo = PassInfo::optional("merge-accesses", "joins neighbouring loads and stores");
const SELECT: PassInfo = PassInfo::required("select", "makes machine instructions, in SSA form");
const FOLD_FIELDS: PassInfo = PassInfo::optional("fold-fields", "folds shifts and masks into SDWA and op_sel");
const FOLD_DPP: PassInfo = PassInfo::optional("fold-dpp", "folds a read of another lane into its user");
const SHARE_LITERALS: PassInfo = PassInfo::optional("share-literals", "puts a much used literal in a register");
const WHOLE_QUAD_MODE: PassInfo = PassInfo::required("whole-quad-mode", "turns helper lanes on and off, and kills");
const EXEC_MASKS: PassInfo = PassInfo::required("exec-masks", "adds the wave's branches and its masks of lanes");
const LOWER_PRESSURE: PassInfo = PassInfo::optional("lower-pressure", "orders instructions for the fewest registers");
const HOIST_INVARIANTS: PassInfo = PassInfo::optional("hoist-invariants", "moves what does not change out of loops");
const HIDE_LATENCY: PassInfo = PassInfo::optional("hide-latency", "moves loads up, into clauses");
const SPILL: PassInfo = PassInfo::required("spill", "makes the live values fit the registers");
const ALLOCATE: PassInfo = PassInfo::required("allocate", "gives the values registers");
const LOWER_COPIES: PassInfo =
    PassInfo::required("lower-copies", "replaces parallel copies, and shortens instructions");
const ROTATE_LOOPS: PassInfo = PassInfo::optional("rotate-loops", "moves the test of a loop to its end");
const TIDY_BRANCHES: PassInfo = PassInfo::optional("tidy-branches", "removes jumps and short skips");
const DROP_REPEATS: PassInfo = PassInfo::optional("drop-repeats", "drops moves and tests that change nothing");
const INSERT_WAITS: PassInfo = PassInfo::required("insert-waits", "adds s_waitcnt and s_nop");

/// Its own passes whose result is our IR, in order.
pub const IR_PASSES: &[PassInfo] = &[FORWARD, LEGALIZE, MOVE_CODE];

/// Those whose result is machine IR, with the phase of that. The first two only plan for selection.
pub const MACHINE_PASSES: &[(PassInfo, Phase)] = &[
    (PACK_HALVES, Phase::Lanes),
    (MERGE_ACCESSES, Phase::Lanes),
    (SELECT, Phase::Lanes),
    (FOLD_FIELDS, Phase::Lanes),
    (FOLD_DPP, Phase::Lanes),
    (SHARE_LITERALS, Phase::Lanes),
    (WHOLE_QUAD_MODE, Phase::Lanes),
    (EXEC_MASKS, Phase::Wave),
    (LOWER_PRESSURE, Phase::Wave),
    (HOIST_INVARIANTS, Phase::Wave),
    (HIDE_LATENCY, Phase::Wave),
    (SPILL, Phase::Wave),
    (ALLOCATE, Phase::Allocated),
    (LOWER_COPIES, Phase::Lowered),
    (TIDY_BRANCHES, Phase::Lowered),
    (ROTATE_LOOPS, Phase::Lowered),
    (DROP_REPEATS, Phase::Lowered),
    (INSERT_WAITS, Phase::Lowered),
];

/// A program on its way through the passes.
struct Passes<'a> {
    shader: &'a HwShader,
    control: &'a mut PassControl,
    program: Program,
}

impl Passes<'_> {
    fn run(&mut self, pass: PassInfo, work: impl FnOnce(&mut Program)) -> Progress<()> {
        self.try_run(pass, |program| {
            work(program);
            Ok(())
        })
    }

    fn try_run(&mut self, pass: PassInfo, work: impl FnOnce(&mut Program) -> Result<()>) -> Progress<()> {
        if self.control.runs(pass) {
            work(&mut self.program)?;
        }
        self.after(pass)
    }

    fn after(&mut self, pass: PassInfo) -> Progress<()> {
        self.control.after(pass, || self.program.text(self.shader).to_string(), || mir::validate(&self.program))
    }
}

pub fn compile(shader: &HwShader, target: Target, control: &mut PassControl) -> Progress<MachineCode> {
    let mut subject = Subject::new(shader)?;
    subject.reshape(control)?;
    subject.forward(control)?;
    subject.run(control, LEGALIZE, |subject| legalize::run(&subject.function))?;
    let flow = subject.move_code(control)?;

    let facts = Facts::new(&subject, &flow);
    let pairs = if control.runs(PACK_HALVES) { Pairs::find(&facts) } else { Pairs::default() };
    let merges = if control.runs(MERGE_ACCESSES) { Merges::plan(&facts) } else { Merges::default() };
    let mut program = select::select(&facts, &pairs, &merges, target)?;
    dead_code::remove(&mut program);
    finish_program(Passes { shader, control, program }, target)
}

/// Goes on with a program that was printed after the pass `last`. `control` must skip that and those before it.
pub fn resume(
    shader: &HwShader,
    program: Program,
    last: PassInfo,
    target: Target,
    control: &mut PassControl,
) -> Progress<MachineCode> {
    if !MACHINE_PASSES.contains(&(last, program.phase)) {
        return Err(Error::invalid(format_args!("the text's .phase is not the one after {}", last.name)).into());
    }
    finish_program(Passes { shader, control, program }, target)
}

fn finish_program(mut passes: Passes, target: Target) -> Progress<MachineCode> {
    let (shader, checks, limits) = (passes.shader, passes.control.verifies(), Limits::new(passes.shader));
    // What was planned shows only in the instructions that are selected for it.
    passes.after(PACK_HALVES)?;
    passes.after(MERGE_ACCESSES)?;
    passes.after(SELECT)?;
    passes.run(FOLD_FIELDS, fields::fold)?;
    passes.run(FOLD_DPP, dpp::fold)?;
    passes.run(SHARE_LITERALS, literals::share)?;
    passes.run(WHOLE_QUAD_MODE, whole_quad::run)?;
    passes.run(EXEC_MASKS, exec_masks::run)?;
    if passes.program.phase == Phase::Wave {
        let mut scheduler = Scheduler::new(&passes.program, limits);
        passes.run(LOWER_PRESSURE, |program| scheduler.lower_pressure(program))?;
        passes.run(HOIST_INVARIANTS, |program| scheduler.hoist_invariants(program))?;
        passes.run(HIDE_LATENCY, |program| scheduler.hide_latency(program))?;
        let Scheduler { mut liveness, mut pressure, .. } = scheduler;
        passes.try_run(SPILL, |program| spill::run(program, &mut liveness, &mut pressure, limits))?;
        passes.try_run(ALLOCATE, |program| allocate::run(program, &liveness, &pressure, limits, checks))?;
    }
    passes.run(LOWER_COPIES, |program| finish::lower(program, shader, target.chip))?;
    passes.run(TIDY_BRANCHES, finish::tidy_branches)?;
    passes.run(ROTATE_LOOPS, finish::rotate_loops)?;
    passes.run(DROP_REPEATS, finish::drop_repeats)?;
    passes.run(INSERT_WAITS, |program| {
        finish::insert_waits(program);
        finish::insert_wait_states(program, target);
    })?;
    Ok(finish::encode(passes.program, target)?)
}
