//! From the files on the command line to the pipelines that they hold.

use std::path::{Path, PathBuf};

use lgc9::source::{
    FileName, Inferred, Origin, PipeFile, Recipe, Source, SourceLanguage, SourcePipeline, SourceShader,
};
use lgc9::{ApiStage, Error, Options, Warning};
use lgc9_cli::{Failure, display_name, is_pipe_file, read_input, read_named};

use crate::arguments::Arguments;
use crate::foreign;
use crate::link::read_part;

/// One pipeline to compile.
pub struct Job {
    /// What messages call it.
    pub name: String,
    /// The file that names its output.
    pub path: PathBuf,
    pub recipe: Recipe,
    pub options: Options,
}

impl Job {
    /// Front ends name the file in their errors, but the passes after them do not know it.
    pub fn blame(&self, error: Error) -> Error {
        let message = error.to_string();
        let names_file = match &self.recipe.source {
            Source::Shaders(pipeline) => pipeline.shaders.iter().any(|shader| message.starts_with(&shader.file_name())),
            _ => message.starts_with(&display_name(&self.path)),
        };
        if names_file { error } else { error.at(&self.name) }
    }

    /// The state that the input left out, if there is any that the result uses.
    pub fn inferred(&self) -> lgc9::Result<Option<Inferred>> {
        match &self.recipe.source {
            Source::Shaders(pipeline) if !self.recipe.unlinked => {
                Ok(Some(pipeline.read_and_infer()?.1).filter(|inferred| !inferred.is_empty()))
            }
            _ => Ok(None),
        }
    }
}

/// An input on the command line.
pub struct File<'a> {
    pub path: &'a Path,
    pub bytes: Vec<u8>,
    entry_point: Option<&'a str>,
}

pub fn files(paths: &[PathBuf]) -> Result<Vec<File<'_>>, Failure> {
    let read = |(path, entry_point)| Ok(File { path, bytes: read_input(path)?, entry_point });
    paths.iter().map(|argument| split_entry_point(argument)).map(read).collect()
}

/// `FILE,ENTRY`, unless a file has that whole name.
pub fn split_entry_point(argument: &Path) -> (&Path, Option<&str>) {
    match argument.to_str().and_then(|text| text.rsplit_once(',')) {
        Some((file, entry_point)) if !argument.exists() && !entry_point.contains('/') => {
            (file.as_ref(), Some(entry_point))
        }
        _ => (argument, None),
    }
}

/// Makes jobs of files, with what the flags change in each.
pub struct Loader<'a> {
    arguments: &'a Arguments,
    /// Those of `-other`.
    fragment_inputs: Option<Vec<u32>>,
}

impl<'a> Loader<'a> {
    pub fn new(arguments: &'a Arguments) -> Result<Self, Failure> {
        let inputs_of = |path: &Path| -> Result<_, Failure> {
            Ok(read_part(path)?.fragment_inputs().map_err(|error| error.at(display_name(path)))?)
        };
        Ok(Self { arguments, fragment_inputs: arguments.other.as_deref().map(inputs_of).transpose()? })
    }

    /// All of the shader files make one pipeline, which comes last.
    pub fn jobs(&self, files: Vec<File>, warnings: &mut Vec<Warning>) -> Result<Vec<Job>, Failure> {
        let (mut jobs, mut shaders, mut shader_paths) = (Vec::new(), Vec::new(), Vec::new());
        let stages = self.stages_of(&files)?;
        for (File { path, bytes, entry_point }, stage) in files.into_iter().zip(stages) {
            let (name, mut options) = (display_name(path), self.arguments.source_options());
            options.entry_point = entry_point.or(self.arguments.amdllpc.entry_target.as_deref()).map(Into::into);
            options.stage = stage;
            // A dump may hold DXIL, and so pass for it.
            let is_pipe = is_pipe_file(path);
            if !is_pipe
                && let Some(loaded) =
                    SourceShader::load_file(path, &bytes, Origin::whole(&name), &options, &read_named)?
            {
                shaders.extend(loaded);
                shader_paths.push(path);
            } else if let Some(advice) = foreign::advice(path, &bytes).filter(|_| !is_pipe) {
                return Err(format!("{name}: {advice}").into());
            } else if entry_point.is_some() {
                return Err(format!("{name}: only a shader file takes an entry point").into());
            } else if is_pipe {
                jobs.push(self.pipe_job(path, &bytes, warnings)?);
            } else {
                jobs.extend(self.lgc_jobs(path, &bytes)?);
            }
        }
        shader_paths.dedup();
        if let Some(&first) = shader_paths.first() {
            let name = shader_paths.iter().map(|path| display_name(path)).collect::<Vec<_>>().join(" + ");
            jobs.push(self.job(name, first, Source::Shaders(Box::new(SourcePipeline::new(shaders)))));
        }
        for job in &mut jobs {
            self.apply_flags(&mut job.recipe).map_err(|cause| format!("{}: {cause}", job.name))?;
        }
        Ok(jobs)
    }

