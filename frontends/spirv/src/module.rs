//! One pass over a module that finds its parts.

use std::ops::Range;

use lgc::{ApiStage, Error, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Capability, ExecutionModel, GlslStd450Op, Op};

use crate::Id;
use crate::binary::{self, HEADER_WORDS, Instruction, enumerant};
use crate::decoration::{DecorationTable, Target};
use crate::flow::{Function, FunctionReader};

/// A SPIR-V module, indexed so that any of its entry points can be translated.
#[derive(Clone, Debug, Default)]
pub struct Module {
    words: Vec<u32>,
    entry_points: Vec<EntryPoint>,
    pub(crate) id_bound: u32,
    pub(crate) decorations: DecorationTable,
    /// Where each execution mode is.
    pub(crate) modes: Vec<usize>,
    /// Where each type, constant and global variable is.
    pub(crate) declarations: Vec<usize>,
    pub(crate) functions: FxHashMap<Id, Function>,
    pub(crate) instruction_sets: FxHashMap<Id, InstructionSet>,
    /// Where each name and string is.
    names: FxHashMap<Target, usize>,
    /// Whether the code tells NaNs from numbers, so that it must not be assumed to have none.
    pub(crate) expects_nan: bool,
    pub(crate) demotes: bool,
    pub(crate) lays_out_workgroup_memory: bool,
    pub(crate) gathers_with_lod: bool,
    has_barycentrics: bool,
    has_lines: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EntryPoint {
    pub stage: ApiStage,
    pub name: String,
    pub(crate) function: Id,
    pub(crate) interface: Vec<Id>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum InstructionSet {
    Glsl,
    AmdBallot,
    AmdGcn,
    AmdTrinary,
    AmdVertexParameter,
    DebugInfo,
    DebugPrintf,
    /// Any other that does not change what a module means.
    NonSemantic,
}

/// What is needed only while a module is read.
#[derive(Default)]
struct Reader {
    module: Module,
    function: Option<FunctionReader>,
    long_types: FxHashSet<Id>,
    /// The 64-bit integers: a switch on one has literals of two words.
    long_values: FxHashSet<Id>,
}

impl Module {
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (words, rest) = bytes.as_chunks();
        let module = Self::parse(words.iter().map(|&word| u32::from_le_bytes(word)).collect())?;
        if rest.is_empty() { Ok(module) } else { Err(Error::invalid("the module is truncated: it ends within a word")) }
    }

    /// The words may be in either byte order.
    pub fn parse(mut words: Vec<u32>) -> Result<Self> {
        let mut reader = Reader::default();
        reader.module.id_bound = binary::read_header(&mut words)?;
        reader.module.decorations = DecorationTable::with_capacity(USUAL_DECLARATIONS);
        reader.module.declarations.reserve(USUAL_DECLARATIONS);
        reader.module.names.reserve(USUAL_DECLARATIONS / 4);
        for inst in binary::instructions(&words, HEADER_WORDS..words.len()) {
            let inst = inst?;
            reader.read(&words, inst).map_err(|error| inst.blame(error))?;
        }
        if reader.function.is_some() {
            return Err(Error::invalid("the module is truncated: it ends within a function"));
        }
        let mut module = Self { words, ..reader.module };
        module.decorations.finish()?;
        match module.entry_points.iter().find(|entry| !module.functions.contains_key(&entry.function)) {
            Some(EntryPoint { name, function, .. }) => Err(Error::invalid(format_args!(
                "the function %{function} of entry point `{name}` is not defined: the module may be truncated"
            ))),
            None => Ok(module),
        }
    }

    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// Whether a fragment shader in it may tell the vertices of a primitive apart.
    pub fn has_barycentrics(&self) -> bool {
        self.has_barycentrics
    }

    /// Whether it has source lines, or calls `debugPrintfEXT`.
    pub fn has_debug_instructions(&self) -> bool {
        let is_for_debugging = |set| matches!(set, &InstructionSet::DebugInfo | &InstructionSet::DebugPrintf);
        self.has_lines || self.instruction_sets.values().any(is_for_debugging)
    }

    pub fn entry_points(&self) -> &[EntryPoint] {
        &self.entry_points
    }

    /// The entry point of a stage with this name; with no name, the stage's only one, or else its `main`.
    pub fn entry_point(&self, stage: ApiStage, name: Option<&str>) -> Result<&EntryPoint> {
        let mut found =
            self.entry_points.iter().filter(|entry| entry.stage == stage && name.is_none_or(|name| name == entry.name));
        let fault = match (found.next(), found.next(), name) {
            (Some(entry), None, _) | (Some(entry), _, Some(_)) => return Ok(entry),
            (Some(_), Some(_), None) => match self.entry_point(stage, Some("main")) {
                Ok(main) => return Ok(main),
                Err(_) => format!("several {stage} entry points, and none was picked"),
            },
            (None, _, Some(name)) => format!("no {stage} entry point named `{name}`"),
            (None, _, None) => format!("no {stage} entry point"),
        };
        Err(Error::invalid(format_args!("{fault}; the module has {}", self.describe_entry_points())))
    }

    /// For messages: "`main` (vertex), `shade` (fragment)".
    pub fn describe_entry_points(&self) -> String {
        let each: Vec<_> =
            self.entry_points.iter().map(|entry| format!("`{}` ({})", entry.name, entry.stage)).collect();
        if each.is_empty() { "none".into() } else { each.join(", ") }
    }

    #[inline]
    pub(crate) fn instruction(&self, start: usize) -> Result<Instruction<'_>> {
        Instruction::at(&self.words, start)
    }

