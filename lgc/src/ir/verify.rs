//! Checks a function's types, dominance and phase.

use super::{
    AtomicOp, Binary, Block, Convert, Dominators, Function, Image, ImageArgs, ImageDim, ImageKind, Inst, Io, Memory,
    Op, Slot, Space, Subgroup, Terminator, Ternary, Type, Unary, Value,
};
use crate::{ApiStage, Bytes, Error, Result};

/// How far a function has come, which decides the operations that it may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Api(ApiStage),
    Patched,
}

/// The first fault, with its instruction. Its kind is `Invalid`, since a front end may rely on this to check types.
pub fn verify(function: &Function, phase: Phase) -> Result<()> {
    let verifier = Verifier { function, phase, dominators: function.cfg().dominators() };
    if !function.predecessors(Block::ENTRY).is_empty() {
        return Err(Error::invalid("a branch leads to the entry block"));
    }
    for (value, inst) in function.insts().filter(|(value, _)| value.is_some()) {
        verifier
            .check(value, inst)
            .map_err(|cause| Error::invalid(cause).at(format_args!("`{}`", function.inst_text(value))))?;
    }
    for block in function.blocks() {
        if let Terminator::Branch(condition, _) = *function.terminator(block)
            && !(verifier.is(condition, Type::Bool)
                && verifier.dominators.dominates(function.inst(condition).block, block))
        {
            return Err(Error::invalid("the branch's condition is not a Bool that dominates it").at(block));
        }
    }
    Ok(())
}

struct Verifier<'a> {
    function: &'a Function,
    phase: Phase,
    dominators: Dominators,
}

