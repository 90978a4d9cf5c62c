//! Samples through a Y'CbCr conversion, by the steps of Vulkan's chapter on textures.
//!
//! The driver's descriptors put luma in green, Cb in blue and Cr in red, on whichever plane has them.

use lgc::ir::{Builder, Compare, Convert, ImageArgs, Type, Unary, Value};
use lgc::{Error, Result};
use smallvec::{SmallVec, smallvec};

use super::descriptor::{self, Field};
use super::sample::floats;
use super::{Operation, Words};

const IMAGE_DWORDS: usize = 8;
const SAMPLER_DWORDS: usize = 4;
const CR: usize = 0;
const LUMA: usize = 1;
const CB: usize = 2;
const ALPHA: usize = 3;

const FORMAT_8_8_8_8: u32 = 10;
/// The format whose bytes are Cb, Y, Cr, Y. The only other packed one has Y, Cb, Y, Cr.
const FORMAT_CHROMA_FIRST: u64 = 32;
/// The channel selects that find Cr and Cb when two pixels of each format are read as one texel.
const SELECT_CHROMA_FIRST: u32 = 0o7456;
const SELECT_LUMA_FIRST: u32 = 0o4567;

#[derive(Clone, Copy)]
enum Model {
    Rgb,
    /// Range expansion alone.
    YCbCr,
    /// The weights of red and blue in luma.
    Weights(f64, f64),
}

/// The six dwords that follow a converting sampler's descriptor.
struct Conversion {
    channel_bits: [u32; 3],
    /// For each channel: 0 or 1 for that constant, or 4 to 7 for a channel.
    swizzle: [u32; 4],
    model: Model,
    narrow_range: bool,
    explicit_reconstruction: bool,
    planes: usize,
    linear_luma: bool,
    linear_chroma: bool,
    /// By axis, as is `subsampled`. Chroma lies on the even luma samples, and not between two.
    cosited: [bool; 2],
    subsampled: [bool; 2],
    /// The layers of a planar image are padded, so that its descriptor does not tell its size.
    unpadded_size: Option<[u32; 2]>,
}

impl Conversion {
    fn decode(b: &Builder, words: &[Value]) -> Result<Self> {
        let words: Option<SmallVec<[u64; 6]>> = words.iter().map(|&word| b.as_constant(word)).collect();
        let Some(&[color, layout, _, _, size, layers]) = words.as_deref() else {
            return Err(Error::unsupported("a Y'CbCr conversion that is chosen while the shader runs"));
        };
        let field = |word: u64, low_bit: u32, bits: u32| (word >> low_bit) as u32 & ((1 << bits) - 1);
        let flag = |word, bit| field(word, bit, 1) != 0;
        let model = match field(color, 27, 3) {
            0 => Model::Rgb,
            1 => Model::YCbCr,
            // BT.709, BT.601 and BT.2020.
            2 => Model::Weights(0.2126, 0.0722),
            3 => Model::Weights(0.299, 0.114),
            4 => Model::Weights(0.2627, 0.0593),
            other => return Err(Error::invalid(format_args!("{other} is not a Y'CbCr model"))),
        };
        let planes = field(layout, 0, 2) as usize;
        Ok(Self {
            channel_bits: [0, 5, 10].map(|low_bit| field(color, low_bit, 5).max(1)),
            swizzle: [15, 18, 21, 24].map(|low_bit| field(color, low_bit, 3)),
            model,
            narrow_range: flag(color, 30),
            explicit_reconstruction: flag(color, 31),
            planes,
            linear_luma: flag(layout, 2),
            linear_chroma: flag(layout, 3),
            cosited: [4, 5].map(|bit| !flag(layout, bit)),
            subsampled: [6, 8].map(|bit| flag(layout, bit)),
            unpadded_size: (planes > 1 && field(layers, 0, 16) > 1).then(|| [0, 16].map(|low| field(size, low, 16))),
        })
    }

