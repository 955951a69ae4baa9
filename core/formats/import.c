#include "formats/import.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/plain_numbers.h"
#include "formats/catboost/read.h"
#include "formats/json/text.h"
#include "formats/json/ubjson.h"
#include "formats/lightgbm/read.h"
#include "formats/xgboost/read.h"
#include "gb_support.h"
#include "model/model.h"

gb_status gb_import_check_length(uint64_t bytes, gb_error *error) {
    if (bytes <= GB_MOST_IMPORTED_BYTES) return GB_OK;
    return GB_FAIL(error, GB_ERROR_FORMAT,
                   "it is longer than the %d bytes that another library's model may have",
                   GB_MOST_IMPORTED_BYTES);
}

/* Records where a model came from, or which reader failed. */
static gb_status credit(const char *source, gb_status status, gb_naming *naming, gb_error *error) {
    GB_TRY(gb_error_context(status, error, "%s model", source));
    return gb_naming_add_attribute(naming, "source", source, error);
}

static gb_status read_document(gb_field root, gb_draft *draft, gb_naming *naming, gb_error *error) {
    if (gb_field_member(root, "learner").value)
        return credit("xgboost", gb_xgboost_read(root, draft, naming, error), naming, error);
    if (gb_field_member(root, "features_info").value)
        return credit("catboost", gb_catboost_read(root, draft, naming, error), naming, error);
    if (gb_field_member(root, "tree_info").value)
        return GB_FAIL(error, GB_ERROR_FORMAT,
                       "it is a LightGBM dump; write the model with save_model('model.txt')");
    return GB_FAIL(error, GB_ERROR_FORMAT, "it is JSON, but not a model of XGBoost or CatBoost");
}

static gb_status read_content(gb_syntax syntax, gb_span content, gb_draft *draft, gb_naming *naming,
                              gb_error *error) {
    if (syntax == GB_SYNTAX_LIGHTGBM)
        return credit("lightgbm", gb_lightgbm_read(gb_skip_preamble(content), draft, naming, error),
                      naming, error);
    json_object *root;
    GB_TRY(syntax == GB_SYNTAX_JSON ? gb_json_parse(gb_skip_preamble(content), &root, error)
                                    : gb_ubjson_parse(content, &root, error));
    gb_field_fault fault = {0};
    const gb_status status = read_document((gb_field){root, "", &fault}, draft, naming, error);
    json_object_put(root);
    return status;
}

/* Some files have no covers, such as XGBoost's with the first vector leaves. */
static bool lacks_covers(const gb_draft *draft) {
    for (uint32_t i = 0; i < draft->forest.tree_count; i++) {
        const gb_tree *const tree = &draft->trees[i];
        const gb_node *const nodes = draft->nodes + tree->first;
        if (tree->count > 1 && nodes[1].cover == 0 && nodes[2].cover == 0) return true;
    }
    return false;
}

gb_status gb_import(gb_syntax syntax, gb_span content, gb_model **model, gb_error *error) {
    GB_TRY(gb_import_check_length(content.bytes, error));
    gb_draft draft = {0};
    gb_naming naming = {0};
    const gb_host_numbers host = gb_plain_numbers_enter();
    gb_status status = read_content(syntax, content, &draft, &naming, error);
    if (status == GB_OK && lacks_covers(&draft))
        status = gb_naming_add_attribute(&naming, GB_NO_COVERS, "true", error);
    if (status == GB_OK) status = gb_naming_finish(&naming, &draft, error);
    if (status == GB_OK) status = gb_draft_finish(&draft, model, error);
    gb_plain_numbers_leave(host);
    gb_naming_clear(&naming);
    gb_draft_clear(&draft);
    return status == GB_ERROR_ARGUMENT ? GB_ERROR_FORMAT : status;
}
