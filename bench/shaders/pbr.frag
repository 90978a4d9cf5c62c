#version 450
// A metallic-roughness material with parallax, clear coat and sheen, lit by cascaded shadows, local lights and a sky.
const float PI = 3.14159265;
const int CASCADES = 4;

struct Light { vec4 position_range; vec4 color_intensity; vec4 direction_cone; };

layout(set = 0, binding = 0) uniform Camera { mat4 view_projection; vec4 eye; };
layout(set = 0, binding = 1) uniform Scene {
    mat4 cascades[CASCADES];
    vec4 cascade_ends, sun_direction, sun_color, fog;
    vec4 harmonics[9];
    uint light_count;
    float exposure;
};
layout(set = 0, binding = 2) readonly buffer Lights { Light lights[]; };
layout(set = 0, binding = 3) uniform sampler2DArrayShadow shadows;
layout(set = 0, binding = 4) uniform samplerCube sky;
layout(set = 0, binding = 5) uniform sampler2D split_sum;
layout(set = 1, binding = 0) uniform Material {
    vec4 base_factor, emissive_factor, sheen;
    float metallic_factor, roughness_factor, coat, coat_roughness, height_scale, alpha_cutoff;
};
layout(set = 1, binding = 1) uniform sampler2D base_map;
layout(set = 1, binding = 2) uniform sampler2D normal_map;
layout(set = 1, binding = 3) uniform sampler2D surface_map;
layout(set = 1, binding = 4) uniform sampler2D emissive_map;
layout(set = 1, binding = 5) uniform sampler2D height_map;

layout(location = 0) in vec3 world_position;
layout(location = 1) in vec3 world_normal;
layout(location = 2) in vec4 world_tangent;
layout(location = 3) in vec2 surface_uv;
layout(location = 0) out vec4 color;

struct Surface { vec3 normal, coat_normal, view, diffuse, reflectance; float roughness; };

vec2 parallax(vec2 uv, vec3 view) {
    float layers = mix(32.0, 8.0, abs(view.z));
    vec2 stride = view.xy / view.z * height_scale / layers, dx = dFdx(uv), dy = dFdy(uv);
    float depth = 0.0, previous = 0.0, gap = textureGrad(height_map, uv, dx, dy).r;
    while (gap > 0.0 && depth < 1.0) {
        uv -= stride;
        depth += 1.0 / layers;
        previous = gap;
        gap = textureGrad(height_map, uv, dx, dy).r - depth;
    }
    return uv + stride * gap / (gap - previous - 1e-6);
}

vec3 fresnel(vec3 reflectance, float cosine) {
    return reflectance + (1.0 - reflectance) * pow(1.0 - cosine, 5.0);
}

float microfacets(vec3 normal, vec3 view, vec3 light, float roughness) {
    float a2 = pow(roughness, 4.0), nh = max(dot(normal, normalize(view + light)), 0.0);
    float nv = abs(dot(normal, view)) + 1e-5, nl = max(dot(normal, light), 0.0);
    float spread = nh * nh * (a2 - 1.0) + 1.0;
    float masking = nl * sqrt(nv * nv * (1.0 - a2) + a2) + nv * sqrt(nl * nl * (1.0 - a2) + a2);
    return a2 / (PI * spread * spread) * 0.5 / masking;
}

vec3 shade(Surface s, vec3 light) {
    vec3 halfway = normalize(s.view + light);
    float vh = max(dot(s.view, halfway), 0.0), nh = dot(s.normal, halfway);
    vec3 reflected = fresnel(s.reflectance, vh);
    vec3 base = (1.0 - reflected) * s.diffuse / PI + reflected * microfacets(s.normal, s.view, light, s.roughness);
    base += sheen.rgb * (2.0 + 1.0 / sheen.a) * pow(max(1.0 - nh * nh, 1e-4), 0.5 / sheen.a) / (2.0 * PI);
    float coat_share = coat * fresnel(vec3(0.04), vh).x;
    vec3 top = vec3(microfacets(s.coat_normal, s.view, light, coat_roughness));
    return mix(base, top, coat_share) * clamp(dot(s.normal, light), 0.0, 1.0);
}

