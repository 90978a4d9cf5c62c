//! Fills in what the layout and the state decide: words in the code, and the user data mapping.

use lgc::ir::{Binding, Symbol};
use lgc::state::{DescriptorKind, FoundDescriptor, Layout, Node, PipelineState};
use lgc::{Dwords, Error, HwStage, Result};
use pal_metadata::{Pipeline, PipelineElf, UserDataMapping};

pub(crate) fn run(elf: &mut PipelineElf, state: &PipelineState) -> Result<()> {
    let mut resolver = Resolver { state, pipeline: &mut elf.metadata.pipeline };
    for function in &mut elf.functions {
        for relocation in std::mem::take(&mut function.relocations) {
            let pal_metadata::Symbol::External(name) = &relocation.symbol else { continue };
            let value = resolver.value(name.parse()?)?;
            relocation.apply(&mut function.code, value.into(), 0).map_err(Error::invalid)?;
        }
    }
    HwStage::ALL.into_iter().try_for_each(|stage| resolver.map_user_data(stage))
}

struct Resolver<'a> {
    state: &'a PipelineState,
    pipeline: &'a mut Pipeline,
}

impl<'a> Resolver<'a> {
    fn value(&mut self, symbol: Symbol) -> Result<u32> {
        let state = self.state;
        Ok(match symbol {
            Symbol::DescriptorOffset(kind, at) => self.descriptor(kind, at)?.offset_of(kind).bytes().0,
            Symbol::DescriptorStride(at) => self.stride(at)?.bytes().0,
            Symbol::UsesSpillTable(at) => {
                let found = self.descriptor(DescriptorKind::Buffer, at)?;
                found.table.is_none().then(|| self.spill(found.node)).is_some().into()
            }
            // A set whose descriptors are all in user data has no table, and the pointer to it is not used.
            Symbol::TableOffset { set } => self.table(set).map_or(0, |table| self.spill(table)),
            Symbol::PushConstantsOffset => self.spill(self.push_constants()?),
            Symbol::ShadowTable => state.options.shadow_descriptor_table.unwrap_or(0),
            Symbol::ShadowTableEnabled => state.options.shadow_descriptor_table.is_some().into(),
            Symbol::DeviceIndex => state.device_index,
            Symbol::SampleCount => state.rasterizer.samples,
            Symbol::SamplePatternIndex => state.rasterizer.sample_pattern_index,
        })
    }

    /// A part reads four dwords or more from its set's table, or a buffer's four from the spill table.
    fn descriptor(&self, kind: DescriptorKind, at: Binding) -> Result<FoundDescriptor<'a>> {
        let refuse = |what: &str| Err(Error::cannot_link(format_args!("the descriptor at {at} is {what}")));
        let Some(found) = self.state.resolve_descriptor(kind, at.set, at.binding)? else {
            return refuse("not in the layout");
        };
        let has_constant_samplers =
            !(found.descriptor.immutable_samplers.is_empty() && found.descriptor.ycbcr_samplers.is_empty());
        match (found.descriptor.kind, found.table) {
            (DescriptorKind::CompactBuffer, _) => refuse("compact"),
            (DescriptorKind::InlineBuffer, _) => refuse("an inline buffer"),
            _ if kind == DescriptorKind::Sampler && has_constant_samplers => refuse("an immutable sampler"),
            (_, None) if kind != DescriptorKind::Buffer => refuse("in user data, and not a buffer"),
            (_, Some(table)) if self.table(at.set).is_none_or(|first| first.offset != table.offset) => {
                refuse("not in the first table of its set")
            }
            _ => Ok(found),
        }
    }

    /// The symbol does not say which of a binding's nodes it means, so they must agree.
    fn stride(&self, at: Binding) -> Result<Dwords> {
        let all = self.state.layout.iter().flat_map(Layout::descriptors).map(|found| found.descriptor);
        let mut strides = all.filter(|node| (node.set, node.binding) == (at.set, at.binding)).map(|node| node.stride);
        // A missing binding is reported for its offset, which knows the kind.
        let first = strides.next().unwrap_or_default();
        if strides.any(|stride| stride != first) {
            return Err(Error::cannot_link(format_args!("the descriptors at {at} have several strides")));
        }
        Ok(first)
    }

    fn table(&self, set: u32) -> Option<&'a Node> {
        self.state.layout.as_ref()?.table_of_set(set)
    }

    fn push_constants(&self) -> Result<&'a Node> {
        let node = self.state.layout.as_ref().and_then(Layout::push_constants);
        node.ok_or_else(|| Error::invalid("a part reads push constants, but the layout has none"))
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
                    self.table(set.into()).map_or(Dwords(0), |table| table.offset)
                }
                Some(UserDataMapping::PushConstant(dword)) => {
                    let (node, dword) = (self.push_constants()?, Dwords(dword.into()));
                    if dword >= node.size {
                        return Err(Error::cannot_link("a part reads past the end of the push constants"));
                    }
                    node.offset + dword
                }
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
