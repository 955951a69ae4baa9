/* libgb._core: the C API, call for call, with the interpreter's lock released around the work.
 * _core.pyi gives the signatures. It is private to the package, which checks what users pass and
 * makes each array of labels, weights or results in the right type and size.
 *
 * Nothing here uses Py_RETURN_NONE: from 3.12's headers it takes no reference, which 3.11 needs. */
#include "assemble.h"
#include "backends.h"
#include "background.h"
#include "dataset.h"
#include "frame/arrow.h"
#include "frame/frame.h"
#include "infer.h"
#include "judge.h"
#include "model.h"
#include "packing.h"
#include "params.h"
#include "train.h"

static int fill(PyObject *module) {
    PyMethodDef *const tables[] = {
        arrow_functions,      assemble_functions, background_functions, backends_functions,
        column_functions,     dataset_functions,  frame_functions,      infer_functions,
        judge_functions,      model_functions,    params_functions,     train_functions,
        vocabulary_functions, packing_functions,
    };
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
        if (PyModule_AddFunctions(module, tables[i]) < 0) return -1;
    return PyModule_AddStringConstant(module, "version", gb_version());
}

PyMODINIT_FUNC PyInit__core(void) {
    static PyModuleDef_Slot slots[] = {{Py_mod_exec, fill}, {0}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "libgb._core",
                                     .m_slots = slots};
    return PyModuleDef_Init(&definition);
}
