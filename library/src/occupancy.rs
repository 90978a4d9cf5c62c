//! How many of a stage's waves a compute unit holds at once, and what keeps it from holding more.

use std::fmt;

use lgc::compute_unit::{LDS, LDS_GRANULE, SIMDS, groups_in_lds};
use lgc::ir::Builder;
use lgc::{Bytes, HwStage};
use lgc9_codegen::Resources;
use pal_metadata::Registers;
use pal_metadata::registers::{
    ComputeNumThreadX, ComputeNumThreadY, ComputeNumThreadZ, ComputePgmRsrc2, SpiShaderPgmRsrc2Gs, SpiShaderPgmRsrc2Hs,
    VgtGsOnchipCntl, VgtLsHsConfig,
};
use serde::{Serialize, Serializer};

/// Each group of more than one wave takes one of a compute unit's barriers.
const BARRIERS: u32 = 16;

/// A resource that waves share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Limiter {
    /// Vector registers.
    Vgprs,
    /// Scalar registers.
    Sgprs,
    /// The compute unit's shared memory.
    Lds,
    /// The hardware holds no more groups of this size, however little they use.
    Nothing,
}

/// A number of waves on a compute unit. It prints and serialises as the mean for one of its four SIMDs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ResidentWaves(pub u32);

/// Only whole groups are resident, so a SIMD's share may be a fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Occupancy {
    /// What fits.
    #[serde(rename = "occupancy")]
    pub waves: ResidentWaves,
    /// Of several that allow no more, the first.
    pub limited_by: Limiter,
    /// `None` if nothing limits it.
    pub next_occupancy: Option<NextOccupancy>,
}

/// The least that must be given up for more groups to fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct NextOccupancy {
    /// What would fit then.
    #[serde(rename = "occupancy")]
    pub waves: ResidentWaves,
    /// For each lane.
    pub fewer_vgprs: u32,
    /// For each wave.
    pub fewer_sgprs: u32,
    /// For each group.
    pub fewer_lds_bytes: u32,
}

impl ResidentWaves {
    /// The mean for a SIMD.
    pub fn per_simd(self) -> f64 {
        f64::from(self.0) / f64::from(SIMDS)
    }
}

impl fmt::Display for ResidentWaves {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.per_simd().fmt(f)
    }
}

impl Serialize for ResidentWaves {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.is_multiple_of(SIMDS) {
            true => serializer.serialize_u32(self.0 / SIMDS),
            false => serializer.serialize_f64(self.per_simd()),
        }
    }
}

pub(crate) fn workgroup_size(registers: &Registers) -> [u32; 3] {
    [
        registers.get::<ComputeNumThreadX>().num_thread_full(),
        registers.get::<ComputeNumThreadY>().num_thread_full(),
        registers.get::<ComputeNumThreadZ>().num_thread_full(),
    ]
}

/// The lanes of a full group, and the LDS that the hardware gives it in bytes.
fn group_of(stage: HwStage, registers: &Registers) -> (u32, u32) {
    let (lanes, lds_granules) = match stage {
        HwStage::Cs => {
            let lanes = workgroup_size(registers).into_iter().fold(1, u32::saturating_mul);
            (lanes, registers.get::<ComputePgmRsrc2>().lds_size())
        }
        HwStage::Hs => {
            let config: VgtLsHsConfig = registers.get();
            let lanes = config.num_patches() * config.hs_num_input_cp().max(config.hs_num_output_cp());
            (lanes, registers.get::<SpiShaderPgmRsrc2Hs>().lds_size())
        }
        HwStage::Gs => {
            let control: VgtGsOnchipCntl = registers.get();
            let lanes = control.es_verts_per_subgrp().max(control.gs_inst_prims_in_subgrp());
            (lanes, registers.get::<SpiShaderPgmRsrc2Gs>().lds_size())
        }
        HwStage::Vs | HwStage::Ps => (Builder::WAVE_SIZE, 0),
    };
    (lanes, (LDS_GRANULE * lds_granules).bytes().0)
}

impl Occupancy {
    /// `lds_bytes` is what the metadata says that a group uses.
    pub(crate) fn of(stage: HwStage, registers: &Registers, resources: Resources, lds_bytes: u32) -> Self {
        let (lanes, allocated_bytes) = group_of(stage, registers);
        let lds_bytes = if lds_bytes == 0 { allocated_bytes } else { lds_bytes };
        Self::of_groups(lanes.div_ceil(Builder::WAVE_SIZE).max(1), resources, lds_bytes)
    }

