//! Patched IR to LLVM IR: values here, and blocks and each family of operations in its own file.

mod arithmetic;
mod blocks;
mod buffer;
mod entry;
mod graphics;
mod image;
mod loops;
mod memory;
mod wave;

use lgc::ir::{Block, Compare, Function, HwShader, Inst, Op, Space, Type, Value};
use lgc::{Error, Result};
use smallvec::SmallVec;

pub use entry::EntryPoint;

use super::sys::{Label, Module, Node, Opcode, Ty, Val};
use super::uniform::Uniformity;

/// Most operations have few operands.
type Arguments = SmallVec<[Val; 16]>;

struct Lowering<'a> {
    m: &'a Module,
    shader: &'a HwShader,
    function: &'a Function,
    uniformity: Uniformity,
    has_discards: bool,
    accesses_in_region: usize,
    entry: EntryPoint,
    labels: Vec<Label>,
    /// What each value has become so far. A private slot is its pointer, and a sparse load a pair of data and status.
    values: Vec<Val>,
    block: Block,
    passed_on: Option<Val>,
    /// The scope of its debug locations, if it has places.
    lines: Option<Node>,
}

/// Blocks are cut into regions of so many loads and stores, which LLVM schedules apart.
pub fn lower(m: &Module, shader: &HwShader, accesses_in_region: usize) -> Result<EntryPoint> {
    let function = &shader.function;
    let entry = EntryPoint::declare(m, shader);
    let labels = function.blocks().map(|_| m.add_block(entry.function)).collect();
    let lines = function.insts().any(|(_, inst)| inst.place.is_some()).then(|| m.keep_lines(entry.function));
    let mut lowering = Lowering {
        m,
        shader,
        function,
        uniformity: Uniformity::new(function),
        has_discards: function.insts().any(|(_, inst)| matches!(inst.op, Op::Kill | Op::Demote)),
        accesses_in_region,
        entry,
        labels,
        // `Value::NONE` stays zero, which is what an absent offset means.
        values: vec![m.u32(0u32); function.value_count()],
        block: Block::ENTRY,
        passed_on: None,
        lines,
    };
    lowering.blocks()?;
    m.clear_line();
    Ok(lowering.entry)
}

