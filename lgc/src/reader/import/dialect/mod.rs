//! The `lgc.create.*` operations.

mod arithmetic;
mod image;
mod interface;
mod subgroup;

use super::call::{Call, Class, Handler};
use super::{Importer, one};
use crate::ir::{Axis, Binding, Op, Space, Type, Value};
use crate::math::Scalars;
use crate::state::DescriptorKind;
use crate::{ApiStage, Error, Result};

const BUFFER_NON_UNIFORM: u32 = 1;
const BUFFER_WRITTEN: u32 = 2;

/// By the numbers of LLPC's `ResourceNodeType`.
const DESCRIPTOR_KINDS: [Option<DescriptorKind>; 7] = {
    use DescriptorKind::*;
    [None, Some(Resource), Some(Sampler), Some(CombinedTexture), Some(TexelBuffer), Some(Fmask), Some(Buffer)]
};

/// `name` is what follows "lgc.create.", without types.
pub(super) fn find(name: &str) -> Option<Handler> {
    [resource, control, arithmetic::find, image::find, interface::find, subgroup::find]
        .into_iter()
        .find_map(|find| find(name))
}

fn resource(name: &str) -> Option<Handler> {
    Some(match name {
        "load.buffer.desc" => |this, call| buffer_pointer(this, call),
        "get.desc.ptr" => |this, call| {
            let base = this.about_descriptor(call, Op::DescriptorBase, Type::I64)?;
            Ok(Scalars::from_slice(&[base, this.b.u32(0)]))
        },
        "get.desc.stride" => |this, call| this.about_descriptor(call, Op::DescriptorStride, Type::I32).map(one),
        "load.push.constants.ptr" => {
            |this, _| Ok(Scalars::from_slice(&[this.b.push(Op::PushConstantsBase, Type::I64, &[]), this.b.u32(0)]))
        }
        "get.buffer.desc.length" => |this, call| {
            let (Space::Buffer, [descriptor, _]) = this.base_and_offset(call.operand(0)?)? else {
                return Err(call.mismatch(0, "a buffer pointer"));
            };
            let offset = this.dword(call, 1)?;
            Ok(one(this.b.push(Op::BufferLength, Type::I32, &[descriptor, offset])))
        },
        "buffer.ptrdiff" => |this, call| {
            if call.count() == 2 {
                return Err(Error::invalid("with opaque pointers, a value of the element type must come before them"));
            }
            let (to, from) = (call.operand(1)?, call.operand(2)?);
            if from.shape.source != to.shape.source {
                return Err(call.mismatch(2, to.shape.source));
            }
            this.pointer_difference(to, from, call.operand(0)?.shape.size).map(one)
        },
        "cooperative.matrix" => |_, _| Err(Error::unsupported("cooperative matrices")),
        _ => return None,
    })
}

fn control(name: &str) -> Option<Handler> {
    Some(match name {
        "nop" => |_, call| Ok(call.ignore_operands()),
        "barrier" => |this, _| Ok(this.effect(Op::Barrier)),
        "emit.vertex" => |this, call| Ok(this.effect(Op::EmitVertex { stream: this.stream(call)? })),
        "end.primitive" => |this, call| Ok(this.effect(Op::EndPrimitive { stream: this.stream(call)? })),
        "kill" => |this, _| {
            let always = this.b.bool(true);
            this.discard(Op::Kill, always)
        },
        "demote.to.helper.invocation" => |this, _| {
            let always = this.b.bool(true);
            this.discard(Op::Demote, always)
        },
        "is.helper.invocation" => |this, _| {
            this.only_in(ApiStage::Fragment)?;
            Ok(one(this.b.push(Op::IsHelper, Type::Bool, &[])))
        },
        "read.clock" => |this, call| Ok(one(this.b.push(Op::Clock { realtime: call.flag(0)? }, Type::I64, &[]))),
        "derivative" => |this, call| {
            let op = Op::Derivative { axis: if call.flag(1)? { Axis::Y } else { Axis::X }, fine: call.flag(2)? };
            this.each_unary(call, Class::Float, |b, x| b.push(op, b.ty(x), &[x]))
        },
        _ => return None,
    })
}

fn buffer_pointer(this: &mut Importer, call: &Call) -> Result<Scalars> {
    let binding = Binding { set: call.constant(0)?, binding: call.constant(1)? };
    let index = this.dword(call, 2)?;
    // Older files have an operand for each flag.
    let flags = call.constant(3)? | if call.count() > 4 && call.flag(4)? { BUFFER_WRITTEN } else { 0 };
    let op = Op::BufferDescriptor {
        binding,
        non_uniform: flags & BUFFER_NON_UNIFORM != 0,
        written: flags & BUFFER_WRITTEN != 0,
    };
    this.look_up_descriptor(op, DescriptorKind::Buffer, binding);
    let descriptor = this.b.push_wide(op, Type::I32, 4, &[index]);
    let mut pointer = this.b.components(descriptor);
    pointer.push(this.b.u32(0));
    Ok(pointer)
}

impl Importer<'_> {
    pub(super) fn effect(&mut self, op: Op) -> Scalars {
        self.b.effect(op, &[]);
        Scalars::new()
    }

    /// `op` is a kill or a demotion.
    pub(super) fn discard(&mut self, op: Op, condition: Value) -> Result<Scalars> {
        self.only_in(ApiStage::Fragment)?;
        self.b.effect(op, &[condition]);
        Ok(Scalars::new())
    }

    fn only_in(&self, stage: ApiStage) -> Result<()> {
        let misplaced = || {
            Error::invalid(format_args!(
                "only a {stage} shader has this operation, and this is a {} shader",
                self.stage
            ))
        };
        if self.stage == stage { Ok(()) } else { Err(misplaced()) }
    }

    fn stream(&self, call: &Call) -> Result<u8> {
        self.only_in(ApiStage::Geometry)?;
        call.choice(0, "stream", &[0, 1, 2, 3].map(Some))
    }

    fn about_descriptor(&mut self, call: &Call, op: fn(DescriptorKind, Binding) -> Op, ty: Type) -> Result<Value> {
        let kind = call.choice(0, "descriptor type", &DESCRIPTOR_KINDS)?;
        let binding = Binding { set: call.constant(1)?, binding: call.constant(2)? };
        self.look_up_descriptor(op(kind, binding), kind, binding);
        Ok(self.b.push(op(kind, binding), ty, &[]))
    }

    fn look_up_descriptor(&mut self, op: Op, kind: DescriptorKind, binding: Binding) {
        if let Err(error) = self.state.resolve_descriptor(kind, binding.set, binding.binding) {
            self.refuse_if_live(op, error);
        }
    }
}
