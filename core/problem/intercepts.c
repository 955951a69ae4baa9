#include "problem/intercepts.h"

#include "base/memory.h"
#include "base/sort.h"
#include "gb_backends.h"
#include "gb_objective.h"
#include "problem/totals.h"
#include "workers/team.h"

enum { MOST_STEPS = 64, SAMPLE_ROWS = 1024 };

/* In spreads of the labels. A sum of that size still moves by a ten-thousandth of one. */
static const double furthest_mean = 1024;

/* Keeps the margin of a class that never occurs finite. */
static const double least_chance = 1e-12;

/* A step this small, beside the size of what it changes, ends a search. */
static const double tolerance = 1e-7;

typedef struct fitting {
    const gb_problem *problem;
    const gb_targets *targets;
    gb_totalling over;
    double *intercepts;
    uint32_t output; /* For a fit that takes one at a time. */
    double level;    /* Of that output's expectile. */
} fitting;

static double label_of(const fitting *self, uint32_t row, uint32_t output) {
    const size_t target = self->problem->targets > 1 ? output : 0;
    return self->targets->labels[target * self->over.rows + row];
}

/* Under gaps, the first offset moves every prediction. */
static double offset_of(const fitting *self, uint32_t row, uint32_t output) {
    const double *const offsets = self->targets->source->offsets;
    const size_t column = self->problem->link == GB_LINK_GAPS ? 0 : output;
    return offsets ? offsets[column * self->over.rows + row] : 0;
}

static double log_chance(double chance) {
    return gb_log(GB_MAX(chance, least_chance));
}

/* The inverse of gb_link_apply, where it has one. Softmax's margins are made to sum to zero. */
static void invert_link(gb_link link, double *values, uint32_t outputs) {
    double total = 0;
    for (uint32_t output = outputs; output-- > 0;) {
        const double value = values[output];
        if (link == GB_LINK_LOGISTIC) values[output] = log_chance(value) - log_chance(1 - value);
        if (link == GB_LINK_SOFTMAX) values[output] = log_chance(value);
        if (link == GB_LINK_EXP) values[output] = value > DBL_MIN ? gb_log(value) : log_chance(0);
        if (link == GB_LINK_GAPS && output > 0) {
            const double gap = GB_MAX(value - values[output - 1] - GB_LEAST_GAP, GB_LEAST_GAP);
            values[output] = gap + gb_log1p(-gb_exp(-gap));
        }
    }
    for (uint32_t output = 0; link == GB_LINK_SOFTMAX && output < outputs; output++)
        total += values[output];
    for (uint32_t output = 0; link == GB_LINK_SOFTMAX && output < outputs; output++)
        values[output] -= total / outputs;
}

/* ---- The mean prediction is made the mean label ---------------------------------------------
 *
 * A row's terms are each output's weighted value and then each output's weight. Where the outputs
 * are classes, the first weight serves all. */

static double value_of(gb_objective objective, double label) {
    return objective == GB_OBJECTIVE_SQUARED_LOG_ERROR ? gb_log_above_pole(label) : label;
}

/* What is left to do once the mean value has been through the link's inverse. The hinge loss is
 * least at the commoner class's corner, but half the rows would have no gradient there, and trees
 * learn far sooner from the mean sign. */
static double margin_of(gb_objective objective, double mean) {
    if (objective == GB_OBJECTIVE_HINGE) return 2 * mean - 1;
    return objective == GB_OBJECTIVE_SQUARED_LOG_ERROR ? gb_exp(mean) - 1 : mean;
}

static void label_terms(const void *context, gb_counted_row counted, gb_exact_sum *sums,
                        double *room) {
    (void)room;
    const fitting *const self = context;
    const gb_problem *const problem = self->problem;
    const bool classes = problem->link == GB_LINK_SOFTMAX;
    for (uint32_t target = 0; target < problem->targets; target++) {
        const double label = label_of(self, counted.row, target);
        const double own = counted.weight * gb_class_weight(&problem->loss, label);
        gb_exact_add_times(&sums[classes ? (uint32_t)label : target],
                           classes ? own : own * value_of(problem->objective->loss, label),
                           counted.times);
        gb_exact_add_times(&sums[problem->outputs + target], own, counted.times);
    }
}

