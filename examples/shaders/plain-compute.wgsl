// A whole compute shader to start from. docs/own-code.md lists its bindings and constants.
//
//     skinbench run --kernels wgpu-compute,wgpu-compute:examples/shaders/plain-compute.wgsl

struct Launch {
    vertices: u32,
    first_pose: u32,
    first_output: u32,
}

struct Influences {
    joints: array<u32, JOINT_WORDS>,  // Two to a word.
    weights: array<f32, INFLUENCES>,
}

@group(0) @binding(0) var<uniform> launch: Launch;
@group(0) @binding(1) var<storage> bind_positions: array<f32>;
@group(0) @binding(2) var<storage> bind_normals: array<f32>;
@group(0) @binding(3) var<storage> influences: array<Influences>;
@group(0) @binding(5) var<storage> palettes: array<mat3x4f>;  // A bone's rows are the matrix's columns.
@group(0) @binding(6) var<storage, read_write> positions: array<f32>;
@group(0) @binding(7) var<storage, read_write> normals: array<f32>;

@compute @workgroup_size(GROUP)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let vertex = id.x;
    let instance = id.y;
    if vertex >= launch.vertices {
        return;
    }

    let first_bone = (launch.first_pose + instance) * BONES;
    var blended = mat3x4f();
    for (var influence = 0u; influence < INFLUENCES; influence++) {
        let joint = extractBits(influences[vertex].joints[influence / 2], 16 * (influence % 2), 16);
        blended += influences[vertex].weights[influence] * palettes[first_bone + joint];
    }

    let source = 3 * vertex;
    let position = vec4f(bind_positions[source], bind_positions[source + 1], bind_positions[source + 2], 1.0) * blended;
    let normal = vec4f(bind_normals[source], bind_normals[source + 1], bind_normals[source + 2], 0.0) * blended;

    let output = 3 * (launch.first_output + instance * VERTICES + vertex);
    for (var axis = 0u; axis < 3; axis++) {
        positions[output + axis] = position[axis];
        normals[output + axis] = normal[axis];
    }
}
