//! Writes the words of a compute shader.

use std::collections::HashMap;

use spirv::{
    AddressingModel, Capability, Decoration, ExecutionMode, ExecutionModel, GlslStd450Op, MemoryModel, Op, StorageClass,
};

pub type Id = u32;

const VERSION_1_3: u32 = 0x0001_0300;
const GLSL: Id = 1;
const MAIN: Id = 2;

#[derive(Default)]
pub struct Writer {
    ids: u32,
    inputs: Vec<Id>,
    decorations: Vec<u32>,
    globals: Vec<u32>,
    locals: Vec<u32>,
    code: Vec<u32>,
    /// Types and constants, which are declared once.
    declared: HashMap<Vec<u32>, Id>,
}

fn instruction(op: Op, parts: &[&[u32]]) -> Vec<u32> {
    let operands = parts.concat();
    [&[(operands.len() as u32 + 1) << 16 | op as u32][..], &operands].concat()
}

fn string(text: &str) -> Vec<u32> {
    [text.as_bytes(), &[0; 4]].concat().as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

impl Writer {
    pub fn id(&mut self) -> Id {
        self.ids += 1;
        MAIN + self.ids
    }

    fn declare(&mut self, op: Op, before: &[u32], after: &[u32]) -> Id {
        let key = instruction(op, &[before, after]);
        if let Some(&id) = self.declared.get(&key) {
            return id;
        }
        let id = self.id();
        self.globals.extend(instruction(op, &[before, &[id], after]));
        self.declared.insert(key, id);
        id
    }

    pub fn ty(&mut self, op: Op, operands: &[u32]) -> Id {
        self.declare(op, &[], operands)
    }

    pub fn uint(&mut self, bits: u32) -> Id {
        self.ty(Op::TypeInt, &[bits, 0])
    }

    pub fn constant(&mut self, value: u32) -> Id {
        let ty = self.uint(32);
        self.declare(Op::Constant, &[ty], &[value])
    }

    pub fn decorate(&mut self, id: Id, decoration: Decoration, operands: &[u32]) {
        self.decorations.extend(instruction(Op::Decorate, &[&[id, decoration as u32], operands]));
    }

    pub fn variable(&mut self, class: StorageClass, ty: Id) -> Id {
        let (pointer, id) = (self.ty(Op::TypePointer, &[class as u32, ty]), self.id());
        let section = if class == StorageClass::Function { &mut self.locals } else { &mut self.globals };
        section.extend(instruction(Op::Variable, &[&[pointer, id, class as u32]]));
        self.inputs.extend((class == StorageClass::Input).then_some(id));
        id
    }

    /// Storage buffers of dwords, at bindings from 0.
    pub fn buffers<const N: usize>(&mut self) -> [Id; N] {
        let dword = self.uint(32);
        let array = self.ty(Op::TypeRuntimeArray, &[dword]);
        let block = self.ty(Op::TypeStruct, &[array]);
        self.decorate(array, Decoration::ArrayStride, &[4]);
        self.decorate(block, Decoration::Block, &[]);
        self.decorations.extend(instruction(Op::MemberDecorate, &[&[block, 0, Decoration::Offset as u32, 0]]));
        std::array::from_fn(|binding| {
            let buffer = self.variable(StorageClass::StorageBuffer, block);
            self.decorate(buffer, Decoration::DescriptorSet, &[0]);
            self.decorate(buffer, Decoration::Binding, &[binding as u32]);
            buffer
        })
    }

    pub fn effect(&mut self, op: Op, operands: &[u32]) {
        self.code.extend(instruction(op, &[operands]));
    }

    pub fn typed(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.id();
        self.code.extend(instruction(op, &[&[ty, id], operands]));
        id
    }

    pub fn dword(&mut self, op: Op, operands: &[u32]) -> Id {
        let ty = self.uint(32);
        self.typed(op, ty, operands)
    }

    pub fn with_constant(&mut self, op: Op, value: Id, constant: u32) -> Id {
        let constant = self.constant(constant);
        self.dword(op, &[value, constant])
    }

    pub fn boolean(&mut self, op: Op, operands: &[u32]) -> Id {
        let ty = self.ty(Op::TypeBool, &[]);
        self.typed(op, ty, operands)
    }

    pub fn glsl(&mut self, op: GlslStd450Op, ty: Id, operands: &[u32]) -> Id {
        self.typed(Op::ExtInst, ty, &[&[GLSL, op as u32], operands].concat())
    }

    /// A pointer to one dword of an array, a vector or a buffer.
    pub fn element(&mut self, class: StorageClass, variable: Id, index: Id) -> Id {
        let (dword, member) = (self.uint(32), self.constant(0));
        let pointer = self.ty(Op::TypePointer, &[class as u32, dword]);
        match class {
            StorageClass::StorageBuffer => self.typed(Op::AccessChain, pointer, &[variable, member, index]),
            _ => self.typed(Op::AccessChain, pointer, &[variable, index]),
        }
    }

    pub fn finish(mut self, threads: u32) -> Vec<u8> {
        use Capability::*;
        let void = self.ty(Op::TypeVoid, &[]);
        let (function, entry) = (self.ty(Op::TypeFunction, &[void]), self.id());
        let capabilities = [
            Shader,
            Int16,
            Int64,
            Float16,
            Float64,
            GroupNonUniform,
            GroupNonUniformVote,
            GroupNonUniformArithmetic,
            GroupNonUniformBallot,
            GroupNonUniformShuffle,
            GroupNonUniformClustered,
        ];
        let sections = [
            vec![spirv::MAGIC_NUMBER, VERSION_1_3, 0, entry + 1, 0],
            capabilities
                .into_iter()
                .flat_map(|capability| instruction(Op::Capability, &[&[capability as u32]]))
                .collect(),
            instruction(Op::ExtInstImport, &[&[GLSL], &string("GLSL.std.450")]),
            instruction(Op::MemoryModel, &[&[AddressingModel::Logical as u32, MemoryModel::GLSL450 as u32]]),
            instruction(Op::EntryPoint, &[&[ExecutionModel::GLCompute as u32, MAIN], &string("main"), &self.inputs]),
            instruction(Op::ExecutionMode, &[&[MAIN, ExecutionMode::LocalSize as u32, threads, 1, 1]]),
            self.decorations,
            self.globals,
            instruction(Op::Function, &[&[void, MAIN, 0, function]]),
            instruction(Op::Label, &[&[entry]]),
            self.locals,
            self.code,
            instruction(Op::Return, &[]),
            instruction(Op::FunctionEnd, &[]),
        ];
        sections.concat().into_iter().flat_map(u32::to_le_bytes).collect()
    }
}
