//! The glue shaders that a link needs: compiled once each, and joined to the parts' code.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use lgc::ir::{Builder, FloatControls, Shader};
use lgc::passes::{PassControl, unless_stopped};
use lgc::state::{ExtendedState, LinkMode, PipelineState};
use lgc::{ApiStage, Error, HwStage, Result};
use lgc9_codegen::{Backend, Target, build_elf};
use lgc9_patch::{ExportShader, FetchShader, PrimitiveIdShader};
use pal_metadata::{Chip, Metadata, PipelineElf};
use rustc_hash::FxHashMap;

use crate::parameters::added_primitive_id;
use crate::part::Shape;

/// The cache starts again when it has this many, which is a few megabytes.
const MAX_CACHED_GLUE: usize = 4096;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Glue {
    Fetch(FetchShader),
    Export(ExportShader),
    /// The hardware always runs a pixel shader.
    NullFragment,
    PrimitiveId(PrimitiveIdShader),
}

impl Glue {
    pub fn needed_by(shape: &Shape, chip: Chip, state: &PipelineState) -> Result<Vec<Self>> {
        let Some(first) = shape.with(ApiStage::Vertex) else { return Ok(Vec::new()) };
        let fetch = FetchShader::for_part(first.pipeline(), &first.info, &first.record, chip, state)?.map(Self::Fetch);
        let end = match shape.with(ApiStage::Fragment) {
            Some(last) => ExportShader::for_part(last.pipeline(), state)?.map(Self::Export),
            None => Some(Self::NullFragment),
        };
        let parameter =
            shape.split_at_rasterizer().and_then(|(producer, consumer)| added_primitive_id(producer, consumer));
        let id = parameter.map(|parameter| Self::PrimitiveId(PrimitiveIdShader::for_part(first.pipeline(), parameter)));
        Ok([fetch, end, id].into_iter().flatten().collect())
    }

    fn compile(&self, backend: Backend, target: Target) -> Result<PipelineElf> {
        let (shaders, metadata) = match self {
            Self::Fetch(fetch) => (vec![fetch.build()?], Metadata::default()),
            Self::Export(export) => (vec![export.build()], Metadata::default()),
            Self::PrimitiveId(id) => (vec![id.build()], Metadata::default()),
            Self::NullFragment => {
                let empty = Shader::new(ApiStage::Fragment, Builder::new(FloatControls::default()).finish());
                let state = PipelineState { link_mode: LinkMode::Unlinked, ..PipelineState::default() };
                let patched = lgc9_patch::patch(
                    vec![empty],
                    &state,
                    &ExtendedState::default(),
                    target.chip,
                    false,
                    &mut PassControl::default(),
                );
                unless_stopped(patched)?.map(|patched| (patched.shaders, patched.metadata)).unwrap_or_default()
            }
        };
        let code = shaders.iter().map(|shader| backend.compile(shader, target)).collect::<Result<Vec<_>>>()?;
        build_elf(shaders.iter().zip(code), metadata, target.chip)
    }

    /// Adds `compiled`, this glue's code, to a pipeline in which the linker's symbols are resolved.
    pub fn attach(&self, compiled: &PipelineElf, elf: &mut PipelineElf, state: &PipelineState) -> Result<()> {
        let stages = compiled.metadata.pipeline.hardware_stages.keys();
        for (&stage, glue) in stages.zip(&compiled.functions) {
            match self {
                Self::Fetch(_) => prepend(elf, stage, &glue.code)?,
                Self::PrimitiveId(id) => {
                    prepend(elf, stage, &glue.code)?;
                    id.set_registers(&mut elf.metadata.pipeline);
                }
                Self::Export(export) => {
                    main_function(elf, stage)?.code.extend_from_slice(&glue.code);
                    let (formats, masks) = export.registers(state);
                    elf.metadata.pipeline.registers.set(formats);
                    elf.metadata.pipeline.registers.set(masks);
                }
                Self::NullFragment => elf.functions.push(glue.clone()),
            }
        }
        // That takes the larger of each register count.
        elf.metadata.merge(&compiled.metadata);
        Ok(())
    }
}

/// Makes `code` the stage's entry point, from which it falls through.
fn prepend(elf: &mut PipelineElf, stage: HwStage, code: &[u8]) -> Result<()> {
    let function = main_function(elf, stage)?;
    function.code.splice(..0, code.iter().copied());
    function.name = stage.entry_point().into();
    for relocation in &mut function.relocations {
        relocation.offset += code.len();
    }
    elf.metadata.pipeline.stage_mut(stage).entry_point = Some(stage.entry_point().into());
    elf.shift_debug_info(stage, code.len()).map_err(Error::invalid)
}

fn main_function(elf: &mut PipelineElf, stage: HwStage) -> Result<&mut pal_metadata::Function> {
    let index =
        elf.entry_point(stage).ok_or_else(|| Error::invalid(format_args!("no part has code for stage {stage}")))?;
    Ok(&mut elf.functions[index])
}

#[derive(Debug, Default)]
pub(crate) struct GlueCache {
    chip: Chip,
    backend: Backend,
    /// One map for code without page migration, and one for code with it.
    compiled: Mutex<[FxHashMap<Glue, Arc<PipelineElf>>; 2]>,
    compiles: AtomicU64,
}

impl GlueCache {
    pub fn new(chip: Chip, backend: Backend) -> Self {
        Self { chip, backend, ..Self::default() }
    }

    pub fn get(&self, glue: &Glue, state: &PipelineState) -> Result<Arc<PipelineElf>> {
        let xnack = state.options.page_migration;
        let lock = || self.compiled.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(found) = lock()[usize::from(xnack)].get(glue) {
            return Ok(found.clone());
        }
        // Not under the lock: other links go on meanwhile, and two compiles of one key give the same code.
        let elf = Arc::new(glue.compile(self.backend, Target { chip: self.chip, xnack })?);
        self.compiles.fetch_add(1, Ordering::Relaxed);
        let compiled = &mut lock()[usize::from(xnack)];
        if compiled.len() >= MAX_CACHED_GLUE {
            compiled.clear();
        }
        compiled.insert(glue.clone(), elf.clone());
        Ok(elf)
    }

    pub fn compiles(&self) -> u64 {
        self.compiles.load(Ordering::Relaxed)
    }
}
