//! Ends a fragment shader: chooses how each colour travels to its target, and exports it.
//!
//! Exports are numbered densely. The hardware hands them, in order, to the targets that have bits in `CB_SHADER_MASK`.

use lgc::ir::{Binary, Builder, Convert, Export, ExportTarget, Op, Type, Value};
use lgc::state::{DataFormat, MAX_COLOR_TARGETS, NumFormat, PipelineState};
use pal_metadata::registers::{CbShaderMask, ExportFormat, SpiShaderColFormat};
use smallvec::SmallVec;

/// What a fragment shader writes to one location.
#[derive(Clone, Copy, Debug)]
pub struct ColorOutput {
    pub location: u32,
    pub ty: Type,
    /// Narrow integers are sign-extended.
    pub signed: bool,
    /// [`Value::NONE`] is not written. An undefined value counts as written.
    pub components: [Value; 4],
}

impl ColorOutput {
    pub fn written_mask(&self) -> u8 {
        (0..4).filter(|&channel| self.components[channel].is_some()).fold(0, |mask, channel| mask | 1 << channel)
    }
}

/// The narrowest export that loses nothing of what the location's target can hold; `Zero` if nothing is exported.
pub fn format(state: &PipelineState, location: u32, written_mask: u8) -> ExportFormat {
    use NumFormat::*;
    let target = state.color_target(location);
    let (channels, bits) = (target.data_format.channels(), target.data_format.widest_channel_bits());
    if channels == 0 || written_mask == 0 || location as usize >= MAX_COLOR_TARGETS {
        return ExportFormat::Zero;
    }
    let alpha_to_coverage = state.color_export.alpha_to_coverage && location == 0;
    let needs_alpha = written_mask & 8 != 0 && (channels == 4 || target.blend_reads_source_alpha || alpha_to_coverage);
    let has_three_bytes = matches!(target.data_format, DataFormat::D8_8_8 | DataFormat::D8_8_8Bgr);
    match (target.num_format, bits) {
        (number, _) if channels == 1 && !needs_alpha && number != Srgb => ExportFormat::R32,
        _ if has_three_bytes => ExportFormat::Fp16Abgr,
        (Unorm | Snorm, ..=10) | (Float, ..=16) | (Srgb, 8) => ExportFormat::Fp16Abgr,
        (Uint, ..=16) if !alpha_to_coverage => ExportFormat::Uint16Abgr,
        (Sint, ..=16) if !alpha_to_coverage => ExportFormat::Sint16Abgr,
        // The blender does not take 16-bit normalised exports.
        (Unorm, 16) if !target.blend => ExportFormat::Unorm16Abgr,
        (Snorm, 16) if !target.blend => ExportFormat::Snorm16Abgr,
        (Uint | Sint | Float, _) | (Unorm | Snorm, 16) => match channels {
            1 => ExportFormat::Ar32,
            2 if !needs_alpha => ExportFormat::Gr32,
            _ => ExportFormat::Abgr32,
        },
        _ => ExportFormat::Zero,
    }
}

/// The registers that go with [`export`], given the location and written mask of each output, by ascending location.
pub fn registers(
    state: &PipelineState,
    outputs: impl IntoIterator<Item = (u32, u8)>,
    exports_depth: bool,
) -> (SpiShaderColFormat, CbShaderMask) {
    let (mut formats, mut masks) = (SpiShaderColFormat::default(), CbShaderMask::default());
    let exported = outputs
        .into_iter()
        .map(|(location, written)| (location, written, format(state, location, written)))
        .filter(|&(.., format)| format != ExportFormat::Zero);
    for (index, (location, written, format)) in (0..MAX_COLOR_TARGETS).zip(exported) {
        formats = formats.with_target(index, format);
        masks = masks.with_target(location as usize, 0xf >> (4 - channel_count(written)));
    }
    if formats.0 == 0 && !exports_depth {
        formats = formats.with_target(0, ExportFormat::R32);
    }
    (formats, masks)
}

/// The channels up to the last one written.
fn channel_count(written_mask: u8) -> usize {
    (u8::BITS - (written_mask & 0xf).leading_zeros()) as usize
}

