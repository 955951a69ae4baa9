/* The names of a model that is being imported, gathered in any order of kinds. */
#ifndef GB_FORMATS_NAMING_H
#define GB_FORMATS_NAMING_H

#include "data/names.h"
#include "formats/draft.h"

#include <string.h>

/* All zeros is empty, and safe to clear. */
typedef struct gb_naming {
    gb_name_store store;
    gb_strings lists[GB_NAME_LISTS];
    gb_level_count *level_counts;
    double *class_labels; /* Set by gb_naming_classify. */
} gb_naming;

/* The characters of `text`, without its terminator. */
static inline gb_span gb_span_of(const char *text) {
    return (gb_span){text, strlen(text)};
}

/* Adds the next name of a feature or a class. */
GB_MUST_USE gb_status gb_naming_add(gb_naming *naming, gb_name_list list, const char *name,
                                    gb_error *error);

/* Adds the next category of `feature`. Features must come in rising order. */
GB_MUST_USE gb_status gb_naming_add_level(gb_naming *naming, const gb_draft *draft,
                                          uint32_t feature, gb_span name, gb_error *error);

GB_MUST_USE gb_status gb_naming_add_attribute(gb_naming *naming, const char *key, const char *value,
                                              gb_error *error);

/* Makes the draft a classifier whose labels count from zero. */
GB_MUST_USE gb_status gb_naming_classify(gb_naming *naming, gb_draft *draft, gb_error *error);

/* Lends the names to the draft. */
GB_MUST_USE gb_status gb_naming_finish(gb_naming *naming, gb_draft *draft, gb_error *error);

void gb_naming_clear(gb_naming *naming);

#endif
