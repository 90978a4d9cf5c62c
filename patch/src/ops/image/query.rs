//! Sizes and counts. They are read from the descriptor, which is quicker than asking the texture unit.

use lgc::ir::{Binary, Builder, Compare, ImageDim, Value};

use super::descriptor::{self, Field};
use super::texel::CUBE_FACES;
use super::{Operation, Words};

impl Operation {
    pub(super) fn size(&self, b: &mut Builder) -> Value {
        if self.dim == ImageDim::Buffer {
            return b.extract(self.args.image, descriptor::TEXEL_COUNT_DWORD);
        }
        let extents = [descriptor::LAST_COLUMN, descriptor::LAST_ROW, descriptor::LAST_SLICE];
        let spatial = self.width - usize::from(self.dim.is_array());
        let mut sizes: Words = extents.into_iter().take(spatial).map(|field| self.extent(b, field)).collect();
        if self.dim.is_array() {
            let layers = self.count(b, descriptor::BASE_LAYER, descriptor::LAST_SLICE);
            sizes.push(b.binary_imm(Binary::UDiv, layers, if self.dim.is_cube() { CUBE_FACES.into() } else { 1 }));
        }
        let sizes: Words = sizes.into_iter().map(|size| self.zero_if_null(b, size)).collect();
        b.vector(&sizes)
    }

    pub(super) fn levels(&self, b: &mut Builder) -> Value {
        let levels = if self.dim.is_multisampled() {
            b.u32(1)
        } else {
            self.count(b, descriptor::BASE_LEVEL, descriptor::LAST_LEVEL)
        };
        self.zero_if_null(b, levels)
    }

    pub(super) fn samples(&self, b: &mut Builder) -> Value {
        let [kind, log2] = [descriptor::TYPE, descriptor::LAST_LEVEL].map(|field| field.read(b, self.args.image));
        let is_multisampled = b.compare_imm(Compare::UGe, kind, descriptor::FIRST_MULTISAMPLED_TYPE);
        let one = b.u32(1);
        let samples = b.shl(one, log2);
        let samples = b.select(is_multisampled, samples, one);
        self.zero_if_null(b, samples)
    }

    /// The texels along one axis of the level that is asked for.
    fn extent(&self, b: &mut Builder, last: Field) -> Value {
        let last = last.read(b, self.args.image);
        let whole = b.iadd_imm(last, 1);
        if self.dim.is_multisampled() {
            return whole;
        }
        let base = descriptor::BASE_LEVEL.read(b, self.args.image);
        let level = self.args.lod.present().map_or(base, |lod| b.iadd(base, lod));
        let halved = b.lshr(whole, level);
        b.binary_imm(Binary::UMax, halved, 1)
    }

    fn count(&self, b: &mut Builder, first: Field, last: Field) -> Value {
        let [first, last] = [first, last].map(|field| field.read(b, self.args.image));
        let distance = b.isub(last, first);
        b.iadd_imm(distance, 1)
    }
}
