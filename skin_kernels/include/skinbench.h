/* The interface through which skinbench verifies and times a shared library:
 *
 *     skinbench run --kernels simd,native:./libmine.so
 *
 * Every array is tightly packed and starts on a 64-byte boundary. Later additions are new, optional symbols.
 */
#ifndef SKINBENCH_H
#define SKINBENCH_H

#include <stdint.h>

#ifdef _WIN32
#define SKINBENCH_API __declspec(dllexport)
#else
#define SKINBENCH_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Set up for one mesh, or return NULL to decline it. The arrays outlive the state.
 * positions, normals: vertices x 3. joints, weights: vertices x influences. Every joint is below bones.
 * Weights come in no order, and any of them may be zero. */
SKINBENCH_API void *skinbench_open(int32_t vertices, int32_t influences, int32_t bones,
                                   const float *positions, const float *normals,
                                   const uint16_t *joints, const float *weights);

/* One timed step, complete on return. palettes: instances x bones x 3 x 4, in rows.
 * positions, normals: instances x vertices x 3; their addresses may change between calls.
 * Normals may be left as blended or brought to unit length. */
SKINBENCH_API void skinbench_skin(void *state, int32_t instances, const float *palettes,
                                  float *positions, float *normals);

SKINBENCH_API void skinbench_close(void *state);

/* Features, which docs/features.md defines. The three functions below are optional: export all or none.
 * A job with none of the features that you declare goes through the functions above. */
enum {
    SKINBENCH_TANGENTS = 1,
    SKINBENCH_UNIT_NORMALS = 2,
    SKINBENCH_MORPHS = 4,
    SKINBENCH_PACKED = 8, /* It always comes with SKINBENCH_UNIT_NORMALS. */
    SKINBENCH_DUAL_QUATERNION = 16
};

typedef struct {
    int32_t count;
    const uint32_t *vertices; /* count, in any order, none twice */
    const float *positions;   /* count x 3 deltas */
    const float *normals;     /* count x 3 deltas, or NULL */
} skinbench_morph;

/* A packed direction is one uint32_t: x, y and z times 511 as signed 10 bits each from the lowest bit up,
 * then w as signed 2 bits. Packed weights are bytes that sum to 255. */
typedef struct {
    uint32_t features;
    int32_t vertices, influences, bones, targets;
    int32_t joint_bytes;           /* 1 if packed with up to 256 bones, else 2 */
    const float *positions;        /* vertices x 3 */
    const void *normals;           /* vertices x 3 floats, or packed */
    const void *tangents;          /* vertices x 4 floats, or packed; NULL without the feature */
    const void *joints;            /* vertices x influences, unsigned */
    const void *weights;           /* vertices x influences floats, or packed */
    const skinbench_morph *morphs; /* targets */
} skinbench_job;

/* The features that the library does, in any combination. */
SKINBENCH_API uint32_t skinbench_features(void);

/* Like skinbench_open. The job and its arrays outlive the state, which skinbench_close frees. */
SKINBENCH_API void *skinbench_open_job(const skinbench_job *job);

/* Like skinbench_skin. normals and tangents have the formats of the job's own, and tangents is NULL if the
 * job's is. morph_weights: instances x targets. With dual quaternions a bone's three rows are its rotation
 * (x, y, z, w), its dual part, and (scale, 0, 0, 0). */
SKINBENCH_API void skinbench_skin_job(void *state, int32_t instances, const float *palettes, float *positions,
                                      void *normals, void *tangents, const float *morph_weights);

#ifdef __cplusplus
}
#endif

#endif
