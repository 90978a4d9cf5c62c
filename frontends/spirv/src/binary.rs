//! The binary form: the header, instructions and literal strings.

use std::ops::Range;
use std::sync::LazyLock;

use lgc::{Error, Result};
use spirv::Op;

pub(crate) const HEADER_WORDS: usize = 5;
/// SPIR-V's own limit.
const MAX_ID_BOUND: u32 = 0x3f_ffff;
const MAX_MODULE_WORDS: usize = 1 << 26;

/// Checks the header, puts the words in the host's byte order, and gives the id bound.
pub(crate) fn read_header(words: &mut [u32]) -> Result<u32> {
    if words.first() == Some(&spirv::MAGIC_NUMBER.swap_bytes()) {
        words.iter_mut().for_each(|word| *word = word.swap_bytes());
    }
    if words.len() > MAX_MODULE_WORDS {
        return Err(Error::limit(format_args!("the module is past the limit of {MAX_MODULE_WORDS} words")));
    }
    match *words {
        [spirv::MAGIC_NUMBER, version, _, bound, _, ..] => match version.to_be_bytes() {
            _ if bound > MAX_ID_BOUND => {
                Err(Error::limit(format_args!("the id bound {bound} is past SPIR-V's limit of {MAX_ID_BOUND}")))
            }
            [_, 1, 0..=6, _] => Ok(bound),
            [_, major, minor, _] => Err(Error::unsupported(format_args!("SPIR-V version {major}.{minor}"))),
        },
        [spirv::MAGIC_NUMBER, ..] => Err(Error::invalid("the SPIR-V header is truncated")),
        _ => Err(Error::invalid("not SPIR-V: the magic number is missing")),
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Instruction<'m> {
    pub op: Op,
    pub operands: &'m [u32],
    /// Its first word's index in the module.
    pub start: usize,
}

impl<'m> Instruction<'m> {
    #[inline]
    pub fn at(words: &'m [u32], start: usize) -> Result<Self> {
        let first = words.get(start).copied().unwrap_or_default();
        let (length, opcode) = ((first >> 16) as usize, first & 0xffff);
        match (decode_opcode(opcode), words.get(start + 1..start + length)) {
            (Some(op), Some(operands)) => Ok(Self { op, operands, start }),
            (op, _) => Err(undecodable(op, opcode, length, start)),
        }
    }

    #[inline]
    pub fn end(&self) -> usize {
        self.start + 1 + self.operands.len()
    }

    #[inline]
    pub fn word(&self, index: usize) -> Result<u32> {
        self.operands.get(index).copied().ok_or_else(too_few_operands)
    }

    /// The first `N` operands.
    #[inline]
    pub fn words<const N: usize>(&self) -> Result<[u32; N]> {
        self.operands.first_chunk().copied().ok_or_else(too_few_operands)
    }

    /// The operands from `index` on.
    #[inline]
    pub fn rest(&self, index: usize) -> &'m [u32] {
        self.operands.get(index..).unwrap_or_default()
    }

    /// The string that starts at operand `index`, and the operands after it.
    pub fn string(&self, index: usize) -> (String, &'m [u32]) {
        let bytes = self.string_bytes(index);
        let rest = self.rest(index + bytes.len() / 4 + 1);
        (String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()), rest)
    }

    /// A long text may be cut into strings in the middle of a character.
    pub fn string_bytes(&self, index: usize) -> Vec<u8> {
        let words = self.rest(index);
        let length = words.iter().position(|word| word.to_le_bytes().contains(&0)).map_or(words.len(), |last| last + 1);
        let mut bytes = words[..length].iter().map(|word| word.to_le_bytes()).collect::<Vec<_>>().into_flattened();
        bytes.truncate(bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len()));
        bytes
    }

    /// Names the instruction in an error, by the offset that `spirv-dis --offsets` shows, unless it names one already.
    #[cold]
    pub fn blame(&self, error: Error) -> Error {
        if error.offset().is_some() {
            return error;
        }
        error.at(format_args!("Op{:?} at byte {:#x}", self.op, self.start * 4)).at_offset(self.start * 4)
    }
}

/// The core opcodes are looked up, which is much quicker than the `spirv` crate's search.
#[inline]
fn decode_opcode(opcode: u32) -> Option<Op> {
    static CORE: LazyLock<[Option<Op>; 512]> = LazyLock::new(|| std::array::from_fn(|code| Op::from_u32(code as u32)));
    CORE.get(opcode as usize).copied().unwrap_or_else(|| Op::from_u32(opcode))
}

#[cold]
pub(crate) fn too_few_operands() -> Error {
    Error::invalid("too few operands")
}

#[cold]
fn undecodable(op: Option<Op>, opcode: u32, length: usize, start: usize) -> Error {
    let error = match op {
        _ if length == 0 => Error::invalid("an instruction has a length of zero words"),
        Some(op) => Error::invalid(format_args!("the module is truncated: it ends within Op{op:?}")),
        None => Error::invalid(format_args!("unknown opcode {opcode}")),
    };
    error.at(format_args!("byte {:#x}", start * 4))
}

/// The instructions in a range of words. They stop after one that cannot be decoded.
pub(crate) fn instructions(words: &[u32], mut range: Range<usize>) -> impl Iterator<Item = Result<Instruction<'_>>> {
    std::iter::from_fn(move || {
        let next = (range.start < range.end).then(|| Instruction::at(words, range.start))?;
        range.start = next.as_ref().map_or(range.end, Instruction::end);
        Some(next)
    })
}

/// An operand that names one of SPIR-V's enumerants.
pub(crate) fn enumerant<T>(word: u32, from_u32: fn(u32) -> Option<T>, what: &str) -> Result<T> {
    from_u32(word).ok_or_else(|| Error::invalid(format_args!("unknown {what} {word}")))
}
