//! The IR as text, for people: nothing reads it back.

use std::fmt::{self, Display, Formatter, Write};

use super::{
    Access, Block, Effect, Function, HwShader, Interpolation, Io, LoopHint, Memory, Op, Sampling, Shader, Terminator,
    Type, Value,
};

/// A name as `Debug` gives it, in snake case.
fn snake(name: impl fmt::Debug) -> String {
    let mut text = String::new();
    let mut after_word = false;
    for letter in format!("{name:?}").chars() {
        if letter.is_ascii_uppercase() && after_word {
            text.push('_');
        }
        after_word = letter.is_ascii_lowercase();
        text.push(letter.to_ascii_lowercase());
    }
    text
}

fn write_flags<F: bitflags::Flags>(f: &mut impl Write, flags: F) -> fmt::Result {
    flags.iter_names().try_for_each(|(name, _)| write!(f, " {}", name.to_ascii_lowercase()))
}

fn write_memory(f: &mut Formatter<'_>, name: impl Display, memory: Memory) -> fmt::Result {
    write!(f, "{name} {} align{}", snake(memory.space), memory.align().0)?;
    write_flags::<Access>(f, memory.access)
}

fn write_io(f: &mut Formatter<'_>, name: &str, io: Io) -> fmt::Result {
    write!(f, "{name} {}", io.slot)?;
    if io.count > 1 {
        write!(f, " ({} by {})", io.count, io.stride)?;
    }
    if io.interpolation != Interpolation::default() {
        write!(f, " {}", snake(io.interpolation))?;
    }
    if io.sampling != Sampling::default() {
        write!(f, " {}", snake(io.sampling))?;
    }
    if io.stream != 0 {
        write!(f, " stream{}", io.stream)?;
    }
    Ok(())
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Op::Unary(op) => f.write_str(&snake(op)),
            Op::Binary(op) => f.write_str(&snake(op)),
            Op::Ternary(op) => f.write_str(&snake(op)),
            Op::Convert(op) => f.write_str(&snake(op)),
            Op::Subgroup(op) => f.write_str(&snake(op)),
            Op::Compare(compare) => write!(f, "compare {}", snake(compare)),
            Op::Load(memory) => write_memory(f, "load", memory),
            Op::Store(memory) => write_memory(f, "store", memory),
            Op::Atomic(memory, op) => write_memory(f, format_args!("atomic {}", snake(op)), memory),
            Op::Input(io) => write_io(f, "input", io),
            Op::ReadOutput(io) => write_io(f, "read_output", io),
            Op::Output(io) => write_io(f, "output", io),
            Op::PrivateBase(slot) => write!(f, "private{}({})", slot.id, slot.size),
            Op::DataBase(data) => write!(f, "data{}", data.0),
            Op::Sgpr(index) => write!(f, "s{index}"),
            Op::Vgpr(index) => write!(f, "v{index}"),
            Op::Relocation(symbol) => write!(f, "@{symbol}"),
            Op::BufferDescriptor { binding, non_uniform, .. } => {
                write!(f, "buffer_descriptor({binding}){}", if non_uniform { " non_uniform" } else { "" })
            }
            Op::DescriptorBase(kind, binding) => write!(f, "descriptor_base({}, {binding})", snake(kind)),
            Op::DescriptorStride(kind, binding) => write!(f, "descriptor_stride({}, {binding})", snake(kind)),
            Op::Image(image) => {
                write!(f, "image {} {}", snake(image.kind), snake(image.dim))?;
                write_flags(f, image.flags)
            }
            Op::BufferLoad(buffer) | Op::BufferStore(buffer) => {
                let direction = if matches!(self, Op::BufferLoad(_)) { "load" } else { "store" };
                write!(f, "buffer_{direction} {}", snake(buffer.format))?;
                write_flags(f, buffer.access)
            }
            Op::Mimg(mimg) => {
                write!(f, "mimg {} {} channels{:#x}", snake(mimg.kind), snake(mimg.dim), mimg.channels)?;
                write_flags(f, mimg.access)
            }
            Op::Interpolate(attribute) => write!(f, "interpolate attribute{}.{}", attribute.index, attribute.channel),
            Op::ReadParameter(attribute, vertex) => {
                write!(f, "read_parameter attribute{}.{} {}", attribute.index, attribute.channel, snake(vertex))
            }
            Op::Export(export) => {
                write!(f, "export {}", snake(export.target))?;
                let modifiers =
                    [(export.compressed, " compressed"), (export.done, " done"), (export.valid_mask, " valid_mask")];
                modifiers.iter().filter(|(present, _)| *present).try_for_each(|(_, name)| f.write_str(name))
            }
            op => f.write_str(&snake(op)),
        }
    }
}

