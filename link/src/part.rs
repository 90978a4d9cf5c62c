//! The inputs of a link, and the checks that they make one pipeline.

use lgc::state::PipelineState;
use lgc::{ApiStage, Error, HwStage, Result, ir};
use lgc9_patch::ops::color_export;
use lgc9_patch::part::{Assumption, FORMAT_VERSION, LinkRecord, attribute_shape};
use pal_metadata::registers::ExportFormat;
use pal_metadata::{Chip, Function, PartInfo, Pipeline, PipelineElf, Relocation, Symbol};

const USUAL_GLUE_BYTES: usize = 256;

/// An unlinked ELF file, read once for any number of links.
#[derive(Clone, Debug)]
pub struct Part {
    elf: PipelineElf,
    pub(crate) info: PartInfo,
    pub(crate) record: LinkRecord,
    /// For each function, what each of its relocations names. One that this release does not know fails only a link.
    symbols: Vec<Vec<Result<ir::Symbol>>>,
}

impl Part {
    /// Refuses a whole pipeline, another compiler's part, and one in a later format.
    pub fn new(mut elf: PipelineElf) -> Result<Self> {
        let Some(info) = elf.metadata.pipeline.part.take() else {
            return Err(Error::invalid(
                "it is a whole pipeline, or comes from another compiler: it is not a part to link",
            ));
        };
        if !(1..=FORMAT_VERSION).contains(&info.version) {
            let version = info.version;
            return Err(Error::cannot_link(format_args!(
                "the part has format {version}; this release reads up to {FORMAT_VERSION}"
            )));
        }
        let stages = &elf.metadata.pipeline.hardware_stages;
        let is_external = |symbol: &Symbol| matches!(symbol, Symbol::External(_));
        if elf.functions.len() != stages.len()
            || stages.keys().any(|&stage| elf.entry_point(stage).is_none())
            || !elf
                .functions
                .iter()
                .flat_map(|function| &function.relocations)
                .all(|relocation| is_external(&relocation.symbol))
        {
            return Err(Error::invalid("the part's code is not one self-contained function for each of its stages"));
        }
        let parse_all = |function: &Function| function.relocations.iter().map(|it| name_of(it).parse()).collect();
        let symbols = elf.functions.iter().map(parse_all).collect();
        Ok(Self { record: LinkRecord::take_from(&mut elf.metadata.pipeline)?, elf, info, symbols })
    }

    /// Where a fragment shader that was compiled as a part pipeline wants its inputs, for
    /// [`PipelineState::fragment_part_inputs`].
    pub fn fragment_inputs(&self) -> Result<Vec<u32>> {
        let inputs = self.pipeline().fragment_inputs.clone().filter(|_| self.has(ApiStage::Fragment));
        inputs.ok_or_else(|| Error::invalid("it is not a fragment shader that was compiled as a part pipeline"))
    }

    /// Whether the link adds a fetch shader.
    pub fn needs_vertex_inputs(&self) -> bool {
        self.pipeline().vertex_inputs.is_some()
    }

    /// Whether the link fills in the number of patch control points.
    pub fn needs_patch_size(&self) -> bool {
        self.record.patches.is_some()
    }

    /// Whether its code tells the vertices of a primitive apart.
    pub fn needs_topology(&self) -> bool {
        self.symbols.iter().flatten().any(|symbol| *symbol == Ok(ir::Symbol::EvenRotation))
    }

    /// Those of one stage's code, each with what it names.
    pub(crate) fn relocations(&self, stage: HwStage) -> impl Iterator<Item = (&Relocation, &Result<ir::Symbol>)> {
        let of_function = |index: usize| self.elf.functions[index].relocations.iter().zip(&self.symbols[index]);
        self.elf.entry_point(stage).into_iter().flat_map(of_function)
    }

    pub(crate) fn pipeline(&self) -> &Pipeline {
        &self.elf.metadata.pipeline
    }

    pub(crate) fn has(&self, stage: ApiStage) -> bool {
        self.pipeline().shaders.contains_key(&stage)
    }

    /// The vertex inputs and colour targets that it was compiled with must be the link's, if that has any.
    fn check_built_in_state(&self, state: &PipelineState) -> Result<()> {
        let differs = |what: &str, location| {
            Err(Error::cannot_link(format_args!("a part was compiled with another {what} at location {location}")))
        };
        for (location, own) in self.record.attributes.iter().filter(|_| state.vertex_inputs.is_some()) {
            // Code that knows no stride works with any.
            let linked = attribute_shape(state, *location);
            if !linked.starts_with(own) || linked.is_empty() != own.is_empty() {
                return differs("vertex attribute", *location);
            }
        }
        for own in self.record.colors.iter().filter(|_| state.color_targets.is_some()) {
            let wanted = color_export::format(state, own.location, own.written);
            // Four whole dwords lose nothing of any target's.
            let suits_any = own.format == ExportFormat::Abgr32 as u32 && wanted != ExportFormat::Zero;
            if wanted as u32 != own.format && !suits_any {
                return differs("colour target", own.location);
            }
        }
        Ok(())
    }

