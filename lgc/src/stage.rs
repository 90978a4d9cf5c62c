//! The stages that Vulkan has, and the ones that GFX9 has.

use std::fmt;
use std::ops::{Index, IndexMut};

/// A shader stage as the application sees it, in pipeline order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ApiStage {
    Vertex,
    TessControl,
    TessEval,
    Geometry,
    Fragment,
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum HwStage {
    Hs,
    Gs,
    Vs,
    Ps,
    Cs,
}

impl fmt::Display for HwStage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["hs", "gs", "vs", "ps", "cs"][*self as usize])
    }
}

/// One `T` for each API stage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct PerStage<T>(pub [T; 6]);

impl<T> PerStage<T> {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (ApiStage, &T)> {
        ApiStage::ALL.into_iter().zip(&self.0)
    }

    pub fn iter_mut(&mut self) -> impl DoubleEndedIterator<Item = (ApiStage, &mut T)> {
        ApiStage::ALL.into_iter().zip(&mut self.0)
    }
}

impl<T> Index<ApiStage> for PerStage<T> {
    type Output = T;
    fn index(&self, stage: ApiStage) -> &T {
        &self.0[stage as usize]
    }
}

impl<T> IndexMut<ApiStage> for PerStage<T> {
    fn index_mut(&mut self, stage: ApiStage) -> &mut T {
        &mut self.0[stage as usize]
    }
}
