//! A strict simulator of GFX9 that runs a pipeline ELF as PAL and the hardware would.
//!
//! The interface is a small Vulkan driver: make a [`Device`], put [`Buffer`]s and [`Image`]s in its memory, load a
//! [`Pipeline`], fill in [`Bindings`], then [`Device::dispatch`] or [`Device::draw`].

mod api;
mod device;
mod error;
mod format;
mod memory;
mod pipeline;

pub use api::*;
pub use device::{Device, Options, Trace};
pub use error::{Error, Fault, FaultKind, Result, Stage};
pub use format::{Channel, Component, Format, Numeric, Texel};
pub use pipeline::Pipeline;