/// Exports depth and then `outputs`, which are by ascending location.
pub fn export(b: &mut Builder, state: &PipelineState, outputs: &[ColorOutput], depth: Option<(Export, [Value; 4])>) {
    let with_format = |output: &ColorOutput| (*output, format(state, output.location, output.written_mask()));
    export_as(b, outputs.iter().map(with_format), depth);
}

/// The same, with the formats already chosen.
pub fn export_as(
    b: &mut Builder,
    outputs: impl IntoIterator<Item = (ColorOutput, ExportFormat)>,
    depth: Option<(Export, [Value; 4])>,
) {
    let mut exports: SmallVec<[(Export, [Value; 4]); 4]> = depth.into_iter().collect();
    let exported = outputs.into_iter().filter(|&(_, format)| format != ExportFormat::Zero);
    for (index, (output, format)) in (0..).zip(exported) {
        exports.push(encode(b, &output, format, ExportTarget::Color(index)));
    }
    if exports.is_empty() {
        // A GFX9 wave must export something before it ends. `CB_SHADER_MASK` sends this nowhere.
        let anything = b.undef(Type::F32);
        exports.push((Export::new(ExportTarget::Color(0)), [anything, Value::NONE, Value::NONE, Value::NONE]));
    }
    for (index, (export, values)) in exports.iter().enumerate() {
        let is_last = index + 1 == exports.len();
        b.effect(Op::Export(Export { done: is_last, valid_mask: is_last, ..*export }), values);
    }
}

fn encode(b: &mut Builder, output: &ColorOutput, format: ExportFormat, target: ExportTarget) -> (Export, [Value; 4]) {
    let count = channel_count(output.written_mask());
    let components = output.components.map(|value| value.present().unwrap_or_else(|| b.undef(output.ty)));
    let whole = |b: &mut Builder, mask: u8| {
        let is_sent = |channel: usize| channel < count && mask >> channel & 1 != 0;
        let dword = |channel| if is_sent(channel) { widen(b, components[channel], output.signed) } else { Value::NONE };
        (Export::new(target), std::array::from_fn(dword))
    };
    let (pack, source) = match format {
        ExportFormat::Zero | ExportFormat::R32 => return whole(b, 0b0001),
        ExportFormat::Gr32 => return whole(b, 0b0011),
        ExportFormat::Ar32 => return whole(b, 0b1001),
        ExportFormat::Abgr32 => return whole(b, 0b1111),
        ExportFormat::Fp16Abgr => (Binary::PackHalf, Type::F32),
        ExportFormat::Unorm16Abgr => (Binary::PackUnorm16, Type::F32),
        ExportFormat::Snorm16Abgr => (Binary::PackSnorm16, Type::F32),
        ExportFormat::Uint16Abgr => (Binary::PackUint16, Type::I32),
        ExportFormat::Sint16Abgr => (Binary::PackSint16, Type::I32),
    };
    let is_packed_already = match pack {
        Binary::PackHalf => output.ty == Type::F16,
        Binary::PackUint16 | Binary::PackSint16 => output.ty == Type::I16,
        _ => false,
    };
    let mut words = [Value::NONE; 4];
    for (word, pair) in words.iter_mut().zip(components.chunks(2)).take(count.div_ceil(2)) {
        *word = if pair.iter().all(|&value| b.is_undef(value)) {
            b.undef(Type::I32)
        } else if is_packed_already {
            b.reinterpret(pair, Type::I32)[0]
        } else {
            let [low, high] = [pair[0], pair[1]].map(|value| {
                let dword = widen(b, value, output.signed);
                b.bitcast(dword, source)
            });
            b.binary(pack, low, high)
        };
    }
    (Export { compressed: true, ..Export::new(target) }, words)
}

/// The same number as an F32 or an I32.
fn widen(b: &mut Builder, value: Value, signed: bool) -> Value {
    match b.ty(value) {
        ty if ty.is_float() => b.convert(Convert::Float, value, Type::F32),
        _ if signed => b.sext_or_trunc(value, Type::I32),
        _ => b.zext_or_trunc(value, Type::I32),
    }
}
