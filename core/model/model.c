#include "model/model.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/sized.h"
#include "model/format.h"
#include "model/validate.h"

/* Completes a model that has only its image. */
static gb_status open_image(gb_model *model, gb_error *error) {
    GB_TRY(gb_format_read(model, error));
    GB_TRY(gb_model_validate(model, error));
    gb_format_seal(model);
    return gb_engines_create(&model->forest, &model->engines, error);
}

static gb_status keep_if_made(gb_status status, gb_model **model) {
    if (status == GB_OK) return status;
    gb_model_destroy(*model);
    *model = NULL;
    return status;
}

static gb_status write_image(gb_model *model, const gb_model_info *given, gb_error *error) {
    gb_model_info info = {.size = sizeof info};
    gb_forest forest = {.size = sizeof forest};
    GB_TRY(gb_sized_accept(&info, given, "gb_model_info", error));
    GB_TRY(gb_sized_accept(&forest, info.forest, "gb_forest", error));
    info.forest = &forest;

    gb_name_store names = {0};
    gb_strings series = {0};
    gb_status status = gb_names_copy(&names, info.names, forest.features, error);
    if (status == GB_OK)
        status = gb_strings_append(&series, info.history.names, info.history.series_count, "series",
                                   error);
    if (status == GB_OK) status = gb_format_write(model, &info, &names, &series, error);
    gb_strings_clear(&series);
    gb_names_clear(&names);
    return status;
}

gb_status gb_model_create(const gb_model_info *info, gb_model **model, gb_error *error) {
    *model = gb_allocate(1, sizeof **model);
    if (!*model) return GB_OUT_OF_MEMORY(error);
    gb_status status = write_image(*model, info, error);
    if (status == GB_OK) status = open_image(*model, error);
    return keep_if_made(gb_error_context(status, error, "cannot make the model"), model);
}

gb_status gb_model_adopt(void *image, size_t bytes, gb_model **model, gb_error *error) {
    *model = gb_allocate(1, sizeof **model);
    if (!*model) {
        gb_release(image);
        return GB_OUT_OF_MEMORY(error);
    }
    (*model)->image = image;
    (*model)->image_bytes = bytes;
    gb_status status = gb_format_verify(image, bytes, error);
    if (status == GB_OK) status = open_image(*model, error);
    return keep_if_made(status == GB_ERROR_ARGUMENT ? GB_ERROR_FORMAT : status, model);
}

gb_status gb_model_check_covers(const gb_model *model, gb_error *error) {
    if (!gb_names_attribute(model->info.names, GB_NO_COVERS)) return GB_OK;
    return GB_FAIL(error, GB_ERROR_ARGUMENT,
                   "the model's file does not record how many rows reached each node; explain it "
                   "against background rows instead");
}

const void *gb_model_bytes(const gb_model *model, size_t *count) {
    *count = model->image_bytes;
    return model->image;
}

const gb_model_info *gb_model_describe(const gb_model *model) {
    return &model->info;
}

void gb_model_destroy(gb_model *model) {
    if (!model) return;
    gb_engines_destroy(model->engines);
    gb_names_clear(&model->names);
    gb_strings_clear(&model->series);
    gb_release(model->image);
    gb_release(model);
}
