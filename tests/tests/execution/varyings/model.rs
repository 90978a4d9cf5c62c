//! A random chain of stages with random interfaces, and what each stage should read.
//!
//! Every varying holds a number below [`MODULUS`], which each type can hold exactly. Every invocation has an id: a
//! vertex's index, `2 * patch + invocation`, a patch's index, that of a geometry shader's first input, or a pixel's x.

use lgc::ApiStage;
use lgc::ir::Type;
use proptest::prelude::*;
use proptest::sample::{Index, select};

pub const MODULUS: u32 = 127;
/// More than a wave of them, and more than a group of patches.
pub const VERTICES: u32 = 140;

#[derive(Clone, Debug)]
pub struct Stage {
    pub stage: ApiStage,
    pub reads: Vec<Read>,
    pub outputs: Vec<Scalar>,
}

/// One component of one element of an output.
#[derive(Clone, Copy, Debug)]
pub struct Scalar {
    pub ty: Type,
    /// Of the first element, as `location * 4 + component`.
    pub slot: u32,
    pub element: u32,
    pub elements: u32,
    pub per_patch: bool,
    pub flat: bool,
    pub written_by_index: bool,
    pub source: Source,
}

#[derive(Clone, Copy, Debug)]
pub enum Source {
    Constant(u32),
    /// A multiple of the id.
    Own(u32),
    /// One more than one of the stage's reads.
    Read(usize),
}

#[derive(Clone, Copy, Debug)]
pub struct Read {
    /// Among the outputs of the stage before.
    pub scalar: usize,
    /// 0 or 1, where there is a choice.
    pub vertex: u32,
    pub by_index: bool,
    /// It is stored for the test to see. Otherwise it is dead, unless an output needs it.
    pub shown: bool,
}

#[derive(Clone, Debug)]
struct Declaration {
    ty: Type,
    skipped_locations: u32,
    first_component: u32,
    components: u32,
    elements: u32,
    flags: [bool; 3],
    sources: [(u32, u32, Index); 4],
}

fn declarations() -> impl Strategy<Value = Vec<Declaration>> {
    let types = select(&[Type::F32, Type::F32, Type::I32, Type::F16, Type::I16, Type::I8, Type::F64, Type::I64][..]);
    let source = || (0..6u32, 1..4u32, any::<Index>());
    let parts = (
        types,
        0..2u32,
        0..4u32,
        1..5u32,
        select(&[1, 1, 2, 3][..]),
        any::<[bool; 3]>(),
        [source(), source(), source(), source()],
    );
    let declaration =
        parts.prop_map(|(ty, skipped_locations, first_component, components, elements, flags, sources)| Declaration {
            ty,
            skipped_locations,
            first_component,
            components,
            elements,
            flags,
            sources,
        });
    prop::collection::vec(declaration, 0..6)
}

fn scalars(stage: ApiStage, declarations: &[Declaration], reads: usize) -> Vec<Scalar> {
    let (mut scalars, mut location) = (Vec::new(), 0);
    for declaration in declarations {
        let &Declaration { ty, elements, flags: [per_patch, flat, written_by_index], .. } = declaration;
        let slots = ty.bits().div_ceil(32);
        location += declaration.skipped_locations;
        let components = (declaration.first_component / slots..4 / slots).take(declaration.components as usize);
        for (element, component) in
            (0..elements).flat_map(|element| components.clone().map(move |component| (element, component)))
        {
            // Few different sources, so that equal outputs are common.
            let source = match declaration.sources[((element + component) % 4) as usize] {
                (0, number, _) => Source::Constant(number),
                (1..4, _, read) if reads > 0 => Source::Read(read.index(reads)),
                (_, number, _) => Source::Own(number + element),
            };
            let (per_patch, flat) =
                (per_patch && stage == ApiStage::TessControl, flat || !matches!(ty, Type::F16 | Type::F32));
            scalars.push(Scalar {
                ty,
                slot: 4 * location + slots * component,
                element,
                elements,
                per_patch,
                flat,
                written_by_index,
                source,
            });
        }
        location += elements;
    }
    scalars
}

pub fn chains() -> impl Strategy<Value = Vec<Stage>> {
    let read = (any::<Index>(), 0..2u32, prop::bool::weighted(0.3), any::<bool>());
    let stages = prop::collection::vec((declarations(), prop::collection::vec(read, 0..10)), 5);
    (any::<[bool; 2]>(), stages).prop_map(|([tessellates, has_geometry], choices)| {
        let present = [true, tessellates, tessellates, has_geometry, true];
        let mut chain: Vec<Stage> = Vec::new();
        for ((stage, _), (declarations, reads)) in
            ApiStage::ALL.into_iter().zip(present).zip(choices).filter(|((_, present), _)| *present)
        {
            let available = chain.last().map_or(0, |before| before.outputs.len());
            let read = |(scalar, vertex, by_index, shown): (Index, u32, bool, bool)| Read {
                scalar: scalar.index(available),
                vertex,
                by_index,
                shown,
            };
            let reads: Vec<Read> = reads.into_iter().filter(|_| available > 0).map(read).collect();
            let outputs =
                if stage == ApiStage::Fragment { Vec::new() } else { scalars(stage, &declarations, reads.len()) };
            chain.push(Stage { stage, reads, outputs });
        }
        chain
    })
}

/// A geometry shader takes lines straight from the vertex shader, and points from the tessellator.
pub fn has_two_input_vertices(chain: &[Stage], at: usize) -> bool {
    match chain[at].stage {
        ApiStage::TessControl | ApiStage::TessEval => true,
        ApiStage::Geometry => at == 1,
        _ => false,
    }
}

/// The ids of a stage's invocations.
pub fn ids(chain: &[Stage], at: usize) -> Vec<u32> {
    match chain[at].stage {
        ApiStage::Vertex | ApiStage::TessControl => (0..VERTICES).collect(),
        ApiStage::TessEval => (0..VERTICES / 2).collect(),
        ApiStage::Geometry if at == 1 => (0..VERTICES).step_by(2).collect(),
        _ if chain[at - 1].stage == ApiStage::Geometry => {
            ids(chain, at - 1).into_iter().flat_map(|id| [2 * id, 2 * id + 1]).collect()
        }
        _ => ids(chain, at - 1),
    }
}

/// What a read gives an invocation.
pub fn value_read(chain: &[Stage], at: usize, read: Read, id: u32) -> u32 {
    let vertex = if has_two_input_vertices(chain, at) { read.vertex } else { 0 };
    let producer_id = match chain[at].stage {
        ApiStage::TessControl => id / 2 * 2 + vertex,
        ApiStage::TessEval => 2 * id + vertex,
        _ => id + vertex,
    };
    let (producer, scalar) = (&chain[at - 1], chain[at - 1].outputs[read.scalar]);
    let invocation = if producer.stage == ApiStage::Geometry { producer_id / 2 } else { producer_id };
    match scalar.source {
        Source::Constant(number) => number,
        Source::Own(factor) => factor * if scalar.per_patch { producer_id / 2 } else { producer_id } % MODULUS,
        Source::Read(index) => (value_read(chain, at - 1, producer.reads[index], invocation) + 1) % MODULUS,
    }
}
