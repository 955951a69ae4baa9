/* objective.gradients */
#include "gb_fixed.h"
#include "gb_host_memory.h"
#include "gb_objective.h"
#include "objective/chunk.h"
#include "objective/slots.h"
#include "team.h"

enum { COUNTERS = 4 };

typedef struct differentiation {
    gb_view view;
    gb_objective objective;
    uint32_t task_rows;
    bool ranked; /* The derivatives are there already, and only have to be counted. */
    gb_gradient *gradients;
    gb_magnitudes *magnitudes; /* [worker][output] */
    double ones[CHUNK_ROWS];
} differentiation;

static gb_gradient *gradients_of(const differentiation *self, chunk rows, uint32_t output) {
    return self->gradients + (size_t)output * self->view.rows + rows.first;
}

/* `objective` is a constant. */
GB_INLINE void pointwise(gb_objective objective, const differentiation *self, chunk rows) {
    const gb_view view = self->view;
    const double *const weights = chunk_weights(&view, rows, self->ones);
    for (uint32_t output = 0; output < view.outputs; output++) {
        const double *const labels = gb_view_labels(&view, output) + rows.first;
        const double level = view.levels ? view.levels[output] : 0;
        const double scale = view.scales ? view.scales[output] : 0;
        gb_gradient *const gradients = gradients_of(self, rows, output);
        double margins[CHUNK_ROWS];
        chunk_margins(&view, rows, output, margins);
#pragma omp simd
        for (size_t i = 0; i < rows.count; i++)
            gradients[i] = gb_gradient_weigh(
                gb_derive_pointwise(objective, &view.loss, level, scale, margins[i], labels[i]),
                weights[i]);
    }
}

/* Each term waits for the total in the place of its derivatives, which is just as large. */
static void softmax(const differentiation *self, chunk rows) {
    const gb_view *const view = &self->view;
    const double *const labels = view->labels + rows.first;
    const double *const weights = chunk_weights(view, rows, self->ones);
    double largest[CHUNK_ROWS], totals[CHUNK_ROWS] = {0}, terms[CHUNK_ROWS];
    chunk_largest(view, rows, terms, largest);
    for (uint32_t output = 0; output < view->outputs; output++) {
        chunk_softmax_terms(view, rows, output, largest, terms, totals);
        memcpy(gradients_of(self, rows, output), terms, rows.count * sizeof *terms);
    }
    for (uint32_t output = 0; output < view->outputs; output++) {
        gb_gradient *const gradients = gradients_of(self, rows, output);
        memcpy(terms, gradients, rows.count * sizeof *terms);
#pragma omp simd
        for (size_t i = 0; i < rows.count; i++)
            gradients[i] = gb_gradient_weigh(
                gb_derive_softmax(terms[i] / totals[i], output, labels[i]), weights[i]);
    }
}

/* A gb_expectiles for each row of a chunk, laid out for vectors. */
typedef struct expectile_states {
    double predictions[CHUNK_ROWS], gradients[CHUNK_ROWS], hessians[CHUNK_ROWS];
} expectile_states;

/* One output's turn in the first sweep, or in the second if that `derives`. Both flags are
 * constants. */
GB_INLINE void sweep_expectile(const differentiation *self, chunk rows, uint32_t output, bool first,
                               bool derives, expectile_states *restrict states) {
    const double *const labels = self->view.labels + rows.first, level = self->view.levels[output];
    const double *const weights = chunk_weights(&self->view, rows, self->ones);
    gb_gradient *const gradients = gradients_of(self, rows, output);
    double margins[CHUNK_ROWS];
    chunk_margins(&self->view, rows, output, margins);
#pragma GCC ivdep
    for (size_t i = 0; i < rows.count; i++) {
        gb_expectiles state = {states->predictions[i], {states->gradients[i], states->hessians[i]}};
        if (derives)
            gradients[i] = gb_gradient_weigh(
                gb_expectiles_next(&state, first, level, margins[i], labels[i]), weights[i]);
        else
            gb_expectiles_add(&state, first, level, margins[i], labels[i]);
        states->predictions[i] = state.prediction;
        states->gradients[i] = state.rest.gradient;
        states->hessians[i] = state.rest.hessian;
    }
}

