/* Saving and loading. */
#include "base/error.h"
#include "base/limits.h"
#include "base/memory.h"
#include "base/staged_file.h"
#include "formats/import.h"
#include "gb_support.h"
#include "model/format.h"

#include <errno.h>
#include <sys/stat.h>

enum { FIRST_READ = 1 << 20 };

gb_status gb_model_save(const gb_model *model, const char *path, gb_error *error) {
    if (!model || !path) return GB_FAIL(error, GB_ERROR_ARGUMENT, "the model or its path is NULL");
    gb_staged_file file;
    GB_TRY(gb_staged_file_open(&file, path, error));
    fwrite(model->image, 1, model->image_bytes, file.stream);
    return gb_staged_file_commit(&file, error);
}

typedef struct content {
    char *data;
    size_t bytes, room;
} content;

/* Reads until there are `wanted` bytes or the file ends. Memory follows what is really there, not
 * what a damaged header claims. */
static gb_status read_up_to(content *self, FILE *stream, uint64_t wanted, gb_error *error) {
    while (self->bytes < wanted && !feof(stream)) {
        if (!gb_reserve(&self->data, &self->room, GB_MIN(wanted, self->bytes + FIRST_READ), 1))
            return GB_OUT_OF_MEMORY(error);
        const size_t count = GB_MIN(wanted, self->room) - self->bytes;
        self->bytes += fread(self->data + self->bytes, 1, count, stream);
        if (ferror(stream)) return GB_FAIL(error, GB_ERROR_IO, "%s", strerror(errno));
    }
    return GB_OK;
}

/* A file's length is judged before it is read, which a pipe's cannot be. One byte more than is
 * allowed is asked for, to see that it ends. */
static gb_status read_content(content *self, FILE *stream, gb_syntax *syntax, gb_error *error) {
    GB_TRY(read_up_to(self, stream, GB_RECOGNISED_BY, error));
    GB_TRY(gb_recognise((gb_span){self->data, self->bytes}, syntax, error));
    const bool is_own = *syntax == GB_SYNTAX_OWN;
    uint64_t most = GB_MOST_IMPORTED_BYTES;
    if (is_own) GB_TRY(gb_format_recognise(self->data, self->bytes, &most, error));

    struct stat file;
    if (fstat(fileno(stream), &file) == 0 && S_ISREG(file.st_mode)) {
        GB_TRY(is_own ? gb_format_check_length(file.st_size, most, error)
                      : gb_import_check_length(file.st_size, error));
        most = (uint64_t)file.st_size;
        if (!gb_reserve(&self->data, &self->room, most + 1, 1)) return GB_OUT_OF_MEMORY(error);
    }
    return read_up_to(self, stream, most + 1, error);
}

static gb_status load(const char *path, gb_model **model, gb_error *error) {
    FILE *const stream = fopen(path, "rbe");
    if (!stream) return GB_FAIL(error, GB_ERROR_IO, "%s", strerror(errno));
    content file = {0};
    gb_syntax syntax;
    gb_status status = read_content(&file, stream, &syntax, error);
    fclose(stream);
    if (status == GB_OK && syntax == GB_SYNTAX_OWN)
        return gb_model_adopt(file.data, file.bytes, model, error);
    if (status == GB_OK) status = gb_import(syntax, (gb_span){file.data, file.bytes}, model, error);
    gb_release(file.data);
    return status;
}

gb_status gb_model_load(const char *path, gb_model **model, gb_error *error) {
    *model = NULL;
    if (!path) return GB_FAIL(error, GB_ERROR_ARGUMENT, "the path is NULL");
    return gb_error_context(load(path, model, error), error, "cannot load '%s'", path);
}

static gb_status from_bytes(gb_span given, gb_model **model, gb_error *error) {
    gb_syntax syntax;
    GB_TRY(gb_recognise(given, &syntax, error));
    if (syntax != GB_SYNTAX_OWN) return gb_import(syntax, given, model, error);
    void *const image = gb_duplicate(given.data, given.bytes, 1);
    return image ? gb_model_adopt(image, given.bytes, model, error) : GB_OUT_OF_MEMORY(error);
}

gb_status gb_model_from_bytes(const void *bytes, size_t count, gb_model **model, gb_error *error) {
    *model = NULL;
    const gb_span given = bytes ? (gb_span){bytes, count} : (gb_span){"", 0};
    return gb_error_context(from_bytes(given, model, error), error, "cannot load the model");
}
