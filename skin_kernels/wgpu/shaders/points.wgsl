// The vertex shader with no frame around it.

// Timed: every value goes into the position, so no work can be dropped, and every point is clipped.
@vertex
fn clipped_point(@builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32) -> @builtin(position) vec4f {
    let skinned = fetch_vertex(vertex, instance);
    let sum = dot(vec4f(skinned.position + skinned.normal, 0.0) + skinned.tangent, vec4f(1.0));
    return vec4f(abs(sum) + 2.0, 0.0, 0.0, 1.0);
}

// Untimed: a vertex shader may not store, so each point hands its values to one fragment, which does.
struct CapturedPoint {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(flat) index: u32,
    @location(1) @interpolate(flat) position: vec3f,
    @location(2) @interpolate(flat) normal: vec3f,
    @location(3) @interpolate(flat) tangent: vec4f,
}

@vertex
fn captured_point(@builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32) -> CapturedPoint {
    let skinned = fetch_vertex(vertex, instance);
    let index = output_index(vertex, instance);
    // Fragments on one pixel may have to take turns.
    let pixel = vec2u(index, index / CAPTURE_SIDE) % CAPTURE_SIDE;
    let clip = vec4f((2.0 * vec2f(pixel) + 1.0) / f32(CAPTURE_SIDE) - 1.0, 0.5, 1.0);
    return CapturedPoint(clip, index, skinned.position, skinned.normal, skinned.tangent);
}

@fragment
fn store_point(captured: CapturedPoint) {
    store_vertex(captured.index, Vertex(captured.position, captured.normal, captured.tangent));
}
