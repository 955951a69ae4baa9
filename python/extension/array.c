#include "array.h"

#include <dlpack/dlpack.h>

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

/* The capsule is not renamed as consumed, so its own destructor still frees the tensor. */
static bool borrow_tensor(PyObject *capsule, gb_matrix *matrix) {
    const DLManagedTensor *const managed = PyCapsule_GetPointer(capsule, "dltensor");
    if (!managed) return false;
    const DLTensor *const tensor = &managed->dl_tensor;
    const DLDataType type = tensor->dtype;
    if (!has_rows(tensor->ndim)) return false;
    if (type.code != kDLFloat || type.lanes != 1 || (type.bits != 32 && type.bits != 64))
        return refuse("an array on a device must be float32 or float64");

    const int last = tensor->ndim - 1;
    *matrix = gb_matrix_dense(tensor->data, type.bits == 64 ? GB_FLOAT64 : GB_FLOAT32,
                              last ? tensor->shape[0] : 1, tensor->shape[last]);
    if (tensor->byte_offset) matrix->values = (const char *)tensor->data + tensor->byte_offset;
    if (tensor->strides) {
        if (last) matrix->row_stride = tensor->strides[0];
        matrix->column_stride = tensor->strides[last];
    }
    place(tensor->device, matrix);
    return true;
}

bool array_borrow(PyObject *object, borrowed_array *array) {
    return PyCapsule_CheckExact(object) ? borrow_tensor(object, &array->matrix)
                                        : borrow_buffer(object, array);
}

void array_release(borrowed_array *array) {
    PyBuffer_Release(&array->buffer);
}
