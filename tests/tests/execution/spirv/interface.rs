//! Inputs and outputs.

use lgc9::ApiStage::{Fragment, Geometry, TessEval, Vertex};
use lgc9::source::{Language, SourcePipeline, SourceShader};
use lgc9_sim::{Draw, Topology};
use lgc9_tests::on_each_backend;

use super::{glsl, shader};

const COVERING_TRIANGLE: &str = "gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1);";

/// Types and constants for assembly.
const DECLARATIONS: &str = "%void = OpTypeVoid
    %function = OpTypeFunction %void
    %float = OpTypeFloat 32
    %uint = OpTypeInt 32 0
    %u1 = OpConstant %uint 1
    %u2 = OpConstant %uint 2
    %u4 = OpConstant %uint 4
    %f1 = OpConstant %float 1
    %f2 = OpConstant %float 2
    %f3 = OpConstant %float 3
    %f4 = OpConstant %float 4";

#[track_caller]
fn check_pixel(shaders: Vec<SourceShader>, expected: [f32; 4]) {
    let pipeline = SourcePipeline::new(shaders);
    on_each_backend(|gpu| {
        let loaded = gpu.compile(&pipeline);
        assert_eq!(gpu.render(&loaded, [1, 1], Draw { count: 3, ..Draw::default() }), [expected]);
    });
}

#[test]
fn an_output_with_an_initialiser_is_then_stored_to() {
    let fragment = format!(
        "OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %main \"main\" %color
        OpExecutionMode %main OriginUpperLeft
        OpDecorate %color Location 0
        {DECLARATIONS}
        %vec4 = OpTypeVector %float 4
        %to_vec4 = OpTypePointer Output %vec4
        %to_float = OpTypePointer Output %float
        %initial = OpConstantComposite %vec4 %f1 %f2 %f3 %f4
        %color = OpVariable %to_vec4 Output %initial
        %main = OpFunction %void None %function
        %entry = OpLabel
        %green = OpAccessChain %to_float %color %u1
        %old = OpLoad %float %green
        %new = OpFMul %float %old %f4
        OpStore %green %new
        OpReturn
        OpFunctionEnd"
    );
    let vertex = glsl(Vertex, &format!("void main() {{ {COVERING_TRIANGLE} }}"));
    check_pixel(vec![vertex, shader(Language::Assembly, &fragment)], [1.0, 8.0, 3.0, 4.0]);
}

#[test]
fn tessellation_levels_may_be_set_by_initialisers_alone() {
    let control = format!(
        "OpCapability Tessellation
        OpMemoryModel Logical GLSL450
        OpEntryPoint TessellationControl %main \"main\" %outer %inner
        OpExecutionMode %main OutputVertices 3
        OpDecorate %outer BuiltIn TessLevelOuter
        OpDecorate %outer Patch
        OpDecorate %inner BuiltIn TessLevelInner
        OpDecorate %inner Patch
        {DECLARATIONS}
        %four = OpTypeArray %float %u4
        %two = OpTypeArray %float %u2
        %to_four = OpTypePointer Output %four
        %to_two = OpTypePointer Output %two
        %outer_levels = OpConstantComposite %four %f3 %f2 %f3 %f2
        %inner_levels = OpConstantComposite %two %f2 %f3
        %outer = OpVariable %to_four Output %outer_levels
        %inner = OpVariable %to_two Output %inner_levels
        %main = OpFunction %void None %function
        %entry = OpLabel
        OpReturn
        OpFunctionEnd"
    );
    let pipeline = SourcePipeline::new(vec![
        glsl(Vertex, "void main() {}"),
        shader(Language::Assembly, &control),
        glsl(
            TessEval,
            "layout(quads) in;
            layout(location = 0) out vec4 levels;
            void main() {
                gl_Position = vec4(gl_TessCoord.xy * 2 - 1, 0, 1);
                levels = vec4(gl_TessLevelOuter[0], gl_TessLevelOuter[3], gl_TessLevelInner[0], gl_TessLevelInner[1]);
            }",
        ),
        glsl(
            Fragment,
            "layout(location = 0) flat in vec4 levels; layout(location = 0) out vec4 color; void main() { color = levels; }",
        ),
    ]);
    on_each_backend(|gpu| {
        let (loaded, draw) =
            (gpu.compile(&pipeline), Draw { topology: Topology::PatchList, count: 3, ..Draw::default() });
        // A grid of 2 by 3 cells.
        assert_eq!(gpu.draw(&loaded, &Draw { framebuffer_size: [1, 1], ..draw.clone() }).primitives_generated[0], 12);
        assert_eq!(gpu.render(&loaded, [3, 3], draw), [[3.0, 2.0, 2.0, 3.0]; 9]);
    });
}

#[test]
fn blocks_components_doubles_and_dynamic_indices_find_their_slots() {
    let block = "Block { flat ivec2 pairs[3]; flat dvec3 wide; layout(location = 9, component = 2) flat float last; }";
    let vertex = format!(
        "layout(location = 1) out {block} v;
        void main() {{
            {COVERING_TRIANGLE}
            for (int i = 0; i < 3; ++i) v.pairs[(i + gl_InstanceIndex) % 3] = ivec2(i, 10 * i);
            v.wide = dvec3(1, 2, 3.5) + gl_InstanceIndex;
            v.last = v.pairs[1 + gl_InstanceIndex].y + 1;
        }}"
    );
    let fragment = format!(
        "layout(location = 1) in {block} v;
        layout(location = 0) out vec4 color;
        void main() {{ int two = int(gl_FragCoord.x * 4); color = vec4(v.pairs[two].y, v.wide[two], v.wide.x, v.last); }}"
    );
    check_pixel(vec![glsl(Vertex, &vertex), glsl(Fragment, &fragment)], [20.0, 3.5, 1.0, 11.0]);
}

#[test]
fn transform_feedback_follows_offsets_buffers_and_streams() {
    let pipeline = SourcePipeline::new(vec![
        glsl(Vertex, "layout(location = 0) out uint number; void main() { number = gl_VertexIndex + 1; }"),
        glsl(
            Geometry,
            "layout(points) in;
            layout(points, max_vertices = 2) out;
            layout(location = 0) in uint number[];
            layout(location = 0, xfb_buffer = 0, xfb_stride = 16) out Block {
                layout(xfb_offset = 8) uint pair[2];
                uint uncaptured;
                layout(xfb_offset = 0) uint first;
            };
            layout(location = 5, stream = 1, xfb_buffer = 2, xfb_offset = 0) out double wide;
            void main() {
                first = number[0];
                uncaptured = 99;
                pair[number[0] & 1] = 10;
                pair[~number[0] & 1] = 20;
                EmitStreamVertex(0);
                wide = packDouble2x32(uvec2(number[0], 0x40000000));
                EmitStreamVertex(1);
            }",
        ),
    ]);
    on_each_backend(|gpu| {
        let (loaded, first, third) = (gpu.compile(&pipeline), gpu.buffer(&[7; 8]), gpu.buffer(&[7; 4]));
        let stream_out_buffers = [Some(first), None, Some(third), None];
        gpu.draw(&loaded, &Draw { topology: Topology::PointList, count: 2, stream_out_buffers, ..Draw::default() });
        assert_eq!(gpu.dwords(first), [1, 7, 20, 10, 2, 7, 10, 20]);
        assert_eq!(gpu.dwords(third), [1, 0x4000_0000, 2, 0x4000_0000]);
    });
}
