#include "train/folds.h"

#include "base/memory.h"
#include "base/order.h"
#include "train/streams.h"
#include "workers/team.h"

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

/* What is dealt: groups if there are any, and else rows. */
typedef struct units {
    bool grouped;
    uint32_t first, own, all;
} units;

static units units_of(const gb_labels *labels) {
    const gb_grouping *const groups = &labels->groups;
    if (groups->all_count > 0)
        return (units){true, groups->first, groups->count, groups->all_count};
    return (units){false, labels->first_row, labels->rows, labels->all_rows};
}

/* Makes `*all`, which puts the units of all workers in the order of dealing. */
static gb_status draw_keys(const gb_session *session, units dealt, uint64_t **all,
                           gb_error *error) {
    const gb_targets *const targets = &session->training.targets;
    uint64_t *const keys = gb_allocate(dealt.own, sizeof *keys);
    if (!keys) return GB_OUT_OF_MEMORY(error);
    const uint64_t key = gb_stream_key(&session->params, GB_STREAM_FOLDS);
    for (uint32_t unit = 0; unit < dealt.own; unit++) {
        const uint64_t stratum =
            dealt.grouped ? stratum_of_group(targets, unit) : stratum_of(targets, unit);
        keys[unit] =
            stratum << (64 - STRATUM_BITS) | gb_random(key, dealt.first + unit) >> STRATUM_BITS;
    }
    const gb_status status = gb_team_gather_columns(gb_session_team(session), keys,
                                                    dealt.own * sizeof *keys, 1, all, error);
    gb_release(keys);
    return status;
}

gb_status gb_folds_deal(uint32_t *folds, uint32_t count, const gb_session *session,
                        gb_error *error) {
    const gb_labels *const labels = &session->training.dataset->labels;
    const units dealt = units_of(labels);
    if (dealt.all < count)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "%u folds need as many %s, but there are %u",
                       count, dealt.grouped ? "groups" : "rows", dealt.all);
    uint64_t *keys;
    GB_TRY(draw_keys(session, dealt, &keys, error));
    uint32_t *order;
    const gb_status status = gb_order_all(keys, dealt.all, &order, error);
    uint64_t *const fold_of = keys;
    for (uint32_t place = 0; status == GB_OK && place < dealt.all; place++)
        fold_of[order[place]] = place % count;
    for (uint32_t row = 0; status == GB_OK && row < labels->rows; row++)
        folds[row] =
            (uint32_t)fold_of[dealt.first + (dealt.grouped ? labels->groups.group_of[row] : row)];
    gb_release(order);
    gb_release(keys);
    return status;
}

gb_status gb_folds_check(const uint32_t *folds, uint32_t count, const gb_labels *labels,
                         uint32_t *weightless, gb_error *error) {
    const gb_grouping *const groups = &labels->groups;
    int64_t has_weight[GB_MOST_FOLDS] = {0};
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
    GB_TRY(gb_team_sum(&labels->team, has_weight, count, error));
    *weightless = 0;
    while (*weightless < count && has_weight[*weightless])
        ++*weightless;
    return GB_OK;
}
