//! Samples and gathers. Most read an image whose texels tell where they are, through a sampler that does not blend.

use lgc::ApiStage;
use lgc::ir::Type::*;
use lgc::state::DescriptorKind;
use lgc9_sim::{CompareOp, Descriptor, Sampler};

use super::images::{CUBE, CUBE_ARRAY, D1, D1_ARRAY, D2, D2_ARRAY, D3, Dim, NON_UNIFORM_IMAGE, bind, call_sparse};
use super::kernel::{Kernel, Operand, SIDE, encode, noise};

const DIMS: [Dim; 7] = [D1, D2, D3, CUBE, D1_ARRAY, D2_ARRAY, CUBE_ARRAY];

// The bits that say which operands follow, in their order.
const COORDINATES: u32 = 1;
const PROJECTION: u32 = 1 << 1;
const COMPONENT: u32 = 1 << 2;
const GRADIENTS: u32 = 3 << 3;
const LOD: u32 = 1 << 5;
const BIAS: u32 = 1 << 6;
const CLAMP: u32 = 1 << 7;
const OFFSET: u32 = 1 << 8;
const COMPARE: u32 = 1 << 9;

/// The direction that meets a face at `s` and `t`, which run from -1 to 1.
fn direction(face: u32, s: f64, t: f64) -> [f64; 3] {
    [[1.0, -t, -s], [-1.0, -t, s], [s, 1.0, t], [s, -1.0, -t], [s, -t, 1.0], [-s, -t, -1.0]][face as usize % 6]
}

impl Dim {
    fn is_cube(self) -> bool {
        matches!(self, CUBE | CUBE_ARRAY)
    }

    fn is_array(self) -> bool {
        matches!(self, D1_ARRAY | D2_ARRAY | CUBE_ARRAY)
    }

    /// The axes along which the sampler filters.
    fn axes(self) -> usize {
        match self {
            D1 | D1_ARRAY => 1,
            D3 => 3,
            _ => 2,
        }
    }

    /// A texel of the first level for each lane.
    fn aim(self, lane: u32) -> [u32; 3] {
        [0, 1, 2].map(|axis| noise(lane, axis as u32) as u32 % self.extent[axis])
    }

    /// The coordinates of a place that is given in texels of the first level.
    fn coordinates_at(self, place: [f64; 3], layer: u32) -> Vec<f64> {
        let [s, t, r] = [0, 1, 2].map(|axis| place[axis] / f64::from(self.extent[axis]));
        let spatial = if self.is_cube() {
            direction(layer, 2.0 * s - 1.0, 2.0 * t - 1.0).map(|c| 4.0 * c).into()
        } else {
            [s, t, r][..self.axes()].to_vec()
        };
        // A layer is rounded to the nearest.
        let layer = f64::from(if self.is_cube() { layer / 6 } else { layer }) - 0.25;
        spatial.into_iter().chain(self.is_array().then_some(layer)).collect()
    }

    fn center(self, texel: [u32; 3]) -> Vec<f64> {
        self.coordinates_at(texel.map(|at| f64::from(at) + 0.5), texel[2])
    }

    /// What a labelled image holds at a level, under a texel of the first level that is moved by an offset.
    fn seen(self, texel: [u32; 3], level: u32, offset: [i32; 3]) -> [u32; 4] {
        let [x, y, z] = [0, 1, 2].map(|axis| match axis < self.axes() {
            true => {
                ((texel[axis] >> level) as i32 + offset[axis]).rem_euclid(self.level_extent(level)[axis] as i32) as u32
            }
            false => texel[axis],
        });
        [x, y, z, level]
    }

    /// A change of the coordinates that moves `texels` along an axis. A cube's also has a part that moves nothing.
    fn gradient(self, texel: [u32; 3], axis: usize, texels: f64) -> Vec<f64> {
        let mut place = texel.map(|at| f64::from(at) + 0.5);
        place[axis % self.axes()] += texels;
        let (from, to) = (self.center(texel), self.coordinates_at(place, texel[2]));
        let outwards = if self.is_cube() { 0.75 } else { 0.0 };
        from.iter()
            .zip(to)
            .take(from.len() - usize::from(self.is_array()))
            .map(|(from, to)| to - from + outwards * from)
            .collect()
    }
}

