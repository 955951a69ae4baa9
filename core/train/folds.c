#include "train/folds.h"

#include "base/memory.h"
#include "base/order.h"
#include "train/streams.h"

enum { STRATUM_BITS = 16, WEIGHTLESS = (1 << STRATUM_BITS) - 1 };
_Static_assert(GB_MOST_OUTPUTS < WEIGHTLESS, "every class is a stratum");

static uint64_t stratum_of(const gb_targets *targets, uint32_t row) {
    const gb_labels *const labels = targets->source;
    const double label = targets->labels[row];
    if (labels->weights && labels->weights[row] == 0) return WEIGHTLESS;
    if (targets->problem->class_count > 0) return (uint64_t)lround(label);
    if (targets->problem->objective->loss == GB_OBJECTIVE_COX) return label > 0;
    return labels->upper_bounds && isinf(labels->upper_bounds[row]);
}

/* A group is in the stratum of its highest label that has weight. */
static uint64_t stratum_of_group(const gb_targets *targets, uint32_t group) {
    const gb_grouping *const groups = &targets->source->groups;
    uint64_t stratum = WEIGHTLESS;
    for (uint32_t place = groups->starts[group];
         place < groups->starts[group + 1] && stratum == WEIGHTLESS; place++)
        stratum = stratum_of(targets, groups->order[place]);
    return stratum;
}

gb_status gb_folds_deal(uint32_t *folds, uint32_t count, const gb_session *session,
                        gb_error *error) {
    const gb_targets *const targets = &session->training.targets;
    const gb_grouping *const groups = &targets->source->groups;
    const uint32_t rows = targets->source->rows, units = groups->count ? groups->count : rows;
    if (units < count)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "%u folds need as many %s, but there are %u",
                       count, groups->count ? "groups" : "rows", units);
    uint64_t *const keys = gb_allocate(units, sizeof *keys);
    if (!keys) return GB_OUT_OF_MEMORY(error);

    const uint64_t key = gb_stream_key(&session->params, GB_STREAM_FOLDS);
    for (uint32_t unit = 0; unit < units; unit++) {
        const uint64_t stratum =
            groups->count ? stratum_of_group(targets, unit) : stratum_of(targets, unit);
        keys[unit] = stratum << (64 - STRATUM_BITS) | gb_random(key, unit) >> STRATUM_BITS;
    }
    uint32_t *order;
    const gb_status status = gb_order_all(keys, units, &order, error);
    uint64_t *const dealt = keys;
    for (uint32_t place = 0; status == GB_OK && place < units; place++)
        dealt[order[place]] = place % count;
    for (uint32_t row = 0; status == GB_OK && row < rows; row++)
        folds[row] = (uint32_t)dealt[groups->count ? groups->group_of[row] : row];
    gb_release(order);
    gb_release(keys);
    return status;
}

gb_status gb_folds_check(const uint32_t *folds, uint32_t count, const gb_labels *labels,
                         gb_error *error) {
    const gb_grouping *const groups = &labels->groups;
    bool has_weight[GB_MOST_FOLDS] = {0};
    for (uint32_t row = 0; row < labels->rows; row++) {
        if (folds[row] >= count)
            return GB_FAIL(error, GB_ERROR_ARGUMENT,
                           "row %u (counting from 1) is in fold %u, but the folds are 0 to %u",
                           row + 1, folds[row], count - 1);
        if (groups->count &&
            folds[row] != folds[groups->order[groups->starts[groups->group_of[row]]]])
            return GB_FAIL(error, GB_ERROR_ARGUMENT,
                           "row %u (counting from 1) is not in the fold of the rest of its group",
                           row + 1);
        has_weight[folds[row]] |= !labels->weights || labels->weights[row] > 0;
    }
    for (uint32_t fold = 0; fold < count; fold++)
        if (!has_weight[fold])
            return GB_FAIL(error, GB_ERROR_ARGUMENT, "fold %u has no row with any weight", fold);
    return GB_OK;
}
