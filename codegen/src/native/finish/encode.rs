//! Instructions to bytes.

use std::collections::BTreeMap;

use lgc::ir::{Attribute, Block, DataId, Place};
use lgc::{Bytes, Error, Result};
use pal_metadata::{Relocation, RelocationKind, Symbol};

use crate::machine_code::{VCC_SGPRS, XNACK_SGPRS};
use crate::native::mir::{Detail, Flags, Inst, Kind, Operand, Part, Program};
use crate::native::opcode::*;
use crate::{MachineCode, Resources, Target};

const LITERAL_CODE: u32 = 255;
const SDWA_CODE: u32 = 249;
const DPP_CODE: u32 = 250;
const FIRST_VGPR_CODE: u32 = 256;
/// The `saddr` of a global instruction whose address is all in VGPRs.
const NO_SCALAR_BASE: u32 = 0x7f;
/// No instruction is longer than five dwords, so a branch can cross two runs of this many, and the stops between them.
const INSTRUCTIONS_BETWEEN_STOPS: usize = 2048;

/// Whether a `Vop1`, `Vop2` or `Vopc` instruction can do without the `Vop3` encoding.
pub fn is_short(inst: &Inst) -> bool {
    let [first, second, third, _] = inst.sources;
    let is_modified = inst.has(Flags::CLAMP) || first.has_modifier() || second.has_modifier() || third.has_modifier();
    !is_modified
        && match inst.op.format {
            Format::Vop1 => true,
            Format::Vopc => second.is_vgpr() && inst.def() == Operand::VCC,
            _ => {
                second.is_vgpr()
                    && (!inst.op.reads_lane_mask() || third == Operand::VCC)
                    && (!inst.op.writes_carry() || inst.second_def() == Operand::VCC)
            }
        }
}

pub fn encode(mut program: Program, target: Target) -> Result<MachineCode> {
    let sgprs = program.registers.scalar + VCC_SGPRS + if target.xnack { XNACK_SGPRS } else { 0 };
    let resources = Resources { vgprs: program.registers.vector, sgprs, scratch: program.scratch_size };
    let mut encoder = Encoder::run(&program);
    if encoder.is_none() {
        add_stops_for_far_branches(&mut program);
        encoder = Encoder::run(&program);
    }
    let encoder = encoder.ok_or_else(|| Error::limit("too many branches span more than 128 KiB of code"))?;
    Ok(MachineCode {
        code: encoder.words.into_iter().map(u32::to_le_bytes).collect::<Vec<_>>().into_flattened(),
        data: encoder.used_data.iter().map(|&id| program.data[id.0 as usize].to_vec()).collect(),
        relocations: encoder.relocations,
        resources,
        places: encoder.places,
    })
}

/// A branch reaches 128 KiB. One that must go further hops along jumps that are put between runs of code, which needs
/// no registers.
fn add_stops_for_far_branches(program: &mut Program) {
    let mut runs: Vec<Vec<Inst>> = program.insts.chunks(INSTRUCTIONS_BETWEEN_STOPS).map(<[Inst]>::to_vec).collect();
    let mut run_of = vec![0; program.blocks.len()];
    for (run, insts) in runs.iter().enumerate() {
        insts.iter().filter_map(Inst::label).for_each(|block| run_of[block.index()] = run);
    }
    // For the end of each run: the label of the stop for each destination, and where the stop leads.
    let mut stops: Vec<BTreeMap<Block, (Block, Block)>> = vec![BTreeMap::new(); runs.len()];
    for (run, insts) in runs.iter_mut().enumerate() {
        for branch in insts {
            let Some(destination) = branch.branch_target() else { continue };
            let (home, mut next) = (run_of[destination.index()], destination);
            let from_the_destination: Vec<usize> =
                if home > run { (run..home).rev().collect() } else { (home..run).collect() };
            for between in from_the_destination {
                (next, _) = *stops[between].entry(destination).or_insert_with(|| (program.new_block(), next));
            }
            branch.detail = Detail::Block(next);
        }
    }
    program.insts.clear();
    for (insts, stops) in runs.into_iter().zip(stops) {
        let past = program.new_block();
        program.insts.extend(insts);
        program.insts.extend((!stops.is_empty()).then_some(Inst::branch(S_BRANCH, past)));
        for (label, next) in stops.into_values() {
            program.insts.extend([Inst::start_of(label), Inst::branch(S_BRANCH, next)]);
        }
        program.insts.push(Inst::start_of(past));
    }
}

