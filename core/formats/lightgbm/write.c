#include "formats/lightgbm/write.h"

#include "base/memory.h"
#include "formats/json/text.h"
#include "formats/lightgbm/objective.h"
#include "formats/lightgbm/read.h"
#include "gb_math.h"
#include "gb_support.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

static gb_status write_objective(const gb_model_info *model, FILE *stream, gb_error *error) {
    const gb_forest *const forest = model->forest;
    const gb_lightgbm_objective *const objective =
        gb_lightgbm_objective_with(forest->link, forest->outputs, model->objective);
    if (!objective)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "no objective of LightGBM predicts as %.100s does%s; export to XGBoost "
                       "instead",
                       model->objective, forest->outputs > 1 ? " with several outputs" : "");
    if (strcmp(objective->name, "custom") == 0) return GB_OK;
    fprintf(stream, "objective=%s", objective->name);
    if (objective->has_several_outputs) fprintf(stream, " num_class:%u", forest->outputs);
    fputs(objective->classifies && objective->link == GB_LINK_LOGISTIC ? " sigmoid:1\n" : "\n",
          stream);
    return GB_OK;
}

/* White space separates the names, so within one it becomes an underscore, as in LightGBM. */
static void write_feature_names(const gb_model_info *model, FILE *stream) {
    fputs("feature_names=", stream);
    for (uint32_t feature = 0; feature < model->forest->features; feature++) {
        const char *name = model->names->features ? model->names->features[feature] : "";
        if (feature > 0) fputc(' ', stream);
        if (!*name) fprintf(stream, "Column_%u", feature);
        for (; *name; name++)
            fputc(isspace((unsigned char)*name) ? '_' : *name, stream);
    }
    fputc('\n', stream);
}

/* The thresholds of a feature's numeric splits, and whether it has others. */
typedef struct feature_range {
    double least, most;
    bool has_thresholds, has_sets;
} feature_range;

static void widen_range(const gb_node *split, feature_range *range) {
    if (split->flags & GB_NODE_CATEGORICAL) {
        range->has_sets = true;
        return;
    }
    const double threshold = gb_clamp(split->threshold, -DBL_MAX, DBL_MAX);
    range->least = range->has_thresholds ? fmin(range->least, threshold) : threshold;
    range->most = range->has_thresholds ? fmax(range->most, threshold) : threshold;
    range->has_thresholds = true;
}

/* Readers tell a numeric feature by its brackets. The model does not know the range of its values,
 * so that of its thresholds stands in. */
static gb_status write_feature_ranges(const gb_model_info *model, FILE *stream, gb_error *error) {
    const gb_forest *const forest = model->forest;
    feature_range *const ranges = gb_allocate(forest->features, sizeof *ranges);
    if (!ranges) return GB_OUT_OF_MEMORY(error);
    for (const gb_node *node = forest->nodes; node < forest->nodes + forest->node_count; node++)
        if (node->feature != GB_LEAF) widen_range(node, &ranges[node->feature]);

    fputs("feature_infos=", stream);
    for (uint32_t feature = 0; feature < forest->features; feature++) {
        const uint32_t levels = gb_export_levels(model, feature).count;
        if (feature > 0) fputc(' ', stream);
        if (levels > 0 || ranges[feature].has_sets)
            fputs(levels > 0 ? "-1" : "none", stream);
        else
            fprintf(stream, "[%.17g:%.17g]", ranges[feature].least, ranges[feature].most);
        for (uint32_t level = 0; level < levels; level++)
            fprintf(stream, ":%u", level);
    }
    fputc('\n', stream);
    gb_release(ranges);
    return GB_OK;
}

/* LightGBM's trees take the outputs in turn, and the first ones hold the intercepts. The size of
 * each goes to `sizes`. */
static gb_status write_trees(const gb_model_info *model, FILE *stream, FILE *sizes,
                             gb_error *error) {
    const gb_forest *const forest = model->forest;
    uint32_t *const next = gb_allocate(forest->outputs, sizeof *next);
    if (!next) return GB_OUT_OF_MEMORY(error);
    gb_status status = GB_OK;
    for (uint32_t number = 0; number < forest->tree_count && status == GB_OK; number++) {
        const uint32_t output = number % forest->outputs;
        while (forest->trees[next[output]].output != output)
            next[output]++;
        const long start = ftell(stream);
        fprintf(stream, "Tree=%u\n", number);
        status = gb_lightgbm_write_tree(model, &forest->trees[next[output]++],
                                        number == output ? forest->intercepts[output] : 0, stream,
                                        error);
        fprintf(sizes, number ? " %ld" : "%ld", ftell(stream) - start);
    }
    gb_release(next);
    return status;
}

/* The sizes come first, so the trees wait in memory. */
static gb_status write_sizes_and_trees(const gb_model_info *model, FILE *stream, gb_error *error) {
    char *text = NULL;
    size_t bytes = 0;
    FILE *const trees = open_memstream(&text, &bytes);
    if (!trees) return GB_OUT_OF_MEMORY(error);
    fputs("tree_sizes=", stream);
    gb_status status = write_trees(model, trees, stream, error);
    const bool failed = ferror(trees);
    if ((fclose(trees) != 0 || failed || !text) && status == GB_OK)
        status = GB_OUT_OF_MEMORY(error);
    if (status == GB_OK) {
        fputs("\n\n", stream);
        fwrite(text, 1, bytes, stream);
    }
    free(text);
    return status;
}

static gb_status write_levels(gb_levels levels, FILE *stream, gb_error *error) {
    const bool are_integers = gb_levels_are_integers(levels);
    for (uint32_t i = 0; i < levels.count; i++) {
        fputs(i ? ", " : "[", stream);
        if (are_integers)
            fputs(levels.names[i], stream);
        else
            GB_TRY(gb_json_quote(levels.names[i], stream, error));
    }
    fputc(']', stream);
    return GB_OK;
}

static gb_status write_categories(const gb_model_info *model, FILE *stream, gb_error *error) {
    const char *const original = gb_names_attribute(model->names, GB_LIGHTGBM_PANDAS);
    if (original) {
        fprintf(stream, GB_LIGHTGBM_PANDAS ":%s\n", original);
        return GB_OK;
    }
    uint32_t lists = 0;
    fputs(GB_LIGHTGBM_PANDAS ":", stream);
    for (uint32_t feature = 0; feature < model->forest->features; feature++) {
        const gb_levels levels = gb_export_levels(model, feature);
        if (levels.count == 0 || !levels.names) continue;
        fputs(lists++ ? ", " : "[", stream);
        GB_TRY(write_levels(levels, stream, error));
    }
    fputs(lists ? "]\n" : "null\n", stream);
    return GB_OK;
}

gb_status gb_lightgbm_write(const gb_model_info *model, FILE *stream, gb_error *error) {
    const gb_forest *const forest = model->forest;
    if (!isnan(forest->missing) && forest->missing != 0)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "the model takes %g as missing, and LightGBM only NaN or zero; train with "
                       "NaN in its place",
                       forest->missing);
    fprintf(stream,
            "tree\nversion=v4\nnum_class=%u\nnum_tree_per_iteration=%u\nlabel_index=0\n"
            "max_feature_idx=%u\n",
            forest->outputs, forest->outputs, forest->features - 1);
    GB_TRY(write_objective(model, stream, error));
    write_feature_names(model, stream);
    GB_TRY(write_feature_ranges(model, stream, error));
    GB_TRY(write_sizes_and_trees(model, stream, error));
    fputs("end of trees\n\n", stream);
    return write_categories(model, stream, error);
}
