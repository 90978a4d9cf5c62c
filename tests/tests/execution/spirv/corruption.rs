//! A quick, seeded relative of the fuzz targets.

use lgc9::source::{Language, Origin, ShaderText};
use lgc9::{ApiStage, ErrorKind, Input, ShaderModule, ShaderStage, SpirvPipeline};

const SHADER: &str = "#version 450
    layout(location = 0) in Block { vec2 uv[2]; flat int pick; };
    layout(location = 0) out vec4 color;
    layout(binding = 0) uniform sampler2D images[2];
    layout(binding = 1, row_major) buffer Data { mat3 m; uint counts[]; };
    float shade(inout float table[20], int at) { return at > 3 ? table[at]++ : length(m[at]); }
    void main() {
        float table[20];
        for (int i = 0; i < pick; ++i) {
            switch (i) { case 2: discard; case 5: continue; default: table[i] = atomicAdd(counts[i], 1); }
        }
        color = texture(images[pick], uv[pick]) * shade(table, pick);
    }";

#[test]
fn damaged_spirv_is_read_or_refused_but_never_a_fault_of_the_compiler() {
    let (language, origin) = (Language::Glsl(ApiStage::Fragment), &Origin::whole("test"));
    let intact =
        ShaderText { language, text: SHADER, origin, entry_point: None, environment: None }.to_spirv().unwrap();
    let read = |spirv: &[u8]| {
        let stages = vec![ShaderStage::new(ApiStage::Fragment, &ShaderModule::new(spirv)?)];
        SpirvPipeline { stages, state: Default::default() }.read()
    };
    read(&intact).unwrap();
    assert!((0..intact.len()).step_by(4).all(|length| read(&intact[..length]).is_err()));

    let mut random = fastrand::Rng::with_seed(5);
    for case in 0..1500 {
        let mut damaged = intact.clone();
        // Ids and most operands are small, so a word's low byte makes the subtlest faults.
        damaged[4 * random.usize(..intact.len() / 4)] = random.u8(..128);
        assert!(read(&damaged).err().is_none_or(|error| error.kind() != ErrorKind::Internal), "case {case}");
    }
}
