#include "infer/crowns.h"

enum { MOST_ENDS_PER_NODE = 4 };

/* The host's copies of the tables, and the hop at each place. */
struct crown_draft {
    uint32_t *hops;
    crown_split *splits;
    uint64_t *limits;
    uint32_t *ranked_splits; /* No places unless there are ranks. */
};

/* Crowns are as deep as the deepest tree, unless they would be mostly filling. */
static forest_crowns choose_shape(const gb_forest *forest, const gb_plan *plan) {
    uint32_t deepest = 0;
    for (uint32_t tree = 0; tree < forest->tree_count; tree++)
        deepest = GB_MAX(deepest, forest->trees[tree].depth);
    forest_crowns shape = {};
    shape.width = forest->tree_count > 0 ? forest->tree_count + CROWN_SPARE_TREES : 0;
    const uint64_t most_ends = (uint64_t)MOST_ENDS_PER_NODE * forest->node_count;
    while (shape.depth < deepest &&
           (uint64_t)forest->tree_count << (shape.depth + 1) <= most_ends &&
           (uint64_t)shape.width << (shape.depth + 2) <= UINT32_MAX)
        shape.depth++;
    shape.whole = shape.depth == deepest && !plan->escapes;
    return shape;
}

/* A hop has the side of missing values first. Here the lower values are first. */
static void draft_place(const crown_draft *draft, const forest_crowns *shape,
                        const gb_forest *forest, const gb_plan *plan, uint32_t place) {
    const uint32_t at = draft->hops[place];
    const gb_hop hop = plan->hops[at];
    uint32_t *const children = &draft->hops[(size_t)2 * place];
    if (hop.jump == 0 || hop.question & GB_HOP_ESCAPE) {
        children[0] = children[1] = at;
        return;
    }
    const bool negate = hop.question & GB_HOP_NEGATE;
    const uint32_t question = hop.question / 2 + (negate ? CROWN_MISSING_FIRST : 0);
    const uint32_t limit_32 = negate ? GB_KEY_32_INFINITY + 1 - hop.limit : hop.limit;
    const uint64_t limit_64 = negate ? GB_KEY_64_INFINITY + 1 - plan->limits[at] : plan->limits[at];
    draft->splits[place] = {0 - (limit_32 + question), question};
    draft->limits[place] = limit_64 + question;
    if (shape->ranks.group_count > 0)
        draft->ranked_splits[place] = rank_split(forest, plan, plan->origins[at]);
    children[0] = at + hop.jump + !negate;
    children[1] = at + hop.jump + negate;
}

static void draft_crowns(const crown_draft *draft, const forest_crowns *shape,
                         const gb_forest *forest, const gb_plan *plan) {
    const uint32_t places = shape->width << shape->depth;
    for (uint32_t rank = 0; rank < shape->width; rank++) {
        const uint32_t tree = plan->order[GB_MIN(rank, forest->tree_count - 1)];
        draft->hops[shape->width + rank] = forest->trees[tree].first;
    }
    for (uint32_t place = shape->width; place < places; place++)
        draft_place(draft, shape, forest, plan, place);
    for (uint32_t end = places; shape->whole && end < 2 * places; end++)
        draft->hops[end] = gb_float_bits(plan->leaves[draft->hops[end]]);
}

forest_crowns crowns_create(device_tables *tables, const gb_forest *forest, const gb_plan *plan,
                            gb_error *error) {
    forest_crowns made = choose_shape(forest, plan);
    const size_t places = (size_t)made.width << made.depth;
    if (made.whole) made.ranks = ranks_create(tables, plan, error);
    const size_t ranked = made.ranks.group_count > 0 ? places : 0;
    const auto allocate = gb_plugin_host->allocate;
    const crown_draft draft = {(uint32_t *)allocate(2 * places, sizeof *draft.hops),
                               (crown_split *)allocate(places, sizeof *draft.splits),
                               (uint64_t *)allocate(places, sizeof *draft.limits),
                               (uint32_t *)allocate(ranked, sizeof *draft.ranked_splits)};
    if (draft.hops && draft.splits && draft.limits && draft.ranked_splits) {
        draft_crowns(&draft, &made, forest, plan);
        made.splits = tables_copy(tables, draft.splits, places, error);
        made.limits = tables_copy(tables, draft.limits, places, error);
        made.ranked_splits = tables_copy(tables, draft.ranked_splits, ranked, error);
        made.ends = tables_copy(tables, draft.hops + places, places, error);
    } else if (tables->status == GB_OK) {
        tables->status = GB_OUT_OF_MEMORY(error);
    }
    gb_plugin_host->release(draft.hops);
    gb_plugin_host->release(draft.splits);
    gb_plugin_host->release(draft.limits);
    gb_plugin_host->release(draft.ranked_splits);
    return made;
}
