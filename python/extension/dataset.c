#include "dataset.h"

#include "array.h"
#include "errors.h"
#include "params.h"
#include "text.h"

static const char capsule_name[] = "libgb.dataset";

static void destroy(PyObject *capsule) {
    gb_dataset_destroy(PyCapsule_GetPointer(capsule, capsule_name));
}

const gb_dataset *dataset_unwrap(PyObject *capsule) {
    return PyCapsule_GetPointer(capsule, capsule_name);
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
    PyObject *x, *y, *weight, *feature_names, *class_names, *parameters;
    gb_attribute attribute;
    if (!PyArg_ParseTuple(arguments, "OOOOO(sz)O!", &x, &y, &weight, &feature_names, &class_names,
                          &attribute.key, &attribute.value, &PyDict_Type, &parameters))
        return NULL;

    PyObject *capsule = NULL;
    borrowed_array table = {0}, labels = {0}, weights = {0};
    borrowed_texts features = {0}, classes = {0};
    if (array_borrow(x, &table) && array_borrow(y, &labels) &&
        (weight == Py_None || array_borrow(weight, &weights)) &&
        texts_borrow(feature_names, &features) && texts_borrow(class_names, &classes)) {
        const gb_names names = {.size = sizeof names,
                                .features = features.items,
                                .class_count = classes.count,
                                .classes = classes.items,
                                .attribute_count = attribute.value ? 1 : 0,
                                .attributes = &attribute};
        const gb_dataset_source source = {.size = sizeof source,
                                          .matrix = &table.matrix,
                                          .labels = labels.matrix.values,
                                          .weights = weights.matrix.values,
                                          .names = &names};
        capsule = bin(&source, parameters);
    }
    texts_release(&classes);
    texts_release(&features);
    array_release(&weights);
    array_release(&labels);
    array_release(&table);
    return capsule;
}

PyMethodDef dataset_functions[] = {
    {"create_dataset", create_dataset, METH_VARARGS, NULL},
    {0},
};
