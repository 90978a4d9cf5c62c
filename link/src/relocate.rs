//! Fills in what the layout and the state decide: words in the code, and the user data mapping.

use lgc::ir::{Binding, NodeFact, Symbol};
use lgc::state::{DescriptorKind, Node, PipelineState};
use lgc::{Dwords, Error, HwStage, Result};
use lgc9_patch::part::{PatchGroup, linked, primitive_vertices, vertex_rotation};
use pal_metadata::{Data, Pipeline, PipelineElf, Relocation, RelocationKind, UserDataMapping};

use crate::Part;
use crate::layout::{DeferredLayout, Place, RootMoves};
use crate::part::name_of;

/// For the stages of one part, which `elf` has among the others.
pub(crate) fn run(elf: &mut PipelineElf, part: &Part, state: &PipelineState, patches: PatchGroup) -> Result<()> {
    let (layout, moves) = (DeferredLayout { state, part }, RootMoves::new(&part.record, state)?);
    for &stage in part.pipeline().hardware_stages.keys() {
        let Some(index) = elf.entry_point(stage) else { continue };
        let function = &mut elf.functions[index];
        let mut resolver = Resolver { layout, moves: &moves, patches, pipeline: &mut elf.metadata.pipeline };
        for (relocation, symbol) in part.relocations(stage) {
            match resolver.resolve(symbol.clone()?)? {
                Resolved::Number(value) => {
                    relocation.apply(&mut function.code, value.into(), 0).map_err(Error::invalid)?;
                }
                Resolved::AddressOf(words) => {
                    let symbol = pal_metadata::Symbol::Data(add_data(&mut elf.data, name_of(relocation), words));
                    function.relocations.push(Relocation {
                        kind: RelocationKind::Abs32Lo,
                        symbol,
                        offset: relocation.offset,
                    });
                }
            }
        }
        resolver.map_user_data(stage)?;
    }
    Ok(())
}

/// Gives its index. The loader places it, so the loader finishes the relocation.
fn add_data(data: &mut Vec<Data>, name: &str, words: &[u32]) -> usize {
    const DESCRIPTOR_ALIGNMENT_BYTES: usize = 16;
    if let Some(index) = data.iter().position(|known| known.name == name) {
        return index;
    }
    let bytes = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    data.push(Data { name: name.into(), bytes, alignment: DESCRIPTOR_ALIGNMENT_BYTES });
    data.len() - 1
}

enum Resolved<'a> {
    Number(u32),
    AddressOf(&'a [u32]),
}

struct Resolver<'a> {
    layout: DeferredLayout<'a>,
    moves: &'a RootMoves<'a>,
    patches: PatchGroup,
    pipeline: &'a mut Pipeline,
}

