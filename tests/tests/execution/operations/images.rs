//! Image loads, stores, atomics and queries.

use lgc::ir::Type::{self, *};
use lgc::state::DescriptorKind::{self, Resource, TexelBuffer};
use lgc9_sim::{Descriptor, Image, ImageInfo, ImageView, ViewType};

use super::kernel::{Kernel, LANES, OfLane, Operand, encode, from_bytes, noise, to_bytes, type_name};
use super::memory::{Atomic, operand};

pub const NON_UNIFORM_IMAGE: u32 = 8;

/// An image dimension, with a test image's shape.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dim {
    pub number: u32,
    pub view_type: ViewType,
    /// Width, height, and depth or layers.
    pub extent: [u32; 3],
    pub samples: u32,
}

const fn dim(number: u32, view_type: ViewType, extent: [u32; 3], samples: u32) -> Dim {
    Dim { number, view_type, extent, samples }
}

pub const D1: Dim = dim(0, ViewType::D1, [128, 1, 1], 1);
pub const D2: Dim = dim(1, ViewType::D2, [32, 16, 1], 1);
pub const D3: Dim = dim(2, ViewType::D3, [16, 8, 4], 1);
pub const CUBE: Dim = dim(3, ViewType::Cube, [16, 16, 6], 1);
pub const D1_ARRAY: Dim = dim(4, ViewType::D1Array, [64, 1, 3], 1);
pub const D2_ARRAY: Dim = dim(5, ViewType::D2Array, [16, 8, 3], 1);
const MULTISAMPLED: Dim = dim(6, ViewType::D2, [8, 4, 1], 4);
const MULTISAMPLED_ARRAY: Dim = dim(7, ViewType::D2Array, [4, 4, 3], 2);
pub const CUBE_ARRAY: Dim = dim(8, ViewType::Cube, [8, 8, 18], 1);
const DIMS: [Dim; 9] = [D1, D2, D3, CUBE, D1_ARRAY, D2_ARRAY, MULTISAMPLED, MULTISAMPLED_ARRAY, CUBE_ARRAY];

impl Dim {
    pub fn levels(self) -> u32 {
        if self.samples > 1 { 1 } else { 3 }
    }

    pub fn info(self, format: &str) -> ImageInfo {
        let Self { view_type, extent: [width, height, depth_or_layers], samples, .. } = self;
        ImageInfo {
            format: format.parse().unwrap(),
            view_type,
            width,
            height,
            depth_or_layers,
            mip_levels: self.levels(),
            samples,
        }
    }

    pub fn level_extent(self, level: u32) -> [u32; 3] {
        self.info("R8_UNORM").level_extent(level)
    }

    fn texels(self, level: u32) -> u32 {
        self.level_extent(level).iter().product::<u32>() * self.samples
    }

    /// The column, row, layer and sample of a level's texel, by its place in memory.
    fn texel(self, level: u32, index: u32) -> [u32; 4] {
        let ([width, height, _], pixel) = (self.level_extent(level), index / self.samples);
        [pixel % width, pixel / width % height, pixel / width / height, index % self.samples]
    }

    /// What a labelled image holds in a texel: its column, row and layer, and its level or sample.
    fn label(self, level: u32, index: u32) -> [u32; 4] {
        let [x, y, z, sample] = self.texel(level, index);
        [x, y, z, level + sample]
    }

    /// A texel for each lane; all differ if the level has enough.
    fn index_of_lane(self, level: u32, lane: u32) -> u32 {
        (lane * 37 + 5) % self.texels(level)
    }

    fn coordinates(self, k: &mut Kernel, level: impl Fn(u32) -> u32) -> Operand {
        k.numbers(I32, |lane| {
            let [x, y, z, sample] = self.texel(level(lane), self.index_of_lane(level(lane), lane));
            match self {
                D1 => vec![x],
                D2 => vec![x, y],
                D1_ARRAY => vec![x, z],
                MULTISAMPLED => vec![x, y, sample],
                MULTISAMPLED_ARRAY => vec![x, y, z, sample],
                CUBE_ARRAY => vec![x, y, z % 6, z / 6],
                _ => vec![x, y, z],
            }
        })
    }

    /// An image of `ty` channels, with `contents` for each level and texel.
    pub fn image(self, k: &mut Kernel, format: &str, ty: Type, contents: impl Fn(u32, u32) -> Vec<u64>) -> Image {
        let image = k.device.create_image(self.info(format)).unwrap();
        for level in 0..self.levels() {
            let bytes: Vec<u8> =
                (0..self.texels(level)).flat_map(|index| to_bytes(ty, &contents(level, index))).collect();
            k.device.bytes_mut(image.level(level).unwrap()).unwrap().copy_from_slice(&bytes);
        }
        image
    }

