#include "params/params.h"

#include "base/memory.h"
#include "gb_support.h"
#include "metric/metrics.h"
#include "params/table.h"
#include "params/text.h"
#include "params/words.h"
#include "problem/objectives.h"

#include <math.h>
#include <strings.h>

static bool parse_flag(const char *text, int64_t *flag) {
    const bool set = strcasecmp(text, "true") == 0 || strcmp(text, "1") == 0;
    if (!set && strcasecmp(text, "false") != 0 && strcmp(text, "0") != 0) return false;
    *flag = set;
    return true;
}

static bool parse_levels(const char *text, gb_level_list *field) {
    gb_level_list levels = {0};
    char item[GB_LONGEST_ITEM];
    for (double last = 0, level; gb_text_next_item(&text, item); last = level) {
        if (levels.count == 0 && strcmp(item, "none") == 0 && !*text) break;
        if (levels.count == GB_MOST_QUANTILES || !gb_text_to_number(item, &level)) return false;
        if (!(level > last && level < 1)) return false;
        levels.values[levels.count++] = level;
    }
    *field = levels;
    return true;
}

/* Writes `field` only if `text` is a value that the parameter takes. */
static bool parse_value(const gb_param *param, const char *text, void *field) {
    double number;
    switch (param->kind) {
    case GB_PARAM_INTEGER:
        if (!gb_text_to_number(text, &number) || number != trunc(number)) return false;
        if (number < param->low || number > param->high) return false;
        *(int64_t *)field = (int64_t)number;
        return true;
    case GB_PARAM_NUMBER:
        if (!gb_text_to_number(text, &number) || number < param->low || number > param->high)
            return false;
        if (isnan(number) && strcmp(param->info.default_value, "nan") != 0) return false;
        *(double *)field = isnan(number) ? (double)NAN : number + 0; /* One NaN, and no -0. */
        return true;
    case GB_PARAM_FLAG: return parse_flag(text, field);
    case GB_PARAM_LEVELS: return parse_levels(text, field);
    case GB_PARAM_METRICS:
    case GB_PARAM_TEXT:
        if (!*text || strlen(text) >= (size_t)param->high) return false;
        if (param->choices && !gb_words_find(param->choices, text)) return false;
        if (param->kind == GB_PARAM_METRICS && !gb_metrics_parse(&(gb_metrics){0}, text))
            return false;
        strncpy(field, text, (size_t)param->high);
        return true;
    case GB_PARAM_LIST: *(const char **)field = *text ? text : NULL; return true;
    case GB_PARAM_OBJECTIVE:
        if (!gb_objective_find(text) && strcmp(text, "auto") != 0) return false;
        *(const gb_objective_info **)field = gb_objective_find(text);
        return true;
    }
    return false;
}

static bool leaves_choice(const gb_param *param, const char *value) {
    return param->unchosen && strcmp(value, "auto") == 0;
}

static gb_status assign(gb_params *params, const gb_param *param, const char *name,
                        const char *value, gb_error *error) {
    if (leaves_choice(param, value)) value = param->unchosen;
    if (parse_value(param, value, (char *)params + param->offset)) return GB_OK;
    return GB_FAIL(error, GB_ERROR_ARGUMENT, "%s must be %s, not '%.200s'", name,
                   param->info.values, value);
}

gb_status gb_params_accept(gb_params *own, const gb_params *given, gb_error *error) {
    if (given) {
        *own = *given;
        return GB_OK;
    }
    *own = (gb_params){.rules.size = sizeof own->rules};
    for (const gb_param *param = gb_param_table; param < gb_param_table + gb_param_count; param++)
        GB_TRY(assign(own, param, param->info.name, param->info.default_value, error));
    return GB_OK;
}

bool gb_params_given(const gb_params *params, const void *field) {
    return params->spellings[gb_param_of(params, field) - gb_param_table];
}

gb_status gb_params_create(gb_params **params, gb_error *error) {
    gb_params defaults;
    GB_TRY(gb_params_accept(&defaults, NULL, error));
    *params = gb_duplicate(&defaults, 1, sizeof defaults);
    return *params ? GB_OK : GB_OUT_OF_MEMORY(error);
}

static char **list_of(gb_params *params, size_t row) {
    const gb_param *const param = &gb_param_table[row];
    return param->kind == GB_PARAM_LIST ? (char **)((char *)params + param->offset) : NULL;
}

void gb_params_destroy(gb_params *params) {
    for (size_t row = 0; params && row < gb_param_count; row++)
        if (list_of(params, row)) gb_release(*list_of(params, row));
    gb_release(params);
}

/* Two spellings of one parameter must agree, since a caller's dictionary hides which comes last. */
static gb_status set_row(gb_params *params, size_t row, const char *spelling, const char *name,
                         const char *value, gb_error *error) {
    gb_params changed = *params;
    GB_TRY(assign(&changed, &gb_param_table[row], name, value, error));
    const char *const earlier = params->spellings[row];
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): there is one NaN, and no padding.
    if (earlier && earlier != spelling && memcmp(&changed, params, sizeof changed) != 0)
        return GB_FAIL(error, GB_ERROR_ARGUMENT,
                       "%.*s and %s are the same parameter, but were given different values",
                       gb_word_length(earlier), earlier, name);
    char **const list = list_of(&changed, row);
    if (list && *list) *list = gb_duplicate_text(value);
    if (list && *value && !*list) return GB_OUT_OF_MEMORY(error);
    if (list) gb_release(*list_of(params, row));
    *params = changed;
    params->spellings[row] = leaves_choice(&gb_param_table[row], value) ? NULL : spelling;
    return GB_OK;
}

gb_status gb_params_set(gb_params *params, const char *name, const char *value, gb_error *error) {
    if (!params || !name || !value)
        return GB_FAIL(error, GB_ERROR_ARGUMENT, "a parameter needs a set, a name and a value");
    gb_nearest nearest = {0};
    for (size_t row = 0; row < gb_param_count; row++) {
        gb_words_offer(&nearest, gb_param_table[row].info.name, name);
        gb_words_offer(&nearest, gb_param_table[row].info.aliases, name);
        if (nearest.distance == 0) return set_row(params, row, nearest.word, name, value, error);
    }
    return GB_FAIL(error, GB_ERROR_ARGUMENT, "unknown parameter '%.200s'; the nearest is '%.*s'",
                   name, gb_word_length(nearest.word), nearest.word);
}
