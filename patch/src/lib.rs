//! Passes from API shaders to GFX9 hardware stages.
//!
//! The interfaces are linked first. One immutable plan then decides where everything goes, and the code, the registers
//! and the report are all read from it.

mod hooks;
mod interface;
mod lower;
pub mod ops;
pub mod part;
mod plan;
mod registers;
mod report;
mod robust;
mod stages;

use lgc::ir::{HwShader, Shader};
use lgc::passes::{PassControl, Progress};
use lgc::state::{ExtendedState, PipelineState};
use pal_metadata::{Chip, Metadata};

pub use hooks::{Hooks, Pass};
pub use lower::{ExportShader, FetchShader, PrimitiveIdShader};
pub use registers::write_fixed_function_state;
pub use report::Report;

use crate::hooks::after;
use crate::plan::Plan;
use crate::stages::Stages;

/// A pipeline that is ready for a back end.
#[derive(Clone, Debug)]
pub struct Patched {
    /// In pipeline order, so that a stage that needs a fetch shader is first and one that needs an export shader last.
    pub shaders: Vec<HwShader>,
    /// Complete, but for each stage's register counts and scratch size.
    pub metadata: Metadata,
    /// Empty unless it was asked for.
    pub report: Report,
}

/// Runs every pass.
pub fn patch(
    shaders: Vec<Shader>,
    state: &PipelineState,
    extended: &ExtendedState,
    chip: Chip,
    wants_report: bool,
    control: &mut PassControl,
) -> Progress<Patched> {
    let mut stages = Stages::new(shaders, state)?;
    after(control, Pass::Read, &stages)?;
    if control.runs(Pass::PromotePrivate.info()) {
        stages.repeat(|function| lgc::ir::promote_private(function, lgc::ir::Selection::Narrow));
        stages.repeat(lgc::ir::compact_aggregates);
    }
    after(control, Pass::PromotePrivate, &stages)?;
    let mut links = interface::forward(&mut stages)?;
    after(control, Pass::ForwardVaryings, &stages)?;
    interface::strip(&mut stages, state, &mut links);
    after(control, Pass::StripVaryings, &stages)?;
    robust::guard(&mut stages, state, extended)?;
    let plan = Plan::new(&stages, &links, state, extended, chip)?;
    let report = if wants_report { Report::new(&stages, links, &plan) } else { Report::default() };
    after(control, Pass::Plan, &report)?;
    let shaders = lower::run(&stages, &plan)?;
    after(control, Pass::Lower, &shaders)?;
    let metadata = registers::metadata(&stages, &plan, &shaders)?;
    Ok(Patched { shaders, metadata, report })
}
