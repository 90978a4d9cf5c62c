//! Pipelines as their authors keep them: shader files, and LLPC's `.pipe` files.
//!
//! Text is turned into SPIR-V by the installed `glslangValidator` and `spirv-as`, or by naga. State that the files leave
//! out is inferred from the shaders.

mod amend;
mod assembly;
mod constants;
mod directives;
mod file;
mod includes;
mod infer;
pub(crate) mod matching;
mod options;
mod pipe;
mod recipe;
mod shader;
mod text;
#[cfg(feature = "wgsl")]
mod wgsl;

use std::borrow::Cow;
use std::path::Path;

use lgc::state::PipelineState;
use lgc::{ApiStage, Error, Result};

pub use self::constants::{Constant, ConstantSetting};
pub use self::file::FileName;
pub use self::infer::Inferred;
use self::matching::Found;
pub use self::options::{Define, SourceLanguage, SourceOptions, stage_named};
pub use self::pipe::{PipeFile, stage_bit};
pub use self::recipe::{Recipe, Source};
pub use self::shader::{ShaderFormat, SourceShader};
pub use self::text::{Language, Origin, ShaderText};
use crate::{Input, Pipeline, Warning, dxil};

/// Reads a file that another names, or that the caller did.
pub type ReadFile<'a> = &'a dyn Fn(&Path) -> Result<Vec<u8>>;

/// Shaders with as much of their state as is known.
#[derive(Clone, Debug, Hash)]
pub struct SourcePipeline {
    /// In any order.
    pub shaders: Vec<SourceShader>,
    /// A layout, vertex inputs or colour targets that are `None` are inferred.
    pub state: PipelineState,
    /// Whether the topology and the patch size are inferred too.
    pub infers_topology: bool,
    /// Whether a stage may read an input that the one before it does not declare, and get an undefined value.
    /// Drivers accept that, and so their dumps have it. A fragment shader always may. Either way there is a warning.
    pub allows_unwritten_inputs: bool,
    /// What the last stage before the rasteriser, which must then be DXIL, writes to stream output buffers.
    pub stream_output: Vec<dxil::Capture>,
}

/// The state that `amdllpc` starts from.
fn default_state() -> PipelineState {
    let mut state = PipelineState { client: "Vulkan".into(), ..PipelineState::default() };
    state.options.full_subgroups = true;
    state.options.shadow_descriptor_table = Some(DEFAULT_SHADOW_TABLE);
    state
}

/// The high dword of the address where PAL puts shadow descriptor tables.
const DEFAULT_SHADOW_TABLE: u32 = 2;

impl SourcePipeline {
    /// Shaders with no state.
    pub fn new(shaders: Vec<SourceShader>) -> Self {
        Self {
            shaders,
            state: default_state(),
            infers_topology: true,
            allows_unwritten_inputs: false,
            stream_output: Vec::new(),
        }
    }

    /// Runs the front end, and says what it inferred.
    pub fn read_and_infer(&self) -> Result<(Pipeline, Inferred)> {
        let mut inferred = Inferred::default();
        Ok((self.translate(&mut Vec::new(), Some(&mut inferred))?, inferred))
    }

    fn translate(&self, warnings: &mut Vec<Warning>, inferred: Option<&mut Inferred>) -> Result<Pipeline> {
        let sources = self.in_stage_order()?;
        let mut state = self.state.clone();
        let (mut shaders, mut interfaces) = (Vec::new(), Vec::new());
        let capturing = sources.iter().map(|source| source.stage()).rfind(|&stage| stage < ApiStage::Fragment);
        if capturing.is_none() && !self.stream_output.is_empty() {
            return Err(Error::invalid("stream output needs a vertex or a geometry shader"));
        }
        for source in &sources {
            let stream_output = if capturing == Some(source.stage()) { &self.stream_output[..] } else { &[] };
            let translated = source.translate(&mut state, stream_output)?;
            shaders.push(translated.shader);
            interfaces.push(translated.interface);
        }
        let stages: Vec<_> = shaders.iter().zip(&interfaces).collect();
        for (pair, consumer) in stages.array_windows().zip(&sources[1..]) {
            let needs_outputs = !self.allows_unwritten_inputs && consumer.stage() != ApiStage::Fragment;
            for mismatch in matching::mismatches(pair) {
                if mismatch.found == Found::OtherType || (mismatch.found == Found::NoOutput && needs_outputs) {
                    return Err(mismatch.error().at(consumer.name()));
                }
                warnings.push(mismatch.warning().at(consumer.name()));
            }
        }
        infer::complete(&mut state, &stages, self.infers_topology, inferred)?;
        Ok(Pipeline { shaders, state })
    }

    fn in_stage_order(&self) -> Result<Vec<&SourceShader>> {
        let mut shaders: Vec<_> = self.shaders.iter().collect();
        shaders.sort_by_key(|shader| shader.stage());
        for [first, second] in shaders.array_windows() {
            let (stage, next) = (first.stage(), second.stage());
            if stage == next || next == ApiStage::Compute {
                let fault =
                    format!("a pipeline cannot have this {next} shader and the {stage} shader of {}", first.name());
                return Err(Error::invalid(fault).at(second.name()));
            }
        }
        if shaders.is_empty() { Err(Error::invalid("the pipeline has no shaders")) } else { Ok(shaders) }
    }
}

impl Input for SourcePipeline {
    fn read(&self) -> Result<Pipeline> {
        self.read_and_warn(&mut Vec::new())
    }

    fn read_and_warn(&self, warnings: &mut Vec<Warning>) -> Result<Pipeline> {
        self.translate(warnings, None)
    }

    fn recipe(&self) -> Option<Recipe> {
        Some(Recipe::new(Source::Shaders(Box::new(self.clone()))))
    }
}

/// A text file's content, without a byte order mark, and with a line feed alone at the end of each line.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let text = String::from_utf8_lossy(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes));
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text }
}
