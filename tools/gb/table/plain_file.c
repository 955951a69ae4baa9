#include "table/plain_file.h"

#include "gb_backends.h"
#include "gb_support.h"

#include <errno.h>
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

bool plain_file_is_one(int descriptor) {
    struct stat found;
    char magic[2];
    return fstat(descriptor, &found) == 0 && S_ISREG(found.st_mode) &&
           found.st_size > LEAST_SHARE_BYTES &&
           pread(descriptor, magic, sizeof magic, 0) == sizeof magic &&
           memcmp(magic, "\x1f\x8b", sizeof magic) != 0;
}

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

ssize_t plain_file_read(plain_file *file, char *target, size_t room) {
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
