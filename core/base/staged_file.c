#include "base/staged_file.h"

#include "gb_support.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static gb_status cannot_write(const char *path, gb_error *error) {
    return GB_FAIL(error, GB_ERROR_IO, "cannot write '%.900s': %s", path, strerror(errno));
}

/* The staging file lies beside the target, because a rename cannot cross file systems. Unlike
 * mkstemp, open applies the umask. */
static int create_staging(gb_staged_file *file, mode_t mode) {
    static atomic_uint serial;
    const char *const slash = strrchr(file->target, '/');
    const int folder_length = slash ? (int)(slash + 1 - file->target) : 0;
    int descriptor;
    do {
        snprintf(file->staging, sizeof file->staging, "%.*s.gb-%d-%u", folder_length, file->target,
                 getpid(), atomic_fetch_add(&serial, 1));
        descriptor = open(file->staging, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    } while (descriptor < 0 && errno == EEXIST);
    return descriptor;
}

gb_status gb_staged_file_open(gb_staged_file *file, const char *path, gb_error *error) {
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    if (!exists && (errno != ENOENT || !*path)) return cannot_write(path, error);
    if (!exists || !realpath(path, file->target))
        snprintf(file->target, sizeof file->target, "%s", path);

    if (exists && !S_ISREG(old.st_mode)) {
        file->staging[0] = '\0';
        file->stream = fopen(path, "wbe");
        return file->stream ? GB_OK : cannot_write(path, error);
    }
    if (exists && access(path, W_OK) != 0) return cannot_write(path, error);

    const mode_t mode = exists ? old.st_mode & 0777 : 0666;
    const int descriptor = create_staging(file, mode);
    if (descriptor < 0) return cannot_write(path, error);
    if (exists) (void)fchmod(descriptor, mode);
    file->stream = fdopen(descriptor, "wb");
    if (file->stream) return GB_OK;
    const gb_status status = cannot_write(path, error);
    close(descriptor);
    unlink(file->staging);
    return status;
}

gb_status gb_staged_file_commit(gb_staged_file *file, gb_error *error) {
    const bool staged = file->staging[0] != '\0';
    const bool written = fflush(file->stream) == 0 && !ferror(file->stream) &&
                         (!staged || fsync(fileno(file->stream)) == 0);
    if (written && (!staged || rename(file->staging, file->target) == 0)) {
        fclose(file->stream);
        return GB_OK;
    }
    const gb_status status = cannot_write(file->target, error);
    gb_staged_file_discard(file);
    return status;
}

void gb_staged_file_discard(gb_staged_file *file) {
    fclose(file->stream);
    if (file->staging[0]) unlink(file->staging);
}
