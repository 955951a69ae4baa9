#include "workers.h"

#include <stdio.h>

static PyObject *view_of(const void *memory, size_t bytes, int access) {
    return PyMemoryView_FromMemory((char *)memory, (Py_ssize_t)bytes, access);
}

/* Lets go of `answer` and of the interpreter. The Team keeps the cause of a failure. */
static gb_status leave(PyGILState_STATE lock, PyObject *answer, gb_error *error) {
    const bool succeeded = answer == Py_True;
    Py_XDECREF(answer);
    PyErr_Clear();
    PyGILState_Release(lock);
    if (succeeded) return GB_OK;
    snprintf(error->message, sizeof error->message, "an exchange among the workers failed");
    return GB_ERROR_IO;
}

static gb_status sum(void *team, int64_t *values, size_t count, gb_error *error) {
    const PyGILState_STATE lock = PyGILState_Ensure();
    PyObject *const view = view_of(values, count * sizeof *values, PyBUF_WRITE);
    return leave(lock, PyObject_CallMethod(team, "sum", "N", view), error);
}

/* Raises and gives -1 on failure. */
static long number_of(PyObject *team, const char *name) {
    PyObject *const attribute = PyObject_GetAttrString(team, name);
    const long number = attribute ? PyLong_AsLong(attribute) : -1;
    Py_XDECREF(attribute);
    return number;
}

static gb_status gather(void *team, void *bytes, const uint64_t *starts, gb_error *error) {
    const PyGILState_STATE lock = PyGILState_Ensure();
    const long count = number_of(team, "count");
    if (count < 0) return leave(lock, NULL, error);
    PyObject *const content = view_of(bytes, starts[count], PyBUF_WRITE);
    PyObject *const answer = PyObject_CallMethod(team, "gather", "Ny#", content, starts,
                                                 (Py_ssize_t)((count + 1) * sizeof *starts));
    return leave(lock, answer, error);
}

/* The Team tells the others as soon as the call returns, when the cause is an exception. */
static void abandon(void *Py_UNUSED(team), gb_status Py_UNUSED(status),
                    const gb_error *Py_UNUSED(cause)) {}

int workers_convert(PyObject *team, void *workers) {
    const long rank = number_of(team, "rank");
    const long count = rank < 0 ? -1 : number_of(team, "count");
    *(gb_workers *)workers = (gb_workers){
        .size = sizeof(gb_workers),
        .rank = (uint32_t)rank,
        .count = (uint32_t)count,
        .sum = sum,
        .gather = gather,
        .abandon = abandon,
        .context = team,
    };
    return count >= 0;
}
