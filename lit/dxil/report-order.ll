; Faults come by called function, in the order of the declarations, and for each from the last call to the first.
; RUN: not lgc -validate %s 2>&1 | FileCheck %s --match-full-lines

; CHECK:      Function: main: error: raw/typed buffer offset must be undef.
; CHECK-NEXT: note: at 'call void @dx.op.bufferStore.i32(i32 69, %dx.types.Handle %source, i32 0, i32 0, i32 1, i32 undef, i32 undef, i32 undef, i8 1)' in block 'done' of function 'main'.
; CHECK-NEXT: Function: main: error: Raw Buffer alignment value must be a constant.
; CHECK-NEXT: note: at '%"second load" = call %dx.types.ResRet.i32 @dx.op.rawBufferLoad.i32(i32 139, %dx.types.Handle %source, i32 4, i32 undef, i8 1, i32 %id)' in block 'done' of function 'main'.
; CHECK-NEXT: Function: main: error: raw/typed buffer offset must be undef.
; CHECK-NEXT: note: at '%first = call %dx.types.ResRet.i32 @dx.op.rawBufferLoad.i32(i32 139, %dx.types.Handle %source, i32 0, i32 0, i8 1, i32 4)' in block '#0' of function 'main'.
; CHECK-NEXT: {{.*}}report-order.ll: Validation failed.

target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"
target triple = "dxil-ms-dx"

%dx.types.Handle = type { i8* }
%dx.types.ResRet.i32 = type { i32, i32, i32, i32, i32 }
%struct.RWByteAddressBuffer = type { i32 }

define void @main() {
  %source = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 1, i32 0, i32 0, i1 false)
  %id = call i32 @dx.op.threadId.i32(i32 93, i32 0)
  %first   =   call %dx.types.ResRet.i32 @dx.op.rawBufferLoad.i32(i32 139, %dx.types.Handle %source,
      i32 0, i32 0, i8 1, i32 4)  ; RawBufferLoad(srv,index,elementOffset,mask,alignment)
  br label %done

done:                                             ; preds = %0
  call void @dx.op.bufferStore.i32(i32 69, %dx.types.Handle %source, i32 0, i32 0, i32 1, i32 undef, i32 undef, i32 undef, i8 1)
  %"second load" = call %dx.types.ResRet.i32 @dx.op.rawBufferLoad.i32(i32 139, %dx.types.Handle %source, i32 4, i32 undef, i8 1, i32 %id)
  ret void
}

declare void @dx.op.bufferStore.i32(i32, %dx.types.Handle, i32, i32, i32, i32, i32, i32, i8)
declare %dx.types.ResRet.i32 @dx.op.rawBufferLoad.i32(i32, %dx.types.Handle, i32, i32, i8, i32)
declare %dx.types.Handle @dx.op.createHandle(i32, i8, i32, i32, i1)
declare i32 @dx.op.threadId.i32(i32, i32)

!dx.shaderModel = !{!0}
!dx.entryPoints = !{!1}

!0 = !{!"cs", i32 6, i32 2}
!1 = !{void ()* @main, !"main", null, !{null, !{!2}, null, null}, !{i32 4, !{i32 1, i32 1, i32 1}}}
!2 = !{i32 0, %struct.RWByteAddressBuffer* undef, !"", i32 0, i32 0, i32 1, i32 11, i1 false, i1 false, i1 false, null}
