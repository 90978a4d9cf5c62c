//! Machine IR as text, which [`parse`](super::parse) reads back. `%v12` is a value, `v3` a register, and `$v0` a
//! reserved one.

use std::fmt::{self, Display, Formatter};

use lgc::ir::{Attribute, Dpp, HwShader};
use smallvec::{SmallVec, smallvec};

use super::{Bank, Detail, Inst, Kind, Operand, Part, Phase, Program, Roles};

/// What the name of each kind of numbered operand starts with.
pub const PREFIXES: [(Kind, &str); 6] = [
    (Kind::ScalarValue, "%s"),
    (Kind::VectorValue, "%v"),
    (Kind::ReservedSgpr, "$s"),
    (Kind::ReservedVgpr, "$v"),
    (Kind::Sgpr, "s"),
    (Kind::Vgpr, "v"),
];

pub const NAMED_OPERANDS: [(Operand, &str); 7] = [
    (Operand::NONE, "_"),
    (Operand::M0, "m0"),
    (Operand::SCC, "scc"),
    (Operand::EXEC, "exec"),
    (Operand::VCC, "vcc"),
    (Operand::NO_LANES, "no_lanes"),
    (Operand::ALL_LANES, "all_lanes"),
];

pub const PHASES: [(Phase, &str); 4] =
    [(Phase::Lanes, "lanes"), (Phase::Wave, "wave"), (Phase::Allocated, "allocated"), (Phase::Lowered, "lowered")];

