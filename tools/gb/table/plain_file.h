/* A regular file that is not compressed, which many threads can read at once. */
#ifndef GB_TABLE_PLAIN_FILE_H
#define GB_TABLE_PLAIN_FILE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct plain_file {
    int descriptor;
    int32_t threads;
    off_t offset;
} plain_file;

bool plain_file_is_one(int descriptor);

/* As read, but short only at the end of the file. */
ssize_t plain_file_read(plain_file *file, char *target, size_t room);

#endif
