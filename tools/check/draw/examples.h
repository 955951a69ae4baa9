/* Random labels, margins and constants for the objective group. */
#ifndef CHECK_DRAW_EXAMPLES_H
#define CHECK_DRAW_EXAMPLES_H

#include "trial.h"

#include "gb_view.h"

enum { CHECK_EXAMPLE_SIZES = 11 };

/* Gives host arrays that suit `objective`, without scratch. The rows grow with `size`, which starts
 * again at CHECK_EXAMPLE_SIZES. */
gb_view check_draw_examples(check_trial *trial, gb_objective objective, uint32_t size);

#endif
