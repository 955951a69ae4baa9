#include "train/record.h"

#include "base/memory.h"
#include "gb_support.h"

#include <math.h>

gb_status gb_record_add_series(gb_record *record, const char *rows, const char *metric,
                               gb_error *error) {
    const size_t bytes = strlen(rows) + strlen(metric) + sizeof "-";
    char *const name = gb_allocate(bytes, 1);
    if (!name) return GB_OUT_OF_MEMORY(error);
    snprintf(name, bytes, "%s-%s", rows, metric);
    const gb_status status =
        gb_strings_append_packed(&record->names, (gb_span){name, bytes}, error);
    gb_release(name);
    return status;
}

static void copy_series(gb_record *record, size_t series, const gb_history *earlier) {
    uint32_t old = 0;
    while (old < earlier->series_count &&
           strcmp(earlier->names[old], record->names.items[series]) != 0)
        old++;
    const size_t known = old < earlier->series_count ? earlier->rounds : 0;
    for (size_t round = 0; round < record->rounds; round++)
        record->values[round * record->names.count + series] =
            round < known ? earlier->values[round * earlier->series_count + old] : NAN;
}

gb_status gb_record_begin(gb_record *record, const gb_history *earlier, uint32_t rounds,
                          gb_error *error) {
    GB_TRY(gb_strings_index(&record->names, error));
    const size_t count = record->names.count;
    GB_TRY(gb_strings_check_distinct(record->names.items, count, "series", error));
    if (!gb_reserve(&record->values, &record->room, rounds * count + 1, sizeof *record->values))
        return GB_OUT_OF_MEMORY(error);
    record->rounds = rounds;
    for (size_t series = 0; series < count; series++)
        copy_series(record, series, earlier);
    return GB_OK;
}

gb_status gb_record_add_round(gb_record *record, double **values, gb_error *error) {
    const size_t count = record->names.count, used = record->rounds * count;
    if (!gb_reserve(&record->values, &record->room, used + count, sizeof *record->values))
        return GB_OUT_OF_MEMORY(error);
    record->rounds++;
    *values = record->values + used;
    return GB_OK;
}

void gb_record_clear(gb_record *record) {
    gb_strings_clear(&record->names);
    gb_release(record->values);
    *record = (gb_record){0};
}
