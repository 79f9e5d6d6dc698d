// The mesh and the poses as the compute shader gets them, and as inputs.wgsl does.

struct Influences {
    uint joints[JOINT_WORDS];
    uint weights[WEIGHT_WORDS];
};

layout(std430, binding = 0) restrict readonly buffer BindPositions { float bindPositions[]; };
// Each vertex's normal, then its tangent.
layout(std430, binding = 1) restrict readonly buffer BindDirections { uint bindDirections[]; };
layout(std430, binding = 2) restrict readonly buffer BindInfluences { Influences bindInfluences[]; };
layout(std430, binding = 3) restrict readonly buffer MorphTable { uint morphTable[]; };
// All palettes, then all morph weights.
layout(std430, binding = 4) restrict readonly buffer Poses { vec4 poseRows[]; };

// What `skin` is working on.
int currentVertex, currentPose;

vec3 bindDirection(int at) {
    return uintBitsToFloat(uvec3(bindDirections[at], bindDirections[at + 1], bindDirections[at + 2]));
}

void bindVertex(out vec3 position, out vec3 normal, out vec4 tangent) {
    int at = 3 * currentVertex;
    position = vec3(bindPositions[at], bindPositions[at + 1], bindPositions[at + 2]);
    at = DIRECTION_WORDS * currentVertex;
#if PACKED
    normal = loadedNormal(bindDirections[at]);
    tangent = TANGENTS == 1 ? loadedTangent(bindDirections[at + 1]) : vec4(0.0);
#else
    normal = bindDirection(at);
    tangent = TANGENTS == 1 ? vec4(bindDirection(at + 3), uintBitsToFloat(bindDirections[at + 6])) : vec4(0.0);
#endif
}

uint jointOf(int k) {
    int bit = JOINT_BITS * k;
    return bitfieldExtract(bindInfluences[currentVertex].joints[bit / 32], bit % 32, JOINT_BITS);
}

float weightOf(int k) {
#if PACKED
    return unpackUnorm4x8(bindInfluences[currentVertex].weights[k / 4] >> (8 * (k % 4))).x;
#else
    return uintBitsToFloat(bindInfluences[currentVertex].weights[k]);
#endif
}

mat3x4 boneOf(uint joint) {
    int row = 3 * (currentPose * BONES + int(joint));
    return mat3x4(poseRows[row], poseRows[row + 1], poseRows[row + 2]);
}

vec3 morphDelta(uint at) { return uintBitsToFloat(uvec3(morphTable[at], morphTable[at + 1], morphTable[at + 2])); }

// The table starts with the word at which each vertex's entries begin. An entry is the target's number, the
// position's delta and the normal's.
void addMorphs(inout vec3 position, inout vec3 normal) {
#if MORPHS
    uint end = morphTable[currentVertex + 1];
    for (uint entry = morphTable[currentVertex]; entry < end; entry += 7) {
        int at = currentPose * TARGETS + int(morphTable[entry]);
        float weight = poseRows[MORPH_WEIGHTS_AT + at / 4][at % 4];
        if (weight != 0.0) {  // Most targets are at rest, and their deltas are not fetched.
            position += weight * morphDelta(entry + 1);
            normal += weight * morphDelta(entry + 4);
        }
    }
#endif
}
