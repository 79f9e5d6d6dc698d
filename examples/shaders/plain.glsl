// A skinning function to start from. docs/own-code.md lists all that it can call. Race it against ours:
//   skinbench run --kernels vertex-shader,vertex-shader:examples/shaders/plain.glsl

// The arguments come in the bind pose, and leave skinned.
void skin(inout vec3 position, inout vec3 normal, inout vec4 tangent) {
    mat3x4 blended = mat3x4(0.0);  // Its columns are the three rows of a bone.
    for (int k = 0; k < INFLUENCES; k++) {
        blended += weightOf(k) * boneOf(jointOf(k));
    }
    position = vec4(position, 1.0) * blended;
    normal = vec4(normal, 0.0) * blended;
}
