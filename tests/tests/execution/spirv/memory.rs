//! Variables, layouts and pointers.

use lgc9::ApiStage;
use lgc9::source::SourcePipeline;
use lgc9_sim::{Draw, Topology};
use lgc9_tests::on_each_backend;

use super::{check_compute, compute_assembly, compute_glsl, glsl};

/// The lengths span selection among registers, private memory found by a first translation, and memory from the start.
#[test]
fn arrays_of_any_length_take_dynamic_indices() {
    for length in [3, 8, 40, 600] {
        let shader = compute_glsl(
            4,
            &format!(
                "struct Item {{ uint value; bool marked; }};
                void mark(inout Item item) {{ item.marked = true; }}
                void main() {{
                    Item items[{length}];
                    for (uint i = 0; i < {length}; ++i) items[i] = Item(i * lane, false);
                    mark(items[data[lane] % {length}]);
                    uint sum = 0;
                    for (uint i = 0; i < {length}; ++i) sum += items[i].marked ? items[i].value : 1;
                    data[lane] = sum;
                }}"
            ),
        );
        let picks = [1, 2, 37, 599];
        let expected: Vec<u32> = (0..).zip(picks).map(|(lane, pick)| pick % length * lane + length - 1).collect();
        check_compute(shader, &picks, &expected);
    }
}

#[test]
fn a_constant_table_needs_no_scratch_unless_it_is_changed() {
    let squares: Vec<String> = (0..40).map(|n| format!("{}u", n * n)).collect();
    for (change, expected) in [("", [9, 1521]), ("table[3] = lane + 7;", [7, 1521])] {
        let table = squares.join(", ");
        let shader = compute_glsl(
            2,
            &format!("void main() {{ uint table[] = {{ {table} }}; {change} data[lane] = table[data[lane]]; }}"),
        );
        on_each_backend(|gpu| {
            let stages = gpu.compile(&SourcePipeline::new(vec![shader.clone()])).binary.executables().unwrap();
            assert!(stages[0].scratch_bytes == 0 || !change.is_empty());
        });
        check_compute(shader, &[3, 39], &expected);
    }
}

#[test]
fn strides_and_row_major_matrices_leave_padding_alone() {
    let shader = glsl(
        ApiStage::Compute,
        "layout(binding = 0, std140, row_major) buffer Data { uint column; mat2x3 m; float padded[2]; };
        void main() {
            mat2x3 old = m;
            m[column] = old[0] * 10;
            padded = float[](old[1].z, m[column][column]);
        }",
    );
    let dwords = |floats: [f32; 20]| [1, 0, 0, 0].into_iter().chain(floats.map(f32::to_bits)).collect::<Vec<_>>();
    let pad = -1.0;
    let layout = |[a, b, c, d, e]: [f32; 5]| {
        dwords([1.0, a, pad, pad, 2.0, b, pad, pad, 3.0, c, pad, pad, d, pad, pad, pad, e, pad, pad, pad])
    };
    check_compute(shader, &layout([4.0, 5.0, 6.0, 0.0, 0.0]), &layout([10.0, 20.0, 30.0, 6.0, 20.0]));
}

#[test]
fn scalar_layout_packs_small_and_long_types() {
    let shader = glsl(
        ApiStage::Compute,
        "#extension GL_EXT_scalar_block_layout : require
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(binding = 0, scalar) buffer Data { u8vec3 a; uint8_t kept; uint16_t b; u16vec3 c; uint64_t d; uint rest[]; };
        void main() { a = a.zxy; c = u16vec3(b, c.zx); d += rest.length(); }",
    );
    let before = [0x4433_2211, 0x000a_0009, 0x000c_000b, 7, u32::MAX, 1, 0, 0, 0];
    check_compute(shader, &before, &[0x4422_1133, 0x0009_0009, 0x000a_000c, 7, 2, 2]);
}

#[test]
fn variable_pointers_are_selected_and_advanced() {
    let body = "%odd = OpIEqual %bool %x %u1
        %low = OpAccessChain %in_buffer %data %u0 %u2
        %high = OpAccessChain %in_buffer %data %u0 %u4
        %chosen = OpSelect %in_buffer %odd %high %low
        %next = OpPtrAccessChain %in_buffer %chosen %u1
        %distance = OpPtrDiff %uint %next %slot
        OpStore %next %distance";
    check_compute(compute_assembly(2, "", body), &[1, 0, 9, 9, 9, 9], &[1, 0, 9, 2, 9, 5]);
}

#[test]
fn a_pointer_walks_through_a_loop() {
    let body = "%start = OpAccessChain %in_buffer %data %u0 %x
        OpBranch %loop
        %loop = OpLabel
        %at = OpPhi %in_buffer %start %entry %next %loop
        %next = OpPtrAccessChain %in_buffer %at %u1
        %value = OpLoad %uint %at
        %again = OpINotEqual %bool %value %u0
        OpBranchConditional %again %loop %after
        %after = OpLabel
        OpStore %at %x";
    check_compute(compute_assembly(2, "", body), &[2, 5, 9, 9, 0, 9, 0], &[2, 5, 9, 9, 2, 9, 5]);
}

#[test]
fn shared_and_private_variables_start_as_their_initialisers_say() {
    let declarations = "%length = OpConstant %uint 70
        %array = OpTypeArray %uint %length
        %to_array = OpTypePointer Workgroup %array
        %in_shared = OpTypePointer Workgroup %uint
        %in_private = OpTypePointer Private %uint
        %zeros = OpConstantNull %array
        %shared = OpVariable %to_array Workgroup %zeros
        %private = OpVariable %in_private Private %u8";
    let body = "%element = OpAccessChain %in_shared %shared %x
        %zero = OpLoad %uint %element
        %eight = OpLoad %uint %private
        %sum = OpIAdd %uint %zero %eight
        OpStore %slot %sum";
    check_compute(compute_assembly(3, declarations, body), &[0, 35, 69], &[8; 3]);
}

#[test]
fn a_vertex_shader_stores_through_a_coherent_address_from_push_constants() {
    let vertex = glsl(
        ApiStage::Vertex,
        "#extension GL_EXT_buffer_reference : require
        #extension GL_KHR_memory_scope_semantics : require
        #pragma use_vulkan_memory_model
        layout(buffer_reference, buffer_reference_align = 4) devicecoherent buffer Log { uint count; uint entries[]; };
        layout(push_constant) uniform Constants { uint bias; Log log; };
        void main() {
            log.entries[gl_VertexIndex] = gl_VertexIndex * gl_VertexIndex + bias;
            atomicAdd(log.count, 1, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);
            gl_Position = vec4(0, 0, 0, 1);
            gl_PointSize = 1;
        }",
    );
    let pipeline = SourcePipeline::new(vec![vertex]);
    on_each_backend(|gpu| {
        let (loaded, log) = (gpu.compile(&pipeline), gpu.buffer(&[0; 6]));
        gpu.bindings.push_constants = [100, log.address].into_iter().flat_map(u64::to_le_bytes).collect();
        gpu.draw(
            &loaded,
            &Draw { topology: Topology::PointList, count: 4, framebuffer_size: [1, 1], ..Draw::default() },
        );
        assert_eq!(gpu.dwords(log), [4, 100, 101, 104, 109, 0]);
    });
}
