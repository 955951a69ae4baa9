/* What is to be learned: the objective with its constants, the outputs, and any classes. */
#ifndef GB_PROBLEM_PROBLEM_H
#define GB_PROBLEM_PROBLEM_H

#include "data/labels.h"
#include "params/params.h"
#include "problem/objectives.h"

typedef struct gb_problem {
    const gb_objective_info *objective;
    gb_loss loss;
    bool exponential_gain; /* In the metric NDCG. */
    gb_link link;
    gb_link measured_link; /* The same, except that logits are measured as chances. */
    uint32_t outputs, targets;
    uint32_t class_count;
    double *class_labels;
    double *levels; /* For each output, if quantile_alpha or expectile_alpha is given. */
} gb_problem;

/* What a problem is posed from, besides the parameters. */
typedef struct gb_evidence {
    const gb_labels *labels;
    uint32_t named_classes;
    const gb_model *model; /* To be continued or measured, so that it has the last word; or NULL. */
    bool custom;           /* The caller gives the derivatives. */
} gb_evidence;

/* Also fills in the parameters whose defaults follow from the objective or the model. After a
 * failure too, `problem` is to be cleared. */
GB_MUST_USE gb_status gb_problem_pose(gb_problem *problem, const gb_evidence *evidence,
                                      gb_params *params, gb_error *error);
void gb_problem_clear(gb_problem *problem);

/* How many of the classes have a lower label. */
uint32_t gb_problem_class_rank(const gb_problem *problem, double label);

/* Fails with a message about labels[cell], which `who` cannot take. */
GB_MUST_USE gb_status gb_label_refuse(const gb_labels *labels, size_t cell, const char *who,
                                      const char *wanted, gb_error *error);

#endif
