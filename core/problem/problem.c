#include "problem/problem.h"

#include "base/memory.h"
#include "gb_objective.h"
#include "gb_route.h"
#include "problem/settings.h"
#include "workers/team.h"

static const double poisson_max_delta_step = 0.7;

gb_status gb_label_refuse(const gb_labels *labels, size_t cell, const char *who, const char *wanted,
                          gb_error *error) {
    return GB_FAIL(error, GB_ERROR_ARGUMENT,
                   "the label of row %zu (counting from 1) is %g, but %s needs %s",
                   cell % labels->rows + 1, labels->values[cell], who, wanted);
}

/* ---- The objective -------------------------------------------------------------------------- */

/* Sorting and gaps do nothing to one output. */
static gb_link plainest(gb_link link, uint32_t outputs) {
    const bool idle = outputs == 1 && (link == GB_LINK_SORTED || link == GB_LINK_GAPS);
    return idle ? GB_LINK_IDENTITY : link;
}

/* Quantiles need not be sorted, and those of older libraries' models are not. */
static bool fits(const gb_objective_info *objective, const gb_forest *forest) {
    if (objective->link == GB_LINK_SORTED && forest->link == GB_LINK_IDENTITY) return true;
    return plainest(objective->link, forest->outputs) == plainest(forest->link, forest->outputs);
}

/* A model from elsewhere may have an objective that libgb lacks; its link then says the most. */
static const gb_objective_info *objective_of(const gb_model_info *model) {
    const gb_forest *const forest = model->forest;
    const gb_link link = plainest(forest->link, forest->outputs);
    const gb_objective_info *const named = gb_objective_find(model->objective);
    if (named && fits(named, forest)) return named;
    switch (link) {
    case GB_LINK_LOGISTIC:
        return gb_objective_find(model->class_count == 2 ? "binary:logistic" : "reg:logistic");
    case GB_LINK_SOFTMAX: return gb_objective_find("multi:softprob");
    case GB_LINK_EXP: return gb_objective_find("count:poisson");
    case GB_LINK_STEP: return gb_objective_find("binary:hinge");
    case GB_LINK_SORTED: return gb_objective_find("reg:quantileerror");
    case GB_LINK_GAPS: return gb_objective_find("reg:expectileerror");
    default: return &gb_custom_objective;
    }
}

static const gb_objective_info *infer_objective(const gb_evidence *evidence, uint32_t declared) {
    const gb_labels *const labels = evidence->labels;
    if (evidence->model) return objective_of(gb_model_describe(evidence->model));
    if (declared > 0) return gb_objective_find(declared > 2 ? "multi:softprob" : "binary:logistic");
    if (evidence->custom) return &gb_custom_objective;
    if (labels->upper_bounds) return gb_objective_find("survival:aft");
    const bool indicators = labels->lowest == 0 && labels->highest == 1;
    const bool classifies = labels->two_valued && (labels->targets == 1 || indicators);
    return gb_objective_find(classifies ? "binary:logistic" : "reg:squarederror");
}

/* ---- Classes -------------------------------------------------------------------------------- */

uint32_t gb_problem_class_rank(const gb_problem *problem, double label) {
    return gb_bin_find(problem->class_labels, problem->class_count, label) - 1;
}

static void number_classes(gb_problem *problem, uint32_t count) {
    problem->class_count = count;
    for (uint32_t i = 0; i < count; i++)
        problem->class_labels[i] = i;
}

static gb_status note_class(gb_problem *problem, double label, gb_error *error) {
    double *const known = problem->class_labels;
    const uint32_t rank = gb_problem_class_rank(problem, label);
    if (rank < problem->class_count && known[rank] == label) return GB_OK;
    if (problem->class_count == GB_MOST_OUTPUTS)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "the labels have more than %d classes",
                       GB_MOST_OUTPUTS);
    memmove(known + rank + 1, known + rank, (problem->class_count++ - rank) * sizeof *known);
    known[rank] = label;
    return GB_OK;
}

