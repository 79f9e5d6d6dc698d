// Vertices that are skinned as they are fetched.
void skin(inout vec3 position, inout vec3 normal, inout vec4 tangent);

void fetchVertex(out vec3 position, out vec3 normal, out vec4 tangent) {
    position = bindPosition;
    normal = loadedNormal(bindNormal);
#if TANGENTS
    tangent = loadedTangent(bindTangent);
#else
    tangent = vec4(0.0);
#endif
    skin(position, normal, tangent);
}

// It reads no direction, and the compiler strips their work.
vec3 fetchPosition() {
    vec3 position = bindPosition;
    vec3 normal = vec3(0.0);
    vec4 tangent = vec4(0.0);
    skin(position, normal, tangent);
    return position;
}

vec3 fetchLastPosition() {
    inLastPose = true;
    vec3 position = fetchPosition();
    inLastPose = false;
    return position;
}
