/* The host's side of a growing tree, and the slots that work on it. */
#ifndef GPU_GROWER_H
#define GPU_GROWER_H

#include "runtime/staging.h"
#include "train/aside.h"
#include "train/shared.h"
#include "train/tree.h"

#ifdef __cplusplus
extern "C" {
#endif

/* How many finished trees may wait for the sink, and so how far the host runs ahead. */
enum { GPU_RING_TREES = 8, GPU_MOST_PARCEL_BYTES = 1 << 20 };

/* A finished tree in pinned memory. Its nodes follow, and then their levels. */
typedef struct __attribute__((aligned(16))) gpu_parcel {
    uint32_t count, open;
    gb_scale scale;
} gpu_parcel;

/* Whether a node is chosen, or its value as a leaf. Kernels read these where they lie, so the host
 * writes them only after a wait, which choosing nodes always involves. */
typedef union gpu_order {
    uint32_t chosen;
    float value;
} gpu_order;

struct gb_grower {
    gpu_queue queue;
    uint32_t processors;
    const gb_bins *bins;
    gb_rules rules;
    uint32_t most_nodes, most_open, first_row;
    size_t open_room,
        scratch_room; /* The open nodes, and the histograms, that arrays are made for. */
    bool marked;      /* Features differ in their traits, or in where they may be used. */
    bool chooses_nodes;
    bool narrow; /* Node numbers have 16 bits rather than 32. */
    gpu_tree tree;
    gpu_aside aside;
    gpu_sharing sharing;
    gb_fixed *own_derivatives; /* If the exact ones are to be kept. */
    gpu_stage *orders;         /* What the host tells kernels of each node: a gpu_order. */

    /* The tree that is growing. */
    float *sums;
    uint32_t output;
    uint32_t count_bound;
    uint32_t first_open;  /* As last read. */
    bool at_root;         /* No row has been moved yet. */
    uint32_t unchosen;    /* After split.find, the step's most_open; zero once splits are chosen. */
    bool forks_postponed; /* The last step leaves moving its rows to split.finish. */

    /* The way back to the host. */
    gb_growth_node *copy;
    uint32_t *copied_levels;
    uint32_t copied; /* The nodes of the copy that will not change again. */
    gpu_stage *ring; /* It has one more parcel, for split.read. */
    size_t parcel_bytes;
    vendor_event *arrivals[GPU_RING_TREES];
    uint64_t sent, delivered;
    gb_tree_sink *sink;
    void *sink_context;
};

/* Replaces `*array`, if it has fewer than `needed` items, with one of zeros. */
gb_status gpu_enlarge(gpu_queue queue, void *array, size_t *count, size_t needed, size_t item_bytes,
                      gb_error *error);

/* The histograms in scratch that a step with so many open nodes may need; see build.cu. */
static inline uint32_t gpu_scratch_for(const gb_grower *self, uint32_t open) {
    const uint32_t stripes = self->tree.stripes;
    return gpu_defers_all(&self->tree, open) ? GB_MIN(self->most_open, stripes) : 2 * stripes;
}

/* Of a parcel with so many nodes. */
static inline size_t gpu_parcel_bytes(const gb_grower *self, size_t nodes) {
    const size_t each = sizeof(gb_growth_node) + self->tree.level_room * sizeof(uint32_t);
    return GB_ROUND_UP(sizeof(gpu_parcel) + nodes * each, sizeof(gpu_parcel));
}

/* Makes room for a step with `open` nodes, and for at least that many histograms in scratch. */
gb_status gpu_reserve(gb_grower *self, uint32_t open, uint32_t scratch, gb_error *error);

gb_status gpu_start(gb_grower *grower, const gb_tree_job *job, gb_error *error);
gb_status gpu_mark_features(gb_grower *grower, const gb_step *step, gb_error *error);
gb_status gpu_build_histograms(gb_grower *grower, const gb_step *step, gb_error *error);
/* Launches the build kernel for the builds from `first` on, of which the state has the count. */
gb_status gpu_build_from(gb_grower *grower, uint32_t first, bool keeps, gb_error *error);
gb_status gpu_find(gb_grower *grower, const gb_step *step, gb_error *error);
gb_status gpu_partition(gb_grower *grower, const gb_step *step, gb_error *error);

/* Gives the open nodes the best of their candidates, if that is yet to be done, and if asked to
 * gives children to them, or to the nodes that `orders` choose. */
gb_status gpu_choose(gb_grower *grower, bool appends, const gpu_order *orders, gb_error *error);

/* Adds the leaves to the sums, and writes the tree to `parcel` unless that is NULL. */
gb_status gpu_add_leaves(gb_grower *grower, const gb_finish_job *job, gpu_parcel *parcel,
                         gb_error *error);
gb_status gpu_send_table(gb_grower *grower, gpu_parcel *parcel, gb_error *error);

#ifdef __cplusplus
}
#endif

#endif
