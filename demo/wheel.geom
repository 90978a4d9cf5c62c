#version 450
// Turns each point into a triangle that reaches from the centre to the rim.

layout(points) in;
layout(triangle_strip, max_vertices = 3) out;

layout(location = 0) in float angle[];
layout(location = 1) in vec3 tint[];
layout(location = 0) out vec3 color;
layout(location = 1) out float reach;

void corner(float radius, float turn) {
  gl_Position = gl_in[0].gl_Position + vec4(radius * cos(angle[0] + turn), radius * sin(angle[0] + turn), 0.0, 0.0);
  color = tint[0];
  reach = radius;
  EmitVertex();
}

void main() {
  corner(0.0, 0.0);
  corner(0.95, -0.2);
  corner(0.95, 0.2);
}
