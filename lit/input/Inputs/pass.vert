#version 450
layout(location = 0) in vec3 position;
layout(location = 2) in ivec2 tile;
layout(location = 0) out vec2 uv;
layout(set = 1, binding = 4) uniform Camera { mat4 view; };
layout(push_constant) uniform Constants { vec2 shift; float zoom; };
void main() {
  gl_Position = view * vec4(position * zoom, 1);
  uv = tile + shift;
}
