//! What a user data register's value in the note asks PAL to load into that user SGPR.

/// The source of one user SGPR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UserDataMapping {
    /// This dword of the application's root table.
    Entry(u32),
    /// The low half of the address of PAL's table of ring descriptors.
    GlobalTable,
    PerShaderTable,
    /// The low half of the address of the root table in memory.
    SpillTable,
    BaseVertex,
    BaseInstance,
    DrawIndex,
    /// The address of the dispatch's three group counts. It fills the next SGPR too.
    Workgroup,
    EsGsLdsSize,
    ViewId,
    StreamOutTable,
    PerShaderPerfData,
    VertexBufferTable,
    /// Unlinked only: the root entry that will point to this descriptor set's table.
    DescriptorSet(u8),
    /// Unlinked only: the root entry that will hold this dword of the push constants.
    PushConstant(u8),
    /// Any other value, such as [`Self::SAMPLE_INFO`].
    Unknown(u32),
}

const FIRST_SPECIAL: u32 = 0x1000_0000;
const FIRST_DESCRIPTOR_SET: u32 = 0x8000_0000;
const FIRST_PUSH_CONSTANT: u32 = 0x8000_0100;

impl UserDataMapping {
    /// PAL can load the root entries below this into user SGPRs.
    pub const MAPPABLE_ENTRIES: u32 = 128;

    /// The draw's number of samples in the low half, and in the high half their first entry in PAL's table of positions.
    pub const SAMPLE_INFO: Self = Self::Unknown(FIRST_SPECIAL + 0x18);

    /// The value that the note holds.
    pub const fn bits(self) -> u32 {
        match self {
            Self::Entry(bits) | Self::Unknown(bits) => bits,
            Self::GlobalTable => FIRST_SPECIAL,
            Self::PerShaderTable => FIRST_SPECIAL + 0x1,
            Self::SpillTable => FIRST_SPECIAL + 0x2,
            Self::BaseVertex => FIRST_SPECIAL + 0x3,
            Self::BaseInstance => FIRST_SPECIAL + 0x4,
            Self::DrawIndex => FIRST_SPECIAL + 0x5,
            Self::Workgroup => FIRST_SPECIAL + 0x6,
            Self::EsGsLdsSize => FIRST_SPECIAL + 0xa,
            Self::ViewId => FIRST_SPECIAL + 0xb,
            Self::StreamOutTable => FIRST_SPECIAL + 0xc,
            Self::PerShaderPerfData => FIRST_SPECIAL + 0xd,
            Self::VertexBufferTable => FIRST_SPECIAL + 0xf,
            Self::DescriptorSet(set) => FIRST_DESCRIPTOR_SET + set as u32,
            Self::PushConstant(dword) => FIRST_PUSH_CONSTANT + dword as u32,
        }
    }

    pub fn from_bits(bits: u32) -> Self {
        if bits < FIRST_SPECIAL {
            return Self::Entry(bits);
        }
        const FIXED: [UserDataMapping; 12] = [
            UserDataMapping::GlobalTable,
            UserDataMapping::PerShaderTable,
            UserDataMapping::SpillTable,
            UserDataMapping::BaseVertex,
            UserDataMapping::BaseInstance,
            UserDataMapping::DrawIndex,
            UserDataMapping::Workgroup,
            UserDataMapping::EsGsLdsSize,
            UserDataMapping::ViewId,
            UserDataMapping::StreamOutTable,
            UserDataMapping::PerShaderPerfData,
            UserDataMapping::VertexBufferTable,
        ];
        let numbered = [Self::DescriptorSet(bits as u8), Self::PushConstant(bits as u8)];
        let is_it = |mapping: &&Self| mapping.bits() == bits;
        FIXED.iter().find(is_it).or_else(|| numbered.iter().find(is_it)).copied().unwrap_or(Self::Unknown(bits))
    }
}