/* The classes are the labels that occur, on any worker. */
static gb_status discover_classes(gb_problem *problem, const gb_labels *labels, gb_error *error) {
    for (uint32_t row = 0; row < labels->rows; row++) {
        if (labels->values[row] != trunc(labels->values[row]))
            return gb_label_refuse(labels, row, problem->objective->name, "whole numbers", error);
        GB_TRY(note_class(problem, labels->values[row], error));
    }
    gb_gathered all;
    gb_status status = gb_team_gather(&labels->team, problem->class_labels,
                                      problem->class_count * sizeof(double), &all, error);
    for (size_t i = 0; status == GB_OK && i < all.starts[labels->team.count] / sizeof(double); i++)
        status = note_class(problem, ((const double *)all.bytes)[i], error);
    gb_gathered_clear(&all);
    return status;
}

static void inherit_classes(gb_problem *problem, const gb_model_info *model) {
    number_classes(problem, GB_MAX(model->forest->outputs, 2));
    for (uint32_t i = 0; i < model->class_count; i++)
        problem->class_labels[i] = model->class_labels[i];
}

/* Under an objective that the user chose, two values from 0 to 1 are chances if they can be. */
static void find_two_classes(gb_problem *problem, const gb_labels *labels, bool inferred) {
    number_classes(problem, 2);
    const bool chances = !inferred && problem->objective->range == GB_RANGE_FRACTIONS &&
                         labels->lowest >= 0 && labels->highest <= 1;
    if (!labels->two_valued || chances) return;
    problem->class_labels[0] = labels->lowest;
    problem->class_labels[1] = labels->highest;
}

static gb_status find_classes(gb_problem *problem, const gb_evidence *evidence, uint32_t declared,
                              bool inferred, gb_error *error) {
    const bool many = problem->objective->labels == GB_LABELS_CLASSES;
    problem->class_labels = gb_allocate(GB_MOST_OUTPUTS, sizeof *problem->class_labels);
    if (!problem->class_labels) return GB_OUT_OF_MEMORY(error);
    if (evidence->model)
        inherit_classes(problem, gb_model_describe(evidence->model));
    else if (declared > 0)
        number_classes(problem, declared);
    else if (many)
        GB_TRY(discover_classes(problem, evidence->labels, error));
    else
        find_two_classes(problem, evidence->labels, inferred);

    if (declared > 0 && declared != problem->class_count)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "there are %u classes, but the model has %u",
                       declared, problem->class_count);
    if (problem->class_count < 2)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "the labels have only one class");
    if (!many && problem->class_count != 2)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "%s needs two classes, but there are %u; use multi:softprob",
                       problem->objective->name, problem->class_count);
    problem->outputs = many ? problem->class_count : 1;
    return GB_OK;
}

/* ---- Outputs -------------------------------------------------------------------------------- */

/* Several targets of a two-class objective are plain indicators, so they have no classes. */
static gb_status find_outputs(gb_problem *problem, const gb_evidence *evidence, uint32_t declared,
                              bool inferred, gb_error *error) {
    const gb_objective_info *const objective = problem->objective;
    const bool levelled =
        objective->loss == GB_OBJECTIVE_QUANTILE || objective->loss == GB_OBJECTIVE_EXPECTILE;
    if (problem->targets > 1 && (levelled || !gb_objective_is_pointwise(objective->loss, 1)))
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "%s takes one label for each row, not %u",
                       objective->name, problem->targets);
    if (objective->labels != GB_LABELS_NUMBERS && problem->targets == 1)
        return find_classes(problem, evidence, declared, inferred, error);
    if (declared == 0) return GB_OK;
    return GB_FAIL(error, GB_ERROR_ARGUMENT, "%s needs numbers as labels%s, but %s",
                   objective->name, problem->targets > 1 ? " where a row has several" : "",
                   evidence->named_classes ? "these are classes" : "num_class is set");
}

