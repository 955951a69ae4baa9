#include "judge.h"

#include "errors.h"
#include "infer.h"
#include "model.h"
#include "params.h"
#include "source.h"

static PyObject *measure(const gb_model *model, const gb_dataset_source *source,
                         PyObject *parameters, const gb_run_options *options) {
    gb_params *const params = params_from_dict(parameters);
    if (!params) return NULL;
    gb_scores scores;
    gb_error error;
    PyThreadState *const thread = PyEval_SaveThread();
    const gb_status status = gb_evaluate(model, source, params, options, &scores, &error);
    PyEval_RestoreThread(thread);
    gb_params_destroy(params);

    PyObject *list = succeeded(status, &error) ? PyList_New(scores.count) : NULL;
    for (uint32_t i = 0; list && i < scores.count; i++) {
        PyObject *const pair = Py_BuildValue("sd", scores.metrics[i].name, scores.metrics[i].value);
        if (!pair || PyList_SetItem(list, i, pair) < 0) Py_CLEAR(list);
    }
    return list;
}

static PyObject *evaluate(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule, *given, *parameters;
    gb_run_options options;
    if (!PyArg_ParseTuple(arguments, "OO&OO!", &capsule, options_convert, &options, &given,
                          &PyDict_Type, &parameters))
        return NULL;
    const gb_model *const model = model_unwrap(capsule);
    borrowed_source rows = {0};
    PyObject *scores = model && source_borrow(given, &rows)
                           ? measure(model, &rows.source, parameters, &options)
                           : NULL;
    if (scores && !frame_was_exact(rows.table.columns)) Py_CLEAR(scores);
    array_release(&rows.table);
    return scores;
}

static PyObject *importances(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule;
    gb_run_options options;
    gb_importance *totals;
    if (!PyArg_ParseTuple(arguments, "OO&O&", &capsule, options_convert, &options, array_address,
                          &totals))
        return NULL;
    const gb_model *const model = model_unwrap(capsule);
    gb_error error;
    return model && succeeded(gb_importances(model, &options, totals, &error), &error)
               ? Py_NewRef(Py_None)
               : NULL;
}

PyMethodDef judge_functions[] = {
    {"evaluate", evaluate, METH_VARARGS, NULL},
    {"importances", importances, METH_VARARGS, NULL},
    {0},
};
