//! Each kind of resource, in compute shaders.

use lgc9_sim::{AddressMode, CompareOp, Descriptor, Filter, Image, ImageInfo, Sampler, ViewType};
use lgc9_tests::{Gpu, on_each_backend};

use super::module::kind::*;
use super::module::{FLOAT, INT, Module, UINT, pipeline};

fn bits(floats: &[f32]) -> Vec<u32> {
    floats.iter().map(|float| float.to_bits()).collect()
}

/// Binds an image of one component in set 0, whose texels are `dwords`.
fn bind_image(gpu: &mut Gpu, binding: u32, info: ImageInfo, dwords: &[u32]) -> Image {
    let image = Image::over(gpu.buffer(dwords), info).unwrap();
    gpu.bindings.bind(0, binding, 0, Descriptor::Image(image.view()));
    image
}

fn info(format: &str, width: u32, height: u32) -> ImageInfo {
    ImageInfo::new_2d(format.parse().unwrap(), width, height)
}

#[test]
fn a_constant_buffer_is_read_by_rows() {
    let module = Module::compute(6, [2, 1, 1]).handle("b1", CONSTANTS, 48).code(
        "%fixed = call %.CBufRet.i32 @.cbufferLoadLegacy.i32(i32 59, H %b1, i32 2)
        %a = extractvalue %.CBufRet.i32 %fixed, 3
        %varying = call %.CBufRet.i32 @.cbufferLoadLegacy.i32(i32 59, H %b1, i32 %id)
        %b = extractvalue %.CBufRet.i32 %varying, 1
        %c = call i32 @.cbufferLoad.i32(i32 58, H %b1, i32 24, i32 4)",
    );
    let bind = |gpu: &mut Gpu| _ = gpu.bind_buffer(10, &Vec::from_iter(100..112));
    module.expect(&["%a", "%b", "%c"], bind, &[111, 101, 106, 111, 105, 106]);
}

#[test]
fn sixteen_bit_constants_are_packed_only_when_native() {
    let second_half = |module: Module, row: &str| {
        module.handle("b0", CONSTANTS, 16).code(&format!(
            "%row = call %.{row} @.cbufferLoadLegacy.f16(i32 59, H %b0, i32 0)
            %half = extractvalue %.{row} %row, 1
            %float = fpext half %half to float
            %int = fptoui float %float to i32"
        ))
    };
    let bind = |gpu: &mut Gpu| _ = gpu.bind_buffer(0, &[0x4200_0000, 7f32.to_bits(), 0, 0]);
    second_half(Module::compute(6, [1; 3]), "CBufRet.f16").expect(&["%int"], bind, &[7]);
    second_half(Module::compute(6, [1; 3]).property("i32 0, i64 8388608"), "CBufRet.f16.8").expect(
        &["%int"],
        bind,
        &[3],
    );
}

#[test]
fn a_typed_buffer_converts_its_texels() {
    let module = Module::compute(6, [2, 1, 1]).handle("t0", TYPED, INT).handle("u0", UAV | TYPED, UINT).code(
        "%texel = call %.ResRet.i32 @.bufferLoad.i32(i32 68, H %t0, i32 %id, i32 undef)
        %y = extractvalue %.ResRet.i32 %texel, 1
        call void @.bufferStore.i32(i32 69, H %u0, i32 %id, i32 undef, i32 %y, i32 %y, i32 %y, i32 %y, i8 15)
        %old = call i32 @.atomicBinOp.i32(i32 78, H %u0, i32 0, i32 %id, i32 undef, i32 undef, i32 10)
        %new = call i32 @.atomicBinOp.i32(i32 78, H %u0, i32 2, i32 %id, i32 undef, i32 undef, i32 0)
        %sizes = call %.Dimensions @.getDimensions(i32 72, H %t0, i32 undef)
        %size = extractvalue %.Dimensions %sizes, 0",
    );
    let bind = |gpu: &mut Gpu| {
        let (source, target) = (gpu.buffer(&[0xffff_0001, 0x0005_0002, 0]), gpu.buffer(&[0; 2]));
        gpu.bindings.bind(0, 1, 0, Descriptor::TexelBuffer(source, "R16G16_SINT".parse().unwrap()));
        gpu.bindings.bind(0, 2, 0, Descriptor::TexelBuffer(target, "R32_UINT".parse().unwrap()));
    };
    module.expect(&["%old", "%new", "%size"], bind, &[u32::MAX, 9, 3, 5, 15, 3]);
}

