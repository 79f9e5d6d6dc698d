// A frame's passes, over any `fetch_vertex`, `fetch_position` and `fetch_last_position`.

// As `Placement.uniform` gives it.
struct Placement {
    view: mat4x4f,
    grid: mat4x4f,
}

@group(1) @binding(0) var<uniform> placement: Placement;

// From a skinned position to clip space, at the instance's place in the crowd. A GPU divides integers slowly.
fn project_in_crowd(position: vec3f, instance: u32) -> vec4f {
    let grid = placement.grid;
    let place = grid[3].z + f32(launch.first_instance + instance);
    let row = floor((place + 0.5) * grid[3].y);
    let clip = placement.view * vec4f(position, 1.0) + grid * vec4f(place - row * grid[3].x, row, place, 0.0);
    return vec4f(clip.xy, 0.5 * (clip.z + clip.w), clip.w);  // Here depth runs from 0.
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

// For a crowd with no motion, in a frame where another has it.
@fragment
fn still_fragment(shaded: ShadedVertex) -> MovingFragment {
    return MovingFragment(shown_colour(shaded.direction), vec2f());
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