impl Lowering<'_> {
    fn instruction(&mut self, value: Value) -> Result<Val> {
        let (m, function) = (self.m, self.function);
        let (inst, operands) = (function.inst(value), function.operands(value));
        let ty = self.type_of(inst);
        if let Some(scope) = self.lines {
            m.set_line(scope, inst.place.to_bits());
        }
        Ok(match (inst.op, operands) {
            (Op::Const(bits), _) => ty.constant(bits),
            (Op::Undef, _) => ty.zero(),
            (Op::Phi, _) => m.phi(ty),
            (Op::Vector, _) => m.vector(&operands.iter().map(|&part| self.data(part)).collect::<Arguments>()),
            (Op::Extract(_), &[wide]) if function.inst(wide).width == 1 => self.get(wide),
            (Op::Extract(component), &[wide]) => m.component(self.get(wide), component),
            (Op::Residency, &[load]) => m.field(self.values[load.index()], 1),

            (Op::Unary(op), &[x]) => self.unary(op, inst, x),
            (Op::Binary(op), &[x, y]) => self.binary(op, inst, x, y),
            (Op::Ternary(op), &[x, y, z]) => self.ternary(op, inst, [x, y, z].map(|it| self.get(it))),
            (Op::Compare(compare), &[x, y]) => self.flagged(inst, self.compare(compare, self.get(x), self.get(y))),
            (Op::Convert(convert), &[x]) => self.convert(convert, inst, x),
            (Op::IsClass(class), &[x]) => {
                let x = self.get(x);
                m.intrinsic("amdgcn.class", &[x.ty()], ty, &[x, m.u32(class.bits())])
            }
            (Op::Select, &[condition, x, y]) => m.select(self.get(condition), self.get(x), self.get(y)),

            (Op::Sgpr(_) | Op::Vgpr(_), _) => self.argument(inst.op)?,
            (Op::Relocation(symbol), _) => {
                m.plain("amdgcn.reloc.constant", Type::I32, &[m.node_value(m.node(&symbol.to_string(), &[]))])
            }
            (Op::CodeAddressHigh, _) => self.halves(m.plain("amdgcn.s.getpc", Type::I64, &[]))[1],
            (Op::SetFloatMode(controls), _) => self.set_float_mode(controls),
            (Op::PassOn { sgprs }, _) => self.pass_on(sgprs, operands),
            (Op::Never, _) => {
                self.compare(Compare::Ne, m.assembly("s_mov_b32 $0, 0", "=s", m.ty(Type::I32)), m.u32(0u32))
            }
            (Op::Clock { realtime: true }, _) => m.plain("amdgcn.s.memrealtime", Type::I64, &[]),
            (Op::Clock { realtime: false }, _) => m.plain("amdgcn.s.memtime", Type::I64, &[]),

            (Op::PrivateBase(slot), _) => self.private_slot(slot),
            (Op::DataBase(id), _) => self.entry.add_data(m, &function.data()[id.0 as usize]),
            (Op::Load(memory) | Op::Store(memory) | Op::Atomic(memory, _), _) if memory.space == Space::Buffer => {
                self.raw_buffer_access(memory, inst, operands)?
            }
            (Op::Load(memory), &[base, offset]) => self.load(memory, inst, base, offset),
            (Op::Store(memory), &[base, offset, data]) => self.store(memory, base, offset, data),
            (Op::Atomic(memory, op), &[base, offset, data, comparand]) => {
                self.atomic(memory, op, [base, offset], data, comparand)
            }
            (Op::Fence(ordering, scope), _) => {
                self.keep_loads_above();
                self.fence(ordering, scope)
            }
            (Op::Barrier, _) => {
                self.keep_loads_above();
                m.plain("amdgcn.s.barrier", Type::Void, &[])
            }
            (Op::WaitForMemory, _) => self.wait_for_memory(),
            (Op::BufferLoad(_) | Op::BufferStore(_) | Op::TexelAtomic(_), _) => self.buffer_access(inst, operands)?,
            (Op::Mimg(mimg), &[image, sampler, data, comparand, ref address @ ..]) => {
                self.image(mimg, inst, [image, sampler], [data, comparand], address)?
            }

            (Op::Kill, &[condition]) => m.plain("amdgcn.kill", Type::Void, &[m.not(self.get(condition))]),
            (Op::Demote, &[condition]) => m.plain("amdgcn.wqm.demote", Type::Void, &[m.not(self.get(condition))]),
            (Op::IsHelper, _) => m.not(m.plain("amdgcn.live.mask", Type::Bool, &[])),
            (Op::Interpolate(attribute), &[i, j, mask]) => self.interpolate(attribute, inst.ty, [i, j, mask]),
            (Op::ReadParameter(attribute, vertex), &[mask]) => self.read_parameter(attribute, vertex, mask),
            (Op::Export(export), _) => self.export(export, operands),
            (Op::SendMessage(message), &[wave]) => {
                m.plain("amdgcn.s.sendmsg", Type::Void, &[m.u32(message.number()), self.get(wave)])
            }

            (Op::Ballot, &[condition]) => m.intrinsic("amdgcn.ballot", &[ty], ty, &[self.in_live_lanes(condition)]),
            (Op::CountLanesBelow, &[mask]) => self.count_lanes_below(self.get(mask)),
            (Op::ReadFirstLane, &[x]) => m.overloaded("amdgcn.readfirstlane", [self.in_live_lanes(x)]),
            (Op::ReadLane, &[x, lane]) => m.overloaded("amdgcn.readlane", [self.get(x), self.get(lane)]),
            (Op::WriteLane, &[old, x, lane]) => m.overloaded("amdgcn.writelane", [x, lane, old].map(|it| self.get(it))),
            (Op::Dpp(control), &[x]) => self.dpp(control, self.get(x)),
            (Op::Swizzle(pattern), &[x]) => self.swizzle(pattern, self.get(x)),
            (Op::Permute, &[x, address]) => m.plain("amdgcn.ds.bpermute", Type::I32, &[self.get(address), self.get(x)]),
            (Op::WholeQuad, &[x]) => self.by_dwords(inst.ty, [self.get(x)], |x| m.overloaded("amdgcn.wqm", x)),
            (Op::Scan { kind, op, cluster }, &[x]) => {
                self.scan(kind, op, cluster.into(), inst.ty, self.in_live_lanes(x))
            }
            (op, _) => return Err(unexpected(op)),
        })
    }

    fn type_of(&self, inst: &Inst) -> Ty {
        self.m.ty(inst.ty).vector(inst.width.into())
    }

    /// An operand to compute with. An undefined one is zero: LLVM deletes code that branches on `undef`.
    fn get(&self, value: Value) -> Val {
        let (m, inst, lowered) = (self.m, self.function.inst(value), self.values[value.index()]);
        match inst.op {
            Op::PrivateBase(_) => m.cast(Opcode::LLVMPtrToInt, lowered, m.ty(Type::I32)),
            Op::DataBase(_) => self.entry.address_of(m, lowered),
            Op::Mimg(mimg) if mimg.sparse => m.bitcast(m.field(lowered, 0), self.type_of(inst)),
            Op::BufferLoad(buffer) if buffer.sparse => m.bitcast(m.field(lowered, 0), self.type_of(inst)),
            _ => lowered,
        }
    }

    /// An operand that is only moved, so that an undefined one need not be put in a register.
    fn data(&self, value: Value) -> Val {
        let inst = self.function.inst(value);
        let is_free = inst.op == Op::Undef && inst.ty.bits() > 1;
        if is_free { self.type_of(inst).undef() } else { self.get(value) }
    }

    /// The floats of the same size as a value's components, which is how LLVM takes texels.
    fn float_type_of(&self, inst: &Inst) -> Ty {
        self.m.ty(Type::float(inst.ty.bits()).unwrap_or(inst.ty)).vector(inst.width.into())
    }

    /// The low and high dwords of a 64-bit value.
    fn halves(&self, x: Val) -> [Val; 2] {
        let pair = self.m.bitcast(x, self.m.ty(Type::I32).vector(2));
        [0, 1].map(|index| self.m.component(pair, index))
    }
}

fn unexpected(op: Op) -> Error {
    Error::internal(format_args!("{op:?} has reached the back end"))
}
