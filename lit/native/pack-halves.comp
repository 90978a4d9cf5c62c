// A tile of 8 by 2 sums is paired along its short side, where the factors take one instruction to bring together.
// RUN: lgc -backend=native %s -o - | FileCheck %s --implicit-check-not=v_perm_b32 --implicit-check-not=v_fma_f16

// CHECK:         .LBB
// CHECK:         v_perm_b32
// CHECK-COUNT-8: v_pk_fma_f16
// CHECK:         s_cbranch

#version 450
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Factors { uint count; uint words[]; };
layout(binding = 1) writeonly buffer Sums { float results[]; };

float16_t factor(uint step, uint index) {
  return unpackFloat2x16(words[(64 * step + gl_LocalInvocationIndex) * 10 + index]).y;
}

void main() {
  float16_t sums[16];
  [[unroll]] for (uint i = 0; i < 16; i++) sums[i] = 0.0hf;
  [[dont_unroll]] for (uint step = 0; step < count; step++) {
    [[unroll]] for (uint i = 0; i < 16; i++) sums[i] = fma(factor(step, i % 8), factor(step, 8 + i / 8), sums[i]);
  }
  [[unroll]] for (uint i = 0; i < 16; i++) results[16 * gl_LocalInvocationIndex + i] = float(sums[i]);
}
