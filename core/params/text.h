/* Numbers and lists to and from text, whatever the locale. */
#ifndef GB_PARAMS_TEXT_H
#define GB_PARAMS_TEXT_H

#include "params/params.h"

enum { GB_LONGEST_ITEM = 48, GB_LONGEST_VALUE = PATH_MAX };

bool gb_text_to_number(const char *text, double *number);

/* The shortest that reads back as `number`. */
void gb_text_of_number(double number, char text[GB_LONGEST_ITEM]);

/* Copies the next item of a list and moves past it; false at the end. A list may be written as in
 * Python or JSON, or with commas or spaces alone. An item that is too long comes back empty. */
bool gb_text_next_item(const char **list, char item[GB_LONGEST_ITEM]);

/* The whole value of a GB_PARAM_LIST, which may be of any length. */
static inline const char *gb_text_of_list(const void *field) {
    return *(char *const *)field ? *(char *const *)field : "";
}

/* The value of the parameter that `field` holds, as gb_params_set takes it. */
void gb_text_of_param(const gb_params *params, const void *field, char text[GB_LONGEST_VALUE]);

#endif
