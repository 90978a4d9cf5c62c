//! Instruction selection, in one walk over the nodes.
//!
//! Every value is selected where it stands. A user that can absorb an operand's instruction reads that one's operands in
//! its place, and what is left unused is removed afterwards.
//!
//! A Bool is a lane mask whose inactive lanes are undefined, and the bits above an 8 or 16-bit value are undefined too.

mod compare;
mod control;
mod emit;
mod float;
mod graphics;
mod image;
mod integer;
mod lds;
mod locations;
mod memory;
mod packed;
mod products;
mod scan;
mod waterfall;
mod wave;

use lgc::ir::{self, Block, Convert, FloatControls, Function, HwShader, Op, Type, Value};
use lgc::{Bytes, Error, Result};
use pal_metadata::Chip;
use rustc_hash::FxHashMap;

use self::emit::Emitter;
use self::locations::Recent;
pub use self::memory::MAX_VECTOR_OFFSET;
use super::facts::Facts;
use super::merge::Merges;
use super::mir::{Bank, BlockInfo, Detail, Flags, Inst, Kind, Operand, Program, Values};
use super::opcode::*;
use super::pairs::Pairs;
use super::scratch::is_merged;
use super::uniformity::{Class, Uniformity};
use crate::Target;
use crate::flow::{Flow, Position};

const PRIVATE_SLOT_ALIGNMENT: Bytes = Bytes(16);

struct Selector<'a> {
    facts: &'a Facts<'a>,
    shader: &'a HwShader,
    function: &'a Function,
    flow: &'a Flow,
    uniformity: &'a Uniformity,
    pairs: &'a Pairs,
    merges: &'a Merges,
    out: Emitter,
    /// For each value.
    locations: Vec<Operand>,
    /// Copies in VGPRs, where each lane keeps the value of its own last iteration.
    shadows: FxHashMap<Value, Operand>,
    /// The machine phi for each phi, at each node that has one.
    phis: FxHashMap<(Value, Position), Operand>,
    /// For each group of merged loads.
    loaded: Vec<Operand>,
    recent: Recent,
    node: Position,
    /// The instruction being selected.
    value: Value,
    /// The wave's mode at this point.
    float_mode: FloatControls,
    chip: Chip,
    /// The value that m0 holds.
    m0: Value,
    /// Whether m0 is set once for the whole function.
    m0_is_fixed: bool,
    passes_on: bool,
    /// The temporaries that all scans share, by their size.
    scan_registers: [Option<[Operand; 3]>; 2],
}

pub fn select(facts: &Facts, pairs: &Pairs, merges: &Merges, target: Target) -> Result<Program> {
    let Facts { shader, function, flow, ref uniformity, .. } = *facts;
    let info =
        |node: Position| BlockInfo { parent: Block(flow.nodes[node].parent as u32), gathers: uniformity.gathers(node) };
    let program = Program {
        insts: Vec::with_capacity(3 * function.value_count() / 2),
        values: Values::with_capacity(2 * function.value_count()),
        blocks: (0..flow.nodes.len()).map(info).collect(),
        data: function.data().to_vec(),
        ..Program::default()
    };
    let mut selector = Selector {
        facts,
        shader,
        function,
        flow,
        uniformity,
        pairs,
        merges,
        out: Emitter::new(program),
        locations: vec![Operand::NONE; function.value_count()],
        shadows: FxHashMap::default(),
        phis: FxHashMap::default(),
        loaded: vec![Operand::NONE; merges.groups.len()],
        recent: Recent::default(),
        node: 0,
        value: Value::NONE,
        float_mode: function.float_controls(),
        chip: target.chip,
        m0: Value::NONE,
        m0_is_fixed: false,
        passes_on: false,
        scan_registers: [None; 2],
    };
    selector.enter_function()?;
    (0..flow.nodes.len()).try_for_each(|node| selector.select_node(node))?;
    let mut program = selector.out.program;
    // With XNACK, a load that faults is run again, and must then find its operands as they were.
    if target.xnack {
        for access in program.insts.iter_mut().filter(|inst| inst.op.format.is_memory()) {
            access.flags |= Flags::EARLY_CLOBBER;
        }
    }
    Ok(program)
}

/// The dwords that hold `width` components. 16-bit ones are packed.
fn size_of(ty: Type, width: u8) -> u8 {
    if ty == Type::Bool { 2 } else { (ty.bits() * u32::from(width)).div_ceil(32) as u8 }
}

/// The registers that the hardware fills.
#[derive(Clone, Copy)]
struct Arguments {
    scalars: Operand,
    vectors: Operand,
}

