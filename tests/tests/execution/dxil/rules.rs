//! Each rule of the validator, and what is valid but refused.

use lgc9::dxil::Source;
use lgc9::source::{SourcePipeline, SourceShader};
use lgc9::{ErrorKind, Input};
use proptest::prelude::*;

use super::module::kind::*;
use super::module::{Element, FLOAT, Module, UINT};

/// A module with a handle of each kind, and the variables `%n` and `%f`.
fn with_handles(module: Module) -> Module {
    let handles = [
        ("b0", CONSTANTS, 32),
        ("s0", SAMPLER, 0),
        ("s1compare", SAMPLER | COMPARISON, 0),
        ("t0flat", TEXTURE_2D, FLOAT),
        ("t1deep", TEXTURE_3D, FLOAT),
        ("t2cube", TEXTURE_CUBE, FLOAT),
        ("t3multi", TEXTURE_2D_MS, FLOAT),
        ("t4int", TEXTURE_2D, UINT),
        ("t5raw", RAW, 0),
        ("u0flat", UAV | TEXTURE_2D, FLOAT),
        ("u1typed", UAV | TYPED, FLOAT),
        ("u2raw", UAV | RAW, 0),
        ("u3struct", UAV | STRUCTURED, 8),
    ];
    let module = handles.into_iter().fold(module, |module, (name, kind, details)| module.handle(name, kind, details));
    module.code("%n = call i32 @.waveGetLaneIndex(i32 111)\n%f = uitofp i32 %n to float")
}

/// Each line of `cases` is an instruction, `=>`, and a part of each of its messages, separated by `|`. `_` is `undef`.
#[track_caller]
fn check(module: &Module, cases: &str) {
    for case in cases.lines().map(str::trim).filter(|case| !case.is_empty()) {
        let (code, expected) = case.split_once("=>").unwrap();
        check_messages(&module.clone().code(&code.replace(" _", " undef")), expected);
    }
}

#[track_caller]
fn check_messages(module: &Module, expected: &str) {
    let report = module.source().validate().unwrap();
    let expected: Vec<_> = expected.split('|').map(str::trim).filter(|part| !part.is_empty()).collect();
    let agrees = report.findings.iter().zip(&expected).all(|(finding, part)| finding.message.contains(part));
    assert!(
        agrees && report.findings.len() == expected.len(),
        "expected {expected:?}, but found:\n{report}\n{}",
        module.text()
    );
}

fn pixel(minor: u32) -> Module {
    Module::new(&format!("ps_6_{minor}"))
}

#[test]
fn buffers() {
    check(
        &with_handles(pixel(9)),
        "call %.ResRet.f32 @.bufferLoad.f32(i32 68, H %u1typed, i32 0, i32 _) =>
        call %.ResRet.f32 @.bufferLoad.f32(i32 68, H %u1typed, i32 0, i32 0) => offset must be undef
        call %.ResRet.f32 @.bufferLoad.f32(i32 68, H %u3struct, i32 _, i32 0) => requires defined index and offset
        call %.ResRet.f32 @.bufferLoad.f32(i32 68, H %b0, i32 0, i32 _) => only run on UAV/SRV | only works on Raw
        call %.ResRet.f32 @.rawBufferLoad.f32(i32 139, H %u1typed, i32 0, i32 _, i8 1, i32 4) => only works on Raw
        call %.ResRet.f32 @.rawBufferLoad.f32(i32 139, H %t5raw, i32 0, i32 _, i8 1, i32 %n) => alignment value must be a constant
        call void @.bufferStore.f32(i32 69, H %u1typed, i32 0, i32 _, float %f, float _, float _, float _, i8 1) => all four components
        call void @.bufferStore.f32(i32 69, H %t5raw, i32 0, i32 _, float %f, float _, float _, float _, i8 1) => should be on uav
        call void @.bufferStore.f32(i32 69, H %u2raw, i32 0, i32 _, float %f, float _, float %f, float _, i8 5) => must be contiguous
        call void @.bufferStore.f32(i32 69, H %u2raw, i32 0, i32 _, float %f, float _, float _, float _, i8 3) => undefined values
        call void @.bufferStore.f32(i32 69, H %u2raw, i32 0, i32 _, float %f, float %f, float _, float _, i8 1) => write mask is 1 and store value mask is 3
        call void @.bufferStore.f32(i32 69, H %u2raw, i32 0, i32 _, float %f, float _, float _, float _, i8 _) => Mask of BufferStore must be an immediate
        call void @.rawBufferVectorStore.v2f32(i32 304, H %u3struct, i32 0, i32 _, <2 x float> _, i32 4) => undefined values | requires defined index
        call %.CBufRet.i32 @.cbufferLoadLegacy.i32(i32 59, H %b0, i32 1) =>
        call %.CBufRet.i32 @.cbufferLoadLegacy.i32(i32 59, H %b0, i32 2) => Cbuffer access out of bound
        call %.CBufRet.i32 @.cbufferLoadLegacy.i32(i32 59, H %t5raw, i32 %n) => Expect Cbuffer
        call i32 @.atomicBinOp.i32(i32 78, H %t5raw, i32 0, i32 0, i32 _, i32 _, i32 1) => Non-UAV destination
        call i32 @.atomicBinOp.i32(i32 78, H %u0flat, i32 0, i32 0, i32 _, i32 _, i32 1) => coord uninitialized
        call i32 @.atomicCompareExchange.i32(i32 79, H %u3struct, i32 0, i32 _, i32 _, i32 1, i32 2) => requires defined index
        call i32 @.bufferUpdateCounter(i32 70, H %t5raw, i8 1) => only on UAV | only on structured | HasCounter
        call i1 @.checkAccessFullyMapped.i32(i32 71, i32 %n) => only be used on resource status",
    );
}

