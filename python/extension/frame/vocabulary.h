/* A hash table from words or numbers to the numbers of categories. Threads may share one. */
#ifndef GB_PYTHON_FRAME_VOCABULARY_H
#define GB_PYTHON_FRAME_VOCABULARY_H

#include "frame/column.h"

typedef struct vocabulary vocabulary;

/* Raises and returns NULL if `capsule` holds no vocabulary. */
const vocabulary *vocabulary_unwrap(PyObject *capsule);

/* Writes the category of each of `count` texts from `first` on, or NaN if it has none. */
void vocabulary_find_texts(const vocabulary *self, element type, const piece *source, int64_t first,
                           int64_t count, double *categories);

/* Replaces each number with its category, or with NaN. */
void vocabulary_find_numbers(const vocabulary *self, int64_t count, double *numbers);

extern PyMethodDef vocabulary_functions[];

#endif
