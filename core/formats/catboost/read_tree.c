/* A symmetric tree is a list of splits, one a level, and a table of leaves. Any other is nested
 * objects. In both kinds of sketch, children come after their parent. */
#include "formats/catboost/read.h"

#include "gb_support.h"

enum { DEEPEST_SYMMETRIC = 30 };

static size_t symmetric_leaves(gb_field tree) {
    const size_t depth = gb_field_length(gb_field_member(tree, "splits"));
    return (size_t)1 << GB_MIN(depth, DEEPEST_SYMMETRIC + 1);
}

static bool is_symmetric(gb_field tree) {
    return gb_field_member(tree, "leaf_values").value;
}

static bool is_leaf(gb_field node) {
    return !gb_field_member(node, "split").value;
}

size_t gb_catboost_count_outputs(gb_field tree) {
    if (is_symmetric(tree))
        return gb_field_length(gb_field_member(tree, "leaf_values")) / symmetric_leaves(tree);
    while (!is_leaf(tree))
        tree = gb_field_member(tree, "left");
    const gb_field value = gb_field_member(tree, "value");
    return gb_field_is_list(value) ? gb_field_length(value) : 1;
}

static void sum_covers(gb_draft *draft) {
    gb_sketch_node *const sketch = draft->sketch;
    for (uint32_t i = draft->sketch_count; i-- > 0;)
        if (sketch[i].node.feature != GB_LEAF)
            sketch[i].node.cover =
                sketch[sketch[i].node.left].node.cover + sketch[sketch[i].right].node.cover;
}

/* ---- Symmetric trees ------------------------------------------------------------------------ */

/* Split i gives bit i of a leaf's index, and CatBoost's explanations have the last at the root. */
static gb_status sketch_levels(const gb_catboost_features *features, gb_field splits,
                               gb_draft *draft, gb_error *error) {
    const size_t depth = gb_field_length(splits);
    for (size_t level = 0; level < depth; level++) {
        gb_sketch_node split;
        GB_TRY(gb_catboost_read_split(features, gb_field_item(splits, depth - 1 - level), 1, 2,
                                      &split, draft, error));
        for (uint32_t i = (1U << level) - 1; i < (2U << level) - 1; i++) {
            draft->sketch[i] = split;
            draft->sketch[i].node.left += 2 * i;
            draft->sketch[i].right += 2 * i;
        }
    }
    return GB_OK;
}

static gb_status read_symmetric(const gb_catboost_features *features, gb_field tree, double scale,
                                gb_draft *draft, gb_error *error) {
    const gb_field values = gb_field_member(tree, "leaf_values");
    const gb_field weights = gb_field_member(tree, "leaf_weights");
    const size_t count = symmetric_leaves(tree), outputs = draft->forest.outputs;
    if (gb_field_length(values) != count * outputs)
        return GB_FAIL(error, GB_ERROR_FORMAT, "its leaves do not match its splits");
    GB_TRY(gb_draft_sketch(draft, 2 * count - 1, error));
    GB_TRY(sketch_levels(features, gb_field_member(tree, "splits"), draft, error));

    gb_sketch_node *const leaves = draft->sketch + count - 1;
    for (uint32_t i = 0; i < count; i++) {
        leaves[i].node.set = i;
        if (gb_field_length(weights))
            leaves[i].node.cover = gb_field_double(gb_field_item(weights, i));
    }
    sum_covers(draft);
    for (uint32_t output = 0; output < outputs; output++) {
        for (size_t i = 0; i < count; i++)
            leaves[i].value = scale * gb_field_double(gb_field_item(values, i * outputs + output));
        GB_TRY(gb_field_check(tree, error));
        GB_TRY(gb_draft_add_tree(draft, output, error));
    }
    return GB_OK;
}

/* ---- Nested trees, whose depth the limit on nesting bounds ---------------------------------- */

typedef struct nested_walk {
    const gb_catboost_features *features;
    gb_draft *draft;
    uint32_t nodes, leaves; /* So far. */
} nested_walk;

static size_t count_nodes(gb_field node) {
    if (is_leaf(node)) return 1;
    return 1 + count_nodes(gb_field_member(node, "left")) +
           count_nodes(gb_field_member(node, "right"));
}

/* The children of a split take neighbouring places. CatBoost numbers a leaf before the leaves under
 * its sibling. */
static gb_status sketch_nested(nested_walk *walk, gb_field node, uint32_t place, gb_error *error) {
    gb_sketch_node *const target = &walk->draft->sketch[place];
    if (is_leaf(node)) {
        const gb_field weight = gb_field_member(node, "weight");
        target->node.cover = weight.value ? gb_field_double(weight) : 0;
        target->node.set = walk->leaves++;
        return GB_OK;
    }
    const uint32_t pair = walk->nodes;
    walk->nodes += 2;
    GB_TRY(gb_catboost_read_split(walk->features, gb_field_member(node, "split"), pair, pair + 1,
                                  target, walk->draft, error));
    const gb_field children[] = {gb_field_member(node, "left"), gb_field_member(node, "right")};
    const uint32_t first = !is_leaf(children[0]) && is_leaf(children[1]);
    GB_TRY(sketch_nested(walk, children[first], pair + first, error));
    return sketch_nested(walk, children[!first], pair + !first, error);
}

static void read_nested_values(gb_field node, uint32_t place, uint32_t output, double scale,
                               gb_sketch_node *sketch) {
    if (is_leaf(node)) {
        const gb_field value = gb_field_member(node, "value");
        const bool is_scalar = output == 0 && !gb_field_is_list(value);
        sketch[place].value =
            scale * gb_field_double(is_scalar ? value : gb_field_item(value, output));
        return;
    }
    const uint32_t pair = GB_MIN(sketch[place].node.left, sketch[place].right);
    read_nested_values(gb_field_member(node, "left"), pair, output, scale, sketch);
    read_nested_values(gb_field_member(node, "right"), pair + 1, output, scale, sketch);
}

static gb_status read_nested(const gb_catboost_features *features, gb_field tree, double scale,
                             gb_draft *draft, gb_error *error) {
    nested_walk walk = {features, draft, .nodes = 1};
    GB_TRY(gb_draft_sketch(draft, count_nodes(tree), error));
    GB_TRY(sketch_nested(&walk, tree, 0, error));
    sum_covers(draft);
    for (uint32_t output = 0; output < draft->forest.outputs; output++) {
        read_nested_values(tree, 0, output, scale, draft->sketch);
        GB_TRY(gb_field_check(tree, error));
        GB_TRY(gb_draft_add_tree(draft, output, error));
    }
    return GB_OK;
}

gb_status gb_catboost_read_tree(const gb_catboost_features *features, gb_field tree, double scale,
                                gb_draft *draft, gb_error *error) {
    return (is_symmetric(tree) ? read_symmetric : read_nested)(features, tree, scale, draft, error);
}
