//! Goes up the pipeline, removing each output that nothing reads with the code that fed it. That in turn frees inputs,
//! so outputs of the stage before.

use std::collections::BTreeSet;

use lgc::ApiStage;
use lgc::ir::{BuiltIn, Shader, Slot, Value};
use lgc::state::PipelineState;

use super::{Key, Keys, Links, Removal, Source, outputs, read_backs, reads, writes_undef};
use crate::part::{pairs, slot_code};
use crate::plan::factor_index;
use crate::stages::Stages;

pub(crate) fn strip(stages: &mut Stages, state: &PipelineState, links: &mut Links) {
    for stage in ApiStage::ALL.into_iter().rev() {
        let forwarded = std::mem::take(&mut links.removed[stage]);
        while let Some(shader) = stages.get(stage) {
            let demand = Demand::on(shader, stages, state);
            let mut dead: Vec<Value> = Vec::new();
            for access in outputs(shader) {
                if writes_undef(&shader.function, access.inst) {
                    dead.push(access.inst);
                } else if !access.keys().any(|key| demand.includes(key)) {
                    dead.push(access.inst);
                    let removal = |key| match forwarded.get(&key) {
                        // Equal to an output that is not read either.
                        Some(Removal::Forwarded(Source::SameAs(other))) if !demand.includes(*other) => Removal::Unread,
                        removal => removal.copied().unwrap_or(Removal::Unread),
                    };
                    links.removed[stage].extend(access.keys().map(|key| (key, removal(key))));
                }
            }
            if !dead.is_empty() {
                let fetched_before = fetched(stages, stage);
                stages.map_function(stage, |function| function.without(&dead));
                links.unfetched.extend(fetched_before.difference(&fetched(stages, stage)));
            }
            // Only a control shader reads its own outputs, so that removing some can free others.
            if dead.is_empty() || stage != ApiStage::TessControl {
                break;
            }
        }
    }
}

/// The inputs that a stage takes from vertex buffers.
fn fetched(stages: &Stages, stage: ApiStage) -> BTreeSet<Slot> {
    let shader = stages.get(stage).filter(|_| stage == ApiStage::Vertex);
    shader.map(|shader| reads(shader).map(|access| access.io.slot).collect()).unwrap_or_default()
}

/// The outputs of a stage that something reads.
struct Demand<'a> {
    stage: ApiStage,
    state: &'a PipelineState,
    feeds_rasterizer: bool,
    /// The next stage is compiled apart, and may read anything.
    is_open: bool,
    read: Keys,
    reads_position: bool,
}

impl<'a> Demand<'a> {
    fn on(shader: &Shader, stages: &Stages, state: &'a PipelineState) -> Self {
        let consumer = stages.consumer(shader.stage);
        let own = Some(shader).filter(|shader| shader.stage == ApiStage::TessControl);
        let read = Keys::of(consumer.into_iter().flat_map(reads).chain(own.into_iter().flat_map(read_backs)));
        let reads_position = read.0.iter().any(|key| key.is_position());
        let feeds_rasterizer = stages.feeds_rasterizer(shader.stage);
        Self { stage: shader.stage, state, feeds_rasterizer, is_open: consumer.is_none(), read, reads_position }
    }

    fn includes(&self, key: Key) -> bool {
        use BuiltIn::*;
        match key.slot {
            Slot::Generic(index) if self.stage == ApiStage::Fragment => {
                self.state.has_color_target(u32::from(index) / 4)
            }
            Slot::Xfb { .. } => self.feeds_rasterizer,
            // GFX9 shades every pixel, which is a rate that any request allows.
            Slot::BuiltIn(PrimitiveShadingRate, _) => false,
            Slot::BuiltIn(Layer, _) if self.state.input_assembly.multiview => false,
            Slot::BuiltIn(Position | PointSize | ClipDistance | CullDistance | Layer | ViewportIndex, _)
                if self.feeds_rasterizer =>
            {
                true
            }
            slot if factor_index(self.state.tessellation.primitive, slot).is_some() => true,
            slot if self.is_open && self.feeds_rasterizer && self.state.fragment_part_inputs.is_some() => {
                pairs(&self.state.fragment_part_inputs).iter().any(|&[code, _]| code == slot_code(slot))
            }
            // The position crosses memory whole or not at all.
            Slot::BuiltIn(Position, _) if self.reads_position && !key.per_patch => true,
            _ => self.is_open || self.read.contains(key),
        }
    }
}
