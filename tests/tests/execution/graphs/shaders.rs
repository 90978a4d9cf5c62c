//! A graph as a compute or fragment shader.

use lgc::ir::*;
use lgc::state::{Descriptor, DescriptorKind, Layout, Node, NodeKind, PipelineState};
use lgc::{ApiStage, Bytes, Dwords};

use super::model::{Condition, End, FUEL, Graph, Statement, TABLE};

/// Odd, so that some quads have helpers. Compute shaders have as many invocations, in two waves.
pub const SIZE: [u32; 2] = [11, 7];
/// Each invocation writes what it records, its hash, and a derivative.
pub const DWORDS_PER_INVOCATION: u32 = 3;

pub fn pipeline(graph: &Graph, is_fragment: bool) -> lgc9::Pipeline {
    let node = |binding: u32| Node {
        offset: Dwords(4 * binding),
        size: Dwords(4),
        kind: NodeKind::Descriptor(Descriptor::new(DescriptorKind::Buffer, 0, binding)),
    };
    let mut state = PipelineState { layout: Some(Layout { nodes: vec![node(0), node(1)] }), ..Default::default() };
    let mut b = Builder::new(FloatControls::default());
    let (stage, id) = if is_fragment {
        let [x, y] = [0, 1].map(|axis| {
            let coordinate = b.built_in(BuiltIn::FragCoord, axis);
            b.convert(Convert::FloatToUnsigned, coordinate, Type::I32)
        });
        let row = b.imul_imm(y, SIZE[0]);
        (ApiStage::Fragment, b.iadd(row, x))
    } else {
        state.compute.workgroup_size = [SIZE[0] * SIZE[1], 1, 1];
        (ApiStage::Compute, b.built_in(BuiltIn::LocalInvocationIndex, 0))
    };
    let shaders = is_fragment.then(covering_triangle).into_iter().chain([Shader::new(stage, function(b, graph, id))]);
    lgc9::Pipeline { shaders: shaders.collect(), state }
}

fn covering_triangle() -> Shader {
    let mut b = Builder::new(FloatControls::default());
    let vertex = b.built_in(BuiltIn::VertexIndex, 0);
    for (element, [usual, special]) in (0..).zip([[-1.0, 3.0], [-1.0, 3.0], [0.0; 2], [1.0; 2]]) {
        let (is_special, usual, special) =
            (b.compare_imm(Compare::Eq, vertex, element.into()), b.f32(usual), b.f32(special));
        let value = b.select(is_special, special, usual);
        b.write_output(Varying::new(Io::new(Slot::BuiltIn(BuiltIn::Position, element))), value);
    }
    Shader::new(ApiStage::Vertex, b.finish())
}

struct Translator {
    b: Builder,
    /// The table's and the results'.
    buffers: [Value; 2],
    own_offset: Value,
    variables: Vec<Variable>,
    flags: Vec<Variable>,
}

fn function(mut b: Builder, graph: &Graph, id: Value) -> Function {
    let zero = b.u32(0);
    let buffers = [0, 1].map(|binding| {
        let op =
            Op::BufferDescriptor { binding: Binding { set: 0, binding }, non_uniform: false, written: binding == 1 };
        b.push_wide(op, Type::I32, 4, &[zero])
    });
    let own_offset = b.imul_imm(id, 4 * DWORDS_PER_INVOCATION);
    let variables = (0..graph.variables).map(|_| b.variable(Type::I32)).collect();
    let flags = (0..graph.flags).map(|_| b.variable(Type::Bool)).collect();
    let mut t = Translator { b, buffers, own_offset, variables, flags };
    for at in 0..graph.variables {
        let index = t.b.u32(at as u32);
        let (entry, factor) = (t.table(index), if at % 2 == 0 { t.b.u32(1) } else { t.b.iadd(id, index) });
        let value = t.b.imul(entry, factor);
        t.b.set(t.variables[at], value);
    }
    for flag in 0..graph.flags {
        let value = t.condition(Condition::Bit(flag, 8));
        t.b.set(t.flags[flag], value);
    }
    let (fuel, full) = (t.b.variable(Type::I32), t.b.u32(FUEL));
    t.b.set(fuel, full);

    let blocks: Vec<Block> = graph.blocks.iter().map(|_| t.b.new_block()).collect();
    t.b.jump(blocks[0]);
    for (at, (statements, end)) in graph.blocks.iter().enumerate() {
        t.b.enter_unordered(blocks[at]);
        statements.iter().for_each(|&statement| t.statement(statement));
        match *end {
            End::Return => t.store_hash(),
            End::Jump(target) => t.b.jump(blocks[target]),
            End::Branch(condition, [yes, no]) => {
                let mut holds = t.condition(condition);
                if yes <= at {
                    let left = t.b.get(fuel);
                    let (may_go, less) = (t.b.compare_imm(Compare::SGt, left, 0), t.b.iadd_imm(left, u32::MAX));
                    t.b.set(fuel, less);
                    holds = t.b.and(holds, may_go);
                }
                t.b.branch(holds, blocks[yes], blocks[no]);
            }
        }
    }
    t.b.finish()
}

