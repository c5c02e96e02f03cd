# cython: boundscheck=False, wraparound=False
"""Binds csrc/interner.c. The methods are described on the stand-in, in interner.py."""

from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.bytes cimport PyBytes_AsString, PyBytes_FromStringAndSize
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.unicode cimport PyUnicode_AsEncodedString, PyUnicode_DecodeUTF8
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memcpy, memset

import numpy as np

cdef enum:
    LONG_TEXT = 262144  # bytes; a shorter copy is not worth giving up the GIL for

cdef object empty = np.empty
cdef object INT32 = np.dtype(np.int32), INT64 = np.dtype(np.int64), UINT8 = np.dtype(np.uint8)
cdef object INT8 = np.dtype(np.int8)
cdef object NO_SPANS = empty((0, 2), INT64)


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
    int32_t interner_find(const Table *table, const uint8_t *key, size_t size)
    void interner_find_all(const Table *table, const Table *other, int32_t *ids)
    int interner_merge(Table *table, const Table *other, int32_t *ids)
    int interner_order(const Table *table, const int64_t *ids, size_t count, int64_t *order)
    int64_t interner_split(
        Table *table, const uint8_t *text, size_t size, const uint8_t *classes, bint lowercase,
        Runs runs,
    )
    int interner_token_marks(
        const Table *table, const uint8_t *classes, const int32_t *ids, size_t count, uint8_t *marks
    )
    size_t find_byte_pairs(
        const uint8_t *text, size_t size, const uint8_t *wanted, int64_t *positions
    )
    void find_token_cases(
        const uint8_t *marks, const int64_t *at, const int64_t *begins, const int64_t *ends,
        size_t count, int64_t reach, int8_t *cases,
    )
    void locate_positions(
        const int64_t *starts, size_t start_count, const int64_t *at, size_t count, int64_t *found
    )
    size_t count_line_feeds(const uint8_t *text, size_t size)
    size_t valid_utf8(const uint8_t *text, size_t size)
    bint interner_holds(const Table *table, size_t id, const uint8_t *wanted)


cdef int check(int64_t result) except -1:
    if result < 0:
        raise MemoryError("the corpus has more distinct words than fit in memory")
    return 0


cdef int check_classes(bytes classes) except -1:
    if len(classes) != 2 * CODE_POINTS:
        raise ValueError(f"classes must have {2 * CODE_POINTS} entries, not {len(classes)}")
    return 0


cdef void *data_of(array) except? NULL:
    """Of an array made here. A typed view would cost more than a short text takes to split."""
    cdef Py_buffer buffer
    PyObject_GetBuffer(array, &buffer, PyBUF_SIMPLE)
    cdef void *data = buffer.buf
    PyBuffer_Release(&buffer)
    return data


cdef bytes as_utf8(key):
    return PyUnicode_AsEncodedString(key, NULL, "surrogatepass")


cdef void as_flags(bytes members, uint8_t *flags) noexcept:
    cdef const uint8_t *member = members
    memset(flags, 0, 256)
    for i in range(len(members)):
        flags[member[i]] = 1


def count_lines(const uint8_t[::1] text not None):
    return count_line_feeds(&text[0], text.shape[0])


def valid_size(bytes text not None):
    return valid_utf8(text, len(text))


def joined(parts):
    cdef tuple held = tuple(parts)
    cdef Py_ssize_t count = len(held), taken = 0, size = 0, i
    cdef Py_buffer *views = <Py_buffer *>PyMem_Malloc(count * sizeof(Py_buffer))
    cdef char *out
    if views == NULL:
        raise MemoryError
    try:
        for part in held:
            PyObject_GetBuffer(part, &views[taken], PyBUF_SIMPLE)
            size += views[taken].len
            taken += 1
        if size < LONG_TEXT:
            return b"".join(held)
        whole = PyBytes_FromStringAndSize(NULL, size)
        out = PyBytes_AsString(whole)
        with nogil:
            for i in range(count):
                memcpy(out, views[i].buf, views[i].len)
                out += views[i].len
        return whole
    finally:
        for i in range(taken):
            PyBuffer_Release(&views[i])
        PyMem_Free(views)


