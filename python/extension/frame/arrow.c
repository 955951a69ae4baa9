#include "frame/arrow.h"

#include "errors.h"
#include "frame/arrow_abi.h"
#include "frame/column.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- Taking over a producer's arrays -------------------------------------------------------- */

static const char capsule_name[] = "libgb.chunks";

typedef struct chunks {
    arrow_schema schema;
    arrow_array *arrays;
    int64_t count, room;
} chunks;

/* A producer's callback may run Python, which must not find an exception pending. */
static void destroy(PyObject *capsule) {
    chunks *const self = PyCapsule_GetPointer(capsule, capsule_name);
    PyObject *const pending = exception_take();
    for (int64_t i = 0; i < self->count; i++)
        self->arrays[i].release(&self->arrays[i]);
    if (self->schema.release) self->schema.release(&self->schema);
    exception_restore(pending);
    PyMem_Free(self->arrays);
    PyMem_Free(self);
}

/* Gives the place for one more array. */
static arrow_array *make_room(chunks *self) {
    if (self->count == self->room) {
        const int64_t room = 2 * self->room + 1;
        arrow_array *const arrays = PyMem_Realloc(self->arrays, (size_t)room * sizeof *arrays);
        if (!arrays) return (void *)PyErr_NoMemory();
        self->arrays = arrays;
        self->room = room;
    }
    return &self->arrays[self->count];
}

static bool stream_failed(arrow_stream *stream, int code) {
    const char *const message = stream->get_last_error(stream);
    PyErr_Format(code == ENOMEM ? PyExc_MemoryError : PyExc_ValueError, "cannot read the table: %s",
                 message ? message : strerror(code));
    return false;
}

static bool was_taken(void) {
    PyErr_SetString(PyExc_ValueError, "cannot read the table: its Arrow data was taken already");
    return false;
}

/* A producer may compute its arrays on threads that need the interpreter. */
static bool take_stream(chunks *self, PyObject *capsule, int64_t most) {
    arrow_stream *const stream = PyCapsule_GetPointer(capsule, "arrow_array_stream");
    if (!stream) return false;
    if (!stream->release) return was_taken();
    int code = stream->get_schema(stream, &self->schema);
    for (; code == 0; self->count++) {
        if (self->count == most) return true;
        arrow_array *const next = make_room(self);
        if (!next) return false;
        PyThreadState *const thread = PyEval_SaveThread();
        code = stream->get_next(stream, next);
        PyEval_RestoreThread(thread);
        if (code != 0) break;
        if (!next->release) return true;
    }
    return stream_failed(stream, code);
}

static bool take_array(chunks *self, PyObject *schema_capsule, PyObject *array_capsule) {
    arrow_schema *const schema = PyCapsule_GetPointer(schema_capsule, "arrow_schema");
    arrow_array *const array = schema ? PyCapsule_GetPointer(array_capsule, "arrow_array") : NULL;
    if (!array || !make_room(self)) return false;
    if (!schema->release || !array->release) return was_taken();
    self->schema = *schema;
    self->arrays[self->count++] = *array;
    schema->release = NULL;
    array->release = NULL;
    return true;
}

/* ---- Types ---------------------------------------------------------------------------------- */

static const char *read_time(const char *format, column *form) {
    static const char units[] = "smun";
    const bool days = format[2] == 'D', short_time = format[1] == 't' && strchr("sm", format[2]);
    const char *const unit = strchr(units, format[2]);
    if (format[1] == 'i' || (!days && !unit)) return NULL;
    form->type = days || short_time ? ELEMENT_INT32 : ELEMENT_INT64;
    form->scale = days ? -86400 : pow(1000, (double)(unit - units));
    return "time";
}

static const char *read_decimal(const char *format, column *form) {
    char *end = strchr(format, ',');
    const long places = end ? strtol(end + 1, &end, 10) : 0;
    const long bits = end && *end ? strtol(end + 1, NULL, 10) : 128;
    form->type = bits == 32 ? ELEMENT_INT32 : bits == 64 ? ELEMENT_INT64 : ELEMENT_INT128;
    form->scale = copysign(pow(10, fabs((double)places)), (double)places);
    return bits <= 128 ? "number" : NULL;
}

/* Returns the kind of value, or NULL if it cannot be a feature. */
static const char *read_format(const char *format, column *form) {
    if (element_of_letter(format[0], &form->type))
        return form->type == ELEMENT_BIT ? "boolean" : "number";
    if (format[0] == 't') return read_time(format, form);
    if (format[0] == 'd') return read_decimal(format, form);
    form->type = format[0] == 'u'   ? ELEMENT_TEXT32
                 : format[0] == 'U' ? ELEMENT_TEXT64
                                    : ELEMENT_TEXT_VIEW;
    return strchr("uU", format[0]) || strcmp(format, "vu") == 0 ? "text" : NULL;
}

/* ---- Columns -------------------------------------------------------------------------------- */

typedef struct field {
    PyObject *owner;
    const chunks *all;
    const arrow_schema *schema;
    int64_t child; /* Of each array; or negative for the array itself. */
} field;

static piece piece_of(const arrow_array *array) {
    piece made = {.rows = array->length, .offset = array->offset};
    if (array->buffer_count > 0 && array->null_count != 0) made.present = array->buffers[0];
    if (array->buffer_count < 2) return made;
    made.values = array->buffers[1];
    made.texts = array->buffers + 2;
    return made;
}

