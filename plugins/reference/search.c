#include "reference.h"

#include <stdlib.h>

static void search_thresholds(search *self, int32_t feature, uint32_t traits, const gb_sum *cells,
                              uint32_t bins) {
    gb_sum below = {0, 0};
    for (uint32_t bin = 1; bin < bins; bin++) {
        below = gb_sum_add(below, cells[bin]);
        gb_split_consider(&self->best, &self->criteria, self->total, below, cells[0], feature,
                          traits, bin);
    }
}

static int compare_levels(const void *a, const void *b, void *end) {
    return gb_level_precedes(*(const gb_level *)a, *(const gb_level *)b, *(gb_end *)end) ? -1 : 1;
}

static void search_runs(search *self, int32_t feature, const gb_sum *cells, uint32_t bins) {
    uint32_t common = 0;
    for (uint32_t bin = 0; bin < bins; bin++)
        if (gb_level_is_common(&self->criteria, cells[bin]))
            self->ranked[common++] = gb_level_make(&self->criteria, self->total, cells[bin], bin);

    for (gb_end end = GB_LOWEST; end <= GB_HIGHEST; end++) {
        qsort_r(self->ranked, common, sizeof *self->ranked, compare_levels, &end);
        gb_sum run = {0, 0};
        for (uint32_t count = 1; count <= GB_MIN(common, self->rules->max_cat_threshold); count++) {
            run = gb_sum_add(run, cells[self->ranked[count - 1].bin]);
            if (gb_category_consider_run(&self->best, &self->criteria, self->total, run, feature,
                                         end, count, common))
                gb_levels_list(self->levels, self->ranked, count);
        }
    }
}

void search_feature(search *self, int32_t feature, uint32_t traits, const gb_sum *cells,
                    uint32_t bins) {
    if (!(traits & GB_NODE_CATEGORICAL)) {
        search_thresholds(self, feature, traits, cells, bins);
    } else if (!gb_category_is_few(self->rules, bins)) {
        search_runs(self, feature, cells, bins);
    } else {
        for (uint32_t bin = 0; bin < bins; bin++)
            if (gb_category_consider_alone(&self->best, &self->criteria, self->total, cells[bin],
                                           feature, bin))
                self->levels[0] = bin;
    }
}