static void expectiles(const differentiation *self, chunk rows) {
    expectile_states states = {0};
    sweep_expectile(self, rows, 0, true, false, &states);
    for (uint32_t output = 1; output < self->view.outputs; output++)
        sweep_expectile(self, rows, output, false, false, &states);
    sweep_expectile(self, rows, 0, true, true, &states);
    for (uint32_t output = 1; output < self->view.outputs; output++)
        sweep_expectile(self, rows, output, false, true, &states);
}

/* `distribution` is a constant. */
GB_INLINE void survival_times_by(gb_distribution distribution, const differentiation *self,
                                 chunk rows) {
    const gb_loss loss = {.aft_scale = self->view.loss.aft_scale, .aft_distribution = distribution};
    const double *const lower = self->view.labels + rows.first, *const upper =
                                                                    self->view.upper_bounds +
                                                                    rows.first;
    const double *const weights = chunk_weights(&self->view, rows, self->ones);
    gb_gradient *const gradients = gradients_of(self, rows, 0);
    double margins[CHUNK_ROWS];
    chunk_margins(&self->view, rows, 0, margins);
#pragma GCC ivdep
    for (size_t i = 0; i < rows.count; i++)
        gradients[i] =
            gb_gradient_weigh(gb_derive_aft(&loss, margins[i], lower[i], upper[i]), weights[i]);
}

static void survival_times(const differentiation *self, chunk rows) {
    switch (self->view.loss.aft_distribution) {
    case GB_DISTRIBUTION_NORMAL: survival_times_by(GB_DISTRIBUTION_NORMAL, self, rows); break;
    case GB_DISTRIBUTION_LOGISTIC: survival_times_by(GB_DISTRIBUTION_LOGISTIC, self, rows); break;
    case GB_DISTRIBUTION_EXTREME: survival_times_by(GB_DISTRIBUTION_EXTREME, self, rows); break;
    }
}

static void row_by_row(const differentiation *self, chunk rows) {
    const gb_view view = self->view;
    for (size_t row = rows.first; row < rows.first + rows.count; row++)
        gb_row_differentiate(&view, self->objective, row, self->gradients);
}

static void differentiate(const differentiation *self, chunk rows) {
    if (self->objective == GB_OBJECTIVE_EXPECTILE && self->view.outputs > 1) {
        expectiles(self, rows);
        return;
    }
    switch (self->objective) {
    case GB_OBJECTIVE_SQUARED_ERROR: pointwise(GB_OBJECTIVE_SQUARED_ERROR, self, rows); break;
    case GB_OBJECTIVE_LOGISTIC: pointwise(GB_OBJECTIVE_LOGISTIC, self, rows); break;
    case GB_OBJECTIVE_SQUARED_LOG_ERROR:
        pointwise(GB_OBJECTIVE_SQUARED_LOG_ERROR, self, rows);
        break;
    case GB_OBJECTIVE_PSEUDO_HUBER: pointwise(GB_OBJECTIVE_PSEUDO_HUBER, self, rows); break;
    case GB_OBJECTIVE_ABSOLUTE_ERROR: pointwise(GB_OBJECTIVE_ABSOLUTE_ERROR, self, rows); break;
    case GB_OBJECTIVE_QUANTILE: pointwise(GB_OBJECTIVE_QUANTILE, self, rows); break;
    case GB_OBJECTIVE_EXPECTILE: pointwise(GB_OBJECTIVE_EXPECTILE, self, rows); break;
    case GB_OBJECTIVE_POISSON: pointwise(GB_OBJECTIVE_POISSON, self, rows); break;
    case GB_OBJECTIVE_GAMMA: pointwise(GB_OBJECTIVE_GAMMA, self, rows); break;
    case GB_OBJECTIVE_TWEEDIE: pointwise(GB_OBJECTIVE_TWEEDIE, self, rows); break;
    case GB_OBJECTIVE_HINGE: pointwise(GB_OBJECTIVE_HINGE, self, rows); break;
    case GB_OBJECTIVE_SOFTMAX: softmax(self, rows); break;
    case GB_OBJECTIVE_AFT: survival_times(self, rows); break;
    default: row_by_row(self, rows); break;
    }
}

