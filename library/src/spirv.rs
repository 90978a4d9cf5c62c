//! Pipelines from SPIR-V.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use lgc::debug::DebugOptions;
use lgc::ir::{Op, Shader};
use lgc::state::{Layout, PipelineState, Workarounds};
use lgc::{ApiStage, Error, Result};
use lgc9_spirv::{Module, Specialization, Translated};

use crate::cache::CacheKey;
use crate::compiler::contained;
use crate::source::matching::{Mismatch, mismatches};
use crate::source::{Recipe, Source};
use crate::{Input, Pipeline, Warning};

/// SPIR-V that has been indexed once, for any number of pipelines. Clones share it.
#[derive(Clone, Debug)]
pub struct ShaderModule {
    indexed: Arc<Indexed>,
    pub(crate) debug: DebugOptions,
}

#[derive(Debug)]
struct Indexed {
    module: Module,
    /// Only a cache needs it.
    digest: OnceLock<CacheKey>,
}

impl ShaderModule {
    /// The words may be in either byte order. Faults inside a function are found only when it is compiled.
    pub fn new(spirv: &[u8]) -> Result<Self> {
        let indexed = Indexed { module: contained(|| Module::from_bytes(spirv))?, digest: OnceLock::new() };
        Ok(Self { indexed: indexed.into(), debug: DebugOptions::default() })
    }

    /// The same module, whose compiles keep what these options ask for.
    #[must_use]
    pub fn with_debug(&self, debug: DebugOptions) -> Self {
        Self { indexed: Arc::clone(&self.indexed), debug }
    }

    /// Whether it has source lines, or calls `debugPrintfEXT`.
    pub fn has_debug_instructions(&self) -> bool {
        self.parsed().has_debug_instructions()
    }

    pub(crate) fn parsed(&self) -> &Module {
        &self.indexed.module
    }
}

impl Hash for ShaderModule {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.indexed.digest.get_or_init(|| CacheKey::new(&self.parsed().words())), self.debug).hash(hasher);
    }
}

/// One shader of a pipeline.
#[derive(Clone, Debug, Hash)]
pub struct ShaderStage {
    /// Where it runs.
    pub stage: ApiStage,
    /// Its code.
    pub module: ShaderModule,
    /// `None` picks the module's only entry point for the stage.
    pub entry_point: Option<String>,
    /// The specialisation constants that do not keep their defaults.
    pub specialization: Vec<Specialization>,
}

impl ShaderStage {
    /// The module's only entry point for the stage, not specialised.
    pub fn new(stage: ApiStage, module: &ShaderModule) -> Self {
        Self { stage, module: module.clone(), entry_point: None, specialization: Vec::new() }
    }

    /// Runs the front end, which adds the shader's modes to `state`.
    pub(crate) fn translate(&self, workarounds: &Workarounds, state: &mut PipelineState) -> Result<Translated> {
        let module = self.module.parsed();
        let entry_point = module.entry_point(self.stage, self.entry_point.as_deref())?;
        contained(|| {
            lgc9_spirv::translate_with(module, entry_point, &self.specialization, workarounds, self.module.debug, state)
        })
    }
}

/// A graphics or compute pipeline, or with an unlinked state a part of one.
#[derive(Clone, Debug, Hash)]
pub struct SpirvPipeline {
    /// In any order.
    pub stages: Vec<ShaderStage>,
    /// The shaders' own execution modes are added to it. Nothing is inferred: a descriptor must be in its layout.
    pub state: PipelineState,
}

impl SpirvPipeline {
    /// The shaders in pipeline order, and the state with their modes.
    fn translate(&self) -> Result<(Vec<Translated>, PipelineState)> {
        let mut stages: Vec<_> = self.stages.iter().collect();
        stages.sort_by_key(|stage| stage.stage);
        if let Some([first, _]) = stages.array_windows().find(|[first, second]| first.stage == second.stage) {
            return Err(Error::invalid(format_args!("the pipeline has two {} shaders", first.stage)));
        }
        let mut state = self.state.clone();
        let translated =
            stages.iter().map(|stage| stage.translate(&Workarounds::default(), &mut state)).collect::<Result<_>>()?;
        Ok((translated, state))
    }
}

/// The passes would give null descriptors for a set that the layout lacks, as LLPC's own inputs expect.
fn check_sets(shader: &Shader, state: &PipelineState) -> Result<()> {
    let sets: BTreeSet<u32> = state.layout.iter().flat_map(Layout::descriptors).map(|it| it.descriptor.set).collect();
    for (_, inst) in shader.function.actions() {
        if let Op::BufferDescriptor { binding, .. } | Op::DescriptorBase(_, binding) = inst.op
            && !sets.contains(&binding.set)
        {
            let lack = if state.layout.is_some() { "which has no such set" } else { "since none was given" };
            let error = Error::invalid(format_args!("the descriptor at {binding} is missing from the layout, {lack}"));
            return Err(error.at(format_args!("{} shader", shader.stage)));
        }
    }
    Ok(())
}

impl Input for SpirvPipeline {
    fn check_state(&self, Pipeline { shaders, state }: &Pipeline) -> Result<()> {
        shaders.iter().filter(|_| !state.defers_layout()).try_for_each(|shader| check_sets(shader, state))
    }

    fn recipe(&self) -> Option<Recipe> {
        Some(Recipe::new(Source::Spirv(Box::new(self.clone()))))
    }

    fn read(&self) -> Result<Pipeline> {
        let (translated, state) = self.translate()?;
        Ok(Pipeline { shaders: translated.into_iter().map(|it| it.shader).collect(), state })
    }

    fn read_and_warn(&self, warnings: &mut Vec<Warning>) -> Result<Pipeline> {
        let (translated, state) = self.translate()?;
        let stages: Vec<_> = translated.iter().map(|it| (&it.shader, &it.interface)).collect();
        for pair in stages.array_windows() {
            warnings.extend(mismatches(pair).iter().map(Mismatch::warning));
        }
        Ok(Pipeline { shaders: translated.into_iter().map(|it| it.shader).collect(), state })
    }
}