    pub(crate) fn instructions(&self, range: Range<usize>) -> impl Iterator<Item = Result<Instruction<'_>>> {
        binary::instructions(&self.words, range)
    }

    /// All of an `OpString`.
    pub(crate) fn string(&self, id: Id) -> Option<Vec<u8>> {
        Some(self.instruction(*self.names.get(&id.into())?).ok()?.string_bytes(1))
    }

    /// A debug name, or an `OpString`'s text.
    pub(crate) fn name(&self, target: impl Into<Target>) -> Option<String> {
        let target = target.into();
        let inst = self.instruction(*self.names.get(&target)?).ok()?;
        let words = inst.rest(1 + usize::from(target.member.is_some()));
        let shortened = Instruction { operands: &words[..words.len().min(MAX_NAME_WORDS)], ..inst };
        Some(shortened.string(0).0).filter(|name| !name.is_empty())
    }
}

impl Reader {
    fn read(&mut self, words: &[u32], inst: Instruction<'_>) -> Result<()> {
        let module = &mut self.module;
        match inst.op {
            Op::Capability => return self.enable(inst.word(0)?),
            Op::EntryPoint => return self.add_entry_point(inst),
            Op::Decorate | Op::MemberDecorate | Op::GroupDecorate | Op::GroupMemberDecorate => {
                return module.decorations.add(inst);
            }
            Op::ExecutionMode | Op::ExecutionModeId => module.modes.push(inst.start),
            Op::ExtInstImport => _ = module.instruction_sets.insert(inst.word(0)?, instruction_set(&inst.string(1).0)?),
            Op::Name | Op::String => _ = module.names.insert(inst.word(0)?.into(), inst.start),
            Op::MemberName => _ = module.names.insert(Target::member(inst.word(0)?, inst.word(1)?), inst.start),
            Op::Line => module.has_lines = true,
            Op::Nop | Op::NoLine | Op::Source | Op::SourceContinued | Op::SourceExtension => {}
            Op::Extension | Op::MemoryModel | Op::ModuleProcessed | Op::DecorationGroup | Op::DecorateId => {}
            Op::DecorateString | Op::MemberDecorateString => {}
            Op::Function if self.function.is_some() => return Err(Error::invalid("a function begins within another")),
            Op::Function => self.function = Some(FunctionReader::new(inst.word(1)?)),
            Op::FunctionEnd => {
                let function = self.function.take().ok_or_else(|| Error::invalid("no function has begun"))?;
                let id = function.id;
                module.functions.insert(id, function.finish(words, &self.long_values)?);
            }
            _ => {
                self.take_note(inst);
                match &mut self.function {
                    Some(function) => function.read(inst)?,
                    None => self.module.declarations.push(inst.start),
                }
            }
        }
        Ok(())
    }

    /// Records what must be known of an instruction before translation reaches it.
    fn take_note(&mut self, inst: Instruction<'_>) {
        use GlslStd450Op::{NClamp, NMax, NMin};
        match (inst.op, inst.operands) {
            (Op::TypeInt, &[id, 64, ..]) => _ = self.long_types.insert(id),
            (Op::IsNan | Op::Ordered | Op::Unordered, _) => self.module.expects_nan = true,
            (Op::ExtInst, &[_, _, set, number, ..]) if [NMin as u32, NMax as u32, NClamp as u32].contains(&number) => {
                self.module.expects_nan |= self.module.instruction_sets.get(&set) == Some(&InstructionSet::Glsl);
            }
            (Op::DemoteToHelperInvocation, _) => self.module.demotes = true,
            (_, &[ty, id, ..]) if !self.long_types.is_empty() && self.long_types.contains(&ty) => {
                _ = self.long_values.insert(id)
            }
            _ => {}
        }
    }

