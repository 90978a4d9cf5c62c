#version 450
// Marches a distance field of terrain, pillars and a fractal, with shadows, occlusion, reflections and clouds.
layout(push_constant) uniform Frame { mat4 camera; vec4 sun; float time; };
layout(location = 0) in vec2 screen;
layout(location = 0) out vec4 color;

const float FAR = 80.0;

float hash(ivec3 cell) {
    uint mixed = uint(cell.x) * 0x9e3779b1u ^ uint(cell.y) * 0x85ebca77u ^ uint(cell.z) * 0xc2b2ae3du;
    mixed = (mixed ^ mixed >> 15) * 0x2c1b3c6du;
    return float(mixed >> 8) / 16777216.0;
}

float noise(vec3 p) {
    ivec3 cell = ivec3(floor(p));
    vec3 w = smoothstep(0.0, 1.0, fract(p));
    vec4 near = vec4(hash(cell), hash(cell + ivec3(1, 0, 0)), hash(cell + ivec3(0, 1, 0)), hash(cell + ivec3(1, 1, 0)));
    vec4 far = vec4(hash(cell + ivec3(0, 0, 1)), hash(cell + ivec3(1, 0, 1)), hash(cell + ivec3(0, 1, 1)), hash(cell + 1));
    vec4 slice = mix(near, far, w.z);
    vec2 row = mix(slice.xy, slice.zw, w.y);
    return mix(row.x, row.y, w.x);
}

float octaves(vec3 p, int count) {
    float sum = 0.0, weight = 0.5;
    for (int i = 0; i < count; i++, weight *= 0.5, p = p.yzx * 2.03)
        sum += weight * noise(p);
    return sum;
}

float box(vec3 p, vec3 size) {
    vec3 outside = abs(p) - size;
    return length(max(outside, 0.0)) + min(max(outside.x, max(outside.y, outside.z)), 0.0);
}

float blend(float a, float b, float radius) {
    float overlap = max(radius - abs(a - b), 0.0);
    return min(a, b) - overlap * overlap / (4.0 * radius);
}

float fractal(vec3 p) {
    vec3 z = p;
    float slope = 1.0, radius = length(z);
    for (int i = 0; i < 12 && radius < 2.0; i++, radius = length(z)) {
        float polar = 8.0 * acos(z.y / radius) + time, around = 8.0 * atan(z.z, z.x);
        slope = 8.0 * pow(radius, 7.0) * slope + 1.0;
        z = p + pow(radius, 8.0) * vec3(sin(polar) * cos(around), cos(polar), sin(polar) * sin(around));
    }
    return 0.5 * log(radius) * radius / slope;
}

// The distance to the nearest surface, and its material.
vec2 scene(vec3 p) {
    float ground = p.y + 2.0 - 3.0 * octaves(p * 0.2, int(sun.w));
    vec3 tile = vec3(mod(p.xz, 12.0) - 6.0, p.y).xzy;
    float ring = length(vec2(length(tile.xz) - 1.2, tile.y - 3.0)) - 0.2;
    float solid = blend(ground, blend(box(tile, vec3(0.6, 3.0, 0.6)), ring, 0.3), 0.8);
    vec3 local = p - vec3(0, 2, 0);
    float bulb = length(local) > 1.6 ? length(local) - 1.3 : fractal(local);
    return bulb < solid ? vec2(bulb, 1) : vec2(solid, 0);
}

vec2 march(vec3 origin, vec3 direction) {
    vec2 hit = vec2(0.02, 0);
    for (int i = 0; i < 200 && hit.x < FAR; i++) {
        vec2 nearest = scene(origin + hit.x * direction);
        hit = vec2(hit.x + nearest.x, nearest.y);
        if (nearest.x < 0.001 * hit.x)
            break;
    }
    return hit;
}

vec3 normal_at(vec3 p) {
    const vec2 e = vec2(0.002, -0.002);
    return normalize(e.xyy * scene(p + e.xyy).x + e.yyx * scene(p + e.yyx).x + e.yxy * scene(p + e.yxy).x + e.xxx * scene(p + e.xxx).x);
}

float shadow(vec3 p) {
    float lit = 1.0;
    for (float along = 0.05; along < 20.0 && lit > 0.01;) {
        float nearest = scene(p + along * sun.xyz).x;
        lit = min(lit, 12.0 * nearest / along);
        along += clamp(nearest, 0.05, 1.0);
    }
    return max(lit, 0.0);
}

float openness(vec3 p, vec3 normal) {
    float blocked = 0.0;
    for (float along = 0.05; along < sun.w * 0.1; along *= 2.0)
        blocked += max(1.0 - scene(p + along * normal).x / along, 0.0);
    return exp(-0.5 * blocked);
}

vec3 sky(vec3 origin, vec3 direction) {
    vec4 cloud = vec4(0);
    for (int i = 0; i < 48 && cloud.a < 0.98 && direction.y > 0.0; i++) {
        vec3 p = (origin + direction * (30.0 + i * 0.5) / direction.y) * 0.05 + time * 0.02;
        float density = clamp(octaves(p, 3) * 2.0 - 0.9, 0.0, 1.0);
        cloud += (1.0 - cloud.a) * density * vec4(vec3(1.2 - noise(p + 0.1 * sun.xyz)), 1);
    }
    vec3 clear = mix(vec3(0.8, 0.8, 0.9), vec3(0.2, 0.4, 0.9), abs(direction.y)) + pow(max(dot(direction, sun.xyz), 0.0), 200.0);
    return cloud.rgb + (1.0 - cloud.a) * clear;
}

void main() {
    vec3 origin = camera[3].xyz, direction = normalize(mat3(camera) * vec3(screen, 1.5)), light = vec3(0);
    float share = 1.0;
    for (int bounce = 0; bounce < 3 && share > 0.02; bounce++) {
        vec2 hit = march(origin, direction);
        if (hit.x >= FAR) {
            light += share * sky(origin, direction);
            break;
        }
        origin += hit.x * direction;
        vec3 normal = normal_at(origin), albedo = hit.y > 0.0 ? 0.5 + 0.5 * cos(origin * 3.0) : vec3(0.4, 0.35, 0.3);
        float mirror = mix(hit.y * 0.4, 1.0, pow(1.0 + dot(direction, normal), 5.0));
        light += share * (1.0 - mirror) * albedo * (max(dot(normal, sun.xyz), 0.0) * shadow(origin) + 0.3 * openness(origin, normal));
        share *= mirror;
        direction = reflect(direction, normal);
    }
    color = vec4(sqrt(light), 1);
}
