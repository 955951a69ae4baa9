#include "params/text.h"

#include "base/plain_numbers.h"
#include "gb_support.h"
#include "params/table.h"
#include "problem/objectives.h"

#include <inttypes.h>
#include <stdlib.h>

_Static_assert(GB_MOST_QUANTILES * sizeof "-1.2345678901234567e-100," < GB_LONGEST_VALUE,
               "a list of levels must fit");

bool gb_text_to_number(const char *text, double *number) {
    const gb_host_numbers before = gb_plain_numbers_enter();
    char *end;
    *number = strtod(text, &end);
    gb_plain_numbers_leave(before);
    return end != text && *end == '\0';
}

void gb_text_of_number(double number, char text[GB_LONGEST_ITEM]) {
    const gb_host_numbers before = gb_plain_numbers_enter();
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, GB_LONGEST_ITEM, "%.*g", digits, number);
        if (strtod(text, NULL) == number) break;
    }
    gb_plain_numbers_leave(before);
}

bool gb_text_next_item(const char **list, char item[GB_LONGEST_ITEM]) {
    static const char separators[] = " ,[]()'\"";
    const char *const start = *list + strspn(*list, separators);
    const size_t length = strcspn(start, separators);
    snprintf(item, GB_LONGEST_ITEM, "%.*s", length < GB_LONGEST_ITEM ? (int)length : 0, start);
    *list = start + length;
    return length > 0;
}

static void write_levels(const gb_level_list *levels, char *text) {
    snprintf(text, GB_LONGEST_VALUE, "none");
    for (int64_t i = 0; i < levels->count; i++) {
        if (i > 0) *text++ = ',';
        gb_text_of_number(levels->values[i], text);
        text += strlen(text);
    }
}

void gb_text_of_param(const gb_params *params, const void *field, char text[GB_LONGEST_VALUE]) {
    const char *word = field;
    switch (gb_param_of(params, field)->kind) {
    case GB_PARAM_INTEGER:
        snprintf(text, GB_LONGEST_VALUE, "%" PRId64, *(const int64_t *)field);
        return;
    case GB_PARAM_NUMBER: gb_text_of_number(*(const double *)field, text); return;
    case GB_PARAM_LEVELS: write_levels(field, text); return;
    case GB_PARAM_FLAG: word = *(const int64_t *)field ? "true" : "false"; break;
    case GB_PARAM_OBJECTIVE: word = params->objective ? params->objective->name : "auto"; break;
    case GB_PARAM_LIST: word = gb_text_of_list(field); break;
    case GB_PARAM_METRICS:
    case GB_PARAM_TEXT: break;
    }
    snprintf(text, GB_LONGEST_VALUE, "%s", word);
}