#[test]
fn samples_and_gathers() {
    let sample = |operands: &str, expected: &str| {
        format!("call %.ResRet.f32 @.sample.f32(i32 60, {operands}, float _) => {expected}\n")
    };
    let (xy, xyz, none) =
        ("float %f, float %f, float _, float _", "float %f, float %f, float %f, float _", "i32 _, i32 _, i32 _");
    let cases = [
        sample(&format!("H %t0flat, H %s0, {xy}, i32 -8, i32 7, i32 _"), ""),
        sample(&format!("H %t0flat, H %s0, {xy}, i32 8, i32 %n, i32 0"), "range -8 to 7 | range -8 to 7 | out of bound offset"),
        sample(&format!("H %t0flat, H %s0, {xy}, i32 0, i32 _, i32 _"), "offset uninitialized"),
        sample(&format!("H %t0flat, H %s0, {xyz}, {none}"), "out of bound coord"),
        sample(&format!("H %t1deep, H %s0, {xy}, {none}"), "coord uninitialized"),
        sample(&format!("H %t0flat, H %s1compare, {xy}, {none}"), "sampler declared in default mode"),
        sample(&format!("H %t4int, H %s0, {xy}, {none}"), "UNORM, SNORM or FLOAT"),
        sample(&format!("H %u0flat, H %s0, {xy}, {none}"), "should be on srv"),
        sample(&format!("H %t3multi, H %s0, {xy}, {none}"), "sample/_l/_d requires resource"),
        format!(
            "call %.ResRet.f32 @.sampleBias.f32(i32 61, H %t0flat, H %s0, {xy}, {none}, float 16.0, float _) => [-16.000000,15.990000], but 16.000000
            call %.ResRet.f32 @.sampleCmpLevelZero.f32(i32 65, H %t1deep, H %s0, {xyz}, {none}, float %f) => comparison mode | samplec requires
            call %.ResRet.f32 @.textureGather.f32(i32 73, H %t2cube, H %s0, {xyz}, i32 0, i32 _, i32 0) => out of bound offset
            call %.ResRet.f32 @.textureGather.f32(i32 73, H %t1deep, H %s0, {xyz}, i32 _, i32 _, i32 0) => gather requires
            call float @.calculateLOD.f32(i32 81, H %t3multi, H %s1compare, float %f, float %f, float _, i1 true) => lod instruction | lod requires"
        ),
    ];
    check(&with_handles(pixel(6)), &cases.concat());
    check(&with_handles(pixel(7)), &sample(&format!("H %t4int, H %s0, {xy}, i32 8, i32 %n, i32 _"), ""));
}

