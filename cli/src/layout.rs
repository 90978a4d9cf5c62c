//! The compiler's description of user data, as the simulator's. The two share no types, so that neither binds the other.

use lgc::state::{DescriptorKind, Node, NodeKind, PipelineState};
use lgc9_sim::{self as sim, DescriptorType, PipelineLayout};

pub fn simulator_layout(state: &PipelineState) -> PipelineLayout {
    let nodes = state.root_nodes().iter().map(node).collect();
    PipelineLayout { nodes, shadow_table_high: state.options.shadow_descriptor_table }
}

fn node(from: &Node) -> sim::Node {
    let kind = match &from.kind {
        NodeKind::Descriptor(descriptor) => sim::NodeKind::Descriptor {
            ty: descriptor_type(descriptor.kind),
            set: descriptor.set,
            binding: descriptor.binding,
            stride_dwords: descriptor.stride.0,
        },
        NodeKind::Table(nodes) => sim::NodeKind::Table(nodes.iter().map(node).collect()),
        NodeKind::PushConstants => sim::NodeKind::PushConstants,
        NodeKind::VertexBufferTable { .. } => sim::NodeKind::VertexBufferTable,
        NodeKind::StreamOutTable { .. } => sim::NodeKind::StreamOutTable,
    };
    sim::Node { offset_dwords: from.offset.0, size_dwords: from.size.0, kind }
}

fn descriptor_type(kind: DescriptorKind) -> DescriptorType {
    match kind {
        DescriptorKind::Resource => DescriptorType::Resource,
        DescriptorKind::Sampler => DescriptorType::Sampler,
        DescriptorKind::CombinedTexture => DescriptorType::CombinedTexture,
        DescriptorKind::TexelBuffer => DescriptorType::TexelBuffer,
        DescriptorKind::Fmask => DescriptorType::Fmask,
        DescriptorKind::Buffer => DescriptorType::Buffer,
        DescriptorKind::CompactBuffer => DescriptorType::BufferCompact,
        DescriptorKind::InlineBuffer => DescriptorType::InlineBuffer,
    }
}
