#include "train/custom.h"

#include "base/memory.h"
#include "gb_backends.h"
#include "gb_fixed.h"
#include "gb_float_mode.h"
#include "gb_link.h"
#include "gb_pointwise.h"

enum { FEWEST_PART_ROWS = 4096 };

/* The rows are cut into a part for each thread. */
static int32_t part_count(const gb_sheet *sheet) {
    const int64_t most = GB_DIVIDE_UP((int64_t)sheet->examples.rows, FEWEST_PART_ROWS);
    return (int32_t)GB_MIN(sheet->site.threads, most);
}

static size_t part_start(const gb_sheet *sheet, int64_t part) {
    return (size_t)sheet->examples.rows * part / part_count(sheet);
}

typedef struct showing {
    const gb_sheet *sheet;
    const double *margins;
    double *predictions, *labels;
} showing;

static void show_part(void *context, int64_t part, int32_t worker) {
    (void)worker;
    const showing *const self = context;
    const gb_examples *const examples = &self->sheet->examples;
    const gb_targets *const source = self->sheet->source.targets;
    const size_t first = part_start(self->sheet, part), end = part_start(self->sheet, part + 1);
    const size_t outputs = examples->outputs, targets = examples->targets;
    double *const predictions = self->predictions + first * outputs;
    memcpy(predictions, self->margins + first * outputs, (end - first) * outputs * sizeof(double));
    gb_link_rows(source->problem->link, predictions, end - first, examples->outputs);
    for (size_t row = first; row < end; row++)
        for (size_t target = 0; target < targets; target++)
            self->labels[row * targets + target] = source->labels[target * examples->rows + row];
}

/* After a failure too, `rows` is to be released. */
static gb_status show(gb_scored_rows *rows, const gb_dataset *dataset, const gb_sheet *sheet,
                      gb_error *error) {
    const size_t count = sheet->examples.rows, targets = sheet->examples.targets;
    *rows = (gb_scored_rows){sizeof *rows,         dataset,
                             sheet->examples.rows, sheet->examples.outputs,
                             (uint32_t)targets,    .weights = sheet->source.weights};
    GB_TRY(gb_sheet_margins(sheet, (double **)&rows->margins, error));
    showing shown = {sheet, rows->margins, gb_allocate(count * rows->outputs, sizeof(double)),
                     gb_allocate(count * targets, sizeof(double))};
    rows->predictions = shown.predictions;
    rows->labels = shown.labels;
    if (!shown.predictions || !shown.labels) return GB_OUT_OF_MEMORY(error);
    gb_parallel_for(part_count(sheet), part_count(sheet), show_part, &shown);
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
    const gb_sheet *sheet;
    gb_scored_rows rows;
    double *gradients, *hessians; /* [row][output] */
    gb_gradient *weighed;         /* [output][row] */
    gb_magnitudes *magnitudes;    /* [part][output]. The first part's become the totals. */
    size_t *bad_cells;            /* One more than each part's first, or zero. */
} derivatives;

static void weigh_part(void *context, int64_t part, int32_t worker) {
    (void)worker;
    const derivatives *const self = context;
    const gb_scored_rows rows = self->rows;
    const gb_loss *const loss = &self->sheet->source.targets->problem->loss;
    const size_t end = part_start(self->sheet, part + 1);
    for (size_t row = part_start(self->sheet, part); row < end; row++) {
        const double weight = rows.weights ? rows.weights[row] : 1;
        for (size_t output = 0; output < rows.outputs; output++) {
            const size_t cell = row * rows.outputs + output;
            const gb_derivatives own = {self->gradients[cell], self->hessians[cell]};
            gb_gradient *const weighed = &self->weighed[output * rows.rows + row];
            if (weight > 0) {
                if (!isfinite(own.gradient) || !isfinite(own.hessian) || own.hessian < 0) {
                    self->bad_cells[part] = cell + 1;
                    return;
                }
                const double label = rows.labels[rows.targets > 1 ? cell : row];
                *weighed = gb_gradient_weigh(own, weight * gb_class_weight(loss, label));
            }
            gb_magnitudes *const counts = &self->magnitudes[part * rows.outputs + output];
            counts->gradient[gb_exponent(weighed->gradient)]++;
            counts->hessian[gb_exponent(weighed->hessian)]++;
        }
    }
}

static void add_magnitudes(gb_magnitudes *total, const gb_magnitudes *counts) {
    for (size_t exponent = 0; exponent < GB_COUNT_OF(total->gradient); exponent++) {
        total->gradient[exponent] += counts->gradient[exponent];
        total->hessian[exponent] += counts->hessian[exponent];
    }
}

static gb_status weigh(derivatives *self, gb_error *error) {
    const int32_t parts = part_count(self->sheet);
    const size_t outputs = self->rows.outputs;
    gb_parallel_for(parts, parts, weigh_part, self);
    for (int32_t part = 0; part < parts; part++) {
        if (self->bad_cells[part] == 0) continue;
        const size_t cell = self->bad_cells[part] - 1;
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "the custom objective gave row %zu (counting from 1) a gradient of %g and a "
                       "hessian of %g; both must be finite, and the hessian not negative",
                       cell / outputs + 1, self->gradients[cell], self->hessians[cell]);
    }
    for (size_t i = outputs; i < parts * outputs; i++)
        add_magnitudes(&self->magnitudes[i % outputs], &self->magnitudes[i]);
    return GB_OK;
}

static gb_status differentiate(derivatives *self, const gb_train_options *options,
                               const gb_gradient_job *job, gb_error *error) {
    if (!self->gradients || !self->hessians || !self->weighed || !self->magnitudes ||
        !self->bad_cells)
        return GB_OUT_OF_MEMORY(error);
    const gb_scored_rows *const rows = &self->rows;
    before_callback("objective", error);
    GB_TRY(after_callback(
        options->objective(options->context, rows, self->gradients, self->hessians, error)));
    GB_TRY(weigh(self, error));

    const gb_site *const site = &self->sheet->site;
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
    const size_t parts = (size_t)part_count(sheet);
    derivatives self = {
        .sheet = sheet,
        .gradients = gb_allocate(cells, sizeof(double)),
        .hessians = gb_allocate(cells, sizeof(double)),
        .weighed = gb_allocate(cells, sizeof(gb_gradient)),
        .magnitudes = gb_allocate(parts * outputs, sizeof(gb_magnitudes)),
        .bad_cells = gb_allocate(parts, sizeof(size_t)),
    };
    gb_status status = show(&self.rows, dataset, sheet, error);
    if (status == GB_OK) status = differentiate(&self, options, job, error);
    release(&self.rows);
    gb_release(self.gradients);
    gb_release(self.hessians);
    gb_release(self.weighed);
    gb_release(self.magnitudes);
    gb_release(self.bad_cells);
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
