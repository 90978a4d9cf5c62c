//! Reads a function's lines, and numbers its values and blocks. It folds, merges and removes nothing.

use std::iter::Peekable;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::cursor::{Cursor, Parsed};
use super::lines::{BlockLabel, Floating, InstHead, InstNotes, Operand, read_name};
use super::source::Line;
use super::syntax::Text;
use crate::ir::function::BlockData;
use crate::ir::operands::LongLists;
use crate::ir::*;
use crate::{Error, Result};

struct InstLine<'a> {
    line: Line<'a>,
    head: Option<InstHead<&'a str>>,
    op: Op,
    operands: Vec<Operand<&'a str>>,
    notes: InstNotes,
}

enum End<'a> {
    Jump(Block),
    Branch(Operand<&'a str>, [Block; 2]),
    Return,
}

struct BlockLines<'a> {
    line: Line<'a>,
    label: BlockLabel,
    insts: Vec<InstLine<'a>>,
    end_line: Line<'a>,
    end: End<'a>,
}

/// A function as it was written.
pub struct Body<'a> {
    heading: Line<'a>,
    blocks: Vec<BlockLines<'a>>,
    /// The `floating` line's entries. One with a name is apart from an equal value that is written in place.
    floating: Vec<(Line<'a>, Option<&'a str>, Floating)>,
    data: Vec<Arc<[u8]>>,
}

/// A function, with what an error needs to point at its text.
pub struct Located<'a> {
    pub function: Function,
    pub heading: Line<'a>,
    /// For each value. A floating one has the line of its first use.
    pub value_lines: Vec<Line<'a>>,
    pub blocks: Vec<LocatedBlock<'a>>,
}

pub struct LocatedBlock<'a> {
    pub line: Line<'a>,
    pub end_line: Line<'a>,
    /// The predecessors that its label lists.
    pub from: Vec<Block>,
}

impl<'a> Body<'a> {
    /// Stops at the first line that is no part of a function.
    pub fn read(heading: Line<'a>, lines: &mut Peekable<impl Iterator<Item = Line<'a>>>) -> Result<Self> {
        let mut body = Self { heading, blocks: Vec::new(), floating: Vec::new(), data: Vec::new() };
        let mut size = 0;
        while let Some(line) = lines.next_if(|line| body.blocks.is_empty() || line.starts_with("block")) {
            body.blocks.push(read_block(line, lines, &mut size)?);
        }
        if body.blocks.is_empty() {
            return Err(heading.invalid("the shader has no blocks"));
        }
        if let Some(line) = lines.next_if(|line| line.starts_with("floating")) {
            let entries = line.read(read_floating_order)?;
            body.floating = entries.into_iter().map(|(name, floating)| (line, name, floating)).collect();
        }
        while let Some(line) = lines.next_if(|line| line.starts_with("data")) {
            let (index, bytes) = line.read(read_data)?;
            if index as usize != body.data.len() {
                return Err(line.invalid(format_args!("expected data{} next", body.data.len())));
            }
            body.data.push(bytes.into());
        }
        Ok(body)
    }