fn dword() -> Memory {
    Memory::new(Space::Buffer, Bytes(4))
}

impl Translator {
    fn get(&mut self, variable: usize) -> Value {
        self.b.get(self.variables[variable])
    }

    fn table(&mut self, index: Value) -> Value {
        let index = self.b.and_imm(index, TABLE as u32 - 1);
        let offset = self.b.shl_imm(index, 2);
        self.b.load(dword().with(Access::INVARIANT), Type::I32, 1, self.buffers[0], offset)
    }

    fn store(&mut self, index: u32, value: Value) {
        let offset = self.b.iadd_imm(self.own_offset, 4 * index);
        self.b.store(dword(), self.buffers[1], offset, value);
    }

    fn has_bits(&mut self, x: usize, mask: u32) -> Value {
        let x = self.get(x);
        let bits = self.b.and_imm(x, mask);
        self.b.compare_imm(Compare::Ne, bits, 0)
    }

    fn condition(&mut self, condition: Condition) -> Value {
        match condition {
            Condition::Flag(flag) => self.b.get(self.flags[flag]),
            Condition::Bit(x, bit) => self.has_bits(x, 1 << bit),
        }
    }

    fn statement(&mut self, statement: Statement) {
        let (variable, value) = match statement {
            Statement::Mix { to, x, y, constant } => {
                let (x, y) = (self.get(x), self.get(y));
                let product = self.b.imul_imm(x, 3);
                let sum = self.b.iadd(product, y);
                (self.variables[to], self.b.binary_imm(Binary::Xor, sum, constant.into()))
            }
            Statement::Load { to, index } => {
                let index = self.get(index);
                (self.variables[to], self.table(index))
            }
            Statement::Select { to, flag, x, y } => {
                let (flag, x, y) = (self.b.get(self.flags[flag]), self.get(x), self.get(y));
                (self.variables[to], self.b.select(flag, x, y))
            }
            Statement::Compare { flag, x, y } => {
                let (x, y) = (self.get(x), self.get(y));
                (self.flags[flag], self.b.compare(Compare::ULt, x, y))
            }
            Statement::Toggle { flag, other } => {
                let [x, y] = [flag, other].map(|flag| self.b.get(self.flags[flag]));
                (self.flags[flag], self.b.xor(x, y))
            }
            Statement::Record { x } => {
                let x = self.get(x);
                self.b.atomic(dword(), AtomicOp::Add, [self.buffers[1], self.own_offset], x, Value::NONE);
                return;
            }
            Statement::Discard { x, demotes } => {
                let stays = self.has_bits(x, 3);
                let goes = self.b.not(stays);
                return self.b.effect(if demotes { Op::Demote } else { Op::Kill }, &[goes]);
            }
            Statement::Derive { x } => {
                let x = self.get(x);
                let x = self.b.convert(Convert::UnsignedToFloat, x, Type::F32);
                let derivative = self.b.push(Op::Derivative { axis: Axis::X, fine: true }, Type::F32, &[x]);
                return self.store(2, derivative);
            }
        };
        self.b.set(variable, value);
    }

    fn store_hash(&mut self) {
        let mut hash = self.b.u32(0);
        for variable in [self.variables.clone(), self.flags.clone()].concat() {
            let (value, high, low) = (self.b.get(variable), self.b.shl_imm(hash, 1), self.b.lshr_imm(hash, 31));
            let (value, rotated) = (self.b.zext_or_trunc(value, Type::I32), self.b.or(high, low));
            hash = self.b.xor(rotated, value);
        }
        self.store(1, hash);
        self.b.ret();
    }
}
