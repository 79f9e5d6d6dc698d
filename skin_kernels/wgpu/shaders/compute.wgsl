// One invocation skins one vertex of one instance, as in compute.glsl. The method chooses the entry point.

@compute @workgroup_size(GROUP)
fn direct(@builtin(global_invocation_id) id: vec3u) {
    let vertex = id.x;
    let instance = id.y;
    if vertex < launch.vertices {
        store_vertex(output_index(vertex, instance), skin_vertex(vertex, launch.first_pose + instance));
    }
}

var<workgroup> staged_positions: array<f32, 3 * GROUP>;
var<workgroup> staged_normals: array<u32, select(3 * GROUP, 1u, PACKED)>;

// Three floats go through shared memory, so that neighbouring lanes store neighbouring floats.
@compute @workgroup_size(GROUP)
fn staged(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let vertex = id.x;
    let index = output_index(vertex, id.y);
    var skinned = Vertex();
    if vertex < launch.vertices {
        skinned = skin_vertex(vertex, launch.first_pose + id.y);
        store_words_and_tangent(index, skinned);
    }
    for (var axis = 0u; axis < 3; axis++) {
        staged_positions[3 * lane + axis] = skinned.position[axis];
        if !PACKED { staged_normals[3 * lane + axis] = bitcast<u32>(skinned.normal[axis]); }
    }
    workgroupBarrier();
    let first = 3 * (index - lane);
    let floats = 3 * (launch.vertices - (vertex - lane));
    for (var third = 0u; third < 3; third++) {
        let at = third * GROUP + lane;
        if at < floats {
            out_positions[first + at] = staged_positions[at];
            if !PACKED { out_normals[first + at] = staged_normals[at]; }
        }
    }
}
