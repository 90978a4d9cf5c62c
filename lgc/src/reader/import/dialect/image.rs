//! Image operations.

use crate::ir::{AtomicOp, Image, ImageArgs, ImageDim, ImageFlags, ImageKind, Op, Scope, Type, Value};
use crate::math::Scalars;
use crate::reader::import::call::Class::{self, Any, Exactly, Float};
use crate::reader::import::call::{Call, Handler};
use crate::reader::import::memory::Synchronization;
use crate::reader::import::shape::Leaf;
use crate::reader::import::{Importer, one};
use crate::{Error, Result};

const I32: Class = Exactly(Type::I32);

/// These tables go by LLPC's numbers.
const DIMENSIONS: [ImageDim; 9] = {
    use ImageDim::*;
    [D1, D2, D3, Cube, D1Array, D2Array, D2Multisampled, D2ArrayMultisampled, CubeArray]
};
const ATOMIC_OPS: [Option<AtomicOp>; 14] = {
    use AtomicOp::*;
    [
        Some(Swap),
        None,
        Some(Add),
        Some(Sub),
        Some(SMin),
        Some(UMin),
        Some(SMax),
        Some(UMax),
        Some(And),
        Some(Or),
        Some(Xor),
        Some(FMin),
        Some(FMax),
        Some(FAdd),
    ]
};

/// The parts of a sample's address. A mask says which follow, in this order.
#[derive(Clone, Copy)]
enum Part {
    Coordinates,
    Projection,
    Component,
    GradientX,
    GradientY,
    Lod,
    Bias,
    MinLod,
    Offset,
    Compare,
}

pub(super) fn find(name: &str) -> Option<Handler> {
    Some(match name.strip_prefix("image.")? {
        "load" => |this, call| {
            let (image, mut args) = addressed(this, call, ImageKind::Load, 0)?;
            args.lod = mip_level(this, call, 4)?;
            texel(this, call, image, args)
        },
        "load.with.fmask" => |this, call| load_with_fmask(this, call),
        "store" => |this, call| {
            let (image, mut args) = addressed(this, call, ImageKind::Store, 1)?;
            let (data, ty) = call.vector(0, Any)?;
            if !is_texel(ty, data.len()) {
                return Err(call.mismatch(0, TEXEL));
            }
            (args.data, args.lod) = (this.b.vector(data), mip_level(this, call, 5)?);
            this.b.image(image, Type::Void, 1, args);
            Ok(Scalars::new())
        },
        "sample" => |this, call| sample(this, call, ImageKind::Sample),
        "sample.convert" => |this, call| sample(this, call, ImageKind::SampleConverting),
        "gather" => |this, call| sample(this, call, ImageKind::Gather { component: 0 }),
        "atomic" => |this, call| atomic(this, call, call.choice(0, "atomic operation", &ATOMIC_OPS)?, 1),
        "atomic.compare.swap" => |this, call| atomic(this, call, AtomicOp::CompareSwap, 0),
        "query.levels" => |this, call| query(this, call, ImageKind::QueryLevels),
        "query.samples" => |this, call| query(this, call, ImageKind::QuerySamples),
        "query.size" => |this, call| query(this, call, ImageKind::QuerySize),
        "get.lod" => |this, call| {
            let (image, mut args) = header(this, call, ImageKind::QueryLod, 0)?;
            let spatial = image.dim.spatial_coordinates();
            let coordinates =
                call.vector_of(4, Float, image.dim.coordinates()).or_else(|_| call.vector_of(4, Float, spatial))?;
            (args.sampler, args.coordinates) =
                (this.b.vector(call.vector_of(3, I32, 4)?), this.b.vector(&coordinates[..spatial]));
            let lod = this.b.image(image, Type::F32, 2, args);
            Ok(this.b.components(lod))
        },
        _ => return None,
    })
}

const TEXEL: &str = "a texel: up to 4 components of 16 or 32 bits, or of i64";

