/* The module irlint_grammars._onnx_text, which hands the grammar to py-tree-sitter. */
#include <Python.h>

const void *tree_sitter_onnx_text(void);

static PyObject *language(PyObject *Py_UNUSED(self), PyObject *Py_UNUSED(arguments)) {
    return PyCapsule_New((void *)tree_sitter_onnx_text(), "tree_sitter.Language", NULL);
}

static PyMethodDef methods[] = {
    {"language", language, METH_NOARGS, "The tree-sitter language of ONNX text."},
    {NULL, NULL, 0, NULL},
};

static struct PyModuleDef module = {
    .m_base = PyModuleDef_HEAD_INIT,
    .m_name = "_onnx_text",
    .m_methods = methods,
};

PyMODINIT_FUNC PyInit__onnx_text(void) { return PyModuleDef_Init(&module); }