    /// Without its [relocations](Self::relocations).
    pub(crate) fn append_to(&self, elf: &mut PipelineElf) {
        for Function { name, code: own, .. } in &self.elf.functions {
            let mut code = Vec::with_capacity(own.len() + USUAL_GLUE_BYTES);
            code.extend_from_slice(own);
            elf.functions.push(Function { name: name.clone(), code, relocations: Vec::new() });
        }
        elf.metadata.merge(&self.elf.metadata);
    }
}

/// A part has only external symbols.
pub(crate) fn name_of(relocation: &Relocation) -> &str {
    if let Symbol::External(name) = &relocation.symbol { name } else { "" }
}

/// Parts that make one pipeline together.
pub(crate) struct Shape<'a> {
    /// In pipeline order.
    pub parts: Vec<&'a Part>,
}

impl<'a> Shape<'a> {
    pub fn new(parts: &[&'a Part], chip: Chip, state: &PipelineState) -> Result<Self> {
        if let Some(other) = parts.iter().find(|part| part.elf.chip != chip) {
            return Err(Error::invalid(format_args!(
                "a part was compiled for {}, and the link is for {chip}",
                other.elf.chip
            )));
        }
        let mut shape = Self { parts: parts.to_vec() };
        shape.parts.sort_by_key(|part| part.pipeline().shaders.keys().next().copied());
        shape.check_stages()?;
        for part in &shape.parts {
            shape.check_assumptions(part, state)?;
            part.check_built_in_state(state)?;
            // Format 1 does not say how it was compiled.
            if state.options.page_migration && part.info.version > 1 && !part.elf.has_xnack() {
                return Err(Error::cannot_link("the pipeline has page migration, and a part was compiled without it"));
            }
        }
        Ok(shape)
    }

    pub fn with(&self, stage: ApiStage) -> Option<&'a Part> {
        self.parts.iter().copied().find(|part| part.has(stage))
    }

    /// The stages before the rasteriser and the fragment shader, if they are two parts.
    pub fn split_at_rasterizer(&self) -> Option<(&'a Part, &'a Part)> {
        self.with(ApiStage::Vertex).filter(|part| !part.has(ApiStage::Fragment)).zip(self.with(ApiStage::Fragment))
    }

    fn check_stages(&self) -> Result<()> {
        use ApiStage::*;
        let count = |stage| self.parts.iter().filter(|part| part.has(stage)).count();
        if let Some(stage) = ApiStage::ALL.into_iter().find(|&stage| count(stage) > 1) {
            return Err(Error::invalid(format_args!("more than one part has a {stage} shader")));
        }
        if count(Compute) == 1
            && self.parts.iter().any(|part| part.pipeline().shaders.keys().any(|&stage| stage != Compute))
        {
            return Err(Error::invalid("the parts have both a compute shader and graphics shaders"));
        }
        let Some(first) = self.with(Vertex).or(self.with(Compute)) else {
            return Err(Error::invalid("no part has a vertex shader or a compute shader"));
        };
        if count(TessControl) != count(TessEval) {
            return Err(Error::invalid("the parts have only one of the two tessellation shaders"));
        }
        match [TessControl, TessEval, Geometry].into_iter().find(|&stage| count(stage) == 1 && !first.has(stage)) {
            Some(stage) => {
                Err(Error::cannot_link(format_args!("the {stage} shader was compiled apart from the vertex shader")))
            }
            None => Ok(()),
        }
    }

    fn check_assumptions(&self, part: &Part, state: &PipelineState) -> Result<()> {
        let makes_primitives = self.with(ApiStage::TessEval).or(self.with(ApiStage::Geometry)).is_some();
        for (name, &assumed) in &part.info.assumptions {
            let known = Assumption::ALL.into_iter().find(|assumption| assumption.name() == name);
            let assumption =
                known.ok_or_else(|| Error::cannot_link(format_args!("a part relies on the unknown state '{name}'")))?;
            if assumption == Assumption::Topology && makes_primitives {
                return Err(Error::cannot_link(
                    "the fragment shader relies on the order of vertices that another part decides",
                ));
            }
            let value = assumption.value(state);
            if value != assumed && assumption != Assumption::SwitchWinding {
                return Err(Error::cannot_link(format_args!(
                    "a part was compiled with {name} = {assumed}, and the pipeline has {value}"
                )));
            }
        }
        Ok(())
    }
}