def find_leads(bytes text not None, bytes wanted not None):
    if len(wanted) != 256 * 256:
        raise ValueError(f"wanted must have an entry for each pair of bytes, not {len(wanted)}")
    cdef const uint8_t *text_bytes = text
    cdef const uint8_t *wanted_bytes = wanted
    cdef size_t size = len(text), count
    positions = empty(size, INT64)
    cdef int64_t *out = <int64_t *>data_of(positions)
    with nogil:
        count = find_byte_pairs(text_bytes, size, wanted_bytes, out)
    return positions[:count]


def gather(const int32_t[::1] labels not None, const int32_t[::1] ids not None):
    found = empty(ids.shape[0], INT32)
    cdef int32_t *out = <int32_t *>data_of(found)
    cdef Py_ssize_t i, place, size = labels.shape[0]
    with nogil:
        for i in range(ids.shape[0]):
            place = ids[i] + (size if ids[i] < 0 else 0)
            if <size_t>place >= <size_t>size:
                raise IndexError(f"no label has the id {ids[i]}")
            out[i] = labels[place]
    return found


def count_ids(const int32_t[::1] ids not None, int64_t[::1] counts not None):
    cdef Py_ssize_t i, place
    with nogil:
        for i in range(ids.shape[0]):
            place = <Py_ssize_t>ids[i] + 1
            if <size_t>place >= <size_t>counts.shape[0]:
                raise IndexError(f"no count has the id {ids[i]}")
            counts[place] += 1


ctypedef fused Position:
    int32_t
    int64_t


def place_positions(
    const int32_t[::1] ids not None,
    int64_t first,
    int64_t[::1] next_free not None,
    Position[::1] positions not None,
):
    cdef Py_ssize_t i, place
    cdef int64_t slot
    with nogil:
        for i in range(ids.shape[0]):
            place = <Py_ssize_t>ids[i] + 1
            slot = next_free[place] if <size_t>place < <size_t>next_free.shape[0] else -1
            if not 0 <= slot < positions.shape[0]:
                raise IndexError(f"the id {ids[i]} has no free slot")
            positions[slot] = <Position>(first + i)
            next_free[place] = slot + 1


def find_cases(
    const uint8_t[::1] marks not None,
    const int64_t[::1] at not None,
    const int64_t[::1] begins not None,
    const int64_t[::1] ends not None,
    int reach,
):
    if not at.shape[0] == begins.shape[0] == ends.shape[0] or not 0 <= reach < 1 << 19:
        raise ValueError("each position needs its text's bounds, and the reach must be in range")
    found = empty(at.shape[0], INT8)
    cdef int8_t *out = <int8_t *>data_of(found)
    cdef Py_ssize_t i
    with nogil:
        for i in range(at.shape[0]):
            if begins[i] < 0 or ends[i] > marks.shape[0]:
                raise IndexError(f"a text from {begins[i]} to {ends[i]} lies outside the marks")
        find_token_cases(&marks[0], &at[0], &begins[0], &ends[0], at.shape[0], reach, out)
    return found


def locate(const int64_t[::1] starts not None, const int64_t[::1] at not None):
    found = empty(at.shape[0], INT64)
    cdef int64_t *out = <int64_t *>data_of(found)
    with nogil:
        locate_positions(&starts[0], starts.shape[0], &at[0], at.shape[0], out)
    return found


def without_unknown(
    const int32_t[::1] ids not None,
    const uint8_t[::1] marks not None,
    const int64_t[::1] ends not None,
):
    if marks.shape[0] != ids.shape[0]:
        raise ValueError(f"got {ids.shape[0]} ids but {marks.shape[0]} marks")
    cdef Py_ssize_t size = ids.shape[0], lines = ends.shape[0], line, begin = 0, end, i, kept = 0
    new_ids, new_marks, new_ends = empty(size, INT32), empty(size, UINT8), empty(lines + 1, INT64)
    cdef int32_t *id_data = <int32_t *>data_of(new_ids)
    cdef uint8_t *mark_data = <uint8_t *>data_of(new_marks)
    cdef int64_t *end_data = <int64_t *>data_of(new_ends)
    with nogil:
        for line in range(lines + 1):
            end = max(begin, min(ends[line], size)) if line < lines else size
            for i in range(begin, end):  # without a branch, which would be mispredicted
                id_data[kept], mark_data[kept] = ids[i], marks[i]
                kept += ids[i] >= 0
            end_data[line], begin = kept, end
    return new_ids[:kept], new_marks[:kept], new_ends[:lines]


