#include "formats/xgboost/read.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/memory.h"
#include "formats/xgboost/objective.h"
#include "gb_support.h"

#include <stdlib.h>

/* What may stand around and between the numbers of a list that is written as text. */
static const char list_marks[] = "[](), ";

/* The versions at which the same fields came to mean something else, and the first not known. */
enum {
    RAW_SCORE_IS_MARGIN = 10301,
    SORTS_QUANTILES = 30400,
    COUNTS_BYTES = 30400,
    UNKNOWN_VERSION = 40000
};

static int64_t integer_or(gb_field field, int64_t absent, int64_t least, int64_t most) {
    return field.value ? gb_field_integer(field, least, most) : absent;
}

static gb_status read_shape(gb_field parameters, gb_draft *draft, gb_error *error) {
    const int64_t features =
        gb_field_integer(gb_field_member(parameters, "num_feature"), 0, UINT32_MAX);
    const int64_t classes = integer_or(gb_field_member(parameters, "num_class"), 0, 0, UINT32_MAX);
    const int64_t targets = integer_or(gb_field_member(parameters, "num_target"), 1, 1, UINT32_MAX);
    GB_TRY(gb_field_check(parameters, error));
    return gb_draft_start(draft, (uint32_t)features, (uint32_t)GB_MAX(classes, targets), error);
}

/* One number for all outputs, bare or in brackets, or a list with one for each. */
static void read_intercepts(gb_field base_score, int64_t version, gb_draft *draft) {
    const uint32_t outputs = draft->forest.outputs;
    const char *text = gb_field_text(base_score);
    uint32_t count = 0;
    for (char *end; *(text += strspn(text, list_marks)) && count < outputs; text = end) {
        draft->intercepts[count++] = strtof(text, &end);
        if (end == text) break;
    }
    if (*text || (count != 1 && count != outputs))
        gb_field_reject(base_score, "is not a number, or one for each output");
    for (; count < outputs; count++)
        draft->intercepts[count] = draft->intercepts[0];
    const bool is_probability =
        version < RAW_SCORE_IS_MARGIN && strcmp(draft->info.objective, "binary:logitraw") == 0;
    gb_xgboost_scores_to_margins(is_probability ? GB_LINK_LOGISTIC : draft->forest.link,
                                 draft->intercepts, outputs);
}

/* Keeps a parameter as gb_params_set takes it, which is without brackets or spaces. */
static gb_status keep_parameter(gb_field parameter, gb_naming *naming, gb_error *error) {
    if (!parameter.value) return GB_OK;
    char *const value = gb_duplicate_text(gb_field_text(parameter));
    if (!value) return GB_OUT_OF_MEMORY(error);
    char *end = value;
    for (const char *next = value; *next; next++)
        if (*next == ',' || !strchr(list_marks, *next)) *end++ = *next;
    *end = '\0';
    const gb_status status = gb_naming_add_attribute(naming, parameter.name, value, error);
    gb_release(value);
    return status;
}

/* As MAJOR * 10000 + MINOR * 100 + PATCH. */
static int64_t read_version(gb_field parts) {
    int64_t version = 0;
    for (size_t i = 0; i < 3; i++)
        version = 100 * version + gb_field_integer(gb_field_item(parts, i), 0, 99);
    return version;
}

static gb_status read_objective(gb_field given, int64_t version, gb_draft *draft, gb_naming *naming,
                                gb_error *error) {
    const char *const name = gb_field_text(gb_field_member(given, "name"));
    GB_TRY(gb_field_check(given, error));
    const gb_xgboost_objective *const objective = gb_xgboost_objective_named(name);
    if (!objective)
        return GB_FAIL(error, GB_ERROR_FORMAT,
                       "the link of its objective '%.100s' is unknown; for its margins, save it "
                       "with the objective reg:squarederror and its intercept as base_score",
                       name);
    draft->info.objective = objective->name;
    draft->forest.link = objective->link;
    if (objective->link == GB_LINK_SORTED && version < SORTS_QUANTILES)
        draft->forest.link = GB_LINK_IDENTITY;

    for (const char *const *each = objective->parameters; *each; each++)
        GB_TRY(keep_parameter(gb_field_member(gb_field_member(given, objective->group), *each),
                              naming, error));
    /* Several outputs of a binary objective are separate labels, not classes. */
    const bool is_multiple = draft->forest.outputs > 1;
    if (!objective->classifies || is_multiple != (objective->link == GB_LINK_SOFTMAX)) return GB_OK;
    return gb_naming_classify(naming, draft, error);
}

