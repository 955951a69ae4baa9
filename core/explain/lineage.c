#include "explain/lineage.h"

#include "base/memory.h"

/* `latest` holds the split last seen on each rung, which is the ancestor there. */
static void trace_tree(const gb_method_plan *plans, uint32_t rank, uint32_t *latest,
                       gb_lineage *lineages) {
    const gb_shap_split *const splits = plans->shap_plan->splits;
    const gb_shap_tree *const tree = &plans->shap_plan->trees[rank];
    const uint32_t root = plans->forest->trees[plans->plan->order[rank]].first;
    for (uint32_t index = tree->first_split; index < tree[1].first_split; index++) {
        const gb_shap_split *const split = &splits[index];
        latest[split->rung] = index;
        if (split->flags & GB_SHAP_ROOT) {
            lineages[index] = (gb_lineage){.node = root, .features = 1};
            continue;
        }
        const uint32_t parent = latest[split->source / 2];
        const gb_lineage above = lineages[parent];
        const bool repeat = split->flags & GB_SHAP_REPEAT;
        lineages[index] = (gb_lineage){
            .node = root + plans->forest->nodes[above.node].left +
                    gb_side_is_right(&splits[parent], split->source % 2),
            .parent = parent,
            .depth = above.depth + 1,
            .features = above.features + !repeat,
            .position = repeat ? lineages[latest[split->earlier / 2]].position : above.features};
    }
}

gb_lineage *gb_lineages_create(const gb_method_plan *plans) {
    uint32_t *const latest = gb_allocate(plans->shap_plan->rungs, sizeof *latest);
    gb_lineage *const lineages =
        latest ? gb_allocate(gb_split_count(plans), sizeof *lineages) : NULL;
    for (uint32_t rank = 0; lineages && rank < plans->forest->tree_count; rank++)
        trace_tree(plans, rank, latest, lineages);
    gb_release(latest);
    return lineages;
}
