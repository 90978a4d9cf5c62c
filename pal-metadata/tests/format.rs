//! The note and the ELF, written and read back.

use pal_metadata::registers::{PgmRsrc1, SpiPsInputCntl, VgtGsMode};
use pal_metadata::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn sample() -> PipelineElf {
    let mut elf = PipelineElf { chip: Chip::Gfx906, ..PipelineElf::default() };
    let mut vertex = Function::new("_amdgpu_vs_main_fetchless", vec![0; 24]);
    vertex.relocations = vec![
        Relocation { offset: 4, kind: RelocationKind::Abs32Lo, symbol: Symbol::External("doff_0_1_b".into()) },
        Relocation { offset: 12, kind: RelocationKind::Rel32Lo, symbol: Symbol::Data(1) },
        Relocation { offset: 20, kind: RelocationKind::Rel32Hi, symbol: Symbol::Function(0) },
    ];
    elf.functions = vec![Function::new(HwStage::Ps.entry_point(), vec![1; 8]), vertex];
    elf.data = ["first", "second"].map(|name| Data { name: name.into(), bytes: vec![7; 12], alignment: 16 }).into();
    let pipeline = &mut elf.metadata.pipeline;
    pipeline.kind = Some(PipelineType::VsPs);
    pipeline.stage_mut(HwStage::Vs).entry_point = Some("_amdgpu_vs_main_fetchless".into());
    pipeline.shaders.entry(ApiStage::Vertex).or_default().hardware_mapping = vec![HwStage::Vs];
    pipeline.vertex_inputs = Some(vec![VertexInput { location: 1, component: 0, type_name: "v2f32".into() }]);
    pipeline.other.insert(".future".into(), Value::Array(vec![true.into(), "52.2".into(), "a\n\"b\"; c".into()]));
    pipeline.registers.set(VgtGsMode::default().with_mode(3).with_onchip(3));
    pipeline.registers.set_at(2, SpiPsInputCntl::default().with_flat_shade(true));
    pipeline.registers.set_user_data(HwStage::Vs, 2, UserDataMapping::DescriptorSet(1));
    elf
}

#[test]
fn an_elf_reads_back_as_written() {
    let elf = PipelineElf::parse(&sample().to_bytes().unwrap()).unwrap();
    assert_eq!(elf, sample());
    assert_eq!(elf.entry_point(HwStage::Vs), Some(1));
    let empty = PipelineElf::default();
    assert_eq!(PipelineElf::parse(&empty.to_bytes().unwrap()).unwrap(), empty);
}

#[test]
fn yaml_has_llvms_layout() {
    let text = sample().metadata.to_directive(pal_metadata::FieldComments::Shown).unwrap();
    for line in [
        "amdpal.pipelines:\n  - .future:\n      - true\n      - !str '52.2'\n",
        "      - !str \"a\\U0000000a\\\"b\\\"; c\"\n",
        "        .entry_point:    _amdgpu_vs_main_fetchless\n",
        "      0x2c4e (SPI_SHADER_USER_DATA_VS_2): 0x80000001 ; DescriptorSet(1)\n",
        "      0xa290 (VGT_GS_MODE): 0x600003 ; MODE=3 ONCHIP=3\n",
        "    .vertexInputs:\n      - - 0x1\n        - 0\n        - v2f32\n",
    ] {
        assert!(text.contains(line), "{line} is not in\n{text}");
    }
}

#[test]
fn merging_covers_both_notes() {
    let (mut ours, mut theirs) = (Metadata::default(), sample().metadata);
    ours.pipeline.registers.set_rsrc1(HwStage::Vs, PgmRsrc1::default().with_vgprs(4).with_sgprs(1));
    ours.pipeline.registers.set_user_data(HwStage::Vs, 2, UserDataMapping::Entry(6));
    theirs.pipeline.registers.set_rsrc1(HwStage::Vs, PgmRsrc1::default().with_vgprs(3).with_sgprs(2));
    theirs.pipeline.spill_threshold = 9;
    ours.merge(&theirs);
    let pipeline = ours.pipeline;
    assert_eq!(pipeline.registers.rsrc1(HwStage::Vs), PgmRsrc1::default().with_vgprs(4).with_sgprs(2));
    assert_eq!(pipeline.registers.user_data(HwStage::Vs, 2), Some(UserDataMapping::Entry(6)));
    assert_eq!((pipeline.spill_threshold, pipeline.other), (9, theirs.pipeline.other));
}

#[test]
fn a_relative_relocation_counts_from_its_own_dword() {
    let mut code = [0, 0, 0, 0, 4, 0, 0, 0];
    let relocation = Relocation { offset: 4, kind: RelocationKind::Rel32Lo, symbol: Symbol::Data(0) };
    relocation.apply(&mut code, 0x1180, 0x1100).unwrap();
    assert_eq!(code[4..], [0x80, 0, 0, 0]);
    assert!(relocation.apply(&mut code[..7], 0, 0).is_err());
}

#[test]
fn bad_files_are_refused_with_the_cause() {
    let mut bytes = sample().to_bytes().unwrap();
    for length in 0..bytes.len() {
        assert!(PipelineElf::parse(&bytes[..length]).is_err(), "{length} bytes");
    }
    let e_flags = 48;
    bytes[e_flags] = 0x36;
    assert!(PipelineElf::parse(&bytes).unwrap_err().to_string().starts_with("ELF machine 0x36 is not supported"));
    let deep = [b"\x81\xa1x".as_slice(), &[0x91; 100_000]].concat();
    assert!(Metadata::from_msgpack(&deep).unwrap_err().to_string().contains("depth"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(9), cases: 2000, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_elf_is_refused_or_prints(damage in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..4)) {
        let mut bytes = sample().to_bytes().unwrap();
        for (index, byte) in damage {
            *index.get_mut(&mut bytes) = byte;
        }
        if let Ok(elf) = PipelineElf::parse(&bytes) {
            prop_assert!(elf.metadata.to_yaml().is_ok());
        }
    }

    #[test]
    fn user_data_mappings_keep_their_bits(high in prop::sample::select(vec![0, 1 << 28, 1 << 31]), low in 0..0x220_u32) {
        prop_assert_eq!(UserDataMapping::from_bits(high | low).bits(), high | low);
    }
}
