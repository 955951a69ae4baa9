#include "output/output.h"

#include "gb_support.h"
#include "output/interrupt.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_standard(const char *path) {
    return !path || file_is_standard(path);
}

static bool find_file(const char *path, int standard, struct stat *found) {
    return (is_standard(path) ? fstat(standard, found) : stat(path, found)) == 0 &&
           S_ISREG(found->st_mode);
}

static bool is_one_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool overwrites(const char *path, const char *input) {
    struct stat written, read;
    return find_file(path, STDOUT_FILENO, &written) && find_file(input, STDIN_FILENO, &read) &&
           is_one_file(&written, &read);
}

/* Returns the last part of `path`, or NULL if its folder cannot be found. */
static const char *find_folder(const char *path, struct stat *found) {
    const char *const slash = strrchr(path, '/'), *const name = slash ? slash + 1 : path;
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path);
    return stat(folder, found) == 0 ? name : NULL;
}

bool output_is_same(const char *path, const char *other) {
    struct stat one, two;
    const char *const name = find_folder(path, &one), *const other_name = find_folder(other, &two);
    return (!is_standard(other) && overwrites(path, other)) ||
           (name && other_name && strcmp(name, other_name) == 0 && is_one_file(&one, &two));
}

gb_status output_spare_inputs(const char *path, file_list inputs, gb_error *error) {
    for (size_t i = 0; i < inputs.count; i++)
        if (overwrites(path, inputs.paths[i]))
            return GB_FAIL(error, GB_ERROR_ARGUMENT,
                           "the output would overwrite the input '%.900s'; choose another",
                           inputs.paths[i]);
    return GB_OK;
}

gb_status output_open(output_file *target, const char *path, file_list inputs, gb_error *error) {
    GB_TRY(output_spare_inputs(path, inputs, error));
    if (is_standard(path)) {
        *target = (output_file){.stream = stdout};
        return GB_OK;
    }
    GB_TRY(gb_staged_file_open(&target->file, path, error));
    target->stream = target->file.stream;
    target->path = path;
    return GB_OK;
}

static gb_status cannot_write(const output_file *target, gb_error *error) {
    if (!target->path)
        return GB_FAIL(error, GB_ERROR_IO, "cannot write to standard output: %s", strerror(errno));
    return GB_FAIL(error, GB_ERROR_IO, "cannot write '%.900s': %s", target->path, strerror(errno));
}

gb_status output_write(output_file *target, const void *bytes, size_t count, gb_error *error) {
    return count == 0 || fwrite(bytes, 1, count, target->stream) == count
               ? GB_OK
               : cannot_write(target, error);
}

gb_status output_commit(output_file *target, gb_error *error) {
    if (ferror(target->stream)) return cannot_write(target, error);
    target->stream = NULL;
    if (!target->path) return fflush(stdout) == 0 ? GB_OK : cannot_write(target, error);
    /* For a moment the file may have a name of its own, which a signal must not leave behind. */
    const bool was_deferring = interrupt_defer(true);
    const gb_status status = gb_staged_file_commit(&target->file, error);
    interrupt_defer(was_deferring);
    return status;
}

void output_discard(output_file *target) {
    if (target->stream && target->path) gb_staged_file_discard(&target->file);
    target->stream = NULL;
}
