#include "infer/ranks.h"

uint32_t rank_split(const gb_forest *forest, const gb_plan *plan, uint32_t node) {
    uint32_t channel = 0;
    while (plan->channels[channel].feature != (uint32_t)forest->nodes[node].feature)
        channel++;
    const gb_test test = plan->tests[plan->node_tests[node]];
    return (0 - test.bin) << RANK_SHIFT |
           (rank_offset(channel) + !(test.flags & GB_NODE_MISSING_LEFT));
}

/* The crowns are whole, so every channel is a plain number in a column that fits a hop. */
static bool can_be_ranked(const gb_plan *plan) {
    bool fits = plan->channel_count <= MOST_RANKED_CHANNELS;
    for (uint32_t channel = 0; fits && channel < plan->channel_count; channel++)
        fits = plan->channels[channel].cut_count < 1 << RANK_BITS;
    return fits;
}

static void heap_cuts(const gb_plan *plan, const gb_channel *channel, uint32_t levels,
                      float *narrow, double *wide) {
    for (uint32_t place = 1; place < 1U << levels; place++) {
        const uint32_t cut = gb_heap_cut(place, levels);
        wide[place] = cut < channel->cut_count ? plan->cuts[channel->first_cut + cut] : INFINITY;
        narrow[place] = gb_threshold_narrow(wide[place]);
    }
}

static rank_group make_group(const gb_plan *plan, size_t first, float *narrow, double *wide) {
    rank_group made = {};
    const gb_channel *channels[RANKED_TOGETHER];
    for (size_t index = 0; index < RANKED_TOGETHER; index++) {
        channels[index] = &plan->channels[GB_MIN(first + index, plan->channel_count - 1)];
        made.features[index] = (uint16_t)channels[index]->feature;
        made.levels = GB_MAX(made.levels, 32U - __builtin_clz(channels[index]->cut_count));
    }
    for (size_t index = 0; index < RANKED_TOGETHER; index++)
        heap_cuts(plan, channels[index], made.levels, narrow + ((first + index) << RANK_BITS),
                  wide + ((first + index) << RANK_BITS));
    return made;
}

forest_ranks ranks_create(device_tables *tables, const gb_plan *plan, gb_error *error) {
    forest_ranks made = {};
    if (!can_be_ranked(plan)) return made;
    made.group_count = GB_DIVIDE_UP(plan->channel_count, RANKED_TOGETHER);
    const size_t cuts = (size_t)made.group_count * RANKED_TOGETHER << RANK_BITS;
    float *const narrow = (float *)gb_plugin_host->allocate(cuts, sizeof *narrow);
    double *const wide = (double *)gb_plugin_host->allocate(cuts, sizeof *wide);
    if (narrow && wide) {
        rank_group groups[MOST_RANKED_CHANNELS / RANKED_TOGETHER];
        for (size_t group = 0; group < made.group_count; group++) {
            groups[group] = make_group(plan, group * RANKED_TOGETHER, narrow, wide);
            made.steps += RANKED_TOGETHER * groups[group].levels;
        }
        made.groups = tables_copy(tables, groups, made.group_count, error);
        made.cuts_32 = tables_copy(tables, narrow, cuts, error);
        made.cuts_64 = tables_copy(tables, wide, cuts, error);
    } else if (tables->status == GB_OK) {
        tables->status = GB_OUT_OF_MEMORY(error);
    }
    gb_plugin_host->release(narrow);
    gb_plugin_host->release(wide);
    return made;
}
