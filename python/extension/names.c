#include "names.h"

static bool borrow_levels(PyObject *tuple, borrowed_names *self) {
    const Py_ssize_t count = PyTuple_Size(tuple);
    if (count <= 0) return count == 0;
    self->levels = PyMem_Calloc((size_t)count, sizeof *self->levels);
    if (!self->levels) return PyErr_NoMemory();
    self->level_count = count;
    bool sound = true;
    for (Py_ssize_t i = 0; sound && i < count; i++) {
        borrowed_texts texts = {0};
        sound = texts_borrow(PyTuple_GetItem(tuple, i), &texts);
        self->levels[i] = (gb_levels){texts.count, texts.items};
    }
    return sound;
}

bool names_borrow(PyObject *tuple, borrowed_names *names) {
    PyObject *features, *classes, *attributes, *levels;
    if (!PyArg_ParseTuple(tuple, "OOOO", &features, &classes, &attributes, &levels) ||
        !texts_borrow(features, &names->features) || !texts_borrow(classes, &names->classes) ||
        !texts_borrow(attributes, &names->attributes) || !borrow_levels(levels, names))
        return false;
    names->names = (gb_names){
        .size = sizeof names->names,
        .features = names->features.items,
        .class_count = names->classes.count,
        .classes = names->classes.items,
        .attribute_count = names->attributes.count / 2,
        .attributes = (const gb_attribute *)names->attributes.items,
        .levels = names->levels,
    };
    return true;
}

void names_release(borrowed_names *names) {
    for (Py_ssize_t i = 0; i < names->level_count; i++)
        PyMem_Free((void *)names->levels[i].names);
    PyMem_Free(names->levels);
    texts_release(&names->attributes);
    texts_release(&names->classes);
    texts_release(&names->features);
}

static PyObject *attributes_to_list(const gb_names *names) {
    PyObject *list = PyList_New(names->attribute_count);
    for (uint32_t i = 0; list && i < names->attribute_count; i++) {
        const gb_attribute *const attribute = &names->attributes[i];
        PyObject *const pair = Py_BuildValue("ss", attribute->key, attribute->value);
        if (!pair || PyList_SetItem(list, i, pair) < 0) Py_CLEAR(list);
    }
    return list;
}

/* Takes over `names`. */
static bool note_levels(PyObject *dict, uint32_t feature, PyObject *names) {
    PyObject *const key = names ? PyLong_FromUnsignedLong(feature) : NULL;
    const bool noted = key && PyDict_SetItem(dict, key, names) == 0;
    Py_XDECREF(key);
    Py_XDECREF(names);
    return noted;
}

static PyObject *levels_to_dict(const gb_levels *levels, const gb_forest *forest) {
    PyObject *dict = PyDict_New();
    for (const gb_node *node = forest->nodes; dict && node < forest->nodes + forest->node_count;
         node++) {
        if (node->feature == GB_LEAF || !(node->flags & GB_NODE_CATEGORICAL)) continue;
        if (levels && levels[node->feature].count > 0) continue;
        if (!note_levels(dict, (uint32_t)node->feature, Py_NewRef(Py_None))) Py_CLEAR(dict);
    }
    for (uint32_t i = 0; dict && levels && i < forest->features; i++) {
        if (levels[i].count == 0) continue;
        if (!note_levels(dict, i, texts_to_tuple(levels[i].names, levels[i].count))) Py_CLEAR(dict);
    }
    return dict;
}

PyObject *names_to_dict(const gb_names *names, const gb_forest *forest) {
    PyObject *const columns = texts_to_tuple(names->features, forest->features);
    PyObject *const classes = columns ? texts_to_tuple(names->classes, names->class_count) : NULL;
    PyObject *const attributes = classes ? attributes_to_list(names) : NULL;
    PyObject *const levels = attributes ? levels_to_dict(names->levels, forest) : NULL;
    /* "N" takes over a reference, and passes on the exception behind a NULL. */
    return Py_BuildValue("{sN sN sN sN}", "features", columns, "classes", classes, "attributes",
                         attributes, "levels", levels);
}