    pub fn assemble(self, float_controls: FloatControls) -> Result<Located<'a>> {
        let mut tables = Tables::default();
        tables.add_floating(self.heading, Floating { op: Op::Undef, ty: Type::Void });
        self.add_floating_values(&mut tables)?;
        self.define_names(&mut tables)?;
        let (mut blocks, mut located) = (Vec::new(), Vec::new());
        for (index, block) in (0..).map(Block).zip(&self.blocks) {
            let first = tables.insts.len() as u32;
            block.insts.iter().try_for_each(|inst| tables.add_inst(inst, index))?;
            let terminator = tables.terminator(&block.end).map_err(|error| block.end_line.blame(error))?;
            blocks.push(BlockData { values: first..tables.insts.len() as u32, terminator, hint: block.label.hint });
            let from = block.label.from.iter().map(|&label| tables.block(label)).collect::<Result<_>>();
            let from = from.map_err(|error| block.line.blame(error))?;
            located.push(LocatedBlock { line: block.line, end_line: block.end_line, from });
        }
        let numbered = (0..).map(Block).zip(&blocks);
        let edges = numbered.flat_map(|(from, data)| data.terminator.successors().iter().map(move |&to| (from, to)));
        let cfg = Cfg::new(blocks.len(), edges);
        let Tables { insts, long_lists, value_lines, .. } = tables;
        let function = Function::new(insts, long_lists, blocks, cfg, self.data, float_controls);
        Ok(Located { function, heading: self.heading, value_lines, blocks: located })
    }

    /// Those of the `floating` line, and then the others in the order of their first uses.
    fn add_floating_values(&self, tables: &mut Tables<'a>) -> Result<()> {
        for &(line, name, floating) in &self.floating {
            if let Some(name) = name {
                let value = tables.add_floating(line, floating);
                tables.define(line, name, value)?;
            } else {
                tables.note_use(line, Operand::Floating(floating));
            }
        }
        for block in &self.blocks {
            for inst in &block.insts {
                inst.operands.iter().for_each(|&operand| tables.note_use(inst.line, operand));
            }
            if let End::Branch(condition, _) = block.end {
                tables.note_use(block.end_line, condition);
            }
        }
        Ok(())
    }

    /// Before any use, since phis and branches look ahead.
    fn define_names(&self, tables: &mut Tables<'a>) -> Result<()> {
        for BlockLines { line, label, .. } in &self.blocks {
            if !tables.labels.insert(label.block) {
                return Err(line.invalid(format_args!("{} is defined twice", label.block)));
            }
        }
        let insts = self.blocks.iter().flat_map(|block| &block.insts);
        for (value, inst) in (tables.insts.len() as u32..).map(Value).zip(insts) {
            if let Some(head) = &inst.head {
                tables.define(inst.line, head.name, value)?;
            }
        }
        Ok(())
    }
}

/// `size` counts the function's instructions and blocks so far.
fn read_block<'a>(
    line: Line<'a>,
    lines: &mut impl Iterator<Item = Line<'a>>,
    size: &mut usize,
) -> Result<BlockLines<'a>> {
    let (label, mut insts) = (line.read(BlockLabel::read)?, Vec::new());
    for next in lines.take_while(|next| !next.starts_with("block") && !next.starts_with("}")) {
        *size += 1;
        if *size > MAX_INSTRUCTIONS {
            return Err(next.blame(Error::limit(format_args!("the shader has over {MAX_INSTRUCTIONS} instructions"))));
        }
        if ["jump", "branch", "return"].iter().any(|word| next.starts_with(word)) {
            return Ok(BlockLines { line, label, insts, end_line: next, end: next.read(read_end)? });
        }
        insts.push(next.read(|cursor| read_inst(next, cursor))?);
    }
    Err(line.invalid(format_args!("{} does not end with `jump`, `branch` or `return`", label.block)))
}

fn read_inst<'a>(line: Line<'a>, cursor: &mut Cursor<'a>) -> Parsed<'a, InstLine<'a>> {
    let head = cursor.optional(InstHead::read)?;
    let start = *cursor;
    let op = Op::read(cursor)?;
    if op.effect() == Effect::Floating {
        return Err(start.lacks("an operation, since constants and arguments are written where they are used"));
    }
    let has_operands = !cursor.is_at_end() && !cursor.starts_with(';');
    let operands = if has_operands { cursor.list(Operand::read)? } else { Vec::new() };
    let has_notes = cursor.starts_with(';');
    let notes = InstNotes::read(cursor)?;
    if has_notes && !cursor.is_at_end() {
        return Err(cursor.lacks("a floating-point flag, since a comment needs a line of its own"));
    }
    Ok(InstLine { line, head, op, operands, notes })
}

fn read_end<'a>(cursor: &mut Cursor<'a>) -> Parsed<'a, End<'a>> {
    if cursor.eat("jump") {
        return Block::read(cursor).map(End::Jump);
    }
    if cursor.eat("return") {
        return Ok(End::Return);
    }
    cursor.expect("branch")?;
    let condition = Operand::read(cursor)?;
    let mut target = || cursor.expect(",").and_then(|()| Block::read(cursor));
    Ok(End::Branch(condition, [target()?, target()?]))
}

fn read_floating_order<'a>(cursor: &mut Cursor<'a>) -> Parsed<'a, Vec<(Option<&'a str>, Floating)>> {
    cursor.expect("floating")?;
    cursor.list(|cursor| {
        let name = cursor.optional(read_name)?;
        if name.is_some() {
            cursor.expect("=")?;
        }
        Ok((name, Floating::read(cursor)?))
    })
}

