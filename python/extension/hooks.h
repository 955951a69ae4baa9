/* The core's callbacks during training, as calls of methods of the package's Hooks. */
#ifndef GB_PYTHON_HOOKS_H
#define GB_PYTHON_HOOKS_H

#include <Python.h>

#include "gb.h"

typedef struct hooks {
    PyObject *target;
    PyThreadState *thread; /* Saved while the core works. */
    double interval, last_report;
    PyObject *exception; /* The first that a method or a signal's handler raised, or NULL. */
    PyObject *labels, *scores, *weights; /* The copies that a method was last given, or NULL. */
} hooks;

/* The context of one custom metric. */
typedef struct metric_hook {
    hooks *owner;
    uint32_t index;
} metric_hook;

bool hooks_report(void *context, const gb_progress *progress);
gb_objective_function hooks_differentiate;
gb_status hooks_measure(void *context, const gb_scored_rows *rows, double *value, gb_error *error);

/* Lets go of all but the exception. */
void hooks_clear(hooks *self);

#endif