#[test]
fn texels_and_dimensions() {
    check(
        &with_handles(pixel(6)),
        "call %.ResRet.f32 @.textureLoad.f32(i32 66, H %u0flat, i32 0, i32 0, i32 0, i32 _, i32 1, i32 1, i32 _) => support offset | support mipLevel
        call %.ResRet.f32 @.textureLoad.f32(i32 66, H %t3multi, i32 _, i32 0, i32 _, i32 _, i32 _, i32 _, i32 _) => require sampleIndex | coord uninitialized
        call %.ResRet.f32 @.textureLoad.f32(i32 66, H %t2cube, i32 0, i32 0, i32 0, i32 0, i32 _, i32 _, i32 _) => texture load only works
        call void @.textureStore.f32(i32 67, H %t0flat, i32 0, i32 0, i32 _, float %f, float %f, float %f, float _, i8 7) => on uav | all four
        call void @.textureStore.f32(i32 67, H %u1typed, i32 0, i32 _, i32 _, float %f, float %f, float %f, float %f, i8 15) => texture store only works
        call %.Dimensions @.getDimensions(i32 72, H %t5raw, i32 0) => Use mip level on buffer
        call %.Dimensions @.getDimensions(i32 72, H %s0, i32 0) => Invalid resource kind",
    );
    let sizes = with_handles(pixel(6)).code("%sizes = call %.Dimensions @.getDimensions(i32 72, H %t0flat, i32 0)");
    check(&sizes, "extractvalue %.Dimensions %sizes, 2 => undef dimension z on Texture2D");
}

#[test]
fn handles() {
    check(
        &with_handles(pixel(6)),
        "call H @.createHandleFromBinding(i32 217, %.ResBind { i32 1, i32 -1, i32 0, i8 0 }, i32 900, i1 false) =>
        call H @.createHandleFromBinding(i32 217, %.ResBind { i32 1, i32 3, i32 0, i8 0 }, i32 4, i1 false) => in-range
        call H @.createHandleFromBinding(i32 217, %.ResBind { i32 0, i32 0, i32 0, i8 4 }, i32 0, i1 false) => in-range
        call H @.annotateHandle(i32 216, H %b0.new, %.ResourceProperties { i32 0, i32 0 }) => in-range
        call H @.annotateHandle(i32 216, H %b0, %.ResourceProperties { i32 11, i32 0 }) => returned by createHandle
        call i32 @.bufferUpdateCounter(i32 70, H _, i8 1) => uninitialized | only on UAV | only on structured | HasCounter
        call %.Dimensions @.getDimensions(i32 72, H %t5raw.new, i32 _) => returned by createHandle | returned by createHandle | Invalid resource kind",
    );
    let declared =
        |minor| pixel(minor).declare(0, [0, 2, 1], "i32 11, i32 0, null").declare(0, [0, 4, 4], "i32 11, i32 0, null");
    check(
        &declared(0).code("%n = call i32 @.waveGetLaneIndex(i32 111)"),
        "call H @.createHandle(i32 57, i8 0, i32 1, i32 %n, i1 false) =>
        call H @.createHandle(i32 57, i8 0, i32 0, i32 %n, i1 false) => in-range
        call H @.createHandle(i32 57, i8 0, i32 1, i32 8, i1 false) => in-range
        call H @.createHandle(i32 57, i8 1, i32 0, i32 2, i1 false) => in-range",
    );
    check(&declared(6), "call H @.createHandle(i32 57, i8 0, i32 0, i32 2, i1 false) => Shader model 6.5 and below");
}

#[test]
fn declared_resources() {
    let uav = |rest| Module::new("vs_6_0").declare(1, [1, 0, 4], rest);
    check_messages(
        &uav("i32 5, i1 false, i1 false, i1 true, null"),
        "only allowed in 5.0+ pixel | not supported with UAVs",
    );
    check_messages(&uav("i32 11, i1 true, i1 true, i1 false, null"), "only on structured | globallycoherent cannot");
    check_messages(
        &uav("i32 12, i1 false, i1 false, i1 false, !{i32 1, i32 2050}"),
        "multiple of 4 | larger than 2048",
    );
    let raw = "i32 11, i1 false, i1 false, i1 false, null";
    check_messages(&uav(raw).declare(1, [1, 4, 1], raw).declare(1, [0, 3, 1], raw), "");
    check_messages(
        &uav(raw).declare(1, [1, 3, 1], raw),
        "with base 3 size 1 overlap with other resource with base 0 size 4 in space 1",
    );
    check_messages(&pixel(0).declare(2, [0, 0, 1], "i32 65540, null"), "exceeding maximum of 65536");
}

