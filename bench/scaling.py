"""Compute shaders of any length, in several shapes."""
from pathlib import Path

from .pipelines import compile_glsl

# One step of each shape. N is the step's number, which keeps the steps from being merged.
STEPS = {
    "straight-line": "a = a * b + data[i + N]; b = max(b, a.yzwx) - N;",
    "branchy": "if (a.x > N) { a = a * b + data[i + N]; if (b.y < a.z) b += a.yzwx; } else { b = max(b, a) - N; }",
    "loop-heavy": "for (int j = 0; j < b.x; j++) { a = a * b + data[i + j + N]; if (a.y > N) break; } b -= a.yzwx;",
    "early-return": "if (a.x > N) { data[i + N] = a; return; } a = a * b + N;",
}


def shader(shape: str, steps: int, folder: Path) -> str:
    body = "\n".join(STEPS[shape].replace("N", str(step + 1)) for step in range(steps))
    source = folder / f"{shape}-{steps}.comp"
    source.write_text(f"""#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data {{ vec4 data[]; }};
void main() {{
uint i = gl_GlobalInvocationID.x;
vec4 a = data[i], b = data[2 * i];
{body}
data[i] = a + b;
}}
""")
    return str(compile_glsl(source, folder))
