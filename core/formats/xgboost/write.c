#include "formats/xgboost/write.h"

#include "base/memory.h"
#include "formats/json/text.h"
#include "formats/xgboost/objective.h"
#include "gb_link.h"

#define OLD_BASE_SCORE 0.5

/* The model's own objective if that predicts as the model does, and otherwise the usual one for the
 * link. multi:softmax would give classes where we give probabilities. */
static const gb_xgboost_objective *choose_objective(const gb_model_info *model) {
    const gb_forest *const forest = model->forest;
    const gb_xgboost_objective *const own = gb_xgboost_objective_named(model->objective);
    if (own && own->link == forest->link && own->link != GB_LINK_SOFTMAX) return own;
    return gb_xgboost_objective_with(forest->link,
                                     model->class_count > 0 && forest->link != GB_LINK_IDENTITY);
}

static gb_status write_parameter(const char *name, const char *value, bool is_list, FILE *stream,
                                 gb_error *error) {
    char *const text = gb_allocate(strlen(value) + sizeof "[]", 1);
    if (!text) return GB_OUT_OF_MEMORY(error);
    sprintf(text, is_list ? "[%s]" : "%s", value);
    fprintf(stream, "\"%s\":", name);
    const gb_status status = gb_json_quote(text, stream, error);
    gb_release(text);
    return status;
}

static gb_status write_objective(const gb_model_info *model, FILE *stream, gb_error *error) {
    const gb_xgboost_objective *const objective = choose_objective(model);
    const bool takes_list = objective->link == GB_LINK_SORTED || objective->link == GB_LINK_GAPS;
    fprintf(stream, "\"objective\":{\"name\":\"%s\"", objective->name);
    if (objective->group) fprintf(stream, ",\"%s\":{", objective->group);
    if (objective->link == GB_LINK_SOFTMAX)
        fprintf(stream, "\"num_class\":\"%u\"", model->forest->outputs);
    const char *separator = "";
    for (const char *const *name = objective->parameters; *name; name++) {
        const char *const value = gb_names_attribute(model->names, *name);
        if (!value && takes_list)
            return GB_FAIL(error, GB_ERROR_ARGUMENT, "%s needs %s, which the model does not have",
                           objective->name, *name);
        if (!value) continue;
        fputs(separator, stream);
        GB_TRY(write_parameter(*name, value, takes_list, stream, error));
        separator = ",";
    }
    fputs(objective->group ? "}}," : "},", stream);
    return GB_OK;
}

/* Writes base_score, and leaves in `offsets` what is left of each intercept for the first trees to
 * add. It is a list, as since version 3.1, and some readers take nothing else. Earlier versions
 * pass over a list in silence and keep their default, so that is what the list holds. They do not
 * have the objective with gaps. */
static gb_status write_base_score(const gb_forest *forest, double *offsets, FILE *stream,
                                  gb_error *error) {
    const uint32_t outputs = forest->outputs;
    for (uint32_t output = 0; output < outputs; output++)
        offsets[output] =
            forest->link == GB_LINK_GAPS ? forest->intercepts[output] : OLD_BASE_SCORE;
    if (forest->link == GB_LINK_GAPS) gb_link_apply(forest->link, offsets, outputs);

    fputs("\"base_score\":\"[", stream);
    for (uint32_t output = 0; output < outputs; output++) {
        offsets[output] = (float)offsets[output];
        fprintf(stream, output ? ",%.8E" : "%.8E", offsets[output]);
    }
    fputs("]\"", stream);

    gb_xgboost_scores_to_margins(forest->link, offsets, outputs);
    for (uint32_t output = 0; output < outputs; output++) {
        offsets[output] = forest->intercepts[output] - offsets[output];
        if (!isfinite(offsets[output]))
            return GB_FAIL(error, GB_ERROR_ARGUMENT,
                           "the intercept %g is past the range of base_score; export to LightGBM "
                           "instead",
                           forest->intercepts[output]);
    }
    return GB_OK;
}

static gb_status write_trees(const gb_model_info *model, double *offsets, FILE *stream,
                             gb_error *error) {
    const gb_forest *const forest = model->forest;
    fprintf(stream,
            "\"gbtree_model_param\":{\"num_parallel_tree\":\"%u\",\"num_trees\":\"%u\"},"
            "\"iteration_indptr\":[0",
            model->trees_per_round / forest->outputs, forest->tree_count);
    for (uint32_t end = 0; end < forest->tree_count;)
        fprintf(stream, ",%u", end += model->trees_per_round);
    fputs("],\"tree_info\":[", stream);
    for (uint32_t i = 0; i < forest->tree_count; i++)
        fprintf(stream, i ? ",%u" : "%u", forest->trees[i].output);
    fputs("],\"trees\":[", stream);
    for (uint32_t i = 0; i < forest->tree_count; i++) {
        if (i > 0) fputc(',', stream);
        GB_TRY(gb_xgboost_write_tree(forest, i, offsets[forest->trees[i].output], stream, error));
        offsets[forest->trees[i].output] = 0;
    }
    fputc(']', stream);
    return GB_OK;
}

static gb_status write_learner(const gb_model_info *model, double *offsets, FILE *stream,
                               gb_error *error) {
    const gb_forest *const forest = model->forest;
    const bool has_classes = forest->link == GB_LINK_SOFTMAX;
    fputs("{\"version\":[3,4,0],\"learner\":{\"attributes\":{},", stream);
    GB_TRY(gb_xgboost_write_features(model, stream, error));
    GB_TRY(write_objective(model, stream, error));
    fprintf(stream,
            "\"learner_model_param\":{\"boost_from_average\":\"0\",\"num_feature\":\"%u\","
            "\"num_class\":\"%u\",\"num_target\":\"%u\",",
            forest->features, has_classes ? forest->outputs : 0, has_classes ? 1 : forest->outputs);
    GB_TRY(write_base_score(forest, offsets, stream, error));
    fputs("},\"gradient_booster\":{\"name\":\"gbtree\",\"model\":{", stream);
    GB_TRY(gb_xgboost_write_levels(model, stream, error));
    GB_TRY(write_trees(model, offsets, stream, error));
    fputs("}}}}\n", stream);
    return GB_OK;
}

gb_status gb_xgboost_write(const gb_model_info *model, FILE *stream, gb_error *error) {
    GB_TRY(gb_xgboost_check(model, error));
    double *const offsets = gb_allocate(model->forest->outputs, sizeof *offsets);
    if (!offsets) return GB_OUT_OF_MEMORY(error);
    const gb_status status = write_learner(model, offsets, stream, error);
    gb_release(offsets);
    return status;
}
