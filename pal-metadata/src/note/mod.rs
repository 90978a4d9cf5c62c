//! The msgpack note that tells PAL how to run a pipeline.

mod merge;
mod yaml;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
pub use yaml::FieldComments;

use crate::{ApiStage, Error, HwStage, Registers, Result, Value};

/// The keys of a map that have no field of their own. They are written back as they were read.
pub type OtherKeys = BTreeMap<String, Value>;

/// The low half, then the high half.
pub type Hash128 = [u64; 2];

/// Real notes nest 6 deep.
const MAX_NESTING: usize = 32;

const USUAL_NOTE_BYTES: usize = 1024;

/// The version of PAL's metadata that these types describe.
const VERSION: [u32; 2] = [2, 3];

/// The whole note.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Metadata {
    #[serde(rename = "amdpal.pipelines", with = "only_element")]
    pub pipeline: Pipeline,
    #[serde(rename = "amdpal.version")]
    pub version: [u32; 2],
    #[serde(flatten)]
    pub other: OtherKeys,
}

impl Default for Metadata {
    fn default() -> Self {
        Self { pipeline: Pipeline::default(), version: VERSION, other: OtherKeys::new() }
    }
}

impl Metadata {
    pub fn from_msgpack(bytes: &[u8]) -> Result<Self> {
        let mut deserializer = rmp_serde::Deserializer::from_read_ref(bytes);
        deserializer.set_max_depth(MAX_NESTING);
        Self::deserialize(&mut deserializer).map_err(malformed)
    }

    /// Equal values give equal bytes.
    pub fn to_msgpack(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(USUAL_NOTE_BYTES);
        rmp_serde::encode::write_named(&mut bytes, self).map_err(malformed)?;
        Ok(bytes)
    }
}

fn malformed(cause: impl ToString) -> Error {
    Error::Metadata(cause.to_string())
}

/// The stages that a pipeline has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PipelineType {
    VsPs,
    Gs,
    Cs,
    Tess,
    GsTess,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pipeline {
    #[serde(rename = ".api", skip_serializing_if = "Option::is_none")]
    pub api: Option<String>,
    /// Unlinked only: what the pixel shader returns for a colour export shader to export.
    #[serde(rename = ".colorExports", skip_serializing_if = "Option::is_none")]
    pub color_exports: Option<Vec<ColorExport>>,
    /// In bytes.
    #[serde(rename = ".es_gs_lds_size", skip_serializing_if = "Option::is_none")]
    pub es_gs_lds_size: Option<u32>,
    /// Part pipelines only: pairs of a built-in that the pixel shader reads and its parameter.
    #[serde(rename = ".fragBuiltInInputs", skip_serializing_if = "Option::is_none")]
    pub fragment_built_in_inputs: Option<Vec<u32>>,
    /// Part pipelines only: pairs of an input's place in the shader and its place after packing.
    #[serde(rename = ".fragInputs", skip_serializing_if = "Option::is_none")]
    pub fragment_inputs: Option<Vec<u32>>,
    #[serde(rename = ".hardware_stages", skip_serializing_if = "BTreeMap::is_empty")]
    pub hardware_stages: BTreeMap<HwStage, HardwareStage>,
    #[serde(rename = ".internal_pipeline_hash", skip_serializing_if = "Option::is_none")]
    pub internal_pipeline_hash: Option<Hash128>,
    /// Parts only.
    #[serde(rename = ".lgc9_part", skip_serializing_if = "Option::is_none")]
    pub part: Option<PartInfo>,
    #[serde(rename = ".name", skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(rename = ".registers")]
    pub registers: Registers,
    #[serde(rename = ".shaders", skip_serializing_if = "BTreeMap::is_empty")]
    pub shaders: BTreeMap<ApiStage, Shader>,
    /// The first dword of the root table that is read from the spill table, or [`Self::NO_SPILL`].
    #[serde(rename = ".spill_threshold")]
    pub spill_threshold: u32,
    #[serde(rename = ".type", skip_serializing_if = "Option::is_none")]
    pub kind: Option<PipelineType>,
    /// One past the last dword of the root table that is read.
    #[serde(rename = ".user_data_limit")]
    pub user_data_limit: u32,
    #[serde(rename = ".uses_viewport_array_index", skip_serializing_if = "is_false")]
    pub uses_viewport_array_index: bool,
    /// Unlinked only: what a fetch shader must load for a `_fetchless` entry point.
    #[serde(rename = ".vertexInputs", skip_serializing_if = "Option::is_none")]
    pub vertex_inputs: Option<Vec<VertexInput>>,
    #[serde(rename = ".xgl_cache_info", skip_serializing_if = "Option::is_none")]
    pub cache_info: Option<CacheInfo>,
    #[serde(flatten)]
    pub other: OtherKeys,
}

impl Pipeline {
    pub const NO_SPILL: u32 = u32::MAX;

    /// The stage's entry, which is added if it is absent.
    pub fn stage_mut(&mut self, stage: HwStage) -> &mut HardwareStage {
        self.hardware_stages.entry(stage).or_default()
    }

    /// Keeps a value among the [`other`](Self::other) keys.
    pub fn set_other(&mut self, key: &str, value: &impl Serialize) -> Result<()> {
        let bytes = rmp_serde::to_vec_named(value).map_err(malformed)?;
        self.other.insert(key.into(), rmpv::decode::read_value(&mut bytes.as_slice()).map_err(malformed)?);
        Ok(())
    }

