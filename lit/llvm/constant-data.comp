// A constant table follows the code, and leaves the loader nothing to relocate.
// RUN: lgc %s -o %t.elf && llvm-readelf -r %t.elf | FileCheck --check-prefix=ELF %s
// RUN: lgcdis %t.elf | FileCheck %s

// ELF: There are no relocations
// CHECK: s_getpc_b64 vcc
// CHECK: s_endpgm
// CHECK: .long {{.*}}0x000003e9, 0x000007d3

#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint values[]; };

const uint table[] = {1001, 2003, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67, 71, 73, 79, 83, 89,
                      97, 101, 103, 107, 109, 113, 127, 131, 137, 139, 149, 151, 157, 163, 167, 173};

void main() {
  values[gl_LocalInvocationIndex] = table[values[gl_LocalInvocationIndex]];
}
