// An engine's loop as it is: it writes the engine's own vertex, so no conversion is in its time.
//
//     c++ -O3 -march=native -shared -fPIC -I skin_kernels/include examples/native/interleaved.cpp -o interleaved.so
//     skinbench run --kernels simd,native:interleaved.so --scenarios skin --features unit-normals
#include <cmath>
#include <cstddef>

#include "skinbench.h"

namespace {

struct Vertex {
    float position[3];
    int16_t normal[4];  // SNORM; the fourth is padding.
    uint16_t uv[2];     // Skinning leaves it alone.
};

struct Mesh {
    int32_t vertices, influences, bones;
    const float *positions, *normals, *weights;
    const uint16_t *joints;
};

void skin(const Mesh &mesh, const float *palette, Vertex *out) {
    for (ptrdiff_t v = 0; v < mesh.vertices; v++) {
        float m[12] = {};
        for (ptrdiff_t k = v * mesh.influences; k < (v + 1) * mesh.influences; k++)
            for (int e = 0; e < 12; e++) m[e] += mesh.weights[k] * palette[mesh.joints[k] * 12 + e];

        const float *p = mesh.positions + v * 3, *n = mesh.normals + v * 3;
        float normal[3];
        for (int a = 0; a < 3; a++) {
            const float *row = m + a * 4;
            out[v].position[a] = row[0] * p[0] + row[1] * p[1] + row[2] * p[2] + row[3];
            normal[a] = row[0] * n[0] + row[1] * n[1] + row[2] * n[2];
        }
        const float square = normal[0] * normal[0] + normal[1] * normal[1] + normal[2] * normal[2];
        const float scale = square > 0 ? 32767 / std::sqrt(square) : 0;
        for (int a = 0; a < 3; a++) out[v].normal[a] = int16_t(normal[a] * scale + std::copysign(0.5f, normal[a]));
    }
}

}  // namespace

const skinbench_layout *skinbench_output_layout() {
    static const skinbench_layout layout = {sizeof(Vertex),
                                            {offsetof(Vertex, position), SKINBENCH_FLOAT32},
                                            {offsetof(Vertex, normal), SKINBENCH_SNORM16},
                                            {0, 0}};  // No tangent.
    return &layout;
}

void *skinbench_open(int32_t vertices, int32_t influences, int32_t bones, const float *positions,
                     const float *normals, const uint16_t *joints, const float *weights) {
    return new Mesh{vertices, influences, bones, positions, normals, weights, joints};
}

// With a layout, `vertices` is the one output.
void skinbench_skin(void *state, int32_t instances, const float *palettes, float *vertices, float *) {
    const Mesh &mesh = *static_cast<const Mesh *>(state);
    for (ptrdiff_t i = 0; i < instances; i++)
        skin(mesh, palettes + i * mesh.bones * 12, reinterpret_cast<Vertex *>(vertices) + i * mesh.vertices);
}

void skinbench_close(void *state) { delete static_cast<Mesh *>(state); }