struct Texture {
    dim: Dim,
    /// The operands before the address mask.
    operands: String,
}

impl Texture {
    fn new(k: &mut Kernel, dim: Dim, ty: lgc::ir::Type, sampler: Sampler) -> Self {
        let image = dim.labelled(k, ty);
        let (image, sampler) = (bind(k, image), k.descriptor(DescriptorKind::Sampler, Descriptor::Sampler(sampler)));
        Self { dim, operands: format!("i32 {}, i32 0, {image}, {sampler}", dim.number) }
    }

    fn with(&self, mask: u32, address: impl std::fmt::Display) -> String {
        format!("{}, i32 {}, {address}", self.operands, COORDINATES | mask)
    }

    /// Samples, and expects each lane's aim at its level, moved by `offset`.
    fn check(&self, k: &mut Kernel, mask: u32, address: String, level: impl Fn(u32) -> u32, offset: [i32; 3]) {
        let (dim, texel) = (self.dim, k.call(F32, 4, "image.sample", self.with(mask, address)));
        k.expect_numbers(format!("{mask:#b} on {dim:?}"), &texel, |lane| dim.seen(dim.aim(lane), level(lane), offset));
    }
}

#[test]
fn samples_with_a_level_or_gradients() {
    let mut k = Kernel::compute();
    let lod = k.numbers(F32, |lane| [lane % 3]);
    for dim in DIMS {
        let texture = Texture::new(&mut k, dim, F32, Sampler::default());
        let at = k.numbers(F32, |lane| dim.center(dim.aim(lane)));
        texture.check(&mut k, LOD, format!("{at}, float 0.0"), |_| 0, [0; 3]);
        texture.check(&mut k, LOD, format!("{at}, {lod}"), |lane| lane % 3, [0; 3]);
        // In some lanes the x gradient decides, and in the others the y gradient.
        let [by_x, by_y] = [0, 1].map(|axis| {
            let texels = |lane: u32| if lane % 2 == axis { f64::from(1 << (lane % 3)) } else { 0.25 };
            k.numbers(F32, |lane| dim.gradient(dim.aim(lane), (lane / 6 + axis) as usize, texels(lane)))
        });
        texture.check(&mut k, GRADIENTS, format!("{at}, {by_x}, {by_y}"), |lane| lane % 3, [0; 3]);
        texture.check(
            &mut k,
            GRADIENTS | CLAMP,
            format!("{at}, {by_x}, {by_y}, float 1.0"),
            |lane| (lane % 3).max(1),
            [0; 3],
        );
        if !dim.is_cube() {
            let offset = [-3, 2, -1];
            let moved = k.numbers(I32, |_| offset[..dim.axes()].to_vec());
            texture.check(&mut k, LOD | OFFSET, format!("{at}, {lod}, {moved}"), |lane| lane % 3, offset);
            texture.check(
                &mut k,
                GRADIENTS | OFFSET,
                format!("{at}, {by_x}, {by_y}, {moved}"),
                |lane| lane % 3,
                offset,
            );
        }
        if !dim.is_cube() && !dim.is_array() {
            let scaled = k.numbers(F32, |lane| dim.center(dim.aim(lane)).into_iter().map(|c| c * 3.0));
            texture.check(&mut k, PROJECTION | LOD, format!("{scaled}, float 3.0, {lod}"), |lane| lane % 3, [0; 3]);
        }

        let (arguments, seen) =
            (texture.with(LOD, format!("{at}, {lod}")), |lane| dim.seen(dim.aim(lane), lane % 3, [0; 3]));
        let halves = k.numbers(F16, |lane| dim.center(dim.aim(lane)));
        let half_lod = k.numbers(F16, |lane| [lane % 3]);
        let texel = k.call(F16, 4, "image.sample", texture.with(LOD, format!("{halves}, {half_lod}")));
        k.expect_numbers(format!("16 bits on {dim:?}"), &texel, seen);
        let texel = call_sparse(&mut k, 4, "image.sample", &arguments);
        let blue = k.component(&texel, 2);
        k.expect_numbers(format!("one sparse channel of {dim:?}"), &blue, |lane| [seen(lane)[2]]);

        if dim != D3 {
            let depth =
                Texture::new(&mut k, dim, F32, Sampler { compare: Some(CompareOp::Less), ..Sampler::default() });
            let passes =
                k.call(F32, 1, "image.sample", depth.with(LOD | COMPARE, format!("{at}, float 0.0, float 3.5")));
            k.expect_numbers(format!("comparison on {dim:?}"), &passes, |lane| [dim.aim(lane)[0] > 3]);
        }
    }
    k.run();
}

