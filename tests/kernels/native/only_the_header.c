/* A program that includes only skin_blocks.h, as C99 or C++11. A failed assertion ends it.
 * It covers what no kernel reaches: strides, ranges, skipped outputs, the order and the allocator. */
#undef NDEBUG
#include "skin_blocks.h"

enum { VERTICES = 603, INFLUENCES = 5, BONES = 7 };
#define UNTOUCHED 99.0f

static float positions[VERTICES * 3], normals[VERTICES * 3], tangents[VERTICES * 4];
static float weights[VERTICES * INFLUENCES], palette[BONES * 12];
static uint16_t joints[VERTICES * INFLUENCES];
static const skin_blocks_source whole = {VERTICES, INFLUENCES, BONES, positions, normals, tangents, joints, weights};

/* An allocator that gives dirty memory on an odd boundary, and fails when it has made `allowed` allocations. */
typedef struct {
    int allowed, live;
} Budget;

static void *allocate(size_t bytes, void *context) {
    Budget *budget = (Budget *)context;
    if (budget->allowed-- <= 0) return NULL;
    budget->live++;
    return (char *)memset(__builtin_malloc(bytes + 8), 0xFF, bytes + 8) + 8;
}

static void release(void *memory, void *context) {
    ((Budget *)context)->live--;
    __builtin_free((char *)memory - 8);
}

static Budget budget = {1000, 0};
static const skin_blocks_allocator allocator = {allocate, release, &budget};

static uint32_t random_below(uint32_t limit) {
    static uint32_t state = 1;
    state = state * 1664525u + 1013904223u;
    return (state >> 8) % limit;
}

static void fill(float *values, int count) {
    for (int i = 0; i < count; i++) values[i] = (float)random_below(2001) / 1000 - 1;
}

static void make_mesh(void) {
    fill(positions, VERTICES * 3), fill(normals, VERTICES * 3), fill(tangents, VERTICES * 4);
    fill(weights, VERTICES * INFLUENCES), fill(palette, BONES * 12);
    for (int slot = 0; slot < VERTICES * INFLUENCES; slot++) {
        const bool is_used = random_below(2) && (slot / INFLUENCES < 30 || slot / INFLUENCES > 70);
        joints[slot] = (uint16_t)(is_used ? random_below(BONES) : 65535);
        if (!is_used) weights[slot] = 0;
    }
}

/* Compare one vertex's attribute (0 to 2) with the textbook's sum, in doubles. */
static void check_value(const float *got, int attribute, int v, bool unit_length) {
    const float *bind = attribute == 0 ? positions + v * 3 : attribute == 1 ? normals + v * 3 : tangents + v * 4;
    double sum[3] = {0, 0, 0}, square = 0;
    for (int slot = v * INFLUENCES; slot < (v + 1) * INFLUENCES; slot++)
        for (int a = 0; a < 3 && weights[slot] != 0; a++)
            for (int e = 0; e < (attribute ? 3 : 4); e++)
                sum[a] += (double)weights[slot] * (double)palette[joints[slot] * 12 + a * 4 + e] *
                          (e < 3 ? (double)bind[e] : 1);
    for (int a = 0; a < 3; a++) square += sum[a] * sum[a];
    const double scale = attribute && unit_length && square > 0 ? 1 / __builtin_sqrt(square) : 1;
    for (int a = 0; a < 3; a++) assert(__builtin_fabs((double)got[a] - sum[a] * scale) <= 2e-6 * (scale + 1));
    assert(attribute < 2 || got[3] == bind[3]);
}