impl Verifier<'_> {
    fn check(&self, value: Value, inst: &Inst) -> Result<(), &'static str> {
        let operands = self.function.operands_of(inst);
        match self.phase {
            _ if !self.are_available(value, inst, operands) => Err("an operand's definition does not dominate its use"),
            _ if !self.types_agree(inst, operands) => Err("wrong operand or result types"),
            Phase::Api(_) if inst.op.is_hardware() => Err("a hardware operation before patching"),
            Phase::Api(stage) => check_stage(stage, inst, operands),
            Phase::Patched if inst.op.is_dialect() => Err("a dialect operation after patching"),
            Phase::Patched if !self.fits_hardware(inst, operands) => {
                Err("a type or size that the hardware does not have")
            }
            Phase::Patched => Ok(()),
        }
    }

    fn are_available(&self, value: Value, inst: &Inst, operands: &[Value]) -> bool {
        let reaches = |operand: Value, user: Block| {
            let source = self.function.inst(operand).block;
            source == user || self.dominators.dominates(source, user)
        };
        if inst.is_phi() {
            let predecessors = self.function.predecessors(inst.block);
            return operands.iter().enumerate().all(|(index, &operand)| reaches(operand, predecessors[index]));
        }
        operands.iter().all(|&operand| operand < value && reaches(operand, inst.block))
    }

    fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    fn width(&self, value: Value) -> usize {
        self.function.inst(value).width.into()
    }

    fn is(&self, value: Value, ty: Type) -> bool {
        self.ty(value) == ty && self.width(value) == 1
    }

    fn is_optional(&self, value: Value, ty: Type) -> bool {
        !value.is_some() || self.is(value, ty)
    }

    fn is_descriptor(&self, value: Value, dwords: usize) -> bool {
        self.ty(value) == Type::I32 && self.width(value) == dwords
    }

    fn is_address(&self, memory: Memory, base: Value, offset: Value) -> bool {
        self.is(offset, Type::I32)
            && match memory.space {
                Space::Buffer => self.is_descriptor(base, 4),
                Space::Global | Space::Constant => self.is(base, Type::I64),
                Space::Shared | Space::Private => self.is(base, Type::I32),
            }
    }

    fn is_atomic(&self, op: AtomicOp, ty: Type, data: Value, comparand: Value) -> bool {
        let comparand_agrees = if op == AtomicOp::CompareSwap { self.is(comparand, ty) } else { !comparand.is_some() };
        ty.bits() >= 32 && ty.is_float() == op.is_float() && self.is(data, ty) && comparand_agrees
    }

    fn types_agree(&self, inst: &Inst, operands: &[Value]) -> bool {
        use Type::*;
        let ty = inst.ty;
        let may_be_wide = matches!(
            inst.op,
            Op::Vector | Op::Load(_) | Op::BufferDescriptor { .. } | Op::Image(_) | Op::BufferLoad(_) | Op::Mimg(_)
        );
        let all_are = |ty| operands.iter().all(|&operand| self.is(operand, ty));
        let is_data = |ty: Type| ty.bits() >= 8;
        let shape_agrees = inst.width == 1 || (may_be_wide && inst.width > 1);
        shape_agrees
            && match (inst.op, operands) {
                (Op::Const(_) | Op::Undef, []) => ty != Void,
                (Op::Phi | Op::Vector, _) => all_are(ty),
                (Op::Extract(component), &[wide]) => self.ty(wide) == ty && usize::from(component) < self.width(wide),
                (Op::Unary(op), &[x]) => {
                    self.width(x) == 1 && unary_takes(op, self.ty(x)) && ty == op.result(self.ty(x))
                }
                (Op::Binary(op), &[x, y]) => {
                    let counts = matches!(op, Binary::Shl | Binary::LShr | Binary::AShr | Binary::Ldexp);
                    let from = self.ty(x);
                    self.width(x) == 1
                        && self.is(y, if counts { I32 } else { from })
                        && binary_takes(op, from)
                        && ty == op.result(from)
                }
                (Op::Ternary(op), [_, _, _]) => all_are(ty) && ternary_takes(op, ty),
                (Op::Compare(compare), &[x, _]) => {
                    let from = self.ty(x);
                    let orders = !matches!(compare, super::Compare::Eq | super::Compare::Ne);
                    ty == Bool
                        && all_are(from)
                        && from.is_float() == compare.is_float()
                        && from.bits() > u32::from(orders)
                }
                (Op::Convert(convert), &[x]) => self.width(x) == 1 && converts(convert, self.ty(x), ty),
                (Op::IsClass(_), &[x]) => ty == Bool && self.ty(x).is_float() && self.width(x) == 1,
                (Op::Select, &[condition, yes, no]) => {
                    self.is(condition, Bool) && self.is(yes, ty) && self.is(no, ty) && ty != Void
                }
                (Op::Load(memory), &[base, offset]) => {
                    self.is_address(memory, base, offset) && is_data(ty) && inst.width <= 16
                }
                (Op::Store(memory), &[base, offset, data]) => {
                    let fits = is_data(self.ty(data)) && self.width(data) <= 16;
                    self.is_address(memory, base, offset) && fits && memory.space != Space::Constant
                }
                (Op::Atomic(memory, op), &[base, offset, data, comparand]) => {
                    self.is_address(memory, base, offset)
                        && self.is_atomic(op, ty, data, comparand)
                        && memory.space != Space::Constant
                }
                (Op::Fence(..) | Op::Barrier | Op::WaitForMemory | Op::SetFloatMode(_), []) => ty == Void,
                (Op::EmitVertex { stream } | Op::EndPrimitive { stream }, []) => stream < 4,
                (Op::Kill | Op::Demote, [_]) => all_are(Bool),
                (Op::IsHelper | Op::Never, []) => ty == Bool,
                (Op::Clock { .. } | Op::DataBase(_) | Op::DescriptorBase(..) | Op::PushConstantsBase, []) => ty == I64,
                (Op::PrivateBase(_) | Op::DescriptorStride(..) | Op::Sgpr(_) | Op::Vgpr(_), []) => ty == I32,
                (Op::Relocation(_) | Op::CodeAddressHigh, []) => ty == I32,
                (Op::Residency, &[source]) => ty == I32 && is_sparse(self.function.op(source)),
                (Op::Ballot, [_]) => ty == I64 && all_are(Bool),
                (Op::CountLanesBelow, [_]) => ty == I32 && all_are(I64),
                (Op::Scan { op, cluster, .. }, [_]) => {
                    all_are(ty)
                        && op.identity(ty).is_some()
                        && binary_takes(op, ty)
                        && cluster.is_power_of_two()
                        && cluster <= 64
                }
                (Op::ReadFirstLane | Op::WholeQuad, [_]) => all_are(ty),
                (Op::Subgroup(Subgroup::QuadPermute(_) | Subgroup::SwizzleMasked { .. }), [_]) => all_are(ty),
                (
                    Op::ReadLane | Op::Subgroup(Subgroup::Shuffle | Subgroup::ShuffleXor | Subgroup::QuadBroadcast),
                    &[x, lane],
                ) => self.is(x, ty) && self.is(lane, I32),
                (Op::Subgroup(Subgroup::WriteInvocation), &[x, y, lane]) => {
                    self.is(x, ty) && self.is(y, ty) && self.is(lane, I32)
                }
                (Op::Input(io), &[index, vertex, y]) => {
                    let at_offset = io.sampling == super::Sampling::AtOffset;
                    let place_agrees =
                        if at_offset { self.is(vertex, F32) && self.is(y, F32) } else { self.is_optional(vertex, I32) };
                    self.is_optional(index, I32) && place_agrees && holds(io, ty)
                }
                (Op::ReadOutput(io), &[index, vertex]) => {
                    self.is_optional(index, I32) && self.is_optional(vertex, I32) && holds(io, ty)
                }
                (Op::Output(io), &[index, vertex, value]) => {
                    self.is_optional(index, I32)
                        && self.is_optional(vertex, I32)
                        && self.width(value) == 1
                        && holds(io, self.ty(value))
                }
                (Op::BufferDescriptor { .. }, [_]) => ty == I32 && inst.width == 4 && all_are(I32),
                (Op::BufferLength, &[descriptor, offset]) => self.is_descriptor(descriptor, 4) && self.is(offset, I32),
                (Op::Image(image), _) => {
                    operands.len() == ImageArgs::COUNT
                        && self.image_agrees(image, inst, ImageArgs::from_operands(operands))
                }
                (Op::Derivative { .. }, [_]) => all_are(ty) && matches!(ty, F16 | F32),
                (Op::BufferLoad(_), &[descriptor, index, offset, uniform])
                | (Op::BufferStore(_), &[descriptor, index, offset, uniform, _]) => {
                    self.is_descriptor(descriptor, 4)
                        && self.is_optional(index, I32)
                        && self.is_optional(offset, I32)
                        && self.is(uniform, I32)
                }
                (Op::TexelAtomic(op), &[descriptor, index, data, comparand]) => {
                    self.is_descriptor(descriptor, 4) && self.is(index, I32) && self.is_atomic(op, ty, data, comparand)
                }
                (Op::Mimg(_), [image, sampler, _, _, address @ ..]) => {
                    self.is_descriptor(*image, 8)
                        && (!sampler.is_some() || self.is_descriptor(*sampler, 4))
                        && address.iter().all(|&word| self.is(word, I32) || self.is(word, F32))
                }
                (Op::Interpolate(_), &[i, j, mask]) => {
                    self.is(i, F32) && self.is(j, F32) && self.is(mask, I32) && matches!(ty, F16 | F32)
                }
                (Op::ReadParameter(..) | Op::Dpp(_) | Op::Swizzle(_), [_])
                | (Op::Permute, [_, _])
                | (Op::WriteLane, [_, _, _]) => ty == I32 && all_are(I32),
                (Op::Export(_), [_, _, _, _]) => operands.iter().all(|&x| self.is_optional(x, I32) || self.is(x, F32)),
                (Op::SendMessage(_), [_]) | (Op::PassOn { .. }, _) => all_are(I32),
                _ => false,
            }
    }

    fn image_agrees(&self, image: Image, inst: &Inst, args: ImageArgs) -> bool {
        let Image { kind, dim, .. } = image;
        let is_float = |value: Value| matches!(self.ty(value), Type::F16 | Type::F32);
        let is_optional_float = |value: Value| !value.is_some() || (is_float(value) && self.width(value) == 1);
        let is_texel = |ty: Type, width: usize| (ty.bits() == 16 || ty.bits() == 32 || ty == Type::I64) && width <= 4;
        let has_image = self.is_descriptor(args.image, if dim == ImageDim::Buffer { 4 } else { 8 });
        let is_addressed = self.ty(args.coordinates) == Type::I32
            && self.width(args.coordinates) == dim.coordinates()
            && self.is_optional(args.lod, Type::I32);
        let spatial = dim.coordinates() - usize::from(dim.is_array());
        let can_sample = |coordinates: usize| {
            let is_gradient = |value: Value| is_float(value) && self.width(value) == spatial;
            dim != ImageDim::Buffer
                && !dim.is_multisampled()
                && is_float(args.coordinates)
                && self.width(args.coordinates) == coordinates
                && [args.projection, args.lod, args.bias, args.min_lod, args.compare].into_iter().all(is_optional_float)
                && (!args.offset.is_some() || self.ty(args.offset) == Type::I32)
                && ((args.gradient_x, args.gradient_y) == (Value::NONE, Value::NONE)
                    || (is_gradient(args.gradient_x) && is_gradient(args.gradient_y)))
        };
        let (gives_texel, has_sampler) = (is_texel(inst.ty, inst.width.into()), self.is_descriptor(args.sampler, 4));
        match kind {
            ImageKind::Load => {
                has_image && is_addressed && gives_texel && (!args.fmask.is_some() || self.is_descriptor(args.fmask, 8))
            }
            ImageKind::Store => has_image && is_addressed && is_texel(self.ty(args.data), self.width(args.data)),
            ImageKind::Atomic(op) => {
                has_image && is_addressed && inst.width == 1 && self.is_atomic(op, inst.ty, args.data, args.compare)
            }
            ImageKind::Sample => has_image && has_sampler && can_sample(dim.coordinates()) && gives_texel,
            ImageKind::Gather { component } => {
                has_image && has_sampler && can_sample(dim.coordinates()) && gives_texel && component < 4
            }
            ImageKind::SampleConverting => {
                let has_planes = [8, 16, 24].into_iter().any(|dwords| self.is_descriptor(args.image, dwords));
                has_planes && self.is_descriptor(args.sampler, 10) && can_sample(dim.coordinates()) && gives_texel
            }
            ImageKind::QuerySize => {
                has_image
                    && inst.ty == Type::I32
                    && usize::from(inst.width) == dim.size_components()
                    && self.is_optional(args.lod, Type::I32)
            }
            ImageKind::QueryLevels | ImageKind::QuerySamples => {
                self.is_descriptor(args.image, 8) && inst.ty == Type::I32 && inst.width == 1
            }
            ImageKind::QueryLod => {
                has_image && has_sampler && can_sample(spatial) && inst.ty == Type::F32 && inst.width == 2
            }
        }
    }

    fn fits_hardware(&self, inst: &Inst, operands: &[Value]) -> bool {
        let is_legal = |memory: Memory, data: &Inst| match data.ty {
            Type::I8 | Type::I16 => data.width == 1 && memory.align() >= data.ty.bytes(),
            Type::I32 => {
                memory.align() >= Bytes(4) && (data.width <= 4 || (data.width == 8 && memory.space == Space::Constant))
            }
            _ => false,
        };
        match inst.op {
            Op::Load(memory) => is_legal(memory, inst),
            Op::Store(memory) => is_legal(memory, self.function.inst(operands[2])),
            Op::Atomic(memory, op) => {
                memory.space == Space::Shared || (!op.is_float() && memory.space != Space::Private)
            }
            Op::TexelAtomic(op) => !op.is_float(),
            Op::ReadFirstLane | Op::ReadLane => inst.ty.bits() == 32,
            Op::Scan { kind, cluster, .. } => {
                (inst.ty.is_float() || inst.ty.bits() >= 32) && (kind == super::ScanKind::Reduce || cluster == 64)
            }
            _ => true,
        }
    }
}

