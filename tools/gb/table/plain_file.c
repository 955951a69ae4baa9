#include "table/plain_file.h"

#include "gb_backends.h"
#include "gb_support.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_SHARES = 16, LEAST_SHARE_BYTES = 1 << 20 };

typedef struct transfer {
    const plain_file *file;
    char *target;
    size_t room, share_bytes;
    size_t counts[MAX_SHARES];
    int failures[MAX_SHARES];
} transfer;

static void read_share(void *context, int64_t index, int32_t worker) {
    (void)worker;
    transfer *const job = context;
    const size_t first = (size_t)index * job->share_bytes,
                 end = GB_MIN(first + job->share_bytes, job->room);
    size_t at = first;
    while (at < end) {
        const ssize_t count =
            pread(job->file->descriptor, job->target + at, end - at, job->file->offset + (off_t)at);
        if (count < 0) job->failures[index] = errno;
        if (count <= 0) break;
        at += (size_t)count;
    }
    job->counts[index] = at - first;
}

static ssize_t read_in_shares(plain_file *file, char *target, size_t room) {
    transfer job = {.file = file,
                    .target = target,
                    .room = room,
                    .share_bytes = GB_MAX(LEAST_SHARE_BYTES, GB_DIVIDE_UP(room, MAX_SHARES))};
    const size_t shares = GB_DIVIDE_UP(room, job.share_bytes);
    gb_parallel_for(file->threads, (int64_t)shares, read_share, &job);

    size_t total = 0;
    for (size_t i = 0; i < shares && total == i * job.share_bytes; i++) {
        errno = job.failures[i];
        if (errno != 0) return -1;
        total += job.counts[i];
    }
    file->offset += (off_t)total;
    return (ssize_t)total;
}

/* A terminal would wait for more after its end, so that is remembered. */
static ssize_t read_in_turn(plain_file *file, char *target, size_t room) {
    size_t total = 0;
    while (total < room && !file->ended) {
        const ssize_t count = read(file->descriptor, target + total, room - total);
        if (count < 0) return -1;
        file->ended = count == 0;
        total += (size_t)count;
    }
    return (ssize_t)total;
}

ssize_t plain_file_read(plain_file *file, char *target, size_t room) {
    const size_t ready = GB_MIN(room, file->opening_count - file->opening_used);
    memcpy(target, file->opening + file->opening_used, ready);
    file->opening_used += ready;
    const bool is_shared = file->is_large && room > ready;
    const ssize_t count =
        (is_shared ? read_in_shares : read_in_turn)(file, target + ready, room - ready);
    return count < 0 ? count : count + (ssize_t)ready;
}

bool plain_file_open(plain_file *file, const char *path, int32_t threads) {
    const int descriptor =
        path ? open(path, O_RDONLY | O_CLOEXEC) : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    if (descriptor < 0) return false;
    *file = (plain_file){.is_open = true, .descriptor = descriptor, .threads = threads};
    struct stat found;
    file->is_large = path && fstat(descriptor, &found) == 0 && S_ISREG(found.st_mode) &&
                     found.st_size > LEAST_SHARE_BYTES;
    const ssize_t count = read_in_turn(file, file->opening, sizeof file->opening);
    file->offset = count;
    file->opening_count = (size_t)GB_MAX(count, 0);
    return count >= 0;
}

void plain_file_close(plain_file *file) {
    if (file->is_open) close(file->descriptor);
}
