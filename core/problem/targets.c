#include "problem/targets.h"

#include "base/limits.h"
#include "base/memory.h"
#include "gb_passes.h"

enum { HIGHEST_GRADE = 31 };

static gb_status refuse_class(const gb_targets *self, uint32_t row, bool numbered,
                              gb_error *error) {
    char wanted[64] = "one of the classes that it was trained on";
    if (numbered)
        snprintf(wanted, sizeof wanted, "whole numbers below %u, the number of classes",
                 self->problem->class_count);
    return gb_label_refuse(self->source, row, self->problem->objective->name, wanted, error);
}

/* Replaces each label with the index of its class, unless it is that already. Between the classes
 * zero and one, a label is a chance; a range decides later whether that will do. */
static gb_status renumber(gb_targets *self, gb_error *error) {
    const gb_problem *const problem = self->problem;
    const uint32_t rows = self->source->rows, last = problem->class_count - 1;
    const bool numbered = problem->class_labels[0] == 0 && problem->class_labels[last] == last;
    if (numbered && problem->objective->labels == GB_LABELS_TWO_CLASSES) return GB_OK;
    if (!numbered) self->labels = self->renumbered = gb_allocate(rows, sizeof *self->renumbered);
    if (!self->labels) return GB_OUT_OF_MEMORY(error);

    for (uint32_t row = 0; row < rows; row++) {
        const double label = self->source->values[row];
        const uint32_t rank =
            numbered ? (uint32_t)gb_clamp(label, 0, last) : gb_problem_class_rank(problem, label);
        if (rank > last || problem->class_labels[rank] != label)
            return refuse_class(self, row, numbered, error);
        if (!numbered) self->renumbered[row] = rank;
    }
    return GB_OK;
}

static gb_status check_times(const gb_targets *self, gb_error *error) {
    const gb_labels *const labels = self->source;
    GB_TRY(gb_targets_require_range(self, GB_RANGE_NOT_NEGATIVE, "survival:aft", error));
    const double *const upper = labels->upper_bounds ? labels->upper_bounds : labels->values;
    for (uint32_t row = 0; row < labels->rows; row++)
        if (upper[row] == 0)
            return gb_label_refuse(labels, row, "survival:aft", "an upper bound above 0", error);
    return GB_OK;
}

gb_status gb_targets_make(gb_targets *targets, const gb_problem *problem, const gb_labels *labels,
                          gb_error *error) {
    *targets = (gb_targets){.problem = problem, .source = labels, .labels = labels->values};
    const gb_objective_info *const objective = problem->objective;
    if (labels->targets != problem->targets)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "a row has %u labels, but in training it has %u",
                       labels->targets, problem->targets);
    if (labels->offsets && labels->offset_columns != problem->outputs)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "a row has %u offsets, but there are %u outputs",
                       labels->offset_columns, problem->outputs);
    if (objective->loss == GB_OBJECTIVE_AFT) return check_times(targets, error);
    if (labels->upper_bounds)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "upper bounds are for survival:aft, not for %s",
                       objective->name);
    if (objective->loss == GB_OBJECTIVE_COX) {
        targets->grouping = &targets->times;
        return gb_grouping_by_time(&targets->times, labels->values, labels->rows, error);
    }
    return problem->class_count > 0 ? renumber(targets, error) : GB_OK;
}

void gb_targets_clear(gb_targets *targets) {
    gb_release(targets->renumbered);
    gb_grouping_clear(&targets->times);
    *targets = (gb_targets){0};
}

static bool is_in_range(gb_label_range range, double label) {
    switch (range) {
    case GB_RANGE_FRACTIONS: return label >= 0 && label <= 1;
    case GB_RANGE_ZERO_OR_ONE: return label == 0 || label == 1;
    case GB_RANGE_ABOVE_MINUS_ONE: return label > -1;
    case GB_RANGE_NOT_NEGATIVE: return label >= 0;
    case GB_RANGE_POSITIVE: return label > 0;
    case GB_RANGE_GRADES: return label >= 0 && label <= HIGHEST_GRADE && label == trunc(label);
    default: return true;
    }
}

/* Whether the lowest and the highest label show that all are in range. */
static bool ends_are_in_range(const gb_targets *self, gb_label_range range) {
    const gb_labels *const labels = self->source;
    const bool has_gaps = range == GB_RANGE_ZERO_OR_ONE || range == GB_RANGE_GRADES;
    return !self->renumbered && (labels->two_valued || !has_gaps) &&
           is_in_range(range, labels->lowest) && is_in_range(range, labels->highest);
}

