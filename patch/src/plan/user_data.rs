//! Which user SGPR holds what, and what is left to the spill table.

use std::collections::BTreeSet;

use lgc::state::{NodeKind, PipelineState};
use lgc::{Dwords, HwStage};
use pal_metadata::UserDataMapping;
use smallvec::SmallVec;

use super::{RootRange, Usage};

/// PAL keeps the first two for its own tables, and wants the root table's entries together right after them.
const FIRST_ENTRY_SGPR: usize = 2;
/// The system SGPRs that come before user data in a merged stage.
const MERGED_SYSTEM_SGPRS: u8 = 8;

#[derive(Debug)]
pub(crate) struct UserData {
    /// The SGPR that holds the first.
    first_sgpr: u8,
    /// `None` is unused, or the second half of a pointer.
    pub registers: Vec<Option<UserDataMapping>>,
    /// The first entry that is read from the spill table.
    pub spill_threshold: Option<Dwords>,
    /// One past the last entry that is read.
    pub limit: Dwords,
}

impl UserData {
    pub fn new(stage: HwStage, usages: &[&Usage], special: &[UserDataMapping], state: &PipelineState) -> Self {
        let wanted: BTreeSet<RootRange> = usages.iter().flat_map(|usage| &usage.root_ranges).copied().collect();
        let addressed: Vec<RootRange> = usages.iter().flat_map(|usage| &usage.addressed).copied().collect();
        let mut tail = SmallVec::<[_; 8]>::new();
        for &mapping in special {
            tail.push(Some(mapping));
            tail.extend((mapping == UserDataMapping::Workgroup).then_some(None));
        }

        let room = stage.user_data_offsets().len() - FIRST_ENTRY_SGPR - tail.len();
        let (mut entries, mut spilled) = allocate(&wanted, room);
        if !(spilled.is_empty() && addressed.is_empty()) {
            (entries, spilled) = allocate(&wanted, room - 1);
            tail.push(Some(UserDataMapping::SpillTable));
        }
        let spill_threshold = spilled.iter().chain(&addressed).filter_map(|range| range.first_entry()).min();
        let ends = wanted.iter().filter_map(|range| Some(range.first_entry()? + range.size()));
        let limit = if spill_threshold.is_some() { root_table_size(state) } else { ends.max().unwrap_or_default() };

        let mut registers = Vec::with_capacity(FIRST_ENTRY_SGPR + entries.len() + tail.len());
        registers.push(Some(UserDataMapping::GlobalTable));
        // GFX9 hangs if a pixel shader's scratch offset comes in s2, as it would after one user SGPR.
        if stage == HwStage::Ps || !(entries.is_empty() && tail.is_empty()) {
            registers.resize(FIRST_ENTRY_SGPR, None);
            registers.extend(entries.into_iter().map(Some).chain(tail));
        }
        Self { first_sgpr: Self::first_sgpr(stage), registers, spill_threshold, limit }
    }

    pub fn first_sgpr(stage: HwStage) -> u8 {
        if matches!(stage, HwStage::Hs | HwStage::Gs) { MERGED_SYSTEM_SGPRS } else { 0 }
    }

    pub fn sgpr(&self, mapping: UserDataMapping) -> Option<u8> {
        self.registers.iter().position(|&held| held == Some(mapping)).map(|index| self.first_sgpr + index as u8)
    }

    /// The first SGPR after user data, where a stage that is not merged has its system values.
    pub fn end(&self) -> u8 {
        self.first_sgpr + self.registers.len() as u8
    }
}

/// Gives whole ranges SGPRs while there is room. It returns the SGPRs' contents and the ranges left over.
fn allocate(wanted: &BTreeSet<RootRange>, room: usize) -> (Vec<UserDataMapping>, Vec<RootRange>) {
    let (mut entries, mut spilled) = (Vec::new(), Vec::new());
    for &range in wanted {
        let mut missing: Option<SmallVec<[_; 8]>> = (0..range.size().0).map(|dword| range.mapping(dword)).collect();
        if let Some(mappings) = &mut missing {
            mappings.retain(|mapping| !entries.contains(mapping));
        }
        match missing {
            Some(missing) if entries.len() + missing.len() <= room => entries.extend(missing),
            _ => spilled.push(range),
        }
    }
    (entries, spilled)
}

/// Without the two table pointers that PAL manages itself.
fn root_table_size(state: &PipelineState) -> Dwords {
    let is_managed =
        |kind: &NodeKind| matches!(kind, NodeKind::VertexBufferTable { .. } | NodeKind::StreamOutTable { .. });
    let nodes = state.root_nodes().iter().filter(|node| !is_managed(&node.kind));
    nodes.map(|node| node.offset + node.size).max().unwrap_or_default()
}
