//! Every operation, with its operands in brackets. An optional operand that is absent is [`Value::NONE`].
//!
//! [`Value::NONE`]: super::Value::NONE

mod arithmetic;
mod hardware;
mod image;
mod interface;
mod memory;
mod subgroup;
mod symbol;

pub use arithmetic::{Binary, Compare, Convert, FloatClass, Ternary, Unary};
pub use hardware::{
    Attribute, BufferAccess, BufferFormat, Dpp, Export, ExportTarget, Message, Mimg, MimgKind, ParameterVertex,
    SampleVariant,
};
pub use image::{Image, ImageArgs, ImageDim, ImageFlags, ImageKind};
pub use interface::{BuiltIn, Interpolation, Io, Sampling, Slot};
pub use memory::{Access, AtomicOp, Binding, DataId, Memory, Ordering, PrivateSlot, Scope, Space};
pub use subgroup::{Axis, ScanKind, Subgroup};
pub use symbol::{NodeFact, Symbol};

use crate::state::DescriptorKind;

/// What an instruction does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    // Valid in every phase.
    /// The bits of a scalar, zero-extended.
    Const(u64),
    Undef,
    /// \[a value for each predecessor of the block, in their order\]. Scalars only.
    Phi,
    /// \[components\]: a wide value, for a memory or image operation.
    Vector,
    /// \[wide value\]: one component.
    Extract(u8),
    Unary(Unary),
    Binary(Binary),
    Ternary(Ternary),
    Compare(Compare),
    /// \[value\]: to the instruction's type.
    Convert(Convert),
    /// \[float\]: whether it is in one of the classes.
    IsClass(FloatClass),
    /// \[condition, if true, if false\]
    Select,
    /// The I32 address of a slot of private memory.
    PrivateBase(PrivateSlot),
    /// The I64 address of read-only data that ships with the code, aligned to 16 bytes.
    DataBase(DataId),
    /// \[base, offset\]: as many consecutive components as the instruction is wide.
    Load(Memory),
    /// \[base, offset, data\]
    Store(Memory),
    /// \[base, offset, data, optional comparand\]: the old value. It is relaxed: ordering comes from fences around it.
    Atomic(Memory, AtomicOp),
    Fence(Ordering, Scope),
    /// Waits for the workgroup's other waves. It orders no memory by itself.
    Barrier,
    /// \[condition\]: ends the invocation if true.
    Kill,
    /// \[condition\]: makes the invocation a helper if true.
    Demote,
    /// Whether the invocation is a helper now.
    IsHelper,
    /// False, which no pass may rely on. A branch on it keeps a block inside a loop.
    Never,
    /// An I64 counter: the device's constant-rate clock, or the shader engine's.
    Clock {
        realtime: bool,
    },
    /// \[sparse image operation\]: its I32 residency code, which is zero if every texel was resident.
    Residency,
    /// \[condition\]: an I64 with a bit for each active lane where it holds.
    Ballot,
    /// \[I64 mask\]: how many bits are set below this lane's.
    CountLanesBelow,
    /// \[value\]: the first active lane's. Any scalar type before patching, 32 bits after.
    ReadFirstLane,
    /// \[value, uniform lane\]. Any scalar type before patching, 32 bits after.
    ReadLane,
    /// \[value\]: combines the active lanes of each group of `cluster` lanes (a power of two up to 64) by `op`, which has
    /// an [identity](Binary::identity). Any scalar type before patching; I32, I64 and floats after, when
    /// only a reduction has clusters below 64.
    Scan {
        kind: ScanKind,
        op: Binary,
        cluster: u8,
    },

    // The dialect: only before patching.
    /// \[optional index, optional vertex, optional y offset\]: see [`Io`].
    Input(Io),
    /// \[optional index, optional vertex\]: a tessellation control shader's read of an output.
    ReadOutput(Io),
    /// \[optional index, optional vertex, value\]
    Output(Io),
    EmitVertex {
        stream: u8,
    },
    EndPrimitive {
        stream: u8,
    },
    /// \[array index\]: the four I32 of a buffer's descriptor, the base for [`Space::Buffer`].
    BufferDescriptor {
        binding: Binding,
        non_uniform: bool,
        written: bool,
    },
    /// The I64 address, in [`Space::Constant`], of the first element of a binding. Image operations take the words that
    /// are loaded from it; keep `index * stride` in the load's offset, so that patching can make it uniform.
    DescriptorBase(DescriptorKind, Binding),
    /// The I32 bytes from one element of a binding to the next.
    DescriptorStride(DescriptorKind, Binding),
    /// The I64 address of the push constants, in [`Space::Constant`].
    PushConstantsBase,
    /// \[buffer descriptor, offset\]: the I32 bytes of the buffer past the offset.
    BufferLength,
    /// The operands are [`ImageArgs`].
    Image(Image),
    /// \[F16 or F32\]
    Derivative {
        axis: Axis,
        fine: bool,
    },
    Subgroup(Subgroup),

    // The hardware: only after patching.
    /// The I32 that a scalar register holds when the wave starts.
    Sgpr(u8),
    /// The I32 that a vector register holds when the wave starts.
    Vgpr(u8),
    /// An I32 that the linker fills in.
    Relocation(Symbol),
    /// The high I32 of the program counter, which PAL's 32-bit pointers share.
    CodeAddressHigh,
    /// \[descriptor, optional index, optional vector offset, uniform offset\]
    BufferLoad(BufferAccess),
    /// \[descriptor, optional index, optional vector offset, uniform offset, data\]
    BufferStore(BufferAccess),
    /// \[descriptor, index, data, optional comparand\]: on a texel buffer.
    TexelAtomic(AtomicOp),
    /// \[image descriptor, optional sampler, optional data, optional comparand, each address word in hardware order\]
    Mimg(Mimg),
    /// \[i, j, primitive mask\]: an F32, or an F16 from the low or high half of a 16-bit attribute.
    Interpolate(Attribute),
    /// \[primitive mask\]: an attribute's raw I32.
    ReadParameter(Attribute, ParameterVertex),
    /// \[four 32-bit values, each optional\]. A compressed export has two, of two halves each.
    Export(Export),
    /// \[GS wave id\]
    SendMessage(Message),
    /// Waits until all of the wave's memory accesses have completed.
    WaitForMemory,
    /// \[I32\]: another lane's value. A source lane that is inactive gives zero.
    Dpp(Dpp),
    /// \[I32\]: `ds_swizzle_b32` with this pattern.
    Swizzle(u16),
    /// \[I32, I32 lane times four\]: `ds_bpermute_b32`.
    Permute,
    /// \[I32 for the other lanes, uniform I32, uniform lane\]
    WriteLane,
    /// \[32-bit value, or F16\]: the same value, which helper lanes must compute too, with all that it depends on.
    WholeQuad,
    /// Sets the wave's float mode, where merged shaders differ in it.
    SetFloatMode(super::FloatControls),
    /// \[I32 for s0, s1, ..., then I32 for v0, v1, ...\]: leaves values in registers for code that is linked after this
    /// function, which then falls off its end in place of ending the wave. Last in the only block that returns.
    PassOn {
        sgprs: u8,
    },

    /// A variable's value on entry to a block. It exists only inside a builder.
    #[doc(hidden)]
    Incoming(super::Variable),
}

