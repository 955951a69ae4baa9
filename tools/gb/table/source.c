#include "table/source.h"

#include "gb_support.h"
#include "text/span.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static gb_status open_converter(const char *encoding, iconv_t *converter, gb_error *error) {
    *converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)*converter != -1) return GB_OK;
    if (errno != EINVAL) return GB_OUT_OF_MEMORY(error);
    return GB_FAIL(error, GB_ERROR_ARGUMENT, "unknown encoding '%s'; 'iconv -l' lists them all",
                   EXCERPT(encoding));
}

static gb_status cannot_read(const byte_source *input, const char *reason, gb_error *error) {
    return GB_FAIL(error, GB_ERROR_IO, "cannot read %s: %s", input->name, reason);
}

gb_status source_open(byte_source *input, const char *path, const char *encoding, int32_t threads,
                      gb_error *error) {
    if (encoding) GB_TRY(open_converter(encoding, &input->converter, error));
    input->encoding = encoding;

    const bool piped = strcmp(path, "-") == 0;
    snprintf(input->name, sizeof input->name, piped ? "standard input" : "'%.250s'", path);
    const int descriptor = piped ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return cannot_read(input, strerror(errno), error);
    input->is_plain = !piped && plain_file_is_one(descriptor);
    input->plain = (plain_file){.descriptor = descriptor, .threads = threads};
    input->file = gzdopen(descriptor, "rb");
    if (input->file) return GB_OK;
    close(descriptor);
    return GB_OUT_OF_MEMORY(error);
}

void source_close(byte_source *input) {
    if (input->file) gzclose(input->file);
    if (input->encoding) iconv_close(input->converter);
}

/* Adds what it read to `*count`, which is less than `room` only at the end of the input. */
static gb_status read_raw(byte_source *input, char *target, size_t room, size_t *count,
                          gb_error *error) {
    if (input->is_plain) {
        const ssize_t got = plain_file_read(&input->plain, target, room);
        if (got < 0) return cannot_read(input, strerror(errno), error);
        *count += (size_t)got;
        return GB_OK;
    }
    *count += gzfread(target, 1, room, input->file);
    int code;
    gzerror(input->file, &code);
    switch (code) {
    case Z_OK: return GB_OK;
    case Z_ERRNO: return cannot_read(input, strerror(errno), error);
    case Z_MEM_ERROR: return GB_OUT_OF_MEMORY(error);
    case Z_BUF_ERROR: return cannot_read(input, "its gzip data is cut short", error);
    default: return cannot_read(input, "its gzip data is damaged", error);
    }
}

static gb_status read_converted(byte_source *input, char **end, size_t room, gb_error *error) {
    while (!input->ended) {
        GB_TRY(read_raw(input, input->raw + input->raw_count, sizeof input->raw - input->raw_count,
                        &input->raw_count, error));
        const bool last = input->raw_count < sizeof input->raw;
        char *rest = input->raw;
        const bool whole =
            iconv(input->converter, &rest, &input->raw_count, end, &room) != SIZE_MAX;
        const int reason = whole ? 0 : errno;
        memmove(input->raw, rest, input->raw_count);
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

static bool is_ascii(char byte) {
    return (signed char)byte > 0;
}

/* The end of the ASCII text at `text`. The inner loop has no exit, so that it vectorises. */
static const char *skip_ascii(const char *text, const char *end) {
    enum { STRIDE = 64 };
    for (; end - text >= STRIDE; text += STRIDE) {
        unsigned char odd = 0;
        for (int i = 0; i < STRIDE; i++)
            odd |= !is_ascii(text[i]);
        if (odd) break;
    }
    while (text < end && is_ascii(*text))
        text++;
    return text;
}

gb_status source_find_flaw(const char *text, const char *end, const char **flaw, gb_error *error) {
    *flaw = NULL;
    text = skip_ascii(text, end);
    if (text == end) return GB_OK;

    iconv_t checker;
    GB_TRY(open_converter("UTF-8", &checker, error));
    while (text < end && !*flaw) {
        char copy[256], *target = copy, *rest = (char *)text;
        size_t left = GB_MIN((size_t)(end - text), sizeof copy), room = sizeof copy;
        const bool invalid =
            iconv(checker, &rest, &left, &target, &room) == SIZE_MAX && errno == EILSEQ;
        *flaw = memchr(text, '\0', (size_t)(rest - text));
        if (invalid && !*flaw) *flaw = rest;
        text = rest > text ? skip_ascii(rest, end) : end;
    }
    iconv_close(checker);
    return GB_OK;
}
