# cython: boundscheck=False, wraparound=False
"""The functions are described on their stand-ins, in objects.py."""

from cpython.object cimport PyObject, PyTypeObject
from libc.stdint cimport int32_t, int64_t, uint32_t

import numpy as np


# With plain pointers for new references, which the tuples then take over without any counting.
cdef extern from "Python.h":
    PyObject *PyLong_FromLongLong(long long number) except NULL
    PyObject *PyUnicode_Substring(object text, Py_ssize_t start, Py_ssize_t end) except NULL
    PyObject *Py_NewRef(object value)
    object PyTuple_New(Py_ssize_t size)
    int PyTuple_SetItem(object fields, Py_ssize_t place, PyObject *value) except -1
    int PyList_SetItem(object items, Py_ssize_t place, PyObject *value) except -1
    void PyObject_GC_UnTrack(void *record)
    void Py_SET_TYPE(PyObject *record, PyTypeObject *kind)


cdef check(texts, const int64_t[::1] starts, const int64_t[:, ::1] spans):
    if len(starts) != len(texts) + 1 or spans.shape[1] != 2:
        raise ValueError("each text needs its spans, and each span a start and an end")
    for i in range(starts.shape[0] - 1):
        if not 0 <= starts[i] <= starts[i + 1] <= spans.shape[0]:
            raise ValueError("a text's spans are out of range")


cdef inline PyObject *stretch(text, bint is_string, int64_t start, int64_t end) except NULL:
    if is_string:
        return PyUnicode_Substring(text, start, end)
    return Py_NewRef(" ".join(text[start:end]))


cdef inline PyObject *label(int32_t number) except NULL:
    return Py_NewRef(None) if number < 0 else PyLong_FromLongLong(number)


def stretches(texts, const int64_t[::1] starts not None, const int64_t[:, ::1] spans not None):
    cdef Py_ssize_t i, place
    cdef bint is_string
    texts = tuple(texts)
    check(texts, starts, spans)
    found = [None] * (starts[len(texts)] - starts[0])
    for place, text in enumerate(texts):
        is_string = isinstance(text, str)
        for i in range(starts[place], starts[place + 1]):
            PyList_SetItem(found, i - starts[0], stretch(text, is_string, spans[i, 0], spans[i, 1]))
    return found


cdef list text_records(kind, text, const int64_t *spans, const int32_t *labels, Py_ssize_t count):
    cdef Py_ssize_t i
    cdef bint is_string = isinstance(text, str)
    cdef list found = [None] * count
    for i in range(count):
        # Only tuple's own allocator knows all of its fields, such as the hash that 3.14 caches.
        record = PyTuple_New(5)
        # Strings and numbers make no cycle, and the collector would take longer than all this.
        PyObject_GC_UnTrack(<void *>record)
        PyTuple_SetItem(record, 0, stretch(text, is_string, spans[2 * i], spans[2 * i + 1]))
        PyTuple_SetItem(record, 1, PyLong_FromLongLong(spans[2 * i]))
        PyTuple_SetItem(record, 2, PyLong_FromLongLong(spans[2 * i + 1]))
        PyTuple_SetItem(record, 3, label(labels[2 * i]))
        PyTuple_SetItem(record, 4, label(labels[2 * i + 1]))
        Py_SET_TYPE(<PyObject *>record, <PyTypeObject *>Py_NewRef(kind))
        PyList_SetItem(found, i, Py_NewRef(record))
    return found


def records(
    type kind not None,
    texts,
    const int64_t[::1] starts not None,
    const int64_t[:, ::1] spans not None,
    const int32_t[:, ::1] labels not None,
):
    cdef Py_ssize_t place, first
    texts = tuple(texts)
    check(texts, starts, spans)
    if (labels.shape[0], labels.shape[1]) != (spans.shape[0], 2):
        raise ValueError("each span needs two labels")
    if kind.__bases__ != (tuple,) or kind.__dict__.get("__slots__") != ():
        raise TypeError("a record must be a named tuple, which is laid out as a tuple is")
    for place, text in enumerate(texts):
        first = starts[place]
        yield text_records(kind, text, &spans[first, 0], &labels[first, 0], starts[place + 1] - first)


cdef object characters(str text):
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


def spliced(str text not None, const int64_t[:, ::1] spans not None):
    cdef const uint32_t[::1] source = characters(text)
    cdef int64_t i, at, size = 0
    if spans.shape[1] != 2:
        raise ValueError("a span is a start and an end")
    for i in range(spans.shape[0]):
        if not 0 <= spans[i, 0] <= spans[i, 1] <= source.shape[0]:
            raise ValueError("a span is out of range")
        size += spans[i, 1] - spans[i, 0]
    found = np.empty(size, "<u4")
    cdef uint32_t[::1] target = found
    with nogil:
        size = 0
        for i in range(spans.shape[0]):
            for at in range(spans[i, 0], spans[i, 1]):
                target[size] = source[at]
                size += 1
    return str(found.data, "utf-32-le", "surrogatepass")
