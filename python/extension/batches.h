/* The core's readings of a table in batches, as calls of methods of the package's Reading. */
#ifndef GB_PYTHON_BATCHES_H
#define GB_PYTHON_BATCHES_H

#include "names.h"
#include "source.h"

typedef struct borrowed_batches {
    gb_batches batches;
    PyObject *reading;
    PyObject *latest, *late; /* Hold the memory of the two that follow each. */
    borrowed_source rows;
    borrowed_names names;
    gb_renumbering *categories;
    PyObject *exception; /* That a method raised. */
} borrowed_batches;

/* `self` starts as zeros, and is released either way. Raises and returns false on failure. */
GB_MUST_USE bool batches_borrow(PyObject *reading, borrowed_batches *self);

/* Raises what a method raised, if one did, in place of the core's account of it. */
void batches_release(borrowed_batches *self);

#endif