/* Skin a range into the outputs that `wanted` has bits for, and look at every float of the buffer. */
static void check_step(const skin_blocks_mesh *mesh, int wanted, bool unit_length, bool interleaved, uint32_t first,
                       uint32_t end) {
    static float buffer[VERTICES * 13];
    const int widths[3] = {3, 3, 4}, starts[2][3] = {{1, VERTICES * 4, VERTICES * 8}, {1, 4, 8}};
    skin_blocks_output each[3];
    for (int a = 0; a < 3; a++) {
        each[a].data = wanted >> a & 1 ? buffer + starts[interleaved][a] : NULL;
        each[a].stride = sizeof(float) * (size_t)(interleaved ? 13 : widths[a]);
    }
    const skin_blocks_outputs outputs = {each[0], each[1], each[2], unit_length};
    for (int i = 0; i < VERTICES * 13; i++) buffer[i] = UNTOUCHED;

    skin_blocks_skin(mesh, palette, &outputs, first, end);

    for (int a = 0; a < 3; a++) {
        for (size_t v = first * mesh->lanes; each[a].data && v < end * mesh->lanes && v < VERTICES; v++) {
            float *got = (float *)each[a].data + v * each[a].stride / sizeof(float);
            check_value(got, a, (int)v, unit_length);
            for (int i = 0; i < widths[a]; i++) got[i] = UNTOUCHED;
        }
    }
    for (int i = 0; i < VERTICES * 13; i++) assert(buffer[i] == UNTOUCHED);
}

static void check_steps(void) {
    skin_blocks_mesh mesh;
    assert(skin_blocks_pack(&whole, &allocator, &mesh) == SKIN_BLOCKS_OK);
    const Budget before = budget;
    const uint32_t last = mesh.blocks, ranges[][2] = {{0, last}, {3, 22}, {last - 1, last}, {5, 5}, {last, last}};
    for (int range = 0; range < 5; range++)
        for (int bits = 0; bits < 32; bits++)
            check_step(&mesh, bits & 7, (bits & 8) != 0, (bits & 16) != 0, ranges[range][0], ranges[range][1]);
    assert(budget.allowed == before.allowed);
    skin_blocks_free(&mesh, &allocator);
    skin_blocks_free(&mesh, &allocator);

    skin_blocks_source bare = whole;
    bare.normals = bare.tangents = NULL;
    assert(skin_blocks_pack(&bare, &allocator, &mesh) == SKIN_BLOCKS_OK);
    check_step(&mesh, 1, true, false, 0, mesh.blocks);
    skin_blocks_free(&mesh, &allocator);
}

static void check_order(void) {
    /* The bones that have weight: {1, 2}, {0}, {}, {0, 2}, {1, 2}, {1}. */
    const uint16_t pairs[] = {2, 1, 9, 0, 1, 1, 0, 2, 1, 2, 1, 0};
    const float shares[] = {1, 1, 0, 1, 0, 0, 1, 1, 1, 1, 1, 0};
    const uint32_t expected[] = {3, 1, 0, 4, 5, 2};
    const skin_blocks_source source = {6, 2, 3, positions, NULL, NULL, pairs, shares};
    uint32_t order[6];
    assert(skin_blocks_order(&source, &allocator, order) == SKIN_BLOCKS_OK);
    assert(memcmp(order, expected, sizeof order) == 0);
}

static void check_set_up(skin_blocks_source source, int allocations, skin_blocks_status expected) {
    static uint32_t order[VERTICES];
    skin_blocks_mesh mesh;
    budget.allowed = allocations;
    assert(skin_blocks_pack(&source, &allocator, &mesh) == expected);
    assert(mesh.blocks == 0);
    skin_blocks_free(&mesh, &allocator);
    budget.allowed = allocations - 1;
    assert(skin_blocks_order(&source, &allocator, order) == expected);
}

int main(void) {
    make_mesh();
    check_steps();
    check_order();

    check_set_up(whole, 0, SKIN_BLOCKS_NO_MEMORY);
    check_set_up(whole, 1, SKIN_BLOCKS_NO_MEMORY);
    skin_blocks_source source = whole;
    source.bones = BONES - 1;
    check_set_up(source, 9, SKIN_BLOCKS_BAD_JOINT);
    source.bones = 0;
    check_set_up(source, 9, SKIN_BLOCKS_BAD_COUNT);
    source = whole;
    source.vertices = UINT32_MAX;
    check_set_up(source, 9, SKIN_BLOCKS_BAD_COUNT);
    source.vertices = 0;
    check_set_up(source, 9, SKIN_BLOCKS_OK);

    assert(budget.live == 0);
#ifdef EXPECTED_ISA
    assert(strcmp(SKIN_BLOCKS_ISA, EXPECTED_ISA) == 0);
#endif
    return 0;
}
