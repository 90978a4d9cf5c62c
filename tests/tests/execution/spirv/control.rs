//! Branches, phis, calls and constants.

use lgc9::source::Language;
use lgc9::{ApiStage, Specialization};

use super::{check_compute, compute_assembly, compute_glsl, glsl, shader};

#[test]
fn calls_return_early_from_loops_and_write_through_their_arguments() {
    let shader = compute_glsl(
        8,
        "uint steps(uint x, inout uint peak) {
            for (uint count = 0; count < 100; ++count) {
                if (x == 1) return count;
                switch (x & 1) { case 0: x /= 2; continue; default: x = 3 * x + 1; }
                peak = max(peak, x);
            }
            return 100;
        }
        void main() { uint peak = 0; data[lane] = (steps(data[lane], peak) + steps(lane + 1, peak)) * 10000 + peak; }",
    );
    let collatz =
        |x: u32| std::iter::successors(Some(x), |&x| (x != 1).then_some(if x % 2 == 0 { x / 2 } else { 3 * x + 1 }));
    let steps = |x| collatz(x).count() as u32 - 1;
    let peak = |x| collatz(x).filter(|&x| x % 2 == 1 && x != 1).map(|x| 3 * x + 1).max().unwrap_or(0);
    let inputs = [1, 2, 3, 6, 7, 9, 16, 25];
    let expected: Vec<_> =
        inputs.into_iter().zip(1..).map(|(x, y)| (steps(x) + steps(y)) * 10000 + peak(x).max(peak(y))).collect();
    check_compute(shader, &inputs, &expected);
}

#[test]
fn phis_of_a_loop_swap_their_values() {
    let body = "OpBranch %loop
        %loop = OpLabel
        %a = OpPhi %uint %u3 %entry %b %loop
        %b = OpPhi %uint %u7 %entry %a %loop
        %count = OpPhi %uint %u0 %entry %next %loop
        %next = OpIAdd %uint %count %u1
        %again = OpULessThan %bool %count %x
        OpBranchConditional %again %loop %after
        %after = OpLabel
        OpStore %slot %a";
    check_compute(compute_assembly(4, "", body), &[0, 1, 2, 5], &[3, 7, 3, 7]);
}

#[test]
fn a_switch_on_64_bits_feeds_a_phi_from_shared_and_falling_cases() {
    let body = "%wide = OpUConvert %ulong %x
        %key = OpShiftLeftLogical %ulong %wide %shift
        OpSwitch %key %merge 0x100000000 %first 0x200000000 %second 0x300000000 %first 0x400000000 %merge
        %first = OpLabel
        OpBranch %second
        %second = OpLabel
        %inner = OpPhi %uint %u5 %first %u6 %entry
        OpBranch %merge
        %merge = OpLabel
        %result = OpPhi %uint %inner %second %u9 %entry
        OpStore %slot %result";
    let declarations = "%ulong = OpTypeInt 64 0\n%shift = OpConstant %uint 32";
    check_compute(compute_assembly(5, declarations, body), &[0, 1, 2, 3, 4], &[9, 5, 6, 5, 9]);
}

#[test]
fn a_loop_may_have_two_entries() {
    let body = "%small = OpULessThan %bool %x %u2
        OpBranchConditional %small %add %double
        %add = OpLabel
        %a = OpPhi %uint %x %entry %doubled %double
        %added = OpIAdd %uint %a %u1
        OpBranch %double
        %double = OpLabel
        %d = OpPhi %uint %x %entry %added %add
        %doubled = OpIMul %uint %d %u2
        %again = OpULessThan %bool %doubled %u9
        OpBranchConditional %again %add %after
        %after = OpLabel
        OpStore %slot %doubled";
    check_compute(compute_assembly(4, "", body), &[0, 1, 2, 3], &[14, 10, 10, 14]);
}

