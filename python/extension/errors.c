#include "errors.h"

static PyObject *exception_type(gb_status status) {
    switch (status) {
    case GB_ERROR_ARGUMENT:
    case GB_ERROR_FORMAT: return PyExc_ValueError;
    case GB_ERROR_MEMORY: return PyExc_MemoryError;
    case GB_ERROR_IO: return PyExc_OSError;
    default: return PyExc_RuntimeError;
    }
}

bool succeeded(gb_status status, const gb_error *error) {
    if (status == GB_OK) return true;
    /* A message may quote a path that is not UTF-8, which this format replaces. */
    PyErr_Format(exception_type(status), "%s", error->message);
    return false;
}

PyObject *exception_take(void) {
    PyObject *type, *exception, *traceback;
    PyErr_Fetch(&type, &exception, &traceback);
    PyErr_NormalizeException(&type, &exception, &traceback);
    if (traceback) PyException_SetTraceback(exception, traceback);
    Py_XDECREF(type);
    Py_XDECREF(traceback);
    return exception;
}

void exception_restore(PyObject *exception) {
    if (!exception) return;
    PyErr_Restore(Py_NewRef((PyObject *)Py_TYPE(exception)), exception,
                  PyException_GetTraceback(exception));
}
