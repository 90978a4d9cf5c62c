//! The IR of the project's own test pipelines reads back, after every pass that prints it.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use lgc::ir::parse;
use lgc::passes::unless_stopped;
use lgc9::source::{Origin, PipeFile, ShaderFormat, SourcePipeline, SourceShader};
use lgc9::state::ExtendedState;
use lgc9::{Backend, Chip, Error, Input, Pass, PassControl, Pipeline, Result};
use lgc9_codegen::Target;

const FOLDERS: [&str; 4] = ["bench", "demo", "lit", "tests/exec"];
const OPTIMISER_PASSES: [&str; 6] = ["unroll", "flatten", "select-private", "legalize", "forward", "move-code"];
/// So that the test cannot pass by finding nothing.
const LEAST_PIPELINES: usize = 50;

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

fn read_shaders(files: &[(PathBuf, &[u8])]) -> Result<Pipeline> {
    let mut shaders = Vec::new();
    for (path, bytes) in files {
        let format = ShaderFormat::of(path, bytes)?.ok_or_else(|| Error::invalid("not a shader"))?;
        shaders.extend(SourceShader::load(format, bytes, Origin::whole(path), None, None)?);
    }
    SourcePipeline::new(shaders).read()
}

/// The GLSL of an AmberScript, under the names that files would have.
fn script_shaders(script: &str) -> Vec<(PathBuf, &[u8])> {
    let stages = ["vertex", "tessellation_control", "tessellation_evaluation", "geometry", "fragment", "compute"];
    let shaders = script.split("\nSHADER ").skip(1).filter_map(|shader| {
        let (heading, rest) = shader.split_once('\n').filter(|(heading, _)| heading.contains(" GLSL"))?;
        let mut extensions = stages.into_iter().zip(["vert", "tesc", "tese", "geom", "frag", "comp"]);
        let (_, extension) = extensions.find(|(stage, _)| heading.starts_with(stage))?;
        Some((Path::new("shader").with_extension(extension), rest.split_once("\nEND")?.0.as_bytes()))
    });
    shaders.collect()
}

/// Many files are meant to be refused, or are no pipeline, and those give none.
fn pipelines_in(path: &Path) -> Result<Vec<Pipeline>> {
    let read = |path: &Path| std::fs::read(path).map_err(Error::invalid);
    let bytes = read(path)?;
    Ok(match path.extension().and_then(|extension| extension.to_str()) {
        Some("amber") => vec![read_shaders(&script_shaders(&String::from_utf8_lossy(&bytes)))?],
        Some("pipe") => vec![PipeFile::parse(path, &bytes)?.load_recipe(&read)?.read()?],
        Some("lgc") => lgc9::lgc_modules("test", &bytes)?.iter().flat_map(Input::read).collect(),
        _ => vec![read_shaders(&[(path.into(), &bytes)])?],
    })
}

fn text_of(shaders: &[impl Display]) -> String {
    shaders.iter().map(ToString::to_string).collect()
}

/// Whether the pipeline compiles.
fn check(pipeline: Pipeline, file: &str) -> Result<bool> {
    let mut control = PassControl::default();
    control.print_after = [Pass::PromotePrivate, Pass::ForwardVaryings, Pass::StripVaryings].map(Pass::info).into();
    let (shaders, extended) = (pipeline.shaders.clone(), ExtendedState::default());
    let patched = lgc9_patch::patch(shaders, &pipeline.state, &extended, Chip::Gfx900, true, &mut control);
    let Ok(Some(patched)) = unless_stopped(patched) else { return Ok(false) };
    assert!(parse::shaders(&text_of(&pipeline.shaders), file)? == pipeline.shaders, "{file}");
    assert!(parse::hw_shaders(&text_of(&patched.shaders), file)? == patched.shaders, "{file}");
    let without_comments =
        |text: &str| text.split_inclusive('\n').filter(|line| !line.starts_with(';')).collect::<String>();
    assert_eq!(text_of(&parse::shaders(&control.printed, file)?), without_comments(&control.printed), "{file}");

    let mut control = PassControl::default();
    control.print_after = Backend::Native.passes().filter(|pass| OPTIMISER_PASSES.contains(&pass.name)).collect();
    for shader in &patched.shaders {
        Backend::Native.compile_with(shader, Target::default(), &mut control)?;
    }
    assert_eq!(text_of(&parse::hw_shaders(&control.printed, file)?), without_comments(&control.printed), "{file}");
    Ok(true)
}

#[test]
fn every_stage_of_the_test_pipelines_reads_back() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let mut checked = 0;
    for path in FOLDERS.iter().flat_map(|folder| files_in(&root.join(folder))) {
        for pipeline in pipelines_in(&path).into_iter().flatten().filter(|pipeline| !pipeline.shaders.is_empty()) {
            checked += usize::from(check(pipeline, &path.to_string_lossy()).unwrap());
        }
    }
    assert!(checked >= LEAST_PIPELINES, "{checked}");
}
