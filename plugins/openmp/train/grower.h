/* The state of a growing tree, which the files beside this one share. */
#ifndef GB_OPENMP_TRAIN_GROWER_H
#define GB_OPENMP_TRAIN_GROWER_H

#include "gb_category.h"
#include "train/divide.h"
#include "train/pool.h"
#include "train/scan.h"
#include "train/tally.h"

/* A histogram to sum from rows, and the sibling's that then follows by subtraction. */
typedef struct family {
    uint32_t built, rows;
    uint32_t derived;     /* Zero for none. */
    uint32_t parent_slot; /* If there is a derived node. */
} family;

/* The rows of a family that is too large for one thread are summed in pieces. */
typedef struct piece {
    uint32_t family, panel;
    uint32_t index, count; /* Among the pieces of that family and panel, which are adjacent. */
} piece;

/* One thread's. */
typedef struct workspace {
    tally tally;
    wide_bin *wide;    /* Room for any panel, */
    wide_bin *derived; /* and for any tile. */
    void *ranking;
    estimates *estimates;
    divider divider;
    shard_lists lists; /* For rows that only follow the tree, */
    segment *segments; /* [node] */
    gb_sum root;       /* This thread's part of the root's sum, */
    uint32_t idle;     /* and of the rows that add nothing to it. */
} workspace;

struct gb_grower {
    gb_grower_job job;
    gb_rules rules;
    const gb_bins *bins;
    size_t panel_room, tile_room; /* The most bins of any. */
    uint32_t most_levels;         /* The most bins of a categorical feature. */
    workspace *workspaces;
    narrow_cell *own_values; /* If the exact derivatives are to be kept. */

    /* The tree. */
    gb_tree_job tree;
    gb_growth growth;
    gb_growth_node *nodes;
    uint32_t *levels;
    uint32_t *slots; /* [node]: where its histogram is kept, or NO_SLOT. */
    gb_criteria criteria;
    narrow_cell *values; /* [row]: the rounded derivatives. */
    row_lists lists;     /* Without the idle rows. */
    uint32_t idle;
    uint32_t listed; /* Nodes from here on have left their rows with their parents. */
    /* Each divided node below its feature, by step and within a step in rising order. The node that
     * made nodes n and n + 1 is thus in the same step as entry n / 2. */
    uint64_t *parents;
    histogram_pool pool;

    /* The step. */
    family *families;
    uint32_t family_count, pieced_count; /* Those in pieces come first. */
    piece *pieces;
    wide_bin *piece_cells; /* [piece][panel_room] */
    uint32_t piece_count;
    gb_split *bests;       /* [worker][open node] */
    uint32_t *best_levels; /* Likewise. */
    size_t open_room;
    const gb_node_batch *batch; /* In a shared tree. */
};

static inline uint32_t first_open(const gb_grower *self) {
    return self->growth.count - self->growth.open;
}

static inline uint32_t *levels_of(const gb_grower *self, uint32_t node) {
    return self->levels + node * gb_level_room(&self->rules);
}

static inline bool may_split(const gb_grower *self, uint32_t node) {
    return gb_may_split(&self->criteria, self->nodes[node].sum);
}

static inline gb_histogram *shared_histogram(const gb_grower *self, uint32_t node) {
    return &self->batch->histograms[node - self->batch->first];
}

#define tree_start PER_ISA(tree_start)
#define schedule_most_pieces PER_ISA(schedule_most_pieces)
#define schedule_step PER_ISA(schedule_step)
#define step_build PER_ISA(step_build)
#define step_find PER_ISA(step_find)
#define tree_partition PER_ISA(tree_partition)
#define tree_finish PER_ISA(tree_finish)
#define step_sum PER_ISA(step_sum)
#define step_search PER_ISA(step_search)

/* start.c */
gb_status tree_start(gb_grower *self, const gb_tree_job *job, gb_error *error);

/* schedule.c: fills in the families, their slots and their pieces. */
uint32_t schedule_most_pieces(int32_t threads);
gb_status schedule_step(gb_grower *self, const gb_step *step, gb_error *error);

/* step.c */
gb_status step_build(gb_grower *self, const gb_step *step, gb_error *error);
gb_status step_find(gb_grower *self, const gb_step *step, gb_error *error);
gb_status step_sum(gb_grower *self, const gb_step *step, const gb_node_batch *batch,
                   gb_error *error);
gb_status step_search(gb_grower *self, const gb_step *step, const gb_node_batch *batch,
                      gb_error *error);

/* partition.c */
gb_status tree_partition(gb_grower *self, const gb_step *step, gb_error *error);
gb_status tree_finish(gb_grower *self, const gb_finish_job *job, gb_error *error);

#endif
