/* The one list of parameters, which the C API, the command and Python all read. */
#ifndef GB_PARAMS_TABLE_H
#define GB_PARAMS_TABLE_H

#include "params/params.h"

typedef enum gb_param_kind {
    GB_PARAM_INTEGER,   /* int64_t, from `low` to `high` */
    GB_PARAM_NUMBER,    /* double, from `low` to `high`; or NaN if that is the default */
    GB_PARAM_TEXT,      /* char[`high`]: one of `choices`, if there are any */
    GB_PARAM_FLAG,      /* int64_t, zero or one */
    GB_PARAM_LEVELS,    /* gb_level_list */
    GB_PARAM_METRICS,   /* char[`high`], as gb_metrics_parse takes it */
    GB_PARAM_LIST,      /* char *, allocated, or NULL if empty; read when it is used */
    GB_PARAM_OBJECTIVE, /* const gb_objective_info * */
} gb_param_kind;

typedef struct gb_param {
    gb_param_info info;
    gb_param_kind kind;
    size_t offset; /* Into gb_params. */
    double low, high;
    const char *choices; /* Separated by spaces. */
    /* Where the default is "auto" and training chooses: the value until then, or if it cannot. */
    const char *unchosen;
} gb_param;

extern const gb_param gb_param_table[];
extern const size_t gb_param_count;

/* The row of the parameter that `field`, a pointer into `params`, holds. */
const gb_param *gb_param_of(const gb_params *params, const void *field);

#endif
