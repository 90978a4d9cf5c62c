#version 450
// One point for each blade of a wheel.

layout(location = 0) out float angle;
layout(location = 1) out vec3 tint;
// No later stage reads this, so the compiler removes it.
layout(location = 2) out vec4 debugInfo;

layout(push_constant) uniform Wheel { float blades; };

void main() {
  angle = radians(360.0) * float(gl_VertexIndex) / blades;
  tint = 0.5 + 0.5 * cos(angle + radians(vec3(0.0, 120.0, 240.0)));
  debugInfo = vec4(gl_VertexIndex, blades, angle, sqrt(angle));
  gl_Position = vec4(0.0, 0.0, 0.0, 1.0);
}