/* Levels that only a metric uses apply to the outputs that there are. */
static gb_status find_levels(gb_problem *problem, const gb_params *params, gb_error *error) {
    const gb_objective loss = problem->objective->loss;
    if (params->quantile_alpha.count > 0 && params->expectile_alpha.count > 0)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "give quantile_alpha or expectile_alpha, not both");
    const bool expectiles = loss == GB_OBJECTIVE_EXPECTILE ||
                            (loss != GB_OBJECTIVE_QUANTILE && params->expectile_alpha.count > 0);
    const gb_level_list *const list =
        expectiles ? &params->expectile_alpha : &params->quantile_alpha;
    const char *const name = expectiles ? "expectile_alpha" : "quantile_alpha";
    if (loss == GB_OBJECTIVE_QUANTILE || loss == GB_OBJECTIVE_EXPECTILE) {
        if (list->count == 0)
            return GB_FAIL(error, GB_ERROR_ARGUMENT, "%s needs %s (alpha alone means reg_alpha)",
                           problem->objective->name, name);
        problem->outputs = (uint32_t)list->count;
    }
    if (list->count == 0) return GB_OK;
    if (list->count > 1 && list->count != problem->outputs)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "%s has %d levels, but %s has %u outputs here",
                       name, (int)list->count, problem->objective->name, problem->outputs);

    problem->levels = gb_allocate(problem->outputs, sizeof *problem->levels);
    if (!problem->levels) return GB_OUT_OF_MEMORY(error);
    for (uint32_t output = 0; output < problem->outputs; output++)
        problem->levels[output] = list->values[list->count > 1 ? output : 0];
    return GB_OK;
}

static gb_status check_against(const gb_problem *problem, const gb_model_info *model,
                               gb_error *error) {
    const gb_forest *const forest = model->forest;
    if (!fits(problem->objective, forest))
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "%s does not fit the margins of a model of %.100s",
                       problem->objective->name, model->objective);
    if (forest->outputs != problem->outputs)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "these labels and parameters make %u outputs, but the model has %u",
                       problem->outputs, forest->outputs);
    return GB_OK;
}

gb_status gb_problem_pose(gb_problem *problem, const gb_evidence *evidence, gb_params *params,
                          gb_error *error) {
    const gb_model_info *const model = evidence->model ? gb_model_describe(evidence->model) : NULL;
    const uint32_t named = evidence->named_classes, targets = evidence->labels->targets;
    const uint32_t stated = params->num_class > 1 ? (uint32_t)params->num_class : 0;
    const uint32_t declared = GB_MAX(named, stated);
    const gb_objective_info *const objective =
        params->objective ? params->objective : infer_objective(evidence, declared);
    *problem = (gb_problem){.objective = objective, .outputs = targets, .targets = targets};
    if (named > 0 && stated > 0 && named != stated)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "num_class is %u, but the labels name %u classes",
                       stated, named);

    if (model) GB_TRY(gb_settings_inherit(params, objective->loss, model->names, error));
    if (objective->loss == GB_OBJECTIVE_POISSON &&
        !gb_params_given(params, &params->rules.max_delta_step))
        params->rules.max_delta_step = poisson_max_delta_step;
    GB_TRY(find_outputs(problem, evidence, declared, !params->objective, error));
    GB_TRY(find_levels(problem, params, error));

    problem->loss = gb_settings_loss(params, objective->loss);
    problem->exponential_gain = params->exponential_gain;
    problem->link = plainest(model ? model->forest->link : objective->link, problem->outputs);
    problem->measured_link =
        objective->loss == GB_OBJECTIVE_LOGISTIC ? GB_LINK_LOGISTIC : problem->link;
    return model ? check_against(problem, model, error) : GB_OK;
}

void gb_problem_clear(gb_problem *problem) {
    gb_release(problem->class_labels);
    gb_release(problem->levels);
    *problem = (gb_problem){0};
}
