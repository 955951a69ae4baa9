#include "metric/metrics.h"

#include "gb_metric.h"
#include "params/words.h"
#include "problem/settings.h"

static const gb_metric_info table[] = {
    {"rmse", "l2_root root_mean_squared_error", GB_METRIC_SQUARED_ERROR, .method = GB_BY_ROOT_MEAN},
    {"mse", "l2 mean_squared_error", GB_METRIC_SQUARED_ERROR},
    {"rmsle", "", GB_METRIC_SQUARED_LOG_ERROR, GB_RANGE_ABOVE_MINUS_ONE, GB_BY_ROOT_MEAN},
    {"mae", "l1 mean_absolute_error", GB_METRIC_ABSOLUTE_ERROR},
    {"mape", "mean_absolute_percentage_error", GB_METRIC_RELATIVE_ERROR},
    {"mphe", "huber", GB_METRIC_PSEUDO_HUBER},
    {"quantile", "", GB_METRIC_QUANTILE},
    {"expectile", "", GB_METRIC_EXPECTILE},
    {"logloss", "binary_logloss cross_entropy xentropy", GB_METRIC_LOG_LOSS, GB_RANGE_FRACTIONS},
    {"error", "binary_error", GB_METRIC_MISTAKES, GB_RANGE_FRACTIONS},
    {"mlogloss", "multi_logloss", GB_METRIC_CLASS_LOG_LOSS},
    {"merror", "multi_error", GB_METRIC_CLASS_MISTAKES},
    {"auc", "", .range = GB_RANGE_FRACTIONS, .method = GB_BY_ROC_CURVE, .maximise = true},
    {"aucpr", "", .range = GB_RANGE_FRACTIONS, .method = GB_BY_PRECISION_CURVE, .maximise = true},
    {"poisson-nloglik", "poisson", GB_METRIC_POISSON, GB_RANGE_NOT_NEGATIVE},
    {"gamma-nloglik", "gamma", GB_METRIC_GAMMA, GB_RANGE_POSITIVE},
    {"gamma-deviance", "", GB_METRIC_GAMMA_DEVIANCE, GB_RANGE_POSITIVE},
    {"tweedie-nloglik", "tweedie", GB_METRIC_TWEEDIE, GB_RANGE_NOT_NEGATIVE},
    {"cox-nloglik", "", GB_METRIC_COX},
    {"aft-nloglik", "", GB_METRIC_AFT},
    {"interval-regression-accuracy", "", GB_METRIC_WITHIN_BOUNDS, .maximise = true},
    {"ndcg", "", GB_METRIC_NDCG, GB_RANGE_GRADES, .maximise = true},
    {"map", "mean_average_precision", GB_METRIC_MAP, GB_RANGE_NOT_NEGATIVE, .maximise = true},
    {"pre", "", GB_METRIC_PRECISION, GB_RANGE_NOT_NEGATIVE, .maximise = true},
};

/* ---- Reading names -------------------------------------------------------------------------- */

static const gb_metric_info *find(const char *name) {
    for (const gb_metric_info *info = table; info < table + GB_COUNT_OF(table); info++)
        if (gb_words_find(info->name, name) || gb_words_find(info->aliases, name)) return info;
    return NULL;
}

static bool takes_argument(gb_metric metric, double argument) {
    if (metric == GB_METRIC_MISTAKES) return isfinite(argument);
    if (metric == GB_METRIC_TWEEDIE) return argument >= 1 && argument < 2;
    return gb_metric_ranks(metric) && argument >= 1 && argument <= GB_MOST_ROWS &&
           argument == trunc(argument);
}

/* The longest name and the longest number fit together. */
static void name_choice(gb_metric_choice *choice) {
    char number[GB_LONGEST_ITEM] = "";
    if (!isnan(choice->argument)) gb_text_of_number(choice->argument, number);
    snprintf(choice->name, sizeof choice->name, "%s%s%.25s%s", choice->info->name,
             *number ? "@" : "", number, choice->irrelevance_fails ? "-" : "");
}

/* NAME[@ARGUMENT][-], which is cut up in the reading. */
static bool parse_choice(gb_metric_choice *choice, char *item) {
    const size_t length = strlen(item);
    *choice = (gb_metric_choice){.argument = NAN};
    choice->irrelevance_fails = length > 0 && item[length - 1] == '-';
    item[length - choice->irrelevance_fails] = '\0';
    char *const at = strchr(item, '@');
    if (at) *at = '\0';

    choice->info = find(item);
    if (!choice->info) return false;
    const gb_metric metric = choice->info->metric;
    if (choice->irrelevance_fails && metric != GB_METRIC_NDCG && metric != GB_METRIC_MAP)
        return false;
    if (at && !gb_text_to_number(at + 1, &choice->argument)) return false;
    if (at && !takes_argument(metric, choice->argument)) return false;
    name_choice(choice);
    return true;
}

