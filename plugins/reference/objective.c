#include "gb_fixed.h"
#include "gb_objective.h"
#include "reference.h"

/* `margins` is room for one row's. */
static void differentiate_row(const gb_gradient_job *job, uint32_t row, double *margins) {
    const double *const intercepts = gb_buffer_data(job->intercepts);
    const float *const sums = gb_buffer_data(job->sums);
    const double label = ((const double *)gb_buffer_data(job->labels))[row];
    const double weight = job->weights ? ((const double *)gb_buffer_data(job->weights))[row] : 1;
    gb_gradient *const gradients = gb_buffer_data(job->gradients);
    gb_magnitudes *const magnitudes = gb_buffer_data(job->magnitudes);

    for (size_t output = 0; output < job->outputs; output++)
        margins[output] = gb_margin(intercepts[output], sums[output * job->rows + row]);
    const bool softmax = job->objective == GB_OBJECTIVE_SOFTMAX;
    if (softmax) gb_link_apply(GB_LINK_SOFTMAX, margins, job->outputs);

    for (uint32_t output = 0; output < job->outputs; output++) {
        const gb_gradient value =
            softmax ? gb_gradient_softmax(margins[output], output, label, weight)
                    : gb_gradient_pointwise(job->objective, margins[output], label, weight);
        gradients[(size_t)output * job->rows + row] = value;
        magnitudes[output].gradient[gb_exponent(value.gradient)]++;
        magnitudes[output].hessian[gb_exponent(value.hessian)]++;
    }
}

static gb_status gradients(gb_device *device, const gb_gradient_job *job, gb_error *error) {
    (void)device;
    double *const margins = gb_plugin_host->allocate(job->outputs, sizeof *margins);
    if (!margins) return GB_OUT_OF_MEMORY(error);
    memset(gb_buffer_data(job->magnitudes), 0, job->outputs * sizeof(gb_magnitudes));
    for (uint32_t row = 0; row < job->rows; row++)
        differentiate_row(job, row, margins);
    gb_plugin_host->release(margins);
    return GB_OK;
}

const gb_objective_slots objective_slots = {sizeof objective_slots, gradients};
