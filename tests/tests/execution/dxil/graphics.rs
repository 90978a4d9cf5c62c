//! Vertex, geometry and pixel shaders.

use std::collections::BTreeMap;

use lgc9_sim::{
    CompareOp, DepthTarget, Descriptor, Draw, FrontFace, Image, ImageInfo, Sampler, Topology, VertexBuffer,
};
use lgc9_tests::{Gpu, on_each_backend};

use super::module::{Element, FLOAT, Module, kind, pipeline};

const VALUE: Element = Element::floats("VALUE", 1, [0, 0]);

/// Covers the target with three vertices, whose w is 2. `%u` and `%v` go from 0 to 1 across the target.
fn full_screen() -> Module {
    let module = Module::new("vs_6_0").input(Element::VERTEX_ID).output(Element::POSITION).code(
        "%id = call i32 @.loadInput.i32(i32 4, i32 0, i32 0, i8 0, i32 undef)
        %right = icmp eq i32 %id, 1
        %down = icmp eq i32 %id, 2
        %u = select i1 %right, float 2.0, float 0.0
        %v = select i1 %down, float 2.0, float 0.0
        %x = call float @.tertiary.f32(i32 46, float %u, float 4.0, float -2.0)
        %y = call float @.tertiary.f32(i32 46, float %v, float 4.0, float -2.0)",
    );
    module.write(0, &["%x", "%y", "0.0", "2.0"])
}

fn triangle() -> Draw {
    Draw { count: 3, ..Draw::default() }
}

fn points(gpu: &mut Gpu, values: &[f32]) -> Draw {
    let buffer = gpu.buffer(&Vec::from_iter(values.iter().map(|value| value.to_bits())));
    let vertex_buffers = BTreeMap::from([(0, VertexBuffer { buffer, stride_bytes: 4 })]);
    Draw {
        topology: Topology::PointList,
        count: values.len() as u32,
        vertex_buffers,
        framebuffer_size: [1, 1],
        ..Draw::default()
    }
}

/// Copies one float, from the input of a vertex shader or, with `vertex`, of a geometry shader.
fn pass_value(model: &str, vertex: &str) -> Module {
    let read = format!("%value = call float @.loadInput.f32(i32 4, i32 0, i32 0, i8 0, i32 {vertex})");
    Module::new(model).input(VALUE).output(VALUE).code(&read).write(0, &["%value"])
}

#[test]
fn a_vertex_and_pixel_pair_interpolates_packed_elements() {
    let varyings = |module: Module, add: fn(Module, Element) -> Module| {
        [Element::floats("TEXCOORD", 2, [1, 1]), Element::uint("INSTANCE", [2, 3])].into_iter().fold(module, add)
    };
    let vertex = varyings(full_screen(), Module::output)
        .input(Element { semantic: 2, ..Element::uint("SV_InstanceID", [1, 0]) });
    let vertex = vertex.write(1, &["%u", "%v"]).code(
        "%instance = call i32 @.loadInput.i32(i32 4, i32 1, i32 0, i8 0, i32 undef)
        %tag = add i32 %instance, 40
        call void @.storeOutput.i32(i32 5, i32 2, i32 0, i8 0, i32 %tag)",
    );
    let pixel = varyings(Module::new("ps_6_0").input(Element::POSITION), Module::input).output(Element::TARGET).code(
        "%v = call float @.loadInput.f32(i32 4, i32 1, i32 0, i8 1, i32 undef)
        %tag = call i32 @.loadInput.i32(i32 4, i32 2, i32 0, i8 0, i32 undef)
        %instance = uitofp i32 %tag to float
        %x = call float @.loadInput.f32(i32 4, i32 0, i32 0, i8 0, i32 undef)
        %w = call float @.loadInput.f32(i32 4, i32 0, i32 0, i8 3, i32 undef)",
    );
    let pixel = pixel.write(0, &["%v", "%instance", "%x", "%w"]);
    on_each_backend(|gpu| {
        let loaded = gpu.compile(&pipeline(&[&pixel, &vertex], &[]));
        // Neither start is part of the system values.
        let pixels = gpu.render(&loaded, [2, 2], Draw { first: 6, first_instance: 3, ..triangle() });
        assert_eq!(
            pixels,
            [[0.25, 40.0, 0.5, 2.0], [0.25, 40.0, 1.5, 2.0], [0.75, 40.0, 0.5, 2.0], [0.75, 40.0, 1.5, 2.0]]
        );
    });
}

