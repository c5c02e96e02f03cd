# cython: boundscheck=False, wraparound=False
"""The functions are described on their stand-ins, in objects.py."""

from cpython.object cimport PyTypeObject
from cpython.ref cimport Py_INCREF
from libc.stdint cimport int32_t, int64_t


cdef extern from "Python.h":
    object PyUnicode_Substring(object text, Py_ssize_t start, Py_ssize_t end)
    object PyType_GenericAlloc(PyTypeObject *kind, Py_ssize_t size)
    int PyTuple_SetItem(object record, Py_ssize_t place, object item) except -1
    void PyObject_GC_UnTrack(void *record)


def stretches(text, const int64_t[:, ::1] spans not None):
    if spans.shape[1] != 2:
        raise ValueError("a span is a start and an end")
    cdef Py_ssize_t i
    if isinstance(text, str):
        return [PyUnicode_Substring(text, spans[i, 0], spans[i, 1]) for i in range(len(spans))]
    return [" ".join(text[spans[i, 0] : spans[i, 1]]) for i in range(len(spans))]


cdef inline int fill(record, Py_ssize_t place, item) except -1:
    Py_INCREF(item)  # the tuple takes this reference
    return PyTuple_SetItem(record, place, item)


def records(
    type kind not None,
    list texts not None,
    const int64_t[:, ::1] spans not None,
    const int32_t[:, ::1] labels not None,
):
    cdef Py_ssize_t i, k, count = len(texts)
    if (spans.shape[0], spans.shape[1], labels.shape[0], labels.shape[1]) != (count, 2, count, 2):
        raise ValueError("each text needs a span and two labels")
    if not issubclass(kind, tuple):
        raise TypeError("a record must be a tuple")
    cdef list found = []
    for i in range(count):
        record = PyType_GenericAlloc(<PyTypeObject *>kind, 5)
        # Strings and numbers make no cycle, and the collector would spend longer on them than this.
        PyObject_GC_UnTrack(<void *>record)
        fill(record, 0, texts[i])
        for k in range(2):
            fill(record, 1 + k, spans[i, k])
            fill(record, 3 + k, None if labels[i, k] < 0 else <object>labels[i, k])
        found.append(record)
    return found