fn is_sparse(op: Op) -> bool {
    match op {
        Op::Image(image) => image.flags.contains(super::ImageFlags::SPARSE),
        Op::Mimg(mimg) => mimg.sparse,
        Op::BufferLoad(buffer) => buffer.sparse,
        _ => false,
    }
}

/// Whether each slot of an access exists and can hold the type.
fn holds(io: Io, ty: Type) -> bool {
    let last = io.slot.offset_by(u32::from(io.count.saturating_sub(1)) * u32::from(io.stride));
    io.count > 0
        && io.stride > 0
        && io.stream < 4
        && match last {
            Slot::BuiltIn(built_in, element) => ty == built_in.ty() && element < built_in.elements(),
            Slot::Generic(_) => (1..=32).contains(&ty.bits()),
            Slot::Xfb { buffer, .. } => (8..=32).contains(&ty.bits()) && buffer < 4,
        }
}

fn check_stage(stage: ApiStage, inst: &Inst, operands: &[Value]) -> Result<(), &'static str> {
    use ApiStage::*;
    let allowed = match inst.op {
        Op::Input(io) => match io.slot {
            Slot::BuiltIn(built_in, _) => built_in.is_input_of(stage),
            Slot::Generic(_) if matches!(stage, TessControl | Geometry) && !operands[1].is_some() => {
                return Err("this stage's inputs need a vertex index");
            }
            Slot::Generic(_) => stage != Compute,
            Slot::Xfb { .. } => false,
        },
        Op::ReadOutput(_) if stage != TessControl => false,
        Op::Output(io) | Op::ReadOutput(io) => match io.slot {
            Slot::BuiltIn(built_in, _) => built_in.is_output_of(stage),
            Slot::Generic(_) => stage != Compute,
            Slot::Xfb { .. } => !matches!(stage, Fragment | Compute),
        },
        Op::EmitVertex { .. } | Op::EndPrimitive { .. } => stage == Geometry,
        Op::Kill | Op::Demote | Op::IsHelper => stage == Fragment,
        Op::Load(memory) | Op::Store(memory) | Op::Atomic(memory, _) => {
            memory.space != Space::Shared || stage == Compute
        }
        _ => true,
    };
    if allowed { Ok(()) } else { Err("this shader stage does not have that operation") }
}

