#version 450

layout(location = 0) in vec3 color;
layout(location = 1) in float reach;
layout(location = 0) out vec4 pixel;

void main() {
  pixel = vec4(mix(vec3(1.0), color, smoothstep(0.0, 0.6, reach)), 1.0);
}
