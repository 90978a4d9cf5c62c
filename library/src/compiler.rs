//! The compiler object.

use std::panic::{AssertUnwindSafe, catch_unwind};

use lgc::passes::{PassControl, PassInfo, unless_stopped};
use lgc::state::ExtendedState;
use lgc::{Error, Result};
use lgc9_codegen::{Backend, Target, build_elf};
use lgc9_link::Linker;
use lgc9_patch::{Hooks, Pass, Patched, Report};
use pal_metadata::Chip;

use crate::cache::Cache;
use crate::debug::SourceMaps;
use crate::{Binary, Input, Pipeline, Warning};

/// The choices that hold for every compile of one [`Compiler`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    /// The GPU.
    pub chip: Chip,
    /// The code generator.
    pub backend: Backend,
    /// Checks the IR after every pass, as a debug build always does.
    pub verify: bool,
}

/// Every pass of every back end, in the order that they run.
pub fn all_passes() -> impl Iterator<Item = PassInfo> {
    // The native back end runs all that the other does.
    Pass::ALL.into_iter().map(Pass::info).chain(Backend::Native.passes())
}

/// Compiles pipelines. Any number of threads may use one at once, and equal inputs give equal bytes.
#[derive(Debug, Default)]
pub struct Compiler {
    options: Options,
    cache: Option<Cache>,
    pub(crate) linker: Linker,
    pub(crate) disabled: Vec<PassInfo>,
}

impl Compiler {
    /// A compiler with no cache.
    pub fn new(options: Options) -> Self {
        Self { options, cache: None, linker: Linker::new(options.chip, options.backend), disabled: Vec::new() }
    }

    /// Turns these optimisations off, to find the one that a fault comes from. [`all_passes`] lists them.
    #[must_use]
    pub fn without_passes(self, disabled: Vec<PassInfo>) -> Self {
        Self { disabled, ..self }
    }

    /// Makes [`Self::compile`] remember its results.
    #[must_use]
    pub fn with_cache(self, cache: Cache) -> Self {
        Self { cache: Some(cache), ..self }
    }

    /// What the compiler was made with.
    pub fn options(&self) -> Options {
        self.options
    }

    /// The cache, if there is one.
    pub fn cache(&self) -> Option<&Cache> {
        self.cache.as_ref()
    }

    /// Compiles a pipeline, or a part of one. A cache hit runs no front end either.
    pub fn compile(&self, input: &impl Input) -> Result<Binary> {
        self.compile_with(input, || input.read())
    }

    /// The same, and adds the front end's warnings to `warnings`. A cache hit has none.
    pub fn compile_and_warn(&self, input: &impl Input, warnings: &mut Vec<Warning>) -> Result<Binary> {
        self.compile_with(input, || input.read_and_warn(warnings))
    }

    pub(crate) fn compile_with(&self, input: &impl Input, read: impl FnOnce() -> Result<Pipeline>) -> Result<Binary> {
        let compile = || {
            let pipeline = contained(read)?;
            input.check_state(&pipeline)?;
            self.compile_extended(pipeline, &input.extended_state())
        };
        match &self.cache {
            Some(cache) => cache.get_or_insert(self.key(input), compile),
            None => compile(),
        }
    }

    /// Compiles what a front end has read, without the cache.
    pub fn compile_pipeline(&self, pipeline: Pipeline) -> Result<Binary> {
        self.compile_extended(pipeline, &ExtendedState::default())
    }

    /// The same, with its [`Input::extended_state`].
    pub fn compile_extended(&self, pipeline: Pipeline, extended: &ExtendedState) -> Result<Binary> {
        // Only debug information holds the report.
        let wants_report = pipeline.shaders.iter().any(|shader| shader.source_map.is_some());
        let lowered = self.run_patch(pipeline, extended, wants_report, &mut PassControl::default())?;
        lowered.ok_or_else(|| Error::internal("the passes stopped early"))?.generate()
    }

