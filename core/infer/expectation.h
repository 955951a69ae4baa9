/* What a tree gives a row of which nothing is known. */
#ifndef GB_INFER_EXPECTATION_H
#define GB_INFER_EXPECTATION_H

#include "gb_types.h"

/* The mean of a valid tree's leaves, weighted by gb_left_share. `reach` has room for a number per
 * node of the tree, and is left holding the part of the root's cover that comes to each. */
double gb_tree_expectation(const gb_forest *forest, const gb_tree *tree, double *reach);

#endif
