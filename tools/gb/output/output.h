/* Where a command's result goes: standard output, or a file that changes only on success. */
#ifndef GB_OUTPUT_OUTPUT_H
#define GB_OUTPUT_OUTPUT_H

#include "base/staged_file.h"
#include "table/files.h"

/* All zeros is a closed one. */
typedef struct output_file {
    FILE *stream;
    const char *path; /* NULL for standard output. */
    gb_staged_file file;
} output_file;

/* `path` is borrowed, and is NULL or "-" for standard output. Refuses to write over any of the
 * `inputs`, among which "-" is standard input and NULL is nothing. */
GB_MUST_USE gb_status output_open(output_file *target, const char *path, file_list inputs,
                                  gb_error *error);

/* That refusal alone, for a file that is written by other means. */
GB_MUST_USE gb_status output_spare_inputs(const char *path, file_list inputs, gb_error *error);

/* Whether writing to both would write to one file, which need not exist yet. */
bool output_is_same(const char *path, const char *other);

GB_MUST_USE gb_status output_write(output_file *target, const void *bytes, size_t count,
                                   gb_error *error);

GB_MUST_USE gb_status output_commit(output_file *target, gb_error *error);

/* Does nothing to one that is closed, as it is after a commit. */
void output_discard(output_file *target);

#endif
