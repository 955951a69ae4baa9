#include "train/custom.h"

#include "base/memory.h"
#include "gb_fixed.h"
#include "gb_float_mode.h"
#include "gb_link.h"
#include "gb_pointwise.h"

/* After a failure too, `rows` is to be released. */
static gb_status show(gb_scored_rows *rows, const gb_dataset *dataset, const gb_sheet *sheet,
                      gb_error *error) {
    const gb_targets *const source = sheet->source.targets;
    const size_t count = sheet->examples.rows, targets = sheet->examples.targets;
    *rows = (gb_scored_rows){sizeof *rows,         dataset,
                             sheet->examples.rows, sheet->examples.outputs,
                             (uint32_t)targets,    .weights = sheet->source.weights};
    GB_TRY(gb_sheet_margins(sheet, (double **)&rows->margins, error));
    double *const predictions = gb_duplicate(rows->margins, count * rows->outputs, sizeof(double));
    double *const labels = gb_allocate(count * targets, sizeof *labels);
    rows->predictions = predictions;
    rows->labels = labels;
    if (!predictions || !labels) return GB_OUT_OF_MEMORY(error);

    gb_link_rows(source->problem->link, predictions, count, rows->outputs);
    for (size_t row = 0; row < count; row++)
        for (size_t target = 0; target < targets; target++)
            labels[row * targets + target] = source->labels[target * count + row];
    return GB_OK;
}

static void release(gb_scored_rows *rows) {
    gb_release((void *)rows->margins);
    gb_release((void *)rows->predictions);
    gb_release((void *)rows->labels);
}

/* A callback that fails in silence still leaves a message. */
static void before_callback(const char *what, gb_error *error) {
    snprintf(error->message, sizeof error->message, "the custom %s failed", what);
}

/* A callback may have changed the floating-point mode. */
static gb_status after_callback(gb_status status) {
    (void)gb_float_mode_enter();
    return status;
}

typedef struct derivatives {
    double *gradients, *hessians; /* [row][output] */
    gb_gradient *weighed;         /* [output][row] */
    gb_magnitudes *magnitudes;
} derivatives;

static gb_status weigh(const derivatives *self, const gb_scored_rows *rows, const gb_sheet *sheet,
                       gb_error *error) {
    const gb_loss *const loss = &sheet->source.targets->problem->loss;
    for (size_t row = 0; row < rows->rows; row++) {
        const double weight = rows->weights ? rows->weights[row] : 1;
        for (size_t output = 0; weight > 0 && output < rows->outputs; output++) {
            const size_t cell = row * rows->outputs + output;
            const gb_derivatives own = {self->gradients[cell], self->hessians[cell]};
            if (!isfinite(own.gradient) || !isfinite(own.hessian) || own.hessian < 0)
                return GB_FAIL(error, GB_ERROR_ARGUMENT,
                               "the custom objective gave row %zu (counting from 1) a gradient of "
                               "%g and a hessian of %g; both must be finite, and the hessian not "
                               "negative",
                               row + 1, own.gradient, own.hessian);
            const double label = rows->labels[rows->targets > 1 ? cell : row];
            self->weighed[output * rows->rows + row] =
                gb_gradient_weigh(own, weight * gb_class_weight(loss, label));
        }
    }
    for (size_t cell = 0; cell < (size_t)rows->rows * rows->outputs; cell++) {
        gb_magnitudes *const counts = &self->magnitudes[cell / rows->rows];
        counts->gradient[gb_exponent(self->weighed[cell].gradient)]++;
        counts->hessian[gb_exponent(self->weighed[cell].hessian)]++;
    }
    return GB_OK;
}

static gb_status differentiate(const derivatives *self, const gb_train_options *options,
                               const gb_scored_rows *rows, const gb_sheet *sheet,
                               const gb_gradient_job *job, gb_error *error) {
    if (!self->gradients || !self->hessians || !self->weighed || !self->magnitudes)
        return GB_OUT_OF_MEMORY(error);
    before_callback("objective", error);
    GB_TRY(after_callback(
        options->objective(options->context, rows, self->gradients, self->hessians, error)));
    GB_TRY(weigh(self, rows, sheet, error));

    const gb_site *const site = &sheet->site;
    GB_TRY(site->table->memory->upload(site->device, job->gradients, 0, self->weighed,
                                       (size_t)rows->rows * rows->outputs * sizeof(gb_gradient),
                                       error));
    return site->table->memory->upload(site->device, job->magnitudes, 0, self->magnitudes,
                                       rows->outputs * sizeof(gb_magnitudes), error);
}

gb_status gb_custom_differentiate(const gb_train_options *options, const gb_dataset *dataset,
                                  const gb_sheet *sheet, const gb_gradient_job *job,
                                  gb_error *error) {
    const size_t outputs = sheet->examples.outputs, cells = sheet->examples.rows * outputs;
    const derivatives self = {
        gb_allocate(cells, sizeof(double)), gb_allocate(cells, sizeof(double)),
        gb_allocate(cells, sizeof(gb_gradient)), gb_allocate(outputs, sizeof(gb_magnitudes))};
    gb_scored_rows rows;
    gb_status status = show(&rows, dataset, sheet, error);
    if (status == GB_OK) status = differentiate(&self, options, &rows, sheet, job, error);
    release(&rows);
    gb_release(self.gradients);
    gb_release(self.hessians);
    gb_release(self.weighed);
    gb_release(self.magnitudes);
    return status;
}

gb_status gb_custom_measure(const gb_train_options *options, const gb_dataset *dataset,
                            const gb_sheet *sheet, double *values, gb_error *error) {
    if (options->metric_count == 0) return GB_OK;
    gb_scored_rows rows;
    gb_status status = show(&rows, dataset, sheet, error);
    for (uint32_t i = 0; status == GB_OK && i < options->metric_count; i++) {
        const gb_custom_metric *const metric = &options->metrics[i];
        values[i] = NAN;
        before_callback("metric", error);
        status = after_callback(metric->measure(metric->context, &rows, &values[i], error));
        if (isnan(values[i])) values[i] = NAN; /* One NaN, whatever the processor. */
    }
    release(&rows);
    return status;
}
