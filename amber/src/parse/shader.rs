//! `SHADER`.

use super::words::unexpected;
use super::{Parser, unsupported};
use crate::{Cause, Shader, ShaderCode, Stage};

pub(super) const STAGES: [(&str, Option<Stage>); 7] = [
    ("vertex", Some(Stage::Vertex)),
    ("tessellation_control", Some(Stage::TessControl)),
    ("tessellation_evaluation", Some(Stage::TessEval)),
    ("geometry", Some(Stage::Geometry)),
    ("fragment", Some(Stage::Fragment)),
    ("compute", Some(Stage::Compute)),
    ("multi", None),
];

const PASSTHROUGH: &str = "#version 430
layout(location = 0) in vec4 position;
void main() { gl_Position = position; }
";

impl Parser<'_> {
    pub(super) fn shader(&mut self) -> Result<(), Cause> {
        let stage = self.words.choice(&STAGES)?;
        let name = self.new_name(|parser| &parser.script.shaders)?;
        let language = self.words.next();
        let target_env = self.words.take("TARGET_ENV").then(|| self.words.name()).transpose()?.map(str::to_owned);
        let (code, first_line) = match language {
            Some("PASSTHROUGH") if stage == Some(Stage::Vertex) => (ShaderCode::Glsl(PASSTHROUGH.into()), None),
            Some("GLSL") => self.shader_text().map(|(text, line)| (ShaderCode::Glsl(text), line))?,
            Some("HLSL") => self.shader_text().map(|(text, line)| (ShaderCode::Hlsl(text), line))?,
            Some("SPIRV-ASM") => self.shader_text().map(|(text, line)| (ShaderCode::SpirvAssembly(text), line))?,
            Some("SPIRV-HEX") => (ShaderCode::Spirv(hex_bytes(&self.shader_text()?.0)?), None),
            Some("SPIRV-BIN") => {
                self.words.keyword("FILE")?;
                (ShaderCode::Spirv(self.file()?), None)
            }
            Some("OPENCL-C") => return Err(unsupported("OpenCL C")),
            other => return Err(unexpected("GLSL, HLSL, SPIRV-ASM, SPIRV-HEX or SPIRV-BIN", other)),
        };
        self.script.shaders.insert(name, Shader { stage, code, target_env, first_line });
        Ok(())
    }

    fn shader_text(&mut self) -> Result<(String, Option<usize>), Cause> {
        if self.words.take("FILE") {
            return Ok((self.text_file()?, None));
        }
        let (text, line) = match self.words.take("VIRTUAL_FILE") {
            true => self.virtual_files[self.words.reference("virtual file", &self.virtual_files)?].clone(),
            false => self.words.text_block()?,
        };
        self.reserve(text.len())?;
        Ok((text, Some(line)))
    }
}

fn hex_bytes(text: &str) -> Result<Vec<u8>, Cause> {
    let byte = |word: &str| u8::from_str_radix(word.trim_start_matches("0x"), 16);
    text.split_whitespace().map(|word| byte(word).map_err(|_| unexpected("a hexadecimal byte", Some(word)))).collect()
}
