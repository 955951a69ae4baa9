#include "params/params.h"

#include "base/memory.h"
#include "gb_support.h"
#include "params/table.h"
#include "params/words.h"
#include "train/objectives.h"

#include <fenv.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>

static bool parse_number(const char *text, double *number) {
    /* glibc answers a request for the C locale with its built-in one, so this cannot fail. */
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    char *end;
    const int rounding = fegetround();
    fesetround(FE_TONEAREST);
    *number = strtod_l(text, &end, plain);
    fesetround(rounding);
    freelocale(plain);
    return end != text && *end == '\0';
}

/* Writes `field` only if `text` is a value that the parameter takes. */
static bool parse_value(const gb_param *param, const char *text, void *field) {
    double number;
    switch (param->kind) {
    case GB_PARAM_INTEGER:
        if (!parse_number(text, &number) || number != trunc(number)) return false;
        if (number < param->low || number > param->high) return false;
        *(int64_t *)field = (int64_t)number;
        return true;
    case GB_PARAM_NUMBER:
        if (!parse_number(text, &number) || number < param->low || number > param->high)
            return false;
        if (isnan(number) && strcmp(param->info.default_value, "nan") != 0) return false;
        *(double *)field = isnan(number) ? (double)NAN : number + 0; /* One NaN, and no -0. */
        return true;
    case GB_PARAM_TEXT:
        if (!*text || strlen(text) >= (size_t)param->high) return false;
        if (param->choices && !gb_words_find(param->choices, text)) return false;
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

static gb_status assign(gb_params *params, const gb_param *param, const char *name,
                        const char *value, gb_error *error) {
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
    for (size_t i = 0; i < gb_param_count; i++)
        if ((const char *)params + gb_param_table[i].offset == field) return params->spellings[i];
    return false;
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
    params->spellings[row] = spelling;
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
