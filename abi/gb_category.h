/* Splits of a categorical feature. Each of its bins is a level, the missing one included.
 *
 * A feature of few categories offers each level alone (gb_category_consider_alone). Any other ranks
 * the node's *common* levels by how far they pull from the node's mean, and offers the k lowest and
 * the k highest (gb_category_consider_run) for each k up to max_cat_threshold. All other levels go
 * right, with those that the node has not seen.
 *
 * Ranking on the very derivatives that the split is scored by finds a gain even in noise: about
 * 2 k ln(n / k) times the variance, for the k most extreme of n levels. That much, times
 * cat_penalty, is taken off the score. */
#ifndef GB_CATEGORY_H
#define GB_CATEGORY_H

#include "gb_split.h"

/* The length of each node's part of gb_growth.levels. The core sets max_cat_threshold to zero when
 * no feature is categorical. */
GB_INLINE size_t gb_level_room(const gb_rules *rules) {
    return (size_t)rules->max_cat_threshold;
}

/* `bins` is the feature's number of them. */
GB_INLINE bool gb_category_is_few(const gb_rules *rules, uint32_t bins) {
    return (int64_t)bins - 1 <= rules->max_cat_to_onehot;
}

/* These two return whether the candidate took the place of `best`. */
GB_INLINE bool gb_category_consider_alone(gb_split *best, const gb_criteria *criteria, gb_sum total,
                                          gb_sum level, int32_t feature, uint32_t bin) {
    const gb_split candidate = {0, level, feature, 1, GB_NODE_CATEGORICAL, bin};
    return gb_split_offer(best, criteria, total, candidate, 0);
}

typedef enum gb_end { GB_LOWEST = 0, GB_HIGHEST = 1 } gb_end;

/* `run` is the sum of the first `count` of the node's `common` levels, ranked from `end`. */
GB_INLINE bool gb_category_consider_run(gb_split *best, const gb_criteria *criteria, gb_sum total,
                                        gb_sum run, int32_t feature, gb_end end, uint32_t count,
                                        uint32_t common) {
    const gb_split candidate = {0, run, feature, count, GB_NODE_CATEGORICAL, (uint32_t)end};
    const double cost = 2 * criteria->level_cost * count * gb_log((double)common / count);
    return gb_split_offer(best, criteria, total, candidate, cost);
}

/* A level is common if it weighs as much as about cat_smooth average rows. */
GB_INLINE bool gb_level_is_common(const gb_criteria *criteria, gb_sum level) {
    return level.hessian > 0 && (double)level.hessian >= criteria->level_hessian;
}

typedef struct gb_level {
    double pull;
    uint32_t bin;
} gb_level;

/* The weight of cat_smooth rows at the node's mean draws light levels towards the middle. */
GB_INLINE gb_level gb_level_make(const gb_criteria *criteria, gb_sum total, gb_sum level,
                                 uint32_t bin) {
    const double mean = (double)total.gradient / (double)total.hessian;
    const double excess = (double)level.gradient - mean * (double)level.hessian;
    const gb_level made = {excess / ((double)level.hessian + criteria->level_hessian), bin};
    return made;
}

GB_INLINE bool gb_level_precedes(gb_level a, gb_level b, gb_end end) {
    if (a.pull == b.pull) return a.bin < b.bin;
    return (a.pull < b.pull) == (end == GB_LOWEST);
}

/* Writes the bins of the first `count` ranked levels as gb_growth.levels has them. */
GB_INLINE void gb_levels_list(uint32_t *bins, const gb_level *ranked, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        uint32_t place = i;
        for (; place > 0 && bins[place - 1] > ranked[i].bin; place--)
            bins[place] = bins[place - 1];
        bins[place] = ranked[i].bin;
    }
}

#endif
