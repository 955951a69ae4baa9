#include "model.h"

#include "errors.h"
#include "names.h"

static const char capsule_name[] = "libgb.model";

static void destroy(PyObject *capsule) {
    gb_model_destroy(PyCapsule_GetPointer(capsule, capsule_name));
}

PyObject *model_wrap(gb_model *model) {
    PyObject *const capsule = PyCapsule_New(model, capsule_name, destroy);
    if (!capsule) gb_model_destroy(model);
    return capsule;
}

const gb_model *model_unwrap(PyObject *capsule) {
    return PyCapsule_GetPointer(capsule, capsule_name);
}

static PyObject *load(PyObject *Py_UNUSED(module), PyObject *argument) {
    const char *path;
    if (!PyArg_Parse(argument, "y", &path)) return NULL;
    gb_model *model;
    gb_error error;
    PyThreadState *const thread = PyEval_SaveThread();
    const gb_status status = gb_model_load(path, &model, &error);
    PyEval_RestoreThread(thread);
    return succeeded(status, &error) ? model_wrap(model) : NULL;
}

static PyObject *save(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule;
    const char *path, *format;
    if (!PyArg_ParseTuple(arguments, "Oys", &capsule, &path, &format)) return NULL;
    const gb_model *const model = model_unwrap(capsule);
    if (!model) return NULL;
    gb_error error;
    PyThreadState *const thread = PyEval_SaveThread();
    const gb_status status = gb_model_export(model, format, path, &error);
    PyEval_RestoreThread(thread);
    return succeeded(status, &error) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *from_bytes(PyObject *Py_UNUSED(module), PyObject *argument) {
    Py_buffer bytes;
    if (PyObject_GetBuffer(argument, &bytes, PyBUF_SIMPLE) < 0) return NULL;
    gb_model *model;
    gb_error error;
    PyThreadState *const thread = PyEval_SaveThread();
    const gb_status status = gb_model_from_bytes(bytes.buf, (size_t)bytes.len, &model, &error);
    PyEval_RestoreThread(thread);
    PyBuffer_Release(&bytes);
    return succeeded(status, &error) ? model_wrap(model) : NULL;
}

static PyObject *to_bytes(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const gb_model *const model = model_unwrap(capsule);
    if (!model) return NULL;
    size_t count;
    const void *const bytes = gb_model_bytes(model, &count);
    return PyBytes_FromStringAndSize(bytes, (Py_ssize_t)count);
}

PyObject *history_to_tuple(const gb_history *history) {
    const size_t bytes = (size_t)history->rounds * history->series_count * sizeof(double);
    return Py_BuildValue("Ny#", texts_to_tuple(history->names, history->series_count),
                         bytes ? (const char *)history->values : "", (Py_ssize_t)bytes);
}

static PyObject *describe_model(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const gb_model *const model = model_unwrap(capsule);
    if (!model) return NULL;
    const gb_model_info *const info = gb_model_describe(model);
    const gb_forest *const forest = info->forest;
    PyObject *const names = names_to_dict(info->names, forest);
    PyObject *const history = names ? history_to_tuple(&info->history) : NULL;
    return Py_BuildValue(
        "{ss sI sI sI sI sI sI sd sO sN sy# sN}", "objective", info->objective, "features",
        forest->features, "outputs", forest->outputs, "nodes", forest->node_count, "rounds",
        forest->tree_count / info->trees_per_round, "best_rounds", info->best_rounds,
        "trees_per_round", info->trees_per_round, "missing", forest->missing, "absent_is_missing",
        info->absent_is_missing ? Py_True : Py_False, "names", names, "class_labels",
        info->class_count ? (const char *)info->class_labels : NULL,
        (Py_ssize_t)(info->class_count * sizeof *info->class_labels), "history", history);
}

PyMethodDef model_functions[] = {
    {"load", load, METH_O, NULL},
    {"save", save, METH_VARARGS, NULL},
    {"from_bytes", from_bytes, METH_O, NULL},
    {"to_bytes", to_bytes, METH_O, NULL},
    {"describe_model", describe_model, METH_O, NULL},
    {0},
};