#[test]
fn samples_with_an_implicit_level() {
    let mut k = Kernel::with_helpers();
    for dim in DIMS {
        let texture = Texture::new(&mut k, dim, F32, Sampler::default());
        // Two texels from one pixel to the next, so level 1.
        let aim = |lane: u32| [lane % 4 * 2, lane / SIDE % 4 * 2 % dim.extent[1], dim.extent[2] - 1];
        let at = k.numbers(F32, |lane| dim.center(aim(lane)));
        let mut cases =
            vec![(0, String::new(), 1, 0), (BIAS, ", float 1.0".into(), 2, 0), (CLAMP, ", float 2.0".into(), 2, 0)];
        cases.push((BIAS | CLAMP, ", float -3.0, float 0.0".into(), 0, 0));
        if !dim.is_cube() {
            cases.push((BIAS | OFFSET, format!(", float -1.0, {}", k.numbers(I32, |_| vec![1; dim.axes()])), 0, 1));
        }
        for (mask, operands, level, offset) in cases {
            let texel = k.call(F32, 4, "image.sample", texture.with(mask, format!("{at}{operands}")));
            k.expect_numbers(format!("{mask:#b} on {dim:?}"), &texel, |lane| dim.seen(aim(lane), level, [offset; 3]));
        }
        let spatial = k.numbers(F32, |lane| dim.center(aim(lane))[..at.width - usize::from(dim.is_array())].to_vec());
        let lod = k.call(F32, 2, "image.get.lod", format!("{}, {spatial}", texture.operands));
        k.expect_numbers(format!("level of detail of {dim:?}"), &lod, |_| [1, 1]);
        k.within(0.01);
    }
    k.run();
}

