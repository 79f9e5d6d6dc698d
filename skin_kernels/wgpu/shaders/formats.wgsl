// What every shader shares. The job's constants are added when it is compiled.

struct Vertex {
    position: vec3f,
    normal: vec3f,
    tangent: vec4f,  // Zero without TANGENTS.
}

// One dispatch or draw, as LaunchFields in gpu/batches.py. Its vertices and its instances count from 0.
struct Launch {
    vertices: u32,
    first_pose: u32,
    first_output: u32,
    first_instance: u32,  // In the whole crowd.
    first_last_pose: u32,  // For motion.
}

@group(0) @binding(0) var<uniform> launch: Launch;

fn output_index(vertex: u32, instance: u32) -> u32 {
    return launch.first_output + instance * VERTICES + vertex;
}

// Signed 10-10-10-2.
fn unpack_direction(word: u32) -> vec4f {
    let steps = bitcast<vec4i>(vec4u(word) << vec4u(22, 12, 2, 0)) >> vec4u(22, 22, 22, 30);
    return max(vec4f(steps) * vec4f(vec3f(1.0 / 511.0), 1.0), vec4f(-1.0));
}

fn pack_direction(direction: vec4f) -> u32 {
    let steps = vec4i(round(clamp(direction, vec4f(-1.0), vec4f(1.0)) * vec4f(vec3f(511.0), 1.0)));
    let fields = (bitcast<vec4u>(steps) & vec4u(1023, 1023, 1023, 3)) << vec4u(0, 10, 20, 30);
    return fields.x | fields.y | fields.z | fields.w;
}

// A vector of no length stays zero.
fn unit(direction: vec3f) -> vec3f {
    let squared = dot(direction, direction);
    return direction * select(0.0, inverseSqrt(squared), squared > 1e-37);
}