static gb_status read_trees(gb_field model, gb_field weights, gb_draft *draft, gb_error *error) {
    const gb_field trees = gb_field_member(model, "trees");
    const gb_field outputs = gb_field_member(model, "tree_info");
    const int64_t count = (int64_t)gb_field_length(trees);
    gb_field_integer(gb_field_member(gb_field_member(model, "gbtree_model_param"), "num_trees"),
                     count, count);
    for (int64_t i = 0; i < count; i++) {
        const gb_field tree = gb_field_item(trees, i);
        gb_field_integer(gb_field_member(tree, "id"), i, i);
        const int64_t output = gb_field_integer(gb_field_item(outputs, i), 0, UINT32_MAX);
        const float weight =
            gb_field_length(weights) ? gb_field_float(gb_field_item(weights, i)) : 1;
        GB_TRY(gb_error_context(gb_xgboost_read_tree(tree, (uint32_t)output, weight, draft, error),
                                error, "tree %d", (int)i));
    }
    return GB_OK;
}

/* Before version 1.6 a file did not say how many trees an output got in a round. It shows in the
 * order of the outputs, or else in how an early stop was recorded. */
static int64_t infer_parallel_trees(gb_field attributes, int64_t best, const gb_draft *draft) {
    if (draft->forest.outputs == 1) {
        const gb_field limit = gb_field_member(attributes, "best_ntree_limit");
        return best ? integer_or(limit, best, best, INT32_MAX) / best : 1;
    }
    uint32_t run = 1;
    while (run < draft->forest.tree_count && draft->trees[run].output == 0)
        run++;
    return run;
}

static gb_status read_rounds(gb_field model, gb_field attributes, gb_draft *draft,
                             gb_error *error) {
    const int64_t best =
        1 + integer_or(gb_field_member(attributes, "best_iteration"), -1, -1, INT32_MAX - 1);
    const gb_field stated =
        gb_field_member(gb_field_member(model, "gbtree_model_param"), "num_parallel_tree");
    const int64_t parallel = stated.value ? gb_field_integer(stated, 1, INT32_MAX)
                                          : infer_parallel_trees(attributes, best, draft);
    const int64_t width = GB_MAX(parallel * draft->forest.outputs, 1);
    const int64_t rounds = draft->forest.tree_count / width;
    const int64_t bounds = (int64_t)gb_field_length(gb_field_member(model, "iteration_indptr"));
    if (rounds * width != draft->forest.tree_count || (bounds > 0 && bounds != rounds + 1))
        return GB_FAIL(error, GB_ERROR_FORMAT,
                       "its rounds do not all have the same number of trees; slice the booster "
                       "where num_parallel_tree changed");
    if (rounds > 0) draft->info.trees_per_round = (uint32_t)width;
    if (best < rounds) draft->info.best_rounds = (uint32_t)best;
    return GB_OK;
}

/* Text is stored as in Arrow: bytes, and the offsets at which names begin and end. */
static gb_status read_text_levels(gb_field offsets, gb_field bytes, uint32_t feature,
                                  const gb_draft *draft, gb_naming *naming, gb_error *error) {
    const int64_t length = (int64_t)gb_field_length(bytes);
    char *const text = gb_allocate(length, 1);
    if (!text) return GB_OUT_OF_MEMORY(error);
    for (int64_t i = 0; i < length; i++)
        text[i] = (char)gb_field_integer(gb_field_item(bytes, i), INT8_MIN, UINT8_MAX);
    gb_status status = GB_OK;
    int64_t start = 0;
    for (size_t i = 1; i < gb_field_length(offsets) && status == GB_OK; i++) {
        const int64_t end = gb_field_integer(gb_field_item(offsets, i), start, length);
        status = gb_naming_add_level(naming, draft, feature, (gb_span){text + start, end - start},
                                     error);
        start = end;
    }
    gb_release(text);
    return status;
}