fn is_texel(ty: Type, width: usize) -> bool {
    (matches!(ty.bits(), 16 | 32) || ty == Type::I64) && width <= 4
}

/// The descriptor follows the dimension, the flags and an atomic's ordering.
fn descriptor_operand(kind: ImageKind, dimension_operand: usize) -> usize {
    dimension_operand + if matches!(kind, ImageKind::Atomic(_)) { 3 } else { 2 }
}

/// Reads the dimension at operand `first`, the flags after it, and the descriptor.
fn header(this: &mut Importer, call: &Call, kind: ImageKind, first: usize) -> Result<(Image, ImageArgs)> {
    let mut dim = call.choice(first, "image dimension", &DIMENSIONS.map(Some))?;
    // The flags that are dropped ask for what happens anyway: descriptors are made uniform wherever they are not.
    let flags = ImageFlags::from_bits_truncate(call.constant(first + 1)? as u16) - ImageFlags::SPARSE;
    let descriptor = descriptor_operand(kind, first);
    let words = call.operand(descriptor)?;
    let takes_buffer = matches!(kind, ImageKind::Load | ImageKind::Store | ImageKind::Atomic(_) | ImageKind::QuerySize);
    match words.scalars.len() {
        _ if words.shape.types().any(|ty| ty != Type::I32) => {
            return Err(call.mismatch(descriptor, "a descriptor of i32 words"));
        }
        4 if takes_buffer => dim = ImageDim::Buffer,
        16 | 24 if kind == ImageKind::SampleConverting => {}
        8 => {}
        _ => return Err(call.mismatch(descriptor, "an image descriptor, <8 x i32>")),
    }
    Ok((Image { kind, dim, flags }, ImageArgs { image: this.b.vector(&words.scalars), ..ImageArgs::default() }))
}

/// The same, with integer coordinates after the descriptor.
fn addressed(this: &mut Importer, call: &Call, kind: ImageKind, first: usize) -> Result<(Image, ImageArgs)> {
    let (image, args) = header(this, call, kind, first)?;
    let coordinates =
        this.b.vector(call.vector_of(descriptor_operand(kind, first) + 1, I32, image.dim.coordinates())?);
    Ok((image, ImageArgs { coordinates, ..args }))
}

fn mip_level(this: &mut Importer, call: &Call, index: usize) -> Result<Value> {
    if index < call.count() { this.dword(call, index) } else { Ok(Value::NONE) }
}

/// Builds an operation that gives a texel, or a struct of a texel and its residency code.
fn texel(this: &mut Importer, call: &Call, mut image: Image, args: ImageArgs) -> Result<Scalars> {
    let runs = call.result.runs();
    let (leaf, width) = match runs[..] {
        [(_, leaf, width)] | [(_, leaf, width), (_, Leaf::Int(32), 1)] => (leaf, width),
        _ => return Err(call.result_mismatch(TEXEL)),
    };
    let ty = leaf.exact_type().filter(|&ty| is_texel(ty, width)).ok_or_else(|| call.result_mismatch(TEXEL))?;
    image.flags.set(ImageFlags::SPARSE, runs.len() == 2);
    let texel = this.b.image(image, ty, width, args);
    let mut scalars = this.b.components(texel);
    scalars.extend((runs.len() == 2).then(|| this.b.push(Op::Residency, Type::I32, &[texel])));
    Ok(scalars)
}

fn load_with_fmask(this: &mut Importer, call: &Call) -> Result<Scalars> {
    let (image, mut args) = header(this, call, ImageKind::Load, 0)?;
    if !image.dim.is_multisampled() {
        return Err(Error::invalid("only a multisampled image has an fmask"));
    }
    let mut coordinates = Scalars::from_slice(call.vector_of(4, I32, image.dim.coordinates() - 1)?);
    coordinates.push(this.dword(call, 5)?);
    (args.fmask, args.coordinates) = (this.b.vector(call.vector_of(3, I32, 8)?), this.b.vector(&coordinates));
    texel(this, call, image, args)
}

