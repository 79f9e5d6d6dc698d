/* The example kernel with more work: it first skins EXTRA_PERCENT of the vertices once more. */
#define skinbench_skin plain_skin
#include "plain.c"
#undef skinbench_skin

SKINBENCH_API void skinbench_skin(void *state, int32_t instances, const float *palettes, float *positions,
                                  float *normals) {
    /* Through a pointer that the compiler cannot follow, so that both calls run the very same loop. */
    void (*volatile skin)(void *, int32_t, const float *, float *, float *) = plain_skin;
    Mesh part = *(const Mesh *)state;
    part.vertices = part.vertices * EXTRA_PERCENT / 100;
    skin(&part, instances, palettes, positions, normals);
    skin(state, instances, palettes, positions, normals);
}