#[test]
fn a_raw_buffer_is_addressed_in_bytes() {
    let module = Module::compute(6, [1; 3]).handle("t2", RAW, 0).handle("u0", UAV | RAW, 0).code(
        "%pair = call %.ResRet.i32 @.rawBufferLoad.i32(i32 139, H %t2, i32 12, i32 undef, i8 3, i32 4)
        %x = extractvalue %.ResRet.i32 %pair, 0
        %y = extractvalue %.ResRet.i32 %pair, 1
        call void @.rawBufferStore.i32(i32 140, H %u0, i32 4, i32 undef, i32 %y, i32 %x, i32 undef, i32 undef, i8 3, i32 4)
        %missed = call i32 @.atomicCompareExchange.i32(i32 79, H %u0, i32 4, i32 undef, i32 undef, i32 0, i32 70)
        %hit = call i32 @.atomicCompareExchange.i32(i32 79, H %u0, i32 8, i32 undef, i32 undef, i32 4, i32 80)
        %wide = call i64 @.atomicBinOp.i64(i32 78, H %u0, i32 0, i32 8, i32 undef, i32 undef, i64 4294967295)
        %after = call %.ResRet.i32 @.bufferLoad.i32(i32 68, H %u0, i32 0, i32 undef)
        %a = extractvalue %.ResRet.i32 %after, 0
        %b = extractvalue %.ResRet.i32 %after, 1
        %c = extractvalue %.ResRet.i32 %after, 2
        %d = extractvalue %.ResRet.i32 %after, 3
        %sizes = call %.Dimensions @.getDimensions(i32 72, H %t2, i32 undef)
        %size = extractvalue %.Dimensions %sizes, 0",
    );
    let bind = |gpu: &mut Gpu| _ = (gpu.bind_buffer(21, &[1, 2, 3, 4, 5]), gpu.bind_buffer(2, &[9; 4]));
    module.expect(&["%missed", "%hit", "%a", "%b", "%c", "%d", "%size"], bind, &[5, 4, 9, 5, 79, 10, 20]);
}

#[test]
fn a_structured_buffer_has_a_stride_and_bounds() {
    let module = Module::compute(6, [2, 1, 1]).handle("t0", STRUCTURED, 12).code(
        "%element = call %.ResRet.i32 @.rawBufferLoad.i32(i32 139, H %t0, i32 %id, i32 8, i8 1, i32 4)
        %last = extractvalue %.ResRet.i32 %element, 0
        %wraps = add i32 %id, 1073741824
        %outside = call %.ResRet.i32 @.rawBufferLoad.i32(i32 139, H %t0, i32 %wraps, i32 0, i8 1, i32 4)
        %zero = extractvalue %.ResRet.i32 %outside, 0
        %sizes = call %.Dimensions @.getDimensions(i32 72, H %t0, i32 undef)
        %count = extractvalue %.Dimensions %sizes, 0",
    );
    let bind = |gpu: &mut Gpu| _ = gpu.bind_buffer(1, &[1, 2, 3, 4, 5, 6]);
    module.expect(&["%last", "%zero", "%count"], bind, &[3, 0, 2, 6, 0, 2]);
}

#[test]
fn a_counter_is_a_buffer_of_its_own() {
    let module = Module::compute(6, [1; 3]).handle("u0", UAV | STRUCTURED | COUNTER, 4).handle(
        "u1",
        UAV | STRUCTURED | COUNTER,
        4,
    );
    let module = module.code(
        "%first = call i32 @.bufferUpdateCounter(i32 70, H %u0, i8 1)
        %second = call i32 @.bufferUpdateCounter(i32 70, H %u0, i8 1)
        %down = call i32 @.bufferUpdateCounter(i32 70, H %u1, i8 -1)",
    );
    let bind = |gpu: &mut Gpu| _ = (gpu.bind_buffer(4, &[5]), gpu.bind_buffer(14, &[20]));
    module.expect(&["%first", "%second", "%down"], bind, &[5, 6, 19]);
}

