#include "table/files.h"

#include "base/memory.h"
#include "gb_support.h"

#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>

gb_status files_add(file_set *set, const char *path, gb_error *error) {
    file_list *const list = &set->list;
    if (!gb_reserve(&list->paths, &set->capacity, list->count + 1, sizeof *list->paths))
        return GB_OUT_OF_MEMORY(error);
    const char *const copy = gb_duplicate_text(path);
    if (!copy) return GB_OUT_OF_MEMORY(error);
    ((const char **)list->paths)[list->count++] = copy;
    return GB_OK;
}

/* A pattern that matches nothing stays as it is, and so fails when it is read. A folder that cannot
 * be searched must not pass for one that has no such files. */
gb_status files_expand(file_set *set, const char *pattern, gb_error *error) {
    struct stat unused;
    if (file_is_standard(pattern) || lstat(pattern, &unused) == 0)
        return files_add(set, pattern, error);
    glob_t found = {0};
    const int code = glob(pattern, GLOB_NOSORT | GLOB_ERR, NULL, &found);
    gb_status status = code == GLOB_NOSPACE ? GB_OUT_OF_MEMORY(error)
                       : code != 0          ? files_add(set, pattern, error)
                                            : GB_OK;
    for (size_t i = 0; code == 0 && status == GB_OK && i < found.gl_pathc; i++)
        status = files_add(set, found.gl_pathv[i], error);
    globfree(&found);
    return status;
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void files_sort(file_set *set) {
    const char **const paths = (const char **)set->list.paths;
    const size_t count = set->list.count;
    if (count == 0) return;
    qsort(paths, count, sizeof *paths, compare_paths);
    set->list.count = 1;
    for (size_t i = 1; i < count; i++)
        if (strcmp(paths[i], paths[set->list.count - 1]) == 0)
            gb_release((void *)paths[i]);
        else
            paths[set->list.count++] = paths[i];
}

void files_destroy(file_set *set) {
    for (size_t i = 0; i < set->list.count; i++)
        gb_release((void *)set->list.paths[i]);
    gb_release((void *)set->list.paths);
    *set = (file_set){0};
}

bool file_is_regular(const char *path) {
    struct stat found;
    return !file_is_standard(path) && stat(path, &found) == 0 && S_ISREG(found.st_mode);
}

static gb_status measure(const char *path, bool is_shared, double *bytes, gb_error *error) {
    struct stat found = {0};
    if (!file_is_standard(path) && stat(path, &found) != 0)
        return GB_FAIL(error, GB_ERROR_IO, "cannot read '%.900s': %s", path, strerror(errno));
    if (is_shared && !S_ISREG(found.st_mode))
        return GB_FAIL(
            error, GB_ERROR_ARGUMENT,
            "several workers need files that all of them can read, which '%.900s' is not", path);
    *bytes = (double)found.st_size + 1;
    return GB_OK;
}

/* A file goes to the worker whose equal part of all the bytes holds its middle. */
gb_status files_share(file_list files, uint32_t rank, uint32_t count, file_range *own,
                      gb_error *error) {
    double *const sizes = gb_allocate(files.count, sizeof *sizes);
    gb_status status = sizes ? GB_OK : GB_OUT_OF_MEMORY(error);
    double total = 0, before = 0;
    for (size_t i = 0; status == GB_OK && i < files.count; total += sizes[i++])
        status = measure(files.paths[i], count > 1, &sizes[i], error);
    *own = (file_range){0};
    for (size_t i = 0; status == GB_OK && i < files.count; before += sizes[i++]) {
        const uint32_t owner =
            GB_MIN((uint32_t)((before + sizes[i] / 2) / total * count), count - 1);
        own->first += owner < rank;
        own->end += owner <= rank;
    }
    gb_release(sizes);
    return status;
}
