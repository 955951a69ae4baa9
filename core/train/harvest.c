#include "train/harvest.h"

#include "base/limits.h"
#include "base/memory.h"
#include "gb_route.h"
#include "gb_split.h"

/* A split after the last bin parts missing values from all others, infinity included. */
static double threshold_after(const gb_cuts *cuts, const gb_split *split) {
    const uint64_t cut = cuts->starts[split->feature] + split->bin - 1;
    return cut < cuts->starts[split->feature + 1] ? cuts->values[cut] : (double)INFINITY;
}

static gb_node convert(const gb_growth_node *grown, const gb_cuts *cuts,
                       const gb_criteria *criteria) {
    const double cover = (double)grown->sum.hessian * criteria->hessian_unit;
    if (!grown->left)
        return (gb_node){
            .cover = cover, .feature = GB_LEAF, .value = gb_leaf_value(criteria, grown->sum)};

    const double gain = gb_split_gain(criteria, grown->sum, &grown->split) * criteria->score_unit;
    return (gb_node){
        .threshold = threshold_after(cuts, &grown->split),
        .cover = cover,
        .feature = grown->split.feature,
        .left = grown->left,
        .flags = grown->split.flags,
        .gain = (float)GB_MIN(gain, FLT_MAX),
    };
}

static bool is_possible(const gb_split *split, const gb_cuts *cuts) {
    return (uint32_t)split->feature < cuts->features && split->bin > 0 &&
           split->bin < gb_bin_count(cuts, (uint32_t)split->feature);
}

gb_status gb_harvest_take(void *context, const gb_growth *tree, gb_error *error) {
    gb_harvest *const self = context;
    const size_t round = self->tree_count / self->outputs + 1;
    if (self->node_count + tree->count > GB_MOST_NODES)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "the model passed %d nodes in round %zu",
                       GB_MOST_NODES, round);
    if (!gb_reserve(&self->trees, &self->tree_room, self->tree_count + 1, sizeof *self->trees) ||
        !gb_reserve(&self->nodes, &self->node_room, self->node_count + tree->count,
                    sizeof *self->nodes))
        return GB_OUT_OF_MEMORY(error);

    const gb_criteria criteria = gb_criteria_make(self->rules, tree->scale);
    gb_node *const nodes = self->nodes + self->node_count;
    for (uint32_t i = 0; i < tree->count; i++) {
        if (tree->nodes[i].left && !is_possible(&tree->nodes[i].split, self->cuts))
            return GB_FAIL(error, GB_ERROR_DEVICE, "the backend chose a split that does not exist");
        nodes[i] = convert(&tree->nodes[i], self->cuts, &criteria);
        if (nodes[i].feature == GB_LEAF) nodes[i].set = i;
        if (!isfinite(nodes[i].value))
            return GB_FAIL(error, GB_ERROR_ARGUMENT,
                           "training diverged in round %zu; lower learning_rate, or set "
                           "reg_lambda or max_delta_step",
                           round);
    }
    self->trees[self->tree_count] = (gb_tree){
        .first = (uint32_t)self->node_count,
        .count = tree->count,
        .output = (uint32_t)(self->tree_count % self->outputs),
    };
    self->tree_count++;
    self->node_count += tree->count;
    return GB_OK;
}

void gb_harvest_clear(gb_harvest *harvest) {
    gb_release(harvest->trees);
    gb_release(harvest->nodes);
    *harvest = (gb_harvest){0};
}