float sunlight(float range) {
    int cascade = min(int(dot(step(cascade_ends, vec4(range)), vec4(1))), CASCADES - 1);
    vec4 projected = cascades[cascade] * vec4(world_position, 1);
    vec3 place = projected.xyz / projected.w;
    vec2 texel = 1.0 / vec2(textureSize(shadows, 0).xy);
    float lit = 0.0;
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++)
            lit += texture(shadows, vec4(place.xy * 0.5 + 0.5 + texel * vec2(x, y), cascade, place.z));
    return lit / 9.0;
}

vec3 ambient(Surface s) {
    vec3 n = s.normal;
    float basis[9] = float[](1.0, n.y, n.z, n.x, n.x * n.y, n.y * n.z, 3.0 * n.z * n.z - 1.0, n.x * n.z, n.x * n.x - n.y * n.y);
    vec3 irradiance = vec3(0);
    for (int i = 0; i < 9; i++)
        irradiance += basis[i] * harmonics[i].rgb;
    float levels = float(textureQueryLevels(sky) - 1);
    vec2 terms = texture(split_sum, vec2(max(dot(n, s.view), 0.0), s.roughness)).rg;
    vec3 radiance = textureLod(sky, reflect(-s.view, n), s.roughness * levels).rgb;
    vec3 top = textureLod(sky, reflect(-s.view, s.coat_normal), coat_roughness * levels).rgb;
    vec3 base = irradiance * s.diffuse + radiance * (s.reflectance * terms.x + terms.y);
    return mix(base, top, coat * fresnel(vec3(0.04), abs(dot(s.coat_normal, s.view))));
}

void main() {
    vec3 normal = normalize(gl_FrontFacing ? world_normal : -world_normal), view = normalize(eye.xyz - world_position);
    vec3 tangent = normalize(world_tangent.xyz - normal * dot(normal, world_tangent.xyz));
    mat3 frame = mat3(tangent, cross(normal, tangent) * world_tangent.w, normal);
    vec2 uv = height_scale > 0.0 ? parallax(surface_uv, view * frame) : surface_uv;
    vec4 base = texture(base_map, uv) * base_factor;
    vec3 packed = texture(surface_map, uv).rgb;
    float metallic = packed.b * metallic_factor, range = distance(eye.xyz, world_position);
    Surface s = Surface(normalize(frame * (texture(normal_map, uv).xyz * 2.0 - 1.0)), normal, view,
                        base.rgb * (1.0 - metallic), mix(vec3(0.04), base.rgb, metallic), max(packed.g * roughness_factor, 0.05));

    vec3 light = ambient(s) * packed.r + texture(emissive_map, uv).rgb * emissive_factor.rgb;
    light += shade(s, sun_direction.xyz) * sun_color.rgb * sunlight(range);
    if (base.a < alpha_cutoff)
        discard;
    for (uint i = 0; i < light_count; i++) {
        vec3 offset = lights[i].position_range.xyz - world_position;
        float reach = dot(offset, offset) / pow(lights[i].position_range.w, 2.0);
        if (reach >= 1.0)
            continue;
        vec3 direction = normalize(offset);
        float cone = smoothstep(lights[i].direction_cone.w, 1.0, dot(-direction, lights[i].direction_cone.xyz));
        float falloff = pow(1.0 - reach * reach, 2.0) / dot(offset, offset);
        light += shade(s, direction) * lights[i].color_intensity.rgb * lights[i].color_intensity.a * cone * falloff;
    }
    light = exposure * mix(fog.rgb, light, exp(-fog.a * range));
    color = vec4(pow(light / (1.0 + light), vec3(1.0 / 2.2)), base.a);
}
