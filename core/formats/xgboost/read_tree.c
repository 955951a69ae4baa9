/* A tree is a list for each property of its nodes. A value goes left if, rounded to float32, it is
 * below the node's condition, or if it is not among the node's categories. */
#include "formats/xgboost/read.h"

#include "gb_support.h"

#include <math.h>

typedef struct columns {
    gb_field left, right, feature, condition, default_left, type, gain, cover;
} columns;

static void read_threshold(float condition, gb_sketch_node *split) {
    split->node.threshold = gb_threshold_widen(nextafterf(condition, -INFINITY));
    if (condition != -INFINITY) return;
    /* No threshold sends every value right, but one sends every value left. */
    split->node.threshold = INFINITY;
    gb_sketch_swap(split);
}

static bool is_categorical(const columns *tree, uint32_t index) {
    return gb_field_length(tree->type) > 0 &&
           gb_field_integer(gb_field_item(tree->type, index), 0, 1);
}

static void read_node(const columns *tree, uint32_t index, gb_sketch_node *target) {
    gb_node *const node = &target->node;
    if (tree->cover.value) node->cover = gb_field_float(gb_field_item(tree->cover, index));
    const int64_t left = gb_field_integer(gb_field_item(tree->left, index), -1, INT32_MAX);
    if (left < 0) return;

    node->left = (uint32_t)left;
    target->right = (uint32_t)gb_field_integer(gb_field_item(tree->right, index), 0, INT32_MAX);
    node->feature = (int32_t)gb_field_integer(gb_field_item(tree->feature, index), 0, INT32_MAX);
    if (gb_field_integer(gb_field_item(tree->default_left, index), 0, 1))
        node->flags = GB_NODE_MISSING_LEFT;
    const float gain = tree->gain.value ? gb_field_float(gb_field_item(tree->gain, index)) : 0;
    node->gain = isfinite(gain) ? gain : 0;
    if (is_categorical(tree, index))
        gb_sketch_swap(target);
    else
        read_threshold(gb_field_float(gb_field_item(tree->condition, index)), target);
}

/* The sets follow each other in the order of their nodes. Pruning may leave a leaf with one. */
static gb_status read_sets(gb_field tree, const columns *nodes, gb_draft *draft, gb_error *error) {
    const gb_field owners = gb_field_member(tree, "categories_nodes");
    const gb_field starts = gb_field_member(tree, "categories_segments");
    const gb_field sizes = gb_field_member(tree, "categories_sizes");
    const gb_field categories = gb_field_member(tree, "categories");
    const int64_t total = (int64_t)gb_field_length(categories);
    int64_t next = 0;
    for (uint32_t index = 0, set = 0; index < draft->sketch_count; index++) {
        if (!is_categorical(nodes, index)) continue;
        gb_field_integer(gb_field_item(owners, set), index, index);
        next = gb_field_integer(gb_field_item(starts, set), next, total);
        const int64_t end = next + gb_field_integer(gb_field_item(sizes, set++), 0, total - next);
        gb_node *const split = &draft->sketch[index].node;
        if (split->feature == GB_LEAF) continue;
        GB_TRY(gb_draft_open_set(draft, split, error));
        for (; next < end; next++) {
            const int64_t category =
                gb_field_integer(gb_field_item(categories, next), 0, INT64_MAX);
            GB_TRY(gb_draft_include(draft, split, category, error));
        }
    }
    return GB_OK;
}

/* A scalar leaf is in the place of the condition. Vectors were at first among the weights of all
 * nodes, and then got a list of their own, in which a leaf's right child is its place. */
static void read_leaves(gb_field tree, const columns *nodes, uint32_t width, uint32_t part,
                        float weight, gb_draft *draft) {
    const gb_field own = gb_field_member(tree, "leaf_weights");
    const gb_field vectors = own.value ? own : gb_field_member(tree, "base_weights");
    for (uint32_t i = 0; i < draft->sketch_count; i++) {
        if (draft->sketch[i].node.feature != GB_LEAF) continue;
        const size_t place = width > 1 && own.value
                                 ? gb_field_integer(gb_field_item(nodes->right, i), 0, INT32_MAX)
                                 : i;
        const gb_field values = width > 1 ? vectors : nodes->condition;
        draft->sketch[i].value =
            weight * gb_field_float(gb_field_item(values, place * width + part));
    }
    if (width > 1 && gb_field_length(vectors) < (size_t)(draft->sketch_count + 1) / 2 * width)
        gb_field_reject(vectors, "is too short");
}

gb_status gb_xgboost_read_tree(gb_field tree, uint32_t output, float weight, gb_draft *draft,
                               gb_error *error) {
    const columns nodes = {
        .left = gb_field_member(tree, "left_children"),
        .right = gb_field_member(tree, "right_children"),
        .feature = gb_field_member(tree, "split_indices"),
        .condition = gb_field_member(tree, "split_conditions"),
        .default_left = gb_field_member(tree, "default_left"),
        .type = gb_field_member(tree, "split_type"),
        .gain = gb_field_member(tree, "loss_changes"),
        .cover = gb_field_member(tree, "sum_hessian"),
    };
    const gb_field size = gb_field_member(gb_field_member(tree, "tree_param"), "size_leaf_vector");
    const int64_t given = gb_field_integer(size, 0, draft->forest.outputs);
    const uint32_t width = (uint32_t)GB_MAX(given, 1);
    if (width > 1 && width != draft->forest.outputs) gb_field_reject(size, "is out of range");

    GB_TRY(gb_draft_sketch(draft, gb_field_length(nodes.left), error));
    for (uint32_t i = 0; i < draft->sketch_count; i++)
        read_node(&nodes, i, &draft->sketch[i]);
    GB_TRY(read_sets(tree, &nodes, draft, error));
    for (uint32_t part = 0; part < width; part++) {
        read_leaves(tree, &nodes, width, part, weight, draft);
        GB_TRY(gb_field_check(tree, error));
        GB_TRY(gb_draft_add_tree(draft, width > 1 ? part : output, error));
    }
    return GB_OK;
}
