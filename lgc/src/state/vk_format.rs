//! Vulkan's uncompressed formats, by number and by name.

use super::{DataFormat, NumFormat};

/// A `VkFormat` that a vertex attribute or a colour target may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VkFormat {
    pub number: u32,
    pub data_format: DataFormat,
    pub num_format: NumFormat,
    channels: &'static str,
    /// What follows the channels in its name.
    suffixes: [&'static str; 2],
}

const FIRST_EXTENSION_FORMAT: u32 = 1_000_000_000;

type Numbers = &'static [(&'static str, NumFormat)];

const BYTE: Numbers = &[
    ("UNORM", NumFormat::Unorm),
    ("SNORM", NumFormat::Snorm),
    ("USCALED", NumFormat::Uscaled),
    ("SSCALED", NumFormat::Sscaled),
    ("UINT", NumFormat::Uint),
    ("SINT", NumFormat::Sint),
    ("SRGB", NumFormat::Srgb),
];
const SHORT: Numbers = &[BYTE[0], BYTE[1], BYTE[2], BYTE[3], BYTE[4], BYTE[5], ("SFLOAT", NumFormat::Float)];
const PACKED: Numbers = BYTE.split_at(6).0;
const WIDE: Numbers = SHORT.split_at(4).1;
const UNORM: Numbers = &[BYTE[0]];
const UFLOAT: Numbers = &[("UFLOAT", NumFormat::Float)];

/// Formats that differ only in how they read numbers are numbered one after another, from the number given here.
type Family = (u32, &'static str, Numbers, &'static str, DataFormat);

/// In the order of their numbers.
#[rustfmt::skip]
const FAMILIES: &[Family] = {
    use DataFormat::*;
    &[
        (1, "R4G4", UNORM, "_PACK8", D4_4),
        (2, "R4G4B4A4", UNORM, "_PACK16", D4_4_4_4),
        (3, "B4G4R4A4", UNORM, "_PACK16", D4_4_4_4Bgra),
        (4, "R5G6B5", UNORM, "_PACK16", D5_6_5),
        (5, "B5G6R5", UNORM, "_PACK16", D5_6_5Bgr),
        (6, "R5G5B5A1", UNORM, "_PACK16", D5_6_5_1),
        (7, "B5G5R5A1", UNORM, "_PACK16", D5_6_5_1Bgra),
        (8, "A1R5G5B5", UNORM, "_PACK16", D1_5_6_5),
        (9, "R8", BYTE, "", D8),
        (16, "R8G8", BYTE, "", D8_8),
        (23, "R8G8B8", BYTE, "", D8_8_8),
        (30, "B8G8R8", BYTE, "", D8_8_8Bgr),
        (37, "R8G8B8A8", BYTE, "", D8_8_8_8),
        (44, "B8G8R8A8", BYTE, "", D8_8_8_8Bgra),
        (51, "A8B8G8R8", BYTE, "_PACK32", D8_8_8_8),
        (58, "A2R10G10B10", PACKED, "_PACK32", D2_10_10_10Bgra),
        (64, "A2B10G10R10", PACKED, "_PACK32", D2_10_10_10),
        (70, "R16", SHORT, "", D16),
        (77, "R16G16", SHORT, "", D16_16),
        (84, "R16G16B16", SHORT, "", DataFormat::D16_16_16),
        (91, "R16G16B16A16", SHORT, "", D16_16_16_16),
        (98, "R32", WIDE, "", D32),
        (101, "R32G32", WIDE, "", D32_32),
        (104, "R32G32B32", WIDE, "", D32_32_32),
        (107, "R32G32B32A32", WIDE, "", D32_32_32_32),
        (110, "R64", WIDE, "", D64),
        (113, "R64G64", WIDE, "", D64_64),
        (116, "R64G64B64", WIDE, "", D64_64_64),
        (119, "R64G64B64A64", WIDE, "", D64_64_64_64),
        (122, "B10G11R11", UFLOAT, "_PACK32", D10_11_11),
        (123, "E5B9G9R9", UFLOAT, "_PACK32", D5_9_9_9),
        // Drivers draw into depth and stencil images as if they were colour.
        (124, "D16", UNORM, "", D16),
        (126, "D32", &[SHORT[6]], "", D32),
        (127, "S8", &[BYTE[4]], "", D8),
        (128, "D16_UNORM_S8", &[("UINT", NumFormat::Unorm)], "", D16),
        (130, "D32_SFLOAT_S8", &[("UINT", NumFormat::Float)], "", D32),
        // These are exported as the formats that they are given here, and the hardware moves their channels.
        (FIRST_EXTENSION_FORMAT + 340_000, "A4R4G4B4", UNORM, "_PACK16", D4_4_4_4),
        (FIRST_EXTENSION_FORMAT + 340_001, "A4B4G4R4", UNORM, "_PACK16", D4_4_4_4),
        (FIRST_EXTENSION_FORMAT + 470_000, "A1B5G5R5", UNORM, "_PACK16", D1_5_6_5),
        (FIRST_EXTENSION_FORMAT + 470_001, "A8", UNORM, "", D8_8_8_8),
    ]
};

