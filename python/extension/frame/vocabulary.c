#include "frame/vocabulary.h"

#include "frame/arrow_abi.h"
#include "gb_support.h"

#include <math.h>
#include <stddef.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { SHORT_WORD = 8, NUMBER = -1 };

/* A number, and a word of up to SHORT_WORD bytes, is told from all others by `length` and `bits`.
 */
typedef struct key {
    uint64_t bits;
    int64_t length; /* Or NUMBER. */
    const char *text;
} key;

typedef struct slot {
    key held;
    double category; /* NaN in an empty slot. */
} slot;

struct vocabulary {
    slot *slots;
    size_t count, slot_count;
    bool trims;      /* Whether a word that is not found is tried without surrounding blanks. */
    PyObject *owner; /* Of the words. */
};

/* ---- Keys ----------------------------------------------------------------------------------- */

GB_INLINE key key_of_word(const char *text, int64_t length) {
    const uint8_t *const bytes = (const uint8_t *)text;
    key made = {0, length, text};
    if (length > SHORT_WORD) {
        made.bits = XXH3_64bits(text, (size_t)length);
    } else if (length >= 4) {
        uint32_t ends[2];
        memcpy(&ends[0], text, 4);
        memcpy(&ends[1], text + length - 4, 4);
        made.bits = (uint64_t)ends[0] << 32 | ends[1];
    } else if (length > 0) {
        made.bits = bytes[0] << 16 | bytes[length / 2] << 8 | bytes[length - 1];
    }
    return made;
}

GB_INLINE key key_of_number(double number) {
    key made = {.length = NUMBER};
    number += 0; /* -0 is 0. */
    memcpy(&made.bits, &number, sizeof number);
    return made;
}

GB_INLINE int64_t start_of_text(element type, const piece *source, int64_t index) {
    return type == ELEMENT_TEXT32 ? ITEM_AT(int32_t, source->values, index)
                                  : ITEM_AT(int64_t, source->values, index);
}

GB_INLINE key key_at(element type, const piece *source, int64_t index) {
    if (type == ELEMENT_TEXT_VIEW) {
        const arrow_view *const view = (const arrow_view *)source->values + index;
        return key_of_word(view->length <= ARROW_LONGEST_INLINE
                               ? (const char *)view + offsetof(arrow_view, prefix)
                               : (const char *)source->texts[view->buffer] + view->offset,
                           view->length);
    }
    const int64_t start = start_of_text(type, source, index);
    return key_of_word((const char *)source->texts[0] + start,
                       start_of_text(type, source, index + 1) - start);
}

