// Lanes that leave a loop by a bare break wait in no mask of their own: the mask from before the loop is restored.
// RUN: lgc -backend=native %s -o - | FileCheck %s

// CHECK:     s_mov_b64 [[SAVED:s\[[0-9:]+\]]], exec
// CHECK-NOT: s_or_b64
// CHECK:     s_mov_b64 exec, [[SAVED]]
// CHECK-NOT: s_or_b64
// CHECK:     buffer_store_dword

#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint data[]; };

void main() {
  uint x = gl_LocalInvocationIndex;
  for (;;) {
    x = data[x];
    if (x == 1) break;
    x = data[x + 1];
    if (x == 2) break;
    x = data[x + 2];
    if (x == 3) break;
  }
  data[0] = x;
}
