#include "formats/catboost/features.h"

#include "gb_support.h"

enum { KEY_BYTES = 32, ANY_FEATURE = -1 };

/* Hashes are written with a sign in some places and without in others. */
static const char *key_of(char key[static KEY_BYTES], int64_t feature, gb_field hash) {
    snprintf(key, KEY_BYTES, "%d:%u", (int)feature,
             (uint32_t)gb_field_integer(hash, INT32_MIN, UINT32_MAX));
    return key;
}

/* Takes over `value`. */
static gb_status remember(gb_catboost_features *self, int64_t feature, gb_field hash,
                          json_object *value, gb_error *error) {
    char key[KEY_BYTES];
    if (value && json_object_object_add(self->categories, key_of(key, feature, hash), value) == 0)
        return GB_OK;
    json_object_put(value);
    return GB_OUT_OF_MEMORY(error);
}

static gb_field recall(const gb_catboost_features *self, int64_t feature, gb_field hash) {
    char key[KEY_BYTES];
    hash.value = json_object_object_get(self->categories, key_of(key, feature, hash));
    return hash;
}

static gb_status read_hashes(gb_catboost_features *self, gb_field hashes, gb_error *error) {
    self->categories = json_object_new_object();
    if (!self->categories) return GB_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < gb_field_length(hashes); i++) {
        const gb_field pair = gb_field_item(hashes, i);
        const char *const name = gb_field_text(gb_field_member(pair, "value"));
        GB_TRY(remember(self, ANY_FEATURE, gb_field_member(pair, "hash"),
                        json_object_new_string(name), error));
    }
    return GB_OK;
}

/* `hashes` has only the categories that splits test for. A feature with none still gets one, which
 * marks it as categorical. */
static gb_status read_levels(gb_catboost_features *self, gb_field hashes, uint32_t feature,
                             const gb_draft *draft, gb_naming *naming, gb_error *error) {
    const size_t count = gb_field_length(hashes);
    if (count == 0) return gb_naming_add_level(naming, draft, feature, gb_span_of("0"), error);
    for (size_t i = 0; i < count; i++) {
        const gb_field hash = gb_field_item(hashes, i), name = recall(self, ANY_FEATURE, hash);
        if (!name.value)
            return GB_FAIL(error, GB_ERROR_FORMAT,
                           "it has only hashes of its categories; give it their names with "
                           "save_model('model.json', format='json', pool=training_pool), and load "
                           "that file");
        GB_TRY(remember(self, feature, hash, json_object_new_int((int32_t)i), error));
        GB_TRY(gb_naming_add_level(naming, draft, feature, gb_span_of(gb_field_text(name)), error));
    }
    return GB_OK;
}

static int64_t column_of(gb_field feature) {
    return gb_field_integer(gb_field_member(feature, "flat_feature_index"), 0, INT32_MAX);
}

/* Each of the two lists is in the order of the columns. */
static gb_status read_columns(gb_catboost_features *self, const gb_draft *draft, gb_naming *naming,
                              gb_error *error) {
    bool all_named = true;
    for (uint32_t column = 0, numeric = 0; column < draft->forest.features; column++) {
        gb_field feature = gb_field_item(self->numeric, numeric);
        if (feature.value && column_of(feature) == column) {
            numeric++;
        } else {
            feature = gb_field_item(self->categorical, column - numeric);
            gb_field_integer(gb_field_member(feature, "flat_feature_index"), column, column);
            GB_TRY(gb_field_check(feature, error));
            GB_TRY(read_levels(self, gb_field_member(feature, "values"), column, draft, naming,
                               error));
        }
        const gb_field id = gb_field_member(feature, "feature_id");
        const char *const name = id.value ? gb_field_text(id) : "";
        all_named &= *name != '\0';
        GB_TRY(gb_naming_add(naming, GB_NAMES_FEATURES, name, error));
    }
    if (!all_named) gb_strings_clear(&naming->lists[GB_NAMES_FEATURES]);
    return GB_OK;
}

gb_status gb_catboost_features_read(gb_catboost_features *features, gb_field info, uint32_t outputs,
                                    gb_draft *draft, gb_naming *naming, gb_error *error) {
    if (gb_field_length(gb_field_member(info, "ctrs")) > 0)
        return GB_FAIL(error, GB_ERROR_FORMAT,
                       "it encodes categories with counters, which are not trees; train with "
                       "one_hot_max_size at least the number of categories, or encode them first");
    if (gb_field_length(gb_field_member(info, "text_features")) > 0 ||
        gb_field_length(gb_field_member(info, "embedding_features")) > 0)
        return GB_FAIL(error, GB_ERROR_FORMAT,
                       "it has text or embedding features; turn them into numbers before training");
    features->numeric = gb_field_member(info, "float_features");
    features->categorical = gb_field_member(info, "categorical_features");
    const size_t count =
        gb_field_length(features->numeric) + gb_field_length(features->categorical);
    GB_TRY(gb_draft_start(draft, (uint32_t)count, outputs, error));
    GB_TRY(read_hashes(features, gb_field_member(info, "cat_features_hash"), error));
    return read_columns(features, draft, naming, error);
}

void gb_catboost_features_clear(gb_catboost_features *features) {
    json_object_put(features->categories);
}

static gb_field feature_of(gb_field split, const char *index, gb_field list) {
    return gb_field_item(list, gb_field_integer(gb_field_member(split, index), 0, INT32_MAX));
}

static bool missing_passes(gb_field feature) {
    return gb_field_integer(gb_field_member(feature, "has_nans"), 0, 1) &&
           strcmp(gb_field_text(gb_field_member(feature, "nan_value_treatment")), "AsTrue") == 0;
}

/* A row passes if its value, rounded to float32, is above the border, or if it has the category. */
gb_status gb_catboost_read_split(const gb_catboost_features *features, gb_field split, uint32_t no,
                                 uint32_t yes, gb_sketch_node *target, gb_draft *draft,
                                 gb_error *error) {
    const gb_field type = gb_field_member(split, "split_type");
    gb_node *const node = &target->node;
    *target = (gb_sketch_node){.node = {.left = no, .flags = GB_NODE_MISSING_LEFT}, .right = yes};
    if (strcmp(gb_field_text(type), "FloatFeature") == 0) {
        const gb_field feature = feature_of(split, "float_feature_index", features->numeric);
        node->feature = (int32_t)column_of(feature);
        node->threshold = gb_threshold_widen(gb_field_float(gb_field_member(split, "border")));
        if (missing_passes(feature)) node->flags = 0;
        return gb_field_check(split, error);
    }
    if (strcmp(gb_field_text(type), "OneHotFeature") != 0)
        gb_field_reject(type, "is neither numeric nor one-hot");
    node->feature =
        (int32_t)column_of(feature_of(split, "cat_feature_index", features->categorical));
    const gb_field number = recall(features, node->feature, gb_field_member(split, "value"));
    const int64_t category = gb_field_integer(number, 0, INT32_MAX);
    GB_TRY(gb_field_check(split, error));
    gb_sketch_swap(target);
    GB_TRY(gb_draft_open_set(draft, node, error));
    return gb_draft_include(draft, node, category, error);
}
