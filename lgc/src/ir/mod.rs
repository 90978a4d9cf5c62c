//! The compiler's intermediate representation: scalar SSA in flat arenas.
//!
//! A [`Builder`] makes a [`Function`], folding constants and reusing equal values as it goes. A function never changes
//! afterwards: a pass reads one and builds the next with [`Builder::inline`].
//!
//! There are no pointer types. An address is a base and a byte offset (see [`Space`]), so a front end keeps a pointer
//! as a few integers. There are no calls either: front ends inline them.

mod aggregates;
mod build;
mod cfg;
mod finish;
mod function;
pub mod loops;
mod op;
mod operands;
pub mod parse;
mod place;
mod print;
mod promote_private;
mod shader;
mod types;
mod verify;

#[cfg(test)]
mod tests;

pub use aggregates::compact_aggregates;
pub use build::{Builder, OperandRoom, Variable, Varying};
pub use cfg::{AncestorSearch, Cfg, Dominators, Edges, Few, Graph, sort_key};
pub use function::{Block, Function, Inst, LoopHint, Terminator, Value};
pub use op::*;
pub use place::Place;
pub use promote_private::{Selection, promote_private};
pub use shader::{HwShader, PsInputs, Shader, VaryingName, XfbBuffer};
pub use types::{Denormals, FloatControls, FloatFlags, Rounding, Type};
pub use verify::{Phase, verify};

/// The most instructions that a shader may have once its calls are inlined. Front ends refuse more.
pub const MAX_INSTRUCTIONS: usize = 1 << 22;