#[test]
fn long_vectors_are_loaded_computed_and_stored() {
    let module = Module::compute(9, [1; 3]).handle("t0", RAW, 0).handle("u0", UAV | RAW, 0).code(
        "%loaded = call %.ResRet.v20i32 @.rawBufferVectorLoad.v20i32(i32 303, H %t0, i32 4, i32 undef, i32 4)
        %vector = extractvalue %.ResRet.v20i32 %loaded, 0
        %counts = call <20 x i32> @.unaryBits.v20i32(i32 31, <20 x i32> %vector)
        call void @.rawBufferVectorStore.v20i32(i32 304, H %u0, i32 0, i32 undef, <20 x i32> %counts, i32 4)",
    );
    on_each_backend(|gpu| {
        gpu.bind_buffer(1, &Vec::from_iter(0..21));
        let (counts, loaded) = (gpu.bind_buffer(2, &[0; 20]), gpu.compile(&pipeline(&[&module], &[])));
        gpu.dispatch(&loaded, [1; 3]);
        assert_eq!(gpu.dwords(counts), Vec::from_iter((1..21).map(u32::count_ones)));
    });
}

#[test]
fn an_array_of_registers_in_another_space_is_one_binding() {
    let module = Module::compute(0, [4, 1, 1])
        .declare(0, [2, 3, 4], "i32 11, i32 0, null")
        .declare(1, [0, 0, 1], "i32 12, i1 false, i1 false, i1 false, !{i32 1, i32 4}")
        .code(
            "%register = sub i32 6, %id
            %source = call H @.createHandle(i32 57, i8 0, i32 0, i32 %register, i1 true)
            %target = call H @.createHandle(i32 57, i8 1, i32 0, i32 0, i1 false)
            %loaded = call %.ResRet.i32 @.bufferLoad.i32(i32 68, H %source, i32 0, i32 undef)
            %x = extractvalue %.ResRet.i32 %loaded, 0
            call void @.bufferStore.i32(i32 69, H %target, i32 %id, i32 0, i32 %x, i32 undef, i32 undef, i32 undef, i8 1)",
        );
    on_each_backend(|gpu| {
        for element in 0..4 {
            let buffer = gpu.buffer(&[10 + element]);
            gpu.bindings.bind(2, 31, element, Descriptor::Buffer(buffer));
        }
        let (results, loaded) = (gpu.bind_buffer(2, &[0; 8]), gpu.compile(&pipeline(&[&module], &[])));
        gpu.dispatch(&loaded, [1; 3]);
        assert_eq!(gpu.dwords(results), [13, 12, 11, 10, 0, 0, 0, 0]);
    });
}

#[test]
fn a_texture_is_loaded_by_level_layer_and_offset() {
    let module = Module::compute(6, [1; 3]).handle("t0", TEXTURE_2D_ARRAY, UINT).code(
        "%near = call %.ResRet.i32 @.textureLoad.i32(i32 66, H %t0, i32 0, i32 2, i32 0, i32 1, i32 -1, i32 1, i32 undef)
        %a = extractvalue %.ResRet.i32 %near, 0
        %small = call %.ResRet.i32 @.textureLoad.i32(i32 66, H %t0, i32 1, i32 1, i32 0, i32 1, i32 undef, i32 undef, i32 undef)
        %b = extractvalue %.ResRet.i32 %small, 0
        %sizes = call %.Dimensions @.getDimensions(i32 72, H %t0, i32 1)
        %width = extractvalue %.Dimensions %sizes, 0
        %height = extractvalue %.Dimensions %sizes, 1
        %layers = extractvalue %.Dimensions %sizes, 2
        %levels = extractvalue %.Dimensions %sizes, 3",
    );
    let array = ImageInfo { view_type: ViewType::D2Array, depth_or_layers: 3, mip_levels: 2, ..info("R32_UINT", 4, 2) };
    let bind = |gpu: &mut Gpu| _ = bind_image(gpu, 1, array, &Vec::from_iter(0..30));
    module.expect(&["%a", "%b", "%width", "%height", "%layers", "%levels"], bind, &[13, 27, 2, 1, 3, 2]);
}

