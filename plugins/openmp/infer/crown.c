#include "infer/crown.h"

#include "gb_host_memory.h"

enum {
    MOST_TIPS = 128,
    TIP_GROUP = 8, /* Tips are encoded so many at a time, and padded with unreachable ones. */
    /* Places among the bitmaps of reach. Fork k puts its children at FIRST_CHILD + 2 k. */
    NOWHERE = 0,
    ROOT = 1,
    FIRST_CHILD = 2,
};

typedef struct crown_node {
    uint32_t place, test;
} crown_node;

/* Where a tip's right side leads, followed by its left. */
typedef union crown_exit {
    float leaf;
    uint32_t hop; /* In a partial crown. */
} crown_exit;

struct crown {
    const crown_node *nodes; /* The forks, each after its parent, and then the tips. */
    const crown_exit *exits;
    uint32_t forks, tip_groups;
    uint32_t bits; /* Of an exit's index. */
    bool partial;
};

/* ---- Building ------------------------------------------------------------------------------- */

/* A node that is a tip unless it is made a fork. */
typedef struct bud {
    const gb_node *node;
    uint32_t hop, place;
} bud;

typedef struct tree_view {
    const gb_forest *forest;
    const gb_plan *plan;
    const gb_tree *tree;
    const gb_node *root;
} tree_view;

static uint32_t most_tips(const gb_tree *tree) {
    return GB_ROUND_UP(GB_MIN(tree->count / 2 + 1, MOST_TIPS), TIP_GROUP);
}

static crown_node node_of(const tree_view *view, bud at) {
    const bool leaf = at.node->feature == GB_LEAF;
    return (crown_node){at.place, leaf ? 0 : view->plan->node_tests[at.node - view->forest->nodes]};
}

/* A leaf is its own child on both sides. */
static bud child_of(const tree_view *view, bud parent, bool left) {
    if (parent.node->feature == GB_LEAF) return parent;
    const bool left_first = view->plan->hops[parent.hop].question & (GB_HOP_ESCAPE | GB_HOP_NEGATE);
    return (bud){.node = view->root + parent.node->left + !left,
                 .hop = view->tree->first + parent.node->left + (left != left_first)};
}

static bool has_grandchildren(const tree_view *view, bud at) {
    return child_of(view, at, true).node->feature != GB_LEAF ||
           child_of(view, at, false).node->feature != GB_LEAF;
}

/* Makes a fork of the tip with the most cover until none is left or there is no room. The tips that
 * could still be forks are kept at the end of the list. */
static void grow(const tree_view *view, crown *made, crown_node *forks, bud *tips) {
    uint32_t count = 1;
    tips[0] = (bud){view->root, view->tree->first, ROOT};
    uint32_t settled = !has_grandchildren(view, tips[0]);
    for (; settled < count && count < MOST_TIPS; made->forks++) {
        uint32_t best = settled;
        for (uint32_t tip = settled + 1; tip < count; tip++)
            if (tips[tip].node->cover > tips[best].node->cover) best = tip;
        const bud fork = tips[best];
        tips[best] = tips[--count];
        forks[made->forks] = node_of(view, fork);

        for (uint32_t side = 0; side < 2; side++) {
            bud child = child_of(view, fork, side == 0);
            child.place = FIRST_CHILD + 2 * made->forks + side;
            const uint32_t at = has_grandchildren(view, child) ? count : settled++;
            tips[count++] = tips[at];
            tips[at] = child;
        }
    }
    made->partial = settled < count;
}

/* The splits that a typical row passes, going by the covers. */
static double expected_hops(const tree_view *view) {
    double passed = 0;
    for (uint32_t node = 0; node < view->tree->count; node++)
        if (view->root[node].feature != GB_LEAF) passed += view->root[node].cover;
    const double depth = view->tree->depth;
    return view->root->cover > 0 ? GB_MIN(passed / view->root->cover, depth) : depth;
}

static void build(crowns *self, const tree_view *view, crown *made, crown_node *nodes,
                  crown_exit *exits) {
    bud tips[MOST_TIPS] = {0};
    *made = (crown){.nodes = nodes, .exits = exits};
    grow(view, made, nodes, tips);
    const uint32_t count = made->forks + 1;
    made->tip_groups = GB_DIVIDE_UP(count, TIP_GROUP);
    made->bits = 32 - __builtin_clz(2 * count - 1);
    for (uint32_t tip = 0; tip < count; tip++) {
        nodes[made->forks + tip] = node_of(view, tips[tip]);
        for (uint32_t left = 0; left < 2; left++) {
            const bud end = child_of(view, tips[tip], left);
            exits[2 * tip + left] = made->partial ? (crown_exit){.hop = end.hop}
                                                  : (crown_exit){.leaf = end.node->value};
        }
    }

    const double hops = expected_hops(view);
    self->node_count += made->forks + TIP_GROUP * made->tip_groups;
    self->hops += hops;
    if (made->partial) self->hops_beyond += GB_MAX(hops - made->bits, 0) + 2;
}

