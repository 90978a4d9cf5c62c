//! Makes up the state that bare shaders lack, as `amdllpc -auto-layout-desc` does.

use std::collections::BTreeMap;
use std::fmt;

use indexmap::IndexMap;
use lgc::ir::{Binding, Type, VaryingName};
use lgc::state::{
    ColorTarget, DataFormat, Descriptor, DescriptorKind, InputPrimitive, Layout, MAX_COLOR_TARGETS, Node, NodeKind,
    NumFormat, PipelineState, Topology, VertexInput, VkFormat,
};
use lgc::{ApiStage, Bytes, Dwords, Error, Result};
use lgc9_spirv::InterfaceScalar;
use serde::Serialize;

use super::matching::{Stage, name_of};

/// The descriptors that an array of unknown length gets room for.
const UNSIZED_ARRAY_LENGTH: u32 = 1024;
/// Room for 64 buffers.
const VERTEX_BUFFER_TABLE_SIZE: Dwords = Dwords(256);
const PATCH_CONTROL_POINTS: u32 = 3;

/// The state that was inferred. A part that was given, or that the pipeline does not need, is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Inferred {
    user_data: Vec<Entry>,
    vertex_inputs: Vec<Attachment>,
    color_targets: Vec<Attachment>,
}

/// A node of the layout.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
struct Entry {
    offset_dwords: u32,
    size_dwords: u32,
    kind: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    set: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    binding: Option<u32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    table: Vec<Entry>,
}

/// A vertex input, whose buffer has its location's number, or a colour target.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
struct Attachment {
    location: u32,
    format: String,
    name: Option<String>,
}

