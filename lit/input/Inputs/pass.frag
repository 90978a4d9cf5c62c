#version 450
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
layout(location = 2) out uint id;
layout(set = 1, binding = 0) uniform sampler2D textures[2];
void main() {
  color = texture(textures[1], uv);
  id = 7;
}