static key trimmed(key word) {
    const char *start = word.text, *end = start + word.length;
    while (start < end && (*start == ' ' || *start == '\t'))
        start++;
    while (start < end && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    return key_of_word(start, end - start);
}

/* ---- The table ------------------------------------------------------------------------------ */

/* The slot that holds the key, or the empty one where it belongs. */
GB_INLINE slot *slot_of(const vocabulary *self, key sought) {
    const uint64_t hash = (sought.bits ^ sought.bits >> 32) * 0x9e3779b97f4a7c15;
    for (size_t place = hash >> (64 - __builtin_ctzll(self->slot_count));; place++) {
        slot *const found = &self->slots[place & (self->slot_count - 1)];
        if (found->held.bits == sought.bits && found->held.length == sought.length &&
            (sought.length <= SHORT_WORD ||
             memcmp(found->held.text, sought.text, (size_t)sought.length) == 0))
            return found;
        if (isnan(found->category)) return found;
    }
}

/* Small tables are kept nearly empty, so that the first probe is as good as certain to decide. */
static bool make_room(vocabulary *self) {
    enum { FEWEST_SLOTS = 256 };
    if (4 * self->count < self->slot_count) return true;
    vocabulary larger = *self;
    larger.slot_count = GB_MAX(2 * self->slot_count, FEWEST_SLOTS);
    larger.slots = malloc(larger.slot_count * sizeof(slot));
    if (!larger.slots) return false;
    for (size_t i = 0; i < larger.slot_count; i++)
        larger.slots[i] = (slot){.category = NAN};
    for (size_t i = 0; i < self->slot_count; i++)
        if (!isnan(self->slots[i].category))
            *slot_of(&larger, self->slots[i].held) = self->slots[i];
    free(self->slots);
    *self = larger;
    return true;
}

/* A key that is there already keeps its category. False if memory ran out. */
GB_INLINE bool add(vocabulary *self, key added, double category) {
    slot *const place = slot_of(self, added);
    if (!isnan(place->category)) return true;
    *place = (slot){added, category};
    self->count++;
    return make_room(self);
}

void vocabulary_find_texts(const vocabulary *self, element type, const piece *source, int64_t first,
                           int64_t count, double *categories) {
    for (int64_t i = 0; i < count; i++) {
        categories[i] = NAN;
        if (!piece_has(source, first + i)) continue;
        const key word = key_at(type, source, first + i);
        categories[i] = slot_of(self, word)->category;
        if (self->trims && isnan(categories[i]))
            categories[i] = slot_of(self, trimmed(word))->category;
    }
}

void vocabulary_find_numbers(const vocabulary *self, int64_t count, double *numbers) {
    for (int64_t i = 0; i < count; i++)
        numbers[i] = slot_of(self, key_of_number(numbers[i]))->category;
}

/* ---- Python --------------------------------------------------------------------------------- */

static const char capsule_name[] = "libgb.vocabulary";

const vocabulary *vocabulary_unwrap(PyObject *capsule) {
    return PyCapsule_GetPointer(capsule, capsule_name);
}

static void destroy(PyObject *capsule) {
    vocabulary *const self = PyCapsule_GetPointer(capsule, capsule_name);
    Py_XDECREF(self->owner);
    free(self->slots);
    PyMem_Free(self);
}

static bool add_item(vocabulary *self, PyObject *item, PyObject *category) {
    Py_ssize_t length;
    const char *const text = PyFloat_Check(item) ? NULL : PyUnicode_AsUTF8AndSize(item, &length);
    const key added = text ? key_of_word(text, length) : key_of_number(PyFloat_AsDouble(item));
    const double number = PyFloat_AsDouble(category);
    return !PyErr_Occurred() && (add(self, added, number) || PyErr_NoMemory());
}

static PyObject *make_vocabulary(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *dict, *item, *category;
    int trims;
    if (!PyArg_ParseTuple(arguments, "O!p", &PyDict_Type, &dict, &trims)) return NULL;
    vocabulary *const self = PyMem_Calloc(1, sizeof *self);
    if (!self) return PyErr_NoMemory();
    PyObject *capsule = PyCapsule_New(self, capsule_name, destroy);
    if (!capsule) {
        PyMem_Free(self);
        return NULL;
    }
    *self = (vocabulary){.trims = trims, .owner = Py_NewRef(dict)};
    bool sound = make_room(self) || PyErr_NoMemory();
    for (Py_ssize_t position = 0; sound && PyDict_Next(dict, &position, &item, &category);)
        sound = add_item(self, item, category);
    if (!sound) Py_CLEAR(capsule);
    return capsule;
}

static bool add_texts(vocabulary *self, const column *texts) {
    for (const piece *each = texts->pieces; each < texts->pieces + texts->piece_count; each++)
        for (int64_t index = each->offset; index < each->offset + each->rows; index++)
            if (piece_has(each, index) && !add(self, key_at(texts->type, each, index), 0))
                return false;
    return true;
}

static PyObject *distinct_texts(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const column *const texts = column_unwrap(capsule);
    if (!texts) return NULL;
    vocabulary seen = {0};
    PyThreadState *const thread = PyEval_SaveThread();
    const bool complete = make_room(&seen) && add_texts(&seen, texts);
    PyEval_RestoreThread(thread);

    PyObject *list = complete ? PyList_New(0) : PyErr_NoMemory();
    for (size_t i = 0; list && i < seen.slot_count; i++) {
        if (isnan(seen.slots[i].category)) continue;
        const key held = seen.slots[i].held;
        PyObject *const word = PyUnicode_FromStringAndSize(held.text, held.length);
        if (!word || PyList_Append(list, word) < 0) Py_CLEAR(list);
        Py_XDECREF(word);
    }
    free(seen.slots);
    return list;
}

PyMethodDef vocabulary_functions[] = {
    {"make_vocabulary", make_vocabulary, METH_VARARGS, NULL},
    {"distinct_texts", distinct_texts, METH_O, NULL},
    {0},
};