fn unary_takes(op: Unary, ty: Type) -> bool {
    use Unary::*;
    match op {
        Not => ty.is_int() || ty == Type::Bool,
        IAbs => ty.is_int(),
        High => ty.is_int() && ty != Type::I8,
        BitReverse | LeadingSignBits => ty == Type::I32,
        BitCount | TrailingZeros | LeadingZeros => matches!(ty, Type::I32 | Type::I64),
        Exp2 | Log2 | SinTurns | CosTurns => matches!(ty, Type::F16 | Type::F32),
        _ => ty.is_float(),
    }
}

fn binary_takes(op: Binary, ty: Type) -> bool {
    use Binary::*;
    match op {
        And | Or | Xor => ty.is_int() || ty == Type::Bool,
        UMul24 | UMulHigh | SMulHigh | PackUint16 | PackSint16 => ty == Type::I32,
        Concat => ty.is_int() && ty != Type::I64,
        FAdd | FSub | FMul | FMin | FMax | Ldexp => ty.is_float(),
        PackHalf | PackUnorm16 | PackSnorm16 => ty == Type::F32,
        _ => ty.is_int(),
    }
}

fn ternary_takes(op: Ternary, ty: Type) -> bool {
    match op {
        Ternary::Fma => ty.is_float(),
        Ternary::FMed3 => matches!(ty, Type::F16 | Type::F32),
        Ternary::UBitField | Ternary::SBitField => ty == Type::I32,
        Ternary::CubeFace | Ternary::CubeS | Ternary::CubeT | Ternary::CubeMajor => ty == Type::F32,
    }
}

fn converts(convert: Convert, from: Type, to: Type) -> bool {
    match convert {
        Convert::Bitcast => from.bits() == to.bits() && from.is_float() != to.is_float(),
        Convert::ZeroExtend | Convert::SignExtend => {
            (from.is_int() || from == Type::Bool) && to.is_int() && from.bits() < to.bits()
        }
        Convert::Truncate => from.is_int() && to.is_int() && from.bits() > to.bits(),
        Convert::Float => from.is_float() && to.is_float(),
        Convert::FloatToSigned | Convert::FloatToUnsigned => from.is_float() && to.is_int(),
        Convert::SignedToFloat | Convert::UnsignedToFloat => from.is_int() && to.is_float(),
    }
}
