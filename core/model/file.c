/* Saving and loading. */
#include "base/error.h"
#include "base/memory.h"
#include "base/staged_file.h"
#include "gb_support.h"
#include "model/format.h"

#include <errno.h>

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

static gb_status read_image(content *self, FILE *stream, gb_error *error) {
    uint64_t expected;
    GB_TRY(read_up_to(self, stream, GB_FORMAT_OPENING, error));
    GB_TRY(gb_format_recognise(self->data, self->bytes, &expected, error));
    return read_up_to(self, stream, expected + 1, error); /* One more, to see that it ends. */
}

static gb_status load(const char *path, gb_model **model, gb_error *error) {
    FILE *const stream = fopen(path, "rbe");
    if (!stream) return GB_FAIL(error, GB_ERROR_IO, "%s", strerror(errno));
    content image = {0};
    const gb_status status = read_image(&image, stream, error);
    fclose(stream);
    if (status == GB_OK) return gb_model_adopt(image.data, image.bytes, model, error);
    gb_release(image.data);
    return status;
}

gb_status gb_model_load(const char *path, gb_model **model, gb_error *error) {
    *model = NULL;
    if (!path) return GB_FAIL(error, GB_ERROR_ARGUMENT, "the path is NULL");
    return gb_error_context(load(path, model, error), error, "cannot load '%s'", path);
}
