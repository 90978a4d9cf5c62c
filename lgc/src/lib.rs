//! The IR, the pipeline state and the .lgc reader.

pub mod compute_unit;
pub mod debug;
mod error;
pub mod interface;
pub mod ir;
pub mod math;
pub mod passes;
#[cfg(feature = "llvm")]
pub mod reader;
mod stage;
pub mod state;
mod units;

pub use error::{Error, ErrorKind, Result};
pub use stage::{ApiStage, HwStage, PerStage};
pub use units::{Bytes, Dwords};