struct Encoder<'a> {
    program: &'a Program,
    words: Vec<u32>,
    relocations: Vec<Relocation>,
    used_data: Vec<DataId>,
    places: Vec<(Bytes, Place)>,
}

/// A field that takes any operand.
fn source(operand: Operand) -> u32 {
    if operand.is_vgpr() {
        FIRST_VGPR_CODE + operand.value()
    } else if operand.is_sgpr() {
        operand.value()
    } else if operand.is_some() {
        operand.inline_code().unwrap_or(LITERAL_CODE)
    } else {
        0
    }
}

/// An instruction's detail, as the fields of its format lie beside each other.
fn detail_bits(inst: &Inst) -> u32 {
    const ALL_BANKS: u32 = 0xf;
    match inst.detail {
        Detail::None | Detail::Block(_) | Detail::Phi(_) | Detail::Data(_) | Detail::Slot(_) => 0,
        Detail::Offset(bytes) => bytes.0,
        Detail::Offsets(first, second) => u32::from(first) | u32::from(second) << 8,
        Detail::Typed { offset, data, number } => u32::from(offset) | u32::from(data) << 19 | u32::from(number) << 23,
        Detail::Channels(channels) => channels.into(),
        Detail::Dpp { pattern, rows, reads_zero } => {
            u32::from(rows) << 28 | ALL_BANKS << 24 | u32::from(reads_zero) << 19 | u32::from(pattern.0) << 8
        }
        Detail::Swizzle(bits) | Detail::Immediate(bits) => bits.into(),
        // The long encoding has it in the field of the first operand.
        Detail::Attribute(Attribute { index, channel, high_half }) if inst.op.format == Format::Vop3 => {
            u32::from(index) | u32::from(channel) << 6 | u32::from(high_half) << 8
        }
        Detail::Attribute(Attribute { index, channel, .. }) => u32::from(index) << 2 | u32::from(channel),
        Detail::Export { target, channels } => u32::from(target) << 4 | u32::from(channels),
        Detail::Counts { vector_memory, lds_and_scalar, exports } => {
            let [vector_memory, lds_and_scalar, exports] = [vector_memory, lds_and_scalar, exports].map(u32::from);
            vector_memory & 0xf | exports << 4 | lds_and_scalar << 8 | (vector_memory >> 4) << 14
        }
    }
}

impl<'a> Encoder<'a> {
    /// `None` if a branch does not reach.
    fn run(program: &'a Program) -> Option<Self> {
        let words = Vec::with_capacity(2 * program.insts.len());
        let mut encoder = Self { program, words, relocations: Vec::new(), used_data: Vec::new(), places: Vec::new() };
        let (mut labels, mut branches) = (vec![0; program.blocks.len()], Vec::new());
        for inst in &program.insts {
            if inst.op != LABEL && inst.place != encoder.places.last().map_or(Place::NONE, |&(_, place)| place) {
                encoder.places.push((Bytes(4 * encoder.words.len() as u32), inst.place));
            }
            match (inst.op, inst.detail) {
                (LABEL, Detail::Block(block)) => labels[block.index()] = encoder.words.len(),
                (DATA_ADDRESS, Detail::Data(id)) => encoder.data_address(inst.def(), id),
                (_, Detail::Block(target)) => {
                    branches.push((encoder.words.len(), target));
                    encoder.instruction(inst);
                }
                _ => encoder.instruction(inst),
            }
        }
        for (at, target) in branches {
            let distance = i16::try_from(labels[target.index()] as i64 - (at as i64 + 1)).ok()?;
            encoder.words[at] |= u32::from(distance as u16);
        }
        Some(encoder)
    }

    /// The next word is to be filled in.
    fn relocate(&mut self, kind: RelocationKind, symbol: Symbol, addend: u32) {
        self.relocations.push(Relocation { offset: 4 * self.words.len(), kind, symbol });
        self.words.push(addend);
    }

