/* CatBoost's JSON models, with numeric and one-hot features. */
#ifndef GB_FORMATS_CATBOOST_READ_H
#define GB_FORMATS_CATBOOST_READ_H

#include "formats/catboost/features.h"

GB_MUST_USE gb_status gb_catboost_read(gb_field root, gb_draft *draft, gb_naming *naming,
                                       gb_error *error);

/* Adds a tree of either kind once for each output, with its leaves times `scale`. */
GB_MUST_USE gb_status gb_catboost_read_tree(const gb_catboost_features *features, gb_field tree,
                                            double scale, gb_draft *draft, gb_error *error);

/* How many values a leaf of the tree has. */
size_t gb_catboost_count_outputs(gb_field tree);

#endif
