#version 430 core
// A compute shader to start from. docs/own-code.md lists the bindings and constants. Race it against ours:
//   skinbench run --kernels compute,compute:examples/shaders/plain.comp
layout(local_size_x = 64) in;

layout(std430, binding = 0) readonly buffer BindPositions { float bindPositions[]; };
layout(std430, binding = 1) readonly buffer BindNormals { float bindNormals[]; };
layout(std430, binding = 2) readonly buffer Joints { uint joints[]; };  // Two in each word.
layout(std430, binding = 3) readonly buffer Weights { float weights[]; };
layout(std430, binding = 4) readonly buffer Palettes { mat3x4 palettes[]; };  // Columns are a bone's rows.
layout(std430, binding = 5) writeonly buffer Positions { float positions[]; };
layout(std430, binding = 6) writeonly buffer Normals { float normals[]; };
uniform int firstInstance;

void main() {
    int vertex = int(gl_GlobalInvocationID.x);
    int instance = firstInstance + int(gl_GlobalInvocationID.y);
    if (vertex >= VERTICES) return;

    mat3x4 blended = mat3x4(0.0);
    for (int k = 0; k < INFLUENCES; k++) {
        int influence = vertex * INFLUENCES + k;
        int joint = int(bitfieldExtract(joints[influence / 2], 16 * (influence % 2), 16));
        blended += weights[influence] * palettes[instance * BONES + joint];
    }

    int from = 3 * vertex;
    vec3 position = vec4(bindPositions[from], bindPositions[from + 1], bindPositions[from + 2], 1.0) * blended;
    vec3 normal = vec4(bindNormals[from], bindNormals[from + 1], bindNormals[from + 2], 0.0) * blended;

    int to = 3 * (instance * VERTICES + vertex);
    for (int axis = 0; axis < 3; axis++) {
        positions[to + axis] = position[axis];
        normals[to + axis] = normal[axis];
    }
}
