//! The registers that every hardware stage has, each at its own offset.

use std::ops::Range;

use super::*;
use crate::{HwStage, UserDataMapping};

bit_fields! {
    /// The fields that are the same in every stage's `PGM_RSRC1`. The other bits are kept.
    PgmRsrc1 { vgprs: 0..=5, sgprs: 6..=9, float_mode: 12..=19, dx10_clamp: 21, ieee_mode: 23 }
}

bit_fields! {
    /// The fields that are the same in every stage's `PGM_RSRC2`. The other bits are kept.
    PgmRsrc2 { scratch_en: 0, user_sgpr: 1..=5, trap_present: 6 }
}

impl HwStage {
    pub const fn rsrc1_offset(self) -> u32 {
        match self {
            Self::Hs => SpiShaderPgmRsrc1Hs::OFFSET,
            Self::Gs => SpiShaderPgmRsrc1Gs::OFFSET,
            Self::Vs => SpiShaderPgmRsrc1Vs::OFFSET,
            Self::Ps => SpiShaderPgmRsrc1Ps::OFFSET,
            Self::Cs => ComputePgmRsrc1::OFFSET,
        }
    }

    pub const fn rsrc2_offset(self) -> u32 {
        self.rsrc1_offset() + 1
    }

    /// The offsets of the user data registers. A merged stage uses those of its first half.
    pub const fn user_data_offsets(self) -> Range<u32> {
        const fn offsets<R: Register>() -> Range<u32> {
            R::OFFSET..R::OFFSET + R::COUNT
        }
        match self {
            Self::Hs => offsets::<SpiShaderUserDataLs>(),
            Self::Gs => offsets::<SpiShaderUserDataEs>(),
            Self::Vs => offsets::<SpiShaderUserDataVs>(),
            Self::Ps => offsets::<SpiShaderUserDataPs>(),
            Self::Cs => offsets::<ComputeUserData>(),
        }
    }
}

impl Registers {
    pub fn rsrc1(&self, stage: HwStage) -> PgmRsrc1 {
        self.bits(stage.rsrc1_offset()).into()
    }

    pub fn set_rsrc1(&mut self, stage: HwStage, value: PgmRsrc1) {
        self.0.insert(stage.rsrc1_offset(), value.0);
    }

    pub fn rsrc2(&self, stage: HwStage) -> PgmRsrc2 {
        self.bits(stage.rsrc2_offset()).into()
    }

    pub fn set_rsrc2(&mut self, stage: HwStage, value: PgmRsrc2) {
        self.0.insert(stage.rsrc2_offset(), value.0);
    }

    /// How many user SGPRs a wave starts with. Graphics stages keep the count's sixth bit in a field of its own.
    pub fn user_sgpr_count(&self, stage: HwStage) -> u32 {
        let rsrc2 = self.rsrc2(stage);
        let top_bit = stage != HwStage::Cs && SpiShaderPgmRsrc2Ps(rsrc2.0).user_sgpr_msb();
        u32::from(top_bit) << 5 | rsrc2.user_sgpr()
    }

    pub fn set_user_sgpr_count(&mut self, stage: HwStage, count: u32) {
        let mut rsrc2 = self.rsrc2(stage).with_user_sgpr(count & PgmRsrc2::USER_SGPR_MAX);
        if stage != HwStage::Cs {
            rsrc2.0 = SpiShaderPgmRsrc2Ps(rsrc2.0).with_user_sgpr_msb(count > PgmRsrc2::USER_SGPR_MAX).0;
        }
        self.set_rsrc2(stage, rsrc2);
    }

    /// What PAL loads into a stage's user SGPR, counted from the first user SGPR.
    pub fn user_data(&self, stage: HwStage, index: u32) -> Option<UserDataMapping> {
        let offset = stage.user_data_offsets().nth(index as usize)?;
        self.0.get(&offset).copied().map(UserDataMapping::from_bits)
    }

    pub fn set_user_data(&mut self, stage: HwStage, index: u32, mapping: UserDataMapping) {
        let offsets = stage.user_data_offsets();
        debug_assert!((index as usize) < offsets.len(), "{stage} has no user SGPR {index}");
        self.0.insert(offsets.start + index, mapping.bits());
    }
}

pub(crate) fn is_user_data(offset: u32) -> bool {
    HwStage::ALL.iter().any(|stage| stage.user_data_offsets().contains(&offset))
}

pub(super) fn merge(offset: u32, ours: u32, theirs: u32) -> u32 {
    if is_user_data(offset) {
        ours
    } else if HwStage::ALL.iter().any(|stage| stage.rsrc1_offset() == offset) {
        let (a, b) = (PgmRsrc1(ours), PgmRsrc1(theirs));
        PgmRsrc1(ours | theirs).with_vgprs(a.vgprs().max(b.vgprs())).with_sgprs(a.sgprs().max(b.sgprs())).0
    } else {
        ours | theirs
    }
}
