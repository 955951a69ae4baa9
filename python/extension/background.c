#include "background.h"

#include "array.h"
#include "errors.h"
#include "infer.h"
#include "model.h"

static const char capsule_name[] = "libgb.background";

/* The capsule's context is that of the model, which has to outlive the background. */
static void destroy(PyObject *capsule) {
    gb_background_destroy(PyCapsule_GetPointer(capsule, capsule_name));
    Py_XDECREF(PyCapsule_GetContext(capsule));
}

int background_convert(PyObject *capsule, void *background) {
    const gb_background **const result = background;
    *result = capsule == Py_None ? NULL : PyCapsule_GetPointer(capsule, capsule_name);
    return capsule == Py_None || *result;
}

static PyObject *prepare(PyObject *owner, const gb_matrix *matrix, gb_quantity quantity,
                         const gb_run_options *options) {
    const gb_model *const model = model_unwrap(owner);
    if (!model) return NULL;
    gb_background *background;
    gb_error error;
    PyThreadState *const thread = PyEval_SaveThread();
    const gb_status status =
        gb_background_create(model, matrix, quantity, options, &background, &error);
    PyEval_RestoreThread(thread);
    if (!succeeded(status, &error)) return NULL;

    PyObject *const capsule = PyCapsule_New(background, capsule_name, destroy);
    if (capsule)
        PyCapsule_SetContext(capsule, Py_NewRef(owner));
    else
        gb_background_destroy(background);
    return capsule;
}

static PyObject *create_background(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *model, *x;
    gb_run_options options;
    int quantity;
    if (!PyArg_ParseTuple(arguments, "OO&Oi", &model, options_convert, &options, &x, &quantity))
        return NULL;
    borrowed_array table = {0};
    PyObject *capsule =
        array_borrow(x, &table) ? prepare(model, &table.matrix, quantity, &options) : NULL;
    if (capsule && !frame_was_exact(table.columns)) Py_CLEAR(capsule);
    array_release(&table);
    return capsule;
}

static PyObject *base_losses(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const gb_background *background;
    double *labels, *losses;
    long long count;
    if (!PyArg_ParseTuple(arguments, "O&O&LO&", background_convert, &background, array_address,
                          &labels, &count, array_address, &losses))
        return NULL;
    gb_error error;
    PyThreadState *const thread = PyEval_SaveThread();
    const gb_status status = gb_base_losses(background, labels, count, losses, &error);
    PyEval_RestoreThread(thread);
    return succeeded(status, &error) ? Py_NewRef(Py_None) : NULL;
}

PyMethodDef background_functions[] = {
    {"create_background", create_background, METH_VARARGS, NULL},
    {"base_losses", base_losses, METH_VARARGS, NULL},
    {0},
};
