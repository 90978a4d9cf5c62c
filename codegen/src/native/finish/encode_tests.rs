//! The encoder against `llvm-mc`.

use std::io::Write;
use std::process::{Command, Stdio};

use lgc::Bytes;
use lgc::ir::{Attribute, Dpp};

use super::encode;
use crate::Target;
use crate::native::mir::{Bank, Detail, Flags, Inst, Kind, Operand, Part, Program};
use crate::native::opcode::*;

/// Each line that `llvm-mc` prints for an instruction, as its text and its bytes.
fn llvm_mc(mode: &str, chip: &str, input: String) -> Vec<(String, String)> {
    let mut command = Command::new("llvm-mc-22");
    command.args(["-triple=amdgcn", &format!("-mcpu={chip}"), "-show-encoding", mode]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("llvm-mc-22 is installed");
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    let lines = output.lines().filter_map(|line| line.split_once("; encoding: "));
    lines.map(|(text, bytes)| (text.trim().to_owned(), bytes.to_owned())).collect()
}

/// As `llvm-mc` writes them.
fn bytes(inst: Inst) -> String {
    let program = Program { insts: vec![inst], ..Program::default() };
    let code = encode(program, Target::default()).unwrap().code;
    format!("[{}]", code.iter().map(|byte| format!("{byte:#04x}")).collect::<Vec<_>>().join(","))
}

fn s(first: u32) -> Operand {
    Operand::register(Bank::Scalar, first, 1)
}

fn v(first: u32) -> Operand {
    Operand::register(Bank::Vector, first, 1)
}

fn offset(bytes: u32) -> Detail {
    Detail::Offset(Bytes(bytes))
}

#[test]
fn every_opcode_has_the_number_of_its_name() {
    let example = |op: Opcode| match op {
        V_MADAK_F32 | V_MADMK_F32 => Inst::new(op, v(0), &[v(0), v(0), Operand::constant(1000)]),
        V_READFIRSTLANE_B32 | V_READLANE_B32 => Inst::new(op, s(0), &[v(0)]),
        V_INTERP_P1LL_F16 | V_INTERP_P2_F16 => Inst::new(op, v(0), &[Operand::NONE, v(0)]),
        V_SWAP_B32 => Inst::new(op, v(0), &[v(1)]),
        S_SETREG_IMM32_B32 => Inst::new(op, Operand::NONE, &[Operand::constant(1000)]),
        Opcode { format: Format::Vop2, .. } => {
            Inst::new(op, v(0), &[v(0), v(0), Operand::VCC]).also_writing(Operand::VCC)
        }
        Opcode { format: Format::Mimg, .. } => Inst::bare(op).detail(Detail::Channels(1)),
        _ => Inst::bare(op),
    };
    let named: Vec<_> = NAMED.iter().filter(|(_, op)| op.format != Format::Pseudo).collect();
    let lines = llvm_mc("-disassemble", "gfx906", named.iter().map(|(_, op)| bytes(example(*op)) + "\n").collect());
    for ((name, _), (text, _)) in named.iter().zip(&lines) {
        let mnemonic = text.split(' ').next().unwrap().trim_end_matches("_e32").trim_end_matches("_e64");
        assert_eq!(mnemonic.replace("fma_mix", "mad_mix"), name.to_lowercase());
    }
    assert_eq!(lines.len(), named.len());
}

#[test]
fn every_field_is_where_the_assembler_puts_it() {
    let (none, constant, new) = (Operand::NONE, Operand::constant, Inst::new);
    let (minus, size_of) = (|x: Operand| x.with_negation(true), |x: Operand| x.with_absolute(true));
    let (vcc, cached) = (Operand::VCC, Flags::GLC | Flags::SLC);
    let (whole, high_half) = (Part::WHOLE, Part::HIGH_HALF);
    let cases = [
        ("v_pk_add_f16 v1, s2, v3 neg_lo:[0,1] neg_hi:[0,1]", new(V_PK_ADD_F16, v(1), &[s(2), minus(v(3))])),
        (
            "v_pk_fma_f16 v1, v2, v3, v4 op_sel:[1,0,0] op_sel_hi:[1,1,0]",
            Inst { parts: [high_half, whole, Part::LOW_HALF], ..new(V_PK_FMA_F16, v(1), &[v(2), v(3), v(4)]) },
        ),
        (
            "v_sub_u32_sdwa v1, s2, sext(v3) dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:DWORD src1_sel:BYTE_2",
            Inst { parts: [whole, Part::new(16, 8, true).unwrap(), whole], ..new(V_SUB_U32, v(1), &[s(2), v(3)]) },
        ),
        (
            "v_cvt_f32_f16_sdwa v1, -|v2| clamp dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:WORD_1",
            Inst { parts: [high_half, whole, whole], ..new(V_CVT_F32_F16, v(1), &[minus(size_of(v(2)))]) }
                .with(Flags::CLAMP),
        ),
        (
            "v_fma_f16 v1, v2, v3, v4 op_sel:[1,0,1,0]",
            Inst { parts: [high_half, whole, high_half], ..new(V_FMA_F16, v(1), &[v(2), v(3), v(4)]) },
        ),
        (
            "v_mad_mix_f32 v1, -v2, s3, |v4| op_sel:[0,1,0] op_sel_hi:[1,1,0]",
            Inst {
                parts: [Part::LOW_HALF, high_half, whole],
                ..new(V_MAD_MIX_F32, v(1), &[minus(v(2)), s(3), size_of(v(4))])
            },
        ),
        ("v_swap_b32 v1, v2", new(V_SWAP_B32, v(1), &[v(2)]).also_writing(v(2))),
        ("s_not_b32 s3, -16", new(S_NOT_B32, s(3), &[constant(-16i32 as u32)])),
        ("s_and_b32 m0, 64, 65", new(S_AND_B32, Operand::M0, &[constant(64), constant(65)])),
        ("s_cmpk_lt_u32 s5, 0x123", new(S_CMPK_EQ_I32.plus(10), none, &[s(5)]).detail(Detail::Immediate(0x123))),
        ("s_cmp_lg_u64 exec, -1", new(S_CMP_EQ_U64.plus(1), none, &[Operand::EXEC, Operand::ALL_LANES])),
        ("s_load_dwordx4 s[4:7], s[2:3], 0x10", new(S_LOAD_DWORD.plus(2), s(4), &[s(2)]).detail(offset(16))),
        ("s_load_dword s4, s[2:3], s9", new(S_LOAD_DWORD, s(4), &[s(2), s(9)])),
        (
            "s_buffer_load_dword s1, s[4:7], s9 offset:8",
            new(S_BUFFER_LOAD_DWORD, s(1), &[s(4), s(9)]).detail(offset(8)),
        ),
        ("v_rcp_f32 v1, -4.0", new(V_RCP_F32, v(1), &[constant((-4f32).to_bits())])),
        ("v_rcp_f32 v1, 0.15915494", new(V_RCP_F32, v(1), &[constant(0x3e22_f983)])),
        ("v_rcp_f64 v[1:2], 0.5", new(V_RCP_F64, v(1), &[Operand::new(Kind::Double, 0x3fe0_0000, 2)])),
        ("v_add_f16 v1, -2.0, v2", new(V_ADD_F16, v(1), &[Operand::new(Kind::Half, 0xc000, 1), v(2)])),
        ("v_floor_f32 v1, -|s2| clamp", new(V_FLOOR_F32, v(1), &[minus(size_of(s(2)))]).with(Flags::CLAMP)),
        ("v_mul_f32 v1, v2, s3", new(V_MUL_F32, v(1), &[v(2), s(3)])),
        ("v_mad_f32 v1, v2, |v3|, -v4", new(V_MAD_F32, v(1), &[v(2), size_of(v(3)), minus(v(4))])),
        ("v_madmk_f32 v1, v2, 0x1234, v3", new(V_MADMK_F32, v(1), &[v(2), v(3), constant(0x1234)])),
        ("v_cndmask_b32 v1, 0, v2, vcc", new(V_CNDMASK_B32, v(1), &[Operand::ZERO, v(2), vcc])),
        ("v_addc_co_u32 v1, s[4:5], v2, v3, s[6:7]", new(V_ADDC_CO_U32, v(1), &[v(2), v(3), s(6)]).also_writing(s(4))),
        ("v_cmp_nlt_f32 vcc, s1, v2", new(V_CMP_F_F32.plus(11).commuted().unwrap(), vcc, &[s(1), v(2)])),
        ("v_cmp_lt_i32 s[2:3], v1, v2", new(V_CMP_F_I32.plus(1), s(2), &[v(1), v(2)])),
        (
            "v_add_u32 v1, v2, v3 row_shr:1 row_mask:0xa bank_mask:0xf",
            new(V_ADD_U32, v(1), &[v(2), v(3)]).detail(Detail::Dpp {
                pattern: Dpp(0x111),
                rows: 0xa,
                reads_zero: false,
            }),
        ),
        (
            "v_interp_p2_f32 v1, v2, attr3.y",
            new(V_INTERP_P2_F32, v(1), &[v(2)]).detail(Detail::Attribute(Attribute {
                index: 3,
                channel: 1,
                high_half: false,
            })),
        ),
        (
            "ds_write2_b32 v1, v2, v3 offset0:2 offset1:3",
            new(DS_WRITE2_B32, none, &[v(1), v(2), v(3)]).detail(Detail::Offsets(2, 3)),
        ),
        ("ds_read_b32 v4, v1 offset:1000", new(DS_READ_B32, v(4), &[v(1)]).detail(offset(1000))),
        (
            "buffer_store_dword v1, v[2:3], s[4:7], s9 idxen offen offset:5 glc slc",
            new(BUFFER_STORE_DWORD, none, &[v(2), s(4), s(9), v(1)])
                .detail(offset(5))
                .with(cached | Flags::IDXEN | Flags::OFFEN),
        ),
        (
            "buffer_load_format_x v[1:2], v3, s[4:7], 0 idxen tfe",
            new(BUFFER_LOAD_FORMAT_X, v(1), &[v(3), s(4), Operand::ZERO]).with(Flags::IDXEN | Flags::TFE),
        ),
        (
            "tbuffer_load_format_xy v[1:2], off, s[4:7], s9 format:[BUF_DATA_FORMAT_32,BUF_NUM_FORMAT_FLOAT] glc slc",
            new(BUFFER_LOAD_FORMAT_X.plus(1).in_format(Format::Mtbuf), v(1), &[none, s(4), s(9)])
                .detail(Detail::Typed { offset: 0, data: 4, number: 7 })
                .with(cached),
        ),
        (
            "global_load_ubyte v1, v2, s[4:5] offset:4 glc slc",
            new(BUFFER_LOAD_UBYTE.in_format(Format::Global), v(1), &[v(2), s(4)]).detail(offset(4)).with(cached),
        ),
        (
            "global_atomic_swap v1, v[2:3], v5, off glc",
            new(BUFFER_ATOMIC_SWAP.in_format(Format::Global), v(1), &[v(2), none, none, v(5)]).with(Flags::GLC),
        ),
        (
            "image_sample v[1:3], v[4:6], s[8:15], s[4:7] dmask:0x9 glc slc tfe da",
            new(IMAGE_SAMPLE, v(1), &[v(4), s(8), s(4)])
                .detail(Detail::Channels(9))
                .with(cached | Flags::TFE | Flags::ARRAY),
        ),
        (
            "image_store v1, v[4:5], s[8:15] dmask:0x3 unorm d16",
            new(IMAGE_STORE, none, &[v(4), s(8), none, v(1)])
                .detail(Detail::Channels(3))
                .with(Flags::UNORM | Flags::D16),
        ),
        (
            "exp pos0 v1, v2, v3, v4 done",
            new(EXP, none, &[v(1), v(2), v(3), v(4)])
                .detail(Detail::Export { target: 12, channels: 0xf })
                .with(Flags::DONE),
        ),
        (
            "exp mrt1 v1, v1, v2, v2 compr vm",
            new(EXP, none, &[v(1), v(2)])
                .detail(Detail::Export { target: 1, channels: 0xf })
                .with(Flags::COMPRESSED | Flags::VALID_MASK),
        ),
    ];
    let lines = llvm_mc("-assemble", "gfx900", cases.iter().map(|(text, _)| format!("{text}\n")).collect());
    assert_eq!(lines.len(), cases.len());
    for ((text, inst), (_, expected)) in cases.into_iter().zip(lines) {
        assert_eq!(bytes(inst), expected, "{text}");
    }
}
