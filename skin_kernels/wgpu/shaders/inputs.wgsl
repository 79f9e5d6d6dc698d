// The mesh and the poses. Each stream has its own buffer, so that a depth pass fetches no normal.

struct Influences {
    joints: array<u32, JOINT_WORDS>,
    weights: array<u32, WEIGHT_WORDS>,
}

@group(0) @binding(1) var<storage> bind_positions: array<f32>;
@group(0) @binding(2) var<storage> bind_directions: array<u32>;  // Each vertex's normal, then its tangent.
@group(0) @binding(3) var<storage> bind_influences: array<Influences>;
@group(0) @binding(4) var<storage> morph_table: array<u32>;
@group(0) @binding(5) var<storage> pose_rows: array<vec4f>;  // All palettes, then all morph weights.

fn bind_position(vertex: u32) -> vec3f {
    let at = 3 * vertex;
    return vec3f(bind_positions[at], bind_positions[at + 1], bind_positions[at + 2]);
}

fn bind_direction(at: u32) -> vec3f {
    return bitcast<vec3f>(vec3u(bind_directions[at], bind_directions[at + 1], bind_directions[at + 2]));
}

fn bind_vertex(vertex: u32) -> Vertex {
    let at = DIRECTION_WORDS * vertex;
    var bind = Vertex(bind_position(vertex), vec3f(), vec4f());
    if PACKED {
        bind.normal = unpack_direction(bind_directions[at]).xyz;
        if TANGENTS { bind.tangent = unpack_direction(bind_directions[at + 1]); }
    } else {
        bind.normal = bind_direction(at);
        if TANGENTS { bind.tangent = vec4f(bind_direction(at + 3), bitcast<f32>(bind_directions[at + 6])); }
    }
    return bind;
}

fn joint_of(vertex: u32, influence: u32) -> u32 {
    let bit = JOINT_BITS * influence;
    return extractBits(bind_influences[vertex].joints[bit / 32], bit % 32, JOINT_BITS);
}

fn weight_of(vertex: u32, influence: u32) -> f32 {
    if PACKED {
        return f32(extractBits(bind_influences[vertex].weights[influence / 4], 8 * (influence % 4), 8)) * (1.0 / 255.0);
    }
    return bitcast<f32>(bind_influences[vertex].weights[influence]);
}

// A bone's three rows, as the matrix's columns. So `vec4f(position, 1) * bone_of(...)` moves a position.
fn bone_of(pose: u32, joint: u32) -> mat3x4f {
    let row = 3 * (pose * BONES + joint);
    return mat3x4f(pose_rows[row], pose_rows[row + 1], pose_rows[row + 2]);
}

// The morph table is sparse: a vertex has an entry only for each target that moves it. Its entries are numbered
// from first_morph(vertex) up to first_morph(vertex + 1).
fn first_morph(vertex: u32) -> u32 {
    return morph_table[vertex];
}

fn morph_word(entry: u32, word: u32) -> u32 {
    return morph_table[MORPH_ENTRIES_AT + 7 * entry + word];
}

fn morph_weight(entry: u32, pose: u32) -> f32 {
    let at = pose * TARGETS + morph_word(entry, 0);
    return pose_rows[MORPH_WEIGHTS_AT + at / 4][at % 4];
}

fn morph_position(entry: u32) -> vec3f {
    return bitcast<vec3f>(vec3u(morph_word(entry, 1), morph_word(entry, 2), morph_word(entry, 3)));
}

fn morph_normal(entry: u32) -> vec3f {
    return bitcast<vec3f>(vec3u(morph_word(entry, 4), morph_word(entry, 5), morph_word(entry, 6)));
}
