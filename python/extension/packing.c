#include "packing.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a value is cut short by its last bytes");

enum { BLOCK = 64, WORD = sizeof(int64_t), SPARE = WORD - 1 };

static size_t width_of(const int64_t *values, size_t count) {
    uint64_t any = 0, bits = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t value = (uint64_t)values[i];
        any |= value;
        bits |= value ^ (value << 1); /* The highest is where the copies of the sign begin. */
    }
    return any ? WORD - (size_t)__builtin_clzll(bits) / 8 : 0;
}

/* Gives the length of the message. */
static size_t write_message(const int64_t *values, size_t count, uint8_t *message) {
    uint8_t *next = message;
    for (size_t first = 0; first < count; first += BLOCK) {
        const size_t length = Py_MIN(count - first, BLOCK);
        const size_t width = width_of(values + first, length);
        *next++ = (uint8_t)width;
        if (width == 0) continue;
#pragma GCC unroll 4
        for (size_t i = 0; i < length; i++, next += width)
            memcpy(next, &values[first + i], WORD);
    }
    memset(next, 0, SPARE);
    return (size_t)(next - message) + SPARE;
}

static void add_block(const uint8_t *next, size_t width, uint64_t *values, size_t count) {
    const size_t excess = 8 * (WORD - width);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++, next += width) {
        uint64_t word;
        memcpy(&word, next, WORD);
        values[i] += (uint64_t)((int64_t)(word << excess) >> excess);
    }
}

/* Gives whether the message held exactly `count` values. */
static bool add_message(const uint8_t *message, size_t bytes, uint64_t *values, size_t count) {
    size_t used = 0;
    for (size_t first = 0; first < count; first += BLOCK) {
        if (used + SPARE >= bytes) return false;
        const size_t length = Py_MIN(count - first, BLOCK), width = message[used++];
        if (width > WORD || used + width * length + SPARE > bytes) return false;
        if (width) add_block(message + used, width, values + first, length);
        used += width * length;
    }
    return used + SPARE == bytes;
}

static size_t most_bytes(size_t count) {
    return count * WORD + (count + BLOCK - 1) / BLOCK + SPARE;
}

static PyObject *packed_room(PyObject *Py_UNUSED(module), PyObject *number) {
    const size_t count = PyLong_AsSize_t(number);
    return PyErr_Occurred() ? NULL : PyLong_FromSize_t(most_bytes(count));
}

static PyObject *pack(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Py_buffer values, message;
    if (!PyArg_ParseTuple(arguments, "y*w*", &values, &message)) return NULL;
    const size_t count = (size_t)values.len / WORD;
    assert((size_t)message.len >= most_bytes(count));
    PyThreadState *const thread = PyEval_SaveThread();
    const size_t bytes = write_message(values.buf, count, message.buf);
    PyEval_RestoreThread(thread);
    PyBuffer_Release(&values);
    PyBuffer_Release(&message);
    return PyLong_FromSize_t(bytes);
}

static PyObject *add_packed(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Py_buffer values, message;
    if (!PyArg_ParseTuple(arguments, "w*y*", &values, &message)) return NULL;
    PyThreadState *const thread = PyEval_SaveThread();
    const bool fits =
        add_message(message.buf, (size_t)message.len, values.buf, (size_t)values.len / WORD);
    PyEval_RestoreThread(thread);
    PyBuffer_Release(&values);
    PyBuffer_Release(&message);
    return PyBool_FromLong(fits);
}

PyMethodDef packing_functions[] = {
    {"packed_room", packed_room, METH_O, NULL},
    {"pack", pack, METH_VARARGS, NULL},
    {"add_packed", add_packed, METH_VARARGS, NULL},
    {0},
};
