//! Reads machine IR back from the text that [`print`](super::print) writes.

use std::sync::Arc;

use lgc::ir::{Attribute, Block, DataId, Dpp, HwShader, parse::hw_heading};
use lgc::{Bytes, Error, Result};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::print::{NAMED_OPERANDS, PHASES, PREFIXES};
use super::{Bank, BlockInfo, Detail, Flags, Inst, Kind, Operand, Part, PerBank, Program, ValueId, validate};
use crate::native::opcode::Opcode;

/// The numbers of values and blocks are below this.
const MAX_NUMBER: u32 = 1 << 22;
/// More than any bank has.
const MAX_REGISTERS: u32 = 512;

/// Each stage in `text`, checked. A shader's function is empty.
pub fn parse(text: &str, file: &str) -> Result<Vec<(HwShader, Program)>> {
    let (mut stages, mut open) = (Vec::new(), None::<(HwShader, Reader)>);
    for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
        let line = line.split(';').next().unwrap_or_default().trim();
        let at_line = |error: Error| error.at(format_args!("{file}:{number}"));
        open = match open {
            open if line.is_empty() => open,
            None => Some((hw_heading(line).map_err(at_line)?, Reader::default())),
            Some((shader, reader)) if line == "}" => {
                stages.push((shader, reader.finish().map_err(at_line)?));
                None
            }
            Some((shader, mut reader)) => {
                reader.read_line(line).map_err(at_line)?;
                Some((shader, reader))
            }
        };
    }
    if open.is_some() || stages.is_empty() {
        return Err(Error::invalid("the text ends before a stage's `}`").at(file));
    }
    Ok(stages)
}

fn expected(what: &str, found: &str) -> Error {
    Error::invalid(format_args!("expected {what}, found '{found}'"))
}

fn named_in<T: Copy>(table: &[(T, &str)], name: &str) -> Option<T> {
    table.iter().find(|(_, known)| *known == name).map(|&(item, _)| item)
}

fn number(text: &str) -> Option<u32> {
    match text.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        None => text.parse().ok().or_else(|| Some(text.parse::<i32>().ok()? as u32)),
    }
}

fn detail_of(name: &str, numbers: &[u32]) -> Option<Detail> {
    let below = |number: u32, bits: u32| (number >> bits == 0).then_some(number as u8);
    let half = |number: u32| u16::try_from(number).ok();
    Some(match (name, numbers) {
        ("offset", &[bytes]) if bytes >> 20 == 0 => Detail::Offset(Bytes(bytes)),
        ("offsets", &[first, second]) => Detail::Offsets(below(first, 8)?, below(second, 8)?),
        ("typed", &[offset, data, number]) => {
            Detail::Typed { offset: half(offset)?, data: below(data, 4)?, number: below(number, 3)? }
        }
        ("channels", &[channels]) => Detail::Channels(below(channels, 4)?),
        ("dpp", &[pattern, rows, reads_zero]) => {
            Detail::Dpp { pattern: Dpp(half(pattern)?), rows: below(rows, 4)?, reads_zero: reads_zero != 0 }
        }
        ("swizzle", &[pattern]) => Detail::Swizzle(half(pattern)?),
        ("attribute", &[index, channel, high_half]) => Detail::Attribute(Attribute {
            index: below(index, 6)?,
            channel: below(channel, 2)?,
            high_half: high_half != 0,
        }),
        ("export", &[target, channels]) => Detail::Export { target: below(target, 6)?, channels: below(channels, 4)? },
        ("data", &[id]) => Detail::Data(DataId(id)),
        ("counts", &[vector_memory, lds_and_scalar, exports]) => Detail::Counts {
            vector_memory: below(vector_memory, 6)?,
            lds_and_scalar: below(lds_and_scalar, 4)?,
            exports: below(exports, 3)?,
        },
        ("immediate", &[bits]) => Detail::Immediate(half(bits)?),
        _ => return None,
    })
}

/// `u16@16`
fn part_of(text: &str) -> Option<Part> {
    let (width, offset) = text.split_once('@')?;
    let (is_signed, bits) = match width.strip_prefix('i') {
        Some(bits) => (true, bits),
        None => (false, width.strip_prefix('u')?),
    };
    Part::new(offset.parse().ok().filter(|&offset| offset < 32)?, bits.parse().ok()?, is_signed)
}

#[derive(Default)]
struct Reader {
    program: Program,
    /// The bank of each value that is named.
    banks: FxHashMap<ValueId, Bank>,
    /// Until all values are known, a list is an operand whose number is [`MAX_NUMBER`] plus its place here.
    lists: Vec<SmallVec<[ValueId; 4]>>,
}

