#include "hooks.h"

#include "array.h"
#include "errors.h"
#include "gb_backends.h"
#include "model.h"

#include <string.h>
#include <time.h>

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Lets go of `answer` and of the interpreter. Returns whether all went well. */
static bool leave(hooks *self, PyObject *answer) {
    if (!self->exception) self->exception = exception_take();
    PyErr_Clear();
    Py_XDECREF(answer);
    self->thread = PyEval_SaveThread();
    return !self->exception;
}

bool hooks_report(void *context, const gb_progress *progress) {
    hooks *const self = context;
    if (seconds_now() - self->last_report < self->interval) return true;
    PyEval_RestoreThread(self->thread);
    PyObject *const answer =
        PyErr_CheckSignals() < 0
            ? NULL
            : PyObject_CallMethod(self->target, "report", "IIIN", progress->rounds_done,
                                  progress->rounds, progress->best_rounds,
                                  history_to_tuple(&progress->latest));
    const bool goes_on = answer == Py_True;
    self->last_report = seconds_now();
    return leave(self, answer) && goes_on;
}

typedef struct copying {
    double *to;
    const double *from;
    size_t count;
} copying;

enum { TASK_VALUES = 1 << 16 };

static void copy_part(void *context, int64_t index, int32_t Py_UNUSED(worker)) {
    const copying *const self = context;
    const size_t first = (size_t)index * TASK_VALUES, left = self->count - first;
    memcpy(self->to + first, self->from + first, Py_MIN(left, TASK_VALUES) * sizeof(double));
}

static void copy(const gb_scored_rows *rows, double *to, const double *from, size_t count) {
    gb_parallel_for(rows->threads, (int64_t)((count + TASK_VALUES - 1) / TASK_VALUES), copy_part,
                    &(copying){to, from, count});
}

/* A copy, since the user's function may keep what it is given, or write to it. If it kept nothing,
 * the last copy's memory serves again, which saves faulting in fresh pages. */
static PyObject *copy_of(PyObject **last, const gb_scored_rows *rows, const double *values,
                         size_t width) {
    if (!values) return Py_NewRef(Py_None);
    const size_t count = rows->rows * width;
    const Py_ssize_t bytes = (Py_ssize_t)(count * sizeof *values);
    if (*last && (Py_REFCNT(*last) > 1 || PyByteArray_Size(*last) != bytes)) Py_CLEAR(*last);
    if (!*last) *last = PyByteArray_FromStringAndSize(NULL, bytes);
    if (*last) copy(rows, (double *)PyByteArray_AsString(*last), values, count);
    return Py_XNewRef(*last);
}

static PyObject *ask(hooks *self, const char *method, uint32_t index, const gb_scored_rows *rows,
                     const double *scores) {
    PyObject *const labels = copy_of(&self->labels, rows, rows->labels, rows->targets);
    PyObject *const outputs = labels ? copy_of(&self->scores, rows, scores, rows->outputs) : NULL;
    PyObject *const weights = outputs ? copy_of(&self->weights, rows, rows->weights, 1) : NULL;
    return PyObject_CallMethod(self->target, method, "I(INNN)", index, rows->rows, labels, outputs,
                               weights);
}

gb_status hooks_differentiate(void *context, const gb_scored_rows *rows, double *gradients,
                              double *hessians, gb_error *Py_UNUSED(error)) {
    hooks *const self = context;
    PyEval_RestoreThread(self->thread);
    PyObject *const answer = ask(self, "differentiate", 0, rows, rows->margins);
    const double *first, *second;
    if (answer && PyArg_ParseTuple(answer, "O&O&", array_address, &first, array_address, &second)) {
        copy(rows, gradients, first, (size_t)rows->rows * rows->outputs);
        copy(rows, hessians, second, (size_t)rows->rows * rows->outputs);
    }
    return leave(self, answer) ? GB_OK : GB_ERROR_ARGUMENT;
}

gb_status hooks_measure(void *context, const gb_scored_rows *rows, double *value,
                        gb_error *Py_UNUSED(error)) {
    const metric_hook *const metric = context;
    PyEval_RestoreThread(metric->owner->thread);
    PyObject *const answer = ask(metric->owner, "measure", metric->index, rows, rows->predictions);
    if (answer) *value = PyFloat_AsDouble(answer);
    return leave(metric->owner, answer) ? GB_OK : GB_ERROR_ARGUMENT;
}

void hooks_clear(hooks *self) {
    Py_CLEAR(self->labels);
    Py_CLEAR(self->scores);
    Py_CLEAR(self->weights);
}
