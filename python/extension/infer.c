#include "infer.h"

#include "array.h"
#include "background.h"
#include "errors.h"
#include "model.h"

typedef enum result_kind { PREDICTIONS, LEAVES, SHAP_VALUES, INTERACTIONS, REASONS } result_kind;

typedef struct call {
    result_kind kind;
    const gb_model *model;
    gb_run_options options;
    gb_reason_options reasons;
    void *result;
} call;

int options_convert(PyObject *tuple, void *options) {
    gb_run_options made = {.size = sizeof made};
    int margin, approximate = false;
    if (!PyArg_ParseTuple(tuple, "ziIIp|pO&O&O&", &made.backend, &made.threads, &made.first_round,
                          &made.end_round, &margin, &approximate, background_convert,
                          &made.background, array_address, &made.labels, array_address,
                          &made.offsets))
        return false;
    made.margin = margin;
    made.approximate = approximate;
    *(gb_run_options *)options = made;
    return true;
}

static gb_status compute(const call *self, const gb_matrix *matrix, gb_error *error) {
    const gb_model *const model = self->model;
    const gb_run_options *const options = &self->options;
    switch (self->kind) {
    case PREDICTIONS: return gb_predict(model, matrix, options, self->result, error);
    case LEAVES: return gb_predict_leaves(model, matrix, options, self->result, error);
    case SHAP_VALUES: return gb_explain(model, matrix, options, self->result, error);
    case INTERACTIONS: return gb_explain_interactions(model, matrix, options, self->result, error);
    default: return gb_explain_reasons(model, matrix, options, &self->reasons, self->result, error);
    }
}

static void narrow(call *self, borrowed_array *table, int64_t first_row, int64_t rows) {
    array_narrow(table, first_row, rows);
    if (self->options.labels) self->options.labels += first_row;
    if (self->options.offsets)
        self->options.offsets += first_row * gb_model_describe(self->model)->forest->outputs;
}

static PyObject *fill(call *self, PyObject *arguments) {
    PyObject *capsule, *x;
    long long first_row = 0, rows = -1;
    if (!PyArg_ParseTuple(arguments, "OO&O&O|LL", &capsule, options_convert, &self->options,
                          array_address, &self->result, &x, &first_row, &rows))
        return NULL;
    self->model = model_unwrap(capsule);
    borrowed_array table = {0};
    bool filled = self->model && array_borrow(x, &table);
    if (filled) {
        if (rows >= 0) narrow(self, &table, first_row, rows);
        gb_error error;
        PyThreadState *const thread = PyEval_SaveThread();
        const gb_status status = compute(self, &table.matrix, &error);
        PyEval_RestoreThread(thread);
        filled = succeeded(status, &error) && frame_was_exact(table.columns);
    }
    array_release(&table);
    return filled ? Py_NewRef(Py_None) : NULL;
}

static PyObject *predict(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return fill(&(call){PREDICTIONS}, arguments);
}

static PyObject *predict_leaves(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return fill(&(call){LEAVES}, arguments);
}

static PyObject *explain(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return fill(&(call){SHAP_VALUES}, arguments);
}

static PyObject *explain_interactions(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return fill(&(call){INTERACTIONS}, arguments);
}

static PyObject *explain_reasons(PyObject *Py_UNUSED(module), PyObject *arguments) {
    call self = {REASONS, .reasons.size = sizeof self.reasons};
    PyObject *rest;
    if (!PyArg_ParseTuple(arguments, "(IiO&I)O!", &self.reasons.count, &self.reasons.order,
                          array_address, &self.reasons.groups, &self.reasons.group_count,
                          &PyTuple_Type, &rest))
        return NULL;
    return fill(&self, rest);
}

static PyObject *base_values(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule;
    gb_run_options options;
    double *values;
    if (!PyArg_ParseTuple(arguments, "OO&O&", &capsule, options_convert, &options, array_address,
                          &values))
        return NULL;
    const gb_model *const model = model_unwrap(capsule);
    if (!model) return NULL;
    gb_error error;
    PyThreadState *const thread = PyEval_SaveThread();
    const gb_status status = gb_base_values(model, &options, values, &error);
    PyEval_RestoreThread(thread);
    return succeeded(status, &error) ? Py_NewRef(Py_None) : NULL;
}

PyMethodDef infer_functions[] = {
    {"predict", predict, METH_VARARGS, NULL},
    {"predict_leaves", predict_leaves, METH_VARARGS, NULL},
    {"explain", explain, METH_VARARGS, NULL},
    {"explain_interactions", explain_interactions, METH_VARARGS, NULL},
    {"explain_reasons", explain_reasons, METH_VARARGS, NULL},
    {"base_values", base_values, METH_VARARGS, NULL},
    {0},
};