impl Reader {
    fn read_line(&mut self, line: &str) -> Result<()> {
        let words: Vec<&str> = line.split([' ', '\t', ',']).filter(|word| !word.is_empty()).collect();
        match words[..] {
            [first, ref rest @ ..] if first.starts_with('.') => self.read_property(first, rest),
            [first, ref rest @ ..] if first.ends_with(':') => self.read_label(first.trim_end_matches(':'), rest),
            _ => self.read_inst(&words),
        }
    }

    fn read_property(&mut self, name: &str, words: &[&str]) -> Result<()> {
        let count = |word: &str| number(word).filter(|&n| n < MAX_REGISTERS).ok_or_else(|| expected("a count", word));
        match (name, words) {
            (".phase", &[phase]) => {
                self.program.phase = named_in(&PHASES, phase).ok_or_else(|| expected("a phase", phase))?
            }
            (".registers", &[scalar, vector]) => {
                self.program.registers = PerBank { scalar: count(scalar)?, vector: count(vector)? }
            }
            (".reserved", &[scalar, vector]) => {
                self.program.reserved = PerBank { scalar: count(scalar)?, vector: count(vector)? }
            }
            (".scratch_descriptor", &[operand]) => self.program.roles.scratch_descriptor = self.operand(operand)?.0,
            (".live_lanes", &[operand]) => self.program.roles.live_lanes = self.operand(operand)?.0,
            (".temporary", &[operand]) => self.program.roles.temporary = self.operand(operand)?.0,
            (".scratch", &[bytes]) => {
                let size = number(bytes).filter(|&size| size < MAX_NUMBER).ok_or_else(|| expected("a size", bytes))?;
                self.program.reserve_scratch(Bytes(size), Bytes(1))?;
            }
            (".data", [] | [_]) => {
                let digits = words.first().copied().unwrap_or_default();
                let byte = |at: usize| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok();
                let bytes: Option<Arc<[u8]>> = (0..digits.len()).step_by(2).map(byte).collect();
                self.program.data.push(bytes.ok_or_else(|| expected("hexadecimal bytes", digits))?);
            }
            _ => return Err(expected("a property and its values", name)),
        }
        Ok(())
    }

    fn block(&mut self, name: &str) -> Result<Block> {
        let index = name.strip_prefix("block").and_then(number).filter(|&index| index < MAX_NUMBER);
        let block = Block(index.ok_or_else(|| expected("a block", name))?);
        let count = self.program.blocks.len().max(block.index() + 1);
        self.program.blocks.resize(count, BlockInfo::default());
        Ok(block)
    }

    fn read_label(&mut self, name: &str, words: &[&str]) -> Result<()> {
        let block = self.block(name)?;
        self.program.blocks[block.index()] = match words {
            [] => BlockInfo::default(),
            ["under", parent] => BlockInfo { parent: self.block(parent)?, gathers: false },
            ["under", parent, "gathers"] => BlockInfo { parent: self.block(parent)?, gathers: true },
            _ => return Err(expected("`under BLOCK`", &words.join(" "))),
        };
        self.program.insts.push(Inst::start_of(block));
        Ok(())
    }

    fn read_inst(&mut self, words: &[&str]) -> Result<()> {
        let (defs, rest) = match words.iter().position(|&word| word == "=") {
            Some(equals) => (&words[..equals], &words[equals + 1..]),
            None => (&words[..0], words),
        };
        let (name, rest) = rest.split_first().ok_or_else(|| expected("an instruction", ""))?;
        let mut inst = Inst::bare(Opcode::named(name).ok_or_else(|| expected("an instruction", name))?);
        for (index, word) in defs.iter().enumerate() {
            *inst.defs.get_mut(index).ok_or_else(|| expected("`=`", word))? = self.operand(word)?.0;
        }
        let mut count = 0;
        for &word in rest {
            if let Some(flag) = Flags::from_name(&word.to_ascii_uppercase()) {
                inst.flags |= flag;
            } else if word.starts_with(|first: char| first.is_ascii_lowercase())
                && word.contains(':')
                && !word.contains('[')
                || word.starts_with("to:")
            {
                inst.detail = self.detail(word)?;
            } else {
                let (operand, part) = self.operand(word)?;
                *inst.sources.get_mut(count).ok_or_else(|| expected("no more operands", word))? = operand;
                if let Some(place) = inst.parts.get_mut(count) {
                    *place = part;
                }
                count += 1;
            }
        }
        self.program.insts.push(inst);
        Ok(())
    }

