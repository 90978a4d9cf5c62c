//! Loads, stores and atomics, which address texels by integers.

use lgc::ApiStage;
use lgc::ir::{
    AtomicOp, Binary, BufferAccess, BufferFormat, Builder, Compare, ImageArgs, ImageDim, ImageFlags, MimgKind, Op,
    Ternary, Type, Value,
};

use super::{Lowered, Operation, Words, channel_mask, descriptor};
use crate::ops::memory::compare_swap_loop;

pub const CUBE_FACES: u32 = 6;
/// An fmask texel has this many bits for each sample.
const FMASK_SAMPLE_BITS: u32 = 4;
/// The low bits of a sample's entry name its fragment. The top one means that it has none, and then any will do.
const FMASK_FRAGMENT_BITS: u32 = 3;

impl Operation {
    pub(super) fn load(&self, b: &mut Builder) -> Lowered {
        if self.ty == Type::I64 {
            return self.load_64_bit(b);
        }
        if self.dim == ImageDim::Buffer {
            let width = self.used.max(1).ilog2() as usize + 1;
            let access = BufferAccess { sparse: self.is_sparse(), ..self.buffer_access() };
            let operands = [self.args.image, self.args.coordinates, Value::NONE, b.u32(0)];
            let loaded = b.push_wide(Op::BufferLoad(access), self.ty, width, &operands);
            return self.spread(b, loaded, channel_mask(width));
        }
        let (mut address, mip) = self.texel_address(b);
        if self.args.fmask.is_some()
            && self.dim.is_multisampled()
            && let Some((sample, pixel)) = address.split_last_mut()
        {
            *sample = self.fragment_of_sample(b, pixel, *sample);
        }
        self.read_used(b, MimgKind::Load { mip }, &address)
    }

    /// The hardware sees a 64-bit texel as two 32-bit channels, so the channels that it lacks are filled in here.
    fn load_64_bit(&self, b: &mut Builder) -> Lowered {
        let halves = Self { ty: Type::I32, width: 2, used: 0b11, ..*self }.load(b);
        let dwords = b.components(halves.value);
        let (zero, one) = (b.constant(Type::I64, 0), b.constant(Type::I64, 1));
        let texel = [b.concat(dwords[0], dwords[1]), zero, zero, self.zero_if_null(b, one)];
        Lowered { value: b.vector(&texel[..self.width.min(4)]), ..halves }
    }

    /// A compressed multisampled image stores each distinct colour once, and its fmask tells which a sample has.
    fn fragment_of_sample(&self, b: &mut Builder, pixel: &[Value], sample: Value) -> Value {
        let fmask = Self {
            dim: if self.dim.is_array() { ImageDim::D2Array } else { ImageDim::D2 },
            flags: self.flags - ImageFlags::SPARSE,
            args: ImageArgs { image: self.args.fmask, ..ImageArgs::default() },
            ty: Type::I32,
            ..*self
        };
        let entries = fmask.mimg(b, MimgKind::Load { mip: false }, 1, [Value::NONE; 2], pixel);
        let (position, bits) = (b.imul_imm(sample, FMASK_SAMPLE_BITS), b.u32(FMASK_FRAGMENT_BITS));
        let fragment = b.ternary(Ternary::UBitField, entries, position, bits);
        let format = descriptor::DATA_FORMAT.read(b, self.args.fmask);
        let has_fmask = b.compare_imm(Compare::Ne, format, 0);
        b.select(has_fmask, fragment, sample)
    }

    pub(super) fn store(&self, b: &mut Builder) -> Value {
        let mut data = self.args.data;
        if b.ty(data) == Type::I64 {
            let first = b.extract(data, 0);
            let halves = b.split(first);
            data = b.vector(&halves);
        }
        if self.dim == ImageDim::Buffer {
            let operands = [self.args.image, self.args.coordinates, Value::NONE, b.u32(0), data];
            b.effect(Op::BufferStore(self.buffer_access()), &operands);
        } else {
            let (address, mip) = self.texel_address(b);
            self.mimg(b, MimgKind::Store { mip }, channel_mask(b.width(data)), [data, Value::NONE], &address);
        }
        Value::NONE
    }

    pub(super) fn atomic(&self, b: &mut Builder, op: AtomicOp, stage: ApiStage) -> Value {
        let (address, _) = Self { args: ImageArgs { lod: Value::NONE, ..self.args }, ..*self }.texel_address(b);
        let emit = |b: &mut Builder, op, data, comparand| {
            if self.dim == ImageDim::Buffer {
                b.push(Op::TexelAtomic(op), b.ty(data), &[self.args.image, self.args.coordinates, data, comparand])
            } else {
                self.mimg(b, MimgKind::Atomic(op), 1, [data, comparand], &address)
            }
        };
        if op.is_float() {
            compare_swap_loop(b, op, self.args.data, stage, |b, new, expected| {
                emit(b, AtomicOp::CompareSwap, new, expected)
            })
        } else {
            emit(b, op, self.args.data, self.args.compare)
        }
    }

    fn buffer_access(&self) -> BufferAccess {
        BufferAccess::new(BufferFormat::Descriptor, self.access())
    }

    /// The address words, and whether the last is a mip level.
    fn texel_address(&self, b: &mut Builder) -> (Words, bool) {
        let mut address = b.components(self.args.coordinates);
        if self.is_1d() {
            address.insert(1, b.u32(0));
        }
        if let (ImageDim::CubeArray, &[x, y, face, cube]) = (self.dim, &address[..]) {
            address = Words::from_slice(&[x, y, cube_layer(b, face, cube)]);
        }
        let lod = self.args.lod.present().filter(|&lod| b.as_constant(lod) != Some(0) && !self.dim.is_multisampled());
        address.extend(lod);
        (address, lod.is_some())
    }
}

/// The layer that holds a face of a cube. SPIR-V gives just that, which front ends divide into the two.
fn cube_layer(b: &mut Builder, face: Value, cube: Value) -> Value {
    let is_divided = (b.op(face), b.op(cube)) == (Op::Binary(Binary::URem), Op::Binary(Binary::UDiv));
    if let &[layer, divisor] = b.operands(face)
        && is_divided
        && b.operands(cube) == [layer, divisor]
        && b.as_constant(divisor) == Some(CUBE_FACES.into())
    {
        return layer;
    }
    let first_face = b.imul_imm(cube, CUBE_FACES);
    b.iadd(first_face, face)
}