/// Fills in what `state` lacks, and describes that in `inferred`.
pub(super) fn complete(
    state: &mut PipelineState,
    stages: &[Stage<'_>],
    infers_topology: bool,
    mut inferred: Option<&mut Inferred>,
) -> Result<()> {
    let find = |stage| stages.iter().find(|(shader, _)| shader.stage == stage);
    if infers_topology {
        infer_topology(state, &|stage| find(stage).is_some());
    }
    if let (None, Some((shader, interface))) = (&state.vertex_inputs, find(ApiStage::Vertex)) {
        let locations = locations(&interface.inputs);
        if let Some(inferred) = &mut inferred {
            inferred.vertex_inputs = locations.iter().map(|location| location.describe(&shader.input_names)).collect();
        }
        state.vertex_inputs = Some(locations.iter().map(Location::vertex_input).collect());
    }
    if let (None, Some((shader, interface))) = (&state.color_targets, find(ApiStage::Fragment)) {
        let locations = locations(&interface.outputs);
        if let Some(inferred) = &mut inferred {
            inferred.color_targets = locations.iter().map(|location| location.describe(&shader.output_names)).collect();
        }
        state.color_targets = Some(color_targets(&locations)?);
    }
    let is_inferred = state.layout.is_none();
    let layout = state.layout.get_or_insert_default();
    let given = layout.nodes.len();
    if is_inferred {
        descriptor_tables(stages).into_iter().for_each(|table| append(&mut layout.nodes, Dwords(1), table));
    }
    let fetches = state.vertex_inputs.as_ref().is_some_and(|inputs| !inputs.is_empty());
    if fetches && layout.vertex_buffer_table().is_none() {
        append(&mut layout.nodes, Dwords(1), NodeKind::VertexBufferTable { table_size: VERTEX_BUFFER_TABLE_SIZE });
    }
    if is_inferred {
        complete_layout(layout, stages);
    }
    if let Some(inferred) = &mut inferred {
        inferred.user_data = layout.nodes[given..].iter().map(Entry::new).collect();
    }
    Ok(())
}

fn infer_topology(state: &mut PipelineState, has: &dyn Fn(ApiStage) -> bool) {
    let assembly = &mut state.input_assembly;
    assembly.topology = match state.geometry.input {
        _ if has(ApiStage::TessControl) || has(ApiStage::TessEval) => {
            assembly.patch_control_points = PATCH_CONTROL_POINTS;
            Topology::PatchList
        }
        _ if !has(ApiStage::Geometry) => Topology::TriangleList,
        InputPrimitive::Points => Topology::PointList,
        InputPrimitive::Lines | InputPrimitive::LinesAdjacency => Topology::LineList,
        InputPrimitive::Triangles => Topology::TriangleList,
        InputPrimitive::TrianglesAdjacency => Topology::TriangleListAdjacency,
    };
}

fn append(nodes: &mut Vec<Node>, size: Dwords, kind: NodeKind) {
    let offset = nodes.iter().map(|node| node.offset + node.size).max().unwrap_or_default();
    nodes.push(Node { offset, size, kind });
}

/// A table for each set, with its bindings in the order of their declarations.
fn descriptor_tables(stages: &[Stage<'_>]) -> Vec<NodeKind> {
    use DescriptorKind::{CombinedTexture, Resource, Sampler};
    // HLSL numbers buffers, textures and samplers apart, so one binding may hold several kinds.
    let mut bindings: IndexMap<(Binding, DescriptorKind), (DescriptorKind, u32)> = IndexMap::new();
    for resource in stages.iter().flat_map(|(_, interface)| &interface.resources) {
        let family = if matches!(resource.kind, Resource | Sampler) { CombinedTexture } else { resource.kind };
        let (kind, count) = bindings.entry((resource.binding, family)).or_insert((resource.kind, 0));
        *kind = if *kind == resource.kind { *kind } else { family };
        *count = resource.count.unwrap_or(UNSIZED_ARRAY_LENGTH).max(*count);
    }
    let mut sets: BTreeMap<u32, Vec<Node>> = BTreeMap::new();
    for ((Binding { set, binding }, _), (kind, count)) in bindings {
        let table = sets.entry(set).or_default();
        let offset = table.last().map_or(Dwords(0), |last| last.offset + last.size);
        table.push(Node {
            offset,
            size: kind.size() * count,
            kind: NodeKind::Descriptor(Descriptor::new(kind, set, binding)),
        });
    }
    sets.into_values().map(NodeKind::Table).collect()
}

/// Adds the nodes that come last.
fn complete_layout(layout: &mut Layout, stages: &[Stage<'_>]) {
    if stages.iter().any(|(shader, _)| shader.xfb_buffers.iter().any(Option::is_some)) {
        append(
            &mut layout.nodes,
            Dwords(1),
            NodeKind::StreamOutTable { table_size: DescriptorKind::Buffer.size() * 4 },
        );
    }
    let push_constants = stages.iter().map(|(_, interface)| interface.push_constants).max().unwrap_or_default();
    if push_constants > Bytes(0) {
        append(&mut layout.nodes, push_constants.dwords(), NodeKind::PushConstants);
    }
}

/// One location of an interface.
struct Location {
    first: InterfaceScalar,
    /// Up to its last.
    dwords: u32,
}

fn locations(scalars: &[InterfaceScalar]) -> Vec<Location> {
    let mut locations = BTreeMap::new();
    for &scalar in scalars {
        let location = locations.entry(scalar.location).or_insert(Location { first: scalar, dwords: 0 });
        location.dwords = location.dwords.max(scalar.component + scalar.ty.bytes().dwords().0).min(4);
    }
    locations.into_values().collect()
}

impl Location {
    /// 64-bit values pass as pairs of integers.
    fn format(&self) -> (DataFormat, NumFormat) {
        use DataFormat::*;
        let numbers = match self.first.ty {
            Type::F16 | Type::F32 => NumFormat::Float,
            _ if self.first.signed => NumFormat::Sint,
            _ => NumFormat::Uint,
        };
        ([D32, D32_32, D32_32_32, D32_32_32_32][self.dwords as usize - 1], numbers)
    }

    fn vertex_input(&self) -> VertexInput {
        let (location, (data_format, num_format)) = (self.first.location, self.format());
        VertexInput {
            location,
            binding: location,
            stride: Bytes(16),
            data_format,
            num_format,
            ..VertexInput::default()
        }
    }

    fn describe(&self, names: &[VaryingName]) -> Attachment {
        let (data_format, num_format) = self.format();
        Attachment {
            location: self.first.location,
            format: VkFormat::of(data_format, num_format).map(|format| format.to_string()).unwrap_or_default(),
            name: name_of(&self.first, names).map(Into::into),
        }
    }
}

fn color_targets(locations: &[Location]) -> Result<Vec<ColorTarget>> {
    let mut targets = Vec::new();
    for location in locations {
        let (index, (data_format, num_format)) = (location.first.location as usize, location.format());
        if index >= MAX_COLOR_TARGETS {
            return Err(Error::limit(format_args!(
                "the fragment shader has an output at location {index}, but there are {MAX_COLOR_TARGETS} colour targets"
            )));
        }
        targets.resize(index, ColorTarget::default());
        targets.push(ColorTarget { data_format, num_format, ..ColorTarget::default() });
    }
    Ok(targets)
}

impl Entry {
    fn new(node: &Node) -> Self {
        let kind = match &node.kind {
            NodeKind::Descriptor(descriptor) => match descriptor.kind {
                DescriptorKind::Resource | DescriptorKind::Fmask => "image",
                DescriptorKind::Sampler => "sampler",
                DescriptorKind::CombinedTexture => "image and sampler",
                DescriptorKind::TexelBuffer => "texel buffer",
                DescriptorKind::Buffer | DescriptorKind::CompactBuffer | DescriptorKind::InlineBuffer => "buffer",
            },
            NodeKind::Table(_) => "descriptor table",
            NodeKind::PushConstants => "push constants",
            NodeKind::VertexBufferTable { .. } => "vertex buffer table",
            NodeKind::StreamOutTable { .. } => "stream-out table",
        };
        Self {
            offset_dwords: node.offset.0,
            size_dwords: node.size.0,
            kind: kind.into(),
            set: node.children().first().unwrap_or(node).descriptor().map(|descriptor| descriptor.set),
            binding: node.descriptor().map(|descriptor| descriptor.binding),
            table: node.children().iter().map(Self::new).collect(),
        }
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, indent: usize) -> fmt::Result {
        let Self { offset_dwords, size_dwords, kind, .. } = self;
        write!(f, "{:indent$}dword {offset_dwords}: {kind}", "")?;
        match (self.set, self.binding) {
            (_, Some(binding)) => writeln!(f, ", binding {binding}, {}", Dwords(*size_dwords))?,
            (Some(set), None) => writeln!(f, ", set {set}")?,
            (None, None) => writeln!(f, ", {}", Dwords(*size_dwords))?,
        }
        self.table.iter().try_for_each(|entry| entry.write(f, indent + 2))
    }
}

impl Inferred {
    /// Whether the files gave all the state that was needed.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl fmt::Display for Inferred {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.user_data.is_empty() {
            writeln!(f, "inferred user data:")?;
            self.user_data.iter().try_for_each(|entry| entry.write(f, 2))?;
        }
        for (title, attachments) in [("vertex inputs", &self.vertex_inputs), ("colour targets", &self.color_targets)] {
            if !attachments.is_empty() {
                writeln!(f, "inferred {title}:")?;
            }
            for Attachment { location, format, name } in attachments {
                let name = name.as_ref().map(|name| format!(" ({})", name.escape_debug())).unwrap_or_default();
                writeln!(f, "  location {location}: {format}{name}")?;
            }
        }
        Ok(())
    }
}