impl Display for Block {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "block{}", self.0)
    }
}

impl Function {
    /// A floating value is written in place, and any other by its number.
    fn operand_text(&self, value: Value) -> impl Display {
        let (op, ty) = (self.op(value), self.ty(value));
        fmt::from_fn(move |f| match op {
            _ if !value.is_some() => f.write_str("_"),
            Op::Const(bits) if ty == Type::Bool => write!(f, "{}", bits != 0),
            Op::Const(bits) if ty == Type::F32 => write!(f, "{:?}", f32::from_bits(bits as u32)),
            Op::Const(bits) if ty.is_float() => write!(f, "{:?}", ty.decode_float(bits)),
            Op::Const(bits) if ty.signed(bits).unsigned_abs() < 1 << 16 => write!(f, "{}", ty.signed(bits)),
            Op::Const(bits) => write!(f, "{bits:#x}"),
            _ if op.effect() == Effect::Floating => write!(f, "{op}"),
            _ => write!(f, "%{}", value.index()),
        })
    }

    /// One instruction, as a line of the function's text.
    pub fn inst_text(&self, value: Value) -> impl Display {
        let inst = self.inst(value);
        fmt::from_fn(move |f| {
            match (inst.ty, inst.width) {
                (Type::Void, _) => {}
                (ty, 1) => write!(f, "%{}: {ty} = ", value.index())?,
                (ty, width) => write!(f, "%{}: {ty}x{width} = ", value.index())?,
            }
            write!(f, "{}", inst.op)?;
            let operands = self.operands(value);
            let given = operands.iter().rposition(|operand| operand.is_some()).map_or(0, |last| last + 1);
            for (index, &operand) in operands[..given].iter().enumerate() {
                write!(f, "{} {}", if index == 0 { "" } else { "," }, self.operand_text(operand))?;
            }
            if !inst.flags.is_empty() {
                f.write_str(" ;")?;
            }
            write_flags(f, inst.flags)
        })
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for block in self.blocks() {
            write!(f, "{block}:")?;
            for (index, predecessor) in self.predecessors(block).iter().enumerate() {
                write!(f, "{} {predecessor}", if index == 0 { " ; from" } else { "," })?;
            }
            if self.loop_hint(block) != LoopHint::None {
                write!(f, " ; {}", snake(self.loop_hint(block)))?;
            }
            writeln!(f)?;
            self.values(block).try_for_each(|value| writeln!(f, "  {}", self.inst_text(value)))?;
            match *self.terminator(block) {
                Terminator::Jump(target) => writeln!(f, "  jump {target}")?,
                Terminator::Branch(condition, [yes, no]) => {
                    writeln!(f, "  branch {}, {yes}, {no}", self.operand_text(condition))?
                }
                Terminator::Return => writeln!(f, "  return")?,
            }
        }
        Ok(())
    }
}

impl Display for Shader {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} shader {{\n{}}}", self.stage, self.function)
    }
}

impl Display for HwShader {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { stage, symbol, sgprs, vgprs, lds_size, function, .. } = self;
        writeln!(f, "{stage} {symbol}({sgprs} sgprs, {vgprs} vgprs, {lds_size} of lds) {{\n{function}}}")
    }
}