static void prediction_terms(const void *context, gb_counted_row counted, gb_exact_sum *sums,
                             double *room) {
    const fitting *const self = context;
    const gb_problem *const problem = self->problem;
    for (uint32_t output = 0; output < problem->outputs; output++)
        room[output] = self->intercepts[output] + offset_of(self, counted.row, output);
    if (problem->link != GB_LINK_STEP)
        gb_link_apply(problem->measured_link, room, problem->outputs);
    for (uint32_t output = 0; output < problem->outputs; output++) {
        const double own =
            counted.weight * gb_class_weight(&problem->loss, label_of(self, counted.row, output));
        gb_exact_add_times(&sums[output], gb_exact_bound(own * room[output]), counted.times);
        gb_exact_add_times(&sums[problem->outputs + output], own, counted.times);
    }
}

/* Writes the margins of the means to `values`, which has room for two for each output. */
static gb_status mean_margins(const fitting *self, gb_row_terms *terms, double *values,
                              gb_error *error) {
    const gb_problem *const problem = self->problem;
    const uint32_t outputs = problem->outputs;
    GB_TRY(gb_totals_take(&self->over, terms, self, 2 * outputs, values, error));
    for (uint32_t output = 0; output < outputs; output++)
        values[output] /= values[outputs + (problem->targets > 1 ? output : 0)];
    invert_link(problem->measured_link, values, outputs);
    return GB_OK;
}

/* With offsets this is iterative scaling, which a link of the identity or exp ends in one step. */
static gb_status match_means(fitting *self, double *wanted, double *found, gb_error *error) {
    const uint32_t outputs = self->problem->outputs;
    GB_TRY(mean_margins(self, label_terms, wanted, error));
    for (uint32_t output = 0; output < outputs; output++)
        wanted[output] = margin_of(self->problem->objective->loss, wanted[output]);
    memcpy(self->intercepts, wanted, outputs * sizeof *wanted);

    bool moving = self->targets->source->offsets;
    for (int step = 0; moving && step < MOST_STEPS; step++) {
        GB_TRY(mean_margins(self, prediction_terms, found, error));
        moving = false;
        for (uint32_t output = 0; output < outputs; output++) {
            self->intercepts[output] += wanted[output] - found[output];
            moving |= fabs(wanted[output] - found[output]) > tolerance * (1 + fabs(wanted[output]));
        }
    }
    return GB_OK;
}

static gb_status fit_means(fitting *self, gb_error *error) {
    const size_t count = 2 * (size_t)self->problem->outputs;
    double *const values = gb_allocate(2 * count, sizeof *values);
    const gb_status status =
        values ? match_means(self, values, values + count, error) : GB_OUT_OF_MEMORY(error);
    gb_release(values);
    return status;
}

/* ---- The gradients are made to add up to zero ----------------------------------------------- */

static void derivative_terms(const void *context, gb_counted_row counted, gb_exact_sum *sums,
                             double *room) {
    (void)room;
    const fitting *const self = context;
    const gb_problem *const problem = self->problem;
    const double margin =
        self->intercepts[self->output] + offset_of(self, counted.row, self->output);
    const double label = label_of(self, counted.row, self->output);
    const double *const bounds = self->targets->source->upper_bounds;
    const gb_derivatives own =
        problem->objective->loss == GB_OBJECTIVE_AFT
            ? gb_derive_aft(&problem->loss, margin, label, bounds ? bounds[counted.row] : label)
            : gb_derive_pointwise(problem->objective->loss, &problem->loss, self->level, 0, margin,
                                  label);
    gb_exact_add_times(&sums[0], counted.weight * own.gradient, counted.times);
    gb_exact_add_times(&sums[1], counted.weight * own.hessian, counted.times);
}