#[test]
fn a_discarded_pixel_still_serves_its_neighbours_derivatives() {
    let coordinates = Element::floats("TEXCOORD", 2, [1, 0]);
    let vertex = full_screen().output(coordinates).write(1, &["%u", "%v"]);
    let pixel = Module::new("ps_6_6").input(Element::POSITION).input(coordinates).output(Element::TARGET);
    let pixel = pixel.handle("t0", kind::TEXTURE_2D, FLOAT).handle("s0", kind::SAMPLER, 0).code(
        "%u = call float @.loadInput.f32(i32 4, i32 1, i32 0, i8 0, i32 undef)
        %v = call float @.loadInput.f32(i32 4, i32 1, i32 0, i8 1, i32 undef)
        %moved = call float @.evalSnapped.f32(i32 87, i32 1, i32 0, i8 0, i32 -4, i32 0)
        %left = fcmp fast olt float %u, 0.5
        call void @.discard(i32 82, i1 %left)
        %slope = call float @.unary.f32(i32 85, float %u)
        %texel = call %.ResRet.f32 @.sample.f32(i32 60, H %t0, H %s0, float %u, float %v, float undef, float undef, i32 0, i32 0, i32 undef, float undef)
        %red = extractvalue %.ResRet.f32 %texel, 0
        %level = call float @.calculateLOD.f32(i32 81, H %t0, H %s0, float %u, float %v, float undef, i1 true)",
    );
    let pixel = pixel.write(0, &["%slope", "%red", "%level", "%moved"]);
    on_each_backend(|gpu| {
        let texels = gpu.buffer(&Vec::from_iter((0..20u8).map(|texel| f32::from(texel).to_bits())));
        let image =
            Image::over(texels, ImageInfo { mip_levels: 2, ..ImageInfo::new_2d("R32_SFLOAT".parse().unwrap(), 4, 4) });
        gpu.bindings.bind(0, 1, 0, Descriptor::Image(image.unwrap().view())).bind(
            0,
            3,
            0,
            Descriptor::Sampler(Sampler::default()),
        );
        let loaded = gpu.compile(&pipeline(&[&vertex, &pixel], &[]));
        assert_eq!(
            gpu.render(&loaded, [2, 2], triangle()),
            [[0.0; 4], [0.5, 17.0, 1.0, 0.625], [0.0; 4], [0.5, 19.0, 1.0, 0.625]]
        );
    });
}

#[test]
fn a_pixel_shader_reads_its_facing_and_writes_depth() {
    let facing = Element { semantic: 13, ..Element::uint("SV_IsFrontFace", [1, 0]) };
    let depth = Element { semantic: 17, interpolation: 0, ..Element::floats("SV_Depth", 1, [-1, -1]) };
    let pixel = Module::new("ps_6_0").input(Element::POSITION).input(facing).output(depth).code(
        "%facing = call i32 @.loadInput.i32(i32 4, i32 1, i32 0, i8 0, i32 undef)
        %is_front = icmp ne i32 %facing, 0
        %depth = select i1 %is_front, float 0.25, float 0.75",
    );
    let pixel = pixel.write(0, &["%depth"]);
    on_each_backend(|gpu| {
        let (loaded, image) = (gpu.compile(&pipeline(&[&full_screen(), &pixel], &[])), gpu.image("D32_SFLOAT", 1, 1));
        let depth_target = Some(DepthTarget { view: image.view(), compare: Some(CompareOp::Always), write: true });
        for (front_face, expected) in [(FrontFace::Clockwise, 0.25), (FrontFace::CounterClockwise, 0.75)] {
            gpu.draw(&loaded, &Draw { framebuffer_size: [1, 1], depth_target, front_face, ..triangle() });
            assert_eq!(gpu.floats(image.memory()), [expected]);
        }
    });
}

#[test]
fn rows_are_indexed_and_clip_distances_follow_one_another() {
    let rows = Element { size: [2, 1], ..Element::floats("ROWS", 1, [1, 2]) };
    let distance = |column| Element { semantic: 6, ..Element::floats("SV_ClipDistance", 1, [3, column]) };
    let signature = |module: Module, add: fn(Module, Element) -> Module| {
        [rows, distance(1), distance(0)].into_iter().fold(module, add)
    };
    let vertex = signature(full_screen(), Module::output).write(1, &["10.0"]).write(2, &["3.0"]).write(3, &["4.0"]);
    let vertex = vertex.code("call void @.storeOutput.f32(i32 5, i32 1, i32 1, i8 0, float 20.0)");
    let pixel = signature(Module::new("ps_6_0").input(Element::POSITION), Module::input).output(Element::TARGET).code(
        "%x = call float @.loadInput.f32(i32 4, i32 0, i32 0, i8 0, i32 undef)
        %column = fptoui float %x to i32
        %row = call float @.loadInput.f32(i32 4, i32 1, i32 %column, i8 0, i32 undef)
        %first = call float @.loadInput.f32(i32 4, i32 2, i32 0, i8 0, i32 undef)
        %second = call float @.loadInput.f32(i32 4, i32 3, i32 0, i8 0, i32 undef)",
    );
    let pixel = pixel.write(0, &["%row", "%first", "%second", "1.0"]);
    on_each_backend(|gpu| {
        let loaded = gpu.compile(&pipeline(&[&vertex, &pixel], &[]));
        assert_eq!(gpu.render(&loaded, [2, 1], triangle()), [[10.0, 3.0, 4.0, 1.0], [20.0, 3.0, 4.0, 1.0]]);
    });
}

