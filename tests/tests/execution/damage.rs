//! Damages ELF files of our own, and shows that the simulator notices.

use lgc9::state::PipelineState;
use lgc9::{ApiStage, Input};
use lgc9_sim::{Draw, FaultKind, Pipeline, Stage};
use lgc9_tests::{Gpu, glsl, on_each_backend};
use pal_metadata::registers::{VgtEsgsRingItemsize, VgtGsVertItemsize, VgtGsvsRingItemsize};
use pal_metadata::{PipelineElf, UserDataMapping};

const RESOURCES: &str = "layout(binding = 0) buffer Data { uint data[]; };
    layout(push_constant) uniform Constants { uint scale, bias; };";

const REVERSE: &str = "layout(local_size_x = 256) in;
    shared uvec4 values[256];
    void main() {
        uint i = gl_LocalInvocationIndex;
        values[i] = uvec4(data[i] * scale, bias, i, i * i);
        barrier();
        uvec4 other = values[255 - i];
        data[i] = other.x + other.y + other.z * other.z - other.w;
    }";

const VERTEX: &str = "layout(location = 0) out uint value;
    void main() { value = gl_VertexIndex * scale; }";

/// Each triangle becomes two points, in its own two pixels.
const GEOMETRY: &str = "layout(triangles) in;
    layout(points, max_vertices = 2) out;
    layout(location = 0) in uint values[];
    layout(location = 0) flat out uint value;
    void main() {
        for (int i = 0; i < 2; i++) {
            gl_Position = vec4((2 * gl_PrimitiveIDIn + i + 0.5) / 128 - 1, 0, 0, 1);
            value = values[i] + values[2];
            EmitVertex();
        }
    }";

const FRAGMENT: &str = "layout(location = 0) flat in uint value;
    void main() { data[int(gl_FragCoord.x)] = value + bias; }";

const DWORDS: u32 = 256;
const SCALE: u32 = 3;
const BIAS: u32 = 1000;

#[derive(Debug, PartialEq)]
enum Outcome {
    Right,
    Wrong,
    Fault(FaultKind),
}

struct Victim<'a> {
    gpu: &'a mut Gpu,
    state: PipelineState,
    elf: PipelineElf,
    draw: Option<Draw>,
    expected: Vec<u32>,
}

impl<'a> Victim<'a> {
    fn new(gpu: &'a mut Gpu, stages: &[(ApiStage, &str)], draw: Option<Draw>, expected: impl Fn(u32) -> u32) -> Self {
        let sources: Vec<_> = stages.iter().map(|&(stage, body)| (stage, format!("{RESOURCES}\n{body}"))).collect();
        let source = glsl(&Vec::from_iter(sources.iter().map(|(stage, source)| (*stage, source.as_str()))));
        let (state, elf) = (source.read().unwrap().state, gpu.compile(&source).binary.parse().unwrap());
        gpu.bindings.push_constants = [SCALE, BIAS].map(u32::to_le_bytes).concat();
        let mut victim = Self { gpu, state, elf, draw, expected: (0..DWORDS).map(expected).collect() };
        assert_eq!(victim.damaged(|_| {}), Outcome::Right);
        victim
    }

    fn compute(gpu: &'a mut Gpu) -> Self {
        Self::new(gpu, &[(ApiStage::Compute, REVERSE)], None, |i| (DWORDS - 1 - i) * SCALE + BIAS)
    }

    fn geometry(gpu: &'a mut Gpu) -> Self {
        let stages = &[(ApiStage::Vertex, VERTEX), (ApiStage::Geometry, GEOMETRY), (ApiStage::Fragment, FRAGMENT)];
        let draw = Draw { count: DWORDS / 2 * 3, framebuffer_size: [DWORDS, 1], ..Draw::default() };
        Self::new(gpu, stages, Some(draw), |x| (x / 2 * 6 + x % 2 + 2) * SCALE + BIAS)
    }

    /// The first outcome under a few seeds that is not the right one.
    fn damaged(&mut self, damage: impl FnOnce(&mut PipelineElf)) -> Outcome {
        let mut elf = self.elf.clone();
        damage(&mut elf);
        let pipeline = Pipeline::load(&elf.to_bytes().unwrap(), &lgc9_cli::simulator_layout(&self.state)).unwrap();
        let gpu = &mut *self.gpu;
        let run = |seed| {
            let data = gpu.bind_buffer(0, &Vec::from_iter(0..DWORDS));
            gpu.device.options.seed = seed;
            let result = match &self.draw {
                Some(draw) => gpu.device.draw(&pipeline, &gpu.bindings, draw).map(|_| ()),
                None => gpu.device.dispatch(&pipeline, &gpu.bindings, [1; 3]),
            };
            match result {
                Err(error) => Some(Outcome::Fault(error.fault_kind().unwrap())),
                Ok(()) => (gpu.dwords(data) != self.expected).then_some(Outcome::Wrong),
            }
        };
        (0..4).find_map(run).unwrap_or(Outcome::Right)
    }

