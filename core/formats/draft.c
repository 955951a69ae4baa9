#include "formats/draft.h"

#include "base/limits.h"
#include "base/memory.h"
#include "gb_support.h"

#include <math.h>

/* With an offset of up to this many times the range of a tree's leaves, float32 holds their
 * differences to four parts in a million. */
enum { LARGE_OFFSET = 64 };

gb_status gb_draft_start(gb_draft *draft, uint32_t features, uint32_t outputs, gb_error *error) {
    if (features < 1 || features > GB_MOST_FEATURES)
        return GB_FAIL(error, GB_ERROR_FORMAT, "it has %u features, and may have from 1 to %d",
                       features, GB_MOST_FEATURES);
    if (outputs < 1 || outputs > GB_MOST_OUTPUTS)
        return GB_FAIL(error, GB_ERROR_FORMAT, "it has %u outputs, and may have from 1 to %d",
                       outputs, GB_MOST_OUTPUTS);
    draft->info = (gb_model_info){.size = sizeof draft->info, .trees_per_round = outputs};
    draft->forest = (gb_forest){
        .size = sizeof draft->forest, .features = features, .outputs = outputs, .missing = NAN};
    draft->intercepts = gb_allocate(outputs, sizeof *draft->intercepts);
    return draft->intercepts ? GB_OK : GB_OUT_OF_MEMORY(error);
}

void gb_draft_clear(gb_draft *draft) {
    gb_release(draft->intercepts);
    gb_release(draft->sketch);
    gb_release(draft->trees);
    gb_release(draft->nodes);
    gb_release(draft->values);
    gb_release(draft->sets);
}

static gb_status too_many_nodes(gb_error *error) {
    return GB_FAIL(error, GB_ERROR_FORMAT, "it has more than %d nodes", GB_MOST_NODES);
}

gb_status gb_draft_sketch(gb_draft *draft, size_t count, gb_error *error) {
    if (count == 0) return GB_FAIL(error, GB_ERROR_FORMAT, "it has no nodes");
    if (count > GB_MOST_NODES) return too_many_nodes(error);
    if (!gb_reserve(&draft->sketch, &draft->sketch_room, count, sizeof *draft->sketch))
        return GB_OUT_OF_MEMORY(error);
    draft->sketch_count = (uint32_t)count;
    for (uint32_t i = 0; i < count; i++)
        draft->sketch[i] = (gb_sketch_node){.node = {.feature = GB_LEAF, .set = i}};
    return GB_OK;
}

/* Whether a place holds a node that is not the root, nor yet a child in this tree. */
static bool claim(gb_draft *draft, uint32_t place) {
    const uint32_t tree = draft->forest.tree_count + 1;
    if (place == 0 || place >= draft->sketch_count || draft->sketch[place].claimed_by == tree)
        return false;
    draft->sketch[place].claimed_by = tree;
    return true;
}

/* Copies the sketch level by level, so that siblings are neighbours. Until a node's turn comes, its
 * `left` is its own place in the sketch. Returns how many nodes there are, or zero if the links do
 * not make a tree. */
static uint32_t lay_out(gb_draft *draft, gb_node *nodes, double *values) {
    uint32_t count = 1;
    nodes[0].left = 0;
    for (uint32_t i = 0; i < count; i++) {
        const gb_sketch_node *const source = &draft->sketch[nodes[i].left];
        if (source->node.feature == GB_LEAF) {
            nodes[i] =
                (gb_node){.cover = source->node.cover, .feature = GB_LEAF, .set = source->node.set};
            values[i] = source->value;
            continue;
        }
        if (!claim(draft, source->node.left) || !claim(draft, source->right)) return 0;
        nodes[i] = source->node;
        nodes[i].left = count;
        if (!(nodes[i].flags & GB_NODE_CATEGORICAL)) nodes[i].set = 0;
        values[i] = 0;
        nodes[count++].left = source->node.left;
        nodes[count++].left = source->right;
    }
    return count;
}

