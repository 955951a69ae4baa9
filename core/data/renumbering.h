/* Giving categories and classes their numbers in the table, in place of those in its batches. */
#ifndef GB_DATA_RENUMBERING_H
#define GB_DATA_RENUMBERING_H

#include "data/parcel.h"

/* All zeros changes nothing. After a failure too, it is to be cleared. */
typedef struct gb_renumberer {
    const gb_renumbering *categories;  /* [feature] */
    uint32_t *features, feature_count; /* Those that have one. */
    gb_renumbering classes;
    double missing;
} gb_renumberer;

/* `late` outlives the result. */
GB_MUST_USE gb_status gb_renumberer_make(gb_renumberer *renumberer, const gb_late_names *late,
                                         uint32_t features, double missing, gb_error *error);
void gb_renumberer_clear(gb_renumberer *renumberer);

static inline bool gb_renumberer_is_idle(const gb_renumberer *renumberer) {
    return renumberer->feature_count == 0 && renumberer->classes.count == 0;
}

/* Changes the parcel's values, and its labels if it has them. */
GB_MUST_USE gb_status gb_renumber(const gb_renumberer *renumberer, gb_parcel *parcel,
                                  gb_error *error);

#endif
