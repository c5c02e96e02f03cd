# cython: boundscheck=False, wraparound=False
"""Binds csrc/interner.c. The methods are described on the stand-in, in interner.py."""

from cpython.unicode cimport PyUnicode_AsEncodedString, PyUnicode_DecodeUTF8
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memset

import numpy as np


cdef extern from "interner.h" nogil:
    enum: CODE_POINTS

    ctypedef struct Key:
        uint32_t size
        int64_t count

    ctypedef struct Table "Interner":
        Key *keys
        size_t *offsets
        size_t length
        uint8_t *bytes

    ctypedef struct Runs:
        int32_t *ids
        uint8_t *marks
        int64_t *line_ends
        int64_t *spans

    void interner_free(Table *table)
    int32_t interner_add(Table *table, const uint8_t *key, size_t size)
    int interner_merge(Table *table, const Table *other, int32_t *ids)
    int64_t interner_split(
        Table *table, const uint8_t *text, size_t size, const uint8_t *classes, bint lowercase,
        Runs runs,
    )
    size_t count_line_feeds(const uint8_t *text, size_t size)
    bint interner_holds(const Table *table, size_t id, const uint8_t *wanted)


cdef int check(int64_t result) except -1:
    if result < 0:
        raise MemoryError("the corpus has more distinct words than fit in memory")
    return 0


cdef class Interner:
    cdef Table table

    def __dealloc__(self):
        interner_free(&self.table)

    def __len__(self):
        return self.table.length

    def split(
        self, bytes text not None, bytes classes not None, bint lowercase, bint locate=False
    ):
        if len(classes) != 2 * CODE_POINTS:
            raise ValueError(f"classes must have {2 * CODE_POINTS} entries, not {len(classes)}")
        cdef const uint8_t *text_bytes = text
        cdef const uint8_t *class_bytes = classes
        cdef size_t size = len(text), most = (size + 1) // 2, lines
        cdef int64_t count
        with nogil:
            lines = count_line_feeds(text_bytes, size)

        ids = np.empty(most, np.int32)
        marks = np.empty(most, np.uint8)
        line_ends = np.empty(lines, np.int64)
        spans = np.empty((most if locate else 0, 2), np.int64)
        cdef int32_t[::1] id_view = ids
        cdef uint8_t[::1] mark_view = marks
        cdef int64_t[::1] line_view = line_ends
        cdef int64_t[:, ::1] span_view = spans
        cdef Runs runs = Runs(&id_view[0], &mark_view[0], &line_view[0], NULL)
        if locate:
            runs.spans = &span_view[0, 0]
        with nogil:
            count = interner_split(&self.table, text_bytes, size, class_bytes, lowercase, runs)
        check(count)
        return ids[:count], marks[:count], line_ends, spans[:count]

    def add(self, list keys not None):
        ids = np.empty(len(keys), np.int32)
        cdef int32_t[::1] view = ids
        cdef bytes encoded
        cdef Py_ssize_t i
        for i in range(view.shape[0]):
            encoded = PyUnicode_AsEncodedString(keys[i], "utf-8", "surrogatepass")
            view[i] = interner_add(&self.table, encoded, len(encoded))
            check(view[i])
        return ids

    def merge(self, Interner other not None):
        ids = np.empty(other.table.length, np.int32)
        cdef int32_t[::1] view = ids
        cdef int result
        with nogil:
            result = interner_merge(&self.table, &other.table, &view[0])
        check(result)
        return ids

    def keys(self, ids):
        cdef const int64_t[::1] view = np.ascontiguousarray(ids, np.int64)
        cdef list keys = []
        cdef Py_ssize_t i
        cdef size_t id
        for i in range(view.shape[0]):
            id = <size_t>view[i]
            if id >= self.table.length:
                raise IndexError(f"no key has the id {view[i]}")
            keys.append(PyUnicode_DecodeUTF8(
                <char *>self.table.bytes + self.table.offsets[id],
                self.table.keys[id].size,
                "surrogatepass",
            ))
        return keys

    def counts(self):
        counts = np.empty(self.table.length, np.int64)
        cdef int64_t[::1] view = counts
        cdef size_t id
        for id in range(self.table.length):
            view[id] = self.table.keys[id].count
        return counts

    def sizes(self):
        sizes = np.empty(self.table.length, np.int64)
        cdef int64_t[::1] view = sizes
        cdef size_t id
        for id in range(self.table.length):
            view[id] = self.table.keys[id].size
        return sizes

    def holding(self, bytes wanted not None):
        cdef uint8_t[256] is_wanted
        cdef uint8_t byte
        memset(is_wanted, 0, 256)
        for byte in wanted:
            is_wanted[byte] = 1
        found = np.empty(self.table.length, np.uint8)
        cdef uint8_t[::1] view = found
        cdef size_t id
        for id in range(self.table.length):
            view[id] = interner_holds(&self.table, id, is_wanted)
        return found.nonzero()[0]