    fn data_address(&mut self, def: Operand, id: DataId) {
        self.used_data.push(id);
        self.instruction(&Inst::new(S_GETPC_B64, def, &[]));
        let program_counter = self.words.len();
        for (half, op, kind) in [(0, S_ADD_U32, RelocationKind::Rel32Lo), (1, S_ADDC_U32, RelocationKind::Rel32Hi)] {
            self.instruction(&Inst::new(op, def.dword(half), &[def.dword(half), Operand::constant(1 << 16)]));
            self.words.pop();
            self.relocate(
                kind,
                Symbol::Data(self.used_data.len() - 1),
                4 * (self.words.len() - program_counter) as u32,
            );
        }
    }

    /// A one-word instruction, and its literal if it has one.
    fn with_literal(&mut self, word: u32, inst: &Inst) {
        self.words.push(word);
        match inst.sources.iter().find(|source| source.is_literal()) {
            Some(literal) if literal.is(Kind::Relocation) => {
                let name = self.program.symbols[literal.value() as usize].to_string();
                self.relocate(RelocationKind::Abs32, Symbol::External(name), 0);
            }
            literal => self.words.extend(literal.map(|literal| literal.value())),
        }
    }

    fn instruction(&mut self, inst: &Inst) {
        let (code, immediate, def) = (u32::from(inst.op.code), detail_bits(inst), inst.def().value());
        let [first, second, ..] = inst.sources;
        let word = match inst.op.format {
            Format::Pseudo => return,
            Format::Sop1 => 0xbe80_0000 | def << 16 | code << 8 | source(first),
            Format::Sop2 => 0x8000_0000 | code << 23 | def << 16 | source(second) << 8 | source(first),
            Format::Sopk if inst.op == S_SETREG_IMM32_B32 => {
                return self.words.extend([0xb000_0000 | code << 23 | immediate, first.value()]);
            }
            Format::Sopk => {
                0xb000_0000 | code << 23 | if first.is_some() { first.value() } else { def } << 16 | immediate
            }
            Format::Sopc => 0xbf00_0000 | code << 16 | source(second) << 8 | source(first),
            Format::Sopp => 0xbf80_0000 | code << 16 | immediate,
            Format::Vintrp => 0xd400_0000 | def << 18 | code << 16 | immediate << 8 | first.value(),
            Format::Vop1 | Format::Vop2 if inst.parts != [Part::WHOLE; 3] => return self.words.extend(sdwa(inst)),
            Format::Vop1 | Format::Vop2 | Format::Vopc if is_short(inst) => {
                let word = match inst.op.format {
                    Format::Vop1 => 0x7e00_0000 | def << 17 | code << 9,
                    Format::Vop2 => code << 25 | def << 17 | second.value() << 9,
                    _ => 0x7c00_0000 | code << 17 | second.value() << 9,
                };
                if inst.is_dpp() {
                    return self.words.extend([word | DPP_CODE, immediate | first.value()]);
                }
                word | source(first)
            }
            Format::Vop1 | Format::Vop2 | Format::Vopc | Format::Vop3 => return self.words.extend(long_vector(inst)),
            _ => return self.words.extend(memory(inst)),
        };
        self.with_literal(word, inst);
    }
}

fn sdwa(inst: &Inst) -> [u32; 2] {
    let (code, def) = (u32::from(inst.op.code), inst.def().value());
    let [first, second] = [inst.sources[0], inst.sources[1]].map(|operand| source(operand) % FIRST_VGPR_CODE);
    let operation = if inst.op.format == Format::Vop1 { 0x7e00_0000 | code << 9 } else { code << 25 | second << 9 };
    let mut control = first | Part::WHOLE.sdwa_code() << 8 | u32::from(inst.has(Flags::CLAMP)) << 13;
    for ((operand, part), position) in inst.sources.iter().zip(inst.parts).zip([16, 24]) {
        if operand.is_some() {
            let modifiers = u32::from(operand.is_negated()) << 4 | u32::from(operand.is_absolute()) << 5;
            control |= (part.sdwa_code() | modifiers | u32::from(!operand.is_vgpr()) << 7) << position;
        }
    }
    [operation | def << 17 | SDWA_CODE, control]
}