    /// Removes such a value, if it is there.
    pub fn take_other<T: serde::de::DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>> {
        self.other.remove(key).map(rmpv::ext::from_value).transpose().map_err(malformed)
    }
}

impl Default for Pipeline {
    fn default() -> Self {
        Self {
            api: None,
            color_exports: None,
            es_gs_lds_size: None,
            fragment_built_in_inputs: None,
            fragment_inputs: None,
            hardware_stages: BTreeMap::new(),
            internal_pipeline_hash: None,
            part: None,
            name: None,
            registers: Registers::default(),
            shaders: BTreeMap::new(),
            spill_threshold: Self::NO_SPILL,
            kind: None,
            user_data_limit: 0,
            uses_viewport_array_index: false,
            vertex_inputs: None,
            cache_info: None,
            other: OtherKeys::new(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct HardwareStage {
    #[serde(rename = ".entry_point", skip_serializing_if = "Option::is_none")]
    pub entry_point: Option<String>,
    /// In bytes, for each group.
    #[serde(rename = ".lds_size", skip_serializing_if = "Option::is_none")]
    pub lds_size: Option<u32>,
    /// In bytes, for each thread.
    #[serde(rename = ".scratch_memory_size")]
    pub scratch_memory_size: u32,
    #[serde(rename = ".sgpr_count")]
    pub sgpr_count: u32,
    #[serde(rename = ".sgpr_limit", skip_serializing_if = "Option::is_none")]
    pub sgpr_limit: Option<u32>,
    #[serde(rename = ".uses_uavs", skip_serializing_if = "is_false")]
    pub uses_uavs: bool,
    #[serde(rename = ".vgpr_count")]
    pub vgpr_count: u32,
    #[serde(rename = ".vgpr_limit", skip_serializing_if = "Option::is_none")]
    pub vgpr_limit: Option<u32>,
    #[serde(rename = ".writes_depth", skip_serializing_if = "is_false")]
    pub writes_depth: bool,
    #[serde(rename = ".writes_uavs", skip_serializing_if = "is_false")]
    pub writes_uavs: bool,
    #[serde(flatten)]
    pub other: OtherKeys,
}

/// One of the application's shaders.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Shader {
    #[serde(rename = ".api_shader_hash", skip_serializing_if = "Option::is_none")]
    pub api_shader_hash: Option<Hash128>,
    #[serde(rename = ".hardware_mapping")]
    pub hardware_mapping: Vec<HwStage>,
    #[serde(flatten)]
    pub other: OtherKeys,
}

/// What lgc9's linker needs to know of a part, beyond the keys that LLPC has too.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct PartInfo {
    #[serde(rename = ".version")]
    pub version: u32,
    /// The SGPRs that the first stage starts with, which a fetch shader must leave alone.
    #[serde(rename = ".entry_sgprs")]
    pub entry_sgprs: u8,
    /// The components of `.vertexInputs`, counted from 0, that need no value.
    #[serde(rename = ".unread_inputs", skip_serializing_if = "Vec::is_empty")]
    pub unread_inputs: Vec<u8>,
    /// A bit for each location that is exported as the parameter of the same number.
    #[serde(rename = ".locations")]
    pub locations: u32,
    /// The parameter of each built-in that is exported.
    #[serde(rename = ".built_in_parameters", skip_serializing_if = "BTreeMap::is_empty")]
    pub built_in_parameters: BTreeMap<u32, u8>,
    /// The state that the code relies on, by name.
    #[serde(rename = ".assumptions", skip_serializing_if = "BTreeMap::is_empty")]
    pub assumptions: BTreeMap<String, u32>,
}

/// The key under which the Vulkan driver caches the pipeline.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CacheInfo {
    #[serde(rename = ".128_bit_cache_hash")]
    pub hash: Hash128,
    #[serde(rename = ".llpc_version")]
    pub llpc_version: String,
    #[serde(flatten)]
    pub other: OtherKeys,
}

/// A struct that the note holds as an array of its fields.
macro_rules! array_struct {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty,)* }) => {
        $(#[$doc])*
        // The derived reader takes an array as well as a map.
        #[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
        pub struct $name {
            $($(#[$field_doc])* pub $field: $type,)*
        }

        impl Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                ($(&self.$field,)*).serialize(serializer)
            }
        }
    };
}

array_struct! {
    /// A value that a fetch shader loads.
    VertexInput {
        location: u32,
        component: u32,
        /// As LLVM mangles it, such as `v4f32`.
        type_name: String,
    }
}

array_struct! {
    /// A value that a colour export shader exports.
    ColorExport {
        hardware_target: u32,
        location: u32,
        is_signed: bool,
        /// As LLVM mangles it, such as `v4f32`.
        type_name: String,
    }
}

fn is_false(flag: &bool) -> bool {
    !flag
}

/// The format has room for a list of pipelines, but PAL loads exactly one.
mod only_element {
    use super::*;

    pub fn serialize<S: serde::Serializer>(pipeline: &Pipeline, serializer: S) -> Result<S::Ok, S::Error> {
        [pipeline].serialize(serializer)
    }

    pub fn deserialize<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Pipeline, D::Error> {
        <[Pipeline; 1]>::deserialize(deserializer).map(|[pipeline]| pipeline)
    }
}
