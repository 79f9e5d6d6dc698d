// Vertices that are skinned already.
layout(location = 0) in vec3 skinnedPosition;
layout(location = 1) in StoredNormal skinnedNormal;
#if TANGENTS
layout(location = 2) in StoredTangent skinnedTangent;
#endif
#if MOTION
layout(location = 3) in vec3 lastPosition;
#endif
layout(location = 4) in int instanceInDraw;
uniform int firstInstance;  // Of this draw.

int instanceIndex() { return firstInstance + instanceInDraw; }
int vertexIndex() { return gl_VertexID % VERTICES; }  // The same with the base vertex and without.

void fetchVertex(out vec3 position, out vec3 normal, out vec4 tangent) {
    position = skinnedPosition;
    normal = loadedNormal(skinnedNormal);
#if TANGENTS
    tangent = loadedTangent(skinnedTangent);
#else
    tangent = vec4(0.0);
#endif
}

vec3 fetchPosition() { return skinnedPosition; }
#if MOTION
vec3 fetchLastPosition() { return lastPosition; }
#endif