    /// What `-stage` says of each file. It is for those whose names leave the stage open, or for all if none does.
    fn stages_of(&self, files: &[File]) -> Result<Vec<Option<ApiStage>>, Failure> {
        let given = &self.arguments.stages;
        if given.is_empty() {
            return Ok(vec![None; files.len()]);
        }
        let is_open = |file: &File| FileName::of(file.path).stage.is_none();
        let is_text = |file: &File| FileName::of(file.path).language().is_some_and(|it| it != SourceLanguage::Wgsl);
        let open_count = files.iter().filter(|file| is_open(file)).count();
        let is_for_all = self.arguments.batch.is_none() && (open_count == 0 || given.len() == files.len());
        if given.len() > 1 && given.len() != if is_for_all { files.len() } else { open_count } {
            let hint =
                if files.iter().any(is_text) { ": name a file once for each entry point, as FILE,ENTRY" } else { "" };
            return Err(format!("-stage gives {} stages, which is not one for each file{hint}", given.len()).into());
        }
        let (mut next, mut stages) = (given.iter().copied().cycle(), Vec::new());
        for file in files {
            stages.push(if is_for_all || is_open(file) { next.next() } else { None });
        }
        Ok(stages)
    }

    fn job(&self, name: String, path: &Path, source: Source) -> Job {
        Job { name, path: path.into(), recipe: Recipe::new(source), options: self.arguments.options(None, None) }
    }

    fn pipe_job(&self, path: &Path, bytes: &[u8], warnings: &mut Vec<Warning>) -> Result<Job, Failure> {
        let file = PipeFile::parse(path, bytes)?;
        warnings.extend_from_slice(file.warnings());
        let options = self.arguments.options(file.chip()?, file.backend()?);
        let recipe = file.load_recipe_with(&self.arguments.source_options(), &read_named)?;
        Ok(Job { name: display_name(path), path: path.into(), recipe, options })
    }

    /// A job for each module of a `.lgc` file, or for the one that `-extract` picks.
    fn lgc_jobs(&self, path: &Path, bytes: &[u8]) -> Result<Vec<Job>, Failure> {
        let (file, extract) = (display_name(path), self.arguments.extract);
        let modules = lgc9_cli::lgc_modules(&file, bytes)?;
        let count = modules.len();
        if let Some(wanted) = extract.filter(|wanted| wanted.get() > count) {
            return Err(format!("{file}: -extract={wanted} is past its last module, which is number {count}").into());
        }
        let job = |(module, number)| {
            let name = if count == 1 { file.clone() } else { format!("{file}, module {number}") };
            self.job(name, path, Source::Lgc(module))
        };
        let is_wanted = |(_, number): &(_, usize)| extract.is_none_or(|wanted| wanted.get() == *number);
        Ok(modules.into_iter().zip(1..).filter(is_wanted).map(job).collect())
    }

    fn apply_flags(&self, recipe: &mut Recipe) -> Result<(), Failure> {
        recipe.unlinked |= self.arguments.unlinked;
        if self.fragment_inputs.is_some() {
            recipe.fragment_inputs.clone_from(&self.fragment_inputs);
        }
        match &mut recipe.source {
            _ if self.arguments.stream_output.is_empty() => {}
            Source::Shaders(pipeline) => pipeline.stream_output.clone_from(&self.arguments.stream_output),
            _ => return Err("-stream-output is only for DXIL".into()),
        }
        for setting in &self.arguments.constants {
            recipe.set_constant(setting)?;
        }
        self.arguments.amdllpc.options.apply_to(recipe)
    }
}