impl VkFormat {
    fn of_family(&(first, channels, numbers, packing, data_format): &Family) -> impl Iterator<Item = Self> + use<> {
        (first..).zip(numbers).map(move |(number, &(suffix, num_format))| Self {
            number,
            data_format,
            num_format,
            channels,
            suffixes: [suffix, packing],
        })
    }

    fn all() -> impl Iterator<Item = Self> {
        FAMILIES.iter().flat_map(Self::of_family)
    }

    pub fn from_number(number: u32) -> Option<Self> {
        let family = FAMILIES[..FAMILIES.partition_point(|&(first, ..)| first <= number)].last()?;
        Self::of_family(family).find(|format| format.number == number)
    }

    /// The name may leave out `VK_FORMAT_`, and may have the suffix of the extension that it came from.
    pub fn from_name(name: &str) -> Option<Self> {
        let name = name.strip_prefix("VK_FORMAT_").unwrap_or(name);
        let name = name.strip_suffix("_EXT").or(name.strip_suffix("_KHR")).unwrap_or(name);
        Self::all().find(|Self { channels, suffixes: [number, packing], .. }| {
            name.strip_prefix(channels).and_then(|rest| rest.strip_prefix('_')?.strip_prefix(number)) == Some(packing)
        })
    }

    /// Whether `data_format` says where each channel is, as a fetch needs it to.
    pub fn is_vertex_format(&self) -> bool {
        self.number < FIRST_EXTENSION_FORMAT
    }

    /// The first format with these channels and numbers.
    pub fn of(data_format: DataFormat, num_format: NumFormat) -> Option<Self> {
        Self::all().find(|format| (format.data_format, format.num_format) == (data_format, num_format))
    }
}

/// Without `VK_FORMAT_`.
impl std::fmt::Display for VkFormat {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}_{}{}", self.channels, self.suffixes[0], self.suffixes[1])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_numbers_are_vulkans() {
        let known = [
            (43, "R8G8B8A8_SRGB"),
            (69, "A2B10G10R10_SINT_PACK32"),
            (97, "R16G16B16A16_SFLOAT"),
            (106, "R32G32B32_SFLOAT"),
        ];
        for (number, name) in known {
            assert_eq!(VkFormat::from_number(number).unwrap().to_string(), name);
        }
        assert!(VkFormat::all().all(|format| VkFormat::from_name(&format!("VK_FORMAT_{format}")) == Some(format)));
        assert!(VkFormat::all().all(|format| VkFormat::from_number(format.number) == Some(format)));
        assert_eq!([VkFormat::from_number(0), VkFormat::from_name("R8_UNORM_PACK8")], [None; 2]);
    }
}