#[test]
fn specialisation_sizes_workgroups_and_arrays_and_picks_branches() {
    let mut shader = glsl(
        ApiStage::Compute,
        "layout(local_size_x_id = 0) in;
        layout(constant_id = 1) const int N = 2;
        layout(constant_id = 2) const bool DOUBLES = false;
        layout(constant_id = 3) const uint BIAS = 100;
        layout(binding = 0) buffer Data { uint data[]; };
        shared uint scratch[N * 2 + 1];
        void main() {
            uint value = scratch.length() + gl_WorkGroupSize.x + BIAS;
            data[gl_LocalInvocationIndex] = DOUBLES ? 2 * value : value;
        }",
    );
    shader.specialize(&[(0, 3), (1, 5), (2, 1)].map(|(id, bits)| Specialization { id, bits }));
    check_compute(shader, &[0; 4], &[228, 228, 228, 0]);
}

#[test]
fn hlsl_matrices_and_structs_keep_their_meaning() {
    let text = "RWStructuredBuffer<uint> data : register(u0);
        struct Pair { float2x2 m; float2 v; };
        float2 apply(Pair pair) { return mul(pair.m, pair.v); }
        [numthreads(2, 1, 1)] void main(uint lane : SV_GroupIndex) {
            Pair pair = { float2x2(1, 2, 3, 4), float2(data[lane], 10) };
            data[lane] = apply(pair)[lane];
        }";
    check_compute(shader(Language::Hlsl(ApiStage::Compute), text), &[5, 6], &[25, 58]);
}

#[test]
fn compute_derivatives_in_quads_follow_the_invocation_ids() {
    let shader = glsl(
        ApiStage::Compute,
        "#extension GL_NV_compute_shader_derivatives : require
        layout(local_size_x = 4, local_size_y = 4, derivative_group_quadsNV) in;
        layout(binding = 0) buffer Data { uint data[]; };
        void main() {
            float value = gl_GlobalInvocationID.x * 3 + gl_LocalInvocationID.y * 50;
            data[gl_LocalInvocationIndex] = uint(value + dFdx(value) * 1000 + dFdy(value) * 10000);
        }",
    );
    let expected: Vec<u32> = (0..16).map(|index| index % 4 * 3 + index / 4 * 50 + 503_000).collect();
    check_compute(shader, &[0; 16], &expected);
}

#[test]
fn a_long_switch_and_a_loop_with_many_exits_keep_each_lanes_value() {
    let cases: String = (0..150).map(|case| format!("case {case}: x = x * 3 + {case}; break;\n")).collect();
    let exits: String = (1..=150).map(|exit| format!("x += 7; if (x % 157 == {exit}) break;\n")).collect();
    let text = format!(
        "void main() {{ uint x = data[lane]; switch (x) {{ {cases} }} for (;;) {{ {exits} }} data[lane] = x; }}"
    );
    let inputs: Vec<u32> = (0..64).map(|lane| lane * 3).collect();
    let run = |&input: &u32| {
        let start = if input < 150 { input * 4 } else { input };
        (1..).map(|step| (step, start + 7 * step)).find(|(step, x)| x % 157 == (step - 1) % 150 + 1).unwrap().1
    };
    check_compute(compute_glsl(64, &text), &inputs, &Vec::from_iter(inputs.iter().map(run)));
}

#[test]
fn more_values_than_registers_outlive_many_branches_in_a_loop() {
    const VALUES: u32 = 400;
    let each = |line: fn(u32) -> String| (0..VALUES).map(line).collect::<String>();
    let made = each(|n| format!("uint v{n} = x * {n} + 1; if ((v{n} & 4) != 0) {{ data[64 + lane] = x; x += 5; }}\n"));
    let used = each(|n| format!("x = x * 3 ^ v{n};\n"));
    let text = format!(
        "void main() {{ uint x = lane; for (uint i = 0; i <= lane % 3; ++i) {{ {made} {used} }} data[lane] = x; }}"
    );
    let trip = |mut x: u32| {
        let make = |n: u32| {
            let value = x.wrapping_mul(n).wrapping_add(1);
            x = x.wrapping_add(if value & 4 != 0 { 5 } else { 0 });
            value
        };
        Vec::from_iter((0..VALUES).map(make)).into_iter().fold(x, |x, value| x.wrapping_mul(3) ^ value)
    };
    let expected = Vec::from_iter((0..64).map(|lane| (0..=lane % 3).fold(lane, |x, _| trip(x))));
    check_compute(compute_glsl(64, &text), &[0; 128], &expected);
}
