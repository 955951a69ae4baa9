#include "params.h"

#include "errors.h"

static bool set(gb_params *params, PyObject *key, PyObject *text) {
    const char *name, *value;
    gb_error error;
    return PyArg_Parse(key, "s", &name) && PyArg_Parse(text, "s", &value) &&
           succeeded(gb_params_set(params, name, value, &error), &error);
}

gb_params *params_from_dict(PyObject *dict) {
    gb_params *params;
    gb_error error;
    if (!succeeded(gb_params_create(&params, &error), &error)) return NULL;
    PyObject *key, *text;
    for (Py_ssize_t position = 0; PyDict_Next(dict, &position, &key, &text);) {
        if (set(params, key, text)) continue;
        gb_params_destroy(params);
        return NULL;
    }
    return params;
}

static PyObject *describe_parameter(PyObject *Py_UNUSED(module), PyObject *argument) {
    const size_t index = PyLong_AsSize_t(argument);
    if (PyErr_Occurred()) return NULL;
    const gb_param_info *const info = gb_param_describe(index);
    if (!info) return Py_NewRef(Py_None);
    return Py_BuildValue("sssss", info->name, info->aliases ? info->aliases : "", info->values,
                         info->default_value, info->help);
}

PyMethodDef params_functions[] = {
    {"describe_parameter", describe_parameter, METH_O, NULL},
    {0},
};
