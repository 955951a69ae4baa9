#include "train.h"

#include <time.h>

#include "dataset.h"
#include "errors.h"
#include "model.h"
#include "params.h"

/* Taking the interpreter's lock from a busy thread costs milliseconds, which is more than a round
 * may, so signals are looked at no more often than this. */
#define SIGNAL_INTERVAL_SECONDS 0.05

typedef struct signal_watch {
    PyThreadState *thread;
    double last_look;
    bool raised; /* A handler has raised an exception. */
} signal_watch;

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static bool handle_signals(void *context, const gb_progress *Py_UNUSED(progress)) {
    signal_watch *const watch = context;
    if (seconds_now() - watch->last_look < SIGNAL_INTERVAL_SECONDS) return true;
    PyEval_RestoreThread(watch->thread);
    watch->raised = PyErr_CheckSignals() < 0;
    watch->thread = PyEval_SaveThread();
    watch->last_look = seconds_now();
    return !watch->raised;
}

static PyObject *train(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule, *parameters;
    if (!PyArg_ParseTuple(arguments, "OO!", &capsule, &PyDict_Type, &parameters)) return NULL;
    const gb_dataset *const dataset = dataset_unwrap(capsule);
    gb_params *const params = dataset ? params_from_dict(parameters) : NULL;
    if (!params) return NULL;

    gb_model *model = NULL;
    gb_error error;
    signal_watch watch = {.thread = PyEval_SaveThread(), .last_look = seconds_now()};
    const gb_train_options options = {
        .size = sizeof options, .progress = handle_signals, .context = &watch};
    const gb_status status = gb_train(dataset, params, &options, &model, &error);
    PyEval_RestoreThread(watch.thread);
    gb_params_destroy(params);

    if (!watch.raised) return succeeded(status, &error) ? model_wrap(model) : NULL;
    if (status == GB_OK) gb_model_destroy(model);
    return NULL;
}

PyMethodDef train_functions[] = {
    {"train", train, METH_VARARGS, NULL},
    {0},
};
