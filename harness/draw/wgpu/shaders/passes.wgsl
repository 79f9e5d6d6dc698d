// A frame's passes, over any `fetch_vertex`, `fetch_position` and `fetch_last_position`.

struct PassView {
    to_clip: mat4x4f,
    spacing: f32,
}

@group(1) @binding(0) var<uniform> pass_view: PassView;

// From a skinned position to clip space, at the instance's place in the crowd.
fn project_in_crowd(position: vec3f, instance: u32) -> vec4f {
    let number = launch.first_instance + instance;
    let place = pass_view.spacing * vec3f(vec3u(number % CROWD_COLUMNS, 0, number / CROWD_COLUMNS));
    return pass_view.to_clip * vec4f(position + place, 1.0);
}

@vertex
fn depth_vertex(@builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32) -> @builtin(position) vec4f {
    return project_in_crowd(fetch_position(vertex, instance), instance);
}

struct ShadedVertex {
    @builtin(position) clip: vec4f,
    @location(0) direction: vec3f,
}

@vertex
fn shaded_vertex(@builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32) -> ShadedVertex {
    let fetched = fetch_vertex(vertex, instance);
    return ShadedVertex(project_in_crowd(fetched.position, instance), shown_direction(fetched));
}

@fragment
fn shaded_fragment(shaded: ShadedVertex) -> @location(0) vec4f {
    return shown_colour(shaded.direction);
}

struct MovingVertex {
    @builtin(position) clip: vec4f,
    @location(0) direction: vec3f,
    @location(1) motion: vec2f,
}

struct MovingFragment {
    @location(0) colour: vec4f,
    @location(1) motion: vec2f,
}

@vertex
fn moving_vertex(@builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32) -> MovingVertex {
    let fetched = fetch_vertex(vertex, instance);
    let clip = project_in_crowd(fetched.position, instance);
    let last_clip = project_in_crowd(fetch_last_position(vertex, instance), instance);
    return MovingVertex(clip, shown_direction(fetched), clip.xy - last_clip.xy);
}

@fragment
fn moving_fragment(moving: MovingVertex) -> MovingFragment {
    return MovingFragment(shown_colour(moving.direction), moving.motion);
}

fn shown_direction(fetched: Vertex) -> vec3f {
    if TANGENTS {
        return 0.5 * (unit(fetched.normal) + fetched.tangent.w * unit(fetched.tangent.xyz));
    }
    return unit(fetched.normal);
}

fn shown_colour(direction: vec3f) -> vec4f {
    return vec4f(0.5 + 0.5 * direction, 1.0);
}