    /// Replaces each one-dword instruction that starts with this text by `s_nop`, one at a time.
    fn without_each(&mut self, stage: Stage, text: &str) -> Vec<Outcome> {
        const NOP: u32 = 0xbf80_0000;
        let function = self.elf.entry_point(stage).unwrap();
        let instructions = lgc9_sim::disassemble(&self.elf.functions[function].code, self.elf.chip);
        let remove = |at: usize| {
            self.damaged(|elf| elf.functions[function].code[at..at + 4].copy_from_slice(&NOP.to_le_bytes()))
        };
        instructions.into_iter().filter(|(_, line)| line.starts_with(text)).map(|(at, _)| at).map(remove).collect()
    }
}

#[test]
fn a_removed_wait_is_a_fault() {
    on_each_backend(|gpu| {
        let outcomes = Victim::compute(gpu).without_each(Stage::Cs, "s_waitcnt");
        let caught = outcomes.iter().filter(|&outcome| *outcome == Outcome::Fault(FaultKind::MissingWait)).count();
        // The descriptor, the input, the LDS write and the LDS read each need one. A compiler may have more.
        assert!(caught >= 4 && !outcomes.contains(&Outcome::Wrong), "{outcomes:?}");
    });
}

#[test]
fn a_removed_barrier_gives_wrong_values() {
    on_each_backend(|gpu| {
        assert_eq!(Victim::compute(gpu).without_each(Stage::Cs, "s_barrier"), [Outcome::Wrong]);
        assert_eq!(Victim::geometry(gpu).without_each(Stage::Gs, "s_barrier"), [Outcome::Wrong]);
    });
}

#[test]
fn a_removed_gs_done_is_a_fault() {
    on_each_backend(|gpu| {
        let outcomes = Victim::geometry(gpu).without_each(Stage::Gs, "s_sendmsg sendmsg(MSG_GS_DONE");
        assert_eq!(outcomes, [Outcome::Fault(FaultKind::Message)]);
    });
}

#[test]
fn a_changed_ring_item_size_is_noticed() {
    on_each_backend(|gpu| {
        let mut victim = Victim::geometry(gpu);
        let mut with = |change: fn(&mut pal_metadata::Registers)| {
            victim.damaged(|elf| change(&mut elf.metadata.pipeline.registers))
        };
        assert_ne!(with(|registers| registers.update(|size: VgtEsgsRingItemsize| (size.0 + 1).into())), Outcome::Right);
        assert_ne!(with(|registers| registers.update(|size: VgtGsvsRingItemsize| (size.0 - 2).into())), Outcome::Right);
        assert_ne!(with(|registers| registers.update(|size: VgtGsVertItemsize| (size.0 + 1).into())), Outcome::Right);
    });
}

#[test]
fn remapped_user_data_is_noticed() {
    on_each_backend(|gpu| {
        let mut victim = Victim::compute(gpu);
        let mut remap = |from, to| {
            victim.damaged(|elf| {
                let registers = &mut elf.metadata.pipeline.registers;
                let sgpr =
                    (0..16).find(|&sgpr| registers.user_data(Stage::Cs, sgpr) == Some(UserDataMapping::Entry(from)));
                registers.set_user_data(Stage::Cs, sgpr.unwrap(), UserDataMapping::Entry(to));
            })
        };
        assert_eq!(remap(0, 1), Outcome::Fault(FaultKind::Memory));
        assert_eq!(remap(1, 2), Outcome::Wrong);
    });
}

#[test]
fn a_lowered_vgpr_count_is_a_fault() {
    on_each_backend(|gpu| {
        let outcome = Victim::geometry(gpu).damaged(|elf| {
            let registers = &mut elf.metadata.pipeline.registers;
            registers.set_rsrc1(Stage::Gs, registers.rsrc1(Stage::Gs).with_vgprs(0));
        });
        assert_eq!(outcome, Outcome::Fault(FaultKind::Register));
    });
}