    /// The first half of a compile, for tools that look inside. It gives `None` if the hooks stop it.
    pub fn lower(&self, pipeline: Pipeline, hooks: &mut Hooks) -> Result<Option<Lowered>> {
        self.lower_extended(pipeline, &ExtendedState::default(), hooks)
    }

    /// The same, with its [`Input::extended_state`].
    pub fn lower_extended(
        &self,
        pipeline: Pipeline,
        extended: &ExtendedState,
        hooks: &mut Hooks,
    ) -> Result<Option<Lowered>> {
        hooks.as_control(|control| self.lower_with(pipeline, extended, control))
    }

    /// The same, under a control that [`Lowered::generate_with`] can take on to the later passes.
    pub fn lower_with(
        &self,
        pipeline: Pipeline,
        extended: &ExtendedState,
        control: &mut PassControl,
    ) -> Result<Option<Lowered>> {
        self.run_patch(pipeline, extended, true, control)
    }

    fn run_patch(
        &self,
        pipeline: Pipeline,
        extended: &ExtendedState,
        wants_report: bool,
        control: &mut PassControl,
    ) -> Result<Option<Lowered>> {
        let Options { chip, backend, verify } = self.options;
        control.verify |= verify;
        let target = Target { chip, xnack: pipeline.state.options.page_migration };
        let source_maps = SourceMaps::of(&pipeline.shaders);
        let patched = contained(|| {
            unless_stopped(lgc9_patch::patch(pipeline.shaders, &pipeline.state, extended, chip, wants_report, control))
        })?;
        let disabled = [&self.disabled[..], &control.disabled].concat();
        Ok(patched.map(|patched| Lowered { patched, source_maps, target, backend, verify: control.verify, disabled }))
    }
}

/// A pipeline as hardware stages, ready for a back end.
pub struct Lowered {
    patched: Patched,
    source_maps: SourceMaps,
    target: Target,
    backend: Backend,
    verify: bool,
    disabled: Vec<PassInfo>,
}

impl Lowered {
    /// For each interface between stages: what was kept, where it went, and what was removed.
    pub fn report(&self) -> &Report {
        &self.patched.report
    }

    /// What the LLVM back end gives to LLVM's code generator, as text.
    pub fn llvm_ir(&self) -> Result<String> {
        cfg_select! {
            feature = "llvm" => contained(|| lgc9_codegen::llvm::to_text(&self.patched.shaders, self.target)),
            _ => Err(Error::unsupported("LLVM IR, in a build without LLVM")),
        }
    }

    /// Runs the back end.
    pub fn generate(self) -> Result<Binary> {
        self.generate_with(&mut PassControl::default())?.ok_or_else(|| Error::internal("the passes stopped early"))
    }

    /// The same. It gives `None` if `control` stops it, which it does once for each hardware stage.
    pub fn generate_with(self, control: &mut PassControl) -> Result<Option<Binary>> {
        let Self { patched: Patched { shaders, metadata, report }, source_maps, target, backend, verify, disabled } =
            self;
        control.verify |= verify;
        control.disabled.extend(disabled);
        contained(|| {
            let compile = |shader| backend.compile_with(shader, target, control);
            let stages = shaders.iter().map(compile).collect::<Result<Vec<_>>>()?;
            let Some(mut code) = stages.into_iter().collect::<Option<Vec<_>>>() else { return Ok(None) };
            let mut places = Vec::new();
            for (shader, code) in shaders.iter().zip(&mut code) {
                places.push((shader.stage, std::mem::take(&mut code.places)));
            }
            let mut elf = build_elf(shaders.iter().zip(code), metadata, target.chip)?;
            source_maps.write(&mut elf, places, &report)?;
            Binary::from_elf(&elf).map(Some)
        })
    }
}

/// Turns a panic into an error: a fault of ours must fail one compile, and not the process that the driver is in.
pub fn contained<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::internal(message.unwrap_or("the compiler panicked")))
    })
}