typedef struct bracket {
    double low, high;
} bracket;

static void widen(bracket *span, double value) {
    span->low = GB_MIN(value, span->low);
    span->high = GB_MAX(value, span->high);
}

/* The margins that would each fit one of this worker's rows. */
static bracket own_bracket(const fitting *self) {
    const double *const bounds = self->targets->source->upper_bounds;
    const bool times = self->problem->objective->loss == GB_OBJECTIVE_AFT;
    bracket span = {INFINITY, -INFINITY};
    for (uint32_t row = 0; row < self->over.rows; row++) {
        if (self->over.weights && self->over.weights[row] == 0) continue;
        const double label = label_of(self, row, self->output);
        const double offset = offset_of(self, row, self->output);
        if (!times) widen(&span, label - offset);
        if (times && label > DBL_MIN) widen(&span, gb_log(label) - offset);
        if (bounds && isnormal(bounds[row])) widen(&span, gb_log(bounds[row]) - offset);
    }
    return span;
}

/* Censoring can put the best margin for all rows somewhat beyond those for each. */
static gb_status find_bracket(const fitting *self, bracket *span, gb_error *error) {
    *span = own_bracket(self);
    bracket *all;
    GB_TRY(gb_team_gather_columns(self->over.team, span, sizeof *span, 1, &all, error));
    for (const bracket *other = all; other < all + self->over.team->count; other++)
        *span = (bracket){GB_MIN(other->low, span->low), GB_MAX(other->high, span->high)};
    gb_release(all);
    const bool times = self->problem->objective->loss == GB_OBJECTIVE_AFT;
    const double beyond = times ? 5 * self->problem->loss.aft_scale : 0;
    *span = span->low > span->high ? (bracket){0, 0}
                                   : (bracket){span->low - beyond, span->high + beyond};
    return GB_OK;
}

/* Newton's method, which falls back on halving the bracket whenever it would leave it. */
static gb_status fit_root(fitting *self, gb_error *error) {
    double *const root = &self->intercepts[self->output];
    bracket span;
    GB_TRY(find_bracket(self, &span, error));
    *root = (span.low + span.high) / 2;
    for (int step = 0; step < MOST_STEPS && span.low < span.high; step++) {
        double sums[2];
        GB_TRY(gb_totals_take(&self->over, derivative_terms, self, 2, sums, error));
        *(sums[0] > 0 ? &span.high : &span.low) = *root;
        const double next = *root - sums[0] / sums[1];
        const bool settled = fabs(next - *root) <= tolerance * fabs(*root);
        const bool inside = next > span.low && next < span.high;
        if (settled && !inside) break;
        *root = inside ? next : (span.low + span.high) / 2;
        if (settled) break;
    }
    return GB_OK;
}

static gb_status fit_roots(fitting *self, gb_error *error) {
    const gb_problem *const problem = self->problem;
    self->level = problem->levels ? problem->levels[0] : 0;
    for (self->output = 0; self->output < problem->outputs; self->output++)
        GB_TRY(fit_root(self, error));
    return GB_OK;
}

static gb_status step_expectile(fitting *self, double level, gb_error *error) {
    double sums[2];
    self->level = level;
    GB_TRY(gb_totals_take(&self->over, derivative_terms, self, 2, sums, error));
    self->intercepts[self->output] -= sums[0] / sums[1];
    return GB_OK;
}

/* Each expectile takes a single step from the mean, which leaves the gaps short of the labels' own.
 * That is the better start, since trees explain much of the spread and gaps are slow to close. */
static gb_status fit_gaps(fitting *self, gb_error *error) {
    const gb_problem *const problem = self->problem;
    for (self->output = 0; self->output < problem->outputs; self->output++) {
        GB_TRY(step_expectile(self, 0.5, error));
        GB_TRY(step_expectile(self, problem->levels[self->output], error));
    }
    invert_link(GB_LINK_GAPS, self->intercepts, problem->outputs);
    return GB_OK;
}

/* ---- Quantiles ------------------------------------------------------------------------------ */

