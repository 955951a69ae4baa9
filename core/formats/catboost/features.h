/* A CatBoost model's features. Splits number the numeric and the categorical ones separately, and
 * know a category only by a hash of its name. */
#ifndef GB_FORMATS_CATBOOST_FEATURES_H
#define GB_FORMATS_CATBOOST_FEATURES_H

#include "formats/json/field.h"
#include "formats/naming.h"

typedef struct gb_catboost_features {
    gb_field numeric, categorical;
    json_object *categories; /* By hash, its name; by feature and hash, its number. */
} gb_catboost_features;

/* Starts the draft and names its features and categories. `features` starts as zeros, and is to be
 * cleared whatever the result. */
GB_MUST_USE gb_status gb_catboost_features_read(gb_catboost_features *features, gb_field info,
                                                uint32_t outputs, gb_draft *draft,
                                                gb_naming *naming, gb_error *error);
void gb_catboost_features_clear(gb_catboost_features *features);

/* Makes `target` a split whose children are `no` and `yes`, for rows that fail and pass the test.
 */
GB_MUST_USE gb_status gb_catboost_read_split(const gb_catboost_features *features, gb_field split,
                                             uint32_t no, uint32_t yes, gb_sketch_node *target,
                                             gb_draft *draft, gb_error *error);

#endif
