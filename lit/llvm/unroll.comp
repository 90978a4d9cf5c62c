// Hints decide whether a loop is unrolled, but none makes the code grow without bound.
// RUN: lgc %s -emit-llvm -o - | FileCheck %s

// CHECK-COUNT-300: call {{.*}} @llvm.amdgcn.exp2
// CHECK-NOT:       call {{.*}} @llvm.amdgcn.exp2
// CHECK:           call {{.*}} @llvm.amdgcn.log
// CHECK-NOT:       call {{.*}} @llvm.amdgcn.log
// CHECK:           call {{.*}} @llvm.amdgcn.rsq
// CHECK-NOT:       call {{.*}} @llvm.amdgcn.rsq

#version 450
#extension GL_EXT_control_flow_attributes : require
layout(binding = 0) buffer Data { float value; };

void main() {
  float x = value;
  [[unroll]] for (int i = 0; i < 300; i++) x = exp2(3.0 * x + 1.0);
  [[dont_unroll]] for (int i = 0; i < 2; i++) x = log2(x);
  [[unroll]] for (int i = 0; i < 100000; i++) x = inversesqrt(x);
  value = x;
}
