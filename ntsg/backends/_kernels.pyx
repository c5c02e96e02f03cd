"""Runs the kernels of csrc/. It copies a named tuple of calls.py, field by field, into the struct
that mirrors it, and so knows no kernel's arguments. checked.py has already checked them."""

from cpython.buffer cimport PyBUF_ND, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

import numpy as np

from ntsg.arrays import aligned_zeros
from ntsg.backends import calls
from ntsg.backends.calls import field_kinds


cdef extern from "kernels.h" nogil:
    enum: NTSG_KERNEL_COUNT

    ctypedef struct ntsg_array:
        void *data
        int64_t rows, columns

    ctypedef struct ntsg_kernel:
        const char *call_name
        size_t call_size
        void (*run)(const void *call, void *scratch) noexcept nogil
        size_t (*scratch_size)(const void *call) noexcept nogil

    ctypedef struct ntsg_build:
        const char *name
        ntsg_kernel kernels[NTSG_KERNEL_COUNT]

    const ntsg_build *ntsg_supported(int index)


cdef enum:  # the values of calls.FieldKind
    ARRAY, WRITTEN_ARRAY, INTEGER, FLOAT, TUPLE

cdef enum:
    MAX_CALL_WORDS = 128  # the 64-bit words that the largest call may take
    STRUCT_ALIGNMENT = 8  # bytes; every struct holds an array's 64-bit sizes


ctypedef struct PackedCall:
    int64_t words[MAX_CALL_WORDS]  # not chars, so that it is aligned
    size_t size  # the bytes filled so far


cdef int append(PackedCall *packed, const void *value, size_t size) except -1:
    if packed.size + size > sizeof(packed.words):
        raise TypeError("a kernel's call is larger than MAX_CALL_WORDS")
    memcpy(<char *>packed.words + packed.size, value, size)
    packed.size += size
    return 0


cdef void align(PackedCall *packed) noexcept:
    """Skip the padding that C puts before a struct and at its end."""
    packed.size += -packed.size % <size_t>STRUCT_ALIGNMENT


cdef ntsg_array describe(array) except *:
    """The result points into the array, which the caller keeps alive."""
    cdef Py_buffer view
    cdef ntsg_array described
    PyObject_GetBuffer(array, &view, PyBUF_ND)
    described.data = view.buf if view.len else NULL
    described.rows = view.shape[0] if view.ndim else 1
    described.columns = view.shape[view.ndim - 1] if view.ndim > 1 else 1
    PyBuffer_Release(&view)
    return described


cdef int pack(PackedCall *packed, fields) except -1:
    """Append a named tuple's fields, laid out as C lays out a struct."""
    cdef tuple kinds = field_kinds(type(fields))
    cdef ntsg_array array
    cdef int32_t integer
    cdef float number
    cdef int kind
    cdef Py_ssize_t index
    align(packed)
    for index, value in enumerate(fields):
        kind = kinds[index]
        if kind == TUPLE:
            pack(packed, value)
        elif kind == INTEGER:
            integer = int(value)
            append(packed, &integer, sizeof(integer))
        elif kind == FLOAT:
            number = value
            append(packed, &number, sizeof(number))
        else:
            array = describe(value)
            align(packed)
            append(packed, &array, sizeof(array))
    align(packed)
    return 0


def builds():
    """The names of the builds that this CPU can run, fastest first."""
    names = []
    while ntsg_supported(len(names)) != NULL:
        names.append("c-" + ntsg_supported(len(names)).name.decode())
    return names


cdef class CKernels:
    cdef const ntsg_build *build
    cdef dict index_of  # from the type of a call to its kernel's index in the build

    def __cinit__(self, str name):
        self.build = ntsg_supported(builds().index(name))
        self.index_of = {}
        for index in range(<int>NTSG_KERNEL_COUNT):
            self.index_of[getattr(calls, self.build.kernels[index].call_name.decode())] = index

    def run(self, call):
        cdef const ntsg_kernel *kernel = &self.build.kernels[<int>self.index_of[type(call)]]
        cdef void *scratch = NULL
        cdef PackedCall packed
        packed.size = 0
        pack(&packed, call)
        if packed.size != kernel.call_size:
            raise TypeError(f"{type(call).__name__} differs from its struct in csrc/kernels.h")
        if kernel.scratch_size != NULL:
            scratch_array = aligned_zeros(kernel.scratch_size(packed.words), dtype=np.uint8)
            scratch = describe(scratch_array).data
        with nogil:
            kernel.run(packed.words, scratch)
