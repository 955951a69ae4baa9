/* Matches a table to the one that a model was trained from. */
#ifndef GB_DATA_BINDING_H
#define GB_DATA_BINDING_H

#include "data/roles.h"

/* Finds every feature, and the columns of each other role if they are all there. They match by name
 * if both sides have names, and otherwise by position, apart from any that `given` names for a
 * model that knows only its features. `chosen` starts empty. */
GB_MUST_USE gb_status binding_make(roles *chosen, schema *known, table_reader *input,
                                   const settings *given, gb_error *error);

#endif