#[test]
fn a_multisampled_texture_is_stored_and_loaded_by_sample() {
    let module = Module::compute(7, [1; 3]).handle("u0", UAV | TEXTURE_2D_MS, UINT).handle("t0", TEXTURE_2D_MS, UINT).code(
        "call void @.textureStoreSample.i32(i32 225, H %u0, i32 0, i32 0, i32 undef, i32 77, i32 0, i32 0, i32 0, i8 15, i32 2)
        %written = call %.ResRet.i32 @.textureLoad.i32(i32 66, H %u0, i32 2, i32 0, i32 0, i32 undef, i32 undef, i32 undef, i32 undef)
        %a = extractvalue %.ResRet.i32 %written, 0
        %read = call %.ResRet.i32 @.textureLoad.i32(i32 66, H %t0, i32 3, i32 0, i32 0, i32 undef, i32 undef, i32 undef, i32 undef)
        %b = extractvalue %.ResRet.i32 %read, 0
        %sizes = call %.Dimensions @.getDimensions(i32 72, H %t0, i32 undef)
        %samples = extractvalue %.Dimensions %sizes, 3",
    );
    let pixel = ImageInfo { samples: 4, ..info("R32_UINT", 1, 1) };
    let bind = |gpu: &mut Gpu| _ = [1, 2].map(|binding| bind_image(gpu, binding, pixel, &[5, 6, 7, 8]));
    module.expect(&["%a", "%b", "%samples"], bind, &[77, 8, 4]);
}

#[test]
fn a_writable_texture_takes_stores_and_atomics() {
    let module = Module::compute(6, [2, 1, 1]).handle("u0", UAV | TEXTURE_2D, INT).code(
        "call void @.textureStore.i32(i32 67, H %u0, i32 %id, i32 1, i32 undef, i32 %id, i32 0, i32 0, i32 0, i8 15)
        %old = call i32 @.atomicBinOp.i32(i32 78, H %u0, i32 4, i32 %id, i32 0, i32 undef, i32 -3)",
    );
    on_each_backend(|gpu| {
        let image = bind_image(gpu, 2, info("R32_SINT", 2, 2), &[4, -9i32 as u32, 7, 7]);
        let loaded = gpu.compile(&pipeline(&[&module], &[]));
        gpu.dispatch(&loaded, [1; 3]);
        assert_eq!(gpu.dwords(image.memory()), [-3, -9, 0, 1].map(i32::cast_unsigned));
    });
}

#[test]
fn samplers_filter_compare_and_gather() {
    let module = Module::compute(6, [1; 3]).handle("t0", TEXTURE_2D, FLOAT).handle("s0", SAMPLER, 0);
    let module = module.handle("s1", SAMPLER | COMPARISON, 0).code(
        "%t0x = call %.ResRet.f32 @.sampleLevel.f32(i32 62, H %t0, H %s0, float 0.5, float 0.25, float undef, float undef, i32 0, i32 0, i32 undef, float 0.0)
        %t1x = call %.ResRet.f32 @.sampleLevel.f32(i32 62, H %t0, H %s0, float 0.25, float 0.25, float undef, float undef, i32 1, i32 1, i32 undef, float 0.0)
        %t2x = call %.ResRet.f32 @.sampleGrad.f32(i32 63, H %t0, H %s0, float 0.25, float 0.25, float undef, float undef, i32 undef, i32 undef, i32 undef, float 1.0, float 0.0, float undef, float 0.0, float 1.0, float undef, float undef)
        %t3x = call %.ResRet.f32 @.sampleCmpLevelZero.f32(i32 65, H %t0, H %s1, float 0.75, float 0.75, float undef, float undef, i32 0, i32 0, i32 undef, float 0.75)
        %t4x = call %.ResRet.f32 @.sampleCmpLevelZero.f32(i32 65, H %t0, H %s1, float 0.25, float 0.75, float undef, float undef, i32 0, i32 0, i32 undef, float 0.75)
        %t5x = call %.ResRet.f32 @.textureGather.f32(i32 73, H %t0, H %s0, float 0.5, float 0.5, float undef, float undef, i32 0, i32 0, i32 0)",
    );
    let first_components =
        (0..6).map(|n| format!("%x{n} = extractvalue %.ResRet.f32 %t{n}x, 0\n%r{n} = bitcast float %x{n} to i32\n"));
    let bind = |gpu: &mut Gpu| {
        bind_image(
            gpu,
            1,
            ImageInfo { mip_levels: 2, ..info("R32_SFLOAT", 2, 2) },
            &bits(&[0.125, 0.25, 0.5, 1.0, 16.0]),
        );
        let nearest = Sampler { address_modes: [AddressMode::ClampToEdge; 3], ..Sampler::default() };
        gpu.bindings.bind(
            0,
            3,
            0,
            Descriptor::Sampler(Sampler { mag_filter: Filter::Linear, min_filter: Filter::Linear, ..nearest }),
        );
        gpu.bindings.bind(0, 13, 0, Descriptor::Sampler(Sampler { compare: Some(CompareOp::Less), ..nearest }));
    };
    let values = ["%r0", "%r1", "%r2", "%r3", "%r4", "%r5"];
    module.code(&String::from_iter(first_components)).expect(&values, bind, &bits(&[0.1875, 1.0, 16.0, 1.0, 0.0, 0.5]));
}