impl Selector<'_> {
    fn enter_function(&mut self) -> Result<()> {
        let scalars = self.out.value(Bank::Scalar, self.shader.sgprs);
        let vectors = self.out.value(Bank::Vector, self.shader.vgprs);
        let [first, second] = [scalars, vectors].map(|values| if values.size() > 0 { values } else { Operand::NONE });
        self.out.start_block(Block::ENTRY);
        self.out.push(Inst::new(ENTRY, first, &[]).also_writing(second).with(Flags::EFFECT));
        if is_merged(self.shader.stage) {
            self.out.set_exec(Operand::ALL_LANES);
        }
        for value in self.function.floating_values() {
            self.locations[value.index()] = self.floating(value, Arguments { scalars, vectors })?;
        }
        self.fix_m0();
        Ok(())
    }

    fn floating(&mut self, value: Value, arguments: Arguments) -> Result<Operand> {
        let ty = self.function.ty(value);
        Ok(match self.function.op(value) {
            Op::Const(bits) if ty == Type::Bool => {
                if bits == 0 {
                    Operand::NO_LANES
                } else {
                    Operand::ALL_LANES
                }
            }
            Op::Const(bits) if ty.bits() == 64 => {
                let short = Operand::new(Kind::Constant, bits as u32, 2);
                // A longer one is made where it is used.
                if i32::try_from(bits as i64).is_ok() && !short.is_literal() { short } else { Operand::NONE }
            }
            Op::Const(bits) => Operand::constant(if ty.is_int() { ty.signed(bits) as u32 } else { bits as u32 }),
            Op::Sgpr(index) if index < self.shader.sgprs => arguments.scalars.dword(index),
            Op::Vgpr(index) if index < self.shader.vgprs => arguments.vectors.dword(index),
            Op::Sgpr(_) | Op::Vgpr(_) => return Err(Error::internal("a register is read that holds no argument")),
            Op::Relocation(symbol) => {
                self.out.program.symbols.push(symbol);
                Operand::new(Kind::Relocation, self.out.program.symbols.len() as u32 - 1, 1)
            }
            Op::PrivateBase(slot) => {
                self.out.program.scratch_descriptor();
                Operand::constant(self.out.program.reserve_scratch(slot.size.max(Bytes(1)), PRIVATE_SLOT_ALIGNMENT)?.0)
            }
            Op::DataBase(id) => {
                let address = self.out.value(Bank::Scalar, 2);
                self.out.push(Inst::new(DATA_ADDRESS, address, &[]).detail(Detail::Data(id)))
            }
            _ => Operand::new(Kind::Undefined, 0, size_of(ty, 1)),
        })
    }

    fn select_block(&mut self, block: Block) -> Result<()> {
        for (value, inst) in self.function.insts_in(block) {
            let (first, place) = (self.out.program.insts.len(), inst.place);
            (self.value, self.out.place) = (value, place.as_step());
            let location = match self.pairs.of(value) {
                Some(pair) => self.member_of_pair(value, pair),
                None => self.instruction(value)?,
            };
            self.locations[value.index()] = location;
            if place.is_result() {
                self.mark_result(first, location);
            }
            if self.uniformity.escapes(value) {
                self.make_shadow(value);
            }
        }
        Ok(())
    }

    /// Gives the result's place to those instructions from `first` on that write `location`.
    fn mark_result(&mut self, first: usize, location: Operand) {
        let Program { insts, values, .. } = &mut self.out.program;
        for inst in &mut insts[first..] {
            if values.of(inst.def()).iter().any(|value| values.of(location).contains(value)) {
                inst.place = inst.place.as_result();
            }
        }
    }

    /// Gives where the result is.
    #[inline]
    fn instruction(&mut self, value: Value) -> Result<Operand> {
        let inst = self.function.inst(value);
        match (inst.op, self.function.operands_of(inst)) {
            (Op::Extract(component), &[wide]) => Ok(self.extract(wide, component)),
            (Op::Convert(Convert::Bitcast), &[same]) => Ok(self.get(same)),
            (Op::Binary(_), _) if inst.ty.is_float() => self.float(value, Flags::empty()),
            (_, operands) => self.rarer_instruction(value, inst, operands),
        }
    }

    #[inline(never)]
    fn rarer_instruction(&mut self, value: Value, inst: &ir::Inst, operands: &[Value]) -> Result<Operand> {
        let takes_float = operands.first().is_some_and(|&operand| self.function.ty(operand).is_float());
        Ok(match inst.op {
            Op::Phi => self.locations[value.index()],
            Op::Vector => self.build_vector(value),
            Op::WholeQuad => {
                self.out.push(Inst::bare(NEEDS_HELPERS));
                self.get(operands[0])
            }
            Op::Compare(_) | Op::IsClass(_) => self.comparison(value, false),
            Op::Select => self.select_value(operands[0], operands[1], operands[2]),
            Op::Unary(_) | Op::Binary(_) if inst.ty == Type::Bool => self.logic(value),
            Op::Convert(Convert::FloatToSigned | Convert::FloatToUnsigned) if self.class(value) == Class::Scalar => {
                let converted = self.float(value, Flags::empty())?;
                self.out.copy_to(Bank::Scalar, converted)
            }
            Op::Unary(_) | Op::Binary(_) | Op::Ternary(_) | Op::Convert(_) if takes_float || inst.ty.is_float() => {
                self.float(value, Flags::empty())?
            }
            Op::Unary(op) => self.integer_unary(op, operands[0])?,
            Op::Binary(op) => self.integer_binary(op, operands[0], operands[1])?,
            Op::Ternary(op) => self.bit_field(op, operands),
            Op::Convert(convert) => self.resize(convert, operands[0], inst.ty),
            // Each block that needs it reads it.
            Op::CodeAddressHigh => Operand::NONE,
            Op::Load(_) | Op::BufferLoad(_) => self.load(value),
            Op::Store(_) | Op::BufferStore(_) => self.store(value),
            Op::Atomic(..) | Op::TexelAtomic(_) => self.atomic(value)?,
            Op::Mimg(mimg) => self.image(value, mimg)?,
            Op::Residency => {
                let result = self.get(operands[0]);
                result.dword(result.size() - 1)
            }
            Op::Scan { kind, op, cluster } => self.scan(kind, op, cluster, operands[0])?,
            Op::Kill
            | Op::Demote
            | Op::IsHelper
            | Op::Interpolate(_)
            | Op::ReadParameter(..)
            | Op::Export(_)
            | Op::SendMessage(_)
            | Op::PassOn { .. } => self.graphics(value)?,
            _ => self.wave(value)?,
        })
    }

    fn no_instruction(&self, value: Value) -> Error {
        Error::internal(format_args!("no instruction is known for `{}`", self.function.inst_text(value)))
    }
}
