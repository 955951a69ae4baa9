/* The files that one table lies in. */
#ifndef GB_TABLE_FILES_H
#define GB_TABLE_FILES_H

#include "gb_types.h"

#include <string.h>

/* Borrowed paths, in the order of their rows. "-" is standard input. */
typedef struct file_list {
    const char *const *paths;
    size_t count;
} file_list;

/* Whether a path stands for standard input or output. */
static inline bool file_is_standard(const char *path) {
    return strcmp(path, "-") == 0;
}

static inline file_list file_list_of(const char *const *path) {
    return (file_list){path, 1};
}

/* All zeros is empty. */
typedef struct file_set {
    file_list list;
    size_t capacity;
} file_set;

/* Adds a copy of `path`. */
GB_MUST_USE gb_status files_add(file_set *set, const char *path, gb_error *error);

/* Adds the file that `pattern` names or, if there is none, those that it matches as in the shell.
 */
GB_MUST_USE gb_status files_expand(file_set *set, const char *pattern, gb_error *error);

/* Puts the paths in the order of their bytes, each once. */
void files_sort(file_set *set);
void files_destroy(file_set *set);

/* Whether it can be read again, unlike a pipe. */
bool file_is_regular(const char *path);

typedef struct file_range {
    size_t first, end;
} file_range;

/* Deals the files to `count` workers in runs of about as many bytes, and gives that of `rank`. */
GB_MUST_USE gb_status files_share(file_list files, uint32_t rank, uint32_t count, file_range *own,
                                  gb_error *error);

#endif