static bool is_listed(const gb_metrics *metrics, const char *name) {
    for (uint32_t i = 0; i < metrics->count; i++)
        if (strcmp(metrics->items[i].name, name) == 0) return true;
    return false;
}

bool gb_metrics_parse(gb_metrics *metrics, const char *text) {
    *metrics = (gb_metrics){.automatic = strcmp(text, "auto") == 0};
    if (metrics->automatic || gb_words_find("none None", text)) return true;
    for (char item[GB_LONGEST_ITEM]; gb_text_next_item(&text, item);) {
        gb_metric_choice choice;
        if (!parse_choice(&choice, item)) return false;
        if (is_listed(metrics, choice.name)) continue;
        if (metrics->count == GB_MOST_METRICS) return false;
        metrics->items[metrics->count++] = choice;
    }
    return true;
}

/* ---- Fitting them to a problem -------------------------------------------------------------- */

static gb_metric_choice usual_choice(const gb_problem *problem) {
    gb_metric_choice choice = {.info = find(problem->objective->metric), .argument = NAN};
    if (choice.info->metric == GB_METRIC_TWEEDIE)
        choice.argument = problem->loss.tweedie_variance_power;
    if (gb_metric_ranks(choice.info->metric) && problem->loss.drawn_pairs == 0)
        choice.argument = problem->loss.top;
    name_choice(&choice);
    return choice;
}

/* Whether the metric can make sense of the problem's outputs and labels. */
static bool suits(const gb_metric_info *info, const gb_problem *problem) {
    const gb_objective objective = problem->objective->loss;
    if (objective == GB_OBJECTIVE_COX) return info->metric == GB_METRIC_COX;
    if (gb_metric_is_curve(info)) return true;
    switch (info->metric) {
    case GB_METRIC_CLASS_LOG_LOSS:
    case GB_METRIC_CLASS_MISTAKES: return objective == GB_OBJECTIVE_SOFTMAX;
    case GB_METRIC_AFT:
    case GB_METRIC_WITHIN_BOUNDS: return objective == GB_OBJECTIVE_AFT;
    case GB_METRIC_COX: return false;
    default:
        return gb_metric_ranks(info->metric) ? problem->outputs == 1
                                             : objective != GB_OBJECTIVE_SOFTMAX;
    }
}

static gb_status check_choice(const gb_metric_choice *choice, const gb_problem *problem,
                              const gb_params *params, gb_error *error) {
    const gb_metric metric = choice->info->metric;
    if (!suits(choice->info, problem))
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "eval_metric %s cannot measure a model of %s",
                       choice->name, problem->objective->name);
    if ((metric == GB_METRIC_QUANTILE && params->quantile_alpha.count == 0) ||
        (metric == GB_METRIC_EXPECTILE && params->expectile_alpha.count == 0))
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "eval_metric %s needs %s_alpha", choice->name,
                       choice->name);
    return GB_OK;
}

void gb_metrics_usual(gb_metrics *metrics, const gb_problem *problem) {
    *metrics = (gb_metrics){true, 1, {usual_choice(problem)}};
}

gb_status gb_metrics_choose(gb_metrics *metrics, const gb_problem *problem, const gb_params *params,
                            gb_error *error) {
    (void)gb_metrics_parse(metrics, params->eval_metric); /* gb_params_set has checked it. */
    if (metrics->automatic) gb_metrics_usual(metrics, problem);
    for (uint32_t i = 0; i < metrics->count; i++)
        GB_TRY(check_choice(&metrics->items[i], problem, params, error));
    return gb_settings_check(params, problem->objective, gb_metrics_mask(metrics), error);
}

gb_status gb_metrics_admit(const gb_metrics *metrics, gb_targets *targets, gb_error *error) {
    const gb_objective objective = targets->problem->objective->loss;
    for (uint32_t i = 0; i < metrics->count; i++) {
        const gb_metric_choice *const choice = &metrics->items[i];
        const bool curve = gb_metric_is_curve(choice->info);
        if (curve ? gb_objective_ranks(objective) : gb_metric_ranks(choice->info->metric))
            GB_TRY(gb_targets_require_groups(targets, choice->name, error));
        if (curve && (objective == GB_OBJECTIVE_SOFTMAX || gb_objective_ranks(objective))) continue;
        GB_TRY(gb_targets_require_range(targets, choice->info->range, choice->name, error));
    }
    return GB_OK;
}

bool gb_metrics_need_whole(const gb_metrics *metrics) {
    for (uint32_t i = 0; i < metrics->count; i++)
        if (gb_metric_is_curve(metrics->items[i].info) ||
            metrics->items[i].info->metric == GB_METRIC_COX)
            return true;
    return false;
}

uint64_t gb_metrics_mask(const gb_metrics *metrics) {
    uint64_t mask = 0;
    for (uint32_t i = 0; i < metrics->count; i++)
        if (!gb_metric_is_curve(metrics->items[i].info))
            mask |= (uint64_t)1 << metrics->items[i].info->metric;
    return mask;
}
