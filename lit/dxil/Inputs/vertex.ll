target triple = "dxil-ms-dx"

define void @main() {
  %value = call float @dx.op.loadInput.f32(i32 4, i32 0, i32 0, i8 0, i32 undef)
  call void @dx.op.storeOutput.f32(i32 5, i32 0, i32 0, i8 0, float %value)
  ret void
}

declare float @dx.op.loadInput.f32(i32, i32, i32, i8, i32)
declare void @dx.op.storeOutput.f32(i32, i32, i32, i8, float)

!dx.shaderModel = !{!0}
!dx.entryPoints = !{!1}

!0 = !{!"vs", i32 6, i32 0}
!1 = !{void ()* @main, !"main", !{!{!2}, !{!3}, null}, null, null}
!2 = !{i32 0, !"WEIGHT", i8 9, i8 0, !{i32 0}, i8 0, i32 1, i8 1, i32 0, i8 0, null}
!3 = !{i32 0, !"SHADE", i8 9, i8 0, !{i32 0}, i8 2, i32 1, i8 1, i32 0, i8 0, null}