/// How freely an instruction may be moved, merged and removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// It belongs to no block, and is available everywhere.
    Floating,
    /// Its result depends only on its operands.
    Pure,
    /// Its result depends on memory or on which lanes are active. It stays in place, but goes if nothing uses it.
    Reads,
    /// It stays even if nothing uses it.
    Writes,
}

impl Op {
    #[inline(always)]
    pub fn effect(&self) -> Effect {
        use Op::*;
        let of_read = |access: Access| match access {
            _ if access.contains(Access::VOLATILE) => Effect::Writes,
            _ if access.contains(Access::INVARIANT) => Effect::Pure,
            _ => Effect::Reads,
        };
        match *self {
            Const(_) | Undef | PrivateBase(_) | DataBase(_) | Sgpr(_) | Vgpr(_) | Relocation(_) => Effect::Floating,
            Vector | Extract(_) | Unary(_) | Binary(_) | Ternary(_) | Compare(_) | Convert(_) | IsClass(_) | Select
            | Residency | CountLanesBelow | DescriptorBase(..) | DescriptorStride(..) | PushConstantsBase
            | BufferLength | CodeAddressHigh | Interpolate(_) | ReadParameter(..) => Effect::Pure,
            // Interpolation away from the pixel's own positions takes derivatives.
            Input(io) if matches!(io.sampling, Sampling::AtOffset | Sampling::AtSample) => Effect::Reads,
            Input(_) | BufferDescriptor { .. } => Effect::Pure,
            Load(memory) => of_read(memory.access),
            BufferLoad(buffer) => of_read(buffer.access),
            Image(image) if matches!(image.kind, ImageKind::Store | ImageKind::Atomic(_)) => Effect::Writes,
            Image(image) if image.flags.contains(ImageFlags::VOLATILE) => Effect::Writes,
            Mimg(mimg) if matches!(mimg.kind, MimgKind::Store { .. } | MimgKind::Atomic(_)) => Effect::Writes,
            Mimg(mimg) => of_read(mimg.access).max(Effect::Reads),
            Phi
            | Incoming(_)
            | Image(_)
            | IsHelper
            | Never
            | Ballot
            | ReadFirstLane
            | ReadLane
            | Scan { .. }
            | ReadOutput(_)
            | Derivative { .. }
            | Subgroup(_)
            | Dpp(_)
            | Swizzle(_)
            | Permute
            | WriteLane
            | WholeQuad => Effect::Reads,
            Store(_)
            | Atomic(..)
            | Fence(..)
            | Barrier
            | Kill
            | Demote
            | Clock { .. }
            | Output(_)
            | EmitVertex { .. }
            | EndPrimitive { .. }
            | BufferStore(_)
            | TexelAtomic(_)
            | Export(_)
            | SendMessage(_)
            | WaitForMemory
            | SetFloatMode(_)
            | PassOn { .. } => Effect::Writes,
        }
    }

