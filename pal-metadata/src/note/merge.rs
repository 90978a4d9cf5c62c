//! Combines two notes.

use std::collections::BTreeMap;

use super::{HardwareStage, Metadata, OtherKeys, Pipeline, Shader};

impl Metadata {
    /// Adds what `other` says, such as the note that came with the input, or another part's.
    ///
    /// Sizes, counts and limits come out large enough for both, and flags and register bits are those of either.
    /// Where both give a name, hash, list or unknown key, ours stands.
    pub fn merge(&mut self, other: &Self) {
        self.pipeline.merge(&other.pipeline);
        fill_keys(&mut self.other, &other.other);
    }
}

impl Pipeline {
    fn merge(&mut self, other: &Self) {
        fill(&mut self.api, &other.api);
        fill(&mut self.name, &other.name);
        fill(&mut self.kind, &other.kind);
        fill(&mut self.internal_pipeline_hash, &other.internal_pipeline_hash);
        fill(&mut self.cache_info, &other.cache_info);
        self.es_gs_lds_size = self.es_gs_lds_size.max(other.es_gs_lds_size);
        self.spill_threshold = self.spill_threshold.min(other.spill_threshold);
        self.user_data_limit = self.user_data_limit.max(other.user_data_limit);
        self.uses_viewport_array_index |= other.uses_viewport_array_index;
        self.registers.merge(&other.registers);
        merge_each(&mut self.hardware_stages, &other.hardware_stages, HardwareStage::merge);
        merge_each(&mut self.shaders, &other.shaders, Shader::merge);
        fill(&mut self.vertex_inputs, &other.vertex_inputs);
        fill(&mut self.color_exports, &other.color_exports);
        fill(&mut self.fragment_inputs, &other.fragment_inputs);
        fill(&mut self.fragment_built_in_inputs, &other.fragment_built_in_inputs);
        fill_keys(&mut self.other, &other.other);
    }
}

impl HardwareStage {
    fn merge(&mut self, other: &Self) {
        fill(&mut self.entry_point, &other.entry_point);
        self.lds_size = self.lds_size.max(other.lds_size);
        self.scratch_memory_size = self.scratch_memory_size.max(other.scratch_memory_size);
        self.sgpr_count = self.sgpr_count.max(other.sgpr_count);
        self.vgpr_count = self.vgpr_count.max(other.vgpr_count);
        self.uses_uavs |= other.uses_uavs;
        self.writes_uavs |= other.writes_uavs;
        self.writes_depth |= other.writes_depth;
        self.sgpr_limit = self.sgpr_limit.max(other.sgpr_limit);
        self.vgpr_limit = self.vgpr_limit.max(other.vgpr_limit);
        fill_keys(&mut self.other, &other.other);
    }
}

impl Shader {
    fn merge(&mut self, other: &Self) {
        fill(&mut self.api_shader_hash, &other.api_shader_hash);
        if self.hardware_mapping.is_empty() {
            self.hardware_mapping.clone_from(&other.hardware_mapping);
        }
        fill_keys(&mut self.other, &other.other);
    }
}

fn fill<T: Clone>(ours: &mut Option<T>, theirs: &Option<T>) {
    if ours.is_none() {
        ours.clone_from(theirs);
    }
}

fn fill_keys(ours: &mut OtherKeys, theirs: &OtherKeys) {
    merge_each(ours, theirs, |_, _| ());
}

fn merge_each<K: Ord + Clone, V: Clone>(ours: &mut BTreeMap<K, V>, theirs: &BTreeMap<K, V>, merge: fn(&mut V, &V)) {
    for (key, value) in theirs {
        ours.entry(key.clone()).and_modify(|ours| merge(ours, value)).or_insert_with(|| value.clone());
    }
}
