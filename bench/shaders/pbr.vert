#version 450
// A skinned mesh with two morph targets.
layout(set = 0, binding = 0) uniform Camera { mat4 view_projection; vec4 eye; };
layout(set = 2, binding = 0) readonly buffer Joints { mat4 joints[]; };
layout(push_constant) uniform Object { mat4 model; vec2 morph_weights; };

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec4 tangent;
layout(location = 3) in vec2 uv;
layout(location = 4) in uvec4 joint_indices;
layout(location = 5) in vec4 joint_weights;
layout(location = 6) in vec3 first_morph;
layout(location = 7) in vec3 second_morph;

layout(location = 0) out vec3 world_position;
layout(location = 1) out vec3 world_normal;
layout(location = 2) out vec4 world_tangent;
layout(location = 3) out vec2 surface_uv;

void main() {
    mat4 skin = mat4(0);
    for (int i = 0; i < 4; i++)
        skin += joint_weights[i] * joints[joint_indices[i]];
    mat4 to_world = model * skin;
    vec3 morphed = position + morph_weights.x * first_morph + morph_weights.y * second_morph;
    world_position = vec3(to_world * vec4(morphed, 1));
    world_normal = normalize(transpose(inverse(mat3(to_world))) * normal);
    world_tangent = vec4(normalize(mat3(to_world) * tangent.xyz), tangent.w);
    surface_uv = uv;
    gl_Position = view_projection * vec4(world_position, 1);
}