    fn of_groups(waves_per_group: u32, resources: Resources, lds_bytes: u32) -> Self {
        let used = Group { waves: waves_per_group, vgprs: resources.vgprs, sgprs: resources.sgprs, lds_bytes };
        let (limited_by, groups) = used.resident();
        let nothing = Group { vgprs: 0, sgprs: 0, lds_bytes: 0, ..used };
        let most = |used: u32, alone: &dyn Fn(u32) -> Group| {
            (0..=used.min(LDS.0)).rfind(|&amount| alone(amount).resident().1 > groups).unwrap_or(0)
        };
        let next_occupancy = (limited_by != Limiter::Nothing).then(|| {
            let smaller = Group {
                vgprs: most(used.vgprs, &|vgprs| Group { vgprs, ..nothing }),
                sgprs: most(used.sgprs, &|sgprs| Group { sgprs, ..nothing }),
                lds_bytes: most(used.lds_bytes, &|lds_bytes| Group { lds_bytes, ..nothing }),
                ..used
            };
            NextOccupancy {
                waves: ResidentWaves(smaller.resident().1 * waves_per_group),
                fewer_vgprs: used.vgprs - smaller.vgprs,
                fewer_sgprs: used.sgprs - smaller.sgprs,
                fewer_lds_bytes: used.lds_bytes - smaller.lds_bytes,
            }
        });
        Self { waves: ResidentWaves(groups * waves_per_group), limited_by, next_occupancy }
    }
}

/// What one group needs.
#[derive(Clone, Copy)]
struct Group {
    waves: u32,
    vgprs: u32,
    sgprs: u32,
    lds_bytes: u32,
}

impl Group {
    /// How many fit a compute unit, and why no more do.
    fn resident(self) -> (Limiter, u32) {
        let by_registers =
            |vgprs, sgprs| SIMDS * Resources { vgprs, sgprs, ..Resources::default() }.waves_per_simd() / self.waves;
        let by_lds = groups_in_lds(Bytes(self.lds_bytes));
        let by_barriers = if self.waves > 1 { BARRIERS } else { u32::MAX };
        let limits = [
            (Limiter::Nothing, by_registers(0, 0).min(by_barriers)),
            (Limiter::Vgprs, by_registers(self.vgprs, 0)),
            (Limiter::Sgprs, by_registers(0, self.sgprs)),
            (Limiter::Lds, by_lds.unwrap_or(u32::MAX)),
        ];
        limits.into_iter().min_by_key(|&(_, groups)| groups).unwrap_or((Limiter::Nothing, 0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn occupancy(waves_per_group: u32, vgprs: u32, sgprs: u32, lds_bytes: u32) -> Occupancy {
        Occupancy::of_groups(waves_per_group, Resources { vgprs, sgprs, ..Resources::default() }, lds_bytes)
    }

    #[test]
    fn the_scarcest_resource_decides() {
        for (found, waves, limiter) in [
            (occupancy(1, 24, 80, 0), 10.0, Limiter::Nothing),
            (occupancy(1, 5, 10, 32 << 10), 0.5, Limiter::Lds),
            (occupancy(4, 65, 10, 0), 3.0, Limiter::Vgprs),
            (occupancy(1, 8, 100, 0), 7.0, Limiter::Sgprs),
            (occupancy(2, 8, 10, 0), 8.0, Limiter::Nothing),
            (occupancy(16, 36, 10, 0), 4.0, Limiter::Vgprs),
        ] {
            assert_eq!((found.waves.per_simd(), found.limited_by), (waves, limiter));
        }
    }

    #[test]
    fn the_advice_gains_waves_and_no_less_does() {
        for step in 0..300 {
            let (group, vgprs, sgprs, lds) =
                (1 + step % 5, 1 + step * 37 % 128, 1 + step * 13 % 104, step * 997 % 40_000);
            let now = occupancy(group, vgprs, sgprs, lds);
            let Some(next) = now.next_occupancy else { continue };
            let (vgprs, sgprs, lds) = (vgprs - next.fewer_vgprs, sgprs - next.fewer_sgprs, lds - next.fewer_lds_bytes);
            assert!(occupancy(group, vgprs, sgprs, lds).waves == next.waves && next.waves > now.waves);
            let [v, s, l] = [next.fewer_vgprs, next.fewer_sgprs, next.fewer_lds_bytes].map(|fewer| fewer.min(1));
            assert_eq!(occupancy(group, vgprs + v, sgprs + s, lds + l).waves, now.waves);
        }
    }
}