    /// Where to sample chroma along one axis, in its own texels, for a position in luma texels; each with its weight.
    fn chroma_taps(&self, b: &mut Builder, axis: usize, position: Value) -> SmallVec<[(Value, Value); 2]> {
        let (half, one) = (b.f32(0.5), b.f32(1.0));
        let is_explicit = self.explicit_reconstruction && self.subsampled.contains(&true);
        let mut taps: SmallVec<[_; 2]> = smallvec![(position, one)];
        if is_explicit {
            // Chroma is reconstructed at the centre of each texel that the luma filter takes.
            let corner = if self.linear_luma { b.fsub(position, half) } else { position };
            let first = b.unary(Unary::Floor, corner);
            let center = b.fadd(first, half);
            taps[0].0 = center;
            if self.linear_luma {
                let weight = b.fsub(corner, first);
                taps = smallvec![(center, b.fsub(one, weight)), (b.fadd(center, one), weight)];
            }
        }
        for (position, _) in taps.iter_mut().filter(|_| self.subsampled[axis]) {
            if self.cosited[axis] && (self.linear_chroma || !is_explicit) {
                *position = b.fadd(*position, half);
            }
            *position = b.fmul(*position, half);
        }
        taps
    }

    fn to_rgb(&self, b: &mut Builder, texel: [Value; 4]) -> [Value; 4] {
        let mut color = self.swizzle.map(|source| match source {
            4.. => texel[source as usize - 4],
            _ => b.f32(if source == 1 { 1.0 } else { 0.0 }),
        });
        if let Model::Rgb = self.model {
            return color;
        }
        for channel in [CR, LUMA, CB] {
            let (codes, is_luma) = (f64::from(self.channel_bits[channel]).exp2(), channel == LUMA);
            let (zero, span) = match (self.narrow_range, is_luma) {
                (true, true) => (codes * 16.0 / 256.0, codes * 219.0 / 256.0),
                (true, false) => (codes / 2.0, codes * 224.0 / 256.0),
                (false, true) => continue,
                (false, false) => (codes / 2.0, codes - 1.0),
            };
            let offset = b.float(Type::F32, -zero / span);
            color[channel] = add_scaled(b, offset, color[channel], (codes - 1.0) / span);
        }
        let Model::Weights(red, blue) = self.model else { return color };
        let [cr, luma, cb, alpha] = color;
        let (red_span, blue_span, green) = (2.0 * (1.0 - red), 2.0 * (1.0 - blue), 1.0 - red - blue);
        let without_red = add_scaled(b, luma, cr, -red * red_span / green);
        let green = add_scaled(b, without_red, cb, -blue * blue_span / green);
        [add_scaled(b, luma, cr, red_span), green, add_scaled(b, luma, cb, blue_span), alpha]
    }
}

fn add_scaled(b: &mut Builder, sum: Value, value: Value, factor: f64) -> Value {
    let factor = b.float(Type::F32, factor);
    let scaled = b.fmul(value, factor);
    b.fadd(sum, scaled)
}

impl Operation {
    pub(super) fn sample_converting(&self, b: &mut Builder) -> Result<Value> {
        let words = b.components(self.args.sampler);
        let (sampler, conversion) = words.split_at(SAMPLER_DWORDS.min(words.len()));
        let (conversion, sampler) = (Conversion::decode(b, conversion)?, b.vector(sampler));
        let planes: Words = b.components(self.args.image).chunks(IMAGE_DWORDS).map(|words| b.vector(words)).collect();
        let planes = planes.get(..conversion.planes).filter(|planes| !planes.is_empty());
        let planes = planes.ok_or_else(|| Error::invalid("a Y'CbCr conversion's planes are not those of its image"))?;
        let &[s, t, ..] = &self.projected(b, self.args.coordinates)[..] else {
            return Err(Error::invalid("a Y'CbCr conversion needs a 2D image"));
        };
        if self.is_sparse() || self.args.compare.is_some() {
            return Err(Error::invalid("a Y'CbCr conversion takes neither a sparse sample nor a comparison"));
        }

        let size = conversion.unpadded_size.map(|size| size.map(|texels| b.f32(texels as f32)));
        let size = size.unwrap_or_else(|| size_of_plane(b, planes[0]));
        let position = [b.fmul(s, size[0]), b.fmul(t, size[1])];
        let coordinates = if conversion.unpadded_size.is_some() { normalized(b, planes[0], position) } else { [s, t] };
        let mut texel = self.sample_plane(b, planes[0], sampler, coordinates)?;
        if planes.len() > 1 || conversion.subsampled.contains(&true) {
            [texel[CR], texel[CB]] = self.sample_chroma(b, &conversion, planes, sampler, position)?;
        }
        let color = conversion.to_rgb(b, texel).map(|channel| b.convert(Convert::Float, channel, self.ty));
        Ok(b.vector(&color[..self.width.min(4)]))
    }

