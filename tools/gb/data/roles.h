/* What each column of a training table is for. */
#ifndef GB_DATA_ROLES_H
#define GB_DATA_ROLES_H

#include "data/schema.h"
#include "options.h"
#include "table/lookup.h"

typedef struct roles {
    column_role *of_column; /* Release with gb_release. */
    size_t label, weight;
    bool weighted;
    bool literal_label;    /* Whether even "NA" is a class. */
    name_list identifiers; /* The columns that were left out unasked. */
} roles;

/* Follows the user's options and then the look of each column, and asks `input` for the features.
 * `chosen` starts as zeros. */
GB_MUST_USE gb_status roles_assign(roles *chosen, table_reader *input, const settings *given,
                                   gb_error *error);

#endif
