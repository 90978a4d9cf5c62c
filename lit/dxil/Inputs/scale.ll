;
; Resource Bindings:
;
; Name                                 Type  Format         Dim      ID      HLSL Bind  Count
; ------------------------------ ---------- ------- ----------- ------- -------------- ------
; Settings                          cbuffer      NA          NA     CB0            cb0     1
; values                                UAV  struct         r/w      U0      u1,space2     1
;
target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"
target triple = "dxil-ms-dx"

%dx.types.Handle = type { i8* }
%dx.types.CBufRet.f32 = type { float, float, float, float }
%dx.types.ResRet.f32 = type { float, float, float, float, i32 }
%"class.RWStructuredBuffer<float>" = type { float }
%Settings = type { float }

; Function Attrs: nounwind
define void @main() #0 {
  %1 = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 1, i32 0, i32 1, i1 false), !dbg !20 ; line:6 col:3
  %2 = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 2, i32 0, i32 0, i1 false), !dbg !20
  %3 = call i32 @dx.op.threadId.i32(i32 93, i32 0), !dbg !20  ; ThreadId(component)
  call void @llvm.dbg.value(metadata i32 %3, i64 0, metadata !21, metadata !22), !dbg !20 ; var:"id" !DIExpression()
  switch i32 %3, label %4 [
    i32 0, label %11
    i32 7, label %11
  ], !dbg !20, !dx.controlflow.hints !12

; <label>:4                                       ; preds = %0
  %5 = call %dx.types.CBufRet.f32 @dx.op.cbufferLoadLegacy.f32(i32 59, %dx.types.Handle %2, i32 0), !dbg !20
  %6 = extractvalue %dx.types.CBufRet.f32 %5, 0, !dbg !20
  %7 = call %dx.types.ResRet.f32 @dx.op.bufferLoad.f32(i32 68, %dx.types.Handle %1, i32 %3, i32 0), !dbg !20
  %8 = extractvalue %dx.types.ResRet.f32 %7, 0, !dbg !20
  %9 = fmul fast float %8, %6, !dbg !20
  %10 = call float @dx.op.tertiary.f32(i32 46, float %9, float 0x3FB99999A0000000, float %8), !dbg !20, !dx.precise !13
  call void @dx.op.bufferStore.f32(i32 69, %dx.types.Handle %1, i32 %3, i32 0, float %10, float undef, float undef, float undef, i8 1), !dbg !20
  br label %11, !dbg !20

; <label>:11                                      ; preds = %4, %0, %0
  ret void, !dbg !20
}

; Function Attrs: nounwind readnone
declare void @llvm.dbg.value(metadata, i64, metadata, metadata) #1
declare i32 @dx.op.threadId.i32(i32, i32) #1
declare float @dx.op.tertiary.f32(i32, float, float, float) #1
declare %dx.types.Handle @dx.op.createHandle(i32, i8, i32, i32, i1) #2
declare %dx.types.CBufRet.f32 @dx.op.cbufferLoadLegacy.f32(i32, %dx.types.Handle, i32) #2
declare %dx.types.ResRet.f32 @dx.op.bufferLoad.f32(i32, %dx.types.Handle, i32, i32) #2
declare void @dx.op.bufferStore.f32(i32, %dx.types.Handle, i32, i32, float, float, float, float, i8) #3

attributes #0 = { nounwind "fp32-denorm-mode"="preserve" }
attributes #1 = { nounwind readnone }
attributes #2 = { nounwind readonly }
attributes #3 = { nounwind }

!llvm.dbg.cu = !{!14}
!llvm.module.flags = !{!18}
!dx.source.contents = !{!19}
!dx.version = !{!0}
!dx.shaderModel = !{!1}
!dx.resources = !{!2}
!dx.entryPoints = !{!8}

!0 = !{i32 1, i32 0}
!1 = !{!"cs", i32 6, i32 0}
!2 = !{null, !3, !6, null}
!3 = !{!4}
!4 = !{i32 0, %"class.RWStructuredBuffer<float>"* undef, !"values", i32 2, i32 1, i32 1, i32 12, i1 false, i1 false, i1 false, !5}
!5 = !{i32 1, i32 4}
!6 = !{!7}
!7 = !{i32 0, %Settings* undef, !"Settings", i32 0, i32 0, i32 1, i32 4, null}
!8 = !{void ()* @main, !"main", null, !2, !9}
!9 = !{i32 0, i64 16, i32 4, !10}
!10 = !{i32 32, i32 2, i32 1}
!11 = !{}
!12 = distinct !{!12, !"dx.controlflow.hints", i32 1}
!13 = !{i32 1}
!14 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !15, isOptimized: false, runtimeVersion: 0, emissionKind: 1, enums: !11, subprograms: !16)
!15 = !DIFile(filename: "scale.hlsl", directory: "")
!16 = !{!17}
!17 = !DISubprogram(name: "main", scope: !15, file: !15, line: 5, isLocal: false, isDefinition: true, function: void ()* @main)
!18 = !{i32 2, !"Debug Info Version", i32 3}
!19 = !{!"scale.hlsl", !"float scale; // not a comment; @llvm.dbg.value, !dbg !1\0A"}
!20 = !DILocation(line: 6, column: 3, scope: !17)
!21 = !DILocalVariable(tag: DW_TAG_arg_variable, name: "id", arg: 1, scope: !17, file: !15, line: 5)
!22 = !DIExpression()