pub fn name_in<T: PartialEq>(table: &[(T, &'static str)], item: T) -> Option<&'static str> {
    table.iter().find(|(known, _)| *known == item).map(|&(_, name)| name)
}

impl Detail {
    /// Its name and numbers, unless it names a block or a phi.
    fn fields(self) -> Option<(&'static str, SmallVec<[u32; 3]>)> {
        Some(match self {
            Self::None | Self::Block(_) | Self::Phi(_) => return None,
            Self::Offset(bytes) => ("offset", smallvec![bytes.0]),
            Self::Offsets(first, second) => ("offsets", smallvec![first.into(), second.into()]),
            Self::Typed { offset, data, number } => ("typed", smallvec![offset.into(), data.into(), number.into()]),
            Self::Channels(channels) => ("channels", smallvec![channels.into()]),
            Self::Dpp { pattern: Dpp(pattern), rows, reads_zero } => {
                ("dpp", smallvec![pattern.into(), rows.into(), reads_zero.into()])
            }
            Self::Swizzle(pattern) => ("swizzle", smallvec![pattern.into()]),
            Self::Attribute(Attribute { index, channel, high_half }) => {
                ("attribute", smallvec![index.into(), channel.into(), high_half.into()])
            }
            Self::Export { target, channels } => ("export", smallvec![target.into(), channels.into()]),
            Self::Data(id) => ("data", smallvec![id.0]),
            Self::Counts { vector_memory, lds_and_scalar, exports } => {
                ("counts", smallvec![vector_memory.into(), lds_and_scalar.into(), exports.into()])
            }
            Self::Immediate(bits) => ("immediate", smallvec![bits.into()]),
            Self::Slot(slot) => ("slot", smallvec![slot]),
        })
    }
}

impl Program {
    pub fn text(&self, shader: &HwShader) -> impl Display {
        fmt::from_fn(move |f| {
            writeln!(f, "{} {{", shader.heading())?;
            self.write_properties(f)?;
            for inst in &self.insts {
                match inst.label().map(|block| (block, self.blocks[block.index()])) {
                    Some((block, info)) if self.phase == Phase::Lanes && block.index() > 0 => {
                        writeln!(f, "{block}: under {}{}", info.parent, if info.gathers { " gathers" } else { "" })?
                    }
                    Some((block, _)) => writeln!(f, "{block}:")?,
                    None => writeln!(f, "  {}", self.inst_text(inst))?,
                }
            }
            writeln!(f, "}}")
        })
    }

    fn write_properties(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "  .phase {}", name_in(&PHASES, self.phase).unwrap_or_default())?;
        for (name, counts) in [("registers", self.registers), ("reserved", self.reserved)] {
            if counts != Default::default() {
                writeln!(f, "  .{name} {}, {}", counts[Bank::Scalar], counts[Bank::Vector])?;
            }
        }
        let Roles { scratch_descriptor, live_lanes, temporary } = self.roles;
        let roles = [("scratch_descriptor", scratch_descriptor), ("live_lanes", live_lanes), ("temporary", temporary)];
        for (name, operand) in roles.into_iter().filter(|(_, operand)| operand.is_some()) {
            writeln!(f, "  .{name} {}", self.operand_text(operand, Part::WHOLE))?;
        }
        if self.scratch_size.0 > 0 {
            writeln!(f, "  .scratch {}", self.scratch_size.0)?;
        }
        for bytes in &self.data {
            f.write_str("  .data ")?;
            bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}"))?;
            writeln!(f)?;
        }
        Ok(())
    }

    pub fn inst_text(&self, inst: &Inst) -> impl Display {
        let given = |operands: &[Operand]| operands.iter().rposition(|it| it.is_some()).map_or(0, |last| last + 1);
        fmt::from_fn(move |f| {
            let defs = &inst.defs[..given(&inst.defs)];
            for (index, &def) in defs.iter().enumerate() {
                write!(
                    f,
                    "{}{}",
                    self.operand_text(def, Part::WHOLE),
                    if index + 1 < defs.len() { ", " } else { " = " }
                )?;
            }
            write!(f, "{}", inst.op)?;
            for (index, &source) in inst.sources[..given(&inst.sources)].iter().enumerate() {
                let part = inst.parts.get(index).copied().unwrap_or(Part::WHOLE);
                write!(f, "{} {}", if index == 0 { "" } else { "," }, self.operand_text(source, part))?;
            }
            if let Some(block) = inst.block() {
                write!(f, " to:{block}")?;
            } else if let Some(phi) = inst.phi(&self.values) {
                write!(f, " to:{}", self.operand_text(phi, Part::WHOLE))?;
            } else if let Some((name, numbers)) = inst.detail.fields() {
                write!(f, " {name}")?;
                numbers.iter().try_for_each(|number| write!(f, ":{number}"))?;
            }
            inst.flags.iter_names().try_for_each(|(name, _)| write!(f, " {}", name.to_ascii_lowercase()))
        })
    }

    fn operand_text(&self, operand: Operand, part: Part) -> impl Display {
        fmt::from_fn(move |f| {
            let bars = if operand.is_absolute() { "|" } else { "" };
            write!(f, "{}{bars}", if operand.is_negated() { "~" } else { "" })?;
            self.write_plain_operand(f, operand.without_modifiers())?;
            if part != Part::WHOLE {
                write!(f, ".{}{}@{}", if part.is_signed() { "i" } else { "u" }, part.bits(), part.offset())?;
            }
            f.write_str(bars)
        })
    }

    fn write_plain_operand(&self, f: &mut Formatter<'_>, operand: Operand) -> fmt::Result {
        let (value, size) = (operand.value(), operand.size());
        if let Some(name) = name_in(&NAMED_OPERANDS, operand) {
            return f.write_str(name);
        } else if let Some(prefix) = name_in(&PREFIXES, operand.kind()) {
            let members = self.values.of(operand);
            let first = members.first().copied().unwrap_or(value);
            return if size == 1 {
                write!(f, "{prefix}{first}")
            } else if members.iter().zip(first..).all(|(&member, next)| member == next) {
                write!(f, "{prefix}[{first}:{}]", first + u32::from(size) - 1)
            } else {
                write!(f, "{prefix}[{}]", members.iter().map(u32::to_string).collect::<Vec<_>>().join("+"))
            };
        }
        match operand.kind() {
            Kind::Constant if size == 2 => write!(f, "long({})", value as i32),
            Kind::Constant if (value as i32).unsigned_abs() < 1 << 16 => write!(f, "{}", value as i32),
            Kind::Constant => write!(f, "{value:#x}"),
            Kind::Half => write!(f, "half({value:#x})"),
            Kind::Double => write!(f, "double({value:#x})"),
            Kind::Relocation => write!(f, "@{}", self.symbols[value as usize]),
            Kind::Special => write!(f, "special({value})"),
            _ if size == 1 => f.write_str("undef"),
            _ => write!(f, "undef({size})"),
        }
    }
}
