// Vertices that are already skinned. A crowd is drawn either by instancing or with a base vertex each.
layout(location = 0) in vec3 storedPosition;
layout(location = 1) in vec3 storedNormal;

int instanceIndex() { return gl_InstanceID + gl_VertexID / VERTICES; }
int vertexIndex() { return gl_VertexID % VERTICES; }

void fetchVertex(out vec3 position, out vec3 normal) {
    position = storedPosition;
    normal = storedNormal;
}
