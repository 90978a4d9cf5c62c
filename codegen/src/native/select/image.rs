//! Image instructions.

use lgc::Result;
use lgc::ir::{Mimg, MimgKind, SampleVariant, Value};

use super::emit::Dwords;
use super::memory::atomic_step;
use super::{Selector, size_of};
use crate::native::address::cache_flags;
use crate::native::mir::{Bank, Detail, Flags, Inst, Operand};
use crate::native::opcode::*;

/// How far a variant is from the plain sample or gather.
fn variant_step(variant: SampleVariant) -> u16 {
    const STEPS: [(SampleVariant, u16); 7] = [
        (SampleVariant::CLAMP, 1),
        (SampleVariant::GRADIENTS, 2),
        (SampleVariant::LOD, 4),
        (SampleVariant::BIAS, 5),
        (SampleVariant::LOD_ZERO, 7),
        (SampleVariant::COMPARE, 8),
        (SampleVariant::OFFSET, 16),
    ];
    STEPS.iter().filter(|(suffix, _)| variant.contains(*suffix)).map(|(_, step)| step).sum()
}

impl Selector<'_> {
    pub(super) fn image(&mut self, value: Value, mimg: Mimg) -> Result<Operand> {
        let [image, sampler, data, comparand, ref address @ ..] = *self.function.operands(value) else {
            return Err(self.no_instruction(value));
        };
        let (op, samples) = match mimg.kind {
            MimgKind::Load { mip } => (IMAGE_LOAD.plus(mip.into()), false),
            MimgKind::Store { mip } => (IMAGE_STORE.plus(mip.into()), false),
            MimgKind::Atomic(op) => (IMAGE_ATOMIC_SWAP.plus(atomic_step(op)?), false),
            MimgKind::ResourceInfo => (IMAGE_GET_RESINFO, false),
            MimgKind::Sample(variant) => (IMAGE_SAMPLE.plus(variant_step(variant)), true),
            MimgKind::Gather(variant) => (IMAGE_GATHER4.plus(variant_step(variant)), true),
            MimgKind::Lod => (IMAGE_GET_LOD, true),
        };
        let texel = self.function.inst(data.present().unwrap_or(value));
        let flags = cache_flags(mimg.access)
            | Flags::UNORM.when(!samples)
            | Flags::ARRAY.when(mimg.dim.is_array() || mimg.dim.is_cube())
            | Flags::D16.when(texel.ty.bits() == 16)
            | Flags::INVARIANT.when(samples)
            | (Flags::CROSS_LANE | Flags::DERIVATIVES).when(mimg.kind.needs_whole_quad());
        let words: Dwords = address.iter().map(|&word| self.get(word)).collect();
        let mut inst =
            Inst::new(op, Operand::NONE, &[self.out.vgprs(&words)]).detail(Detail::Channels(mimg.channels)).with(flags);
        match mimg.kind {
            MimgKind::Store { .. } => {
                let dwords = self.dwords(data);
                inst.sources[Inst::DATA] = self.out.vgprs(&dwords);
            }
            MimgKind::Atomic(_) => {
                inst = self.with_atomic_data(Inst { flags: flags - Flags::GLC, ..inst }, value, [data, comparand]);
                inst.detail = Detail::Channels((1 << inst.sources[Inst::DATA].size()) - 1);
            }
            _ => {
                let result = self.out.value(Bank::Vector, size_of(texel.ty, texel.width) + u8::from(mimg.sparse));
                inst = self.with_result(inst, result, mimg.sparse);
            }
        }
        self.push_with_descriptors(inst, [image, if samples { sampler } else { Value::NONE }], data.is_some());
        Ok(inst.def())
    }
}