static bool share_memory(const arrow_array *one, const arrow_array *other) {
    return one->length == other->length && one->offset == other->offset &&
           one->buffer_count == other->buffer_count && one->buffer_count > 0 &&
           memcmp(one->buffers, other->buffers, (size_t)one->buffer_count * sizeof(void *)) == 0;
}

/* Each chunk may have a dictionary of its own. They are joined, and the codes shifted to suit. */
static void append_chunks(const field *self, column *values, column *dictionary) {
    const arrow_array *latest = NULL;
    int64_t first_code = 0;
    for (const arrow_array *chunk = self->all->arrays; chunk < self->all->arrays + self->all->count;
         chunk++) {
        const arrow_array *const array = self->child < 0 ? chunk : chunk->children[self->child];
        if (dictionary && !(latest && share_memory(latest, array->dictionary))) {
            latest = array->dictionary;
            first_code = dictionary->rows;
            column_append(dictionary, piece_of(latest));
        }
        piece added = piece_of(array);
        added.rows = chunk->length;
        added.offset += array == chunk ? 0 : chunk->offset;
        added.first_code = first_code;
        column_append(values, added);
    }
}

/* Gives (column, rows, kind, whether float32 holds it, `dictionary`); takes over both objects. */
static PyObject *describe(PyObject *capsule, const char *kind, PyObject *dictionary) {
    const column *const self = column_unwrap(capsule);
    return Py_BuildValue("NLsNN", capsule, (long long)self->rows, kind,
                         PyBool_FromLong(self->type <= ELEMENT_FLOAT32), dictionary);
}

/* A type that cannot be read gives its format, since the column may not be wanted. */
static PyObject *borrow_field(const field *self) {
    const arrow_schema *const entries = self->schema->dictionary;
    column form = {.stride = 1}, entry_form = {.stride = 1};
    const char *const kind = read_format(self->schema->format, &form);
    const char *const entry_kind = entries ? read_format(entries->format, &entry_form) : kind;
    if (!kind || !entry_kind || (entries && entries->dictionary))
        return PyUnicode_FromString((entries ? entries : self->schema)->format);

    PyObject *const values = column_create(&form, self->owner, self->all->count);
    PyObject *const dictionary =
        values && entries ? column_create(&entry_form, self->owner, self->all->count) : NULL;
    if (!values || (entries && !dictionary)) {
        Py_XDECREF(values);
        return NULL;
    }
    append_chunks(self, column_unwrap(values), entries ? column_unwrap(dictionary) : NULL);
    return describe(values, kind,
                    entries ? describe(dictionary, entry_kind, Py_NewRef(Py_None))
                            : Py_NewRef(Py_None));
}

/* The bits are read, since a producer that has not counted its nulls gives a count of -1. */
static bool has_null_rows(const chunks *all) {
    for (int64_t i = 0; i < all->count; i++) {
        const piece rows = piece_of(&all->arrays[i]);
        for (int64_t row = 0; rows.present && row < rows.rows; row++)
            if (!piece_has(&rows, rows.offset + row)) return true;
    }
    return false;
}

static PyObject *borrow_table(PyObject *owner, const chunks *all) {
    if (has_null_rows(all)) return PyErr_Format(PyExc_ValueError, "the table has null rows");
    PyObject *list = PyList_New(all->schema.child_count);
    for (int64_t i = 0; list && i < all->schema.child_count; i++) {
        const field child = {owner, all, all->schema.children[i], i};
        PyObject *const pair = Py_BuildValue("zN", child.schema->name, borrow_field(&child));
        if (!pair || PyList_SetItem(list, i, pair) < 0) Py_CLEAR(list);
    }
    return list;
}

/* Takes an array, or a stream's next array if `steps`, or else all that a stream has. */
static PyObject *borrow(PyObject *first, PyObject *second, bool steps) {
    chunks *const all = PyMem_Calloc(1, sizeof *all);
    if (!all) return PyErr_NoMemory();
    PyObject *const owner = PyCapsule_New(all, capsule_name, destroy);
    if (!owner) {
        PyMem_Free(all);
        return NULL;
    }
    PyObject *result = NULL;
    const bool taken =
        second ? take_array(all, first, second) : take_stream(all, first, steps ? 1 : INT64_MAX);
    if (taken && steps && all->count == 0)
        result = Py_NewRef(Py_None);
    else if (taken)
        result = strcmp(all->schema.format, "+s") == 0
                     ? borrow_table(owner, all)
                     : borrow_field(&(field){owner, all, &all->schema, -1});
    Py_DECREF(owner);
    return result;
}

static PyObject *borrow_arrow(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *first, *second = NULL;
    return PyArg_ParseTuple(arguments, "O|O", &first, &second) ? borrow(first, second, false)
                                                               : NULL;
}

static PyObject *borrow_next_arrow(PyObject *Py_UNUSED(module), PyObject *stream) {
    return borrow(stream, NULL, true);
}

PyMethodDef arrow_functions[] = {
    {"borrow_next_arrow", borrow_next_arrow, METH_O, NULL},
    {"borrow_arrow", borrow_arrow, METH_VARARGS, NULL},
    {0},
};
