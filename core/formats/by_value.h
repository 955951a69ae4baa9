/* Where a column of plain numbers was categorical, our trees test the places of its values among
 * the names. XGBoost and LightGBM look nothing up for such a column, so theirs test the values. */
#ifndef GB_FORMATS_BY_VALUE_H
#define GB_FORMATS_BY_VALUE_H

#include "data/names.h"

/* The attribute that lists those features, by their indices from zero with spaces between. */
#define GB_NUMBER_CATEGORIES "number_categories"

/* All zeros is empty, and safe to clear. */
typedef struct gb_by_value {
    gb_forest forest;
    gb_names names;
    gb_levels *levels;
    gb_node *nodes;
    uint32_t *sets;
    size_t set_capacity;
} gb_by_value;

/* Points `model` at a copy in which those features have no levels and their sets hold values. One
 * that was not seen in training goes with the missing ones. Clear `copy` whatever the result. */
GB_MUST_USE gb_status gb_by_value_rewrite(gb_by_value *copy, gb_model_info *model, gb_error *error);

void gb_by_value_clear(gb_by_value *copy);

#endif