/* Offsets once counted characters, which garbled every name from the first that is not ASCII. */
static bool is_garbled(gb_field bytes, int64_t version) {
    for (size_t i = 0; version < COUNTS_BYTES && i < gb_field_length(bytes); i++)
        if (gb_field_integer(gb_field_item(bytes, i), INT8_MIN, UINT8_MAX) & 0x80) return true;
    return false;
}

static gb_status read_levels(gb_field encoding, int64_t version, uint32_t feature,
                             const gb_draft *draft, gb_naming *naming, gb_error *error) {
    const gb_field offsets = gb_field_member(encoding, "offsets");
    const gb_field values = gb_field_member(encoding, "values");
    if (offsets.value && is_garbled(values, version)) return GB_OK;
    if (offsets.value) return read_text_levels(offsets, values, feature, draft, naming, error);
    for (size_t i = 0; i < gb_field_length(values); i++) {
        const char *const name = gb_field_label(gb_field_item(values, i));
        GB_TRY(gb_naming_add_level(naming, draft, feature, gb_span_of(name), error));
    }
    return GB_OK;
}

static gb_status read_names(gb_field learner, gb_field model, int64_t version,
                            const gb_draft *draft, gb_naming *naming, gb_error *error) {
    const gb_field names = gb_field_member(learner, "feature_names");
    for (size_t i = 0; i < gb_field_length(names); i++)
        GB_TRY(gb_naming_add(naming, GB_NAMES_FEATURES, gb_field_text(gb_field_item(names, i)),
                             error));

    const gb_field encodings = gb_field_member(gb_field_member(model, "cats"), "enc");
    if (gb_field_length(encodings) == 0) return GB_OK;
    if (gb_field_length(encodings) != draft->forest.features)
        return GB_FAIL(error, GB_ERROR_FORMAT, "its categories do not match its features");
    for (uint32_t feature = 0; feature < draft->forest.features; feature++)
        GB_TRY(
            read_levels(gb_field_item(encodings, feature), version, feature, draft, naming, error));
    return GB_OK;
}

gb_status gb_xgboost_read(gb_field root, gb_draft *draft, gb_naming *naming, gb_error *error) {
    const gb_field learner = gb_field_member(root, "learner");
    const gb_field parameters = gb_field_member(learner, "learner_model_param");
    const gb_field booster = gb_field_member(learner, "gradient_booster");
    if (strcmp(gb_field_text(gb_field_member(booster, "name")), "gblinear") == 0)
        return GB_FAIL(error, GB_ERROR_FORMAT,
                       "it is a linear booster, which has no trees; score it with XGBoost, or "
                       "train with booster='gbtree'");
    const int64_t version = read_version(gb_field_member(root, "version"));
    if (version >= UNKNOWN_VERSION)
        return GB_FAIL(error, GB_ERROR_FORMAT,
                       "it is of a version past 3, which needs a newer libgb");
    /* DART was a booster that wrapped the usual one. Version 3.3 has only its weights in that
     * place, and later ones have them in the model. */
    const gb_field wrapped = gb_field_member(booster, "gbtree");
    const gb_field model = gb_field_member(wrapped.value ? wrapped : booster, "model");
    const gb_field outer = gb_field_member(booster, "weight_drop");
    const gb_field weights = outer.value ? outer : gb_field_member(model, "weight_drop");

    GB_TRY(read_shape(parameters, draft, error));
    draft->info.absent_is_missing = true;
    GB_TRY(read_objective(gb_field_member(learner, "objective"), version, draft, naming, error));
    read_intercepts(gb_field_member(parameters, "base_score"), version, draft);
    GB_TRY(gb_field_check(root, error));
    GB_TRY(read_trees(model, weights, draft, error));
    GB_TRY(read_rounds(model, gb_field_member(learner, "attributes"), draft, error));
    GB_TRY(read_names(learner, model, version, draft, naming, error));
    return gb_field_check(root, error);
}
