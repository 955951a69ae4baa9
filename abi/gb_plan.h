/* Tables that the core derives from a forest, once, for the fast kernels of every backend.
 *
 * gb_plan gives two ways to route a row: *hops*, to walk one path, and *tests*, to decide every
 * split for many rows at once. gb_shap_plan lays the trees out for the recurrence in gb_shap.h. */
#ifndef GB_PLAN_H
#define GB_PLAN_H

#include "gb_route.h"

/* Rises with any change to the plans here, in gb_method.h or in gb_background.h. */
#define GB_PLAN_REVISION 1

/* ---- Hops ----------------------------------------------------------------------------------- */

/* A value's *key* is an unsigned integer that rises with it, from zero at minus infinity. NaN of
 * either sign is above plus infinity. These take the value's bits. */
GB_INLINE uint32_t gb_key_32(uint32_t bits) {
    return (bits ^ ((uint32_t)((int32_t)bits >> 31) | 0x80000000)) - 0x7fffff;
}

GB_INLINE uint64_t gb_key_64(uint64_t bits) {
    return (bits ^ ((uint64_t)((int64_t)bits >> 63) | 0x8000000000000000)) - 0xfffffffffffff;
}

/* The key of minus a value is this less the key of the value. */
#define GB_KEY_32_INFINITY 0xff000001U
#define GB_KEY_64_INFINITY 0xffe0000000000001U

/* A question is twice a column, below GB_HOP_ESCAPE, plus perhaps GB_HOP_NEGATE. */
enum {
    GB_HOP_NEGATE = 1,      /* The key is that of minus the value. */
    GB_HOP_ESCAPE = 0x8000, /* The split does not fit in a hop, so `node` decides. */
};

/* A node in eight bytes. A row moves `jump` hops on, and one more if its key is below `limit`. That
 * of NaN never is, so the side of missing values comes first: where that is the left, the value is
 * negated. A leaf is all zeros, and so keeps its rows.
 *
 * A tree's hops have the same range of indices as its nodes, with the root first. */
typedef struct __attribute__((aligned(8))) gb_hop {
    union {
        uint32_t limit; /* For a float32 value. */
        uint32_t node;  /* Under GB_HOP_ESCAPE. */
    };
    uint16_t question;
    uint16_t jump;
} gb_hop;

/* How far a row moves from an escape, whose left child is first and whose question holds the rest
 * of its jump. `value` is the row's entry for the node's feature. */
GB_INLINE uint32_t gb_hop_escape(gb_hop hop, const gb_node *node, const uint32_t *sets,
                                 double value) {
    const uint32_t jump = (uint32_t)(hop.question - GB_HOP_ESCAPE) << 16 | hop.jump;
    return jump + !gb_node_goes_left(node, sets, value);
}

/* ---- Tests ---------------------------------------------------------------------------------- */

/* A feature as one kind of split reads it. */
typedef struct gb_channel {
    uint32_t feature;
    uint32_t flags;                  /* GB_NODE_ZERO_IS_MISSING and GB_NODE_CATEGORICAL. */
    uint32_t first_cut, cut_count;   /* Its distinct thresholds, rising; none if categorical. */
    uint32_t first_test, test_count; /* In the order of their bins. */
} gb_channel;

/* A condition, shared by all the splits that send the same values left. */
typedef struct gb_test {
    uint32_t node;  /* One of those splits. */
    uint32_t bin;   /* As in gb_split, among the cuts of its channel; zero if categorical. */
    uint32_t flags; /* GB_NODE_MISSING_LEFT. */
} gb_test;

/* ---- The plan ------------------------------------------------------------------------------- */

struct gb_plan {
    size_t size;
    /* The trees of output k, rising, are order[output_starts[k]] up to order[output_starts[k + 1]].
     * An index into `order` is called a rank. */
    const uint32_t *order, *output_starts;

    const gb_hop *hops;      /* One per node, as are the next three. */
    const uint32_t *origins; /* A hop's node, which is itself or its sibling. */
    const uint64_t *limits;  /* A hop's limit for a float64 value. */
    const float *leaves;     /* A hop's value, if it is a leaf. */
    bool escapes;            /* Whether any hop has GB_HOP_ESCAPE. */

    uint32_t channel_count, cut_count, test_count;
    const gb_channel *channels; /* By rising feature. */
    const double *cuts;
    const gb_test *tests;
    const uint32_t *node_tests; /* The test of each node that is a split. */
};

typedef struct gb_ranks {
    uint32_t first, end;
} gb_ranks;

