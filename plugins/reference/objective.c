#include "gb_fixed.h"
#include "gb_metric.h"
#include "gb_objective.h"
#include "reference.h"

static void run_passes(const gb_view *view, gb_passes passes) {
    for (uint32_t pass = 0; pass < passes.count; pass++)
        for (uint32_t item = 0; item < passes.list[pass].items; item++)
            gb_pass_run(view, passes.list[pass], item);
}

static gb_status gradients(gb_device *device, const gb_gradient_job *job, gb_error *error) {
    (void)device, (void)error;
    const gb_view view = gb_view_of_gradients(job, buffer_address);
    gb_gradient *const values = gb_buffer_data(job->gradients);
    run_passes(&view, gb_passes_for_gradients(&view, job->objective));
    for (uint32_t row = 0; row < view.rows; row++)
        gb_row_differentiate(&view, job->objective, row, values);

    gb_magnitudes *const magnitudes = gb_buffer_data(job->magnitudes);
    memset(magnitudes, 0, view.outputs * sizeof *magnitudes);
    for (size_t cell = 0; cell < (size_t)view.outputs * view.rows; cell++) {
        magnitudes[cell / view.rows].gradient[gb_exponent(values[cell].gradient)]++;
        magnitudes[cell / view.rows].hessian[gb_exponent(values[cell].hessian)]++;
    }
    return GB_OK;
}

static gb_status measure(gb_device *device, const gb_metric_job *job, gb_error *error) {
    (void)device, (void)error;
    const gb_view view = gb_view_of_metric(job, buffer_address);
    run_passes(&view, gb_passes_for_metric(&view, job->metric));
    gb_exact_sum *const total = gb_buffer_data(job->total);
    memset(total, 0, sizeof *total);
    for (uint32_t row = 0; row < view.rows; row++)
        gb_exact_add(total, gb_metric_term(&view, job->metric, row));
    return GB_OK;
}

const gb_objective_slots objective_slots = {sizeof objective_slots, gradients, measure};
