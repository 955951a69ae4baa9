/* What each column of a table is for. */
#ifndef GB_DATA_ROLES_H
#define GB_DATA_ROLES_H

#include "data/schema.h"
#include "options.h"
#include "table/lookup.h"

/* All zeros is an empty one. */
typedef struct roles {
    column_list of[ROLE_COUNT]; /* By rank. The features of a LIBSVM file are not among them. */
    bool by_name;               /* Whether a schema's columns were found by name. */
    name_list identifiers;      /* The columns that were left out unasked. */
} roles;

void roles_destroy(roles *chosen);

/* Takes the labels, weight, group and offsets that the user or the format names, in place of any
 * that `chosen` has. */
GB_MUST_USE gb_status roles_follow_options(roles *chosen, const table_reader *input,
                                           const settings *given, gb_error *error);

/* For a table to learn from: follows the user's options and then the look of each column, and
 * describes the outcome in `known`, which starts empty and gains no categories. */
GB_MUST_USE gb_status roles_assign(roles *chosen, schema *known, table_reader *input,
                                   const settings *given, gb_error *error);

#endif
