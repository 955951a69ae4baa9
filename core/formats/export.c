#include "formats/export.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/plain_numbers.h"
#include "base/staged_file.h"
#include "formats/by_value.h"
#include "gb_support.h"

#include <stdlib.h>

gb_levels gb_export_levels(const gb_model_info *model, uint32_t feature) {
    return model->names->levels ? model->names->levels[feature] : (gb_levels){0};
}

bool gb_levels_are_integers(gb_levels levels) {
    for (uint32_t i = 0; levels.names && i < levels.count; i++) {
        char text[32];
        snprintf(text, sizeof text, "%lld", strtoll(levels.names[i], NULL, 10));
        if (strcmp(text, levels.names[i]) != 0) return false;
    }
    return levels.names;
}

static gb_status check_rounds(const gb_model_info *model, gb_error *error) {
    const gb_forest *const forest = model->forest;
    if (forest->tree_count == 0) return GB_FAIL(error, GB_ERROR_ARGUMENT, "the model has no trees");
    uint32_t *const counts = gb_allocate(forest->outputs, sizeof *counts);
    if (!counts) return GB_OUT_OF_MEMORY(error);
    const uint32_t each = model->trees_per_round / forest->outputs;
    bool even = true;
    for (uint32_t i = 0; i < forest->tree_count; i++)
        even &= ++counts[forest->trees[i].output] <= (i / model->trees_per_round + 1) * each;
    gb_release(counts);
    if (even) return GB_OK;
    return GB_FAIL(error, GB_ERROR_ARGUMENT, "some outputs have more trees in a round than others");
}

typedef gb_status writer(const gb_model_info *model, FILE *stream, gb_error *error);

/* Only the best rounds are written, because not every reader would stop there by itself. */
static gb_status write_best(writer *write, const gb_model *model, FILE *stream, gb_error *error) {
    gb_model_info info = *gb_model_describe(model);
    gb_forest forest = *info.forest;
    info.forest = &forest;
    if (info.best_rounds) forest.tree_count = info.best_rounds * info.trees_per_round;
    GB_TRY(check_rounds(&info, error));
    const gb_tree *const last = &forest.trees[forest.tree_count - 1];
    forest.node_count = last->first + last->count;

    const gb_host_numbers host = gb_plain_numbers_enter();
    gb_by_value copy = {0};
    gb_status status = gb_by_value_rewrite(&copy, &info, error);
    if (status == GB_OK) status = write(&info, stream, error);
    gb_by_value_clear(&copy);
    gb_plain_numbers_leave(host);
    return status;
}

gb_status gb_model_export(const gb_model *model, const char *format, const char *path,
                          gb_error *error) {
    if (!model || !format || !path)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "the model, its format or its path is NULL");
    if (strcmp(format, "gb") == 0) return gb_model_save(model, path, error);
    const bool is_xgboost = strcmp(format, "xgboost") == 0;
    if (!is_xgboost && strcmp(format, "lightgbm") != 0)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "the format must be gb, xgboost or lightgbm, not '%.100s'", format);

    gb_staged_file file;
    GB_TRY(gb_staged_file_open(&file, path, error));
    const gb_status status =
        write_best(is_xgboost ? gb_xgboost_write : gb_lightgbm_write, model, file.stream, error);
    if (status == GB_OK) return gb_staged_file_commit(&file, error);
    gb_staged_file_discard(&file);
    return gb_error_context(status, error, "cannot export to %s",
                            is_xgboost ? "XGBoost" : "LightGBM");
}
