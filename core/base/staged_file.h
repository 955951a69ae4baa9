/* A file that replaces its target in one step, once it is complete. Until then it has no name, so
 * that a process that is killed leaves nothing behind. */
#ifndef GB_BASE_STAGED_FILE_H
#define GB_BASE_STAGED_FILE_H

#include "gb_types.h"

#include <limits.h>
#include <stdio.h>

typedef struct gb_staged_file {
    FILE *stream;   /* Write here; gb_staged_file_commit reports any failure. */
    bool is_staged; /* A pipe or a device is not, and is written to directly. */
    char target[PATH_MAX];
} gb_staged_file;

/* A symbolic link is followed, and a file that exists keeps its permissions. */
GB_MUST_USE gb_status gb_staged_file_open(gb_staged_file *file, const char *path, gb_error *error);

/* Either of these closes the file. Only a commit that succeeds touches the target. */
GB_MUST_USE gb_status gb_staged_file_commit(gb_staged_file *file, gb_error *error);
void gb_staged_file_discard(gb_staged_file *file);

#endif
