// The mesh as the compute shader gets it. A work group skins one tile of GROUP vertices for one instance.
// A vertex's words are its position, normal and any tangent, then the joints and weights of each set of four
// influences. A tile holds them in PLANES runs of GROUP times PLANE_WORDS, so neighbouring lanes load neighbours.
layout(local_size_x = GROUP) in;

#if PLANE_WORDS == 4
#define Plane uvec4
#elif PLANE_WORDS == 2
#define Plane uvec2
#else
#define Plane uint
#endif

const int NORMAL_WORD = 3;
const int TANGENT_WORD = NORMAL_WORD + (PACKED == 1 ? 1 : 3);
const int FIRST_SET_WORD = TANGENT_WORD + TANGENTS * (PACKED == 1 ? 1 : 4);
const int JOINT_WORDS = JOINT_BITS / 8;
const int SET_WORDS = JOINT_WORDS + (PACKED == 1 ? 1 : 4);

layout(std430, binding = 0) restrict readonly buffer Mesh { Plane tiles[]; };
// This dispatch's first instance, its first vertex, its count of vertices, and its first place in the outputs.
uniform ivec4 part;

const bool inLastPose = false;
Plane planes[PLANES];

int instanceIndex() { return part.x + int(gl_WorkGroupID.y); }
int vertexIndex() { return min(part.y + int(gl_GlobalInvocationID.x), VERTICES - 1); }

void loadPlanes() {
    int first = int(gl_WorkGroupID.x) * PLANES * GROUP + int(gl_LocalInvocationID.x);
    for (int plane = 0; plane < PLANES; plane++) planes[plane] = tiles[first + plane * GROUP];
}

#if PLANE_WORDS == 1
uint wordAt(int word) { return planes[word]; }
#else
uint wordAt(int word) { return planes[word / PLANE_WORDS][word % PLANE_WORDS]; }
#endif
float floatAt(int word) { return uintBitsToFloat(wordAt(word)); }
vec3 vectorAt(int word) { return vec3(floatAt(word), floatAt(word + 1), floatAt(word + 2)); }

uint jointOf(int k) {
    int bit = JOINT_BITS * (k % 4);
    return bitfieldExtract(wordAt(FIRST_SET_WORD + k / 4 * SET_WORDS + bit / 32), bit % 32, JOINT_BITS);
}

float weightOf(int k) {
    int word = FIRST_SET_WORD + k / 4 * SET_WORDS + JOINT_WORDS;
#if PACKED
    return unpackUnorm4x8(wordAt(word))[k % 4];
#else
    return floatAt(word + k % 4);
#endif
}
