//! What a shader declares to the world outside it.

use crate::Bytes;
use crate::ir::{Binding, Shader, Type};
use crate::state::DescriptorKind;

/// What a front end makes of one entry point.
#[derive(Clone, Debug)]
pub struct Translated {
    pub shader: Shader,
    pub interface: Interface,
}

/// Enough to infer a pipeline's state, and to check that two stages fit together.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Interface {
    /// Every descriptor of the module, in the order of their declarations.
    pub resources: Vec<Resource>,
    pub push_constants: Bytes,
    /// Without the built-ins, as are `outputs`.
    pub inputs: Vec<InterfaceScalar>,
    pub outputs: Vec<InterfaceScalar>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resource {
    pub binding: Binding,
    pub kind: DescriptorKind,
    /// `None` for an array of unknown length.
    pub count: Option<u32>,
}

/// One scalar of an input or output. A 64-bit one covers the next component too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InterfaceScalar {
    pub location: u32,
    pub component: u32,
    pub ty: Type,
    pub signed: bool,
    pub per_patch: bool,
    /// Whether any code reads the input, or writes the output.
    pub used: bool,
}
