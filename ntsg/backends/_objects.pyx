# cython: boundscheck=False, wraparound=False
"""The functions are described on their stand-ins, in objects.py."""

from cpython.object cimport PyObject, PyTypeObject
from libc.stdint cimport int32_t, int64_t


cdef extern from "Python.h":
    object PyUnicode_Substring(object text, Py_ssize_t start, Py_ssize_t end)
    void *PyType_GetSlot(PyTypeObject *kind, int slot)
    int Py_tp_new
    void PyObject_GC_UnTrack(void *record)

ctypedef object (*Constructor)(PyTypeObject *kind, object arguments, PyObject *keywords)


def stretches(text, const int64_t[:, ::1] spans not None):
    if spans.shape[1] != 2:
        raise ValueError("a span is a start and an end")
    cdef Py_ssize_t i
    if isinstance(text, str):
        return [PyUnicode_Substring(text, spans[i, 0], spans[i, 1]) for i in range(len(spans))]
    return [" ".join(text[spans[i, 0] : spans[i, 1]]) for i in range(len(spans))]


cdef inline object label(int32_t number):
    return None if number < 0 else <object>number


def records(
    type kind not None,
    list texts not None,
    const int64_t[:, ::1] spans not None,
    const int32_t[:, ::1] labels not None,
):
    cdef Py_ssize_t i, count = len(texts)
    if (spans.shape[0], spans.shape[1], labels.shape[0], labels.shape[1]) != (count, 2, count, 2):
        raise ValueError("each text needs a span and two labels")
    if not issubclass(kind, tuple):
        raise TypeError("a record must be a tuple")
    # Only tuple's own constructor knows all of its fields, such as the hash that 3.14 caches.
    cdef Constructor new = <Constructor>PyType_GetSlot(<PyTypeObject *>tuple, Py_tp_new)
    cdef list found = []
    for i in range(count):
        fields = texts[i], spans[i, 0], spans[i, 1], label(labels[i, 0]), label(labels[i, 1])
        record = new(<PyTypeObject *>kind, (fields,), NULL)
        # Strings and numbers make no cycle, and the collector would spend longer on them than this.
        PyObject_GC_UnTrack(<void *>record)
        found.append(record)
    return found
