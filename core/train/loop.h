/* The rounds of training, with early stopping, progress and checkpoints. */
#ifndef GB_TRAIN_LOOP_H
#define GB_TRAIN_LOOP_H

#include "train/assemble.h"

/* How long to go on. */
typedef struct gb_course {
    uint32_t rounds;
    uint32_t patience; /* Rounds without improvement before stopping; zero never to. */
    double min_delta;
    bool ties_improve; /* So that a coarse metric, still flat, does not end a course nobody set. */
} gb_course;

/* The course that the parameters ask for. */
gb_course gb_course_of(const gb_params *params);

/* Advances `count` runs of one session in step, and goes by the means of their metrics. Only a run
 * that is alone has checkpoints. */
GB_MUST_USE gb_status gb_loop(gb_run *runs, uint32_t count, gb_course course, gb_extent *extent,
                              gb_error *error);

/* The mean over the runs of a series in a round. */
double gb_runs_mean(const gb_run *runs, uint32_t count, uint32_t round, size_t series);

#endif