bool crowns_create(crowns *self, const gb_forest *forest, const gb_plan *plan) {
    size_t room = 0;
    for (uint32_t tree = 0; tree < forest->tree_count; tree++)
        room += 2 * most_tips(&forest->trees[tree]);
    self->by_rank = gb_plugin_host->allocate(forest->tree_count, sizeof *self->by_rank);
    self->nodes = gb_plugin_host->allocate(room, sizeof *self->nodes);
    /* A lookup may read, and ignore, exits up to the next power of two. */
    self->exits = gb_plugin_host->allocate(room + MOST_TIPS, sizeof *self->exits);
    if (!self->by_rank || !self->nodes || !self->exits) return false;

    size_t used = 0;
    for (uint32_t rank = 0; rank < forest->tree_count; rank++) {
        const gb_tree *const tree = &forest->trees[plan->order[rank]];
        const tree_view view = {forest, plan, tree, forest->nodes + tree->first};
        build(self, &view, &self->by_rank[rank], self->nodes + used, self->exits + used);
        used += 2 * most_tips(tree);
    }
    return true;
}

void crowns_destroy(crowns *self) {
    gb_plugin_host->release(self->by_rank);
    gb_plugin_host->release(self->nodes);
    gb_plugin_host->release(self->exits);
}

/* ---- Predicting ----------------------------------------------------------------------------- */

/* Writes each row's exit as a byte. */
static void find_exits(const crown *tree, const bitmap *lefts, bitmap *exits) {
    bitmap reach[FIRST_CHILD + 2 * MOST_TIPS];
    reach[NOWHERE] = (bitmap){0};
    reach[ROOT] = ~(bitmap){0};
    const crown_node *node = tree->nodes;
    const crown_node *const tips = node + tree->forks;
#pragma GCC unroll 2
    for (bitmap *children = reach + FIRST_CHILD; node < tips; node++, children += 2) {
        const bitmap here = reach[node->place], left = here & lefts[node->test];
        children[0] = left;
        children[1] = here ^ left;
    }

    bitmap bits[8] = {0};
    for (uint32_t group = 0; group < tree->tip_groups; group++, node += TIP_GROUP) {
        bitmap all = {0};
#pragma GCC unroll 4
        for (int tip = 0; tip < TIP_GROUP; tip += 2) {
            const bitmap even = reach[node[tip].place], odd = reach[node[tip + 1].place];
            bits[0] |= (even & lefts[node[tip].test]) | (odd & lefts[node[tip + 1].test]);
            bits[1] |= odd;
            if (tip & 2) bits[2] |= even | odd;
            if (tip & 4) bits[3] |= even | odd;
            all |= even | odd;
        }
#pragma GCC unroll 4
        for (int bit = 0; bit < 4; bit++)
            if (group >> bit & 1) bits[4 + bit] |= all;
    }
    bitmaps_transpose(bits);
    memcpy(exits, bits, sizeof bits);
}

GB_INLINE void add_leaves(const crown *tree, int bits, const uint8_t *exits, uint32_t rows,
                          float *restrict sums) {
    const float *const leaves = &tree->exits->leaf;
#pragma GCC unroll 2
    for (uint32_t row = 0; row < rows; row += LANES)
        *(floats *)&sums[row] += floats_lookup(leaves, bits, ints_from_bytes(exits + row));
}

static void walk_on(const crown *tree, const walker *walk, uint32_t rank, const uint8_t *exits,
                    float *sums) {
    uint32_t places[BLOCK_ROWS];
    for (uint32_t row = 0; row < walk->rows.count; row++)
        places[row] = tree->exits[exits[row]].hop;
    walk_rows(walk, places, rank, sums);
}

void crowns_add(const crowns *self, const walker *walk, const bitmap *lefts, gb_ranks ranks,
                lookahead *ahead, float *sums) {
    const uint32_t rows = walk->rows.count;
    for (uint32_t rank = ranks.first; rank < ranks.end; rank++) {
        const crown *const tree = &self->by_rank[rank];
        _Alignas(bitmap) uint8_t exits[BLOCK_ROWS];
        lookahead_step(ahead);
        find_exits(tree, lefts, (bitmap *)exits);
        if (tree->partial) {
            walk_on(tree, walk, rank, exits, sums);
            continue;
        }
        switch (tree->bits) {
        case 8: add_leaves(tree, 8, exits, rows, sums); break;
        case 7: add_leaves(tree, 7, exits, rows, sums); break;
        case 6: add_leaves(tree, 6, exits, rows, sums); break;
        case 5: add_leaves(tree, 5, exits, rows, sums); break;
        case 4: add_leaves(tree, 4, exits, rows, sums); break;
        default: add_leaves(tree, 3, exits, rows, sums);
        }
    }
}
