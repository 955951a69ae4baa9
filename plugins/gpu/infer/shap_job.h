/* What the SHAP kernels are given. A chunk's rows are taken in *tiles*, a row to a thread, by three
 * kernels in turn: one decides every test, one tours the trees, and one writes the values.
 *
 * Several blocks share a tile, each with a *part* of the trees. They add their credits to the same
 * totals, which are in fixed point so that the order of the additions does not matter. */
#ifndef GPU_INFER_SHAP_JOB_H
#define GPU_INFER_SHAP_JOB_H

#include "gb_plan.h"
#include "runtime/queue.h"

enum {
    SHAP_TILE_ROWS = 128,
    SHAP_TILE_WORDS = SHAP_TILE_ROWS / 32,
    SHAP_NEAR_RUNGS = 28, /* Those that a block keeps in its shared and private memory. */
};

/* A bit for each row of a tile. */
struct alignas(16) tile_bits {
    uint32_t words[SHAP_TILE_WORDS];
};

/* A number for each point of a pass. */
struct alignas(16) point_values {
    float at[GB_SHAP_POINTS];
};

/* What a row keeps for a split that it has entered: its reach and, if both children are splits,
 * first the heavy one's reach and then the light one's value. */
enum { FRAME_REACH, FRAME_ASIDE, FRAME_PARTS };

struct tile_frames {
    point_values parts[FRAME_PARTS][SHAP_TILE_ROWS];
};

/* An explainer's tables on the device. */
struct shap_tables {
    uint32_t features, outputs, tree_count, test_count;
    gb_plan plan;
    gb_shap_plan shap;
    const gb_node *tests; /* A split for each test. */
    const uint32_t *sets;
    const uint32_t *earlier; /* For each split with GB_SHAP_REPEAT, the one that its edge leaves. */
};

struct shap_job {
    shap_tables tables;
    gb_matrix matrix;
    double marker;
    uint32_t first_tree, end_tree;
    uint32_t tiles, parts;
    float scale;         /* The power of two that turns credits into fixed point. */
    tile_bits *lefts;    /* [tile][test] */
    uint64_t *totals;    /* [tile][output][slot][row], zeros at first */
    tile_frames *frames; /* [block][rung - SHAP_NEAR_RUNGS] */
    float *values;       /* Zeros for the features that have no slot. */
};

GB_INLINE uint32_t shap_spilled_rungs(const shap_tables *tables) {
    return GB_MAX(tables->shap.rungs, (uint32_t)SHAP_NEAR_RUNGS) - SHAP_NEAR_RUNGS;
}

/* Queues the first kernel alone, which writes `lefts`. */
gb_status shap_decide(gpu_queue queue, const shap_job *job, gb_error *error);

/* Queues the kernels. The forest has at least one split. */
gb_status shap_launch(gpu_queue queue, const shap_job *job, gb_error *error);

#endif
