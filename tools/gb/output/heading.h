/* The names of an output's columns, which are all different. */
#ifndef GB_OUTPUT_HEADING_H
#define GB_OUTPUT_HEADING_H

#include "gb_types.h"
#include "text/dictionary.h"

/* All zeros is an empty one. Destroy `names`. */
typedef struct heading {
    dictionary names;
    const dictionary *reserved; /* Names that heading_add keeps clear of, or NULL. */
} heading;

/* Adds a column called `stem`, followed by "_" and `label` if that is not NULL. While the name is
 * taken, `suffix` is appended to it. */
GB_MUST_USE gb_status heading_add(heading *columns, const char *stem, const char *label,
                                  const char *suffix, gb_error *error);

/* Adds a column for each reserved name. */
GB_MUST_USE gb_status heading_add_reserved(heading *columns, gb_error *error);

#endif
