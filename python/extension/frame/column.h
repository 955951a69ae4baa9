/* One column of a frame, borrowed where its library keeps it. Python holds it in a capsule. */
#ifndef GB_PYTHON_FRAME_COLUMN_H
#define GB_PYTHON_FRAME_COLUMN_H

#include <Python.h>

#include <stdbool.h>
#include <stdint.h>

typedef enum element {
    ELEMENT_NULL, /* Every value is missing. */
    ELEMENT_BIT,
    ELEMENT_INT8,
    ELEMENT_UINT8,
    ELEMENT_INT16,
    ELEMENT_UINT16,
    ELEMENT_FLOAT32, /* Up to here, float32 holds every value. */
    ELEMENT_INT32,
    ELEMENT_UINT32,
    ELEMENT_INT64,
    ELEMENT_UINT64,
    ELEMENT_FLOAT64,
    ELEMENT_INT128,
    ELEMENT_TEXT32, /* From here on, Arrow's layouts of UTF-8. */
    ELEMENT_TEXT64,
    ELEMENT_TEXT_VIEW,
} element;

/* Consecutive rows. Row r of the piece is at `offset + r` in each of its arrays. */
typedef struct piece {
    int64_t first_row, rows, offset;
    const void *values;
    const uint8_t *present; /* A bit for each value, or NULL. */
    const uint8_t *absent;  /* A byte for each value, or NULL. */
    const void *const *texts;
    int64_t first_code; /* If the values index a dictionary: where this piece's entries begin. */
} piece;

typedef struct column {
    element type;
    int64_t stride; /* In elements. */
    /* Zero for a plain number. Otherwise a value is divided by this or, if it is negative,
     * multiplied by its magnitude; and the lowest int64 is missing, as NumPy's NaT is. */
    double scale;
    PyObject *owner; /* Keeps the memory alive. */
    int64_t rows, piece_count;
    piece pieces[];
} column;

/* A capsule of a column like `form`, with no rows and with room for so many pieces. */
PyObject *column_create(const column *form, PyObject *owner, int64_t most_pieces);

/* Raises and returns NULL if `capsule` holds no column. */
column *column_unwrap(PyObject *capsule);

void column_append(column *self, piece added);

/* Finds the element for a letter of Arrow's formats that stands for a number. */
bool element_of_letter(char letter, element *type);

/* An item of an array that need not be aligned, as Arrow's are not. */
#define ITEM_AT(type, values, index)                                                               \
    (((const struct __attribute__((packed, may_alias)) { type item; } *)(values))[index].item)

static inline bool piece_has(const piece *self, int64_t index) {
    return (!self->present || self->present[index / 8] >> index % 8 & 1) &&
           (!self->absent || !self->absent[index]);
}

extern PyMethodDef column_functions[];

#endif