static double residual_of(const fitting *self, uint32_t row) {
    return label_of(self, row, self->output) - offset_of(self, row, self->output);
}

/* The rows of all workers, since a running sum of their weights depends on its order. */
typedef struct ranking {
    uint32_t rows;
    double *weights;
    uint64_t *keys; /* Of the residuals. */
} ranking;

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

/* The weight, by the digit at `shift`, of the keys that agree with `known` above that digit. */
static void weigh_digits(const ranking *all, uint64_t known, int shift, double weights[DIGITS]) {
    memset(weights, 0, DIGITS * sizeof *weights);
    for (uint32_t row = 0; row < all->rows; row++) {
        const uint64_t digit = (all->keys[row] ^ known) >> shift;
        if (digit < DIGITS) weights[digit] += all->weights ? all->weights[row] : 1;
    }
}

/* The first residual by which that part of the weight is reached, found a digit at a time. */
static double quantile_of(const ranking *all, double level) {
    double total = 0, passed = 0, weights[DIGITS];
    for (uint32_t row = 0; row < all->rows; row++)
        total += all->weights ? all->weights[row] : 1;
    uint64_t known = 0;
    for (int shift = 64 / DIGIT_BITS * DIGIT_BITS; shift >= 0; shift -= DIGIT_BITS) {
        weigh_digits(all, known, shift, weights);
        uint64_t digit = 0, last = DIGITS - 1;
        while (last > 0 && weights[last] == 0)
            last--;
        while (digit < last && (weights[digit] == 0 || passed + weights[digit] < level * total))
            passed += weights[digit++];
        known |= digit << shift;
    }
    return gb_sort_value(known);
}

static gb_status gather_residuals(const fitting *self, ranking *all, gb_error *error) {
    uint64_t *const keys = gb_allocate(self->over.rows, sizeof *keys);
    if (!keys) return GB_OUT_OF_MEMORY(error);
    for (uint32_t row = 0; row < self->over.rows; row++)
        keys[row] = gb_sort_key(residual_of(self, row));
    gb_release(all->keys);
    const gb_status status = gb_team_gather_columns(
        self->over.team, keys, self->over.rows * sizeof *keys, 1, &all->keys, error);
    gb_release(keys);
    return status;
}

static gb_status find_quantiles(fitting *self, ranking *all, gb_error *error) {
    const gb_problem *const problem = self->problem;
    const bool median = problem->objective->loss != GB_OBJECTIVE_QUANTILE;
    const bool shared = problem->targets == 1 && !self->targets->source->offsets;
    if (self->over.weights)
        GB_TRY(gb_team_gather_columns(self->over.team, self->over.weights,
                                      self->over.rows * sizeof(double), 1, &all->weights, error));
    for (self->output = 0; self->output < problem->outputs; self->output++) {
        if (self->output == 0 || !shared) GB_TRY(gather_residuals(self, all, error));
        self->intercepts[self->output] =
            quantile_of(all, median ? 0.5 : problem->levels[self->output]);
    }
    return GB_OK;
}

static gb_status fit_quantiles(fitting *self, gb_error *error) {
    ranking all = {.rows = self->targets->source->all_rows};
    const gb_status status = find_quantiles(self, &all, error);
    gb_release(all.weights);
    gb_release(all.keys);
    return status;
}

/* Writes the keys of the residuals of evenly spaced rows, of all workers. */
static gb_status sample_residuals(const fitting *self, uint64_t keys[SAMPLE_ROWS], uint32_t *count,
                                  gb_error *error) {
    const gb_labels *const labels = self->targets->source;
    const uint32_t stride = GB_DIVIDE_UP(labels->all_rows, SAMPLE_ROWS);
    uint32_t own = 0;
    for (uint32_t row = GB_ROUND_UP(labels->first_row, stride) - labels->first_row;
         row < labels->rows; row += stride)
        if (!self->over.weights || self->over.weights[row] > 0)
            keys[own++] = gb_sort_key(residual_of(self, row));
    gb_gathered all;
    const gb_status status = gb_team_gather(self->over.team, keys, own * sizeof *keys, &all, error);
    *count = status == GB_OK ? (uint32_t)(all.starts[self->over.team->count] / sizeof *keys) : 0;
    if (*count > 0) memcpy(keys, all.bytes, *count * sizeof *keys);
    gb_gathered_clear(&all);
    return status;
}

