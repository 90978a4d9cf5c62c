; lgcdis prints what LLVM's assembler made, and the assembler makes the same again from the listing.

; DEFINE: %{assemble} = llvm-mc -triple=amdgcn--amdpal -mcpu=gfx900 -filetype=obj
; RUN: %{assemble} %s -o %t.elf
; RUN: lgcdis %t.elf -o %t.s
; RUN: FileCheck %s <%t.s
; RUN: %{assemble} %t.s -o - | lgcdis - | diff %t.s -

; CHECK-LABEL: {{^}}_amdgpu_vs_main:
; CHECK-NEXT: s_getpc_b64 s[0:1]
; CHECK-NEXT: s_add_u32 s0, s0, _rodata@rel32@lo+8
; CHECK-NEXT: s_addc_u32 s1, s1, _rodata@rel32@hi+16
; CHECK-NEXT: {{^}}.LBB0_1:
; CHECK-NEXT: s_cmp_eq_u32 doff_0_1_b@abs32@lo, 0
; CHECK-NEXT: s_cbranch_scc0 .LBB0_2
; CHECK-NEXT: v_mov_b32_e32 v0, "$numsamples"@abs32@lo
; CHECK-NEXT: s_branch .LBB0_1
; CHECK-NEXT: {{^}}.LBB0_2:
; CHECK-NEXT: s_endpgm
; CHECK-NEXT: .long 0x3f800000
	.text
	.globl _amdgpu_vs_main
	.type _amdgpu_vs_main,@function
_amdgpu_vs_main:
	s_getpc_b64 s[0:1]
	s_add_u32 s0, s0, .Lsecond@rel32@lo+4
	s_addc_u32 s1, s1, .Lsecond@rel32@hi+12
.Lloop:
	s_cmp_eq_u32 doff_0_1_b@abs32@lo, 0
	s_cbranch_scc0 .Lend
	v_mov_b32 v0, "$numsamples"@abs32@lo
	s_branch .Lloop
.Lend:
	s_endpgm
	.float 1.0
	.size _amdgpu_vs_main, .-_amdgpu_vs_main

; CHECK-LABEL: {{^}}_amdgpu_ps_main:
; CHECK-NEXT: .long 0xffffffff
; CHECK-NEXT: .reloc .+4, R_AMDGPU_ABS32, pushconst
; CHECK-NEXT: .long 0xbe8000ff, 0x00000000 ; s_mov_b32 s0,
; CHECK-NEXT: s_branch 100
	.p2align 8
	.globl _amdgpu_ps_main
	.type _amdgpu_ps_main,@function
_amdgpu_ps_main:
	.long 0xffffffff
	.reloc .+4, R_AMDGPU_ABS32, pushconst
	s_mov_b32 s0, lit(0)
	s_branch 100

; CHECK-LABEL: {{^}}_rodata:
; CHECK-NEXT: .long 0x00000007, 0x00000009
	.section .rodata
	.long 7
.Lsecond:
	.long 9

; CHECK-LABEL: {{^}}amdpal.pipelines:
; CHECK: .future_key: !str "text; with a comment sign"
; CHECK: 0x2c4c (SPI_SHADER_USER_DATA_VS_0): 0x10000000 ; GlobalTable
; CHECK: 0xa290 (VGT_GS_MODE): 0x600033 ; MODE=3 CUT_MODE=3 ONCHIP=3
; CHECK: 0xffff: 0x1
	.amdgpu_pal_metadata
---
amdpal.pipelines:
  - .future_key: "text; with a comment sign"
    .registers:
      0x2c4c: 0x10000000
      0xa290: 0x600033
      0xffff: 1
amdpal.version: [2, 3]
...
	.end_amdgpu_pal_metadata
