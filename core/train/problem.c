#include "train/problem.h"

#include "base/limits.h"
#include "base/memory.h"
#include "gb_route.h"

static const gb_objective_info *infer_objective(const gb_dataset *dataset, uint32_t declared) {
    if (declared > 2) return gb_objective_find("multi:softprob");
    if (declared > 0 || dataset->labels.two_valued) return gb_objective_find("binary:logistic");
    return gb_objective_find("reg:squarederror");
}

static gb_status refuse_label(const gb_problem *problem, uint32_t row, const char *wanted,
                              gb_error *error) {
    return GB_FAIL(error, GB_ERROR_ARGUMENT,
                   "the label of row %u (counting from 1) is %g, but %s needs %s", row + 1,
                   problem->labels[row], problem->objective->name, wanted);
}

static gb_status check_fractions(const gb_problem *problem, const gb_labels *labels,
                                 const char *wanted, gb_error *error) {
    if (labels->lowest >= 0 && labels->highest <= 1) return GB_OK;
    uint32_t row = 0;
    while (labels->values[row] >= 0 && labels->values[row] <= 1)
        row++;
    return refuse_label(problem, row, wanted, error);
}

static void number_classes(gb_problem *problem, uint32_t count) {
    problem->class_count = count;
    for (uint32_t i = 0; i < count; i++)
        problem->class_labels[i] = i;
}

/* The classes have names or a stated number, and each label is the index of one. */
static gb_status declare_classes(gb_problem *problem, uint32_t count, gb_error *error) {
    for (uint32_t row = 0; row < problem->rows; row++) {
        const double label = problem->labels[row];
        if (label >= 0 && label < count && label == (uint32_t)label) continue;
        char wanted[64];
        snprintf(wanted, sizeof wanted, "whole numbers below %u, the number of classes", count);
        return refuse_label(problem, row, wanted, error);
    }
    number_classes(problem, count);
    return GB_OK;
}

/* How many of the classes so far have a lower label. */
static uint32_t class_rank(const gb_problem *problem, double label) {
    return gb_bin_find(problem->class_labels, problem->class_count, label) - 1;
}

/* The classes are the labels that occur. */
static gb_status discover_classes(gb_problem *problem, gb_error *error) {
    double *const known = problem->class_labels;
    for (uint32_t row = 0; row < problem->rows; row++) {
        const double label = problem->labels[row];
        const uint32_t rank = class_rank(problem, label);
        if (rank < problem->class_count && known[rank] == label) continue;
        if (label != trunc(label)) return refuse_label(problem, row, "whole numbers", error);
        if (problem->class_count == GB_MOST_OUTPUTS)
            return GB_FAIL(error, GB_ERROR_ARGUMENT, "the labels have more than %d classes",
                           GB_MOST_OUTPUTS);
        memmove(known + rank + 1, known + rank, (problem->class_count++ - rank) * sizeof *known);
        known[rank] = label;
    }
    return GB_OK;
}

static gb_status find_classes(gb_problem *problem, const gb_labels *labels, uint32_t declared,
                              bool inferred, gb_error *error) {
    problem->class_labels = gb_allocate(GB_MOST_OUTPUTS, sizeof *problem->class_labels);
    if (!problem->class_labels) return GB_OUT_OF_MEMORY(error);
    if (declared > 0) return declare_classes(problem, declared, error);
    if (problem->objective->labels == GB_LABELS_CLASSES) return discover_classes(problem, error);

    number_classes(problem, 2);
    const bool chances = !inferred && labels->lowest >= 0 && labels->highest <= 1;
    if (!labels->two_valued || chances)
        return check_fractions(problem, labels, "two values, or numbers from 0 to 1", error);
    problem->class_labels[0] = labels->lowest;
    problem->class_labels[1] = labels->highest;
    return GB_OK;
}

/* Replaces each label with the index of its class, unless it is that already. */
static gb_status renumber(gb_problem *problem, gb_error *error) {
    const uint32_t last = problem->class_count - 1;
    if (problem->class_labels[0] == 0 && problem->class_labels[last] == last) return GB_OK;
    problem->renumbered = gb_allocate(problem->rows, sizeof *problem->renumbered);
    if (!problem->renumbered) return GB_OUT_OF_MEMORY(error);
    for (uint32_t row = 0; row < problem->rows; row++)
        problem->renumbered[row] = class_rank(problem, problem->labels[row]);
    problem->labels = problem->renumbered;
    return GB_OK;
}

static gb_status pose_classification(gb_problem *problem, const gb_labels *labels,
                                     uint32_t declared, bool inferred, gb_error *error) {
    GB_TRY(find_classes(problem, labels, declared, inferred, error));
    if (problem->class_count < 2)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "the labels have only one class");
    if (problem->objective->labels == GB_LABELS_CLASSES)
        problem->outputs = problem->class_count;
    else if (problem->class_count != 2)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "%s needs two classes, but there are %u; use multi:softprob",
                       problem->objective->name, problem->class_count);
    return renumber(problem, error);
}

gb_status gb_problem_pose(gb_problem *problem, const gb_dataset *dataset, const gb_params *params,
                          gb_error *error) {
    const gb_labels *const labels = &dataset->labels;
    const uint32_t named = dataset->names.names.class_count;
    const uint32_t stated = params->num_class > 1 ? (uint32_t)params->num_class : 0;
    const uint32_t declared = GB_MAX(named, stated);
    *problem = (gb_problem){
        .objective = params->objective ? params->objective : infer_objective(dataset, declared),
        .rows = labels->rows,
        .outputs = 1,
        .labels = labels->values,
        .weights = labels->weights,
    };
    if (named > 0 && stated > 0 && named != stated)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "num_class is %u, but the labels name %u classes",
                       stated, named);

    const gb_label_kind kind = problem->objective->labels;
    if (kind == GB_LABELS_TWO_CLASSES || kind == GB_LABELS_CLASSES)
        return pose_classification(problem, labels, declared, !params->objective, error);
    if (declared > 0)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "%s needs numbers as labels, but %s",
                       problem->objective->name, named ? "these are classes" : "num_class is set");
    if (kind == GB_LABELS_NUMBERS) return GB_OK;
    return check_fractions(problem, labels, "numbers from 0 to 1", error);
}

void gb_problem_clear(gb_problem *problem) {
    gb_release(problem->class_labels);
    gb_release(problem->renumbered);
    *problem = (gb_problem){0};
}
