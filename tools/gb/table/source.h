/* The bytes of a file or of standard input, inflated if they are gzip, and as UTF-8. */
#ifndef GB_TABLE_SOURCE_H
#define GB_TABLE_SOURCE_H

#include "table/gzip.h"

#include <iconv.h>

typedef struct byte_source {
    char name[256]; /* For messages, in quotes if it is a path. */
    bool ended;
    plain_file plain;
    gzip_reader gzip;     /* Open if the file is compressed. */
    const char *encoding; /* If not NULL, `converter` is open. */
    iconv_t converter;
    size_t raw_count;
    char raw[1 << 16]; /* Read but not yet converted. */
} byte_source;

/* `path` is "-" for standard input, and `encoding` NULL for UTF-8. `input` starts as zeros, and is
 * to be closed whatever the result. */
GB_MUST_USE gb_status source_open(byte_source *input, const char *path, const char *encoding,
                                  int32_t threads, gb_error *error);
void source_close(byte_source *input);

/* Reads up to `limit`, or within a character of it, unless the input ends. Advances `*end`. */
GB_MUST_USE gb_status source_read(byte_source *input, char **end, const char *limit,
                                  gb_error *error);

#endif
