/* The bytes of a file or a pipe as they are. Many threads read a large file at once. */
#ifndef GB_TABLE_PLAIN_FILE_H
#define GB_TABLE_PLAIN_FILE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum { PLAIN_OPENING_BYTES = 2 };

/* All zeros is a closed one. */
typedef struct plain_file {
    bool is_open, is_large, ended;
    int descriptor;
    int32_t threads;
    off_t offset;
    /* The first bytes, which can be looked at before they are read. */
    char opening[PLAIN_OPENING_BYTES];
    size_t opening_count, opening_used;
} plain_file;

/* A NULL `path` is standard input. Returns false, with errno set, if it fails. */
bool plain_file_open(plain_file *file, const char *path, int32_t threads);
void plain_file_close(plain_file *file);

/* As read, but short only at the end of the file. */
ssize_t plain_file_read(plain_file *file, char *target, size_t room);

#endif
