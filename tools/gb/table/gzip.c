#include "table/gzip.h"

#include "base/limits.h"
#include "gb_support.h"

#include <errno.h>

bool gzip_recognise(const plain_file *file) {
    return file->opening_count == 2 && memcmp(file->opening, "\x1f\x8b", 2) == 0;
}

gb_status gzip_open(gzip_reader *reader, gb_error *error) {
    enum { GZIP_WRAPPER = 16 };
    reader->is_open = inflateInit2(&reader->stream, GZIP_WRAPPER + MAX_WBITS) == Z_OK;
    return reader->is_open ? GB_OK : GB_OUT_OF_MEMORY(error);
}

void gzip_close(gzip_reader *reader) {
    if (reader->is_open) inflateEnd(&reader->stream);
}

static gb_status refill(gzip_reader *reader, plain_file *file, gb_error *error) {
    const ssize_t count = plain_file_read(file, (char *)reader->packed, sizeof reader->packed);
    if (count < 0) return GB_FAIL(error, GB_ERROR_IO, "%s", strerror(errno));
    reader->stream.next_in = reader->packed;
    reader->stream.avail_in = (uInt)count;
    reader->consumed += (uint64_t)count;
    return GB_OK;
}

/* A file may have many members, and zeros after one, with which tapes were padded. */
static gb_status advance(gzip_reader *reader, gb_error *error) {
    z_stream *const stream = &reader->stream;
    if (!reader->in_member && *stream->next_in == 0) {
        stream->next_in++;
        stream->avail_in--;
        return GB_OK;
    }
    reader->in_member = true;
    switch (inflate(stream, Z_NO_FLUSH)) {
    case Z_OK: return GB_OK;
    case Z_STREAM_END:
        reader->in_member = false;
        inflateReset(stream);
        return GB_OK;
    case Z_MEM_ERROR: return GB_OUT_OF_MEMORY(error);
    case Z_BUF_ERROR: return GB_FAIL(error, GB_ERROR_FORMAT, "its gzip data is cut short");
    default: return GB_FAIL(error, GB_ERROR_FORMAT, "its gzip data is damaged");
    }
}

/* Each stretch is judged by itself, so that ordinary data cannot make room for a bomb. */
static gb_status check_growth(gzip_reader *reader, gb_error *error) {
    const uint64_t used = reader->consumed - reader->stream.avail_in;
    const uint64_t produced = reader->produced;
    if (produced < GB_INFLATED_STRETCH) return GB_OK;
    reader->consumed -= used;
    reader->produced = 0;
    if (produced <= GB_MOST_INFLATION * used) return GB_OK;
    return GB_FAIL(error, GB_ERROR_FORMAT,
                   "its gzip data grows more than %d times, which is the limit; if you trust it, "
                   "unpack it first",
                   GB_MOST_INFLATION);
}

gb_status gzip_read(gzip_reader *reader, plain_file *file, char *target, size_t room, size_t *count,
                    gb_error *error) {
    z_stream *const stream = &reader->stream;
    stream->next_out = (Bytef *)target;
    stream->avail_out = (uInt)room;
    while (stream->avail_out > 0) {
        if (stream->avail_in == 0) GB_TRY(refill(reader, file, error));
        if (stream->avail_in == 0 && !reader->in_member) break;
        GB_TRY(advance(reader, error));
    }
    *count += room - stream->avail_out;
    reader->produced += room - stream->avail_out;
    return check_growth(reader, error);
}
