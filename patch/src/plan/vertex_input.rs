//! Which components of which vertex attributes are fetched.

use std::collections::{BTreeMap, BTreeSet};

use lgc::ir::{Slot, Type};
use lgc::state::{InputRate, PipelineState, VertexInput};
use lgc::{ApiStage, Error, Result};

use crate::interface::reads;
use crate::stages::Stages;

/// What a fetch shader can pass on: every component of 48 attributes, which leaves registers to work with.
pub(crate) const MAX_DEFERRED_COMPONENTS: usize = 192;

/// An attribute that is read, with the type that each of its dwords is read as.
pub(crate) type FetchedAttribute = (VertexInput, [Option<Type>; 8]);

#[derive(Debug, Default)]
pub(crate) struct VertexInputs {
    pub attributes: Vec<FetchedAttribute>,
    /// Where a fetch shader does the work: what it leaves in each VGPR after the system's.
    pub deferred: Vec<(Slot, Type)>,
    /// Those of them that only complete a vector.
    pub unread: BTreeSet<Slot>,
}

impl VertexInputs {
    pub fn new(stages: &Stages, state: &PipelineState) -> Result<Self> {
        let mut read: BTreeMap<Slot, Type> = stages
            .get(ApiStage::Vertex)
            .into_iter()
            .flat_map(reads)
            .map(|access| (access.io.slot, access.ty))
            .collect();
        if !state.defers_vertex_fetch() {
            return Ok(Self::from_state(read, state));
        }
        let mut unread = BTreeSet::new();
        for &(first, width) in stages.get(ApiStage::Vertex).iter().flat_map(|shader| &shader.input_vectors) {
            let slots = (0..width.into()).map(|component| first.offset_by(component));
            let Some(&ty) = slots.clone().find_map(|slot| read.get(&slot)) else { continue };
            for slot in slots {
                read.entry(slot).or_insert_with(|| {
                    unread.insert(slot);
                    ty
                });
            }
        }
        if read.len() > MAX_DEFERRED_COMPONENTS {
            return Err(Error::limit(format_args!(
                "it reads {} input components; the limit is {MAX_DEFERRED_COMPONENTS}",
                read.len()
            )));
        }
        Ok(Self { attributes: Vec::new(), deferred: read.into_iter().collect(), unread })
    }

    /// Components at a location that has no attribute are left out.
    pub fn from_state(read: impl IntoIterator<Item = (Slot, Type)>, state: &PipelineState) -> Self {
        let mut attributes: BTreeMap<u32, FetchedAttribute> = BTreeMap::new();
        for (slot, ty) in read {
            let Slot::Generic(index) = slot else { continue };
            let location = u32::from(index / 4);
            // Three or four 64-bit channels run on into the next location.
            let is_long = |input: &&VertexInput| {
                input.data_format.widest_channel_bits() == 64 && input.data_format.channels() > 2
            };
            let before = || state.vertex_input(location.checked_sub(1)?).filter(is_long);
            if let Some(&input) = state.vertex_input(location).or_else(before) {
                let dword = usize::from(index) - 4 * input.location as usize;
                attributes.entry(input.location).or_insert((input, [None; 8])).1[dword] = Some(ty);
            }
        }
        Self { attributes: attributes.into_values().collect(), ..Self::default() }
    }

    /// Whether the stage, or its fetch shader, reads vertex buffers.
    pub fn fetches(&self) -> bool {
        !(self.attributes.is_empty() && self.deferred.is_empty())
    }

    pub fn needs_instance_id(&self) -> bool {
        !self.deferred.is_empty() || self.attributes.iter().any(|(input, _)| input.rate != InputRate::Vertex)
    }
}
