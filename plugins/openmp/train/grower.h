/* The state of a growing tree, which the files beside this one share. */
#ifndef GB_OPENMP_TRAIN_GROWER_H
#define GB_OPENMP_TRAIN_GROWER_H

#include "gb_split.h"
#include "train/pool.h"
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

typedef struct workspace {
    tally tally;
    wide_panel wide;
    wide_bin derived[MOST_BINS];
    gb_sum root; /* This thread's part of the root's sum. */
} workspace;

struct gb_grower {
    gb_grower_job job;
    gb_rules rules;
    const gb_bins *bins;
    workspace *workspaces; /* [worker] */

    /* The tree. */
    gb_growth growth;
    gb_growth_node *nodes;
    uint32_t *slots; /* [node]: where its histogram is kept, or NO_SLOT. */
    gb_criteria criteria;
    narrow_cell *values; /* [row]: the rounded derivatives, written over the exact ones. */
    float *sums;
    row_lists lists;
    uint32_t listed;   /* Nodes from here on have left their rows with their parents. */
    uint64_t *parents; /* Of the open nodes, each below its feature, in rising order. */
    histogram_pool pool;

    /* The step. */
    family *families;
    uint32_t family_count, pieced_count; /* Those in pieces come first. */
    piece *pieces;
    wide_panel *piece_cells; /* [piece] */
    uint32_t piece_count;
    gb_split *bests; /* [worker][open node] */
    size_t open_room;
};

static inline uint32_t first_open(const gb_grower *self) {
    return self->growth.count - self->growth.open;
}

/* Whether the node is heavy enough for two children. */
static inline bool may_split(const gb_grower *self, uint32_t node) {
    return (double)self->nodes[node].sum.hessian >= 2 * self->criteria.least_hessian;
}

#define schedule_most_pieces PER_ISA(schedule_most_pieces)
#define schedule_step PER_ISA(schedule_step)
#define step_build PER_ISA(step_build)
#define step_find PER_ISA(step_find)
#define exposed_read PER_ISA(exposed_read)
#define exposed_write PER_ISA(exposed_write)

/* schedule.c: fills in the families, their slots and their pieces. */
uint32_t schedule_most_pieces(int32_t threads);
gb_status schedule_step(gb_grower *self, const gb_step *step, gb_error *error);

/* step.c */
gb_status step_build(gb_grower *self, const gb_step *step, gb_error *error);
gb_status step_find(gb_grower *self, const gb_step *step, gb_error *error);

/* exposed.c */
gb_status exposed_read(gb_grower *self, uint32_t node, gb_sum *cells, gb_error *error);
gb_status exposed_write(gb_grower *self, uint32_t node, const gb_sum *cells, gb_error *error);

#endif
