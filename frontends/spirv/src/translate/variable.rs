//! Variables: where each kind lives, and its initial value.

use lgc::ir::{self, Access, BuiltIn, Compare, LoopHint, Memory, Space, Type, Value};
use lgc::{ApiStage, Bytes, Error, Result};
use spirv::{Decoration, StorageClass};

use super::Translator;
use super::address::Address;
use super::placement::{MAX_SELECTED_SCALARS, Placement};
use super::pointer::{Owner, Place, Pointer};
use super::types::{Kind, TypeId, stored_as};
use super::values::{Definition, Fill};
use crate::Id;
use crate::binary::Instruction;

/// What the scratch size field allows each lane.
const MAX_PRIVATE_SIZE: Bytes = Bytes(128 << 10);
const MAX_SHARED_SIZE: Bytes = lgc::compute_unit::LDS;
/// That of private slots, read-only data and the start of shared memory.
const BASE_ALIGN: Bytes = Bytes(16);

#[derive(Clone, Copy)]
pub(super) struct Global {
    pub id: Id,
    pub pointer_type: TypeId,
    pub ty: TypeId,
    pub class: StorageClass,
    initializer: Option<Id>,
    /// Made when it is first used, from values that every block can use.
    pointer: Option<Pointer>,
}

impl Translator<'_> {
    fn read_variable(&self, inst: Instruction<'_>) -> Result<Global> {
        let [pointer_type, id, _] = inst.words()?;
        let pointer_type = self.type_named(pointer_type)?;
        let (class, ty) = self.pointee(pointer_type)?;
        Ok(Global { id, pointer_type, ty, class, initializer: inst.operands.get(3).copied(), pointer: None })
    }

    pub(super) fn declare_global(&mut self, inst: Instruction<'_>) -> Result<()> {
        let global = self.read_variable(inst)?;
        self.describe_resource(global);
        self.globals.push(global);
        self.bind(global.id, Definition::Global(self.globals.len() as u32 - 1))
    }

    pub(super) fn declare_local(&mut self, inst: Instruction<'_>) -> Result<()> {
        let Global { id, pointer_type, ty, initializer, .. } = self.read_variable(inst)?;
        let pointer = self.allocate(id, ty)?;
        let definition = self.keep_pointer(pointer_type, pointer);
        self.bind(id, definition)?;
        initializer.map_or(Ok(()), |value| self.store_id(pointer, value))
    }

    /// Lays out the entry point's inputs and outputs, and runs the initialisers.
    pub(super) fn set_up_globals(&mut self) -> Result<()> {
        let mut fills_shared = false;
        for index in 0..self.globals.len() {
            let Global { id, class, initializer, .. } = self.globals[index];
            let is_needed = match class {
                StorageClass::Input | StorageClass::Output => self.entry.interface.binary_search(&id).is_ok(),
                StorageClass::Private => initializer.is_some(),
                StorageClass::Workgroup => initializer.is_some() && self.stage() == ApiStage::Compute,
                _ => false,
            };
            if is_needed {
                self.set_up_global(index).map_err(|error| error.at(self.describe_variable(id)))?;
                fills_shared |= class == StorageClass::Workgroup;
            }
        }
        if fills_shared {
            self.workgroup_barrier(ir::Scope::Workgroup);
        }
        Ok(())
    }

    fn describe_variable(&self, id: Id) -> String {
        self.module.name(id).map_or(format!("variable %{id}"), |name| format!("variable `{name}`"))
    }

    fn set_up_global(&mut self, index: usize) -> Result<()> {
        let pointer = self.global_pointer(index)?;
        let Global { class, initializer, .. } = self.globals[index];
        let Some(value) = initializer else {
            let is_generic = |port| self.ports.is_output(port) && self.ports.is_generic(port);
            let has_scalars = self.types[pointer.ty].scalars > 0;
            let is_zeroed = self.workarounds.zero_outputs
                && matches!(pointer.place, Place::Cells(cells) if has_scalars && cells.port.is_some_and(is_generic));
            if !is_zeroed {
                return Ok(());
            }
            self.spend_on(pointer.ty)?;
            let zeros = self.zeros(pointer.ty);
            return self.initialize_output(pointer, &zeros);
        };
        match (class, pointer.place, self.definition(value)) {
            (StorageClass::Input, ..) => Ok(()),
            (StorageClass::Workgroup, Place::Memory(address), Definition::Filled(_, Fill::Zero)) => {
                self.zero_shared(address.constant, self.shared_size_of(pointer.ty));
                Ok(())
            }
            (StorageClass::Output, ..) => {
                let scalars = self.value_of_type(value, pointer.ty)?;
                self.initialize_output(pointer, &scalars)
            }
            _ => self.store_id(pointer, value),
        }
    }

    /// In a patch, each invocation initialises its own control point. The barrier keeps the patch's outputs, which all of them
    /// initialise, from overwriting what a faster one has stored since.
    fn initialize_output(&mut self, pointer: Pointer, all: &[Value]) -> Result<()> {
        if self.stage() != ApiStage::TessControl {
            return self.store(pointer, all);
        }
        if !matches!(pointer.place, Place::Cells(cells) if cells.needs_vertex) {
            self.store(pointer, all)?;
            self.workgroup_barrier(ir::Scope::Workgroup);
            return Ok(());
        }
        let invocation = self.b.built_in(BuiltIn::InvocationId, 0);
        let own = self.index_into(pointer, invocation)?;
        let mut points = all.chunks((self.types[own.ty].scalars as usize).max(1));
        let mut chosen = points.next().unwrap_or_default().to_vec();
        for (number, point) in (1..).zip(points) {
            let is_own = self.b.compare_imm(Compare::Eq, invocation, number);
            chosen.iter_mut().zip(point).for_each(|(old, &new)| *old = self.b.select(is_own, new, *old));
        }
        self.store(own, &chosen)
    }

    /// The workgroup's invocations take turns over the dwords.
    fn zero_shared(&mut self, start: Bytes, size: Bytes) {
        let b = &mut self.b;
        let invocation = b.built_in(BuiltIn::LocalInvocationIndex, 0);
        let (offset, first) = (b.variable(Type::I32), b.imul_imm(invocation, 4));
        b.set(offset, first);
        let [header, body, after] = [(); 3].map(|()| b.new_block());
        b.jump(header);
        b.enter_loop(header, LoopHint::None);
        let current = b.get(offset);
        let is_inside = b.compare_imm(Compare::ULt, current, size.0.into());
        b.branch(is_inside, body, after);
        b.enter(body);
        let (base, zero) = (b.u32(start.0), b.u32(0));
        b.store(Memory::new(Space::Shared, Bytes(4)), base, current, zero);
        let next = b.iadd_imm(current, 4 * self.state.compute.invocations());
        b.set(offset, next);
        b.jump(header);
        b.enter(after);
    }

    pub(super) fn global_pointer(&mut self, index: usize) -> Result<Pointer> {
        let global = self.globals[index];
        let Global { id, ty, class, .. } = global;
        let mut pointer = match global.pointer {
            Some(pointer) => pointer,
            None => match class {
                StorageClass::Private | StorageClass::Function => self.allocate(id, ty)?,
                StorageClass::Input | StorageClass::Output => self.interface_variable(global)?,
                StorageClass::Workgroup => self.allocate_shared(ty)?,
                StorageClass::PushConstant => {
                    Pointer::to(ty, Address::explicit(Space::Constant, Value::NONE, Bytes(4)).into())
                }
                StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::UniformConstant => {
                    self.descriptor_variable(global)?
                }
                _ => return Err(Error::unsupported(format_args!("variables of storage class {class:?}"))),
            },
        };
        self.globals[index].pointer = Some(pointer);
        // These bases belong to a block, so each use asks for its own.
        if let (StorageClass::PushConstant, Place::Memory(address)) = (class, &mut pointer.place) {
            address.base = self.b.push(ir::Op::PushConstantsBase, Type::I64, &[]);
        }
        Ok(self.open_buffer(pointer))
    }

    fn allocate(&mut self, id: Id, ty: TypeId) -> Result<Pointer> {
        let (size, scalars) = (self.types[ty].size, self.types[ty].scalars);
        if size > MAX_PRIVATE_SIZE {
            let ty = self.types.describe(ty);
            return Err(Error::limit(format_args!("a variable of {ty} is past the limit of {MAX_PRIVATE_SIZE}")));
        }
        let placement = self.placements.place(id, scalars);
        let place = if placement == Placement::Registers {
            Place::Cells(self.allocate_registers(ty)?)
        } else {
            let base = match (*self.placements.base(id), &placement) {
                (Some(base), _) => base,
                (None, Placement::Data(bits)) => self.table(ty, bits),
                (None, _) => self.b.private_slot(size.max(Bytes(4))),
            };
            *self.placements.base(id) = Some(base);
            let space = if placement == Placement::Private { Space::Private } else { Space::Constant };
            Address::natural(space, base, BASE_ALIGN).into()
        };
        let may_be_table = scalars > MAX_SELECTED_SCALARS;
        Ok(Pointer { ty, place, owner: Some(Owner { id, is_whole: true, may_be_table }) })
    }

    /// Read-only data that holds the given scalars of a type.
    fn table(&mut self, ty: TypeId, bits: &[u64]) -> Value {
        let mut bytes = vec![0; self.types[ty].size.0 as usize];
        let mut bits = bits.iter();
        self.types.for_each_scalar(ty, Bytes(0), &mut |ty, offset| {
            let scalar = bits.next().map_or([0; 8], |bits| bits.to_le_bytes());
            let size = stored_as(ty).bytes().0 as usize;
            bytes[offset.0 as usize..][..size].copy_from_slice(&scalar[..size]);
        });
        self.b.data(bytes)
    }

    /// Blocks that the shader lays out itself all start at address 0.
    fn is_shared_block(&self, ty: TypeId) -> bool {
        let info = &self.types[ty];
        self.module.lays_out_workgroup_memory
            && matches!(info.kind, Kind::Struct { .. })
            && self.module.decorations.of(info.id).has(Decoration::Block)
    }

    fn shared_size_of(&self, ty: TypeId) -> Bytes {
        (if self.is_shared_block(ty) { self.types[ty].extent } else { self.types[ty].size }).align_to(Bytes(4))
    }

    fn allocate_shared(&mut self, ty: TypeId) -> Result<Pointer> {
        self.require_stage(ApiStage::Compute)?;
        let explicit = self.is_shared_block(ty);
        let start = if explicit { Bytes(0) } else { self.shared_size.align_to(self.types[ty].align) };
        self.shared_size = self.shared_size.max(start + self.shared_size_of(ty));
        if self.shared_size > MAX_SHARED_SIZE {
            return Err(Error::limit(format_args!("shared variables are past the limit of {MAX_SHARED_SIZE}")));
        }
        let base = Address::natural(Space::Shared, self.b.u32(0), BASE_ALIGN);
        Ok(Pointer::to(ty, Address { explicit, constant: start, access: Access::empty(), ..base }.into()))
    }
}
