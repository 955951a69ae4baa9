#include "metric/curves.h"

#include "base/memory.h"
#include "base/order.h"
#include "gb_passes.h"

/* The weight of the rows above a threshold. */
typedef struct point {
    double hits, misses;
} point;

typedef struct drawing {
    const gb_sheet *sheet;
    gb_margins scores;
    uint64_t *keys;    /* [row]: rising as the score falls. */
    double *positives; /* [row]: the part of it that is of the class sought. */
    uint32_t *rows;
    gb_areas totals, weights;
} drawing;

/* The integral of precision over the hits. Misses come in step with hits between the two points,
 * as Davis and Goadrich argue, so precision is h / (slope h + start). */
static double precision_between(point from, point to) {
    const double gained = to.hits - from.hits, seen = from.hits + from.misses;
    if (gained <= 0) return 0;
    const double added = gained + (to.misses - from.misses), rate = gained / added;
    if (seen < DBL_MIN) return rate * gained;
    const double growth = gb_log1p(GB_MIN(added / seen, 1e300));
    return rate * (gained + (from.hits - rate * seen) * growth);
}

static double weight_of(const drawing *self, uint32_t row) {
    return self->sheet->source.weights ? self->sheet->source.weights[row] : 1;
}

/* Adds the curves of `count` rows to the means. */
static gb_status draw(drawing *self, uint32_t *rows, uint32_t count, double weight,
                      gb_error *error) {
    GB_TRY(gb_order_by(self->keys, rows, count, error));
    gb_areas areas = {0, 0};
    point from = {0, 0}, to = {0, 0};
    for (uint32_t i = 0; i < count; i++) {
        to.hits += weight_of(self, rows[i]) * self->positives[rows[i]];
        to.misses += weight_of(self, rows[i]) * (1 - self->positives[rows[i]]);
        if (i + 1 < count && self->keys[rows[i + 1]] == self->keys[rows[i]]) continue;
        areas.roc += (to.misses - from.misses) * (to.hits + from.hits) / 2;
        areas.precision += precision_between(from, to);
        from = to;
    }
    if (to.hits * to.misses == 0) return GB_OK;
    const bool classes = self->sheet->source.targets->problem->link == GB_LINK_SOFTMAX;
    const double roc_weight = classes ? to.hits : weight;
    self->totals.roc += roc_weight * (areas.roc / (to.hits * to.misses));
    self->totals.precision += weight * (areas.precision / to.hits);
    self->weights.roc += roc_weight;
    self->weights.precision += weight;
    return GB_OK;
}

static gb_status draw_groups(drawing *self, const gb_grouping *groups, gb_error *error) {
    memcpy(self->rows, groups->order, groups->starts[groups->count] * sizeof *self->rows);
    for (uint32_t group = 0; group < groups->count; group++) {
        uint32_t *const rows = self->rows + groups->starts[group];
        const uint32_t count = groups->starts[group + 1] - groups->starts[group];
        GB_TRY(draw(self, rows, count, weight_of(self, rows[0]), error));
    }
    return GB_OK;
}

static gb_status draw_output(drawing *self, uint32_t output, gb_error *error) {
    const gb_targets *const targets = self->sheet->source.targets;
    const gb_problem *const problem = targets->problem;
    const size_t rows = targets->source->rows;
    const double *const labels = targets->labels + (problem->targets > 1 ? output * rows : 0);
    const bool classes = problem->link == GB_LINK_SOFTMAX;
    const bool ranked = gb_objective_ranks(problem->objective->loss);

    uint32_t count = 0;
    for (uint32_t row = 0; row < rows; row++) {
        self->keys[row] =
            gb_sort_key(-self->scores.values[(size_t)row * problem->outputs + output]);
        self->positives[row] = classes  ? labels[row] == output
                               : ranked ? labels[row] > 0
                                        : labels[row];
        if (weight_of(self, row) > 0) self->rows[count++] = row;
    }
    if (ranked) return draw_groups(self, targets->grouping, error);
    return draw(self, self->rows, count, 1, error);
}

/* A link that treats each margin alone can only make ties, so margins are ranked instead. */
static gb_status draw_all(drawing *self, gb_error *error) {
    const gb_examples *const examples = &self->sheet->examples;
    const gb_link link = self->sheet->source.targets->problem->link;
    GB_TRY(gb_sheet_margins(self->sheet, &self->scores, error));
    if (gb_link_mixes(link))
        gb_link_rows(link, self->scores.values, examples->rows, examples->outputs);
    for (uint32_t output = 0; output < examples->outputs; output++)
        GB_TRY(draw_output(self, output, error));
    return GB_OK;
}

gb_status gb_curves_measure(const gb_sheet *sheet, gb_areas *areas, gb_error *error) {
    const uint32_t rows = sheet->examples.rows;
    drawing self = {
        .sheet = sheet,
        .keys = gb_allocate(rows, sizeof *self.keys),
        .positives = gb_allocate(rows, sizeof *self.positives),
        .rows = gb_allocate(rows, sizeof *self.rows),
    };
    const gb_status status =
        self.keys && self.positives && self.rows ? draw_all(&self, error) : GB_OUT_OF_MEMORY(error);
    *areas = (gb_areas){NAN, NAN};
    if (self.weights.roc > 0)
        *areas = (gb_areas){self.totals.roc / self.weights.roc,
                            self.totals.precision / self.weights.precision};
    gb_margins_clear(&self.scores);
    gb_release(self.keys);
    gb_release(self.positives);
    gb_release(self.rows);
    return status;
}
