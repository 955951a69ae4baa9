#include "table/source.h"

#include "base/error.h"
#include "gb_support.h"
#include "table/files.h"
#include "text/span.h"

#include <errno.h>

static gb_status open_converter(const char *encoding, iconv_t *converter, gb_error *error) {
    *converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)*converter != -1) return GB_OK;
    if (errno != EINVAL) return GB_OUT_OF_MEMORY(error);
    return GB_FAIL(error, GB_ERROR_ARGUMENT, "unknown encoding '%s'; 'iconv -l' lists them all",
                   EXCERPT(encoding));
}

static gb_status cannot_read(const byte_source *input, gb_error *error) {
    return GB_FAIL(error, GB_ERROR_IO, "cannot read %s: %s", input->name, strerror(errno));
}

gb_status source_open(byte_source *input, const char *path, const char *encoding, int32_t threads,
                      gb_error *error) {
    if (encoding) GB_TRY(open_converter(encoding, &input->converter, error));
    input->encoding = encoding;

    const bool piped = file_is_standard(path);
    snprintf(input->name, sizeof input->name, piped ? "standard input" : "'%.250s'", path);
    if (!plain_file_open(&input->plain, piped ? NULL : path, threads))
        return cannot_read(input, error);
    return gzip_recognise(&input->plain) ? gzip_open(&input->gzip, error) : GB_OK;
}

void source_close(byte_source *input) {
    gzip_close(&input->gzip);
    plain_file_close(&input->plain);
    if (input->encoding) iconv_close(input->converter);
}

/* Adds what it read to `*count`, which is less than `room` only at the end of the input. */
static gb_status read_raw(byte_source *input, char *target, size_t room, size_t *count,
                          gb_error *error) {
    if (input->gzip.is_open)
        return gb_error_context(gzip_read(&input->gzip, &input->plain, target, room, count, error),
                                error, "cannot read %s", input->name);
    const ssize_t got = plain_file_read(&input->plain, target, room);
    if (got < 0) return cannot_read(input, error);
    *count += (size_t)got;
    return GB_OK;
}

/* Returns errno, or zero. Some converters hold a letter back until they know that no accent
 * follows, so they are told of the end. */
static int convert(byte_source *input, bool last, char **end, size_t *room) {
    char *rest = input->raw;
    const bool whole = iconv(input->converter, &rest, &input->raw_count, end, room) != SIZE_MAX &&
                       (!last || iconv(input->converter, NULL, NULL, end, room) != SIZE_MAX);
    const int reason = whole ? 0 : errno;
    memmove(input->raw, rest, input->raw_count);
    return reason;
}

static gb_status read_converted(byte_source *input, char **end, size_t room, gb_error *error) {
    while (!input->ended) {
        GB_TRY(read_raw(input, input->raw + input->raw_count, sizeof input->raw - input->raw_count,
                        &input->raw_count, error));
        const bool last = input->raw_count < sizeof input->raw;
        const int reason = convert(input, last, end, &room);
        if (reason == E2BIG) break;
        if (reason == EILSEQ || (reason == EINVAL && last))
            return GB_FAIL(error, GB_ERROR_FORMAT, "%s is not %s text, as --encoding says it is",
                           input->name, EXCERPT(input->encoding));
        input->ended = last;
    }
    return GB_OK;
}

gb_status source_read(byte_source *input, char **end, const char *limit, gb_error *error) {
    const size_t room = (size_t)(limit - *end);
    if (input->encoding) return read_converted(input, end, room, error);
    size_t count = 0;
    if (!input->ended) GB_TRY(read_raw(input, *end, room, &count, error));
    input->ended |= count < room;
    *end += count;
    return GB_OK;
}
