#include "train/custom.h"

#include "base/memory.h"
#include "gb_backends.h"
#include "gb_fixed.h"
#include "gb_float_mode.h"
#include "gb_link.h"
#include "gb_pointwise.h"

#include <stdatomic.h>

enum { FEWEST_PART_ROWS = 4096 };

/* The rows are cut into a part for each thread. */
static int32_t part_count(const gb_sheet *sheet) {
    const int64_t most = GB_DIVIDE_UP((int64_t)sheet->examples.rows, FEWEST_PART_ROWS);
    return (int32_t)GB_MIN(sheet->site.threads, most);
}

static size_t part_start(const gb_sheet *sheet, int64_t part) {
    return (size_t)sheet->examples.rows * part / part_count(sheet);
}

/* Makes `*array`, unless it is there. */
static bool provide(void *array, size_t count, size_t item_size) {
    void *items;
    memcpy(&items, array, sizeof items);
    if (!items) items = gb_allocate(count, item_size);
    memcpy(array, &items, sizeof items);
    return items;
}

/* One call of a callback. */
typedef struct call {
    const gb_custom *custom;
    const gb_sheet *sheet;
    gb_scored_rows rows;
    _Atomic bool spoilt; /* Some row's derivatives cannot be used. */
} call;

static void predict_part(void *context, int64_t part, int32_t worker) {
    (void)worker;
    const call *const self = context;
    const size_t first = part_start(self->sheet, part), end = part_start(self->sheet, part + 1);
    const size_t outputs = self->rows.outputs;
    double *const predictions = self->custom->predictions + first * outputs;
    memcpy(predictions, self->rows.margins + first * outputs,
           (end - first) * outputs * sizeof(double));
    gb_link_rows(self->sheet->source.targets->problem->link, predictions, end - first,
                 self->rows.outputs);
}

static bool turn_labels(gb_custom *custom, const gb_sheet *sheet) {
    const size_t rows = sheet->examples.rows, targets = sheet->examples.targets;
    if (targets == 1 || custom->labels) return true;
    custom->labels = gb_allocate(rows * targets, sizeof *custom->labels);
    for (size_t row = 0; custom->labels && row < rows; row++)
        for (size_t target = 0; target < targets; target++)
            custom->labels[row * targets + target] =
                sheet->source.targets->labels[target * rows + row];
    return custom->labels;
}