gb_status gb_draft_add_tree(gb_draft *draft, uint32_t output, gb_error *error) {
    gb_forest *const forest = &draft->forest;
    const uint32_t first = forest->node_count;
    const size_t end = (size_t)first + draft->sketch_count;
    if (end > GB_MOST_NODES) return too_many_nodes(error);
    if (output >= forest->outputs)
        return GB_FAIL(error, GB_ERROR_FORMAT, "it adds to an output that does not exist");
    if (!gb_reserve(&draft->trees, &draft->tree_room, forest->tree_count + 1, sizeof(gb_tree)) ||
        !gb_reserve(&draft->nodes, &draft->node_room, end, sizeof(gb_node)) ||
        !gb_reserve(&draft->values, &draft->value_room, end, sizeof(double)))
        return GB_OUT_OF_MEMORY(error);

    const uint32_t count = lay_out(draft, draft->nodes + first, draft->values + first);
    if (count == 0) return GB_FAIL(error, GB_ERROR_FORMAT, "its nodes do not make a tree");
    draft->trees[forest->tree_count++] = (gb_tree){first, count, output};
    forest->node_count += count;
    return GB_OK;
}

static gb_status extend_sets(gb_draft *draft, uint64_t words, gb_error *error) {
    if (words > GB_MOST_IMPORTED_SET_BYTES / sizeof *draft->sets)
        return GB_FAIL(error, GB_ERROR_FORMAT, "its sets of categories take more than %d MiB",
                       GB_MOST_IMPORTED_SET_BYTES >> 20);
    if (!gb_reserve(&draft->sets, &draft->set_room, words, sizeof *draft->sets))
        return GB_OUT_OF_MEMORY(error);
    draft->forest.set_words = (uint32_t)words;
    return GB_OK;
}

gb_status gb_draft_open_set(gb_draft *draft, gb_node *split, gb_error *error) {
    split->flags |= GB_NODE_CATEGORICAL;
    split->set = draft->forest.set_words;
    return extend_sets(draft, split->set + 1, error);
}

gb_status gb_draft_include(gb_draft *draft, const gb_node *split, uint64_t category,
                           gb_error *error) {
    if (category >= GB_MOST_LEVELS)
        return GB_FAIL(error, GB_ERROR_FORMAT, "it has a category that is not below %d",
                       GB_MOST_LEVELS);
    const uint32_t words = (uint32_t)category / 32 + 1;
    if (words > draft->sets[split->set]) {
        GB_TRY(extend_sets(draft, split->set + 1 + words, error));
        draft->sets[split->set] = words;
    }
    draft->sets[split->set + words] |= 1U << category % 32;
    return GB_OK;
}

void gb_draft_average(gb_draft *draft) {
    const gb_forest *const forest = &draft->forest;
    if (forest->tree_count == 0) return;
    const double each = (double)forest->tree_count / forest->outputs;
    for (uint32_t i = 0; i < forest->node_count; i++)
        draft->values[i] /= each;
    draft->info.trees_per_round = forest->tree_count;
}

static void move_offset(gb_draft *draft, const gb_tree *tree) {
    const gb_node *const nodes = draft->nodes + tree->first;
    double *const values = draft->values + tree->first;
    double least = INFINITY, most = -INFINITY;
    for (uint32_t i = 0; i < tree->count; i++) {
        if (nodes[i].feature != GB_LEAF) continue;
        least = GB_MIN(values[i], least);
        most = GB_MAX(values[i], most);
    }
    const double offset = least / 2 + most / 2;
    if (!(fabs(offset) > LARGE_OFFSET * (most - least))) return;
    draft->intercepts[tree->output] += offset;
    for (uint32_t i = 0; i < tree->count; i++)
        if (nodes[i].feature == GB_LEAF) values[i] -= offset;
}

void gb_draft_move_offsets(gb_draft *draft) {
    for (uint32_t i = 0; i < GB_MIN(draft->info.trees_per_round, draft->forest.tree_count); i++)
        move_offset(draft, &draft->trees[i]);
}

gb_status gb_draft_finish(gb_draft *draft, gb_model **model, gb_error *error) {
    for (uint32_t i = 0; i < draft->forest.node_count; i++)
        draft->nodes[i].value = (float)draft->values[i];
    draft->forest.trees = draft->trees;
    draft->forest.nodes = draft->nodes;
    draft->forest.sets = draft->sets;
    draft->forest.intercepts = draft->intercepts;
    draft->info.forest = &draft->forest;
    return gb_model_create(&draft->info, model, error);
}

/* In rounding, infinity behaves as if it were the next power of two. */
static double place_of(float value) {
    return isinf(value) ? copysign(0x1p128, value) : value;
}

double gb_threshold_widen(float bound) {
    if (bound == INFINITY) return INFINITY;
    const double middle = (place_of(bound) + place_of(nextafterf(bound, INFINITY))) / 2;
    return (float)middle <= bound ? middle : nextafter(middle, -INFINITY);
}
