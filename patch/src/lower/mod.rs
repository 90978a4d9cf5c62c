//! Builds the hardware stages: each API shader is copied into its stage, with the dialect replaced on the way.

mod compute_input;
mod entry;
mod fragment_input;
mod fragment_output;
mod fusion;
mod geometry;
mod glue;
mod items;
mod resources;
mod system_values;
mod tessellation;
mod vertex_export;
mod wave;

use std::collections::BTreeMap;

use lgc::ir::loops::Loops;
use lgc::ir::{
    Builder, BuiltIn, Convert, Function, Image, ImageArgs, ImageDim, ImageFlags, Op, Ordering, Place, Scope, Shader,
    Slot, Type, Value,
};
use lgc::{ApiStage, Result};
use rustc_hash::FxHashMap;

pub(crate) use entry::run;
pub use glue::{ExportShader, FetchShader, PrimitiveIdShader};

use self::fragment_input::Slopes;
use self::fusion::Fusion;
use self::geometry::Emitter;
use self::resources::Resources;
use self::system_values::SystemValues;
use self::tessellation::Patches;
use self::wave::Wave;
use crate::interface::Access;
use crate::ops;
use crate::stages::in_shader;

/// The values of one vertex's or fragment's outputs.
type Outputs = BTreeMap<Slot, Value>;

struct Lowering<'a> {
    wave: Wave<'a>,
    shader: &'a Shader,
    used_components: Vec<u32>,
    mixes_iterations: Vec<bool>,
    resources: Resources<'a>,
    system: SystemValues<'a>,
    patches: Patches<'a>,
    emitter: Emitter<'a>,
    slopes: Slopes,
    fusion: Fusion,
    /// The vertex shader's fetched inputs.
    attributes: BTreeMap<Slot, Value>,
    /// Since the last `EmitVertex`.
    outputs: Outputs,
    /// For each old sparse image operation.
    residency: FxHashMap<Value, Value>,
}

/// Builds an API shader at the current place, and gives the outputs that it ends with.
fn inline_shader(b: &mut Builder, wave: Wave, shader: &Shader) -> Result<Outputs> {
    let system = SystemValues { wave, stage: shader.stage };
    let mut lowering = Lowering {
        wave,
        shader,
        used_components: shader.function.used_components(),
        mixes_iterations: mixes_iterations(&shader.function),
        resources: Resources::new(wave),
        system,
        patches: Patches::new(system),
        emitter: Emitter::new(b, wave),
        slopes: if shader.stage == ApiStage::Fragment { Slopes::take(b, wave, shader) } else { Slopes::default() },
        fusion: Fusion::default(),
        attributes: if shader.stage == ApiStage::Vertex { system.fetch_vertex(b)? } else { BTreeMap::new() },
        outputs: Outputs::new(),
        residency: FxHashMap::default(),
    };
    b.inline(&shader.function, |b, old, operands| lowering.replace(b, old, operands))
        .map_err(in_shader(shader.stage))?;
    Ok(lowering.outputs)
}

/// The place of the last assignment to one of these outputs, which their export stands for.
fn place_of_output(shader: &Shader, is_wanted: impl Fn(Slot) -> bool) -> Place {
    if shader.source_map.is_none() {
        return Place::NONE;
    }
    let last = shader.function.actions().rfind(|(_, inst)| matches!(inst.op, Op::Output(io) if is_wanted(io.slot)));
    last.map_or(Place::NONE, |(_, inst)| inst.place)
}

/// For each block, whether lanes may run it together that have left a loop in different iterations.
///
/// The source's promise that a descriptor is uniform holds for each iteration alone in the code before a `break`, which
/// we cannot tell from the code after the loop. So there a back end must prove it, or loop over the descriptors.
fn mixes_iterations(function: &Function) -> Vec<bool> {
    let (loops, mut headers) = (Loops::find(function), 0);
    let has_left_a_loop = |block| {
        let Some(loops) = &loops else { return true };
        headers += usize::from(loops.is_header(block));
        headers > loops.around(block).count()
    };
    function.blocks().map(has_left_a_loop).collect()
}

/// A barrier that also makes the workgroup's writes visible.
fn synchronize_workgroup(b: &mut Builder) {
    b.effect(Op::Fence(Ordering::Release, Scope::Workgroup), &[]);
    b.effect(Op::Barrier, &[]);
    b.effect(Op::Fence(Ordering::Acquire, Scope::Workgroup), &[]);
}