#[test]
fn gathers() {
    // The texels of a gather, from the one at its top left.
    const CORNERS: [[i32; 3]; 4] = [[0, 1, 0], [1, 1, 0], [1, 0, 0], [0, 0, 0]];
    let mut k = Kernel::compute();
    for (dim, ty) in [D2, D2_ARRAY, CUBE, CUBE_ARRAY].into_iter().flat_map(|dim| [(dim, F32), (dim, I32)]) {
        let texture = Texture::new(&mut k, dim, ty, Sampler::default());
        let aim =
            |lane| [dim.aim(lane)[0] % (dim.extent[0] - 1), dim.aim(lane)[1] % (dim.extent[1] - 1), dim.aim(lane)[2]];
        let at = k.numbers(F32, |lane| dim.coordinates_at(aim(lane).map(|at| f64::from(at) + 1.0), aim(lane)[2]));
        let check = |k: &mut Kernel, label: &str, found: &Operand, channel: usize, offsets: [[i32; 3]; 4]| {
            k.expect_numbers(format!("{label} of {ty} on {dim:?}"), found, |lane| {
                offsets.map(|offset| dim.seen(aim(lane), 0, offset)[channel])
            });
        };
        for channel in 0..3 {
            let found =
                k.call(ty, 4, "image.gather", texture.with(COMPONENT | LOD, format!("{at}, i32 {channel}, float 0.0")));
            check(&mut k, &format!("channel {channel}"), &found, channel, CORNERS);
        }
        if !dim.is_cube() {
            let offset = k.numbers(I32, |_| [-20, 3]);
            let found = k.call(
                ty,
                4,
                "image.gather",
                texture.with(COMPONENT | LOD | OFFSET, format!("{at}, i32 0, float 0.0, {offset}")),
            );
            check(&mut k, "an offset", &found, 0, CORNERS.map(|[x, y, z]| [x - 20, y + 3, z]));
            let offsets = [[1, -2, 0], [0, 0, 0], [-5, 7, 0], [2, 1, 0]];
            let list = offsets.map(|[x, y, _]| format!("<2 x i32> <i32 {x}, i32 {y}>")).join(", ");
            for channel in 0..2 {
                let arguments = texture.with(
                    COMPONENT | LOD | OFFSET,
                    format!("{at}, i32 {channel}, float 0.0, [4 x <2 x i32>] [{list}]"),
                );
                let found = if ty == F32 {
                    call_sparse(&mut k, 4, "image.gather", &arguments)
                } else {
                    k.call(ty, 4, "image.gather", arguments)
                };
                check(&mut k, "four offsets", &found, channel, offsets);
            }
        }
        if ty == F32 {
            let depth =
                Texture::new(&mut k, dim, F32, Sampler { compare: Some(CompareOp::Less), ..Sampler::default() });
            let passes =
                k.call(F32, 4, "image.gather", depth.with(LOD | COMPARE, format!("{at}, float 0.0, float 3.5")));
            k.expect_numbers(format!("comparison on {dim:?}"), &passes, |lane| {
                CORNERS.map(|corner| dim.seen(aim(lane), 0, corner)[0] > 3)
            });
        }
    }
    k.run();
}

#[test]
fn non_uniform_images_and_samplers() {
    const NON_UNIFORM_SAMPLER: u32 = 0x10;
    let mut k = Kernel::new(ApiStage::Fragment);
    let images: Vec<_> = (0..3)
        .map(|number| D2.image(&mut k, "R32_SFLOAT", F32, |level, _| encode(F32, [10 * number + level])))
        .collect();
    let images = k.bind(DescriptorKind::Resource, images.iter().map(|image| Descriptor::Image(image.view())));
    let samplers = [0.0, 1.0].map(|lod_bias| Descriptor::Sampler(Sampler { lod_bias, ..Sampler::default() }));
    let samplers = k.bind(DescriptorKind::Sampler, samplers);
    let [image, sampler] = [3, 2].map(|count| k.numbers(I32, |lane| [lane % count]));
    let image = k.descriptor_at(DescriptorKind::Resource, images, image);
    let sampler = k.descriptor_at(DescriptorKind::Sampler, samplers, sampler);
    let at = k.numbers(F32, |lane| D2.center([lane % SIDE * 2, lane / SIDE * 2, 0]));
    let flags = NON_UNIFORM_IMAGE | NON_UNIFORM_SAMPLER;
    let texel =
        k.call(F32, 4, "image.sample", format!("i32 1, i32 {flags}, {image}, {sampler}, i32 {COORDINATES}, {at}"));
    k.expect_numbers("each lane's own", &texel, |lane| [lane % 3 * 10 + 1 + lane % 2]);
    k.run();
}