    /// An image whose texels tell where they are.
    pub fn labelled(self, k: &mut Kernel, ty: Type) -> Image {
        let format = if ty.is_float() { "R32G32B32A32_SFLOAT" } else { "R32G32B32A32_UINT" };
        let channel = if ty.is_float() { F32 } else { I32 };
        self.image(k, format, channel, |level, index| encode(channel, self.label(level, index)))
    }
}

pub fn bind(k: &mut Kernel, image: Image) -> Operand {
    k.descriptor(Resource, Descriptor::Image(image.view()))
}

/// Calls an operation in its sparse form, expects that all is resident, and gives the texel.
pub fn call_sparse(k: &mut Kernel, width: usize, operation: &str, arguments: &str) -> Operand {
    let pair = k.call_as(&format!("{{ {}, i32 }}", type_name(F32, width)), operation, arguments);
    let residency = k.inst(I32, 1, format!("extractvalue {pair}, 1"));
    k.expect(format!("residency of {operation}"), &residency, |_| vec![0]);
    k.inst(F32, width, format!("extractvalue {pair}, 0"))
}

#[test]
fn loads() {
    let mut k = Kernel::compute();
    for dim in DIMS {
        let (at_level_0, label) = (dim.coordinates(&mut k, |_| 0), |lane| dim.label(0, dim.index_of_lane(0, lane)));
        for ty in [F32, I32, F16, I16] {
            let image = dim.labelled(&mut k, ty);
            let arguments = format!("i32 {}, i32 0, {}, {at_level_0}", dim.number, bind(&mut k, image));
            let texel = k.call(ty, 4, "image.load", &arguments);
            k.expect_numbers(format!("{ty} from {dim:?}"), &texel, label);
            let texel = k.call(ty, 4, "image.load", &arguments);
            let some = k.inst(ty, 2, format!("shufflevector {texel}, {texel}, <2 x i32> <i32 3, i32 1>"));
            k.expect_numbers(format!("two of {ty} from {dim:?}"), &some, |lane| [label(lane)[3], label(lane)[1]]);
            if ty == F32 {
                let texel = call_sparse(&mut k, 4, "image.load", &arguments);
                k.expect_numbers(format!("sparse from {dim:?}"), &texel, label);
            }
        }
        if dim.levels() > 1 {
            let image = dim.labelled(&mut k, F32);
            let (image, at, level) =
                (bind(&mut k, image), dim.coordinates(&mut k, |lane| lane % 3), k.numbers(I32, |lane| [lane % 3]));
            let texel = k.call(F32, 4, "image.load", format!("i32 {}, i32 1, {image}, {at}, {level}", dim.number));
            k.expect_numbers(format!("a level of {dim:?}"), &texel, |lane| {
                dim.label(lane % 3, dim.index_of_lane(lane % 3, lane))
            });
        }
    }
    k.run();
}

#[test]
fn loads_through_an_fmask() {
    let mut k = Kernel::compute();
    for dim in [MULTISAMPLED, MULTISAMPLED_ARRAY] {
        let image = dim.labelled(&mut k, F32);
        let (image, at) = (bind(&mut k, image), dim.coordinates(&mut k, |_| 0));
        let sample = k.component(&at, at.width - 1);
        let fragment = |index: u32| noise(index, 4) as u32 % dim.samples;
        let entries = |pixel| {
            (0..dim.samples).map(|sample| u64::from(fragment(pixel * dim.samples + sample)) << (4 * sample)).sum()
        };
        // An fmask reads as an image of one integer channel.
        let fmask = Dim { samples: 1, ..dim }.image(&mut k, "R32_UINT", I32, |_, pixel| vec![entries(pixel)]);
        for (fmask, is_present) in [(Descriptor::Image(fmask.view()), true), (Descriptor::Null, false)] {
            let fmask = k.descriptor(Resource, fmask);
            let pixel = ["i32 0", "i32 1", "i32 2"][..at.width - 1].join(", ");
            let pixel =
                k.inst(I32, at.width - 1, format!("shufflevector {at}, {at}, <{} x i32> <{pixel}>", at.width - 1));
            let texel = k.call(
                F32,
                4,
                "image.load.with.fmask",
                format!("i32 {}, i32 0, {image}, {fmask}, {pixel}, {sample}", dim.number),
            );
            k.expect_numbers(format!("{dim:?}, fmask {is_present}"), &texel, |lane| {
                let index = dim.index_of_lane(0, lane);
                dim.label(0, if is_present { index - index % dim.samples + fragment(index) } else { index })
            });
        }
    }
    k.run();
}

