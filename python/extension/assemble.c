#include "assemble.h"

#include "base/plain_numbers.h"
#include "errors.h"
#include "formats/draft.h"
#include "gb_route.h"
#include "model.h"
#include "names.h"

/* A row of the package's table of nodes. A leaf has a negative feature. */
typedef struct node_row {
    double feature, threshold, left, right, missing_left, cover, gain;
} node_row;

static void sketch_node(const node_row *row, bool narrows, gb_sketch_node *target) {
    gb_node *const node = &target->node;
    node->cover = row->cover;
    if (row->feature < 0) return;
    node->feature = (int32_t)row->feature;
    node->threshold =
        narrows ? gb_threshold_widen(gb_threshold_narrow(row->threshold)) : row->threshold;
    node->left = (uint32_t)row->left;
    target->right = (uint32_t)row->right;
    node->flags = row->missing_left != 0 ? GB_NODE_MISSING_LEFT : 0;
    node->gain = (float)gb_clamp(row->gain, 0, FLT_MAX);
}

/* `members` has pairs of a node and a category that goes left there, in the order of the nodes. A
 * category of -1 only makes the node categorical. */
static gb_status sketch_sets(const Py_buffer *members, gb_draft *draft, gb_error *error) {
    const int64_t(*const pairs)[2] = members->buf;
    for (size_t i = 0; i < members->len / sizeof *pairs; i++) {
        gb_node *const split = &draft->sketch[pairs[i][0]].node;
        if (!(split->flags & GB_NODE_CATEGORICAL)) GB_TRY(gb_draft_open_set(draft, split, error));
        if (pairs[i][1] >= 0) GB_TRY(gb_draft_include(draft, split, pairs[i][1], error));
    }
    return GB_OK;
}

/* Adds a tree for each row of `values`, to the outputs in turn. */
static gb_status add_trees(const Py_buffer *nodes, const Py_buffer *values,
                           const Py_buffer *members, bool narrows, gb_draft *draft,
                           gb_error *error) {
    const size_t count = nodes->len / sizeof(node_row);
    GB_TRY(gb_draft_sketch(draft, count, error));
    for (size_t i = 0; i < count; i++)
        sketch_node((const node_row *)nodes->buf + i, narrows, &draft->sketch[i]);
    GB_TRY(sketch_sets(members, draft, error));
    for (size_t start = 0; start < values->len / sizeof(double); start += count) {
        for (size_t i = 0; i < count; i++)
            draft->sketch[i].value = ((const double *)values->buf)[start + i];
        GB_TRY(gb_draft_add_tree(draft, draft->forest.tree_count % draft->forest.outputs, error));
    }
    return GB_OK;
}

static bool add_tree(PyObject *tree, bool narrows, gb_draft *draft) {
    Py_buffer nodes, values, members;
    if (!PyArg_ParseTuple(tree, "y*y*y*", &nodes, &values, &members)) return false;
    gb_error error;
    const gb_host_numbers host = gb_plain_numbers_enter();
    const gb_status status = add_trees(&nodes, &values, &members, narrows, draft, &error);
    gb_plain_numbers_leave(host);
    PyBuffer_Release(&members);
    PyBuffer_Release(&values);
    PyBuffer_Release(&nodes);
    return succeeded(status, &error);
}

static bool add_each_tree(PyObject *trees, bool narrows, gb_draft *draft) {
    for (PyObject *tree; (tree = PyIter_Next(trees));) {
        const bool added = add_tree(tree, narrows, draft);
        Py_DECREF(tree);
        if (!added) return false;
    }
    return !PyErr_Occurred();
}

static PyObject *assemble(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *trees, *tuple;
    const char *objective, *intercepts, *labels;
    Py_ssize_t intercept_bytes, label_bytes;
    unsigned int features, link;
    int narrows, averages;
    if (!PyArg_ParseTuple(arguments, "OIy#sIppOy#", &trees, &features, &intercepts,
                          &intercept_bytes, &objective, &link, &narrows, &averages, &tuple, &labels,
                          &label_bytes))
        return NULL;

    gb_model *model = NULL;
    gb_error error;
    gb_draft draft = {0};
    borrowed_names names = {0};
    const uint32_t outputs = (uint32_t)(intercept_bytes / sizeof(double));
    if (names_borrow(tuple, &names) &&
        succeeded(gb_draft_start(&draft, features, outputs, &error), &error) &&
        add_each_tree(trees, narrows, &draft)) {
        memcpy(draft.intercepts, intercepts, intercept_bytes);
        draft.forest.link = link;
        draft.info.objective = objective;
        draft.info.names = &names.names;
        draft.info.class_count = (uint32_t)(label_bytes / sizeof(double));
        draft.info.class_labels = (const double *)labels;
        if (averages) gb_draft_average(&draft);
        gb_draft_move_offsets(&draft);
        if (!succeeded(gb_draft_finish(&draft, &model, &error), &error)) model = NULL;
    }
    names_release(&names);
    gb_draft_clear(&draft);
    return model ? model_wrap(model) : NULL;
}

/* Copies a model with another missing value, classes and attributes. */
static PyObject *amend(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule, *tuple;
    const char *labels;
    Py_ssize_t label_bytes;
    double missing;
    if (!PyArg_ParseTuple(arguments, "OdOy#", &capsule, &missing, &tuple, &labels, &label_bytes))
        return NULL;
    const gb_model *const original = model_unwrap(capsule);
    if (!original) return NULL;

    gb_model *model = NULL;
    borrowed_names names = {0};
    if (names_borrow(tuple, &names)) {
        gb_model_info info = *gb_model_describe(original);
        gb_forest forest = *info.forest;
        forest.missing = missing;
        names.names.features = info.names->features;
        names.names.levels = info.names->levels;
        info.forest = &forest;
        info.names = &names.names;
        info.class_count = (uint32_t)(label_bytes / sizeof(double));
        info.class_labels = (const double *)labels;
        gb_error error;
        if (!succeeded(gb_model_create(&info, &model, &error), &error)) model = NULL;
    }
    names_release(&names);
    return model ? model_wrap(model) : NULL;
}

PyMethodDef assemble_functions[] = {
    {"assemble", assemble, METH_VARARGS, NULL},
    {"amend", amend, METH_VARARGS, NULL},
    {0},
};
