#include "infer.h"

#include "array.h"
#include "errors.h"
#include "model.h"

typedef enum result_kind { PREDICTIONS, SHAP_VALUES, BASE_VALUES } result_kind;

static bool compute(result_kind kind, const gb_model *model, const gb_matrix *matrix,
                    const gb_run_options *options, void *result) {
    gb_error error;
    PyThreadState *const thread = PyEval_SaveThread();
    const gb_status status =
        kind == PREDICTIONS   ? gb_predict(model, matrix, options, result, &error)
        : kind == SHAP_VALUES ? gb_explain(model, matrix, options, result, &error)
                              : gb_base_values(model, options, result, &error);
    PyEval_RestoreThread(thread);
    return succeeded(status, &error);
}

static PyObject *fill(result_kind kind, PyObject *arguments) {
    PyObject *capsule, *target, *x = NULL;
    int margin;
    gb_run_options options = {.size = sizeof options};
    if (!PyArg_ParseTuple(arguments, "O(ziIIp)O|O", &capsule, &options.backend, &options.threads,
                          &options.first_round, &options.end_round, &margin, &target, &x))
        return NULL;
    options.margin = margin;

    const gb_model *const model = model_unwrap(capsule);
    borrowed_array table = {0}, result = {0};
    const bool filled = model && array_borrow(target, &result) && (!x || array_borrow(x, &table)) &&
                        compute(kind, model, &table.matrix, &options, (void *)result.matrix.values);
    array_release(&result);
    array_release(&table);
    return filled ? Py_NewRef(Py_None) : NULL;
}

static PyObject *predict(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return fill(PREDICTIONS, arguments);
}

static PyObject *explain(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return fill(SHAP_VALUES, arguments);
}

static PyObject *base_values(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return fill(BASE_VALUES, arguments);
}

PyMethodDef infer_functions[] = {
    {"predict", predict, METH_VARARGS, NULL},
    {"explain", explain, METH_VARARGS, NULL},
    {"base_values", base_values, METH_VARARGS, NULL},
    {0},
};