gb_status gb_targets_require_range(const gb_targets *targets, gb_label_range range, const char *who,
                                   gb_error *error) {
    static const char *const words[] = {
        [GB_RANGE_FRACTIONS] = "numbers from 0 to 1",
        [GB_RANGE_ZERO_OR_ONE] = "0 or 1",
        [GB_RANGE_ABOVE_MINUS_ONE] = "numbers above -1",
        [GB_RANGE_NOT_NEGATIVE] = "numbers that are not negative",
        [GB_RANGE_POSITIVE] = "numbers above 0",
        [GB_RANGE_GRADES] = "whole numbers from 0 to 31, unless ndcg_exp_gain is false",
    };
    const gb_problem *const problem = targets->problem;
    if (range == GB_RANGE_GRADES && !problem->exponential_gain) range = GB_RANGE_NOT_NEGATIVE;
    if (range == GB_RANGE_ANY || ends_are_in_range(targets, range)) return GB_OK;
    for (size_t cell = 0; cell < (size_t)targets->source->rows * problem->targets; cell++) {
        if (is_in_range(range, targets->labels[cell])) continue;
        const bool two_would_do = problem->class_count == 2 && who == problem->objective->name;
        char wanted[96];
        snprintf(wanted, sizeof wanted, "%s%s", two_would_do ? "two values, or " : "",
                 words[range]);
        return gb_label_refuse(targets->source, cell, who, wanted, error);
    }
    return GB_OK;
}

gb_status gb_targets_require_groups(gb_targets *targets, const char *who, gb_error *error) {
    const gb_labels *const labels = targets->source;
    const gb_grouping *const groups = &labels->groups;
    if (groups->all_count == 0)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "%s needs to be told each row's group", who);
    for (uint32_t row = 0; labels->weights && row < labels->rows; row++) {
        const uint32_t other = groups->order[groups->starts[groups->group_of[row]]];
        if (labels->weights[row] != labels->weights[other])
            return GB_FAIL(error, GB_ERROR_ARGUMENT,
                           "rows %u and %u (counting from 1) are in one group, so %s needs them to "
                           "have one weight",
                           GB_MIN(row, other) + 1, GB_MAX(row, other) + 1, who);
    }
    targets->grouping = groups;
    return GB_OK;
}

/* Whether the gradients are in the unit of the labels, and so as small as their differences. */
static bool follows_labels(const gb_objective_info *objective) {
    switch (objective->loss) {
    case GB_OBJECTIVE_SQUARED_ERROR: return objective != &gb_custom_objective;
    case GB_OBJECTIVE_SQUARED_LOG_ERROR:
    case GB_OBJECTIVE_PSEUDO_HUBER:
    case GB_OBJECTIVE_ABSOLUTE_ERROR:
    case GB_OBJECTIVE_QUANTILE:
    case GB_OBJECTIVE_EXPECTILE:
    case GB_OBJECTIVE_POISSON: return true;
    default: return false;
    }
}

/* With offsets, rows may have different residuals however alike their labels are. */
static gb_status require_distinct_labels(const gb_targets *self, gb_error *error) {
    const gb_objective_info *const objective = self->problem->objective;
    const double range = self->source->highest - self->source->lowest;
    if (range == 0 || range >= GB_LEAST_LABEL_RANGE || self->source->offsets ||
        !follows_labels(objective))
        return GB_OK;
    return GB_FAIL(
        error, GB_ERROR_ARGUMENT,
        "the labels differ by at most %g, but %s needs a range of at least %g; scale them up",
        range, objective->name, GB_LEAST_LABEL_RANGE);
}

gb_status gb_targets_require_objective(gb_targets *targets, gb_error *error) {
    const gb_objective_info *const objective = targets->problem->objective;
    if (objective->loss == GB_OBJECTIVE_COX && targets->source->highest <= 0)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "survival:cox needs an event, which is a positive label, but there is none");
    GB_TRY(require_distinct_labels(targets, error));
    if (gb_objective_ranks(objective->loss))
        GB_TRY(gb_targets_require_groups(targets, objective->name, error));
    return gb_targets_require_range(targets, objective->range, objective->name, error);
}