#[test]
fn a_cube_is_sampled_by_direction() {
    let module = Module::compute(6, [1; 3]).handle("t0", TEXTURE_CUBE, FLOAT).handle("s0", SAMPLER, 0).code(
        "%texel = call %.ResRet.f16 @.sampleLevel.f16(i32 62, H %t0, H %s0, float 0.0, float -1.0, float 0.5, float undef, i32 undef, i32 undef, i32 undef, float 0.0)
        %half = extractvalue %.ResRet.f16 %texel, 0
        %face = fptoui half %half to i32",
    );
    let bind = |gpu: &mut Gpu| {
        let cube = ImageInfo { view_type: ViewType::Cube, depth_or_layers: 6, ..info("R32_SFLOAT", 1, 1) };
        bind_image(gpu, 1, cube, &bits(&[0.0, 1.0, 2.0, 3.0, 4.0, 5.0]));
        gpu.bindings.bind(0, 3, 0, Descriptor::Sampler(Sampler::default()));
    };
    module.expect(&["%face"], bind, &[3]);
}

#[test]
fn group_shared_memory_passes_values_between_waves() {
    let module = Module::compute(6, [128, 1, 1])
        .global(r#"@"\01?values@@3PAIA" = external addrspace(3) global [128 x i32], align 4"#)
        .global("@total = external addrspace(3) global i32, align 4")
        .global("@table = internal unnamed_addr constant [2 x i32] [i32 1000, i32 2000]")
        .code(
            r#"%own = getelementptr [128 x i32], [128 x i32] addrspace(3)* @"\01?values@@3PAIA", i32 0, i32 %id
            store i32 %id, i32 addrspace(3)* %own, align 4, !tbaa !{!"int"}
            store i32 0, i32 addrspace(3)* @total, align 4
            call void @.barrier(i32 80, i32 9)
            %old = atomicrmw add i32 addrspace(3)* @total, i32 %id seq_cst
            call void @.barrier(i32 80, i32 9)
            %mirror = sub i32 127, %id
            %other = getelementptr [128 x i32], [128 x i32] addrspace(3)* @"\01?values@@3PAIA", i32 0, i32 %mirror
            %value = load i32, i32 addrspace(3)* %other, align 4
            %sum = load i32, i32 addrspace(3)* @total, align 4
            %parity = and i32 %id, 1
            %entry = getelementptr inbounds [2 x i32], [2 x i32]* @table, i32 0, i32 %parity
            %constant = load i32, i32* %entry, align 4"#,
        );
    let expected: Vec<_> = (0..128).flat_map(|id| [127 - id, 127 * 64, 1000 << (id & 1)]).collect();
    module.expect(&["%value", "%sum", "%constant"], |_| {}, &expected);
}
