//! The fields of image and sampler descriptors, and how a descriptor gets into scalar registers.

use lgc::ir::{Builder, Compare, Op, Space, Value};

use super::Words;

/// A run of bits in one dword of a descriptor.
#[derive(Clone, Copy)]
pub struct Field {
    dword: usize,
    low_bit: u32,
    bits: u32,
}

pub const DATA_FORMAT: Field = Field { dword: 1, low_bit: 20, bits: 6 };
/// The width of level 0 less one, and likewise the height.
pub const LAST_COLUMN: Field = Field { dword: 2, low_bit: 0, bits: 14 };
pub const LAST_ROW: Field = Field { dword: 2, low_bit: 14, bits: 14 };
pub const CHANNEL_SELECTS: Field = Field { dword: 3, low_bit: 0, bits: 12 };
pub const BASE_LEVEL: Field = Field { dword: 3, low_bit: 12, bits: 4 };
/// In a multisampled image, the logarithm of the sample count.
pub const LAST_LEVEL: Field = Field { dword: 3, low_bit: 16, bits: 4 };
pub const TYPE: Field = Field { dword: 3, low_bit: 28, bits: 4 };
/// The depth of a 3D image less one, or the view's last layer counted from the image's first. A cube has six layers.
pub const LAST_SLICE: Field = Field { dword: 4, low_bit: 0, bits: 13 };
/// The texels from one row to the next, less one.
pub const LAST_IN_PITCH: Field = Field { dword: 4, low_bit: 13, bits: 16 };
pub const BASE_LAYER: Field = Field { dword: 5, low_bit: 0, bits: 13 };

/// Of a sampler: 0 to blend texels, or else take their minimum or maximum.
pub const REDUCTION: Field = Field { dword: 0, low_bit: 29, bits: 2 };
/// Of a sampler: 0 for nearest and 1 for linear.
pub const MAG_FILTER: Field = Field { dword: 2, low_bit: 20, bits: 2 };
pub const MIN_FILTER: Field = Field { dword: 2, low_bit: 22, bits: 2 };

/// The types from this one up are multisampled.
pub const FIRST_MULTISAMPLED_TYPE: u64 = 14;
/// The dword of a texel buffer's descriptor that counts its texels.
pub const TEXEL_COUNT_DWORD: usize = 2;

impl Field {
    pub fn read(self, b: &mut Builder, descriptor: Value) -> Value {
        let dword = b.extract(descriptor, self.dword);
        b.bit_field(dword, self.low_bit, self.bits)
    }

    /// The descriptor with other values, each of which fits, in some fields.
    pub fn replace(b: &mut Builder, descriptor: Value, fields: &[(Self, Value)]) -> Value {
        let mut words = b.components(descriptor);
        for &(Self { dword, low_bit, bits }, value) in fields {
            let rest = b.and_imm(words[dword], !(((1 << bits) - 1) << low_bit));
            let placed = b.shl_imm(value, low_bit);
            words[dword] = b.or(rest, placed);
        }
        b.vector(&words)
    }
}

/// A null descriptor is all zeros. Any other has a type or channel selects in its fourth dword.
pub fn is_null(b: &mut Builder, descriptor: Value) -> Value {
    let dword = b.extract(descriptor, TYPE.dword);
    b.compare_imm(Compare::Eq, dword, 0)
}

/// The same descriptor in a form that a back end can see to be the same in every lane, so that it builds no loop.
pub fn make_uniform(b: &mut Builder, descriptor: Value) -> Value {
    if !descriptor.is_some() {
        return descriptor;
    }
    if let Some(reloaded) = reload_uniformly(b, descriptor) {
        return reloaded;
    }
    // Neighbouring words mostly come from one load, which is repeated once.
    let mut last_source = (Value::NONE, None);
    let mut words: Words = b.components(descriptor);
    for word in &mut words {
        if let (Op::Extract(component), &[source]) = (b.op(*word), b.operands(*word)) {
            if last_source.0 != source {
                last_source = (source, reload_uniformly(b, source));
            }
            if let Some(reloaded) = last_source.1 {
                *word = b.extract(reloaded, component.into());
                continue;
            }
        }
        *word = b.read_first_lane(*word);
    }
    b.vector(&words)
}

/// If `value` is loaded from a descriptor table, the same load from the first lane's offset.
fn reload_uniformly(b: &mut Builder, value: Value) -> Option<Value> {
    let inst = *b.inst(value);
    let (Op::Load(memory), &[base, offset]) = (inst.op, b.operands(value)) else { return None };
    let (varying, constant) = b.split_constant_term(offset);
    if memory.space != Space::Constant {
        return None;
    } else if !varying.is_some() {
        return Some(value);
    }
    let uniform = b.read_first_lane(varying);
    let offset = b.iadd_imm(uniform, constant as u32);
    Some(b.copy_inst(&inst, &[base, offset]))
}
