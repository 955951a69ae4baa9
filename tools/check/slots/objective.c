/* objective.gradients */
#include "compare.h"
#include "guard.h"
#include "slots/slots.h"

#include <inttypes.h>
#include <math.h>

#define SLOT "objective.gradients"

static const uint32_t row_counts[] = {1, 2, 7, 31, 64, 65, 257, 1000, 4099, 20000, 70001};

typedef struct gradient_inputs {
    uint32_t rows, outputs;
    double *labels, *weights, *intercepts;
    float *sums;
} gradient_inputs;

/* Mostly of size one; otherwise large or small enough to saturate a link or a float32. */
static double draw_size(check_trial *trial) {
    static const double sizes[] = {0, 1e-42, 1e-9, 20, 40, 100, 800, 1e9, 1e37};
    return trial->timed || !check_one_in(trial, 8) ? 3 : CHECK_PICK(trial, sizes);
}

static double draw_number(check_trial *trial) {
    const double size = draw_size(trial);
    return check_uniform(trial, -size, size);
}

static double draw_label(check_trial *trial, uint32_t outputs) {
    switch (trial->check->objective) {
    case GB_OBJECTIVE_LOGISTIC:
        return check_one_in(trial, 8) ? check_uniform(trial, 0, 1) : check_below(trial, 2);
    case GB_OBJECTIVE_SOFTMAX: return check_below(trial, outputs);
    default: return draw_number(trial);
    }
}

static gradient_inputs draw_inputs(check_trial *trial) {
    static const uint32_t class_counts[] = {2, 3, 4, 7, 26, 70};
    gradient_inputs inputs = {.rows = row_counts[trial->index % GB_COUNT_OF(row_counts)]};
    inputs.outputs = 1;
    if (trial->check->objective == GB_OBJECTIVE_SOFTMAX)
        inputs.outputs = inputs.rows > 5000 || trial->timed ? 5 : CHECK_PICK(trial, class_counts);
    if (trial->timed) inputs.rows = 1000000 / inputs.outputs;
    const size_t cells = (size_t)inputs.rows * inputs.outputs;
    inputs.labels = check_allocate_fenced(trial, inputs.rows, sizeof(double));
    inputs.intercepts = check_allocate_fenced(trial, inputs.outputs, sizeof(double));
    inputs.sums = check_allocate(trial, cells, sizeof(float));
    if (trial->index % 2)
        inputs.weights = check_allocate_fenced(trial, inputs.rows, sizeof(double));

    for (uint32_t row = 0; row < inputs.rows; row++) {
        inputs.labels[row] = draw_label(trial, inputs.outputs);
        if (inputs.weights) inputs.weights[row] = fabs(draw_number(trial));
    }
    for (uint32_t output = 0; output < inputs.outputs; output++)
        inputs.intercepts[output] = check_uniform(trial, -2, 2);
    for (size_t cell = 0; cell < cells; cell++)
        inputs.sums[cell] = (float)draw_number(trial);
    check_describe(trial, "%" PRIu32 " rows, %" PRIu32 " outputs%s", inputs.rows, inputs.outputs,
                   inputs.weights ? ", weighted" : "");
    return inputs;
}

static gb_status compute(check_side *side, const gradient_inputs *inputs, const void **derivatives,
                         const void **counts) {
    const size_t rows = inputs->rows, outputs = inputs->outputs;
    check_buffer labels, weights = {0}, intercepts, sums, gradients, magnitudes;
    GB_TRY(check_buffer_mirror(side, inputs->labels, rows * sizeof(double), &labels));
    if (inputs->weights)
        GB_TRY(check_buffer_mirror(side, inputs->weights, rows * sizeof(double), &weights));
    GB_TRY(check_buffer_mirror(side, inputs->intercepts, outputs * sizeof(double), &intercepts));
    GB_TRY(check_buffer_create(side, inputs->sums, outputs * rows * sizeof(float), &sums));
    GB_TRY(check_buffer_create(side, NULL, outputs * rows * sizeof(gb_gradient), &gradients));
    GB_TRY(check_buffer_create(side, NULL, outputs * sizeof(gb_magnitudes), &magnitudes));

    const gb_gradient_job job = {.size = sizeof job,
                                 .threads = side->threads,
                                 .objective = side->trial->check->objective,
                                 .rows = inputs->rows,
                                 .outputs = inputs->outputs,
                                 .labels = labels.handle,
                                 .weights = weights.handle,
                                 .intercepts = intercepts.handle,
                                 .sums = sums.handle,
                                 .gradients = gradients.handle,
                                 .magnitudes = magnitudes.handle};
    GB_TRY(CHECK_SLOT(side, objective, gradients, side->device, &job));
    GB_TRY(check_buffer_read(side, SLOT, &gradients, derivatives));
    return check_buffer_read(side, SLOT, &magnitudes, counts);
}

static gb_status run(check_trial *trial) {
    const gradient_inputs inputs = draw_inputs(trial);
    const void *derivatives[CHECK_SIDES], *counts[CHECK_SIDES];
    for (int side = 0; side < CHECK_SIDES; side++)
        GB_TRY(compute(&trial->sides[side], &inputs, &derivatives[side], &counts[side]));

    const check_array pairs = {SLOT, "the derivative", CHECK_F32,
                               (size_t)inputs.outputs * inputs.rows, 2};
    GB_TRY(check_equal(trial, &pairs, derivatives[CHECK_REFERENCE], derivatives[CHECK_SUBJECT]));
    const check_array exponents = {SLOT, "the count of magnitudes", CHECK_I64,
                                   2 * (size_t)inputs.outputs, 256};
    return check_equal(trial, &exponents, counts[CHECK_REFERENCE], counts[CHECK_SUBJECT]);
}

enum { QUICK = 8, FULL = 2 * GB_COUNT_OF(row_counts) };

const check_definition check_objective[] = {
    {SLOT ".squared", run, QUICK, FULL, .timed = SLOT, .objective = GB_OBJECTIVE_SQUARED_ERROR},
    {SLOT ".logistic", run, QUICK, FULL, .timed = SLOT, .objective = GB_OBJECTIVE_LOGISTIC},
    {SLOT ".softmax", run, QUICK, FULL, .timed = SLOT, .objective = GB_OBJECTIVE_SOFTMAX},
    {0},
};
