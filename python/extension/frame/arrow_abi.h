/* The layout of Arrow's C data and stream interfaces, which is frozen so that a program can declare
 * it and needs no library: https://arrow.apache.org/docs/format/CDataInterface.html */
#ifndef GB_PYTHON_FRAME_ARROW_ABI_H
#define GB_PYTHON_FRAME_ARROW_ABI_H

#include <stdint.h>

typedef struct arrow_schema {
    const char *format, *name, *metadata;
    int64_t flags, child_count;
    struct arrow_schema **children, *dictionary;
    void (*release)(struct arrow_schema *schema); /* NULL once it has been released. */
    void *private_data;
} arrow_schema;

typedef struct arrow_array {
    int64_t length, null_count, offset, buffer_count, child_count;
    const void **buffers; /* A bit for each value that is present, the values, then any text. */
    struct arrow_array **children, *dictionary;
    void (*release)(struct arrow_array *array);
    void *private_data;
} arrow_array;

/* Its functions return zero or an errno. The array after the last is already released. */
typedef struct arrow_stream {
    int (*get_schema)(struct arrow_stream *stream, arrow_schema *schema);
    int (*get_next)(struct arrow_stream *stream, arrow_array *array);
    const char *(*get_last_error)(struct arrow_stream *stream);
    void (*release)(struct arrow_stream *stream);
    void *private_data;
} arrow_stream;

enum { ARROW_LONGEST_INLINE = 12 };

/* A string that is held in these 16 bytes if it fits, from `prefix` on. */
typedef struct __attribute__((packed)) arrow_view {
    int32_t length;
    char prefix[4];
    int32_t buffer, offset;
} arrow_view;

#endif
