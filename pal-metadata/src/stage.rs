//! The stages that Vulkan has, and the ones that GFX9 has.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A shader stage as the application sees it, in pipeline order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum ApiStage {
    #[serde(rename = ".vertex")]
    Vertex,
    #[serde(rename = ".hull")]
    TessControl,
    #[serde(rename = ".domain")]
    TessEval,
    #[serde(rename = ".geometry")]
    Geometry,
    #[serde(rename = ".pixel")]
    Fragment,
    #[serde(rename = ".compute")]
    Compute,
}

impl ApiStage {
    pub const ALL: [Self; 6] =
        [Self::Vertex, Self::TessControl, Self::TessEval, Self::Geometry, Self::Fragment, Self::Compute];

    /// The short name that `.lgc` metadata uses.
    pub fn abbreviation(self) -> &'static str {
        ["VS", "TCS", "TES", "GS", "FS", "CS"][self as usize]
    }
}

impl fmt::Display for ApiStage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = ["vertex", "tessellation control", "tessellation evaluation", "geometry", "fragment", "compute"];
        f.pad(names[*self as usize])
    }
}

/// A stage as GFX9 runs it. `Hs` includes the merged LS, and `Gs` the merged ES.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum HwStage {
    #[serde(rename = ".hs")]
    Hs,
    #[serde(rename = ".gs")]
    Gs,
    #[serde(rename = ".vs")]
    Vs,
    #[serde(rename = ".ps")]
    Ps,
    #[serde(rename = ".cs")]
    Cs,
}

impl HwStage {
    pub const ALL: [Self; 5] = [Self::Hs, Self::Gs, Self::Vs, Self::Ps, Self::Cs];

    /// The symbol at which PAL starts the stage.
    pub const fn entry_point(self) -> &'static str {
        ["_amdgpu_hs_main", "_amdgpu_gs_main", "_amdgpu_vs_main", "_amdgpu_ps_main", "_amdgpu_cs_main"][self as usize]
    }

    /// The symbol of a stage that runs the vertex shader, while the linker has still to put a fetch shader before it.
    pub const fn fetchless_entry_point(self) -> &'static str {
        match self {
            Self::Hs => "_amdgpu_hs_main_fetchless",
            Self::Gs => "_amdgpu_gs_main_fetchless",
            _ => "_amdgpu_vs_main_fetchless",
        }
    }
}

impl fmt::Display for HwStage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["hs", "gs", "vs", "ps", "cs"][*self as usize])
    }
}
