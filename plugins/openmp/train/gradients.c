/* The objective group: vector loops over the shared formulas, a chunk of rows at a time. */
#include "gb_fixed.h"
#include "gb_host_memory.h"
#include "gb_objective.h"
#include "isa.h"
#include "team.h"

enum { CHUNK_ROWS = 1024, LARGEST_TASK = 16 * CHUNK_ROWS, COUNTERS = 4 };

typedef struct differentiation {
    const gb_gradient_job *job;
    uint32_t task_rows;
    gb_magnitudes *magnitudes; /* [worker][output] */
    double ones[CHUNK_ROWS];   /* The weights, where there are none. */
} differentiation;

/* The same rows of every array; those with a part for each output point to the first's. */
typedef struct chunk {
    size_t count;
    const double *labels, *weights;
    const float *sums;
    gb_gradient *gradients;
} chunk;

/* `objective` is a constant. */
GB_INLINE void pointwise(gb_objective objective, const gb_gradient_job *job, chunk rows) {
    const double *const intercepts = gb_buffer_data(job->intercepts);
    for (size_t output = 0; output < job->outputs; output++) {
        const float *const sums = rows.sums + output * job->rows;
        gb_gradient *const gradients = rows.gradients + output * job->rows;
        const double intercept = intercepts[output];
#pragma GCC ivdep
        for (size_t i = 0; i < rows.count; i++)
            gradients[i] = gb_gradient_pointwise(objective, gb_margin(intercept, sums[i]),
                                                 rows.labels[i], rows.weights[i]);
    }
}

/* Each term waits for the total in the place of its derivatives, which is just as large. */
static void softmax(const gb_gradient_job *job, chunk rows) {
    const double *const intercepts = gb_buffer_data(job->intercepts);
    double largest[CHUNK_ROWS], totals[CHUNK_ROWS], terms[CHUNK_ROWS];
    for (size_t i = 0; i < rows.count; i++) {
        largest[i] = -INFINITY;
        totals[i] = 0;
    }
    for (size_t output = 0; output < job->outputs; output++) {
        const float *const sums = rows.sums + output * job->rows;
        for (size_t i = 0; i < rows.count; i++)
            largest[i] = GB_MAX(gb_margin(intercepts[output], sums[i]), largest[i]);
    }
    for (size_t output = 0; output < job->outputs; output++) {
        const float *const sums = rows.sums + output * job->rows;
        for (size_t i = 0; i < rows.count; i++)
            totals[i] += terms[i] =
                gb_softmax_term(gb_margin(intercepts[output], sums[i]), largest[i]);
        memcpy(rows.gradients + output * job->rows, terms, rows.count * sizeof *terms);
    }
    for (uint32_t output = 0; output < job->outputs; output++) {
        gb_gradient *const gradients = rows.gradients + (size_t)output * job->rows;
        memcpy(terms, gradients, rows.count * sizeof *terms);
#pragma GCC ivdep
        for (size_t i = 0; i < rows.count; i++)
            gradients[i] =
                gb_gradient_softmax(terms[i] / totals[i], output, rows.labels[i], rows.weights[i]);
    }
}

static void differentiate(const differentiation *self, size_t first, size_t count) {
    const gb_gradient_job *const job = self->job;
    const chunk rows = {
        .count = count,
        .labels = (const double *)gb_buffer_data(job->labels) + first,
        .weights = job->weights ? (const double *)gb_buffer_data(job->weights) + first : self->ones,
        .sums = (const float *)gb_buffer_data(job->sums) + first,
        .gradients = (gb_gradient *)gb_buffer_data(job->gradients) + first,
    };
    switch (job->objective) {
    case GB_OBJECTIVE_SQUARED_ERROR: pointwise(GB_OBJECTIVE_SQUARED_ERROR, job, rows); break;
    case GB_OBJECTIVE_LOGISTIC: pointwise(GB_OBJECTIVE_LOGISTIC, job, rows); break;
    case GB_OBJECTIVE_SOFTMAX: softmax(job, rows); break;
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
    const gb_gradient_job *const job = self->job;
    const size_t first = (size_t)index * self->task_rows;
    const size_t count = GB_MIN(self->task_rows, job->rows - first);
    for (size_t done = 0; done < count; done += CHUNK_ROWS)
        differentiate(self, first + done, GB_MIN(count - done, CHUNK_ROWS));

    const gb_gradient *const gradients = gb_buffer_data(job->gradients);
    for (size_t output = 0; output < job->outputs; output++)
        count_exponents(&self->magnitudes[(size_t)worker * job->outputs + output],
                        gradients + output * job->rows + first, count);
}

static gb_status gradients(gb_device *device, const gb_gradient_job *job, gb_error *error) {
    (void)device;
    const size_t copies = (size_t)job->threads * job->outputs;
    const uint32_t share = GB_DIVIDE_UP(job->rows, (uint32_t)job->threads);
    differentiation self = {
        .job = job,
        .task_rows = GB_MIN(GB_ROUND_UP(share, CHUNK_ROWS), LARGEST_TASK),
        .magnitudes = gb_plugin_host->allocate(copies, sizeof *self.magnitudes),
    };
    if (!self.magnitudes) return GB_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < CHUNK_ROWS; i++)
        self.ones[i] = 1;
    team_for(job->threads, GB_DIVIDE_UP(job->rows, self.task_rows), differentiate_task, &self);

    gb_magnitudes *const totals = gb_buffer_data(job->magnitudes);
    memset(totals, 0, job->outputs * sizeof *totals);
    for (size_t i = 0; i < copies; i++)
        for (int exponent = 0; exponent < 256; exponent++) {
            totals[i % job->outputs].gradient[exponent] += self.magnitudes[i].gradient[exponent];
            totals[i % job->outputs].hessian[exponent] += self.magnitudes[i].hessian[exponent];
        }
    gb_plugin_host->release(self.magnitudes);
    return GB_OK;
}

const gb_objective_slots PER_ISA(objective_slots) = {sizeof(gb_objective_slots), gradients};
