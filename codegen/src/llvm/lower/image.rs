//! Image instructions. LLVM puts a waterfall loop around each one whose descriptors differ between lanes.

use lgc::Result;
use lgc::ir::{Access, ImageDim, Inst, Mimg, MimgKind, Op, SampleVariant, Type, Value};
use smallvec::{SmallVec, smallvec};

use super::buffer::{atomic_name, cache_policy};
use super::{Arguments, Lowering, unexpected};
use crate::llvm::sys::{Ty, Val};

/// In the order that an intrinsic's name has them.
const SUFFIXES: [(SampleVariant, &str); 7] = [
    (SampleVariant::COMPARE, ".c"),
    (SampleVariant::GRADIENTS, ".d"),
    (SampleVariant::BIAS, ".b"),
    (SampleVariant::LOD, ".l"),
    (SampleVariant::LOD_ZERO, ".lz"),
    (SampleVariant::CLAMP, ".cl"),
    (SampleVariant::OFFSET, ".o"),
];

impl Lowering<'_> {
    pub(super) fn image(
        &self,
        mimg: Mimg,
        inst: &Inst,
        descriptors: [Value; 2],
        data: [Value; 2],
        address: &[Value],
    ) -> Result<Val> {
        let m = self.m;
        let (int, float) = (m.ty(Type::I32), m.ty(Type::F32));
        let channels = m.u32(mimg.channels);
        // The first overloaded type is that of the result, or of what a store writes.
        let (mut arguments, texel, result): (Arguments, _, _) = match mimg.kind {
            MimgKind::Atomic(_) => (self.present(data).collect(), self.type_of(inst), self.type_of(inst)),
            MimgKind::Store { .. } => {
                let texel = self.float_type_of(self.function.inst(data[0]));
                (smallvec![m.bitcast(self.data(data[0]), texel), channels], texel, m.ty(Type::Void))
            }
            _ => {
                self.pin_if_volatile(mimg.access);
                let texel = self.float_type_of(inst);
                let result = if mimg.sparse { m.structure(&[texel, int]) } else { texel };
                (smallvec![channels], result, result)
            }
        };

        let variant = match mimg.kind {
            MimgKind::Sample(variant) | MimgKind::Gather(variant) => variant,
            _ => SampleVariant::empty(),
        };
        let has_sampler = matches!(mimg.kind, MimgKind::Sample(_) | MimgKind::Gather(_) | MimgKind::Lod);
        let coordinate = if has_sampler { float } else { int };
        for (index, &word) in address.iter().enumerate() {
            let is_offset = index == 0 && variant.contains(SampleVariant::OFFSET);
            arguments.push(m.bitcast(self.get(word), if is_offset { int } else { coordinate }));
        }
        let mut overloads: SmallVec<[Ty; 6]> = smallvec![texel];
        if variant.intersects(SampleVariant::BIAS | SampleVariant::GRADIENTS) {
            overloads.push(float);
        }
        overloads.push(coordinate);
        for descriptor in self.present(descriptors) {
            overloads.push(descriptor.ty());
            arguments.push(descriptor);
        }
        if has_sampler {
            // The sampler says whether coordinates are normalised.
            arguments.push(m.bool(false));
        }
        // On an atomic, `glc` means that the old value is wanted, which LLVM works out.
        let access = if matches!(mimg.kind, MimgKind::Atomic(_)) { Access::empty() } else { mimg.access };
        arguments.extend([m.u32(mimg.sparse), m.u32(cache_policy(access))]);

        let call = m.intrinsic(&name(mimg, variant)?, &overloads, result, &arguments);
        self.with_hints(call, access & Access::INVARIANT);
        Ok(if mimg.sparse { call } else { m.bitcast(call, self.type_of(inst)) })
    }
}

fn name(mimg: Mimg, variant: SampleVariant) -> Result<String> {
    let (verb, detail) = match mimg.kind {
        MimgKind::Load { mip } => ("load", if mip { ".mip" } else { "" }),
        MimgKind::Store { mip } => ("store", if mip { ".mip" } else { "" }),
        MimgKind::Atomic(op) => ("atomic.", atomic_name(op)?),
        MimgKind::Sample(_) => ("sample", ""),
        MimgKind::Gather(_) => ("gather4", ""),
        MimgKind::ResourceInfo => ("getresinfo", ""),
        MimgKind::Lod => ("getlod", ""),
    };
    let suffixes: String = SUFFIXES.iter().filter(|(bit, _)| variant.contains(*bit)).map(|(_, text)| *text).collect();
    let dim = match mimg.dim {
        ImageDim::D1 => "1d",
        ImageDim::D2 => "2d",
        ImageDim::D3 => "3d",
        ImageDim::Cube => "cube",
        ImageDim::D1Array => "1darray",
        ImageDim::D2Array => "2darray",
        ImageDim::D2Multisampled => "2dmsaa",
        ImageDim::D2ArrayMultisampled => "2darraymsaa",
        ImageDim::CubeArray | ImageDim::Buffer => return Err(unexpected(Op::Mimg(mimg))),
    };
    Ok(format!("amdgcn.image.{verb}{detail}{suffixes}.{dim}"))
}
