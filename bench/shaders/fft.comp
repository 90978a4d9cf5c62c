#version 450
// One row of a 4096-point Fourier transform: four radix-8 Stockham passes through LDS.
const uint POINTS = 4096, RADIX = 8, THREADS = POINTS / RADIX;
const float TAU = 6.28318531;

layout(local_size_x = THREADS) in;
layout(binding = 0) readonly buffer Source { vec2 source[]; };
layout(binding = 1) writeonly buffer Result { vec2 result[]; };
layout(push_constant) uniform Transform { float direction; };

shared vec2 exchanged[POINTS];
vec2 v[RADIX];

vec2 times(vec2 a, vec2 b) {
    return vec2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

vec2 turn(float share) {
    return vec2(cos(TAU * share), direction * sin(TAU * share));
}

void butterfly(inout vec2 a, inout vec2 b, float share) {
    vec2 difference = a - b;
    a += b;
    b = times(difference, turn(share));
}

// Leaves its results in bit-reversed order.
void transform8() {
    for (int i = 0; i < 4; i++)
        butterfly(v[i], v[i + 4], i / 8.0);
    for (int i = 0; i < 4; i++)
        butterfly(v[i / 2 * 4 + i % 2], v[i / 2 * 4 + i % 2 + 2], i % 2 / 4.0);
    for (int i = 0; i < 4; i++)
        butterfly(v[2 * i], v[2 * i + 1], 0.0);
}

void run_pass(uint span) {
    uint thread = gl_LocalInvocationID.x, place = thread % span;
    for (uint i = 1; i < RADIX; i++)
        v[i] = times(v[i], turn(float(i * place) / float(span * RADIX)));
    transform8();
    barrier();
    for (uint i = 0; i < RADIX; i++)
        exchanged[(thread - place) * RADIX + place + i * span] = v[bitfieldReverse(i) >> 29];
    barrier();
    for (uint i = 0; i < RADIX; i++)
        v[i] = exchanged[thread + i * THREADS];
}

void main() {
    uint first = gl_WorkGroupID.x * POINTS + gl_LocalInvocationID.x;
    for (uint i = 0; i < RADIX; i++)
        v[i] = source[first + i * THREADS];
    run_pass(1);
    run_pass(8);
    run_pass(64);
    run_pass(512);
    for (uint i = 0; i < RADIX; i++)
        result[first + i * THREADS] = v[i] * inversesqrt(float(POINTS));
}
