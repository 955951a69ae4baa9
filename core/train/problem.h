/* What is to be learned: the objective, the classes, and the labels in the objective's terms. */
#ifndef GB_TRAIN_PROBLEM_H
#define GB_TRAIN_PROBLEM_H

#include "data/dataset.h"
#include "train/objectives.h"

typedef struct gb_problem {
    const gb_objective_info *objective;
    uint32_t rows, outputs;
    uint32_t class_count;
    double *class_labels;
    const double *labels; /* The dataset's, or `renumbered`. */
    const double *weights;
    double *renumbered;
} gb_problem;

/* Refuses labels that the objective cannot take. After a failure too, it is to be cleared. */
GB_MUST_USE gb_status gb_problem_pose(gb_problem *problem, const gb_dataset *dataset,
                                      const gb_params *params, gb_error *error);
void gb_problem_clear(gb_problem *problem);

#endif
