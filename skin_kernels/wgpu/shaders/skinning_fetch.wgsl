// How a vertex shader gets its vertices by skinning them. Where only the position is wanted, the normal and the
// tangent are never fetched, and the compiler drops their work.

fn fetch_vertex(vertex: u32, instance: u32) -> Vertex {
    return skin(bind_vertex(vertex), vertex, launch.first_pose + instance);
}

fn fetch_position(vertex: u32, instance: u32) -> vec3f {
    return skinned_position(vertex, launch.first_pose + instance);
}

fn fetch_last_position(vertex: u32, instance: u32) -> vec3f {
    return skinned_position(vertex, launch.first_last_pose + instance);
}

fn skinned_position(vertex: u32, pose: u32) -> vec3f {
    return skin(Vertex(bind_position(vertex), vec3f(), vec4f()), vertex, pose).position;
}
