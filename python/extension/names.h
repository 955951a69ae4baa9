/* The names of a dataset or a model, to and from Python. */
#ifndef GB_PYTHON_NAMES_H
#define GB_PYTHON_NAMES_H

#include "text.h"

typedef struct borrowed_names {
    gb_names names;
    borrowed_texts features, classes, attributes;
    gb_levels *levels;
    Py_ssize_t level_count;
} borrowed_names;

/* `tuple` holds four tuples, of which any may be empty: features, classes, the keys and values of
 * attributes in turn, and each feature's categories. Raises and returns false on failure. `names`
 * starts as zeros, and is released either way. */
GB_MUST_USE bool names_borrow(PyObject *tuple, borrowed_names *names);
void names_release(borrowed_names *names);

/* Gives the package's _Names. A feature is categorical if it has levels or such a split. */
PyObject *names_to_dict(const gb_names *names, const gb_forest *forest);

#endif
