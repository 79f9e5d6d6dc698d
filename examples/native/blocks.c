/* skin_blocks.h as a kernel: the code to take away, in a race with the code that it comes from.
 *
 *     cc -O2 -march=native -shared -fPIC -I skin_kernels/include examples/native/blocks.c -o blocks.so -lm
 *     skinbench run --kernels simd,native:blocks.so --order by-bones --features plain,tangents+unit-normals
 */
#include <stdlib.h>

#include "skin_blocks.h"
#include "skinbench.h"

/* In a crowd, every instance takes this many vertices while they are in the cache. */
enum { SPAN_BLOCKS = 8192 / SKIN_BLOCKS_LANES };

typedef struct {
    skin_blocks_mesh mesh;
    size_t bones;
    bool unit_length;
} Character;

static void *allocate(size_t bytes, void *context) {
    (void)context;
    return malloc(bytes);
}

static void release(void *memory, void *context) {
    (void)context;
    free(memory);
}

static const skin_blocks_allocator heap = {allocate, release, NULL};

uint32_t skinbench_features(void) { return SKINBENCH_TANGENTS | SKINBENCH_UNIT_NORMALS; }

void *skinbench_open_job(const skinbench_job *job) {
    const skin_blocks_source source = {(uint32_t)job->vertices, (uint32_t)job->influences, (uint32_t)job->bones,
                                       job->positions, (const float *)job->normals, (const float *)job->tangents,
                                       (const uint16_t *)job->joints, (const float *)job->weights};
    Character *character = (Character *)malloc(sizeof *character);
    if (!character || skin_blocks_pack(&source, &heap, &character->mesh) != SKIN_BLOCKS_OK) {
        free(character);
        return NULL;
    }
    character->bones = source.bones;
    character->unit_length = (job->features & SKINBENCH_UNIT_NORMALS) != 0;
    return character;
}

void skinbench_skin_job(void *state, int32_t instances, const float *palettes, float *positions, void *normals,
                        void *tangents, const float *morph_weights) {
    const Character *character = (const Character *)state;
    const skin_blocks_mesh *mesh = &character->mesh;
    (void)morph_weights;
    for (uint32_t first = 0; first < mesh->blocks; first += SPAN_BLOCKS) {
        const uint32_t end = mesh->blocks - first > SPAN_BLOCKS ? first + SPAN_BLOCKS : mesh->blocks;
        for (size_t instance = 0; instance < (size_t)instances; instance++) {
            const size_t vertex = instance * mesh->vertices;
            const skin_blocks_outputs outputs = {{positions + vertex * 3, 3 * sizeof(float)},
                                                 {(float *)normals + vertex * 3, 3 * sizeof(float)},
                                                 {tangents ? (float *)tangents + vertex * 4 : NULL, 4 * sizeof(float)},
                                                 character->unit_length};
            skin_blocks_skin(mesh, palettes + instance * character->bones * 12, &outputs, first, end);
        }
    }
}

void skinbench_close(void *state) {
    skin_blocks_free(&((Character *)state)->mesh, &heap);
    free(state);
}

/* The plain job is a job with no features. */

void *skinbench_open(int32_t vertices, int32_t influences, int32_t bones, const float *positions,
                     const float *normals, const uint16_t *joints, const float *weights) {
    const skinbench_job job = {0, vertices, influences, bones, 0, 2, positions, normals, NULL, joints, weights, NULL};
    return skinbench_open_job(&job);
}

void skinbench_skin(void *state, int32_t instances, const float *palettes, float *positions, float *normals) {
    skinbench_skin_job(state, instances, palettes, positions, normals, NULL, NULL);
}
