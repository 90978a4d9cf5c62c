// LLVM merges each load with those of later steps, and spills 52 registers. The second try shows it only a few at a time.
// RUN: lgc %s -vgpr-limit=56 -o /dev/null -stats=json | FileCheck %s

// CHECK: "scratch_bytes":{{0|16}},

#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint count; float results[]; };
shared float tile[1024];

void main() {
  uint lane = gl_LocalInvocationIndex;
  float sums[32];
  [[unroll]] for (uint i = 0; i < 32; i++) sums[i] = 0.0;
  [[dont_unroll]] for (uint step = 0; step < count; step++) {
    tile[step + lane] = results[step + lane];
    barrier();
    [[unroll]] for (uint k = 0; k < 4; k++) {
      float last = sums[31];
      [[unroll]] for (uint i = 0; i < 32; i++) last = sums[i] = fma(tile[lane + (4 * i + k)], last, sums[i]);
    }
    barrier();
  }
  [[unroll]] for (uint i = 0; i < 32; i++) results[32 * lane + i] = sums[i];
}
