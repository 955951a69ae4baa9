#include "dataset.h"

#include "batches.h"
#include "errors.h"
#include "model.h"
#include "params.h"
#include "workers.h"

static const char capsule_name[] = "libgb.dataset";

static void destroy(PyObject *capsule) {
    gb_dataset_destroy(PyCapsule_GetPointer(capsule, capsule_name));
}

int dataset_convert(PyObject *capsule, void *dataset) {
    const gb_dataset **const result = dataset;
    *result = capsule == Py_None ? NULL : PyCapsule_GetPointer(capsule, capsule_name);
    return capsule == Py_None || *result;
}

static PyObject *bin(const gb_dataset_source *source, PyObject *parameters) {
    gb_params *const params = params_from_dict(parameters);
    if (!params) return NULL;
    gb_dataset *dataset;
    gb_error error;
    PyThreadState *const thread = PyEval_SaveThread();
    const gb_status status = gb_dataset_create(source, params, &dataset, &error);
    PyEval_RestoreThread(thread);
    gb_params_destroy(params);
    if (!succeeded(status, &error)) return NULL;

    PyObject *const capsule = PyCapsule_New(dataset, capsule_name, destroy);
    if (!capsule) gb_dataset_destroy(dataset);
    return capsule;
}

static PyObject *create_dataset(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *given, *given_names, *earlier, *team, *parameters;
    const gb_dataset *reference;
    if (!PyArg_ParseTuple(arguments, "OOO&OOO!", &given, &given_names, dataset_convert, &reference,
                          &earlier, &team, &PyDict_Type, &parameters))
        return NULL;

    gb_workers workers;
    if (team != Py_None && !workers_borrow(team, &workers)) return NULL;

    PyObject *capsule = NULL;
    borrowed_source rows = {0};
    borrowed_names names = {0};
    borrowed_batches stream = {0};
    rows.source = (gb_dataset_source){.size = sizeof rows.source, .batches = &stream.batches};
    if ((PyTuple_Check(given) ? source_borrow(given, &rows) : batches_borrow(given, &stream)) &&
        (given_names == Py_None || names_borrow(given_names, &names)) &&
        (earlier == Py_None || (rows.source.earlier = model_unwrap(earlier)))) {
        rows.source.names = given_names == Py_None ? NULL : &names.names;
        rows.source.reference = reference;
        rows.source.workers = team == Py_None ? NULL : &workers;
        capsule = bin(&rows.source, parameters);
    }
    if (capsule && !frame_was_exact(rows.table.columns)) Py_CLEAR(capsule);
    batches_release(&stream);
    names_release(&names);
    array_release(&rows.table);
    return capsule;
}

PyMethodDef dataset_functions[] = {
    {"create_dataset", create_dataset, METH_VARARGS, NULL},
    {0},
};