impl<'a> Resolver<'a> {
    fn resolve(&mut self, symbol: Symbol) -> Result<Resolved<'a>> {
        let (layout, state) = (self.layout, self.layout.state);
        Ok(Resolved::Number(match symbol {
            Symbol::DescriptorOffset(kind, at) => match layout.place(kind, at)? {
                Place::Node(found) => found.offset_of(kind).bytes().0,
                Place::Constants { .. } => 0,
            },
            Symbol::Node(fact, kind, at) => return self.node_fact(fact, kind, at),
            Symbol::UsesSpillTable(at) => return self.node_fact(NodeFact::IsInRoot, DescriptorKind::Buffer, at),
            Symbol::DescriptorStride(at) => layout.common_stride(at)?.bytes().0,
            // A set whose descriptors are all in user data has no table, and the pointer to it is not used.
            Symbol::TableOffset { set } => layout.table(set).map_or(0, |table| self.spill(table)),
            Symbol::PushConstantsOffset => self.spill(layout.push_constants()?),
            Symbol::RootOffset(entry) => match self.moves.find(entry) {
                Some((node, within)) => self.spill(node).wrapping_add(within.bytes().0),
                None => entry.bytes().0,
            },
            Symbol::ShadowTable => state.options.shadow_descriptor_table.unwrap_or(0),
            Symbol::ShadowTableEnabled => state.options.shadow_descriptor_table.is_some().into(),
            Symbol::DeviceIndex => state.device_index,
            Symbol::SampleCount => state.rasterizer.samples,
            Symbol::SamplePatternIndex => state.rasterizer.sample_pattern_index,
            Symbol::SampleShading => state.rasterizer.per_sample_shading.into(),
            Symbol::PatchControlPoints => self.patches.input_vertices,
            Symbol::ReadBackStart => self.patches.read_back_start.bytes().0,
            Symbol::PrimitiveVertices => primitive_vertices(linked::rasterized_topology(self.pipeline, state)),
            Symbol::EvenRotation | Symbol::OddRotation => {
                let topology = linked::rasterized_topology(self.pipeline, state);
                let [even, odd] = vertex_rotation(topology, state.rasterizer.provoking_vertex);
                if symbol == Symbol::EvenRotation { even } else { odd }
            }
        }))
    }

    fn node_fact(&mut self, fact: NodeFact, kind: DescriptorKind, at: Binding) -> Result<Resolved<'a>> {
        use DescriptorKind::{CompactBuffer, InlineBuffer};
        Ok(Resolved::Number(match (fact, self.layout.place(kind, at)?) {
            (NodeFact::Constants, Place::Constants { words, .. }) => return Ok(Resolved::AddressOf(words)),
            (NodeFact::Stride, Place::Constants { stride, .. }) => stride.bytes().0,
            (NodeFact::Stride, Place::Node(found)) => found.descriptor.stride.bytes().0,
            (NodeFact::IsInRoot, Place::Node(found)) if found.table.is_none() => {
                self.spill(found.node);
                1
            }
            (NodeFact::IsBare, Place::Node(found)) => {
                matches!(found.descriptor.kind, CompactBuffer | InlineBuffer).into()
            }
            (NodeFact::IsInline, Place::Node(found)) => (found.descriptor.kind == InlineBuffer).into(),
            _ => 0,
        }))
    }

    /// Has PAL keep a root node in the spill table, and gives its offset there in bytes.
    fn spill(&mut self, node: &Node) -> u32 {
        self.pipeline.spill_threshold = self.pipeline.spill_threshold.min(node.offset.0);
        self.pipeline.user_data_limit = self.pipeline.user_data_limit.max((node.offset + node.size).0);
        node.offset.bytes().0
    }

    fn map_user_data(&mut self, stage: HwStage) -> Result<()> {
        for index in 0..self.pipeline.registers.user_sgpr_count(stage) {
            let entry = match self.pipeline.registers.user_data(stage, index) {
                Some(UserDataMapping::DescriptorSet(set)) => {
                    self.layout.table(set.into()).map_or(Dwords(0), |table| table.offset)
                }
                Some(UserDataMapping::PushConstant(dword)) => {
                    let (node, dword) = (self.layout.push_constants()?, Dwords(dword.into()));
                    if dword >= node.size {
                        return Err(Error::cannot_link("a part reads past the end of the push constants"));
                    }
                    node.offset + dword
                }
                Some(UserDataMapping::Entry(own)) => match self.moves.find(Dwords(own)) {
                    Some((node, within)) => node.offset + within,
                    None => continue,
                },
                _ => continue,
            };
            if entry.0 >= UserDataMapping::MAPPABLE_ENTRIES {
                return Err(Error::cannot_link(format_args!(
                    "a part wants root entry {} in an SGPR, where PAL cannot put it",
                    entry.0
                )));
            }
            self.pipeline.registers.set_user_data(stage, index, UserDataMapping::Entry(entry.0));
            self.pipeline.user_data_limit = self.pipeline.user_data_limit.max(entry.0 + 1);
        }
        Ok(())
    }
}