fn long_vector(inst: &Inst) -> [u32; 2] {
    let first_code = match inst.op.format {
        Format::Vop2 => 0x100,
        Format::Vop1 => 0x140,
        _ => 0,
    };
    let mut words =
        [0xd000_0000 | (first_code + u32::from(inst.op.code)) << 16 | inst.def().value(), detail_bits(inst)];
    words[0] |= u32::from(inst.has(Flags::CLAMP)) << 15 | inst.second_def().value() << 8;
    for (index, operand) in inst.sources[..3].iter().enumerate() {
        let is_high_half = inst.parts[index] == Part::HIGH_HALF;
        words[0] |= u32::from(operand.is_absolute()) << (8 + index) | u32::from(is_high_half) << (11 + index);
        words[1] |= source(*operand) << (9 * index) | u32::from(operand.is_negated()) << (29 + index);
    }
    if inst.op.is_packed() {
        // The high half has selects and signs of its own.
        let [first, second, third] = inst.parts.map(|part| u32::from(part != Part::LOW_HALF));
        words[0] |= third << 14 | (words[1] >> 29) << 8;
        words[1] |= first << 27 | second << 28;
    } else if inst.op == V_MAD_MIX_F32 {
        // The same bits say which operands have 16 bits.
        let [first, second, third] = inst.parts.map(|part| u32::from(part != Part::WHOLE));
        words[0] |= third << 14;
        words[1] |= first << 27 | second << 28;
    }
    words
}

/// And exports.
fn memory(inst: &Inst) -> [u32; 2] {
    let (code, immediate, def) = (u32::from(inst.op.code), detail_bits(inst), inst.def().value());
    let [first, second, third, fourth] = inst.sources.map(|operand| operand.value());
    let bit = |flag: Flags, position: u32| u32::from(inst.has(flag)) << position;
    let data = if inst.sources[3].is_some() { fourth } else { def };
    let buffer = [
        immediate | bit(Flags::OFFEN, 12) | bit(Flags::IDXEN, 13) | bit(Flags::GLC, 14),
        source(inst.sources[2]) << 24 | bit(Flags::TFE, 23) | (second / 4) << 16 | data << 8 | first,
    ];
    match inst.op.format {
        Format::Smem => {
            let word = 0xc000_0000 | code << 18 | def << 6 | (first / 2);
            let (has_immediate, has_register_too) = (1 << 17, 1 << 14);
            match (inst.sources[1].is_some(), immediate) {
                _ if !inst.sources[0].is_some() => [word, 0],
                (false, _) => [word | has_immediate, immediate],
                (true, 0) => [word, second],
                (true, _) => [word | has_immediate | has_register_too, second << 25 | immediate],
            }
        }
        Format::Ds => [0xd800_0000 | code << 17 | immediate, def << 24 | third << 16 | second << 8 | first],
        Format::Mubuf => [0xe000_0000 | code << 18 | bit(Flags::SLC, 17) | buffer[0], buffer[1]],
        Format::Mtbuf => [0xe800_0000 | code << 15 | buffer[0], bit(Flags::SLC, 22) | buffer[1]],
        Format::Global => [
            0xdc00_8000 | code << 18 | bit(Flags::SLC, 17) | bit(Flags::GLC, 16) | immediate,
            def << 24 | if inst.sources[1].is_some() { second } else { NO_SCALAR_BASE } << 16 | fourth << 8 | first,
        ],
        Format::Mimg => {
            let flags = [(Flags::UNORM, 12), (Flags::GLC, 13), (Flags::ARRAY, 14), (Flags::TFE, 16), (Flags::SLC, 25)];
            [
                flags.iter().fold(0xf000_0000 | code << 18 | immediate << 8, |word, &(flag, at)| word | bit(flag, at)),
                bit(Flags::D16, 31) | (third / 4) << 21 | (second / 4) << 16 | data << 8 | first,
            ]
        }
        _ => [
            0xc400_0000 | bit(Flags::VALID_MASK, 12) | bit(Flags::DONE, 11) | bit(Flags::COMPRESSED, 10) | immediate,
            fourth << 24 | third << 16 | second << 8 | first,
        ],
    }
}