/* The first of `ranks` whose tree is `tree` or a later one. */
GB_INLINE uint32_t gb_rank_find(const uint32_t *order, gb_ranks ranks, uint32_t tree) {
    if (ranks.first == ranks.end || order[ranks.first] >= tree) return ranks.first;
    if (order[ranks.end - 1] < tree) return ranks.end;
    while (ranks.first < ranks.end) {
        const uint32_t middle = ranks.first + (ranks.end - ranks.first) / 2;
        if (order[middle] < tree)
            ranks.first = middle + 1;
        else
            ranks.end = middle;
    }
    return ranks.first;
}

/* The ranks of the trees from `first_tree` up to `end_tree` that add to `output`. */
GB_INLINE gb_ranks gb_plan_ranks(const gb_plan *plan, uint32_t output, uint32_t first_tree,
                                 uint32_t end_tree) {
    const gb_ranks all = {plan->output_starts[output], plan->output_starts[output + 1]};
    const gb_ranks ranks = {gb_rank_find(plan->order, all, first_tree),
                            gb_rank_find(plan->order, all, end_tree)};
    return ranks;
}

/* ---- SHAP ----------------------------------------------------------------------------------- */

/* The children of a split, by their cover. The recurrence corrects the heavy child's value by the
 * light one's, so that a large leaf that is rarely reached costs no precision. */
enum { GB_LIGHT = 0, GB_HEAVY = 1 };

enum {
    GB_SHAP_LIGHT_LEAF = 1 << GB_LIGHT,
    GB_SHAP_HEAVY_LEAF = 1 << GB_HEAVY,
    GB_SHAP_TWIG = GB_SHAP_LIGHT_LEAF | GB_SHAP_HEAVY_LEAF,
    GB_SHAP_LIGHT_RIGHT = 4, /* The light child is the right one. */
    GB_SHAP_REPEAT = 8,      /* An ancestor splits on the same feature. */
    GB_SHAP_ROOT = 16,
    GB_SHAP_SIBLING_NEXT = 32, /* This is a light child, and the heavy one is a split too. */
};

/* A split's *rung* is the number of splits below it on its longest path. Rungs fall along any path,
 * so they index a stack, and the lowest few take nearly all of its traffic. An *edge* is twice a
 * split's rung plus GB_LIGHT or GB_HEAVY. */
typedef struct __attribute__((aligned(16))) gb_shap_split {
    uint32_t test;
    uint32_t slot; /* Its feature's index in gb_shap_plan.features. */
    uint16_t rung;
    uint16_t flags;   /* GB_SHAP_* */
    uint16_t source;  /* The edge that leads here. A root hangs from the rung above its own. */
    uint16_t earlier; /* Under GB_SHAP_REPEAT: the nearest edge above on the same feature. */
    float share;      /* The light child's part of the cover. */
    float kept;       /* The product of the shares of the edges above on the same feature. */
    union {
        float leaf;     /* Less the expected value of its tree. */
        uint32_t split; /* An index in gb_shap_plan.splits. */
    } children[2];
} gb_shap_split;

enum { GB_SHAP_POINTS = 4 };

/* Some of the points of a Gauss-Legendre rule on [0, 1]. Those past `count` have no weight. */
typedef struct gb_shap_pass {
    float points[GB_SHAP_POINTS], weights[GB_SHAP_POINTS];
    uint32_t count;
} gb_shap_pass;

/* So many float32 additions lose at most 2e-6 of their sum. */
enum { GB_CREDITS_PER_SETTLEMENT = 64 };

enum {
    GB_VISIT_LEAVE = 1, /* On the way up rather than down. A twig has only this visit. */
    /* Time to move this slot's float32 sum into a float64 one, which bounds the rounding error. */
    GB_VISIT_SETTLE = 2,
    GB_VISIT_PASS_SHIFT = 2, /* The bits from here up are an index in gb_shap_plan.passes. */
};

typedef struct __attribute__((aligned(8))) gb_shap_visit {
    uint32_t split, action;
} gb_shap_visit;

/* A tree's share of each table ends where that of the next rank begins. */
typedef struct gb_shap_tree {
    uint64_t first_visit;
    uint32_t first_split;
    uint32_t points; /* The fewest that integrate it exactly; zero for a single leaf. */
} gb_shap_tree;

struct gb_shap_plan {
    size_t size;
    const gb_shap_tree *trees;   /* By rank, and one more that marks the end. */
    const gb_shap_split *splits; /* Depth first, with the light child before the heavy one. */
    const gb_shap_visit *visits; /* A tour of each tree for each pass of its rule. */
    uint32_t rungs;              /* More than the rung of any edge. */

    uint32_t slot_count, pass_count;
    const uint32_t *features; /* Those that any tree splits on, the most used first. */
    const gb_shap_pass *passes;
    const uint32_t *rules; /* The first pass of the rule of n points, if a tree has that many. */
};

#endif