/// A 4:2:0 image of three planes, in which each channel rises evenly so that a blend of texels is easy to tell.
#[test]
fn ycbcr_conversions() {
    let mut k = Kernel::compute();
    let half = Dim { extent: [16, 8, 1], ..D2 };
    let ramp = |dim: Dim, place: [f64; 2]| {
        0.25 + place[0] / f64::from(4 * dim.extent[0]) + place[1] / f64::from(8 * dim.extent[1])
    };
    let planes = [(D2, 1, 0.0), (half, 2, 0.125), (half, 0, 0.25)].map(|(dim, channel, base)| {
        let image = dim.image(&mut k, "R32G32B32A32_SFLOAT", F32, |_, index| {
            let mut texel = [0.0, 0.0, 0.0, 1.0];
            texel[channel] = base + ramp(dim, [index % dim.extent[0], index / dim.extent[0]].map(f64::from));
            encode(F32, texel)
        });
        bind(&mut k, image)
    });
    let array = (0..).zip(&planes).fold("undef".to_owned(), |array, (at, plane)| {
        k.define(format!("insertvalue [3 x <8 x i32>] {array}, {plane}, {at}"))
    });
    let place = |lane: u32| [f64::from(3 + lane % 20) + 0.75, f64::from(3 + lane / 8) + 0.25];
    let at = k.numbers(F32, |lane| D2.coordinates_at([place(lane)[0], place(lane)[1], 0.0], 0));

    for options in 0..16_u32 {
        let [linear_luma, linear_chroma, midpoint, explicit] = [0, 1, 2, 3].map(|bit| options >> bit & 1 != 0);
        let (model, narrow) = (options % 5, options % 3 == 0);
        // It clamps to the edge, and has the luma filter.
        let sampler = [0o222, 0, u32::from(linear_luma) * 0x50_0000, 0];
        let color =
            8 | 8 << 5 | 8 << 10 | 0o7654 << 15 | model << 27 | u32::from(narrow) << 30 | u32::from(explicit) << 31;
        let layout = 3 | (options & 3) << 2 | (u32::from(midpoint) * 0x30) | 0x140;
        let words: Vec<_> =
            sampler.into_iter().chain([color, layout, 0, 0, 0, 0]).map(|word| format!("i32 {}", word as i32)).collect();
        let operands = format!(
            "i32 1, i32 0, [3 x <8 x i32>] {array}, <10 x i32> <{}>, i32 {}, {at}, float 0.0",
            words.join(", "),
            COORDINATES | LOD
        );
        let found = k.call(F32, 4, "image.sample.convert", operands);

        // Places are counted so that a texel's own value lies at its index.
        let filtered = |linear: bool, u: f64| if linear { u - 0.5 } else { u.floor() };
        let reconstructed =
            |i: f64| if linear_chroma { i / 2.0 - if midpoint { 0.25 } else { 0.0 } } else { (i / 2.0).floor() };
        let chroma_place = |u: f64| {
            let i = filtered(linear_luma, u);
            match explicit {
                true => reconstructed(i.floor()) * (1.0 - i.fract()) + reconstructed(i.floor() + 1.0) * i.fract(),
                false => filtered(linear_chroma, (u + if midpoint { 0.0 } else { 0.5 }) / 2.0),
            }
        };
        k.expect_numbers(format!("options {options:#06b}"), &found, |lane| {
            let (luma, chroma) =
                (ramp(D2, place(lane).map(|u| filtered(linear_luma, u))), ramp(half, place(lane).map(chroma_place)));
            to_rgb(model, narrow, [chroma + 0.25, luma, chroma + 0.125])
        });
        k.within(1e-4);
    }
    k.run();
}

/// By the usual matrices of BT.709, BT.601 and BT.2020.
fn to_rgb(model: u32, narrow: bool, [cr, y, cb]: [f64; 3]) -> [f64; 4] {
    if model == 0 {
        return [cr, y, cb, 1.0];
    }
    let y = if narrow { (255.0 * y - 16.0) / 219.0 } else { y };
    let [cr, cb] = [cr, cb].map(|c| (255.0 * c - 128.0) / if narrow { 224.0 } else { 255.0 });
    let [red, green_cr, green_cb, blue] = match model {
        1 => return [cr, y, cb, 1.0],
        2 => [1.5748, 0.468124, 0.187324, 1.8556],
        3 => [1.402, 0.714136, 0.344136, 1.772],
        _ => [1.4746, 0.571353, 0.164553, 1.8814],
    };
    [y + red * cr, y - green_cr * cr - green_cb * cb, y + blue * cb, 1.0]
}