#[test]
fn a_geometry_shader_passes_a_one_float_point_through() {
    let geometry = pass_value("gs_6_0", "0").property("i32 1, !{i32 1, i32 1, i32 1, i32 1, i32 1}");
    let geometry = geometry.code("call void @.emitStream(i32 97, i8 0)\ncall void @.cutStream(i32 98, i8 0)");
    on_each_backend(|gpu| {
        let loaded = gpu.compile(&pipeline(&[&pass_value("vs_6_0", "undef"), &geometry], &["0:VALUE"]));
        let captured = gpu.buffer(&[0; 4]);
        let draw = Draw { stream_out_buffers: [Some(captured), None, None, None], ..points(gpu, &[1.5, -2.0, 8.25]) };
        gpu.draw(&loaded, &draw);
        assert_eq!(gpu.floats(captured), [1.5, -2.0, 8.25, 0.0]);
    });
}

#[test]
fn a_geometry_shader_feeds_the_rasteriser() {
    let value = Element { start: [1, 0], ..VALUE };
    let geometry = Module::new("gs_6_0").property("i32 1, !{i32 1, i32 3, i32 1, i32 5, i32 1}");
    let geometry = geometry.input(VALUE).output(Element::POSITION).output(value);
    let geometry = [["-1.0", "-1.0"], ["3.0", "-1.0"], ["-1.0", "3.0"]].into_iter().fold(
        geometry.code("%value = call float @.loadInput.f32(i32 4, i32 0, i32 0, i8 0, i32 0)"),
        |module, [x, y]| {
            module.write(0, &[x, y, "0.0", "1.0"]).write(1, &["%value"]).code("call void @.emitStream(i32 97, i8 0)")
        },
    );
    let pixel = Module::new("ps_6_0").input(Element::POSITION).input(value).output(Element::TARGET);
    let pixel = pixel
        .code("%value = call float @.loadInput.f32(i32 4, i32 1, i32 0, i8 0, i32 undef)")
        .write(0, &["%value"; 4]);
    on_each_backend(|gpu| {
        let (loaded, draw) =
            (gpu.compile(&pipeline(&[&pass_value("vs_6_0", "undef"), &geometry, &pixel], &[])), points(gpu, &[6.0]));
        assert_eq!(gpu.render(&loaded, [1, 1], draw), [[6.0; 4]]);
    });
}

#[test]
fn streams_share_registers_and_fill_their_own_buffers() {
    let geometry = pass_value("gs_6_0", "0").property("i32 1, !{i32 1, i32 2, i32 3, i32 1, i32 1}");
    let geometry = geometry.output(Element { stream: 1, ..Element::floats("PAIR", 2, [0, 0]) }).code(
        "call void @.emitStream(i32 97, i8 0)
        %primitive = call i32 @.primitiveID.i32(i32 108)
        %number = uitofp i32 %primitive to float",
    );
    let geometry = geometry.write(1, &["9.0", "%number"]).code("call void @.emitThenCutStream(i32 99, i8 1)");
    on_each_backend(|gpu| {
        let captures = ["0:value0", "1/2:PAIR.y", "1/2:.x", "1/2:PAIR.x"];
        let loaded = gpu.compile(&pipeline(&[&pass_value("vs_6_0", "undef"), &geometry], &captures));
        let [values, pairs] = [2, 6].map(|count| gpu.buffer(&vec![7f32.to_bits(); count]));
        let draw = Draw { stream_out_buffers: [Some(values), None, Some(pairs), None], ..points(gpu, &[3.0, 4.0]) };
        gpu.draw(&loaded, &draw);
        assert_eq!((gpu.floats(values), gpu.floats(pairs)), (vec![3.0, 4.0], vec![0.0, 7.0, 9.0, 1.0, 7.0, 9.0]));
    });
}