#[test]
fn opcodes_and_overloads() {
    check(
        &pixel(0),
        "call float @.unary.f32(i32 400, float 1.0) => [0..312] or a supported experimental opcode.  400 specified
        call float @.unary.f32(i32 230, float 1.0) => reserved opcodes
        call float @.unary.f32(i32 _, float 1.0) => Opcode of DXIL operation must be an immediate
        call float @.sine.f32(i32 13, float 1.0) => 'dx.op.sine.f32' is not a DXILOpFuncition for DXILOpcode 'Sin'
        call double @.unary.f64(i32 13, double 1.0) => overload must be valid
        call float @.binary.f32(i32 13, float 1.0, float 1.0) => not a DXILOpFuncition | 'dx.op.unary.f32' does not match
        call float @.unary.f32(i32 23, float 0x7FF0000000000000) => No indefinite logarithm
        call i1 @.isSpecialFloat.f16(i32 8, half 1.0) => require Shader Model 6.9
        call i32 @.viewID.i32(i32 138) => Opcode ViewID not valid in shader model ps_6_0. | Entry function | with the shader model
        call i32 @.groupId.i32(i32 94, i32 0) => Opcode GroupId not valid | Entry function | shader stage (ps)
        call void @.nop(i32 -2147483648) => requires an experimental shader model | Entry function | with the shader model
        call void @.barrier(i32 80, i32 9) => must only sync UAV | Entry function | shader stage | requires a visible group",
    );
    check(&pixel(10), "call void @.nop(i32 -2147483648) =>");
    let derivative = "call float @.unary.f32(i32 83, float 1.0) =>";
    check(
        &Module::compute(5, [4, 1, 1]),
        &format!("{derivative} 'Shader Model 6.6+' | Entry function | shader model. | 6.6 and above"),
    );
    check(&Module::compute(6, [3, 2, 1]), &format!("{derivative} Entry function | NumThreads (3, 2, 1)"));
    check(
        &Module::compute(8, [1; 3]),
        "call void @.barrier(i32 80, i32 1) => some form of memory barrier
        call void @.barrier(i32 80, i32 6) => both _ugroup and _uglobal
        call void @.barrierByMemoryType(i32 244, i32 17, i32 %id) => Invalid memory type flags | is not constant",
    );
}

#[test]
fn signatures_and_entry_points() {
    check(
        &pixel(1).input(Element::POSITION).input(Element::uint("TAG", [1, 0])).output(Element::TARGET),
        "call float @.loadInput.f32(i32 4, i32 2, i32 0, i8 0, i32 _) => in-range
        call float @.loadInput.f32(i32 4, i32 0, i32 1, i8 4, i32 0) => Row between 0~1, got 1 | Col between 0~4 | Operand must be defined
        call void @.storeOutput.f32(i32 5, i32 0, i32 0, i8 _, float 1.0) => Col of LoadInput/StoreOutput must be an immediate
        call float @.evalCentroid.f32(i32 89, i32 0, i32 0, i8 0) => ps_6_1 does not support pull-model
        call float @.evalCentroid.f32(i32 89, i32 1, i32 0, i8 0) => Interpolation mode on TAG
        call float @.attributeAtVertex.f32(i32 137, i32 0, i32 0, i8 0, i8 0) => must have nointerpolation",
    );
    let geometry =
        |state: &str| Module::new("gs_6_0").input(Element::POSITION).property(format!("i32 1, !{{{state}}}"));
    check(
        &geometry("i32 2, i32 1, i32 5, i32 1, i32 1"),
        "call float @.loadInput.f32(i32 4, i32 0, i32 0, i8 0, i32 2) => VertexID between 0~2, got 2
        call void @.emitStream(i32 97, i8 1) => StreamID between 0 2 , got 1
        call void @.cutStream(i32 98, i8 -1) => StreamID between 0~4, got -1",
    );
    check_messages(
        &geometry("i32 4, i32 1025, i32 1, i32 2, i32 0"),
        "vertex count | instance count | topology | input primitive",
    );
    let waves = |sizes| Module::compute(8, [1; 3]).property(format!("i32 23, !{{{sizes}}}"));
    check_messages(&waves("i32 32, i32 64, i32 64"), "");
    check_messages(&waves("i32 32, i32 64, i32 16"), "Preferred (16) outside Min..Max range [32..64]");
    check_messages(&waves("i32 48, i32 0, i32 0"), "Min (48) outside valid range");
    check(
        &pixel(0).global("@shared = external addrspace(3) global i32"),
        "load i32, i32 addrspace(3)* @shared => from non-compute entry points | Entry function | visible group",
    );
    check_messages(&Module::compute(0, [32, 1, 65]), "Z size 65 outside | Count 2080");
}

