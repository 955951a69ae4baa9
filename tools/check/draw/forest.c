#include "draw/forest.h"

#include <inttypes.h>
#include <math.h>

/* A tree that is not full stops splitting at MOST_RAGGED_NODES. */
enum { MOST_RAGGED_NODES = 1023, SET_COUNT = 24, MOST_SET_WORDS = 12 };

typedef struct tree_maker {
    check_trial *trial;
    const check_table *table;
    const check_forest_shape *shape;
    uint32_t sets[SET_COUNT]; /* Where each begins. */
    uint32_t *room;           /* For each node of the tree, how many levels may lie below it. */
    bool has_zero_covers;
} tree_maker;

static uint32_t most_nodes(const check_forest_shape *shape) {
    return shape->outline == CHECK_FULL ? (2U << shape->depth) - 1 : MOST_RAGGED_NODES;
}

static void draw_sets(tree_maker *maker, gb_forest *forest) {
    check_trial *const trial = maker->trial;
    uint32_t *const words = check_allocate(trial, SET_COUNT * (MOST_SET_WORDS + 1), sizeof *words);
    for (int set = 0; set < SET_COUNT; set++) {
        const uint32_t count = check_between(trial, 1, set % 2 ? 2 : MOST_SET_WORDS);
        maker->sets[set] = forest->set_words;
        words[forest->set_words++] = count;
        for (uint32_t word = 0; word < count; word++)
            words[forest->set_words++] = check_below(trial, UINT32_MAX);
    }
    forest->sets = words;
}

static void draw_test(const tree_maker *maker, gb_node *node) {
    check_trial *const trial = maker->trial;
    const uint64_t options = trial->check->options;
    const uint32_t feature = check_below(trial, maker->table->cuts.features);
    uint32_t count;
    const double *const cuts = check_table_cuts(maker->table, feature, &count);
    node->feature = (int32_t)feature;
    node->flags = check_one_in(trial, 2) ? GB_NODE_MISSING_LEFT : 0;
    if (options & GB_OPTION_ZERO_IS_MISSING && check_one_in(trial, 2))
        node->flags |= GB_NODE_ZERO_IS_MISSING;
    if (options & GB_OPTION_CATEGORICAL && feature % 3 != 1 && !check_one_in(trial, 8)) {
        node->flags |= GB_NODE_CATEGORICAL;
        node->set = CHECK_PICK(trial, maker->sets);
    } else if (count == 0 || (!trial->timed && check_one_in(trial, 50))) {
        static const double thresholds[] = {INFINITY, -INFINITY, 0, -0.0, 1};
        node->threshold = CHECK_PICK(trial, thresholds);
    } else {
        node->threshold = cuts[check_below(trial, count)];
    }
}

/* Makes most rows go to one side. */
static void favour(const tree_maker *maker, gb_node *node, bool left) {
    uint32_t count;
    const double *const cuts = check_table_cuts(maker->table, (uint32_t)node->feature, &count);
    node->flags = (node->flags & ~GB_NODE_MISSING_LEFT) | (left ? GB_NODE_MISSING_LEFT : 0);
    if (node->flags & GB_NODE_CATEGORICAL) return;
    const uint32_t margin = check_below(maker->trial, count / 32 + 1);
    if (count < 32)
        node->threshold = left ? INFINITY : -INFINITY;
    else
        node->threshold = cuts[left ? count - 1 - margin : margin];
}

static double draw_share(const tree_maker *maker) {
    check_trial *const trial = maker->trial;
    if (maker->has_zero_covers && check_one_in(trial, 8)) return check_below(trial, 2);
    return check_one_in(trial, 20) ? 1e-4 : check_uniform(trial, 0.05, 0.95);
}

/* Gives node `index` the children `left` and `left + 1`. */
static void split(const tree_maker *maker, gb_node *tree, uint32_t index, uint32_t left) {
    check_trial *const trial = maker->trial;
    gb_node *const node = &tree[index];
    draw_test(maker, node);
    node->left = left;
    maker->room[left] = maker->room[left + 1] = maker->room[index] - 1;

    double share = draw_share(maker);
    const uint32_t side = check_below(trial, 2);
    if (maker->shape->outline == CHECK_CHAIN) {
        favour(maker, node, side == 0);
        maker->room[left + 1 - side] = 0;
        share = 1 - share / 4;
    } else if (maker->shape->outline == CHECK_RAGGED && !check_one_in(trial, 3)) {
        maker->room[left + side] = check_below(trial, maker->room[index]);
    }
    tree[left + side].cover = node->cover * share;
    tree[left + 1 - side].cover = node->cover * (1 - share);
}

/* Returns the number of nodes. */
static uint32_t draw_tree(const tree_maker *maker, gb_node *tree) {
    check_trial *const trial = maker->trial;
    const check_forest_shape *const shape = maker->shape;
    const bool stunted = shape->outline == CHECK_RAGGED && check_one_in(trial, 3);
    maker->room[0] = stunted ? check_below(trial, shape->depth + 1) : shape->depth;
    tree[0].cover = check_uniform(trial, 1, 1e5);

    uint32_t count = 1;
    for (uint32_t index = 0; index < count; index++) {
        if (maker->room[index] > 0 && count + 2 <= most_nodes(shape)) {
            split(maker, tree, index, count);
            count += 2;
        } else {
            tree[index].feature = GB_LEAF;
            tree[index].set = 7 * index + count;
            tree[index].value = (float)check_uniform(trial, -1, 1);
        }
    }
    return count;
}

gb_forest check_draw_forest(check_trial *trial, const check_table *table,
                            const check_forest_shape *shape) {
    static const char *const outlines[] = {"full", "ragged", "chain"};
    const uint32_t tree_count = shape->rounds * shape->outputs;
    gb_tree *const trees = check_allocate(trial, tree_count, sizeof *trees);
    gb_node *const nodes =
        check_allocate(trial, (size_t)tree_count * most_nodes(shape), sizeof *nodes);
    double *const intercepts = check_allocate(trial, shape->outputs, sizeof *intercepts);
    gb_forest forest = {.size = sizeof forest,
                        .features = table->cuts.features,
                        .outputs = shape->outputs,
                        .tree_count = tree_count,
                        .trees = trees,
                        .nodes = nodes,
                        .intercepts = intercepts,
                        .missing = table->cuts.missing,
                        .link = trial->check->link};
    tree_maker maker = {.trial = trial, .table = table, .shape = shape};
    maker.room = check_allocate(trial, most_nodes(shape), sizeof *maker.room);
    maker.has_zero_covers = !trial->timed && check_one_in(trial, 3);
    if (trial->check->options & GB_OPTION_CATEGORICAL) draw_sets(&maker, &forest);

    for (uint32_t output = 0; output < shape->outputs; output++)
        intercepts[output] = check_uniform(trial, -1, 1) * (check_one_in(trial, 8) ? 1e3 : 1);
    for (uint32_t tree = 0; tree < tree_count; tree++) {
        const uint32_t count = draw_tree(&maker, nodes + forest.node_count);
        trees[tree] = (gb_tree){forest.node_count, count, tree % shape->outputs, 0};
        forest.node_count += count;
    }
    check_describe(trial, ", %" PRIu32 " x %" PRIu32 " %s trees of depth %" PRIu32 "%s",
                   shape->rounds, shape->outputs, outlines[shape->outline], shape->depth,
                   maker.has_zero_covers ? " with zero covers" : "");
    return forest;
}
