/* A history that is still being written. */
#ifndef GB_TRAIN_RECORD_H
#define GB_TRAIN_RECORD_H

#include "base/string_list.h"
#include "gb.h"

/* All zeros is empty. After a failure too, it is to be cleared. */
typedef struct gb_record {
    gb_strings names;
    double *values; /* [round][series] */
    size_t room;
    uint32_t rounds;
} gb_record;

/* First the series are added, then the record is begun, then come the rounds. */
GB_MUST_USE gb_status gb_record_add_series(gb_record *record, const char *rows, const char *metric,
                                           gb_error *error);

/* Starts with `rounds` rounds that hold what `earlier` has under the same names, and else NaN. */
GB_MUST_USE gb_status gb_record_begin(gb_record *record, const gb_history *earlier, uint32_t rounds,
                                      gb_error *error);

/* Gives the place for a new round's values. */
GB_MUST_USE gb_status gb_record_add_round(gb_record *record, double **values, gb_error *error);

/* Its first `rounds` rounds, until the next is added. */
static inline gb_history gb_record_history(const gb_record *record, uint32_t rounds) {
    const uint32_t count = (uint32_t)record->names.count;
    return (gb_history){count, count ? rounds : 0, record->names.items, record->values};
}

void gb_record_clear(gb_record *record);

#endif