fn sample(this: &mut Importer, call: &Call, kind: ImageKind) -> Result<Scalars> {
    const FIRST_PART: usize = 5;
    let (mut image, mut args) = header(this, call, kind, 0)?;
    let mask = call.constant(4)?;
    let position = |part: Part| {
        (mask >> part as u32 & 1 != 0).then(|| FIRST_PART + (mask & ((1 << part as u32) - 1)).count_ones() as usize)
    };
    if image.dim.is_multisampled() {
        return Err(Error::invalid("a multisampled image cannot be sampled"));
    }
    if position(Part::Coordinates).is_none()
        || position(Part::GradientX).is_some() != position(Part::GradientY).is_some()
    {
        return Err(Error::invalid(
            "operand 4, the address mask, must have the coordinates, and both gradients or neither",
        ));
    }
    args.sampler = this.b.vector(call.vector_of(3, I32, if kind == ImageKind::SampleConverting { 10 } else { 4 })?);
    let spatial = image.dim.spatial_coordinates();
    let floats = [
        (Part::Coordinates, image.dim.coordinates(), &mut args.coordinates),
        (Part::Projection, 1, &mut args.projection),
        (Part::GradientX, spatial, &mut args.gradient_x),
        (Part::GradientY, spatial, &mut args.gradient_y),
        (Part::Lod, 1, &mut args.lod),
        (Part::Bias, 1, &mut args.bias),
        (Part::MinLod, 1, &mut args.min_lod),
        (Part::Compare, 1, &mut args.compare),
    ];
    for (part, width, argument) in floats {
        if let Some(index) = position(part) {
            *argument = this.b.vector(call.vector_of(index, Float, width)?);
        }
    }
    let component =
        position(Part::Component).map(|index| call.choice(index, "component", &[0, 1, 2, 3].map(Some))).transpose()?;
    if let (ImageKind::Gather { .. }, Some(component)) = (kind, component) {
        image.kind = ImageKind::Gather { component };
    }
    if let Some(index) = position(Part::Offset) {
        let offset = call.operand(index)?;
        let is_for_each_texel = matches!(kind, ImageKind::Gather { .. }) && offset.scalars.len() == 8;
        if !(offset.scalars.len() <= 3 || is_for_each_texel) || offset.shape.types().any(|ty| ty != Type::I32) {
            return Err(call.mismatch(index, "up to 3 x i32, or for a gather [4 x <2 x i32>]"));
        }
        args.offset = this.b.vector(&offset.scalars);
    }
    texel(this, call, image, args)
}

/// From operand `first` on: dimension, flags, ordering, descriptor, coordinates, data, and perhaps a comparand.
fn atomic(this: &mut Importer, call: &Call, op: AtomicOp, first: usize) -> Result<Scalars> {
    let (image, mut args) = addressed(this, call, ImageKind::Atomic(op), first)?;
    let data = call.scalar(first + 5, if op.is_float() { Float } else { Any })?;
    let ty = this.b.ty(data);
    if ty.bits() < 32 {
        return Err(call.mismatch(first + 5, "32 or 64 bits wide"));
    }
    args.data = if op.is_float() { data } else { this.b.bits_of(data) };
    if op == AtomicOp::CompareSwap {
        args.compare = this.b.bits_of(call.scalar(first + 6, Exactly(ty))?);
    }
    let sync = Synchronization::new(call.constant(first + 2)?, Some(Scope::Device));
    let old = this.synchronized(sync, |this| this.b.image(image, this.b.ty(args.data), 1, args));
    Ok(one(this.b.bitcast(old, ty)))
}

fn query(this: &mut Importer, call: &Call, kind: ImageKind) -> Result<Scalars> {
    let (image, mut args) = header(this, call, kind, 0)?;
    let mut width = 1;
    if kind == ImageKind::QuerySize {
        (width, args.lod) = (image.dim.size_components(), this.dword(call, 3)?);
    }
    let answer = this.b.image(image, Type::I32, width, args);
    Ok(this.b.components(answer))
}
