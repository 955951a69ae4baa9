#include "formats/xgboost/write.h"

#include "base/memory.h"
#include "formats/json/text.h"
#include "gb_support.h"

#include <stdlib.h>

/* XGBoost's number for a column of int64 categories. */
enum { INT64_TYPE = 15 };

static const char *comma(size_t index) {
    return index > 0 ? "," : "";
}

/* A feature may have categorical splits although its categories are not described. */
static gb_status write_feature_types(const gb_model_info *model, FILE *stream, gb_error *error) {
    const gb_forest *const forest = model->forest;
    fputs("\"feature_types\":[", stream);
    if (model->names->levels || forest->set_words > 0) {
        bool *const has_sets = gb_allocate(forest->features, sizeof *has_sets);
        if (!has_sets) return GB_OUT_OF_MEMORY(error);
        for (const gb_node *node = forest->nodes; node < forest->nodes + forest->node_count; node++)
            if (node->feature != GB_LEAF && node->flags & GB_NODE_CATEGORICAL)
                has_sets[node->feature] = true;
        for (uint32_t i = 0; i < forest->features; i++)
            fprintf(stream, "%s\"%s\"", comma(i),
                    has_sets[i] || gb_export_levels(model, i).count ? "c" : "float");
        gb_release(has_sets);
    }
    fputs("],", stream);
    return GB_OK;
}

gb_status gb_xgboost_write_features(const gb_model_info *model, FILE *stream, gb_error *error) {
    const char *const *const names = model->names->features;
    fputs("\"feature_names\":[", stream);
    for (uint32_t i = 0; names && i < model->forest->features; i++) {
        fputs(comma(i), stream);
        GB_TRY(gb_json_quote(names[i], stream, error));
    }
    fputs("],", stream);
    return write_feature_types(model, stream, error);
}

static void write_encoding(gb_levels levels, FILE *stream) {
    if (gb_levels_are_integers(levels)) {
        fprintf(stream, "{\"type\":%d,\"values\":[", INT64_TYPE);
        for (uint32_t i = 0; i < levels.count; i++)
            fprintf(stream, "%s%s", comma(i), levels.names[i]);
    } else {
        size_t bytes = 0;
        fputs(levels.count ? "{\"offsets\":[0" : "{\"offsets\":[", stream);
        for (uint32_t i = 0; i < levels.count; i++)
            fprintf(stream, ",%zu", bytes += strlen(levels.names[i]));
        fputs("],\"values\":[", stream);
        bytes = 0;
        for (uint32_t i = 0; i < levels.count; i++)
            for (const char *next = levels.names[i]; *next; next++)
                fprintf(stream, "%s%d", comma(bytes++), (int8_t)*next);
    }
    fputs("]}", stream);
}

typedef struct sortable {
    const char *name;
    long long number; /* Zero unless the categories are integers. */
    uint32_t index;
} sortable;

static int compare_levels(const void *first, const void *second) {
    const sortable *const a = first, *const b = second;
    if (a->number != b->number) return a->number < b->number ? -1 : 1;
    return strcmp(a->name, b->name);
}

/* XGBoost finds a name by binary search through this order. */
static gb_status write_order(gb_levels levels, size_t *written, FILE *stream, gb_error *error) {
    sortable *const order = gb_allocate(levels.count, sizeof *order);
    if (!order) return GB_OUT_OF_MEMORY(error);
    const bool are_integers = gb_levels_are_integers(levels);
    for (uint32_t i = 0; i < levels.count; i++)
        order[i] =
            (sortable){levels.names[i], are_integers ? strtoll(levels.names[i], NULL, 10) : 0, i};
    qsort(order, levels.count, sizeof *order, compare_levels);
    for (uint32_t i = 0; i < levels.count; i++)
        fprintf(stream, "%s%u", comma((*written)++), order[i].index);
    gb_release(order);
    return GB_OK;
}

gb_status gb_xgboost_write_levels(const gb_model_info *model, FILE *stream, gb_error *error) {
    const gb_levels *const levels = model->names->levels;
    const uint32_t features = model->forest->features;
    if (!levels) return GB_OK;
    for (uint32_t i = 0; i < features; i++)
        if (levels[i].count && !levels[i].names) return GB_OK; /* XGBoost has all or none. */

    fputs("\"cats\":{\"enc\":[", stream);
    for (uint32_t i = 0; i < features; i++) {
        fputs(comma(i), stream);
        write_encoding(levels[i], stream);
    }
    size_t total = 0;
    fputs("],\"feature_segments\":[0", stream);
    for (uint32_t i = 0; i < features; i++)
        fprintf(stream, ",%zu", total += levels[i].count);
    total = 0;
    fputs("],\"sorted_idx\":[", stream);
    for (uint32_t i = 0; i < features; i++)
        GB_TRY(write_order(levels[i], &total, stream, error));
    fputs("]},", stream);
    return GB_OK;
}
