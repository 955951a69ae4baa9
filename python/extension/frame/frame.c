#include "frame/frame.h"

#include "array.h"

#include <float.h>
#include <math.h>
#include <stdatomic.h>

struct frame {
    gb_type type;
    PyObject *columns;
    int64_t first_row;
    _Atomic int64_t rounded; /* A column, or negative. */
    conversion conversions[];
};

static void read_column(void *context, int64_t index, int64_t first_row, int64_t count,
                        void *values) {
    frame *const self = context;
    if (!convert(&self->conversions[index], self->first_row + first_row, count, self->type, values))
        self->rounded = index;
}

static bool borrow_conversion(PyObject *triple, conversion *made) {
    PyObject *what, *capsule, *table;
    if (!PyArg_ParseTuple(triple, "UOO", &what, &capsule, &table)) return false;
    made->source = column_unwrap(capsule);
    if (!made->source || table == Py_None) return made->source;
    if (PyCapsule_CheckExact(table)) return (made->words = vocabulary_unwrap(table));

    Py_buffer buffer;
    if (PyObject_GetBuffer(table, &buffer, PyBUF_SIMPLE) < 0) return false;
    made->by_code = buffer.buf;
    made->code_count = buffer.len / (Py_ssize_t)sizeof(double);
    PyBuffer_Release(&buffer);
    return true;
}

frame *frame_borrow(PyObject *columns, gb_type type, double missing, gb_matrix *matrix) {
    const Py_ssize_t count = PyList_Size(columns);
    if (count < 0) return NULL;
    frame *const self = PyMem_Calloc(1, sizeof *self + (size_t)count * sizeof(conversion));
    if (!self) return (void *)PyErr_NoMemory();
    self->type = type;
    self->columns = columns;
    self->rounded = -1;
    for (Py_ssize_t i = 0; i < count; i++) {
        self->conversions[i].marker = fabs(missing) <= FLT_MAX ? (float)missing : NAN;
        if (borrow_conversion(PyList_GetItem(columns, i), &self->conversions[i])) continue;
        frame_release(self);
        return NULL;
    }
    *matrix = gb_matrix_dense(NULL, type, count ? self->conversions[0].source->rows : 0, count);
    matrix->read = read_column;
    matrix->context = self;
    return self;
}

void frame_skip(frame *self, int64_t rows) {
    self->first_row += rows;
}

bool frame_was_exact(const frame *self) {
    if (!self || self->rounded < 0) return true;
    PyErr_Format(PyExc_ValueError,
                 "%U holds numbers that float64 cannot hold exactly; convert it to floats or text",
                 PyTuple_GetItem(PyList_GetItem(self->columns, self->rounded), 0));
    return false;
}

void frame_release(frame *self) {
    PyMem_Free(self);
}

/* Fills an array whose columns are contiguous. */
static PyObject *read_frame(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *source, *target;
    if (!PyArg_ParseTuple(arguments, "OO", &source, &target)) return NULL;
    borrowed_array table = {0}, result = {0};
    const bool borrowed = array_borrow(source, &table) && array_borrow(target, &result);
    const gb_matrix *const from = &table.matrix, *const to = &result.matrix;
    PyThreadState *const thread = PyEval_SaveThread();
    for (int64_t i = 0; borrowed && i < from->columns; i++)
        from->read(from->context, i, 0, from->rows,
                   (char *)to->values + i * to->column_stride * result.buffer.itemsize);
    PyEval_RestoreThread(thread);
    const bool filled = borrowed && frame_was_exact(table.columns);
    array_release(&result);
    array_release(&table);
    return filled ? Py_NewRef(Py_None) : NULL;
}

PyMethodDef frame_functions[] = {
    {"read_frame", read_frame, METH_VARARGS, NULL},
    {0},
};
