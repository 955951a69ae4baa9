/* The tree that is growing, as kernels see it. The host does not look while it grows: each kernel
 * is launched for the most work that there might be, and finds out here how much there is.
 *
 * A step is four kernels:
 *
 *     build       sums the listed rows into histograms                            build.cu
 *     search      finds the best split of each node in each group of features     find.cu
 *     choose      takes each node's best, and appends the children                choose.cu
 *     partition   moves rows to the children, lists some, and plans the builds    partition.cu
 *
 * Categorical and listed features have further kernels for their search (aside.h).
 *
 * Rows never move in memory. Each has the number of its node, and those of a node that will be
 * built are also listed, in any order. Where a parent's histogram was kept, only its lighter child
 * is built, and the other is the difference. */
#ifndef GPU_TREE_H
#define GPU_TREE_H

#include "gb_eligible.h"
#include "gb_split.h"
#include "train/bins.h"

/* The features whose splits are searched together. */
enum { GPU_GROUP = 8 };

/* A gb_sum as doubles, which hold it exactly (gb_fixed.h) and are what scores are made from. */
typedef struct __attribute__((aligned(16))) gpu_real_sum {
    double gradient, hessian;
} gpu_real_sum;

/* What a node has besides its gb_growth_node. */
typedef struct __attribute__((aligned(16))) gpu_holding {
    uint32_t rows;
    uint32_t histogram; /* Its place in the pool, or GPU_NONE. */
    uint32_t anchor;    /* A left child's list begins here, and a right child's ends here. */
    float value;        /* As a leaf. */
} gpu_holding;

/* Where the rows of a node go. */
typedef struct __attribute__((aligned(16))) gpu_fork {
    int32_t place; /* Of the feature; GB_LEAF if they stay. */
    uint32_t left;
    uint32_t bin;
    uint16_t flags;
    uint16_t listed; /* Bit 0 for the left child and bit 1 for the right. */
} gpu_fork;

/* A build's list is shared out in *bunches* of this many rows, the last perhaps short. */
enum { GPU_BUNCH = 32 };

GB_INLINE uint32_t gpu_bunches(uint32_t rows) {
    return GB_DIVIDE_UP(rows, GPU_BUNCH);
}

/* A node to build from its rows. Histograms are places in the pool, or GPU_NONE. */
typedef struct __attribute__((aligned(16))) gpu_build {
    uint32_t node, histogram;
    uint32_t first, rows;    /* In the list. */
    uint32_t bunches_before; /* In the builds before this one. */
    uint32_t sibling;        /* The node that is the parent less this one, or GPU_NONE. */
    uint32_t sibling_histogram, parent_histogram;
} gpu_build;

typedef struct gpu_state {
    /* Nodes from `first_open` on are open, and those from `first_parent` up to it have forks. */
    uint32_t first_parent, first_open, count;
    uint32_t builds, bunches;
    uint32_t pool_used;
    uint32_t finished_blocks; /* Zero between kernels. */
    gb_scale scale;
    gb_criteria criteria;
    gb_sum total; /* Zero between kernels. */
} gpu_state;

typedef struct gpu_tree {
    gpu_table table;
    gpu_state *state;

    gb_growth_node *nodes;
    gpu_holding *holdings; /* By node. */
    gpu_fork *forks;       /* By node, from the first parent. */
    gb_split *candidates;  /* See gpu_candidates. */
    gpu_build *builds;
    uint32_t groups, slots;

    /* Options. Each pointer but the first is NULL unless some option needs it. */
    gb_rules *rules;
    uint8_t *traits;
    uint64_t *feature_groups;
    uint32_t group_words;
    uint8_t *marks;         /* By open node, then place; see marks.cu. */
    gpu_cell *exports;      /* By open node: the bins of categorical dense features, */
    uint32_t *export_cells; /* which begin here, by place. */
    uint32_t export_width, level_room;
    uint32_t *levels;      /* As in gb_growth. */
    uint32_t *slot_levels; /* See gpu_slot_levels. */

    gb_fixed *derivatives; /* By row. */
    void *row_nodes;       /* Numbers of the grower's width, unset while the root is alone. */
    uint32_t *list;

    /* Histograms. A stripe is a part of a step's rows; see build.cu. */
    size_t histogram_cells;
    gpu_real_sum *pool; /* Those that wait to be subtracted from. */
    gpu_cell *scratch;  /* Those that blocks are adding up. Zero between steps. */
    uint32_t pool_count, stripes;
    uint32_t *deferred; /* By stripe: the build that begins in it but goes on, or GPU_NONE. */
    uint32_t *spilled;  /* By block of the build kernel: whether it may have spilled. */
    uint32_t *readers;  /* By scratch histogram and group; see find.cu. */
    bool shared;        /* With other workers; see shared.cu. */
} gpu_tree;

/* `at_root` and `narrow` are the grower's. */
GB_INLINE uint32_t gpu_row_node(const gpu_tree *tree, uint32_t row, bool at_root, bool narrow) {
    if (at_root) return 0;
    return narrow ? ((const uint16_t *)tree->row_nodes)[row]
                  : ((const uint32_t *)tree->row_nodes)[row];
}

/* An open node's best split in each group of dense features, and then in each slot aside. */
GB_INLINE gb_split *gpu_candidates(const gpu_tree *tree, size_t rank) {
    return tree->candidates + rank * (tree->groups + tree->slots);
}

GB_INLINE uint32_t *gpu_slot_levels(const gpu_tree *tree, size_t rank, uint32_t slot) {
    return tree->slot_levels + (rank * tree->slots + slot) * tree->level_room;
}

enum { GPU_BARRED = 255 };

/* A feature's traits, or GPU_BARRED if the node may not split on it. */
GB_INLINE uint32_t gpu_mark(const gpu_tree *tree, uint32_t node, uint32_t feature) {
    if (!gb_feature_is_eligible(tree->rules, tree->nodes, node, tree->feature_groups,
                                tree->group_words, tree->table.cuts.features, feature))
        return GPU_BARRED;
    return tree->traits ? tree->traits[feature] : 0;
}

/* While builds are few, all searching is left to the search kernel, which spreads it over the whole
 * device. Otherwise the build kernel searches the nodes that lie within one stripe. */
GB_INLINE bool gpu_defers_all(const gpu_tree *tree, uint32_t builds) {
    return tree->shared || builds <= tree->stripes;
}

/* With fewer rows, building both children costs less than storing and loading a histogram. */
enum { GPU_LEAST_KEPT_ROWS = 512 };

#endif
