//! Tessellation control and evaluation shaders.

use lgc9::ApiStage::*;
use lgc9::source::SourcePipeline;
use lgc9::state::Topology as Assembly;
use lgc9_sim::{Draw, Topology};
use lgc9_tests::{Gpu, glsl, on_each_backend};

fn with_patches(shaders: &[(lgc9::ApiStage, &str)], control_points: u32) -> SourcePipeline {
    let mut pipeline = glsl(shaders);
    pipeline.state.input_assembly.topology = Assembly::PatchList;
    pipeline.state.input_assembly.patch_control_points = control_points;
    pipeline
}

fn patches(count: u32) -> Draw {
    Draw { topology: Topology::PatchList, count, ..Draw::default() }
}

/// The dwords that a draw streams out.
fn capture(gpu: &mut Gpu, pipeline: &SourcePipeline, draw: Draw) -> Vec<u32> {
    let (loaded, buffer) = (gpu.compile(pipeline), gpu.buffer(&[0; 4096]));
    let statistics = gpu.draw(&loaded, &Draw { stream_out_buffers: [Some(buffer), None, None, None], ..draw });
    gpu.dwords(buffer)[..statistics.stream_out_bytes[0] as usize / 4].to_vec()
}

/// It gives two points for each patch, the ends of one line.
const ONE_LINE: &str = "gl_TessLevelOuter[0] = 1; gl_TessLevelOuter[1] = 1;";

#[test]
fn waves_without_control_threads_still_get_their_vertex_inputs() {
    // Eight patches have 256 vertices but 8 control threads, so three waves of four have none.
    let vertex = "layout(location = 0) out int id; void main() { id = gl_VertexIndex + 1000 * gl_InstanceIndex; }";
    let control = format!(
        "layout(vertices = 1) out; layout(location = 0) in int id[]; layout(location = 0) patch out int sum;
        void main() {{ sum = 0; for (int i = 0; i < gl_PatchVerticesIn; ++i) sum += id[i]; {ONE_LINE} }}"
    );
    let evaluation = "layout(isolines, point_mode) in; layout(location = 0) patch in int sum;
        layout(location = 0, xfb_offset = 0) out int result; void main() { result = sum; }";
    let pipeline = with_patches(&[(Vertex, vertex), (TessControl, &control), (TessEval, evaluation)], 32);
    on_each_backend(|gpu| {
        let sum = |instance: u32, patch: u32| (32 * patch..32 * (patch + 1)).map(|id| id + 1000 * instance).sum();
        let expected: Vec<u32> =
            (3..5).flat_map(|instance| (0..10).flat_map(move |patch| [sum(instance, patch); 2])).collect();
        assert_eq!(capture(gpu, &pipeline, Draw { first_instance: 3, instance_count: 2, ..patches(320) }), expected);
    });
}

#[test]
fn invocations_read_each_others_outputs_through_indices() {
    // Five invocations do not divide a wave, so some patches straddle two.
    let control = format!(
        "layout(vertices = 5) out; layout(location = 0) out ivec2 own[][3]; layout(location = 3) patch out int next[5];
        void main() {{
            for (int i = 0; i < 3; ++i) own[gl_InvocationID][(i + gl_PrimitiveID) % 3] = ivec2(0, 100 * gl_PrimitiveID + 10 * gl_InvocationID + i);
            barrier();
            next[gl_InvocationID] = own[(gl_InvocationID + 1) % 5][gl_PrimitiveID % 3].y;
            {ONE_LINE}
        }}"
    );
    let evaluation = "layout(isolines, point_mode) in; layout(location = 0) in ivec2 own[][3]; layout(location = 3) patch in int next[5];
        layout(location = 0, xfb_offset = 0) out ivec2 result;
        void main() { result = ivec2(next[gl_PrimitiveID % 5], own[gl_PatchVerticesIn - 1][(gl_PrimitiveID + 2) % 3].y); }";
    let pipeline = with_patches(&[(Vertex, "void main() {}"), (TessControl, &control), (TessEval, evaluation)], 1);
    on_each_backend(|gpu| {
        let result = |patch: u32| [100 * patch + 10 * ((patch + 1) % 5), 100 * patch + 42];
        assert_eq!(
            capture(gpu, &pipeline, patches(60)),
            (0..60).flat_map(|patch| [result(patch); 2]).flatten().collect::<Vec<u32>>()
        );
    });
}

#[test]
fn each_domain_and_spacing_gets_its_levels() {
    // With outer levels 2, 3, 4 and 5, and inner levels 3 and 2, rounded up as the spacing says.
    let cases = [
        ("isolines, equal_spacing", 2 * 4),
        ("isolines, fractional_even_spacing", 2 * 5),
        ("triangles, equal_spacing", 9 + 3),
        ("triangles, fractional_odd_spacing", 11 + 3),
        ("quads, equal_spacing", 14 + 2),
        ("quads, fractional_even_spacing", 16 + 3),
    ];
    let control = "layout(vertices = 4) out;
        void main() { gl_TessLevelOuter[gl_InvocationID] = 2 + gl_InvocationID; gl_TessLevelInner[0] = 3; gl_TessLevelInner[1] = 2; }";
    for (mode, points) in cases {
        let evaluation = format!(
            "layout({mode}, point_mode) in; layout(location = 0, xfb_offset = 0) out vec4 result;
            void main() {{ result = vec4(gl_TessCoord, gl_TessLevelOuter[1]); }}"
        );
        let pipeline = with_patches(&[(Vertex, "void main() {}"), (TessControl, control), (TessEval, &evaluation)], 1);
        on_each_backend(|gpu| {
            let results: Vec<f32> = capture(gpu, &pipeline, patches(1)).into_iter().map(f32::from_bits).collect();
            assert_eq!(results.len(), 4 * points, "{mode}");
            for &[u, v, w, level] in results.as_chunks().0 {
                let expected_w = if mode.starts_with("triangles") { 1.0 - u - v } else { 0.0 };
                assert!((w - expected_w).abs() < 1e-6 && level == 3.0, "{mode}: {:?}", [u, v, w, level]);
            }
        });
    }
}
