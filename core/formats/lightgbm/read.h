/* LightGBM's text models, versions 2 to 4. */
#ifndef GB_FORMATS_LIGHTGBM_READ_H
#define GB_FORMATS_LIGHTGBM_READ_H

#include "formats/lightgbm/lines.h"
#include "formats/naming.h"

/* The attribute that keeps the line of that name as it was, with the types of its categories. */
#define GB_LIGHTGBM_PANDAS "pandas_categorical"

GB_MUST_USE gb_status gb_lightgbm_read(gb_span text, gb_draft *draft, gb_naming *naming,
                                       gb_error *error);

/* Adds the tree whose heading is the current line, and moves past it. */
GB_MUST_USE gb_status gb_lightgbm_read_tree(gb_lines *lines, gb_draft *draft, gb_error *error);

/* What a file says of its categorical features. */
typedef struct gb_lightgbm_categories {
    gb_entry *ranges;     /* feature_infos */
    const char *declared; /* The parameter categorical_feature, or NULL. */
    const char *names;    /* pandas_categorical, or NULL. */
} gb_lightgbm_categories;

GB_MUST_USE gb_status gb_lightgbm_read_levels(gb_lightgbm_categories given, const gb_draft *draft,
                                              gb_naming *naming, gb_error *error);

#endif
