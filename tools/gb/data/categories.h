/* The categories of a feature or the classes of a label, and which of them a cell names. */
#ifndef GB_DATA_CATEGORIES_H
#define GB_DATA_CATEGORIES_H

#include "gb_types.h"
#include "table/options.h"

/* All zeros is an empty set. */
typedef struct categories {
    dictionary names;
    dictionary aliases; /* The names trimmed and in one Unicode form, and the numbers they spell. */
    int32_t *meanings;  /* The number of the name behind each alias. */
    size_t capacity;
} categories;

/* Fills an empty set with a model's names, which are all different. */
GB_MUST_USE gb_status categories_adopt(categories *set, const char *const *names, size_t count,
                                       gb_error *error);
void categories_destroy(categories *set);

/* Gives the number of the name that `cell` is, in whichever Unicode form. Otherwise a new name is
 * added. */
GB_MUST_USE gb_status categories_learn(categories *set, span cell, int32_t *number,
                                       gb_error *error);

/* Fills an empty set with the names of another in the order of their bytes, so that the order of
 * rows does not matter. No name gets the number `avoided`, which may be NaN; an empty name takes
 * that place, or fills a set that has no other. */
GB_MUST_USE gb_status categories_sort(categories *sorted, const categories *set, double avoided,
                                      gb_error *error);

/* Gives the number of the name that `cell` is or, failing that, means: "10.0" finds "10". That is
 * NaN for a missing value, and NOT_FOUND for a stranger. */
GB_MUST_USE gb_status categories_find(const categories *set, const table_options *options,
                                      span cell, double *number, gb_error *error);

/* Two names that are likely to be one, spelled carelessly. Both are NULL if there are none. */
typedef struct twins {
    const char *first, *second;
} twins;

/* Looks for names that differ only in letter case, in width or by a last full stop. */
GB_MUST_USE gb_status categories_find_twins(const categories *set, twins *found, gb_error *error);

#endif