fn read_data<'a>(cursor: &mut Cursor<'a>) -> Parsed<'a, (u32, Vec<u8>)> {
    cursor.expect("data")?;
    let (index, mut bytes) = (u32::read(cursor)?, Vec::new());
    cursor.expect("=")?;
    while !cursor.is_at_end() {
        let byte = |word: &str, at: usize| u8::from_str_radix(word.get(at..at + 2)?, 16).ok();
        let decode = |word: &str| (0..word.len().max(1)).step_by(2).map(|at| byte(word, at)).collect();
        bytes.append(&mut cursor.word("pairs of hexadecimal digits", decode)?);
    }
    Ok((index, bytes))
}

/// The printer leaves out the absent operands at the end, so an operation has at least this many.
fn least_operands(op: Op) -> usize {
    match op {
        Op::ReadOutput(_) => 2,
        Op::Input(_) => 3,
        Op::Atomic(..) | Op::TexelAtomic(_) | Op::Mimg(_) | Op::Export(_) => 4,
        Op::Image(_) => ImageArgs::COUNT,
        _ => 0,
    }
}

/// The function so far, and what its text's names stand for.
#[derive(Default)]
struct Tables<'a> {
    insts: Vec<Inst>,
    long_lists: LongLists,
    value_lines: Vec<Line<'a>>,
    names: FxHashMap<&'a str, Value>,
    in_place: FxHashMap<Floating, Value>,
    /// In the order of the blocks.
    labels: IndexSet<Block>,
}

impl<'a> Tables<'a> {
    fn add_floating(&mut self, line: Line<'a>, Floating { op, ty }: Floating) -> Value {
        self.insts.push(Inst::new(op, ty));
        self.value_lines.push(line);
        Value(self.insts.len() as u32 - 1)
    }

    fn note_use(&mut self, line: Line<'a>, operand: Operand<&str>) {
        if let Operand::Floating(floating) = operand
            && !self.in_place.contains_key(&floating)
        {
            let value = self.add_floating(line, floating);
            self.in_place.insert(floating, value);
        }
    }

    fn define(&mut self, line: Line<'a>, name: &'a str, value: Value) -> Result<()> {
        match self.names.insert(name, value) {
            Some(_) => Err(line.invalid(format_args!("%{name} is defined twice"))),
            None => Ok(()),
        }
    }

    fn add_inst(&mut self, inst: &InstLine<'a>, block: Block) -> Result<()> {
        let InstLine { line, ref head, op, ref operands, notes: InstNotes { flags, place } } = *inst;
        let mut values = vec![Value::NONE; operands.len().max(least_operands(op))];
        for (value, &operand) in values.iter_mut().zip(operands) {
            *value = self.value(operand).map_err(|error| line.blame(error))?;
        }
        let (ty, width) = head.as_ref().map_or((Type::Void, 1), |head| (head.ty, head.width));
        let operands = self.long_lists.keep(&values);
        self.insts.push(Inst { width, flags, block, place, operands, ..Inst::new(op, ty) });
        self.value_lines.push(line);
        Ok(())
    }

    fn value(&self, operand: Operand<&str>) -> Result<Value> {
        let value = match operand {
            Operand::Absent => Some(&Value::NONE),
            Operand::Named(name) => self.names.get(name),
            Operand::Floating(floating) => self.in_place.get(&floating),
        };
        value.copied().ok_or_else(|| Error::invalid(format_args!("{operand} is not defined")))
    }

    fn block(&self, label: Block) -> Result<Block> {
        let index = self.labels.get_index_of(&label);
        index.map(|index| Block(index as u32)).ok_or_else(|| Error::invalid(format_args!("{label} is not defined")))
    }

    fn terminator(&self, end: &End<'a>) -> Result<Terminator> {
        Ok(match *end {
            End::Jump(target) => Terminator::Jump(self.block(target)?),
            End::Branch(_, [yes, no]) if yes == no => return Err(Error::invalid("a branch's two targets must differ")),
            End::Branch(condition, [yes, no]) => {
                Terminator::Branch(self.value(condition)?, [self.block(yes)?, self.block(no)?])
            }
            End::Return => Terminator::Return,
        })
    }
}