    fn enable(&mut self, capability: u32) -> Result<()> {
        use Capability::*;
        let capability = enumerant(capability, Capability::from_u32, "capability")?;
        let lacking = match capability {
            WorkgroupMemoryExplicitLayoutKHR
            | WorkgroupMemoryExplicitLayout8BitAccessKHR
            | WorkgroupMemoryExplicitLayout16BitAccessKHR => {
                self.module.lays_out_workgroup_memory = true;
                return Ok(());
            }
            ImageGatherBiasLodAMD => {
                self.module.gathers_with_lod = true;
                return Ok(());
            }
            FragmentBarycentricKHR => {
                self.module.has_barycentrics = true;
                return Ok(());
            }
            RayTracingKHR | RayTracingNV | RayTracingProvisionalKHR => RAY_TRACING,
            RayQueryKHR | RayQueryProvisionalKHR => "ray queries, a part of ray tracing, which GFX9 lacks",
            MeshShadingEXT | MeshShadingNV => MESH_SHADERS,
            CooperativeMatrixKHR | CooperativeMatrixNV => "cooperative matrices, which GFX9 lacks",
            FragmentDensityEXT => "fragment density maps, which GFX9 lacks",
            FragmentShaderPixelInterlockEXT
            | FragmentShaderSampleInterlockEXT
            | FragmentShaderShadingRateInterlockEXT => "fragment shader interlock",
            BFloat16TypeKHR | Float8EXT => "floats that are not IEEE 754's, which GFX9 lacks",
            UntypedPointersKHR | DescriptorHeapEXT => "untyped pointers and descriptor heaps",
            TensorsARM | GraphARM => "tensors and data graphs, which GFX9 lacks",
            Kernel => KERNELS,
            _ => return Ok(()),
        };
        Err(Error::unsupported(format_args!("{lacking} (capability {capability:?})")))
    }

    fn add_entry_point(&mut self, inst: Instruction<'_>) -> Result<()> {
        use ExecutionModel::*;
        let [model, function] = inst.words()?;
        let stage = match enumerant(model, ExecutionModel::from_u32, "execution model")? {
            Vertex => ApiStage::Vertex,
            TessellationControl => ApiStage::TessControl,
            TessellationEvaluation => ApiStage::TessEval,
            Geometry => ApiStage::Geometry,
            Fragment => ApiStage::Fragment,
            GLCompute => ApiStage::Compute,
            Kernel => return Err(Error::unsupported(KERNELS)),
            TaskNV | MeshNV | TaskEXT | MeshEXT => return Err(Error::unsupported(MESH_SHADERS)),
            _ => return Err(Error::unsupported(RAY_TRACING)),
        };
        let (name, interface) = inst.string(2);
        let mut interface = interface.to_vec();
        interface.sort_unstable();
        self.module.entry_points.push(EntryPoint { stage, name, function, interface });
        Ok(())
    }
}

/// Room for this many saves most modules from growing their tables.
const USUAL_DECLARATIONS: usize = 128;

/// Names are for reports and messages, which repeat them.
const MAX_NAME_WORDS: usize = 64;

const RAY_TRACING: &str = "ray tracing, which GFX9 lacks";
const MESH_SHADERS: &str = "mesh shaders, which GFX9 lacks";
const KERNELS: &str = "OpenCL kernels";

fn instruction_set(name: &str) -> Result<InstructionSet> {
    Ok(match name {
        "GLSL.std.450" => InstructionSet::Glsl,
        "SPV_AMD_shader_ballot" => InstructionSet::AmdBallot,
        "SPV_AMD_gcn_shader" => InstructionSet::AmdGcn,
        "SPV_AMD_shader_trinary_minmax" => InstructionSet::AmdTrinary,
        "SPV_AMD_shader_explicit_vertex_parameter" => InstructionSet::AmdVertexParameter,
        "NonSemantic.DebugPrintf" => InstructionSet::DebugPrintf,
        _ if name.starts_with("NonSemantic.Shader.DebugInfo.") => InstructionSet::DebugInfo,
        "DebugInfo" | "OpenCL.DebugInfo.100" => InstructionSet::NonSemantic,
        _ if name.starts_with("NonSemantic.") => InstructionSet::NonSemantic,
        _ => return Err(Error::unsupported(format_args!("the extended instruction set `{name}`"))),
    })
}
