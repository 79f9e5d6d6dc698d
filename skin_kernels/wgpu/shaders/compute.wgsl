// One invocation skins one vertex of one instance. It stores directly: wgpu clears workgroup memory from a single
// lane on Metal and Direct3D, so staging the stores there would cost more than it saves.
@compute @workgroup_size(GROUP)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let vertex = id.x;
    let instance = id.y;
    if vertex < launch.vertices {
        store_vertex(output_index(vertex, instance), skin_vertex(vertex, launch.first_pose + instance));
    }
}