/* Most rows share a few exponents, so neighbours take different counters rather than wait for each
 * other's. */
static void count_exponents(gb_magnitudes *magnitudes, const gb_gradient *gradients, size_t count) {
    uint32_t counts[2][COUNTERS][256] = {0};
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        counts[0][i % COUNTERS][gb_exponent(gradients[i].gradient)]++;
        counts[1][i % COUNTERS][gb_exponent(gradients[i].hessian)]++;
    }
    for (int counter = 0; counter < COUNTERS; counter++)
        for (int exponent = 0; exponent < 256; exponent++) {
            magnitudes->gradient[exponent] += counts[0][counter][exponent];
            magnitudes->hessian[exponent] += counts[1][counter][exponent];
        }
}

static void differentiate_task(void *context, int64_t index, int32_t worker) {
    const differentiation *const self = context;
    const uint32_t outputs = self->view.outputs;
    const chunk task = chunk_of((chunk){0, self->view.rows}, self->task_rows, (size_t)index);
    for (size_t piece = 0; !self->ranked && piece < GB_DIVIDE_UP(task.count, CHUNK_ROWS); piece++)
        differentiate(self, chunk_of(task, CHUNK_ROWS, piece));
    for (uint32_t output = 0; output < outputs; output++)
        count_exponents(&self->magnitudes[(size_t)worker * outputs + output],
                        gradients_of(self, task, output), task.count);
}

static gb_status gradients(gb_device *device, const gb_gradient_job *job, gb_error *error) {
    (void)device;
    const gb_view view = gb_view_of_gradients(job, gb_buffer_data);
    const size_t copies = (size_t)job->threads * view.outputs;
    const bool ranked =
        gb_objective_ranks(job->objective) && view.largest_group <= RANKING_LARGEST_GROUP;
    if (ranked && !ranking_run(&view, job->objective, job->threads, gb_buffer_data(job->gradients)))
        return GB_OUT_OF_MEMORY(error);
    differentiation self = {
        .view = view,
        .ranked = ranked,
        .objective = job->objective,
        .task_rows = task_rows_for(&view, job->threads),
        .gradients = gb_buffer_data(job->gradients),
        .magnitudes = gb_plugin_host->allocate(copies, sizeof *self.magnitudes),
    };
    if (!self.magnitudes) return GB_OUT_OF_MEMORY(error);
    chunk_fill(self.ones, 1);
    const gb_passes passes = gb_passes_for_gradients(&view, job->objective);
    if (!ranked) passes_run(&view, &passes, job->threads);
    team_for(job->threads, GB_DIVIDE_UP(view.rows, self.task_rows), differentiate_task, &self);

    gb_magnitudes *const totals = gb_buffer_data(job->magnitudes);
    memset(totals, 0, view.outputs * sizeof *totals);
    for (size_t i = 0; i < copies; i++)
        for (int exponent = 0; exponent < 256; exponent++) {
            totals[i % view.outputs].gradient[exponent] += self.magnitudes[i].gradient[exponent];
            totals[i % view.outputs].hessian[exponent] += self.magnitudes[i].hessian[exponent];
        }
    gb_plugin_host->release(self.magnitudes);
    return GB_OK;
}

const gb_objective_slots PER_ISA(objective_slots) = {sizeof(gb_objective_slots), gradients,
                                                     objective_measure};
