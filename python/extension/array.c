#include "array.h"

#include <dlpack/dlpack.h>
#include <string.h>

/* The driver's handle for CUDA's legacy default stream. ROCm's is NULL. */
#define CUDA_LEGACY_STREAM ((void *)1) /* NOLINT(performance-no-int-to-ptr) */

static bool refuse(const char *message) {
    PyErr_SetString(PyExc_ValueError, message);
    return false;
}

static bool has_rows(int dimensions) {
    return dimensions == 1 || dimensions == 2 || refuse("an array must have 1 or 2 dimensions");
}

static bool borrow_buffer(PyObject *object, borrowed_array *array) {
    const Py_buffer *const buffer = &array->buffer;
    if (PyObject_GetBuffer(object, &array->buffer, PyBUF_STRIDES) < 0) return false;
    if (!has_rows(buffer->ndim)) return false;

    const int last = buffer->ndim - 1;
    const gb_type type = buffer->itemsize == sizeof(double) ? GB_FLOAT64 : GB_FLOAT32;
    array->matrix =
        gb_matrix_dense(buffer->buf, type, last ? buffer->shape[0] : 1, buffer->shape[last]);
    if (last) array->matrix.row_stride = buffer->strides[0] / buffer->itemsize;
    array->matrix.column_stride = buffer->strides[last] / buffer->itemsize;
    return true;
}

/* The package asks each producer to order its work before the default stream, so that stream
 * stands for the one that produced the values. */
static void place(DLDevice device, gb_matrix *matrix) {
    if (device.device_type == kDLCPU) return;
    matrix->space = device.device_type == kDLCUDAManaged ? kDLCUDA : (int32_t)device.device_type;
    matrix->ordinal = device.device_id;
    matrix->stream = matrix->space == kDLCUDA ? CUDA_LEGACY_STREAM : NULL;
}

static void *values_of(const DLTensor *tensor) {
    return tensor->byte_offset ? (char *)tensor->data + tensor->byte_offset : tensor->data;
}

/* The capsule is not renamed as consumed, so its own destructor still frees the tensor. It is of
 * the unversioned kind, which a producer has to give when it is told no `max_version`. */
static bool borrow_tensor(PyObject *capsule, gb_matrix *matrix) {
    const DLManagedTensor *const managed = PyCapsule_GetPointer(capsule, "dltensor");
    if (!managed) return false;
    const DLTensor *const tensor = &managed->dl_tensor;
    const DLDataType type = tensor->dtype;
    if (!has_rows(tensor->ndim)) return false;
    if (type.code != kDLFloat || type.lanes != 1 || (type.bits != 32 && type.bits != 64))
        return refuse("an array on a device must be float32 or float64");
    /* A GPU that reads a misaligned value is lost to the whole process. */
    if ((uintptr_t)values_of(tensor) % (type.bits / 8) != 0)
        return refuse("the values of an array on a device must be aligned; make a copy of it");

    const int last = tensor->ndim - 1;
    *matrix = gb_matrix_dense(values_of(tensor), type.bits == 64 ? GB_FLOAT64 : GB_FLOAT32,
                              last ? tensor->shape[0] : 1, tensor->shape[last]);
    if (tensor->strides) {
        if (last) matrix->row_stride = tensor->strides[0];
        matrix->column_stride = tensor->strides[last];
    }
    place(tensor->device, matrix);
    return true;
}

static bool borrow_plain(PyObject *object, borrowed_array *array) {
    return PyCapsule_CheckExact(object) ? borrow_tensor(object, &array->matrix)
                                        : borrow_buffer(object, array);
}

static bool borrow_frame(PyObject *tuple, borrowed_array *array) {
    PyObject *columns;
    int narrow;
    double missing;
    if (!PyArg_ParseTuple(tuple, "Opd", &columns, &narrow, &missing)) return false;
    const gb_type type = narrow ? GB_FLOAT32 : GB_FLOAT64;
    array->columns = frame_borrow(columns, type, missing, &array->matrix);
    return array->columns;
}

static bool borrow_sparse(PyObject *tuple, borrowed_array *array) {
    gb_matrix *const matrix = &array->matrix;
    return borrow_plain(PyTuple_GetItem(tuple, 0), array) &&
           PyArg_ParseTuple(tuple, "O&O&O&(LL)", array_address, &matrix->values, array_address,
                            &matrix->indices, array_address, &matrix->row_starts, &matrix->rows,
                            &matrix->columns);
}

bool array_borrow(PyObject *object, borrowed_array *array) {
    if (PyTuple_Check(object))
        return PyList_Check(PyTuple_GetItem(object, 0)) ? borrow_frame(object, array)
                                                        : borrow_sparse(object, array);
    return borrow_plain(object, array);
}

void array_release(borrowed_array *array) {
    PyBuffer_Release(&array->buffer);
    frame_release(array->columns);
}

void array_narrow(borrowed_array *array, int64_t first, int64_t count) {
    gb_matrix *const matrix = &array->matrix;
    const int64_t item = matrix->type == GB_FLOAT32 ? sizeof(float) : sizeof(double);
    matrix->rows = count;
    if (array->columns)
        frame_skip(array->columns, first);
    else if (matrix->row_starts)
        matrix->row_starts += first;
    else
        matrix->values = (const char *)matrix->values + first * matrix->row_stride * item;
}

int array_address(PyObject *object, void *address) {
    Py_buffer buffer = {0};
    if (PyCapsule_CheckExact(object)) {
        const DLManagedTensor *const managed = PyCapsule_GetPointer(object, "dltensor");
        if (!managed) return false;
        buffer.buf = values_of(&managed->dl_tensor);
    } else if (object != Py_None && PyObject_GetBuffer(object, &buffer, PyBUF_SIMPLE) < 0) {
        return false;
    }
    memcpy(address, &buffer.buf, sizeof buffer.buf);
    PyBuffer_Release(&buffer);
    return true;
}
