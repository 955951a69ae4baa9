/* Only a rename replaces a file in one step, and it cannot cross file systems. So the finished file
 * gets a passing name beside its target: by a link, or where it cannot be linked, as on NFS, by a
 * copy. Functions here that return -1 or false set errno. */
#include "base/staged_file.h"

#include "gb_support.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct sibling {
    char path[PATH_MAX + 32];
} sibling;

static sibling beside(const char *target, const char *name) {
    const char *const slash = strrchr(target, '/');
    sibling made;
    snprintf(made.path, sizeof made.path, "%.*s%s", slash ? (int)(slash + 1 - target) : 0, target,
             name);
    return made;
}

static sibling passing_name(const char *target) {
    static atomic_uint serial;
    char name[32];
    snprintf(name, sizeof name, ".gb-%d-%u", getpid(), atomic_fetch_add(&serial, 1));
    return beside(target, name);
}

/* Unlike mkstemp, open applies the umask. */
static int create_named(const char *target, mode_t mode, sibling *name) {
    int descriptor;
    do {
        *name = passing_name(target);
        descriptor = open(name->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    } while (descriptor < 0 && errno == EEXIST);
    return descriptor;
}

static int create_nameless(const char *target, mode_t mode) {
    int descriptor = open(beside(target, ".").path, O_RDWR | O_TMPFILE | O_CLOEXEC, mode);
    if (descriptor >= 0) return descriptor;
    sibling name;
    descriptor = create_named(target, mode, &name);
    if (descriptor >= 0) unlink(name.path);
    return descriptor;
}

/* Only root may give a file away, but others may keep its group. */
static void take_after(int descriptor, const struct stat *old) {
    (void)(fchown(descriptor, old->st_uid, old->st_gid) == 0 ||
           fchown(descriptor, (uid_t)-1, old->st_gid) == 0);
    (void)fchmod(descriptor, old->st_mode & 0777);
}

static gb_status cannot_write(const char *path, gb_error *error) {
    const int cause = errno ? errno : EIO; /* That of an earlier write may be gone. */
    return GB_FAIL(error, cause == ENOMEM ? GB_ERROR_MEMORY : GB_ERROR_IO,
                   "cannot write '%.900s': %s", path, strerror(cause));
}

gb_status gb_staged_file_open(gb_staged_file *file, const char *path, gb_error *error) {
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    if (!exists && (errno != ENOENT || !*path)) return cannot_write(path, error);
    snprintf(file->target, sizeof file->target, "%s", path);
    file->is_staged = !exists || S_ISREG(old.st_mode);
    if (!file->is_staged) {
        file->stream = fopen(path, "wbe");
        return file->stream ? GB_OK : cannot_write(path, error);
    }
    if (exists && (!realpath(path, file->target) || access(path, W_OK) != 0))
        return cannot_write(path, error);

    const int descriptor = create_nameless(file->target, exists ? old.st_mode & 0777 : 0666);
    if (descriptor < 0) return cannot_write(path, error);
    if (exists) take_after(descriptor, &old);
    file->stream = fdopen(descriptor, "wb");
    if (file->stream) return GB_OK;
    const gb_status status = cannot_write(path, error);
    close(descriptor);
    return status;
}

static bool link_as(int descriptor, const char *path) {
    char own[32];
    snprintf(own, sizeof own, "/proc/self/fd/%d", descriptor);
    return linkat(AT_FDCWD, own, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

static bool abandon(const sibling *name) {
    const int cause = errno;
    unlink(name->path);
    errno = cause;
    return false;
}

static bool copy_beside(int descriptor, const char *target, sibling *name) {
    struct stat own;
    if (fstat(descriptor, &own) != 0) return false;
    const int copy = create_named(target, own.st_mode & 0777, name);
    if (copy < 0) return false;
    take_after(copy, &own);
    off_t copied = 0;
    while (copied < own.st_size && sendfile(copy, descriptor, &copied, own.st_size - copied) > 0) {
    }
    const bool is_whole = copied == own.st_size && fsync(copy) == 0;
    return (close(copy) == 0 && is_whole) || abandon(name);
}

static bool put_in_place(int descriptor, const char *target) {
    if (fsync(descriptor) != 0) return false;
    if (link_as(descriptor, target)) return true; /* There was nothing to replace. */
    sibling name = passing_name(target);
    if (!link_as(descriptor, name.path) && !copy_beside(descriptor, target, &name)) return false;
    return rename(name.path, target) == 0 || abandon(&name);
}

/* Makes the new name outlast a loss of power. Failing that the old file does, so it is no error. */
static void sync_folder(const char *target) {
    const int folder = open(beside(target, ".").path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) return;
    fsync(folder);
    close(folder);
}

gb_status gb_staged_file_commit(gb_staged_file *file, gb_error *error) {
    const bool is_done = fflush(file->stream) == 0 && !ferror(file->stream) &&
                         (!file->is_staged || put_in_place(fileno(file->stream), file->target));
    const gb_status status = is_done ? GB_OK : cannot_write(file->target, error);
    if (is_done && file->is_staged) sync_folder(file->target);
    fclose(file->stream);
    return status;
}

void gb_staged_file_discard(gb_staged_file *file) {
    fclose(file->stream);
}
