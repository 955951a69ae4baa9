#include "train/harvest.h"

#include "base/limits.h"
#include "base/memory.h"
#include "gb_category.h"
#include "gb_route.h"

static size_t round_of(const gb_harvest *self) {
    return self->tree_count / self->parallel_trees / self->outputs + 1;
}

static gb_status too_large(const gb_harvest *self, gb_error *error) {
    return GB_FAIL(error, GB_ERROR_ARGUMENT, "the model grew too large to store in round %zu",
                   round_of(self));
}

static gb_status impossible(gb_error *error) {
    return GB_FAIL(error, GB_ERROR_DEVICE, "the backend chose a split that does not exist");
}

/* A split after the last bin parts missing values from all others, infinity included. */
static gb_status set_threshold(const gb_harvest *self, gb_node *node, const gb_split *split,
                               gb_error *error) {
    const uint32_t bins = gb_bin_count(self->cuts, (uint32_t)split->feature);
    if (split->bin >= bins) return impossible(error);
    const double *const cuts = self->cuts->values + self->cuts->starts[split->feature];
    node->threshold = split->bin < bins - 1 ? cuts[split->bin - 1] : (double)INFINITY;
    return GB_OK;
}

static gb_status set_categories(gb_harvest *self, gb_node *node, const gb_split *split,
                                const uint32_t *levels, gb_error *error) {
    if (split->bin > gb_level_room(self->rules)) return impossible(error);
    const uint32_t highest = levels[split->bin - 1], words = GB_DIVIDE_UP(highest, 32);
    if (highest >= gb_bin_count(self->cuts, (uint32_t)split->feature)) return impossible(error);
    if (self->set_words + 1 + words > UINT32_MAX) return too_large(self, error);
    if (!gb_reserve(&self->sets, &self->set_room, self->set_words + 1 + words, sizeof *self->sets))
        return GB_OUT_OF_MEMORY(error);

    uint32_t *const set = self->sets + self->set_words;
    node->set = (uint32_t)self->set_words;
    self->set_words += 1 + words;
    set[0] = words;
    memset(set + 1, 0, words * sizeof *set);
    for (const uint32_t *bin = levels; bin < levels + split->bin; bin++) {
        if (*bin > highest) return impossible(error);
        if (*bin == 0)
            node->flags |= GB_NODE_MISSING_LEFT;
        else
            set[1 + (*bin - 1) / 32] |= 1U << (*bin - 1) % 32;
    }
    return GB_OK;
}

static gb_status convert(gb_harvest *self, const gb_growth *tree, const gb_criteria *criteria,
                         uint32_t index, gb_error *error) {
    const gb_growth_node *const grown = &tree->nodes[index];
    const gb_split *const split = &grown->split;
    gb_node *const node = &self->nodes[self->node_count + index];
    const double cover = (double)grown->sum.hessian * criteria->hessian_unit;
    if (!grown->left) {
        const float value = gb_leaf_value(criteria, grown);
        *node = (gb_node){.cover = cover, .feature = GB_LEAF, .set = index, .value = value};
        if (isfinite(value)) return GB_OK;
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "training diverged in round %zu; lower learning_rate, or set reg_lambda or "
                       "max_delta_step",
                       round_of(self));
    }

    const gb_criteria own = gb_criteria_at(criteria, grown);
    const double gain = gb_split_gain(&own, grown->sum, split) * own.score_unit;
    *node = (gb_node){
        .cover = cover,
        .feature = split->feature,
        .left = grown->left,
        .flags = split->flags & (GB_NODE_MISSING_LEFT | GB_NODE_CATEGORICAL),
        .gain = (float)GB_MIN(gain, FLT_MAX),
    };
    if ((uint32_t)split->feature >= self->cuts->features || split->bin == 0)
        return impossible(error);
    if (!(split->flags & GB_NODE_CATEGORICAL)) return set_threshold(self, node, split, error);
    return set_categories(self, node, split, tree->levels + index * gb_level_room(self->rules),
                          error);
}

gb_status gb_harvest_take(void *context, const gb_growth *tree, gb_error *error) {
    gb_harvest *const self = context;
    if (self->node_count + tree->count > GB_MOST_NODES) return too_large(self, error);
    if (!gb_reserve(&self->trees, &self->tree_room, self->tree_count + 1, sizeof *self->trees) ||
        !gb_reserve(&self->nodes, &self->node_room, self->node_count + tree->count,
                    sizeof *self->nodes))
        return GB_OUT_OF_MEMORY(error);

    const gb_criteria criteria = gb_criteria_make(self->rules, &tree->scale);
    for (uint32_t index = 0; index < tree->count; index++)
        GB_TRY(convert(self, tree, &criteria, index, error));
    self->trees[self->tree_count] = (gb_tree){
        .first = (uint32_t)self->node_count,
        .count = tree->count,
        .output = (uint32_t)(self->tree_count / self->parallel_trees % self->outputs),
    };
    self->tree_count++;
    self->node_count += tree->count;
    return GB_OK;
}

void gb_harvest_clear(gb_harvest *harvest) {
    gb_release(harvest->trees);
    gb_release(harvest->nodes);
    gb_release(harvest->sets);
    *harvest = (gb_harvest){0};
}
