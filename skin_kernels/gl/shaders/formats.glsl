// Normals and tangents as they are stored: floats, or with PACKED one signed 10-10-10-2 word.

// A vector of no length stays zero.
vec3 unit(vec3 direction) {
    float square = dot(direction, direction);
    return direction * (square > 1e-37 ? inversesqrt(square) : 0.0);
}

#if PACKED
#define StoredNormal uint
#define StoredTangent uint

vec4 loadedTangent(uint word) {
    ivec4 steps = ivec4(uvec4(word) << uvec4(22, 12, 2, 0)) >> ivec4(22, 22, 22, 30);
    return vec4(steps) * (1.0 / vec4(511.0, 511.0, 511.0, 1.0));
}

uint storedTangent(vec4 direction) {
    ivec4 steps = ivec4(round(clamp(direction, -1.0, 1.0) * vec4(511.0, 511.0, 511.0, 1.0)));
    uvec4 fields = uvec4(steps & ivec4(1023, 1023, 1023, 3)) << uvec4(0, 10, 20, 30);
    return fields.x | fields.y | fields.z | fields.w;
}

vec3 loadedNormal(uint word) { return loadedTangent(word).xyz; }
uint storedNormal(vec3 direction) { return storedTangent(vec4(direction, 0.0)); }
#else
#define StoredNormal vec3
#define StoredTangent vec4

vec4 loadedTangent(vec4 direction) { return direction; }
vec4 storedTangent(vec4 direction) { return direction; }
vec3 loadedNormal(vec3 direction) { return direction; }
vec3 storedNormal(vec3 direction) { return direction; }
#endif