    /// Whether it does more than compute a value from other values: it has to do with memory, an interface or the wave.
    #[inline]
    pub fn is_action(&self) -> bool {
        use Op::*;
        let computes = matches!(self, Const(_) | Undef | Phi | Vector | Extract(_) | Select)
            || matches!(self, Unary(_) | Binary(_) | Ternary(_) | Compare(_) | Convert(_) | IsClass(_));
        !computes
    }

    /// Whether a shader can tell which lanes run the operation together, or that it runs before a loop's next trip. The
    /// release of a lock is such.
    pub fn is_convergent(&self) -> bool {
        use Op::*;
        let is_seen_at_once = |access: Access| access.intersects(Access::COHERENT | Access::VOLATILE);
        match *self {
            Ballot
            | ReadFirstLane
            | ReadLane
            | Scan { .. }
            | Subgroup(_)
            | Dpp(_)
            | Swizzle(_)
            | Permute
            | WriteLane => true,
            Atomic(..) | TexelAtomic(_) | Fence(..) => true,
            Image(image) => matches!(image.kind, ImageKind::Atomic(_)),
            Mimg(mimg) => matches!(mimg.kind, MimgKind::Atomic(_)),
            Store(memory) => is_seen_at_once(memory.access),
            _ => false,
        }
    }

    /// Whether patching must replace the operation.
    pub fn is_dialect(&self) -> bool {
        use Op::*;
        matches!(
            self,
            Input(_)
                | ReadOutput(_)
                | Output(_)
                | EmitVertex { .. }
                | EndPrimitive { .. }
                | BufferDescriptor { .. }
                | DescriptorBase(..)
                | DescriptorStride(..)
                | PushConstantsBase
                | BufferLength
                | Image(_)
                | Derivative { .. }
                | Subgroup(_)
        )
    }

    /// Whether only patching may create the operation.
    pub fn is_hardware(&self) -> bool {
        use Op::*;
        matches!(
            self,
            Sgpr(_)
                | Vgpr(_)
                | Relocation(_)
                | CodeAddressHigh
                | BufferLoad(_)
                | BufferStore(_)
                | TexelAtomic(_)
                | Mimg(_)
                | Interpolate(_)
                | ReadParameter(..)
                | Export(_)
                | SendMessage(_)
                | WaitForMemory
                | Dpp(_)
                | Swizzle(_)
                | Permute
                | WriteLane
                | WholeQuad
                | SetFloatMode(_)
                | PassOn { .. }
        )
    }
}
