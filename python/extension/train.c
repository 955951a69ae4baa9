#include "train.h"

#include "array.h"
#include "dataset.h"
#include "errors.h"
#include "hooks.h"
#include "model.h"
#include "params.h"

typedef struct plan {
    const gb_dataset *dataset;
    gb_params *params;
    gb_train_options options;
    hooks calls;
    gb_validation *validation;
    gb_custom_metric *metrics;
    metric_hook *metric_hooks;
} plan;

static bool take_validation(plan *self, PyObject *list) {
    const uint32_t count = (uint32_t)PyList_Size(list);
    self->options.validation = self->validation = PyMem_Calloc(count, sizeof *self->validation);
    self->options.validation_count = count;
    if (!self->validation) return PyErr_NoMemory();
    for (uint32_t i = 0; i < count; i++)
        if (!PyArg_ParseTuple(PyList_GetItem(list, i), "zO&", &self->validation[i].name,
                              dataset_convert, &self->validation[i].dataset))
            return false;
    return true;
}

static bool take_metrics(plan *self, PyObject *list) {
    const uint32_t count = (uint32_t)PyList_Size(list);
    self->options.metrics = self->metrics = PyMem_Calloc(count, sizeof *self->metrics);
    self->options.metric_count = count;
    self->metric_hooks = PyMem_Calloc(count, sizeof *self->metric_hooks);
    if (!self->metrics || !self->metric_hooks) return PyErr_NoMemory();
    for (uint32_t i = 0; i < count; i++) {
        const char *name;
        int maximise;
        if (!PyArg_ParseTuple(PyList_GetItem(list, i), "sp", &name, &maximise)) return false;
        self->metric_hooks[i] = (metric_hook){&self->calls, i};
        self->metrics[i] =
            (gb_custom_metric){name, maximise, hooks_measure, &self->metric_hooks[i]};
    }
    return true;
}

/* From the package's Plan. `self` starts as zeros, and goes to `conclude` either way. */
static bool take_plan(plan *self, PyObject *tuple) {
    PyObject *parameters, *validation, *metrics;
    int has_objective;
    if (!PyArg_ParseTuple(tuple, "O&O!O!O!pOd", dataset_convert, &self->dataset, &PyDict_Type,
                          &parameters, &PyList_Type, &validation, &PyList_Type, &metrics,
                          &has_objective, &self->calls.target, &self->calls.interval))
        return false;
    self->options.size = sizeof self->options;
    self->options.progress = hooks_report;
    self->options.context = &self->calls;
    self->options.objective = has_objective ? hooks_differentiate : NULL;
    self->params = params_from_dict(parameters);
    return self->params && take_validation(self, validation) && take_metrics(self, metrics);
}

/* Gives (result, exception): a hook's exception comes with what was finished before it, if any. */
static PyObject *conclude(plan *self, PyObject *result) {
    gb_params_destroy(self->params);
    hooks_clear(&self->calls);
    PyMem_Free(self->validation);
    PyMem_Free(self->metrics);
    PyMem_Free(self->metric_hooks);
    if (!self->calls.exception) return Py_BuildValue("NO", result, Py_None);
    PyErr_Clear();
    return Py_BuildValue("NN", result ? result : Py_NewRef(Py_None), self->calls.exception);
}

static PyObject *train(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *tuple;
    plan self = {0};
    int resume;
    if (!PyArg_ParseTuple(arguments, "OyIp", &tuple, &self.options.checkpoint,
                          &self.options.checkpoint_rounds, &resume))
        return NULL;
    if (!*self.options.checkpoint) self.options.checkpoint = NULL;
    self.options.resume = resume;
    if (!take_plan(&self, tuple)) return conclude(&self, NULL);

    gb_model *model;
    gb_error error;
    self.calls.thread = PyEval_SaveThread();
    const gb_status status = gb_train(self.dataset, self.params, &self.options, &model, &error);
    PyEval_RestoreThread(self.calls.thread);
    return conclude(&self, succeeded(status, &error) ? model_wrap(model) : NULL);
}

static PyObject *folds_to_tuple(const gb_cross_validation *result, Py_ssize_t rows) {
    PyObject *files = PyList_New(result->fold_count);
    for (uint32_t fold = 0; files && fold < result->fold_count; fold++) {
        size_t count;
        const void *const bytes = gb_model_bytes(result->models[fold], &count);
        PyObject *const file = PyBytes_FromStringAndSize(bytes, (Py_ssize_t)count);
        if (!file || PyList_SetItem(files, fold, file) < 0) Py_CLEAR(files);
    }
    PyObject *const means = files ? history_to_tuple(&result->means) : NULL;
    PyObject *const deviations = means ? history_to_tuple(&result->deviations) : NULL;
    return Py_BuildValue("NNNIy#", files, means, deviations, result->best_rounds, result->folds,
                         rows * (Py_ssize_t)sizeof *result->folds);
}

static PyObject *cross_validate(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *tuple;
    uint32_t count, *folds;
    Py_ssize_t rows;
    if (!PyArg_ParseTuple(arguments, "OIO&n", &tuple, &count, array_address, &folds, &rows))
        return NULL;
    plan self = {0};
    if (!take_plan(&self, tuple)) return conclude(&self, NULL);

    gb_cross_validation *result;
    gb_error error;
    self.calls.thread = PyEval_SaveThread();
    const gb_status status =
        gb_cross_validate(self.dataset, self.params, &self.options, count, folds, &result, &error);
    PyEval_RestoreThread(self.calls.thread);
    if (!succeeded(status, &error)) return conclude(&self, NULL);
    PyObject *const summary = folds_to_tuple(result, rows);
    gb_cross_validation_destroy(result);
    return conclude(&self, summary);
}

PyMethodDef train_functions[] = {
    {"train", train, METH_VARARGS, NULL},
    {"cross_validate", cross_validate, METH_VARARGS, NULL},
    {0},
};