    /// Cr and Cb.
    fn sample_chroma(
        &self,
        b: &mut Builder,
        conversion: &Conversion,
        planes: &[Value],
        mut sampler: Value,
        position: [Value; 2],
    ) -> Result<[Value; 2]> {
        let (cb_plane, cr_plane) = match *planes {
            [_, cb, cr] => (cb, cr),
            [_, both] => (both, both),
            _ if conversion.channel_bits[LUMA] > 8 => {
                return Err(Error::unsupported("packed Y'CbCr of more than 8 bits"));
            }
            _ => [pixel_pairs(b, planes[0]); 2].into(),
        };
        if conversion.subsampled.contains(&true) {
            let (filter, blend) = (b.u32(conversion.linear_chroma.into()), b.u32(0));
            let fields =
                [(descriptor::MAG_FILTER, filter), (descriptor::MIN_FILTER, filter), (descriptor::REDUCTION, blend)];
            sampler = Field::replace(b, sampler, &fields);
        }
        let [columns, rows] = [0, 1].map(|axis| conversion.chroma_taps(b, axis, position[axis]));
        let mut sums = [Value::NONE; 2];
        for (&(y, row_weight), &(x, column_weight)) in
            rows.iter().flat_map(|row| columns.iter().map(move |column| (row, column)))
        {
            let coordinates = normalized(b, cb_plane, [x, y]);
            let with_cb = self.sample_plane(b, cb_plane, sampler, coordinates)?;
            let with_cr =
                if cr_plane == cb_plane { with_cb } else { self.sample_plane(b, cr_plane, sampler, coordinates)? };
            let weight = b.fmul(row_weight, column_weight);
            for (sum, chroma) in sums.iter_mut().zip([with_cr[CR], with_cb[CB]]) {
                let term = if rows.len() == 1 { chroma } else { b.fmul(chroma, weight) };
                *sum = sum.present().map_or(term, |sum| b.fadd(sum, term));
            }
        }
        Ok(sums)
    }

    fn sample_plane(&self, b: &mut Builder, image: Value, sampler: Value, at: [Value; 2]) -> Result<[Value; 4]> {
        let mut coordinates = floats(b, self.args.coordinates);
        coordinates[..2].copy_from_slice(&at);
        let args =
            ImageArgs { image, sampler, coordinates: b.vector(&coordinates), projection: Value::NONE, ..self.args };
        let plane = Self { args, ty: Type::F32, width: 4, used: 0xf, ..*self };
        let texel = plane.sample(b)?.value;
        Ok([CR, LUMA, CB, ALPHA].map(|channel| b.extract(texel, channel)))
    }
}

fn size_of_plane(b: &mut Builder, plane: Value) -> [Value; 2] {
    [descriptor::LAST_COLUMN, descriptor::LAST_ROW].map(|field| {
        let last = field.read(b, plane);
        let texels = b.iadd_imm(last, 1);
        b.convert(Convert::UnsignedToFloat, texels, Type::F32)
    })
}

fn normalized(b: &mut Builder, plane: Value, position: [Value; 2]) -> [Value; 2] {
    let size = size_of_plane(b, plane);
    [0, 1].map(|axis| {
        let texel = b.rcp(size[axis]);
        b.fmul(position[axis], texel)
    })
}

/// A packed 4:2:2 image as a chroma plane: a texel of four bytes for each two pixels.
fn pixel_pairs(b: &mut Builder, image: Value) -> Value {
    let format = descriptor::DATA_FORMAT.read(b, image);
    let is_chroma_first = b.compare_imm(Compare::Eq, format, FORMAT_CHROMA_FIRST);
    let [chroma_first, luma_first, bytes] =
        [SELECT_CHROMA_FIRST, SELECT_LUMA_FIRST, FORMAT_8_8_8_8].map(|bits| b.u32(bits));
    let selects = b.select(is_chroma_first, chroma_first, luma_first);
    let [last_column, last_in_pitch] = [descriptor::LAST_COLUMN, descriptor::LAST_IN_PITCH].map(|field| {
        let last = field.read(b, image);
        (field, b.lshr_imm(last, 1))
    });
    let fields = [(descriptor::DATA_FORMAT, bytes), (descriptor::CHANNEL_SELECTS, selects), last_column, last_in_pitch];
    Field::replace(b, image, &fields)
}