static gb_status show(call *self, gb_custom *custom, const gb_dataset *dataset,
                      const gb_sheet *sheet, gb_error *error) {
    const gb_examples *const examples = &sheet->examples;
    const bool linked = sheet->source.targets->problem->link != GB_LINK_IDENTITY;
    const size_t cells = (size_t)examples->rows * examples->outputs;
    GB_TRY(gb_sheet_margins(sheet, &custom->margins, error));
    if (!turn_labels(custom, sheet) ||
        (linked && !provide(&custom->predictions, cells, sizeof(double))))
        return GB_OUT_OF_MEMORY(error);
    self->custom = custom;
    self->sheet = sheet;
    self->rows = (gb_scored_rows){
        .size = sizeof self->rows,
        .dataset = dataset,
        .rows = examples->rows,
        .outputs = examples->outputs,
        .targets = examples->targets,
        .margins = custom->margins.values,
        .predictions = linked ? custom->predictions : custom->margins.values,
        .labels = custom->labels ? custom->labels : sheet->source.targets->labels,
        .weights = sheet->source.weights,
        .threads = sheet->site.threads,
    };
    if (linked) gb_parallel_for(part_count(sheet), part_count(sheet), predict_part, self);
    return GB_OK;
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

static bool counts(const gb_scored_rows *rows, size_t row) {
    return !rows->weights || rows->weights[row] > 0;
}

static bool is_sound(gb_derivatives own) {
    return isfinite(own.gradient) && isfinite(own.hessian) && own.hessian >= 0;
}

static void weigh_part(void *context, int64_t part, int32_t worker) {
    (void)worker;
    call *const self = context;
    const gb_custom custom = *self->custom;
    const gb_scored_rows rows = self->rows;
    const gb_loss loss = self->sheet->source.targets->problem->loss;
    gb_magnitudes *const magnitudes = custom.magnitudes + part * rows.outputs;
    memset(magnitudes, 0, rows.outputs * sizeof *magnitudes);
    const size_t end = part_start(self->sheet, part + 1);
    for (size_t row = part_start(self->sheet, part); row < end; row++) {
        const double weight = rows.weights ? rows.weights[row] : 1;
        for (size_t output = 0; output < rows.outputs; output++) {
            const size_t cell = row * rows.outputs + output;
            const gb_derivatives own = {custom.gradients[cell], custom.hessians[cell]};
            const double label = rows.labels[rows.targets > 1 ? cell : row];
            gb_gradient weighed = {0, 0};
            if (counts(&rows, row) && !is_sound(own))
                self->spoilt = true;
            else if (counts(&rows, row))
                weighed = gb_gradient_weigh(own, weight * gb_class_weight(&loss, label));
            custom.weighed[output * rows.rows + row] = weighed;
            magnitudes[output].gradient[gb_exponent(weighed.gradient)]++;
            magnitudes[output].hessian[gb_exponent(weighed.hessian)]++;
        }
    }
}

static gb_status blame(const call *self, gb_error *error) {
    const gb_custom *const custom = self->custom;
    size_t cell = 0;
    while (!counts(&self->rows, cell / self->rows.outputs) ||
           is_sound((gb_derivatives){custom->gradients[cell], custom->hessians[cell]}))
        cell++;
    return GB_FAIL(error, GB_ERROR_ARGUMENT,
                   "the custom objective gave row %zu (counting from 1) a gradient of %g and a "
                   "hessian of %g; both must be finite, and the hessian not negative",
                   cell / self->rows.outputs + 1, custom->gradients[cell], custom->hessians[cell]);
}

static void add_magnitudes(gb_magnitudes *total, const gb_magnitudes *counts) {
    for (size_t exponent = 0; exponent < GB_COUNT_OF(total->gradient); exponent++) {
        total->gradient[exponent] += counts->gradient[exponent];
        total->hessian[exponent] += counts->hessian[exponent];
    }
}

static gb_status weigh(call *self, gb_error *error) {
    const int32_t parts = part_count(self->sheet);
    const size_t outputs = self->rows.outputs;
    gb_magnitudes *const magnitudes = self->custom->magnitudes;
    gb_parallel_for(parts, parts, weigh_part, self);
    for (size_t i = outputs; i < parts * outputs; i++)
        add_magnitudes(&magnitudes[i % outputs], &magnitudes[i]);
    return self->spoilt ? blame(self, error) : GB_OK;
}

gb_status gb_custom_differentiate(gb_custom *custom, const gb_train_options *options,
                                  const gb_dataset *dataset, const gb_sheet *sheet,
                                  const gb_gradient_job *job, gb_error *error) {
    const size_t outputs = sheet->examples.outputs, cells = sheet->examples.rows * outputs;
    if (!provide(&custom->gradients, cells, sizeof(double)) ||
        !provide(&custom->hessians, cells, sizeof(double)) ||
        !provide(&custom->weighed, cells, sizeof(gb_gradient)) ||
        !provide(&custom->magnitudes, GB_MAX(part_count(sheet), 1) * outputs,
                 sizeof(gb_magnitudes)))
        return GB_OUT_OF_MEMORY(error);
    call self = {0};
    GB_TRY(show(&self, custom, dataset, sheet, error));
    before_callback("objective", error);
    GB_TRY(after_callback(options->objective(options->context, &self.rows, custom->gradients,
                                             custom->hessians, error)));
    GB_TRY(weigh(&self, error));

    const gb_site *const site = &sheet->site;
    GB_TRY(gb_site_upload(site, job->gradients, 0, custom->weighed, cells * sizeof(gb_gradient),
                          error));
    return gb_site_upload(site, job->magnitudes, 0, custom->magnitudes,
                          outputs * sizeof(gb_magnitudes), error);
}

gb_status gb_custom_measure(gb_custom *custom, const gb_train_options *options,
                            const gb_dataset *dataset, const gb_sheet *sheet, double *values,
                            gb_error *error) {
    if (options->metric_count == 0) return GB_OK;
    call self = {0};
    GB_TRY(show(&self, custom, dataset, sheet, error));
    for (uint32_t i = 0; i < options->metric_count; i++) {
        const gb_custom_metric *const metric = &options->metrics[i];
        values[i] = NAN;
        before_callback("metric", error);
        GB_TRY(after_callback(metric->measure(metric->context, &self.rows, &values[i], error)));
        if (isnan(values[i])) values[i] = NAN; /* One NaN, whatever the processor. */
    }
    return GB_OK;
}

void gb_custom_clear(gb_custom *custom) {
    gb_margins_clear(&custom->margins);
    void *const arrays[] = {custom->predictions, custom->labels,  custom->gradients,
                            custom->hessians,    custom->weighed, custom->magnitudes};
    for (size_t i = 0; i < GB_COUNT_OF(arrays); i++)
        gb_release(arrays[i]);
    *custom = (gb_custom){0};
}
