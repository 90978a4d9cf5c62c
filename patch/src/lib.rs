//! Passes from API shaders to GFX9 hardware stages.

pub mod ops;
