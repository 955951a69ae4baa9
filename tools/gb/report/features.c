/* How features are ranked and worded in every drawing. */
#include "gb_support.h"
#include "report/plots.h"

#include <math.h>
#include <stdlib.h>

void leaders_offer(leaders *best, size_t most, size_t index, double size) {
    if (!(size > 0) || (best->count == most && size <= best->sizes[most - 1])) return;
    best->count = GB_MIN(best->count + 1, most);
    size_t place = best->count - 1;
    for (; place > 0 && best->sizes[place - 1] < size; place--) {
        best->indices[place] = best->indices[place - 1];
        best->sizes[place] = best->sizes[place - 1];
    }
    best->indices[place] = index;
    best->sizes[place] = size;
}

leaders plot_leaders(const report *facts, size_t output, size_t most) {
    const digest *const summary = facts->summary;
    const double *const sums = summary->magnitudes + output * summary->features;
    leaders best = {0};
    for (size_t i = 0; i < summary->features; i++)
        leaders_offer(&best, most, i, sums[i] / (double)summary->rows);
    return best;
}

const char *plot_name(const report *facts, size_t feature) {
    return facts->model->known.names[ROLE_FEATURE].words[feature];
}

bool plot_is_categorical(const report *facts, size_t feature) {
    const gb_levels *const levels = facts->model->info->names->levels;
    return (levels && levels[feature].count > 0) ||
           feed_type(facts->table, feature) == VALUE_BOOLEAN;
}

excerpt plot_value(const report *facts, size_t feature, double value) {
    if (isnan(value)) return excerpt_of(span_of("(missing)"));
    const categories *const levels = schema_levels(&facts->model->known, feature);
    if (levels) return excerpt_of(span_of(levels->names.words[(size_t)value]));
    const value_type type = feed_type(facts->table, feature);
    if (type == VALUE_BOOLEAN) return excerpt_of(span_of(value != 0 ? "true" : "false"));
    if (type == VALUE_DATE) return excerpt_of(span_of(wording_of_date(value).text));
    excerpt exact;
    snprintf(exact.text, sizeof exact.text, "%.9g", value);
    return exact;
}

static int compare_numbers(const void *a, const void *b) {
    const double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

size_t plot_sorted_values(const report *facts, size_t feature, double values[MOST_SAMPLED]) {
    const specimen *const drawn = digest_sample(facts->summary, 0);
    size_t count = 0;
    for (size_t i = 0; i < facts->summary->sampled; i++)
        if (isfinite(drawn[i].values[feature])) values[count++] = drawn[i].values[feature];
    qsort(values, count, sizeof *values, compare_numbers);
    return count;
}
