// Ogre's SSE software skinning behind skinbench's C interface. It renormalises normals, so its job is unit-normals.
#include <OgreMatrix4.h>
#include <OgreOptimisedUtil.h>

#include <vector>

#include "skinbench.h"

namespace {

// Ogre's SSE routine wants each matrix on a 16-byte boundary, and reads only its first three rows.
// So it can point straight into our palettes, and pays for no conversion.
constexpr size_t kFloatsPerBone = 12;

struct State {
    size_t vertices, influences;
    const float *positions, *normals, *weights;
    std::vector<unsigned char> joints;
    std::vector<const Ogre::Affine3 *> matrices;
};

}  // namespace

void *skinbench_open(int32_t vertices, int32_t influences, int32_t bones, const float *positions,
                     const float *normals, const uint16_t *joints, const float *weights) {
    if (bones > 256 || influences > 4) return nullptr;  // Ogre's joints are bytes, at most four a vertex.
    const size_t count = vertices, slots = influences;
    return new State{count, slots, positions, normals, weights,
                     std::vector<unsigned char>(joints, joints + count * slots),
                     std::vector<const Ogre::Affine3 *>(bones)};
}

void skinbench_skin(void *opaque, int32_t instances, const float *palettes, float *positions, float *normals) {
    State &state = *static_cast<State *>(opaque);
    const size_t stride = 3 * sizeof(float);
    for (int32_t instance = 0; instance < instances; instance++) {
        for (auto &matrix : state.matrices) {
            matrix = reinterpret_cast<const Ogre::Affine3 *>(palettes);
            palettes += kFloatsPerBone;
        }
        Ogre::OptimisedUtil::getImplementation()->softwareVertexSkinning(
            state.positions, positions, state.normals, normals, state.weights, state.joints.data(),
            state.matrices.data(), stride, stride, stride, stride, state.influences * sizeof(float),
            state.influences, state.influences, state.vertices);
        positions += state.vertices * 3;
        normals += state.vertices * 3;
    }
}

void skinbench_close(void *state) { delete static_cast<State *>(state); }
