layout(std430, binding = 1) restrict writeonly buffer Positions { float positions[]; };
shared float stagedPositions[3 * GROUP];
#if PACKED
layout(std430, binding = 2) restrict writeonly buffer Normals { uint normals[]; };
#else
layout(std430, binding = 2) restrict writeonly buffer Normals { float normals[]; };
shared float stagedNormals[3 * GROUP];
#endif
#if TANGENTS
layout(std430, binding = 3) restrict writeonly buffer Tangents { StoredTangent tangents[]; };
#endif

void main() {
    loadPlanes();
    vec3 position = vectorAt(0);
    vec4 tangent = vec4(0.0);
#if PACKED
    vec3 normal = loadedNormal(wordAt(NORMAL_WORD));
#else
    vec3 normal = vectorAt(NORMAL_WORD);
#endif
#if TANGENTS && PACKED
    tangent = loadedTangent(wordAt(TANGENT_WORD));
#elif TANGENTS
    tangent = vec4(vectorAt(TANGENT_WORD), floatAt(TANGENT_WORD + 3));
#endif
    skin(position, normal, tangent);

    int lane = int(gl_LocalInvocationID.x);
    int tileStart = GROUP * int(gl_WorkGroupID.x);
    int inTile = part.z - tileStart;  // Less than GROUP in the last.
    int first = part.w + part.z * int(gl_WorkGroupID.y) + tileStart;
    if (lane < inTile) {
#if PACKED
        normals[first + lane] = storedNormal(normal);
#endif
#if TANGENTS
        tangents[first + lane] = storedTangent(tangent);
#endif
    }

    // Three floats go through shared memory, so that neighbouring lanes store neighbouring floats.
    for (int axis = 0; axis < 3; axis++) {
        stagedPositions[3 * lane + axis] = position[axis];
#if !PACKED
        stagedNormals[3 * lane + axis] = normal[axis];
#endif
    }
    memoryBarrierShared();
    barrier();
    for (int third = 0; third < 3; third++) {
        int index = third * GROUP + lane;
        if (index < 3 * inTile) {
            positions[3 * first + index] = stagedPositions[index];
#if !PACKED
            normals[3 * first + index] = stagedNormals[index];
#endif
        }
    }
}
