//! LLVM must select every form of every operation. Whether the code is right is for the execution tests.

use lgc::ir::*;
use lgc::state::ShaderOptions;
use lgc::{Bytes, HwStage};

use crate::{Backend, MachineCode, Target};

const INTEGERS: [Type; 4] = [Type::I8, Type::I16, Type::I32, Type::I64];
const FLOATS: [Type; 3] = [Type::F16, Type::F32, Type::F64];

fn compile(stage: HwStage, sgprs: u8, build: impl FnOnce(&mut Builder)) -> MachineCode {
    let mut b = Builder::new(FloatControls::default());
    build(&mut b);
    let function = b.finish();
    verify(&function, Phase::Patched).unwrap();
    let (symbol, ps_inputs, options) = (stage.entry_point(), PsInputs::empty(), ShaderOptions::default());
    let shader = HwShader {
        stage,
        symbol,
        function,
        sgprs,
        vgprs: 8,
        ps_inputs,
        lds_size: Bytes(0),
        workgroup_size: 64,
        options,
    };
    Backend::Llvm.compile(&shader, Target::default()).unwrap()
}

fn register(b: &mut Builder, op: Op, ty: Type) -> Value {
    let dword = b.push(op, Type::I32, &[]);
    b.reinterpret(&[dword, dword], ty)[0]
}

fn vgpr(b: &mut Builder, index: u8, ty: Type) -> Value {
    register(b, Op::Vgpr(index), ty)
}

fn words(b: &mut Builder, op: fn(u8) -> Op, count: u8) -> Value {
    let words: Vec<_> = (0..count).map(|index| register(b, op(index), Type::I32)).collect();
    b.vector(&words)
}

/// Stores a value where LLVM cannot drop it.
fn keep(b: &mut Builder, value: Value) {
    let parts = b.components(value);
    for dword in b.reinterpret(&parts, Type::I32) {
        let zero = b.u32(0);
        b.store(Memory::new(Space::Shared, Bytes(4)).with(Access::VOLATILE), zero, zero, dword);
    }
}

fn has_dword(code: &MachineCode, mask: u32, bits: u32) -> bool {
    code.code.as_chunks().0.iter().any(|&dword| u32::from_le_bytes(dword) & mask == bits)
}

#[test]
fn conversions_and_scans_of_every_type_are_selected() {
    compile(HwStage::Cs, 1, |b| {
        for (integer, float) in INTEGERS.into_iter().flat_map(|integer| FLOATS.map(|float| (integer, float))) {
            let (i, f) = (vgpr(b, 0, integer), vgpr(b, 1, float));
            let conversions = [
                (Convert::FloatToSigned, f, integer),
                (Convert::FloatToUnsigned, f, integer),
                (Convert::SignedToFloat, i, float),
                (Convert::UnsignedToFloat, i, float),
                (Convert::Float, f, Type::F16),
            ];
            for (convert, x, ty) in conversions {
                let result = b.convert(convert, x, ty);
                keep(b, result);
            }
        }
        for (ty, op) in [(Type::I64, Binary::IMul), (Type::F16, Binary::FMin), (Type::F64, Binary::FAdd)] {
            for kind in [ScanKind::Reduce, ScanKind::Inclusive, ScanKind::Exclusive] {
                for cluster in [1, 8, 32, 64].into_iter().filter(|&cluster| kind == ScanKind::Reduce || cluster == 64) {
                    let x = vgpr(b, 0, ty);
                    let result = b.push(Op::Scan { kind, op, cluster }, ty, &[x]);
                    keep(b, result);
                }
            }
        }
    });
}

#[test]
fn every_sample_variant_is_selected() {
    use SampleVariant as V;
    let levels = [V::empty(), V::CLAMP, V::BIAS, V::BIAS | V::CLAMP, V::LOD, V::LOD_ZERO];
    let gradients = [V::GRADIENTS, V::GRADIENTS | V::CLAMP];
    compile(HwStage::Ps, 8, |b| {
        for level in levels.into_iter().chain(gradients) {
            for extra in [V::empty(), V::COMPARE, V::OFFSET, V::COMPARE | V::OFFSET] {
                let variant = level | extra;
                let has_gradients = variant.contains(V::GRADIENTS);
                let count = 2 + (variant - V::LOD_ZERO).bits().count_ones() as u8 + 3 * u8::from(has_gradients);
                let mut operands = vec![words(b, Op::Sgpr, 8), words(b, Op::Sgpr, 4), Value::NONE, Value::NONE];
                operands.extend((0..count).map(|word| vgpr(b, word % 8, Type::I32)));
                let gather = (!has_gradients).then_some((MimgKind::Gather(variant), 1));
                for (kind, channels) in gather.into_iter().chain([(MimgKind::Sample(variant), 15)]) {
                    for (ty, sparse) in [(Type::I32, false), (Type::F16, true)] {
                        let mimg = Mimg { kind, dim: ImageDim::D2, channels, access: Access::empty(), sparse };
                        let texel = b.push_wide(Op::Mimg(mimg), ty, 4, &operands);
                        keep(b, texel);
                    }
                }
            }
        }
    });
}

#[test]
fn only_a_uniform_descriptor_gets_a_scalar_load() {
    let is_scalar = |source: fn(u8) -> Op| {
        let code = compile(HwStage::Cs, 4, |b| {
            let (descriptor, zero) = (words(b, source, 4), b.u32(0));
            let memory = Memory::new(Space::Buffer, Bytes(4)).with(Access::INVARIANT);
            let loaded = b.load(memory, Type::I32, 1, descriptor, zero);
            keep(b, loaded);
        });
        let (s_buffer_load_dword, s_cbranch_execnz) = (0xc020_0000, 0xbf89_0000);
        assert_ne!(has_dword(&code, 0xfffc_0000, s_buffer_load_dword), has_dword(&code, 0xffff_0000, s_cbranch_execnz));
        has_dword(&code, 0xfffc_0000, s_buffer_load_dword)
    };
    assert_eq!([is_scalar(Op::Sgpr), is_scalar(Op::Vgpr)], [true, false]);
}

#[test]
fn constant_data_is_reached_from_the_program_counter() {
    let code = compile(HwStage::Cs, 1, |b| {
        let (table, index) = (b.data([7; 64]), vgpr(b, 0, Type::I32));
        let offset = b.and_imm(index, 28);
        let offset = b.iadd_imm(offset, 16);
        let loaded = b.load(Memory::new(Space::Constant, Bytes(4)), Type::I32, 1, table, offset);
        keep(b, loaded);
    });
    assert_eq!(code.data, [[7; 64]]);
    let kinds: Vec<_> = code.relocations.iter().map(|relocation| relocation.kind.specifier()).collect();
    assert_eq!(kinds, ["@rel32@lo", "@rel32@hi"]);
}

#[test]
fn a_shader_that_passes_registers_on_does_not_end_the_wave() {
    let s_endpgm = 0xbf81_0000;
    for count in [0, 2] {
        let code = compile(HwStage::Ps, 1, |b| {
            let registers = [register(b, Op::Sgpr(0), Type::I32), vgpr(b, 3, Type::I32)];
            keep(b, registers[1]);
            b.effect(Op::PassOn { sgprs: count / 2 }, &registers[..count.into()]);
        });
        assert!(!has_dword(&code, u32::MAX, s_endpgm));
    }
}
