// The mesh as a vertex shader gets it.
layout(location = 0) in vec3 bindPosition;
layout(location = 1) in StoredNormal bindNormal;
#if TANGENTS
layout(location = 2) in StoredTangent bindTangent;
#endif
layout(location = 3) in uvec4 joints0;
layout(location = 4) in vec4 weights0;
#if INFLUENCES > 4
layout(location = 5) in uvec4 joints1;
layout(location = 6) in vec4 weights1;
#endif
uniform int firstInstance;  // Of this draw.

bool inLastPose = false;  // Known at every call, so no branch on it is compiled.

int instanceIndex() { return firstInstance + gl_InstanceID; }
int vertexIndex() { return gl_VertexID; }

#if INFLUENCES > 8
#if PACKED
uniform usamplerBuffer furtherInfluences;
const vec2 FURTHER_UNITS = vec2(1.0, 1.0 / 255.0);
#else
uniform samplerBuffer furtherInfluences;
const vec2 FURTHER_UNITS = vec2(1.0);
#endif

// (joint, weight)
vec2 furtherInfluence(int k) {
    return FURTHER_UNITS * vec2(texelFetch(furtherInfluences, gl_VertexID * (INFLUENCES - 8) + k - 8).xy);
}
#endif

uint jointOf(int k) {
#if INFLUENCES > 8
    if (k >= 8) return uint(furtherInfluence(k).x);
#endif
#if INFLUENCES > 4
    if (k >= 4) return joints1[k & 3];
#endif
    return joints0[k & 3];
}

float weightOf(int k) {
#if INFLUENCES > 8
    if (k >= 8) return furtherInfluence(k).y;
#endif
#if INFLUENCES > 4
    if (k >= 4) return weights1[k & 3];
#endif
    return weights0[k & 3];
}
