/* The first records of a table, split into fields, from which its layout and types are judged. */
#ifndef GB_TABLE_SAMPLE_H
#define GB_TABLE_SAMPLE_H

#include "gb_types.h"
#include "table/scanner.h"

/* The head is the part of a sample in which the delimiter and the header are looked for. */
enum { SAMPLE_HEAD = 100, SAMPLE_RECORDS = 10000 };

typedef struct record {
    char *start;
    size_t first, count; /* Its fields. */
    size_t extent;       /* The fields up to the last that is not empty. */
    bool is_last;        /* Of those taken from one file. */
} record;

/* All zeros is an empty sample. Empty records are left out. */
typedef struct sample {
    record *records;
    size_t count, capacity;
    span *fields;
    size_t field_count, field_capacity;
} sample;

/* Replaces the sample with up to `most` records, or with fewer if they are wide. */
GB_MUST_USE gb_status sample_take(sample *rows, scanner cursor, size_t most, gb_error *error);

/* The same, but keeps those that it has. */
GB_MUST_USE gb_status sample_extend(sample *rows, scanner cursor, size_t most, gb_error *error);
bool sample_is_full(const sample *rows, size_t most);
void sample_destroy(sample *rows);

static inline span sample_field(const sample *rows, size_t row, size_t column) {
    const record *const found = &rows->records[row];
    return column < found->count ? rows->fields[found->first + column] : span_of("");
}

#endif
