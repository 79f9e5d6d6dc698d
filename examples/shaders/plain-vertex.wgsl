// A skinning function to start from. docs/own-code.md lists what it may call.
//
//     skinbench run --kernels wgpu-vertex,wgpu-vertex:examples/shaders/plain-vertex.wgsl

fn skin(bind: Vertex) -> Vertex {
    var blended = mat3x4f();
    for (var influence = 0u; influence < INFLUENCES; influence++) {
        blended += weight_of(influence) * bone_of(joint_of(influence));
    }
    let position = vec4f(bind.position, 1.0) * blended;
    let normal = vec4f(bind.normal, 0.0) * blended;
    return Vertex(position, normal, bind.tangent);
}
