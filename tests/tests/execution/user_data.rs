//! Every place that a layout can put a descriptor or a push constant.

use lgc9::ApiStage::Compute;
use lgc9::Dwords;
use lgc9::state::{Descriptor, DescriptorKind, Layout, Node, NodeKind};
use lgc9_sim::Descriptor as Bound;
use lgc9_tests::{glsl, on_each_backend};

/// Lays nodes out one after another.
fn nodes(kinds: impl IntoIterator<Item = (NodeKind, u32)>) -> Vec<Node> {
    let mut end = 0;
    let place = |(kind, size)| {
        end += size;
        Node { offset: Dwords(end - size), size: Dwords(size), kind }
    };
    kinds.into_iter().map(place).collect()
}

fn descriptors(kind: DescriptorKind, set: u32, binding: u32, size: u32) -> (NodeKind, u32) {
    (NodeKind::Descriptor(Descriptor::new(kind, set, binding)), size)
}

#[test]
fn buffers_are_found_in_tables_in_the_root_and_in_the_spill_table() {
    let compute = "layout(binding = 0) buffer Results { uint results[]; };
        layout(binding = 1) uniform Element { uint value; } elements[5];
        layout(binding = 2) uniform Inline { uvec4 inlined; };
        void main() {
            uint chosen = elements[results[0]].value;
            for (int i = 0; i < 5; ++i) results[i + 1] = i;
            results[1] = elements[0].value; results[2] = elements[1].value; results[3] = elements[2].value;
            results[4] = elements[4].value; results[5] = inlined.z; results[6] = results.length(); results[0] = chosen;
        }";
    for kind in [DescriptorKind::Buffer, DescriptorKind::CompactBuffer] {
        let all = [
            descriptors(DescriptorKind::Buffer, 0, 0, 4),
            descriptors(kind, 0, 1, 5 * kind.size().0),
            descriptors(DescriptorKind::InlineBuffer, 0, 2, 4),
        ];
        for root in [nodes(all.clone()), nodes([(NodeKind::Table(nodes(all)), 1)])] {
            let mut pipeline = glsl(&[(Compute, compute)]);
            pipeline.state.layout = Some(Layout { nodes: root });
            on_each_backend(|gpu| {
                let results = gpu.bind_buffer(0, &[3, 0, 0, 0, 0, 0, 0]);
                for element in 0..5 {
                    let buffer = gpu.buffer(&[100 + element]);
                    gpu.bindings.bind(0, 1, element, Bound::Buffer(buffer));
                }
                gpu.bindings.bind(0, 2, 0, Bound::InlineData([6, 7, 8, 9].map(u32::to_le_bytes).concat()));
                gpu.dispatch(&gpu.compile(&pipeline), [1; 3]);
                assert_eq!(gpu.dwords(results), [103, 100, 101, 102, 104, 8, 7]);
            });
        }
    }
}

#[test]
fn more_tables_than_registers_spill() {
    const SETS: u32 = 20;
    let declare = |set| format!("layout(set = {set}, binding = 0) buffer Set{set} {{ uint value{set}; }};");
    let sum: String = (1..SETS).map(|set| format!("+ {set} * value{set}")).collect();
    let mut pipeline = glsl(&[(
        Compute,
        &format!("{} void main() {{ value0 = 0 {sum}; }}", (0..SETS).map(declare).collect::<String>()),
    )]);
    let table = |set| (NodeKind::Table(nodes([descriptors(DescriptorKind::Buffer, set, 0, 4)])), 1);
    pipeline.state.layout = Some(Layout { nodes: nodes((0..SETS).map(table)) });
    on_each_backend(|gpu| {
        let result = gpu.bind_buffer(0, &[0]);
        for set in 1..SETS {
            let buffer = gpu.buffer(&[set]);
            gpu.bindings.bind(set, 0, 0, Bound::Buffer(buffer));
        }
        gpu.dispatch(&gpu.compile(&pipeline), [1; 3]);
        assert_eq!(gpu.dwords(result), [(1..SETS).map(|set| set * set).sum::<u32>()]);
    });
}

#[test]
fn push_constants_of_every_size_are_read_directly_and_through_an_index() {
    let compute = "layout(binding = 0) buffer Results { uint results[]; };
        layout(push_constant, scalar) uniform Constants { uint8_t first; u8vec3 bytes; uint16_t lone; u16vec3 shorts; uint last; uint64_t wide; uint list[26]; };
        void main() {
            results[0] = list[results[0]]; results[1] = bytes.y; results[2] = shorts.x; results[3] = shorts.z;
            results[4] = uint(wide >> 32); results[5] = list[25];
        }";
    let pipeline = glsl(&[(Compute, compute)]);
    on_each_backend(|gpu| {
        let results = gpu.bind_buffer(0, &[2, 0, 0, 0, 0, 0]);
        gpu.bindings.push_constants = (0..128).collect();
        gpu.dispatch(&gpu.compile(&pipeline), [1; 3]);
        assert_eq!(gpu.dwords(results), [0x2322_2120, 2, 0x0706, 0x0b0a, 0x1716_1514, 0x7f7e_7d7c]);
    });
}

#[test]
fn a_null_buffer_is_empty() {
    let compute = "layout(binding = 0) buffer Results { uint results[]; }; layout(binding = 1) buffer Absent { uint header; uint rest[]; };
        void main() { results[0] = header; results[1] = rest.length(); }";
    let mut pipeline = glsl(&[(Compute, compute)]);
    pipeline.state.options.allow_null_descriptor = true;
    on_each_backend(|gpu| {
        let results = gpu.bind_buffer(0, &[1, 1]);
        gpu.bindings.bind(0, 1, 0, Bound::Null);
        gpu.dispatch(&gpu.compile(&pipeline), [1; 3]);
        assert_eq!(gpu.dwords(results), [0, 0]);
    });
}

#[test]
fn an_immutable_sampler_replaces_the_bound_one() {
    let compute = "layout(binding = 0) buffer Results { float results[]; }; layout(binding = 1) uniform sampler2D textures[2];
        void main() { results[0] = textureLod(textures[int(results[0])], vec2(1.25, 0.5), 0).x; results[1] = textureLod(textures[0], vec2(1.25, 0.5), 0).x; }";
    // All zeros repeats. The first dword's low bits are the mode for u, where 2 clamps to the edge.
    let combined = Descriptor {
        immutable_samplers: vec![[0; 4], [2, 0, 0, 0]],
        ..Descriptor::new(DescriptorKind::CombinedTexture, 0, 1)
    };
    let table = nodes([descriptors(DescriptorKind::Buffer, 0, 0, 4), (NodeKind::Descriptor(combined), 24)]);
    let mut pipeline = glsl(&[(Compute, compute)]);
    pipeline.state.layout = Some(Layout { nodes: nodes([(NodeKind::Table(table), 1)]) });
    on_each_backend(|gpu| {
        let (results, image) = (gpu.bind_buffer(0, &[1f32.to_bits(), 0]), gpu.image("R32_SFLOAT", 2, 1));
        gpu.device.bytes_mut(image.memory()).unwrap().copy_from_slice(&[5f32, 6.0].map(f32::to_le_bytes).concat());
        let border =
            lgc9_sim::Sampler { address_modes: [lgc9_sim::AddressMode::ClampToBorder; 3], ..Default::default() };
        (0..2).for_each(|element| {
            _ = gpu.bindings.bind(0, 1, element, Bound::CombinedImageSampler(image.view(), border))
        });
        gpu.dispatch(&gpu.compile(&pipeline), [1; 3]);
        assert_eq!(gpu.floats(results), [6.0, 5.0]);
    });
}
