#include "workers.h"

#include <stdio.h>

static PyObject *view_of(void *memory, size_t bytes) {
    return PyMemoryView_FromMemory(memory, (Py_ssize_t)bytes, PyBUF_WRITE);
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
    PyObject *const view = view_of(values, count * sizeof *values);
    return leave(lock, PyObject_CallMethod(team, "sum", "N", view), error);
}

static gb_status gather(void *team, void *bytes, const uint64_t *starts, gb_error *error) {
    const PyGILState_STATE lock = PyGILState_Ensure();
    gb_workers workers;
    if (!workers_borrow(team, &workers)) return leave(lock, NULL, error);
    PyObject *const content = view_of(bytes, starts[workers.count]);
    PyObject *const answer = PyObject_CallMethod(
        team, "gather", "Ny#", content, starts, (Py_ssize_t)((workers.count + 1) * sizeof *starts));
    return leave(lock, answer, error);
}

/* The Team tells the others as soon as the call returns, when the cause is an exception. */
static void abandon(void *Py_UNUSED(team), gb_status Py_UNUSED(status),
                    const gb_error *Py_UNUSED(cause)) {}

bool workers_borrow(PyObject *team, gb_workers *workers) {
    *workers = (gb_workers){
        .size = sizeof *workers, .sum = sum, .gather = gather, .abandon = abandon, .context = team};
    PyObject *const place = PyObject_GetAttrString(team, "place");
    const bool parsed = place && PyArg_ParseTuple(place, "IIIi", &workers->rank, &workers->count,
                                                  &workers->local_rank, &workers->threads);
    Py_XDECREF(place);
    return parsed;
}
