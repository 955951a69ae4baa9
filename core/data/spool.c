#include "data/spool.h"

#include "base/memory.h"
#include "gb_support.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static const char *folder(void) {
    const char *const chosen = secure_getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/tmp";
}

static gb_status cannot_keep(int cause, gb_error *error) {
    return GB_FAIL(error, GB_ERROR_IO,
                   "cannot keep a table that is read only once in a temporary file in '%.700s': "
                   "%s; name another folder in TMPDIR, or give a source that can be read again",
                   folder(), strerror(cause));
}

/* mkostemp gives the mode 0600, and the name is gone before anything is written. */
static gb_status open_file(gb_spool *self, gb_error *error) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/libgb-XXXXXX", folder()) >= (int)sizeof path)
        return cannot_keep(ENAMETOOLONG, error);
    const int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0) return cannot_keep(errno, error);
    if (unlink(path) == 0) self->file = fdopen(descriptor, "w+b");
    if (self->file) return GB_OK;
    const int cause = errno;
    close(descriptor);
    return cannot_keep(cause, error);
}

static void release_parcels(gb_spool *self) {
    while (self->count > 0)
        gb_release(self->parcels[--self->count]);
}

gb_status gb_spool_spill(gb_spool *spool, gb_error *error) {
    if (!spool->file) GB_TRY(open_file(spool, error));
    for (size_t i = 0; i < spool->count; i++)
        if (fwrite(spool->parcels[i], spool->parcels[i]->bytes, 1, spool->file) != 1)
            return cannot_keep(errno, error);
    release_parcels(spool);
    return fflush(spool->file) == 0 ? GB_OK : cannot_keep(errno, error);
}

gb_status gb_spool_add(gb_spool *spool, const gb_rows *rows, gb_error *error) {
    if (!gb_reserve(&spool->parcels, &spool->room, spool->count + 1, sizeof(gb_parcel *)))
        return GB_OUT_OF_MEMORY(error);
    gb_parcel *const parcel = gb_parcel_of_rows(rows);
    if (!parcel) return GB_OUT_OF_MEMORY(error);
    spool->parcels[spool->count++] = parcel;
    spool->bytes += parcel->bytes;
    spool->largest = GB_MAX(spool->largest, parcel->bytes);
    return spool->file ? gb_spool_spill(spool, error) : GB_OK;
}

/* `room` holds the largest parcel. */
static gb_status read_parcel(const gb_spool *self, gb_parcel *room, gb_error *error) {
    if (fread(room, sizeof *room, 1, self->file) == 1 && room->bytes > sizeof *room &&
        room->bytes <= self->largest &&
        fread(room + 1, room->bytes - sizeof *room, 1, self->file) == 1)
        return GB_OK;
    return cannot_keep(ferror(self->file) ? errno : EIO, error);
}

static gb_status replay(const gb_spool *self, gb_parcel *room, gb_rows_task *task, void *context,
                        gb_error *error) {
    if (room && fseek(self->file, 0, SEEK_SET) != 0) return cannot_keep(errno, error);
    uint32_t first = 0;
    for (uint64_t done = 0, index = 0; done < self->bytes; index++) {
        if (room) GB_TRY(read_parcel(self, room, error));
        const gb_parcel *const parcel = room ? room : self->parcels[index];
        gb_rows rows = gb_parcel_open(parcel);
        rows.first = first;
        GB_TRY(task(context, &rows, error));
        first += parcel->rows;
        done += parcel->bytes;
    }
    return GB_OK;
}

gb_status gb_spool_replay(const gb_spool *spool, gb_rows_task *task, void *context,
                          gb_error *error) {
    gb_parcel *const room = spool->file ? gb_allocate(spool->largest, 1) : NULL;
    if (spool->file && !room) return GB_OUT_OF_MEMORY(error);
    const gb_status status = replay(spool, room, task, context, error);
    gb_release(room);
    return status;
}

void gb_spool_clear(gb_spool *spool) {
    release_parcels(spool);
    gb_release((void *)spool->parcels);
    if (spool->file) (void)fclose(spool->file);
    *spool = (gb_spool){0};
}
