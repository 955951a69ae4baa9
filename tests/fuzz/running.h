/* Runs the command within this process, on files in a temporary folder. */
#ifndef GB_FUZZ_RUNNING_H
#define GB_FUZZ_RUNNING_H

#include "command.h"

#include <limits.h>

typedef struct path {
    char text[PATH_MAX];
} path;

/* Whoever makes such a file removes it. */
path path_of(const char *name);
path write_file(const char *name, const void *bytes, size_t count);

/* All zeros is empty. The items end with NULL. */
typedef struct words {
    const char *items[32];
    size_t count;
} words;

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

void add_words(words *list, const char *const *more);

/* Returns whether it succeeded, as `accepted` does. */
bool run(const command *chosen, words line, const char *const *more);

#endif
