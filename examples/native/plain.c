/* A starting point for your own kernel: blend each vertex's matrices, then transform.
 *
 *     cc -O3 -march=native -shared -fPIC -I skin_kernels/include examples/native/plain.c -o plain.so -lm
 *     skinbench run --kernels simd,native:plain.so --features plain,game
 *
 * The first three functions are all that the plain job needs. The rest adds the features of `game`.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "skinbench.h"

typedef struct {
    size_t vertices, influences, bones;
    const float *positions, *normals, *weights;
    const uint16_t *joints;
} Mesh;

void *skinbench_open(int32_t vertices, int32_t influences, int32_t bones, const float *positions,
                     const float *normals, const uint16_t *joints, const float *weights) {
    Mesh *mesh = malloc(sizeof *mesh);
    if (mesh) *mesh = (Mesh){vertices, influences, bones, positions, normals, weights, joints};
    return mesh;
}

void skinbench_skin(void *state, int32_t instances, const float *palettes, float *positions, float *normals) {
    const Mesh *mesh = state;
    for (int32_t instance = 0; instance < instances; instance++, palettes += mesh->bones * 12) {
        for (size_t v = 0; v < mesh->vertices; v++) {
            float blended[12] = {0};
            for (size_t k = v * mesh->influences; k < (v + 1) * mesh->influences; k++)
                for (int e = 0; e < 12; e++) blended[e] += mesh->weights[k] * palettes[mesh->joints[k] * 12 + e];

            const float *p = mesh->positions + v * 3, *n = mesh->normals + v * 3;
            for (const float *row = blended; row < blended + 12; row += 4) {
                *positions++ = row[0] * p[0] + row[1] * p[1] + row[2] * p[2] + row[3];
                *normals++ = row[0] * n[0] + row[1] * n[1] + row[2] * n[2];
            }
        }
    }
}

void skinbench_close(void *state) { free(state); }

/* Features. */

enum { GAME = SKINBENCH_TANGENTS | SKINBENCH_UNIT_NORMALS | SKINBENCH_MORPHS | SKINBENCH_PACKED };

typedef struct {
    const skinbench_job *job;
    float deltas[]; /* With morphs: each vertex's sums for its position and its normal. They are zero at rest. */
} Character;

uint32_t skinbench_features(void) { return GAME; }

void *skinbench_open_job(const skinbench_job *job) {
    size_t deltas = job->targets ? (size_t)job->vertices * 6 : 0;
    Character *character = calloc(1, sizeof *character + deltas * sizeof(float));
    if (character) character->job = job;
    return character;
}

/* Add up the targets in play or, with `clear`, zero what they moved. */
static void morph(Character *character, const float *weights, int clear) {
    for (int32_t t = 0; t < character->job->targets; t++) {
        const skinbench_morph *target = character->job->morphs + t;
        const float weight = weights[t];
        if (weight == 0) continue;
        for (size_t i = 0; i < (size_t)target->count; i++) {
            float *sums = character->deltas + (size_t)target->vertices[i] * 6;
            if (clear) {
                memset(sums, 0, 6 * sizeof(float));
                continue;
            }
            for (int a = 0; a < 3; a++) sums[a] += weight * target->positions[i * 3 + a];
            if (target->normals)
                for (int a = 0; a < 3; a++) sums[3 + a] += weight * target->normals[i * 3 + a];
        }
    }
}

/* Skin one normal or tangent, which has `width` floats if it is not packed. `delta` may be NULL. */
static inline void skin_direction(uint32_t features, const float *m, const void *from, size_t v,
                                  const float *delta, void *to, size_t at, size_t width) {
    const int packed = features & SKINBENCH_PACKED;
    uint32_t word = packed ? ((const uint32_t *)from)[v] : 0;
    float in[3], out[3];
    for (int a = 0; a < 3; a++) {
        in[a] = packed ? ((int32_t)(word << (22 - 10 * a)) >> 22) * (1.0f / 511) : ((const float *)from)[v * width + a];
        if (delta) in[a] += delta[a];
    }
    for (int a = 0; a < 3; a++) out[a] = m[a * 4] * in[0] + m[a * 4 + 1] * in[1] + m[a * 4 + 2] * in[2];
    if (features & SKINBENCH_UNIT_NORMALS) {
        float square = out[0] * out[0] + out[1] * out[1] + out[2] * out[2];
        float shrink = square > 0 ? 1 / sqrtf(square) : 0;
        for (int a = 0; a < 3; a++) out[a] *= shrink;
    }
    if (packed) {
        word &= 3u << 30;
        /* The offset makes the sum positive, so that truncating rounds it. The mask then removes the offset. */
        for (int a = 0; a < 3; a++) word |= ((uint32_t)(int32_t)(out[a] * 511 + 1024.5f) & 1023) << (10 * a);
        ((uint32_t *)to)[at] = word;
    } else {
        for (int a = 0; a < 3; a++) ((float *)to)[at * width + a] = out[a];
        if (width == 4) ((float *)to)[at * 4 + 3] = ((const float *)from)[v * 4 + 3];
    }
}

/* One instance, whose outputs start at vertex `first`. */
static inline void skin_character(uint32_t features, const Character *character, const float *palette,
                                  size_t first, float *positions, void *normals, void *tangents) {
    const skinbench_job job = *character->job;
    for (size_t v = 0; v < (size_t)job.vertices; v++) {
        float m[12] = {0};
        for (size_t k = v * job.influences; k < (v + 1) * job.influences; k++) {
            size_t joint = job.joint_bytes == 1 ? ((const uint8_t *)job.joints)[k] : ((const uint16_t *)job.joints)[k];
            float weight = features & SKINBENCH_PACKED ? ((const uint8_t *)job.weights)[k] * (1.0f / 255)
                                                       : ((const float *)job.weights)[k];
            for (int e = 0; e < 12; e++) m[e] += weight * palette[joint * 12 + e];
        }

        const float *delta = features & SKINBENCH_MORPHS ? character->deltas + v * 6 : NULL;
        float p[3];
        for (int a = 0; a < 3; a++) p[a] = delta ? job.positions[v * 3 + a] + delta[a] : job.positions[v * 3 + a];
        for (int a = 0; a < 3; a++)
            positions[(first + v) * 3 + a] = m[a * 4] * p[0] + m[a * 4 + 1] * p[1] + m[a * 4 + 2] * p[2] + m[a * 4 + 3];
        skin_direction(features, m, job.normals, v, delta ? delta + 3 : NULL, normals, first + v, 3);
        if (features & SKINBENCH_TANGENTS) skin_direction(features, m, job.tangents, v, NULL, tangents, first + v, 4);
    }
}

void skinbench_skin_job(void *state, int32_t instances, const float *palettes, float *positions, void *normals,
                        void *tangents, const float *morph_weights) {
    Character *character = state;
    const skinbench_job *job = character->job;
    for (size_t instance = 0; instance < (size_t)instances; instance++) {
        const float *palette = palettes + instance * job->bones * 12;
        const size_t first = instance * job->vertices;
        if (job->targets) morph(character, morph_weights + instance * job->targets, 0);
        /* The same call twice, so that the compiler leaves no test of a feature in the usual job's loop. */
        if (job->features == GAME)
            skin_character(GAME, character, palette, first, positions, normals, tangents);
        else
            skin_character(job->features, character, palette, first, positions, normals, tangents);
        if (job->targets) morph(character, morph_weights + instance * job->targets, 1);
    }
}
