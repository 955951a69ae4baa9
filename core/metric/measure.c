#include "metric/measure.h"

#include "gb_metric.h"
#include "metric/curves.h"

/* `pre` is precision at the top, so it has one even if none is named. */
enum { PRECISION_TOP = 32 };

static gb_loss loss_for(const gb_metric_choice *choice, const gb_problem *problem) {
    const gb_metric metric = choice->info->metric;
    gb_loss loss = problem->loss;
    loss.top = metric == GB_METRIC_PRECISION ? PRECISION_TOP : UINT32_MAX;
    loss.exponential_gain = metric == GB_METRIC_NDCG && problem->exponential_gain;
    loss.irrelevance_fails = choice->irrelevance_fails;
    if (isnan(choice->argument)) return loss;
    if (metric == GB_METRIC_MISTAKES) loss.threshold = choice->argument;
    if (metric == GB_METRIC_TWEEDIE) loss.tweedie_variance_power = choice->argument;
    if (gb_metric_ranks(metric)) loss.top = (uint32_t)choice->argument;
    return loss;
}

static double weight_for(gb_metric metric, const gb_sheet *sheet) {
    if (metric == GB_METRIC_COX || gb_metric_ranks(metric)) return sheet->group_weight;
    return sheet->weight * (gb_metric_is_pointwise(metric) ? sheet->examples.outputs : 1);
}

static gb_status measure_mean(const gb_sheet *sheet, const gb_metric_choice *choice, double *value,
                              gb_error *error) {
    const gb_problem *const problem = sheet->source.targets->problem;
    const gb_loss loss = loss_for(choice, problem);
    const gb_metric_job job = {
        .metric = choice->info->metric, .loss = &loss, .link = problem->measured_link};
    double total;
    GB_TRY(gb_sheet_total(sheet, job, &total, error));
    const double weight = weight_for(job.metric, sheet), mean = weight > 0 ? total / weight : NAN;
    *value = choice->info->method == GB_BY_ROOT_MEAN ? sqrt(mean) : mean;
    return GB_OK;
}

gb_status gb_measure(const gb_sheet *sheet, const gb_metrics *metrics, double *values,
                     gb_error *error) {
    gb_areas areas = {0};
    bool drawn = false;
    for (uint32_t i = 0; i < metrics->count; i++) {
        const gb_metric_choice *const choice = &metrics->items[i];
        if (!gb_metric_is_curve(choice->info)) {
            GB_TRY(measure_mean(sheet, choice, &values[i], error));
            continue;
        }
        if (!drawn) GB_TRY(gb_curves_measure(sheet, &areas, error));
        drawn = true;
        values[i] = choice->info->method == GB_BY_ROC_CURVE ? areas.roc : areas.precision;
    }
    return GB_OK;
}
