/* Inflates a gzip file. zlib's gzread is no help here: it takes a damaged member after the first
 * for the end of the file, and cannot tell how much of a pipe it has read. */
#ifndef GB_TABLE_GZIP_H
#define GB_TABLE_GZIP_H

#include "gb_types.h"
#include "table/plain_file.h"

#include <zlib.h>

/* All zeros is a closed one. It must not move while it is open. */
typedef struct gzip_reader {
    bool is_open, in_member;
    z_stream stream;
    uint64_t consumed, produced; /* Since the growth was last judged. */
    unsigned char packed[1 << 16];
} gzip_reader;

bool gzip_recognise(const plain_file *file);

GB_MUST_USE gb_status gzip_open(gzip_reader *reader, gb_error *error);
void gzip_close(gzip_reader *reader);

/* Adds what it wrote to `*count`, which is less than `room` only at the end of the file. */
GB_MUST_USE gb_status gzip_read(gzip_reader *reader, plain_file *file, char *target, size_t room,
                                size_t *count, gb_error *error);

#endif
