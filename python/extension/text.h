/* Tuples of str to and from arrays of C strings. */
#ifndef GB_PYTHON_TEXT_H
#define GB_PYTHON_TEXT_H

#include <Python.h>

#include "gb.h"

typedef struct borrowed_texts {
    const char **items; /* Valid for as long as the tuple is; NULL if it is empty. */
    uint32_t count;
} borrowed_texts;

/* Raises and returns false on failure. `texts` starts as zeros, and is released either way. */
GB_MUST_USE bool texts_borrow(PyObject *tuple, borrowed_texts *texts);
void texts_release(borrowed_texts *texts);

/* Gives None if `items` is NULL. */
PyObject *texts_to_tuple(const char *const *items, uint32_t count);

#endif