impl Lowering<'_> {
    #[inline]
    fn replace(&mut self, b: &mut Builder, old: Value, operands: &[Value]) -> Result<Option<Value>> {
        let function = &self.shader.function;
        if let Some(fused) = self.fusion.visit(b, function, old, operands) {
            return Ok(Some(fused));
        }
        match function.op(old) {
            Op::Unary(_) | Op::Binary(_) | Op::Ternary(_) | Op::Compare(_) | Op::Extract(_) => Ok(None),
            _ => self.replace_other(b, old, operands),
        }
    }

    /// For all but arithmetic.
    fn replace_other(&mut self, b: &mut Builder, old: Value, operands: &[Value]) -> Result<Option<Value>> {
        let (function, stage) = (&self.shader.function, self.shader.stage);
        let (inst, used) = (function.inst(old), self.used_components[old.index()]);
        let may_differ = self.mixes_iterations[inst.block.index()];
        let value = match (inst.op, operands) {
            (Op::Input(_), _) => self.read_input(b, old, operands)?,
            (Op::ReadOutput(_), _) => {
                Access::of(self.shader, old).map_or(Value::NONE, |access| self.patches.read_back(b, access, operands))
            }
            (Op::BufferDescriptor { binding, non_uniform, .. }, &[index]) => {
                let constant_index = function.as_constant(function.operands(old)[0]);
                let index = if non_uniform || may_differ { index } else { b.read_first_lane(index) };
                self.resources.buffer_descriptor(b, binding, index, constant_index)?
            }
            (Op::DescriptorBase(..) | Op::PushConstantsBase, _) => self.resources.address(b, inst.op)?,
            (Op::DescriptorStride(kind, binding), _) => self.resources.stride(b, kind, binding)?,
            (Op::BufferLength, &[descriptor, offset]) => self.resources.buffer_length(b, descriptor, offset),
            (Op::Load(memory), &[base, offset]) => match self.resources.load_from_root(b, function, old, used) {
                Some(value) => value,
                None => {
                    let (base, offset) =
                        self.resources.rebase(b, function.op(function.operands(old)[0]), base, offset)?;
                    ops::memory::load(b, memory, inst.ty, inst.width.into(), base, offset, used)
                }
            },
            (Op::Atomic(memory, op), &[base, offset, data, comparand]) => {
                ops::memory::atomic(b, memory, op, [base, offset], data, comparand, stage)
            }
            (Op::Image(mut image), _) => {
                if may_differ {
                    image.flags |= ImageFlags::NON_UNIFORM_IMAGE | ImageFlags::NON_UNIFORM_SAMPLER;
                }
                let (image, args) = self.place_attachment(b, image, ImageArgs::from_operands(operands))?;
                let lowered = ops::image::lower(b, image, inst, args, used, stage, self.wave.plan.state)?;
                self.residency.insert(old, lowered.residency);
                lowered.value
            }
            (Op::Residency, _) => self.residency.get(&function.operands(old)[0]).copied().unwrap_or_default(),
            _ if self.replace_effect(b, function, old, operands) => Value::NONE,
            _ => return Ok(ops::subgroup::lower(b, inst.op, inst.ty, operands, stage)),
        };
        Ok(Some(value))
    }

    /// For the operations with no result. It says whether it has replaced this one.
    fn replace_effect(&mut self, b: &mut Builder, function: &Function, old: Value, operands: &[Value]) -> bool {
        let stage = self.shader.stage;
        match (function.op(old), operands) {
            (Op::Output(_), _) if stage == ApiStage::TessControl => self.patches.write(b, self.shader, old, operands),
            (Op::Output(io), &[_, _, value]) => _ = self.outputs.insert(io.slot, value),
            (Op::EmitVertex { stream }, _) => self.emitter.emit(b, stream, &std::mem::take(&mut self.outputs)),
            (Op::EndPrimitive { stream }, _) => self.emitter.end_primitive(b, stream),
            (Op::Store(memory), &[base, offset, data]) => ops::memory::store(b, memory, base, offset, data),
            // A control shader's barrier orders its outputs without being asked to.
            (Op::Barrier, _) if stage == ApiStage::TessControl => synchronize_workgroup(b),
            // The other graphics stages have no workgroup, and a wave is always in step.
            (Op::Barrier, _) if stage != ApiStage::Compute => {}
            _ => return false,
        }
        true
    }

    fn read_input(&mut self, b: &mut Builder, old: Value, operands: &[Value]) -> Result<Value> {
        let inst = self.shader.function.inst(old);
        let Op::Input(io) = inst.op else { return Ok(Value::NONE) };
        Ok(match (self.shader.stage, Access::of(self.shader, old), io.slot) {
            (ApiStage::Fragment, ..) => fragment_input::read(b, self.system, &self.slopes, io, inst.ty, operands)?,
            (_, None, Slot::BuiltIn(built_in, element)) => self.system.read(b, built_in, element)?,
            (ApiStage::TessControl, Some(access), _) => self.patches.read_input(b, access, operands),
            (ApiStage::TessEval, Some(access), _) => self.patches.read_off_chip(b, access, operands),
            (ApiStage::Geometry, Some(access), _) => geometry::read_input(b, self.wave, access, operands),
            _ => match self.attributes.get(&io.slot) {
                Some(&value) => {
                    let dword = b.widen_to_dword(value);
                    b.narrow_from_dword(dword, inst.ty)
                }
                None => b.constant(inst.ty, 0),
            },
        })
    }

    /// Makes an input attachment's coordinates absolute.
    fn place_attachment(&self, b: &mut Builder, mut image: Image, mut args: ImageArgs) -> Result<(Image, ImageArgs)> {
        let is_layered =
            image.flags.contains(ImageFlags::VIEW_IS_LAYER) && self.wave.plan.state.input_assembly.multiview;
        if self.shader.stage != ApiStage::Fragment || !(is_layered || image.flags.contains(ImageFlags::ADD_FRAG_COORD))
        {
            return Ok((image, args));
        }
        let mut coordinates = b.components(args.coordinates);
        if image.flags.contains(ImageFlags::ADD_FRAG_COORD) {
            for (axis, coordinate) in (0..2).zip(&mut coordinates) {
                let position = fragment_input::frag_coord(b, self.wave, axis);
                let pixel = b.convert(Convert::FloatToSigned, position, Type::I32);
                *coordinate = b.iadd(*coordinate, pixel);
            }
        }
        if is_layered && matches!(image.dim, ImageDim::D2 | ImageDim::D2Multisampled) {
            image.dim = if image.dim == ImageDim::D2 { ImageDim::D2Array } else { ImageDim::D2ArrayMultisampled };
            coordinates.insert(2, self.system.read(b, BuiltIn::ViewIndex, 0)?);
        } else if let (true, ImageDim::D2Array | ImageDim::D2ArrayMultisampled) = (is_layered, image.dim) {
            coordinates[2] = self.system.read(b, BuiltIn::ViewIndex, 0)?;
        }
        args.coordinates = b.vector(&coordinates);
        Ok((image, args))
    }
}