cdef class Interner:
    cdef Table table

    def __dealloc__(self):
        interner_free(&self.table)

    def __len__(self):
        return self.table.length

    def split(
        self, bytes text not None, bytes classes not None, bint lowercase, bint locate=False
    ):
        check_classes(classes)
        cdef const uint8_t *text_bytes = text
        cdef const uint8_t *class_bytes = classes
        cdef size_t size = len(text), most = (size + 1) // 2, lines
        cdef int64_t count
        with nogil:
            lines = count_line_feeds(text_bytes, size)

        ids, marks, starts = empty(most, INT32), empty(most, UINT8), empty(lines + 1, INT64)
        spans = empty((most, 2), INT64) if locate else NO_SPANS
        cdef Runs runs
        runs.ids, runs.marks = <int32_t *>data_of(ids), <uint8_t *>data_of(marks)
        runs.line_ends = <int64_t *>data_of(starts)
        runs.line_ends[0] = 0
        runs.line_ends += 1
        runs.spans = <int64_t *>data_of(spans) if locate else NULL
        with nogil:
            count = interner_split(&self.table, text_bytes, size, class_bytes, lowercase, runs)
        check(count)
        used = slice(count)
        return ids[used], marks[used], starts, spans[used] if locate else spans

    def token_marks(self, const int32_t[::1] ids not None, bytes classes not None):
        check_classes(classes)
        marks = empty(ids.shape[0], UINT8)
        cdef uint8_t *out = <uint8_t *>data_of(marks)
        cdef const uint8_t *class_bytes = classes
        cdef Py_ssize_t i
        cdef int result
        with nogil:
            for i in range(ids.shape[0]):
                if <size_t>ids[i] >= self.table.length:
                    raise IndexError(f"no key has the id {ids[i]}")
            result = interner_token_marks(&self.table, class_bytes, &ids[0], ids.shape[0], out)
        check(result)
        return marks

    def add(self, list keys not None):
        ids = np.empty(len(keys), np.int32)
        cdef int32_t[::1] view = ids
        cdef bytes encoded
        cdef Py_ssize_t i
        for i in range(view.shape[0]):
            encoded = as_utf8(keys[i])
            view[i] = interner_add(&self.table, encoded, len(encoded))
            check(view[i])
        return ids

    def find(self, key):
        cdef bytes encoded = as_utf8(key)
        return interner_find(&self.table, encoded, len(encoded))

    def merge(self, Interner other not None):
        ids = np.empty(other.table.length, np.int32)
        cdef int32_t[::1] view = ids
        cdef int result
        with nogil:
            result = interner_merge(&self.table, &other.table, &view[0])
        check(result)
        return ids

    def keys(self, ids):
        cdef list keys = []
        cdef Py_ssize_t id
        for id in ids.tolist() if isinstance(ids, np.ndarray) else ids:
            if <size_t>id >= self.table.length:
                raise IndexError(f"no key has the id {id}")
            keys.append(PyUnicode_DecodeUTF8(
                <char *>self.table.bytes + self.table.offsets[id],
                self.table.keys[id].size,
                "surrogatepass",
            ))
        return keys

    def order(self, const int64_t[::1] ids not None):
        cdef Py_ssize_t i
        for i in range(ids.shape[0]):
            if <size_t>ids[i] >= self.table.length:
                raise IndexError(f"no key has the id {ids[i]}")
        places = empty(ids.shape[0], INT64)
        check(interner_order(&self.table, &ids[0], ids.shape[0], <int64_t *>data_of(places)))
        return places

    def look_up(self, Interner known not None, bytes irregular not None):
        cdef uint8_t[256] flags
        as_flags(irregular, flags)
        labels = empty(self.table.length, INT32)
        cdef int32_t *out = <int32_t *>data_of(labels)
        with nogil:
            interner_find_all(&known.table, &self.table, out)
        cdef list others = []
        cdef size_t id
        for id in range(self.table.length):
            if out[id] < 0 or interner_holds(&self.table, id, flags):
                others.append(id)
        return labels, others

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
        cdef uint8_t[256] flags
        as_flags(wanted, flags)
        found = empty(self.table.length, INT64)
        cdef int64_t *out = <int64_t *>data_of(found)
        cdef size_t id, count = 0
        with nogil:
            for id in range(self.table.length):
                out[count] = id
                count += interner_holds(&self.table, id, flags)
        return found[:count]