/* Whether a few huge labels have dragged the intercept so far from the middle half of the rows that
 * the trees' float32 sum, in cancelling it, would have no digits left for those. */
static bool is_stranded(double intercept, uint64_t *keys, uint32_t count) {
    uint64_t spare[SAMPLE_ROWS];
    if (count == 0) return false;
    const uint64_t *const sorted = gb_sort(keys, spare, count);
    const double low = gb_sort_value(sorted[count / 4]),
                 high = gb_sort_value(sorted[3 * count / 4]);
    return high > low && fabs(intercept - low) > furthest_mean * (high - low);
}

static gb_status fit_squared_error(fitting *self, gb_error *error) {
    GB_TRY(fit_means(self, error));
    for (self->output = 0; self->output < self->problem->outputs; self->output++) {
        uint64_t keys[SAMPLE_ROWS];
        uint32_t count;
        GB_TRY(sample_residuals(self, keys, &count, error));
        if (is_stranded(self->intercepts[self->output], keys, count))
            return fit_quantiles(self, error);
    }
    return GB_OK;
}

/* ---- The choice ----------------------------------------------------------------------------- */

/* A gap's margin stays zero: the inverse of no gap at all is where gradients vanish. */
static gb_status take_base_score(double *intercepts, const gb_problem *problem, double score,
                                 gb_error *error) {
    const gb_link link = problem->link;
    const char *wanted = NULL;
    if (link == GB_LINK_LOGISTIC && (score <= 0 || score >= 1)) wanted = "between 0 and 1";
    if (link == GB_LINK_EXP && score <= 0) wanted = "above 0";
    if (wanted)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "base_score is %g, but %s needs it %s", score,
                       problem->objective->name, wanted);
    const uint32_t count = link == GB_LINK_GAPS ? 1 : problem->outputs;
    for (uint32_t output = 0; output < count; output++)
        intercepts[output] = score;
    invert_link(link, intercepts, count);
    return GB_OK;
}

gb_status gb_intercepts_fit(double *intercepts, const gb_targets *targets, const double *weights,
                            const gb_params *params, gb_error *error) {
    const gb_problem *const problem = targets->problem;
    memset(intercepts, 0, problem->outputs * sizeof *intercepts);
    if (!isnan(params->base_score))
        return take_base_score(intercepts, problem, params->base_score, error);

    const gb_objective objective = problem->objective->loss;
    const int32_t threads = gb_threads_resolve((int32_t)params->threads);
    fitting self = {problem,
                    targets,
                    {targets->source->rows, weights, threads, &targets->source->team},
                    intercepts};
    if (problem->targets == 1 && !targets->source->offsets) {
        const double *const bounds = targets->source->upper_bounds;
        self.over.keys[0] = targets->labels;
        self.over.keys[1] = bounds ? bounds : targets->labels;
    }
    /* Ranking and Cox's model see only differences between margins. */
    if (problem->objective == &gb_custom_objective || objective == GB_OBJECTIVE_COX ||
        gb_objective_ranks(objective))
        return GB_OK;
    if (objective == GB_OBJECTIVE_SQUARED_ERROR) return fit_squared_error(&self, error);
    if (gb_objective_is_scaled(objective)) return fit_quantiles(&self, error);
    if (problem->link == GB_LINK_GAPS) return fit_gaps(&self, error);
    if (objective == GB_OBJECTIVE_PSEUDO_HUBER || objective == GB_OBJECTIVE_EXPECTILE ||
        objective == GB_OBJECTIVE_AFT)
        return fit_roots(&self, error);
    return fit_means(&self, error);
}
