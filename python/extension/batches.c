#include "batches.h"

#include "errors.h"
#include "gb_support.h"

/* Batches that cannot be read again stay off the disk while they are this small. */
enum { KEPT_BYTES = 64 << 20 };

/* Lets go of the interpreter, having kept any exception, whose text is for other workers. */
static gb_status leave(borrowed_batches *self, PyGILState_STATE state, gb_error *error) {
    self->exception = exception_take();
    gb_status status = GB_OK;
    if (self->exception) {
        PyObject *const text = PyObject_Repr(self->exception);
        const char *const cause = text ? PyUnicode_AsUTF8AndSize(text, NULL) : NULL;
        status = GB_FAIL(error, GB_ERROR_ARGUMENT, "%s", cause ? cause : "a batch failed");
        PyErr_Clear();
        Py_XDECREF(text);
    }
    PyGILState_Release(state);
    return status;
}

static void release_latest(borrowed_batches *self) {
    array_release(&self->rows.table);
    self->rows = (borrowed_source){0};
    Py_CLEAR(self->latest);
}

static void take_next(borrowed_batches *self, gb_batch *batch) {
    if (!frame_was_exact(self->rows.table.columns)) return;
    release_latest(self);
    self->latest = PyObject_CallMethod(self->reading, "next", NULL);
    if (!self->latest || self->latest == Py_None || !source_borrow(self->latest, &self->rows))
        return;
    const gb_dataset_source *const own = &self->rows.source;
    *batch =
        (gb_batch){sizeof *batch,     own->matrix, own->labels,  own->weights,       own->offsets,
                   own->upper_bounds, own->groups, own->targets, own->offset_columns};
}

static gb_status next_batch(void *context, gb_batch *batch, gb_error *error) {
    const PyGILState_STATE state = PyGILState_Ensure();
    take_next(context, batch);
    return leave(context, state, error);
}

static gb_status rewind_batches(void *context, gb_error *error) {
    borrowed_batches *const self = context;
    const PyGILState_STATE state = PyGILState_Ensure();
    Py_XDECREF(PyObject_CallMethod(self->reading, "rewind", NULL));
    return leave(self, state, error);
}

/* From a float64 array, or None. */
static int renumbering_convert(PyObject *array, void *renumbering) {
    gb_renumbering *const own = renumbering;
    const Py_ssize_t count = array == Py_None ? 0 : PyObject_Length(array);
    own->count = (uint32_t)count;
    return count >= 0 && array_address(array, &own->numbers);
}

static bool borrow_categories(borrowed_batches *self, PyObject *list) {
    const Py_ssize_t count = PyList_Size(list);
    if (count == 0) return true;
    self->categories = PyMem_Calloc((size_t)count, sizeof *self->categories);
    if (!self->categories) return PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < count; i++)
        if (!renumbering_convert(PyList_GetItem(list, i), &self->categories[i])) return false;
    return true;
}

static gb_status name_batches(void *context, gb_late_names *late, gb_error *error) {
    borrowed_batches *const self = context;
    const PyGILState_STATE state = PyGILState_Ensure();
    self->late = PyObject_CallMethod(self->reading, "name", NULL);
    PyObject *names, *categories;
    if (self->late && self->late != Py_None &&
        PyArg_ParseTuple(self->late, "OO!O&", &names, &PyList_Type, &categories,
                         renumbering_convert, &late->classes) &&
        names_borrow(names, &self->names) && borrow_categories(self, categories)) {
        late->names = &self->names.names;
        late->categories = self->categories;
    }
    return leave(self, state, error);
}

bool batches_borrow(PyObject *reading, borrowed_batches *self) {
    PyObject *const answer = PyObject_GetAttrString(reading, "rewinds");
    if (!answer) return false;
    const bool rewinds = answer == Py_True;
    Py_DECREF(answer);
    self->reading = reading;
    self->batches = (gb_batches){
        .size = sizeof self->batches,
        .next = next_batch,
        .rewind = rewinds ? rewind_batches : NULL,
        .name = name_batches,
        .context = self,
        .kept_bytes = rewinds ? 0 : KEPT_BYTES,
    };
    return true;
}

void batches_release(borrowed_batches *self) {
    release_latest(self);
    names_release(&self->names);
    PyMem_Free(self->categories);
    Py_XDECREF(self->late);
    exception_restore(self->exception);
}