#[test]
fn plain_instructions() {
    check(
        &Module::compute(0, [1; 3])
            .global("@shared = external addrspace(3) global i64\n@private = internal global i32 0"),
        "add i32 %id, _ => uninitialized
        udiv i32 %id, 0 => No unsigned integer division by zero
        trunc i32 %id to i8 => I8 can only be used
        zext i32 %id to i33 => 'i33' has an invalid width
        insertelement <2 x i32> _, i32 %id, i32 0 => allowed type
        atomicrmw add i32* @private, i32 1 seq_cst => Non-groupshared
        atomicrmw add i64 addrspace(3)* @shared, i64 1 seq_cst => 64-bit atomic operations
        select i1 true, i64 addrspace(3)* @shared, i64 addrspace(3)* @shared => unambiguous TGSM
        call void @main() => Recursion is not permitted",
    );
    check_messages(&pixel(0).global("declare void @outside()"), "External function 'outside' is not a DXIL function");
}

fn read(text: &str) -> lgc9::Result<lgc9::Pipeline> {
    let source = Source::new("test.ll", text.as_bytes())?;
    SourcePipeline::new(vec![SourceShader::from_dxil(source, None, None)?]).read()
}

#[test]
fn what_does_not_compile_is_named() {
    let compute = || Module::compute(6, [1; 3]);
    let cases = [
        (Module::new("hs_6_0"), "hull shaders"),
        (Module::new("ms_6_5"), "mesh shaders"),
        (compute().property("i32 11, !{i32 32}"), "WaveSize"),
        (compute().code("call i32 @.allocateRayQuery(i32 178, i32 0)"), "AllocateRayQuery"),
        (compute().code("call H @.createHandleFromHeap(i32 218, i32 0, i1 false, i1 false)"), "ResourceDescriptorHeap"),
        (
            pixel(6)
                .handle("u0", UAV | ORDERED | RAW, 0)
                .code("call %.Dimensions @.getDimensions(i32 72, H %u0, i32 undef)"),
            "rasterizer-ordered",
        ),
    ];
    for (module, name) in cases {
        let error = read(&module.text()).unwrap_err();
        assert!(error.kind() == ErrorKind::Unsupported && error.to_string().contains(name), "{error}");
    }
}

fn sampling_shader() -> String {
    let module = with_handles(pixel(6)).input(Element::POSITION).output(Element::TARGET).declare(
        0,
        [0, 0, 1],
        "i32 2, i32 0, !{i32 0, i32 9}",
    );
    let module = module.code(
        "%x = call float @.loadInput.f32(i32 4, i32 0, i32 0, i8 0, i32 undef)
        %texel = call %.ResRet.f32 @.sample.f32(i32 60, H %t0flat, H %s0, float %x, float %f, float undef, float undef, i32 1, i32 0, i32 undef, float undef)
        %red = extractvalue %.ResRet.f32 %texel, 0
        call void @.rawBufferStore.f32(i32 140, H %u3struct, i32 %n, i32 4, float %red, float undef, float undef, float undef, i8 1, i32 4)",
    );
    module.write(0, &["%red"]).text()
}

#[test]
fn how_a_file_is_saved_does_not_matter() {
    let text = sampling_shader();
    let saved = format!("\u{feff}\r\n{}", text.replace(", ", ",\t").replace('\n', " ; remark\r\n\r\n").trim_end());
    assert_eq!(read(&saved).unwrap(), read(&text).unwrap());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(8), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_changed_number_is_never_an_internal_error(place: prop::sample::Index, number in prop_oneof![-1..16i64, 0..320i64, any::<u32>().prop_map(i64::from)]) {
        let text = sampling_shader();
        let mut words: Vec<_> = text.split_inclusive([' ', ',', ')', '}']).map(str::to_owned).collect();
        let numbers: Vec<_> = (0..words.len()).filter(|&index| words[index].trim_end_matches([' ', ',', ')', '}']).parse::<i64>().is_ok()).collect();
        let word = &mut words[*place.get(&numbers)];
        word.replace_range(..word.len() - 1, &number.to_string());
        let error = read(&words.concat()).err();
        prop_assert!(error.as_ref().is_none_or(|error| error.kind() != ErrorKind::Internal), "{error:?}");
    }
}