    fn detail(&mut self, word: &str) -> Result<Detail> {
        let (name, rest) = word.split_once(':').unwrap_or_default();
        if name == "to" && rest.starts_with('%') {
            let (phi, _) = self.operand(rest)?;
            return if phi.value() < MAX_NUMBER { Ok(Detail::Phi(phi.value())) } else { Err(expected("a phi", rest)) };
        } else if name == "to" {
            return Ok(Detail::Block(self.block(rest)?));
        }
        let numbers: Option<Vec<u32>> = rest.split(':').map(number).collect();
        numbers.and_then(|numbers| detail_of(name, &numbers)).ok_or_else(|| expected("a field that is in range", word))
    }

    fn operand(&mut self, word: &str) -> Result<(Operand, Part)> {
        let (negate, text) = (word.starts_with('~'), word.trim_start_matches('~'));
        let (absolute, text) = (text.starts_with('|'), text.trim_matches('|'));
        let (text, part) = match text.split_once('.') {
            Some((text, part)) => (text, part_of(part).ok_or_else(|| expected("a byte or a half", part))?),
            None => (text, Part::WHOLE),
        };
        let operand = match text.strip_prefix('@') {
            Some(name) => self.symbol(name)?,
            None => self.plain_operand(text).ok_or_else(|| expected("an operand", word))?,
        };
        Ok((operand.with_negation(negate).with_absolute(absolute), part))
    }

    fn symbol(&mut self, name: &str) -> Result<Operand> {
        let (symbol, symbols) = (name.parse()?, &mut self.program.symbols);
        let known = symbols.iter().position(|&known| known == symbol);
        if known.is_none() {
            symbols.push(symbol);
        }
        Ok(Operand::new(Kind::Relocation, known.unwrap_or(symbols.len() - 1) as u32, 1))
    }

    fn plain_operand(&mut self, text: &str) -> Option<Operand> {
        if let Some(operand) = named_in(&NAMED_OPERANDS, text).or_else(|| number(text).map(Operand::constant)) {
            return Some(operand);
        } else if text == "undef" {
            return Some(Operand::new(Kind::Undefined, 0, 1));
        } else if let Some((name, argument)) = text.strip_suffix(')').and_then(|text| text.split_once('(')) {
            let argument = number(argument)?;
            return Some(match name {
                "long" => Operand::new(Kind::Constant, argument, 2),
                "half" => Operand::new(Kind::Half, argument, 1),
                "double" => Operand::new(Kind::Double, argument, 2),
                "undef" => Operand::new(Kind::Undefined, 0, argument.try_into().ok()?),
                _ => return None,
            });
        }
        let (kind, rest) = PREFIXES.iter().find_map(|&(kind, prefix)| Some((kind, text.strip_prefix(prefix)?)))?;
        let (rest, index) = (rest.trim_matches(['[', ']']), |text| number(text).filter(|&index| index < MAX_NUMBER));
        let members: SmallVec<[ValueId; 4]> = match rest.split_once(':') {
            Some((first, last)) => (index(first)?..=index(last)?).take(MAX_REGISTERS as usize).collect(),
            None => rest.split('+').map(index).collect::<Option<_>>()?,
        };
        let mut operand = Operand::new(kind, *members.first()?, members.len().try_into().ok()?);
        let are_neighbours = members.iter().zip(operand.value()..).all(|(&member, next)| member == next);
        let Some(bank) = operand.value_bank() else { return are_neighbours.then_some(operand) };
        for &member in &members {
            if *self.banks.entry(member).or_insert(bank) != bank {
                return None;
            }
        }
        if !are_neighbours {
            operand = operand.with_value(MAX_NUMBER + self.lists.len() as u32);
            self.lists.push(members);
        }
        Some(operand)
    }

    fn finish(self) -> Result<Program> {
        let Self { mut program, banks, lists } = self;
        for value in 0..banks.keys().max().map_or(0, |last| last + 1) {
            program.values.add(banks.get(&value).copied().unwrap_or(Bank::Scalar), 1);
        }
        for operand in program.insts.iter_mut().flat_map(|inst| inst.defs.iter_mut().chain(&mut inst.sources)) {
            if let (Some(bank), Some(list)) = (operand.value_bank(), operand.value().checked_sub(MAX_NUMBER)) {
                *operand = operand.with_value(program.values.list(bank, &lists[list as usize]).value());
            }
        }
        validate(&program)?;
        Ok(program)
    }
}
