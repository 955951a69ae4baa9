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

static void row_by_row(const differentiation *self, chunk rows) {
    const gb_view view = self->view;
    for (size_t row = rows.first; row < rows.first + rows.count; row++)
        gb_row_differentiate(&view, self->objective, row, self->gradients);
}

static void differentiate(const differentiation *self, chunk rows) {
    if (self->objective == GB_OBJECTIVE_EXPECTILE && self->view.outputs > 1) {
        row_by_row(self, rows);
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
    for (size_t piece = 0; piece < GB_DIVIDE_UP(task.count, CHUNK_ROWS); piece++)
        differentiate(self, chunk_of(task, CHUNK_ROWS, piece));
    for (uint32_t output = 0; output < outputs; output++)
        count_exponents(&self->magnitudes[(size_t)worker * outputs + output],
                        gradients_of(self, task, output), task.count);
}

static gb_status gradients(gb_device *device, const gb_gradient_job *job, gb_error *error) {
    (void)device;
    const gb_view view = gb_view_of_gradients(job, gb_buffer_data);
    const size_t copies = (size_t)job->threads * view.outputs;
    differentiation self = {
        .view = view,
        .objective = job->objective,
        .task_rows = task_rows_for(&view, job->threads),
        .gradients = gb_buffer_data(job->gradients),
        .magnitudes = gb_plugin_host->allocate(copies, sizeof *self.magnitudes),
    };
    if (!self.magnitudes) return GB_OUT_OF_MEMORY(error);
    chunk_fill(self.ones, 1);
    const gb_passes passes = gb_passes_for_gradients(&view, job->objective);
    passes_run(&view, &passes, job->threads);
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
