//! SPIR-V's types, each with the scalars that a value of it splits into.

use std::ops::Index;

use lgc::ir::{Access, ImageDim, Type};
use lgc::{Bytes, Error, Result};
use spirv::StorageClass;

use crate::Id;

/// SPIR-V's own limit for structs.
const MAX_NESTING: u32 = 255;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct TypeId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Vector,
    Matrix,
    Array,
    RuntimeArray,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Sequence {
    pub shape: Shape,
    pub element: TypeId,
    /// 0 for a runtime array.
    pub length: u32,
    pub stride: Option<Bytes>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct ImageType {
    pub dim: ImageDim,
    pub is_attachment: bool,
    pub signed: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Kind {
    /// Void, or a function's type.
    Nothing,
    Scalar,
    Sequence(Sequence),
    Struct {
        first_member: u32,
        count: u32,
    },
    Pointer {
        class: StorageClass,
        pointee: Id,
        stride: Option<Bytes>,
    },
    Image(ImageType),
    Sampler,
    SampledImage(ImageType),
}

/// How a struct member says that the matrices within it lie in memory.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct MatrixLayout {
    pub stride: Option<Bytes>,
    pub row_major: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Member {
    pub ty: TypeId,
    pub first_scalar: u32,
    /// In memory that we lay out.
    pub natural_offset: Bytes,
    pub explicit_offset: Option<Bytes>,
    pub matrix: MatrixLayout,
    /// `INVARIANT` stands for read-only.
    pub access: Access,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct TypeInfo {
    pub id: Id,
    pub kind: Kind,
    /// It saturates.
    pub scalars: u32,
    /// The type of every scalar of a number, or of a vector, matrix or array of them. Otherwise `Void`.
    pub scalar: Type,
    pub signed: bool,
    /// In memory that we lay out, as is `align`.
    pub size: Bytes,
    pub align: Bytes,
    /// The bytes up to its end, with its explicit offsets and strides.
    pub extent: Bytes,
    pub nesting: u32,
    /// The steps of a walk over its scalars. It saturates.
    pub walk_cost: u32,
}

pub(super) struct Types {
    types: Vec<TypeInfo>,
    members: Vec<Member>,
}

impl Index<TypeId> for Types {
    type Output = TypeInfo;
    fn index(&self, ty: TypeId) -> &TypeInfo {
        &self.types[ty.0 as usize]
    }
}

/// The bytes that each scalar of a pointer or handle takes in memory.
const PART_SIZE: Bytes = Bytes(8);

impl Kind {
    /// The scalars that stand for a pointer or a handle. A descriptor is held as the base and offset of its address.
    pub fn parts(self) -> &'static [Type] {
        use Type::{I32, I64};
        const DESCRIPTORS: &[Type] = &[I64, I32, I64, I32, I64, I32];
        let with_fmask = |image: ImageType| 1 + usize::from(image.dim.is_multisampled());
        match self {
            Self::Pointer { class: StorageClass::PhysicalStorageBuffer, .. } => &[I64],
            Self::Pointer { class: StorageClass::StorageBuffer | StorageClass::Uniform, .. } => &[I32; 5],
            Self::Pointer { class: StorageClass::Function | StorageClass::Private, .. } => &[I32; 2],
            Self::Pointer { .. } => &[I32],
            Self::Sampler => &DESCRIPTORS[..2],
            Self::Image(image) => &DESCRIPTORS[..2 * with_fmask(image)],
            Self::SampledImage(image) => &DESCRIPTORS[..2 * with_fmask(image) + 2],
            _ => &[],
        }
    }
}

/// Memory has no Bool.
pub(super) fn stored_as(ty: Type) -> Type {
    if ty == Type::Bool { Type::I32 } else { ty }
}

impl TypeInfo {
    fn leaf(id: Id, kind: Kind, scalars: u32, scalar_size: Bytes) -> Self {
        let size = scalar_size * scalars;
        Self {
            id,
            kind,
            scalars,
            scalar: Type::Void,
            signed: false,
            size,
            align: scalar_size,
            extent: size,
            nesting: 0,
            walk_cost: scalars.max(1),
        }
    }

    pub fn sequence(&self) -> Option<Sequence> {
        if let Kind::Sequence(sequence) = self.kind { Some(sequence) } else { None }
    }

    /// An array of either kind.
    pub fn array(&self) -> Option<Sequence> {
        self.sequence().filter(|sequence| matches!(sequence.shape, Shape::Array | Shape::RuntimeArray))
    }

    pub fn is_scalar_or_vector(&self) -> bool {
        matches!(self.kind, Kind::Scalar | Kind::Sequence(Sequence { shape: Shape::Vector, .. }))
    }

    /// From one element of an array to the next, in memory that we lay out.
    pub fn natural_stride(&self) -> Bytes {
        self.size.align_to(self.align)
    }
}

impl Types {
    pub fn with_capacity(types: usize) -> Self {
        Self { types: Vec::with_capacity(types), members: Vec::with_capacity(types) }
    }

    fn add(&mut self, info: TypeInfo) -> Result<TypeId> {
        if info.nesting > MAX_NESTING {
            return Err(Error::limit(format_args!("types are nested more than {MAX_NESTING} deep")));
        }
        self.types.push(info);
        Ok(TypeId(self.types.len() as u32 - 1))
    }

    pub fn add_scalar(&mut self, id: Id, scalar: Type, signed: bool) -> Result<TypeId> {
        self.add(TypeInfo { scalar, signed, ..TypeInfo::leaf(id, Kind::Scalar, 1, stored_as(scalar).bytes()) })
    }

    /// A pointer, a handle or nothing.
    pub fn add_opaque(&mut self, id: Id, kind: Kind) -> Result<TypeId> {
        self.add(TypeInfo::leaf(id, kind, kind.parts().len() as u32, PART_SIZE))
    }

    /// Completes a pointer type that was declared ahead.
    pub fn complete_pointer(&mut self, ty: TypeId, kind: Kind) -> bool {
        let old = &mut self.types[ty.0 as usize].kind;
        let agrees = matches!((*old, kind), (Kind::Pointer { class, pointee: 0, .. }, Kind::Pointer { class: new, .. }) if class == new);
        if agrees {
            *old = kind;
        }
        agrees
    }

    pub fn add_sequence(&mut self, id: Id, sequence: Sequence) -> Result<TypeId> {
        let Sequence { shape, element, length, stride } = sequence;
        let element = self[element];
        let size = element.natural_stride() * length;
        let is_wide_access = shape == Shape::Vector && length.is_power_of_two();
        self.add(TypeInfo {
            id,
            kind: Kind::Sequence(sequence),
            scalars: element.scalars.saturating_mul(length),
            size,
            align: if is_wide_access { size.min(Bytes(16)) } else { element.align },
            extent: stride.map_or(size, |stride| stride * length),
            nesting: element.nesting + 1,
            walk_cost: if element.scalars == 0 {
                1
            } else {
                element.walk_cost.saturating_mul(length).saturating_add(1)
            },
            ..element
        })
    }

    /// Fills in each member's first scalar and natural offset.
    pub fn add_struct(&mut self, id: Id, members: &[Member]) -> Result<TypeId> {
        let kind = Kind::Struct { first_member: self.members.len() as u32, count: members.len() as u32 };
        let mut info = TypeInfo::leaf(id, kind, 0, Bytes(1));
        for &member in members {
            let inner = self[member.ty];
            let natural_offset = info.size.align_to(inner.align);
            self.members.push(Member { first_scalar: info.scalars, natural_offset, ..member });
            let extent = match (inner.sequence(), member.matrix.stride) {
                (Some(Sequence { shape: Shape::Matrix, length, element, .. }), Some(stride)) => {
                    stride * if member.matrix.row_major { self[element].scalars } else { length }
                }
                _ => inner.extent,
            };
            info.extent = info.extent.max(member.explicit_offset.unwrap_or(natural_offset) + extent);
            info.scalars = info.scalars.saturating_add(inner.scalars);
            info.walk_cost = info.walk_cost.saturating_add(inner.walk_cost);
            info.size = natural_offset + inner.size;
            info.align = info.align.max(inner.align);
            info.nesting = info.nesting.max(inner.nesting + 1);
        }
        self.add(info)
    }

    /// None for other types than structs.
    pub fn members(&self, ty: TypeId) -> &[Member] {
        match self[ty].kind {
            Kind::Struct { first_member, count } => &self.members[first_member as usize..][..count as usize],
            _ => &[],
        }
    }

    /// How many members or elements a composite has.
    pub fn child_count(&self, ty: TypeId) -> u32 {
        self[ty].sequence().map_or(self.members(ty).len() as u32, |sequence| sequence.length)
    }

    /// The type and first scalar of a member or element.
    pub fn child(&self, ty: TypeId, index: u32) -> Result<(TypeId, u32)> {
        let child = match self[ty].sequence() {
            Some(Sequence { element, length, .. }) => {
                (index < length).then(|| (element, self[element].scalars.saturating_mul(index)))
            }
            None => self.members(ty).get(index as usize).map(|member| (member.ty, member.first_scalar)),
        };
        child.ok_or_else(|| Error::invalid(format_args!("{} has no part {index}", self.describe(ty))))
    }

    /// What is left of a type without its levels of arrays, and how many of those it holds.
    pub fn without_arrays(&self, mut ty: TypeId) -> (TypeId, u32) {
        let mut count = 1u32;
        while let Some(array) = self[ty].array() {
            (ty, count) = (array.element, count.saturating_mul(array.length));
        }
        (ty, count)
    }

    /// Calls `visit` with each scalar's type, and its offset in memory that we lay out.
    pub fn for_each_scalar(&self, ty: TypeId, offset: Bytes, visit: &mut impl FnMut(Type, Bytes)) {
        let info = &self[ty];
        match info.kind {
            _ if info.scalars == 0 => {}
            Kind::Scalar => visit(info.scalar, offset),
            Kind::Sequence(Sequence { shape: Shape::Vector, element, length, .. }) => {
                for index in 0..length {
                    visit(info.scalar, offset + self[element].size * index);
                }
            }
            Kind::Sequence(Sequence { element, length, .. }) => {
                let stride = self[element].natural_stride();
                (0..length).for_each(|index| self.for_each_scalar(element, offset + stride * index, visit));
            }
            Kind::Struct { .. } => {
                self.members(ty).iter().for_each(|m| self.for_each_scalar(m.ty, offset + m.natural_offset, visit));
            }
            kind => (0..).zip(kind.parts()).for_each(|(index, &part)| visit(part, offset + PART_SIZE * index)),
        }
    }

    /// For messages.
    pub fn describe(&self, ty: TypeId) -> String {
        let info = &self[ty];
        match info.kind {
            Kind::Nothing => "void".into(),
            Kind::Scalar => info.scalar.to_string(),
            Kind::Sequence(Sequence { shape: Shape::Vector, length, .. }) => format!("<{length} x {}>", info.scalar),
            Kind::Sequence(Sequence { element, length, .. }) => format!("[{length} x {}]", self.describe(element)),
            Kind::Struct { .. } => format!("struct %{}", info.id),
            Kind::Pointer { class, .. } => format!("a {class:?} pointer"),
            Kind::Image(_) => "an image".into(),
            Kind::Sampler => "a sampler".into(),
            Kind::SampledImage(_) => "a sampled image".into(),
        }
    }
}
