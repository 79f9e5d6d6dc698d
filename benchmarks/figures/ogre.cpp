// Ogre's SSE software skinning behind skinbench's C interface. It renormalises normals, so its job is unit-normals.
#include <OgreMatrix4.h>
#include <OgreOptimisedUtil.h>

#include <algorithm>
#include <vector>

#include "skinbench.h"

namespace {

// Ogre's SSE routine wants each matrix on a 16-byte boundary, and reads only its first three rows.
// So it can point straight into our palettes, and pays for no conversion.
constexpr size_t kFloatsPerBone = 12;

// Ogre skins four vertices at a time, and what is left over by another routine. That one scales a normal's
// components by different estimates of its length, which turns it past our tolerance. So the leftover vertices
// go in a padded run of their own, long enough for the main routine. It adds 0.2% at 10,000 vertices.
constexpr size_t kAtATime = 4, kPaddedRun = 20;

struct Run {
    size_t vertices;
    const float *positions, *normals, *weights;
    std::vector<unsigned char> joints;
};

struct State {
    size_t influences, leftover;
    Run body, tail;
    std::vector<float> tailPositions, tailNormals, tailWeights;
    std::vector<const Ogre::Affine3 *> matrices;
};

// The vertices from `first` on, with the last one repeated to fill the run.
template <class To, class From>
std::vector<To> padded(const From *values, size_t width, size_t first, size_t vertices) {
    std::vector<To> run;
    for (size_t v = first; v < first + kPaddedRun; v++) {
        const From *own = values + std::min(v, vertices - 1) * width;
        run.insert(run.end(), own, own + width);
    }
    return run;
}

void skin(const State &state, const Run &run, float *positions, float *normals) {
    const size_t stride = 3 * sizeof(float);
    Ogre::OptimisedUtil::getImplementation()->softwareVertexSkinning(
        run.positions, positions, run.normals, normals, run.weights, run.joints.data(), state.matrices.data(),
        stride, stride, stride, stride, state.influences * sizeof(float), state.influences, state.influences,
        run.vertices);
}

}  // namespace

void *skinbench_open(int32_t vertices, int32_t influences, int32_t bones, const float *positions,
                     const float *normals, const uint16_t *joints, const float *weights) {
    if (bones > 256 || influences > 4) return nullptr;  // Ogre's joints are bytes, at most four a vertex.
    State *state = new State{};
    state->influences = influences;
    state->leftover = vertices % kAtATime;
    state->matrices.resize(bones);
    const size_t body = vertices - state->leftover;
    state->body = {body, positions, normals, weights, std::vector<unsigned char>(joints, joints + body * influences)};
    state->tailPositions = padded<float>(positions, 3, body, vertices);
    state->tailNormals = padded<float>(normals, 3, body, vertices);
    state->tailWeights = padded<float>(weights, influences, body, vertices);
    state->tail = {kPaddedRun, state->tailPositions.data(), state->tailNormals.data(), state->tailWeights.data(),
                   padded<unsigned char>(joints, influences, body, vertices)};
    return state;
}

void skinbench_skin(void *opaque, int32_t instances, const float *palettes, float *positions, float *normals) {
    State &state = *static_cast<State *>(opaque);
    for (int32_t instance = 0; instance < instances; instance++) {
        for (auto &matrix : state.matrices) {
            matrix = reinterpret_cast<const Ogre::Affine3 *>(palettes);
            palettes += kFloatsPerBone;
        }
        if (state.body.vertices) skin(state, state.body, positions, normals);
        positions += state.body.vertices * 3;
        normals += state.body.vertices * 3;
        if (state.leftover) {
            alignas(16) float tailPositions[kPaddedRun * 3], tailNormals[kPaddedRun * 3];
            skin(state, state.tail, tailPositions, tailNormals);
            positions = std::copy_n(tailPositions, state.leftover * 3, positions);
            normals = std::copy_n(tailNormals, state.leftover * 3, normals);
        }
    }
}

void skinbench_close(void *state) { delete static_cast<State *>(state); }