#[test]
fn stores() {
    let mut k = Kernel::compute();
    let mut expected = Vec::new();
    let formats = [
        ("R32G32B32A32_SFLOAT", F32, 4),
        ("R16G16B16A16_SFLOAT", F16, 4),
        ("R16G16_UINT", I16, 2),
        ("R32_UINT", I32, 1),
        ("R32G32_UINT", I64, 1),
    ];
    for (dim, (format, ty, width)) in DIMS.into_iter().flat_map(|dim| formats.map(|format| (dim, format))) {
        // One format goes to a level other than the first.
        let level = u32::from(ty == I32 && dim.levels() > 1);
        let data = move |index| (0..width).map(|channel| operand(ty, index, channel)).collect::<Vec<_>>();
        let image = k.device.create_image(dim.info(format)).unwrap();
        let (descriptor, at) = (bind(&mut k, image), dim.coordinates(&mut k, |_| level));
        let texel = k.input(ty, |lane| data(dim.index_of_lane(level, lane)));
        let lod = if level == 0 { "" } else { ", i32 1" };
        k.effect("image.store", format!("{texel}, i32 {}, i32 0, {descriptor}, {at}{lod}", dim.number));
        let is_written = |index| (0..LANES).any(|lane| dim.index_of_lane(level, lane) == index);
        let texels = (0..dim.texels(level))
            .flat_map(|index| if is_written(index) { data(index) } else { vec![0; width as usize] });
        expected.push((format!("{format} to {dim:?}"), image.level(level).unwrap(), ty, texels.collect::<Vec<_>>()));
    }
    k.run_and(|device| {
        for (label, memory, ty, texels) in &expected {
            assert_eq!(&from_bytes(*ty, device.bytes(*memory).unwrap()), texels, "{label}");
        }
    });
}

fn check_atomics(k: &mut Kernel, label: &str, ty: Type, initial: impl Fn(u32) -> u64, dim: u32, place: &str) {
    let emit = |k: &mut Kernel, op: Atomic, data: &Operand| {
        k.call(ty, 1, "image.atomic", format!("i32 {}, i32 {dim}, i32 0, i32 2, {place}, {data}", op.number))
    };
    Atomic::check_all(k, label, ty, initial, emit, |k, data, comparand| {
        k.call(ty, 1, "image.atomic.compare.swap", format!("i32 {dim}, i32 0, i32 2, {place}, {data}, {comparand}"))
    });
}

const ATOMIC_FORMATS: [(&str, Type); 3] = [("R32_UINT", I32), ("R32_SFLOAT", F32), ("R32G32_UINT", I64)];

#[test]
fn atomics() {
    let mut k = Kernel::compute();
    for dim in DIMS {
        let at = dim.coordinates(&mut k, |_| 0);
        for (format, ty) in ATOMIC_FORMATS {
            let image = dim.image(&mut k, format, ty, |_, index| vec![operand(ty, index, 20)]);
            let place = format!("{}, {at}", bind(&mut k, image));
            check_atomics(
                &mut k,
                &format!("{dim:?}"),
                ty,
                |lane| operand(ty, dim.index_of_lane(0, lane), 20),
                dim.number,
                &place,
            );
        }
    }
    k.run();
}

#[test]
fn texel_buffers() {
    let mut k = Kernel::compute();
    let texel_buffer = |k: &mut Kernel, format: &str, bytes: &[u8]| {
        let buffer = k.device.create_buffer(bytes).unwrap();
        (buffer, k.descriptor(TexelBuffer, Descriptor::TexelBuffer(buffer, format.parse().unwrap())))
    };
    let (_, source) = texel_buffer(&mut k, "R8G8B8A8_USCALED", &(0..200).collect::<Vec<u8>>());
    let size = k.call(I32, 1, "image.query.size", format!("i32 0, i32 0, {source}, i32 0"));
    k.expect_numbers("size", &size, |_| [50]);
    let (arguments, texel) = (format!("i32 0, i32 0, {source}, i32 %lane"), |lane| {
        [0, 1, 2, 3].map(|at| if lane < 50 { 4 * lane + at } else { 0 })
    });
    for loaded in [
        k.call(F32, 4, "image.load", &arguments),
        k.call(F16, 4, "image.load", &arguments),
        call_sparse(&mut k, 4, "image.load", &arguments),
    ] {
        k.expect_numbers(format!("load of {}", loaded.ty), &loaded, texel);
    }
    let loaded = k.call(F32, 4, "image.load", &arguments);
    let blue = k.component(&loaded, 2);
    k.expect_numbers("one channel", &blue, |lane| [texel(lane)[2]]);

    for (format, ty) in ATOMIC_FORMATS {
        let initial: Vec<u64> = (0..LANES).map(|lane| operand(ty, lane, 20)).collect();
        let (_, descriptor) = texel_buffer(&mut k, format, &to_bytes(ty, &initial));
        check_atomics(
            &mut k,
            "texel buffer",
            ty,
            |lane| initial[lane as usize],
            0,
            &format!("{descriptor}, i32 %lane"),
        );
    }
    let (target, descriptor) = texel_buffer(&mut k, "R16G16_UINT", &[0; 4 * LANES as usize]);
    let data = k.numbers(I32, |lane| [2 * lane, 2 * lane + 1, 0, 0]);
    k.effect("image.store", format!("{data}, i32 0, i32 0, {descriptor}, i32 %lane"));
    k.run_and(|device| assert_eq!(from_bytes(I16, device.bytes(target).unwrap()), encode(I16, 0..2 * LANES)));
}

