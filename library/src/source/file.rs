//! What a file holds, and which stage it is for.

use std::path::Path;

use lgc::{ApiStage, Error, Result};

use super::directives::directives;
use super::text::stage_extension;
use super::{Language, Origin, ReadFile, ShaderFormat, ShaderText, SourceLanguage, SourceOptions, SourceShader};
use super::{decode, stage_named};

/// What a file's name says of it, as in `blur.frag.hlsl`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileName {
    /// All before the stage, or else before the last extension.
    pub stem: String,
    /// From the last extension, or the one before it.
    pub stage: Option<ApiStage>,
    /// The last, in lower case. It is empty if that is the stage.
    pub extension: String,
}

impl FileName {
    /// It does not look at the file.
    pub fn of(path: &Path) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let split = |name: &str| name.rsplit_once('.').map(|(stem, last)| (stem.to_owned(), last.to_ascii_lowercase()));
        let stage_of = |last: &str| ApiStage::ALL.into_iter().find(|&stage| stage_extension(stage) == last);
        let Some((stem, extension)) = split(&name) else {
            return Self { stem: name.into(), stage: None, extension: String::new() };
        };
        match (stage_of(&extension), split(&stem)) {
            (stage @ Some(_), _) => Self { stem, stage, extension: String::new() },
            (None, Some((stem, inner))) if stage_of(&inner).is_some() => {
                Self { stem, stage: stage_of(&inner), extension }
            }
            (None, _) => Self { stem, stage: None, extension },
        }
    }

    /// The language of a text file of this name.
    pub fn language(&self) -> Option<SourceLanguage> {
        if self.extension.is_empty() { self.stage.map(|_| SourceLanguage::Glsl) } else { self.extension.parse().ok() }
    }
}

impl SourceShader {
    /// The shaders of a file, or `None` if it is no shader file. `read` fetches what it includes.
    pub fn load_file(
        path: &Path,
        bytes: &[u8],
        origin: Origin,
        options: &SourceOptions,
        read: ReadFile<'_>,
    ) -> Result<Option<Vec<Self>>> {
        let at_file = |error: Error| error.at(origin.file.display());
        if let Some(format) = ShaderFormat::of_contents(bytes) {
            return Self::load_with(format, bytes, origin, options, read).map(Some);
        }
        let name = FileName::of(path);
        let format = match options.language.or(name.language()) {
            Some(SourceLanguage::Wgsl) => return Self::from_wgsl(&decode(bytes), origin, options).map(Some),
            Some(language) => {
                let stage = match options.stage.or(name.stage) {
                    Some(stage) => stage,
                    None => stage_in_text(path, &decode(bytes)).map_err(at_file)?,
                };
                let is_hlsl = language == SourceLanguage::Hlsl;
                ShaderFormat::Text(if is_hlsl { Language::Hlsl(stage) } else { Language::Glsl(stage) })
            }
            None => match (ShaderFormat::of(path, bytes).map_err(at_file)?, options.stage) {
                (Some(format), _) => format,
                (None, Some(stage)) if has_glsl_version(&decode(bytes)) => ShaderFormat::Text(Language::Glsl(stage)),
                (None, _) => return Ok(None),
            },
        };
        Self::load_with(format, bytes, origin, options, read).map(Some)
    }

    /// [`Self::load`], with a build's options. Their language is not used.
    pub fn load_with(
        format: ShaderFormat,
        bytes: &[u8],
        origin: Origin,
        options: &SourceOptions,
        read: ReadFile<'_>,
    ) -> Result<Vec<Self>> {
        let (stage, entry_point) = (options.stage, options.entry_point.as_deref());
        let mut shaders = match format {
            ShaderFormat::Text(language) => {
                let (text, environment) = (&decode(bytes), options.environment.as_deref());
                let text = ShaderText { language, text, origin: &origin, entry_point, environment };
                Self::from_text(text, &text.to_spirv_with(options, read)?, stage)?
            }
            _ => Self::load(format, bytes, origin, stage, entry_point)?,
        };
        for shader in shaders.iter_mut().filter_map(Self::spirv_mut) {
            shader.module = shader.module.with_debug(options.debug);
        }
        Ok(shaders)
    }
}

fn has_glsl_version(text: &str) -> bool {
    directives(text).first().is_some_and(|first| first.name == "version")
}

/// From glslc's `#pragma shader_stage(NAME)`.
fn stage_in_text(path: &Path, text: &str) -> Result<ApiStage> {
    for pragma in directives(text).iter().filter(|directive| directive.name == "pragma") {
        if let Some(name) = pragma.rest.strip_prefix("shader_stage") {
            return stage_named(name.trim_matches(['(', ')', ' ', '\t']));
        }
    }
    // The name may be that of a stage that GFX9 lacks.
    if let Err(error) = ShaderFormat::of(path, &[])
        && error.kind() == lgc::ErrorKind::Unsupported
    {
        return Err(error);
    }
    let (extension, stages) = (FileName::of(path).extension, ApiStage::ALL.map(stage_extension).join(", "));
    let extension = if extension == "hlsl" { "hlsl" } else { "glsl" };
    Err(Error::invalid(format_args!(
        "name it NAME.STAGE.{extension}, where STAGE is one of {stages}; or give its stage with -stage"
    )))
}
