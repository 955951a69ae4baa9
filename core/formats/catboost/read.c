#include "formats/catboost/read.h"

#include "base/error.h"
#include "gb_support.h"

typedef struct loss {
    const char *name, *own_name;
    gb_link link;
    bool classifies;
} loss;

static const loss losses[] = {
    {"RMSE", "reg:squarederror", GB_LINK_IDENTITY},
    {"MultiRMSE", "reg:squarederror", GB_LINK_IDENTITY},
    {"MAE", "reg:absoluteerror", GB_LINK_IDENTITY},
    {"Poisson", "count:poisson", GB_LINK_EXP},
    {"Tweedie", "reg:tweedie", GB_LINK_EXP},
    {"Logloss", "binary:logistic", GB_LINK_LOGISTIC, true},
    {"CrossEntropy", "binary:logistic", GB_LINK_LOGISTIC, true},
    {"MultiLogloss", "binary:logistic", GB_LINK_LOGISTIC},
    {"MultiCrossEntropy", "binary:logistic", GB_LINK_LOGISTIC},
    {"MultiClass", "multi:softprob", GB_LINK_SOFTMAX, true},
    {"MultiClassOneVsAll", "multiclassova", GB_LINK_LOGISTIC, true},
};

/* With any other loss, CatBoost's classifiers give probabilities in the usual way, and its other
 * models give their raw scores. */
static loss find_loss(const char *name, bool has_classes, uint32_t outputs) {
    for (size_t i = 0; i < GB_COUNT_OF(losses); i++)
        if (strcmp(name, losses[i].name) == 0) return losses[i];
    const gb_link usual = outputs > 1 ? GB_LINK_SOFTMAX : GB_LINK_LOGISTIC;
    return (loss){name, "custom", has_classes ? usual : GB_LINK_IDENTITY, has_classes};
}

/* Outputs are for the classes that training met, each of which has a place among the names; or, if
 * there are no names, a label. */
static gb_field class_of(gb_field classes, uint32_t index) {
    const gb_field names = gb_field_member(classes, "class_names");
    const gb_field place = gb_field_item(gb_field_member(classes, "class_to_label"), index);
    if (gb_field_length(names) == 0) return place;
    const double number = place.value ? gb_field_double(place) : index;
    return gb_field_item(names, number >= 0 && number < INT32_MAX ? (size_t)number : SIZE_MAX);
}

/* Classes are labels if they are rising numbers, and otherwise names. */
static gb_status read_classes(gb_field classes, gb_draft *draft, gb_naming *naming,
                              gb_error *error) {
    GB_TRY(gb_naming_classify(naming, draft, error));
    const uint32_t count = draft->info.class_count;
    if (!class_of(classes, count - 1).value) return GB_OK;
    bool rise = true;
    for (uint32_t i = 0; i < count && rise; i++) {
        const gb_field label = class_of(classes, i);
        rise = gb_field_is_number(label) &&
               (i == 0 || gb_field_double(label) > gb_field_double(class_of(classes, i - 1)));
    }
    for (uint32_t i = 0; i < count; i++) {
        const gb_field label = class_of(classes, i);
        if (rise)
            naming->class_labels[i] = gb_field_double(label);
        else
            GB_TRY(gb_naming_add(naming, GB_NAMES_CLASSES, gb_field_label(label), error));
    }
    return GB_OK;
}

static gb_status read_loss(gb_field info, gb_draft *draft, gb_naming *naming, gb_error *error) {
    const gb_field function = gb_field_member(gb_field_member(info, "params"), "loss_function");
    const gb_field classes = gb_field_member(info, "class_params");
    const char *const name = function.value ? gb_field_text(gb_field_member(function, "type")) : "";
    if (strcmp(name, "RMSEWithUncertainty") == 0)
        return GB_FAIL(error, GB_ERROR_FORMAT,
                       "libgb lacks the link of RMSEWithUncertainty; for the raw scores and their "
                       "explanations, delete 'model_info' from the file");
    const loss found = find_loss(name, classes.value, draft->forest.outputs);
    draft->info.objective = found.own_name;
    draft->forest.link = found.link;
    const gb_field power = gb_field_member(gb_field_member(function, "params"), "variance_power");
    if (power.value)
        GB_TRY(gb_naming_add_attribute(naming, "tweedie_variance_power", gb_field_label(power),
                                       error));
    return found.classifies ? read_classes(classes, draft, naming, error) : GB_OK;
}

/* The bias was once a single number. */
static void read_intercepts(gb_field bias, gb_draft *draft) {
    const bool is_list = gb_field_is_list(bias);
    if (!bias.value || (is_list && gb_field_length(bias) == 0)) return;
    for (uint32_t output = 0; output < draft->forest.outputs; output++)
        draft->intercepts[output] = gb_field_double(is_list ? gb_field_item(bias, output) : bias);
}

static gb_status read_model(gb_field root, gb_catboost_features *features, gb_draft *draft,
                            gb_naming *naming, gb_error *error) {
    const gb_field symmetric = gb_field_member(root, "oblivious_trees");
    const gb_field trees = symmetric.value ? symmetric : gb_field_member(root, "trees");
    if (gb_field_length(trees) == 0) return GB_FAIL(error, GB_ERROR_FORMAT, "it has no trees");
    const size_t outputs = gb_catboost_count_outputs(gb_field_item(trees, 0));
    GB_TRY(gb_catboost_features_read(features, gb_field_member(root, "features_info"),
                                     (uint32_t)outputs, draft, naming, error));
    GB_TRY(read_loss(gb_field_member(root, "model_info"), draft, naming, error));

    const gb_field linear = gb_field_member(root, "scale_and_bias");
    const double scale = linear.value ? gb_field_double(gb_field_item(linear, 0)) : 1;
    read_intercepts(gb_field_item(linear, 1), draft);
    GB_TRY(gb_field_check(root, error));
    for (size_t i = 0; i < gb_field_length(trees); i++)
        GB_TRY(gb_error_context(
            gb_catboost_read_tree(features, gb_field_item(trees, i), scale, draft, error), error,
            "tree %zu", i));
    gb_draft_move_offsets(draft);
    return GB_OK;
}

gb_status gb_catboost_read(gb_field root, gb_draft *draft, gb_naming *naming, gb_error *error) {
    gb_catboost_features features = {0};
    const gb_status status = read_model(root, &features, draft, naming, error);
    gb_catboost_features_clear(&features);
    return status;
}