#[test]
fn wide_texels_and_null_descriptors() {
    let mut k = Kernel::compute();
    k.state.options.allow_null_descriptor = true;
    let image = D2.image(&mut k, "R32G32_UINT", I64, |_, index| vec![noise(index, 0)]);
    let (image, null, at) =
        (bind(&mut k, image), k.descriptor(Resource, Descriptor::Null), D2.coordinates(&mut k, |_| 0));
    let texel = k.call(I64, 4, "image.load", format!("i32 1, i32 0, {image}, {at}"));
    k.expect("64 bits", &texel, |lane| vec![noise(D2.index_of_lane(0, lane), 0), 0, 0, 1]);
    let of_null = [
        k.call(I64, 4, "image.load", format!("i32 1, i32 0, {null}, {at}")),
        k.call(I32, 3, "image.query.size", format!("i32 5, i32 0, {null}, i32 0")),
        k.call(I32, 1, "image.query.levels", format!("i32 1, i32 0, {null}")),
        k.call(I32, 1, "image.query.samples", format!("i32 6, i32 0, {null}")),
    ];
    for (index, result) in of_null.iter().enumerate() {
        k.expect(format!("null descriptor {index}"), result, |_| vec![0; result.width]);
    }
    k.run();
}

#[test]
fn queries_follow_the_view() {
    let mut k = Kernel::compute();
    for dim in DIMS {
        let image = k.device.create_image(dim.info("R8_UNORM")).unwrap();
        let base_level = u32::from(dim.levels() > 1);
        let base_layer = match dim {
            D1_ARRAY | D2_ARRAY | MULTISAMPLED_ARRAY => 1,
            CUBE_ARRAY => 6,
            _ => 0,
        };
        let view = k.descriptor(Resource, Descriptor::Image(ImageView { base_level, base_layer, ..image.view() }));
        let (place, lod) = (format!("i32 {}, i32 0, {view}", dim.number), |lane| lane % 2 * base_level);
        let size = |lane| {
            let [width, height, slices] = dim.level_extent(base_level + lod(lane));
            match dim {
                D1 => vec![width],
                D1_ARRAY => vec![width, slices - base_layer],
                D2 | CUBE | MULTISAMPLED => vec![width, height],
                CUBE_ARRAY => vec![width, height, (slices - base_layer) / 6],
                _ => vec![width, height, slices - base_layer],
            }
        };
        let level = k.numbers(I32, |lane| [lod(lane)]);
        let found = k.call(I32, size(0).len(), "image.query.size", format!("{place}, {level}"));
        k.expect_numbers(format!("size of {dim:?}"), &found, size);
        for (name, expected) in [("levels", dim.levels() - base_level), ("samples", dim.samples)] {
            let found = k.call(I32, 1, &format!("image.query.{name}"), &place);
            k.expect_numbers(format!("{name} of {dim:?}"), &found, |_| [expected]);
        }
    }
    k.run();
}

#[test]
fn arrays_of_descriptors() {
    let mut k = Kernel::compute();
    let images: Vec<_> =
        (0..5).map(|number| D1.image(&mut k, "R32_UINT", I32, |_, x| vec![(1000 * number + x).into()])).collect();
    let images_binding = k.bind(Resource, images.iter().map(|image| Descriptor::Image(image.view())));
    let buffers = images.iter().map(|image| Descriptor::TexelBuffer(image.memory(), image.info().format));
    let buffers_binding = k.bind(TexelBuffer, buffers);
    let kinds: [(DescriptorKind, u32); 2] = [(Resource, images_binding), (TexelBuffer, buffers_binding)];
    let choices: [(u32, OfLane); 2] = [(0, |_| 3), (NON_UNIFORM_IMAGE, |lane| lane % 5)];
    for ((kind, binding), (flags, chosen)) in kinds.into_iter().flat_map(|kind| choices.map(|choice| (kind, choice))) {
        let index = k.numbers(I32, |lane| [chosen(lane)]);
        let descriptor = k.descriptor_at(kind, binding, index);
        let texel = k.call(I32, 1, "image.load", format!("i32 0, i32 {flags}, {descriptor}, i32 %lane"));
        k.expect_numbers(format!("{kind:?} with flags {flags}"), &texel, |lane| [1000 * chosen(lane) + lane]);
    }
    k.run();
}
