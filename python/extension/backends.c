#include "backends.h"

#include "errors.h"
#include "gb_backends.h"

static PyObject *jobs_to_list(uint32_t jobs) {
    static const char *const names[GB_JOB_COUNT] = {
        [GB_JOB_TRAIN] = "train", [GB_JOB_PREDICT] = "predict", [GB_JOB_EXPLAIN] = "explain"};
    PyObject *list = PyList_New(0);
    for (int job = 0; list && job < GB_JOB_COUNT; job++) {
        if (!(jobs & 1U << job)) continue;
        PyObject *const name = PyUnicode_FromString(names[job]);
        if (!name || PyList_Append(list, name) < 0) Py_CLEAR(list);
        Py_XDECREF(name);
    }
    return list;
}

/* Paths, and the problems that quote them, need not be UTF-8. */
static PyObject *decode(void *text) {
    return text ? PyUnicode_DecodeFSDefault(text) : Py_NewRef(Py_None);
}

static PyObject *devices_to_list(const gb_backend_report *report) {
    PyObject *list = PyList_New(report->device_count);
    for (int32_t i = 0; list && i < report->device_count; i++) {
        const gb_device_report *const device = &report->devices[i];
        PyObject *const item =
            Py_BuildValue("O&KO&", decode, device->info->name,
                          (unsigned long long)device->info->memory_bytes, decode, device->problem);
        if (!item || PyList_SetItem(list, i, item) < 0) Py_CLEAR(list);
    }
    return list;
}

static PyObject *report_to_tuple(const gb_backend_report *report) {
    PyObject *const offers = jobs_to_list(report->offers);
    PyObject *const chosen = offers ? jobs_to_list(report->chosen) : NULL;
    PyObject *const devices = chosen ? devices_to_list(report) : NULL;
    return Py_BuildValue("(O&O&(II)iO&NN)N", decode, report->name, decode, report->path,
                         report->abi_major, report->abi_minor, report->priority, decode,
                         report->problem, offers, chosen, devices);
}

static PyObject *list_backends(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments)) {
    gb_backend_report *reports;
    gb_error error;
    PyThreadState *const thread = PyEval_SaveThread();
    const gb_status status = gb_backends_list(&reports, &error);
    PyEval_RestoreThread(thread);
    if (!succeeded(status, &error)) return NULL;

    PyObject *list = PyList_New(0);
    for (const gb_backend_report *report = reports; list && report; report = report->next) {
        PyObject *const item = report_to_tuple(report);
        if (!item || PyList_Append(list, item) < 0) Py_CLEAR(list);
        Py_XDECREF(item);
    }
    gb_backends_destroy(reports);
    return list;
}

static PyObject *last_backend(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments)) {
    return Py_BuildValue("z", gb_backend_last_used());
}

static PyObject *resolve_threads(PyObject *Py_UNUSED(module), PyObject *argument) {
    int threads;
    return PyArg_Parse(argument, "i", &threads) ? PyLong_FromLong(gb_threads_resolve(threads))
                                                : NULL;
}

PyMethodDef backends_functions[] = {
    {"resolve_threads", resolve_threads, METH_O, NULL},
    {"list_backends", list_backends, METH_NOARGS, NULL},
    {"last_backend", last_backend, METH_NOARGS, NULL},
    {0},
};
