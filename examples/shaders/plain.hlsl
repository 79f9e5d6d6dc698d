// A compute shader in HLSL to start from. docs/own-code.md lists its bindings. One build serves every model:
//
//     glslangValidator -D -V -S comp -e main -g -o plain.spv examples/shaders/plain.hlsl
//     skinbench run --kernels wgpu-compute,wgpu-compute:plain.spv

[[vk::binding(0)]] cbuffer Launch {
    uint launchVertices, firstPose, firstOutput, firstInstance, firstLastPose;  // Of this dispatch.
    uint vertices, influences, bones, instances, targets;                       // Of the job.
    uint directionWords, jointBits, jointWords, weightWords;                    // Of a vertex.
};

[[vk::binding(1)]] StructuredBuffer<float> bindPositions;
[[vk::binding(2)]] StructuredBuffer<float> bindNormals;
[[vk::binding(3)]] StructuredBuffer<uint> bindInfluences;  // A vertex's joints, two to a word, then its weights.
[[vk::binding(5)]] StructuredBuffer<float4> boneRows;      // Three to a bone.
[[vk::binding(6)]] RWStructuredBuffer<float> positions;
[[vk::binding(7)]] RWStructuredBuffer<float> normals;

[numthreads(64, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
    uint vertex = id.x, instance = id.y;
    if (vertex >= launchVertices) return;

    uint firstWord = vertex * (jointWords + weightWords), firstBone = (firstPose + instance) * bones;
    float4 zero = float4(0, 0, 0, 0);
    float3x4 blended = float3x4(zero, zero, zero);  // glslang can compile (float3x4)0 to garbage.
    for (uint k = 0; k < influences; k++) {
        uint joint = (bindInfluences[firstWord + k / 2] >> (16 * (k % 2))) & 0xFFFF;
        float weight = asfloat(bindInfluences[firstWord + jointWords + k]);
        uint row = 3 * (firstBone + joint);
        blended += weight * float3x4(boneRows[row], boneRows[row + 1], boneRows[row + 2]);
    }

    uint from = 3 * vertex;
    float3 position = mul(blended, float4(bindPositions[from], bindPositions[from + 1], bindPositions[from + 2], 1));
    float3 normal = mul(blended, float4(bindNormals[from], bindNormals[from + 1], bindNormals[from + 2], 0));

    uint to = 3 * (firstOutput + instance * vertices + vertex);
    for (uint axis = 0; axis < 3; axis++) {
        positions[to + axis] = position[axis];
        normals[to + axis] = normal[axis];
    }
}
