"""Binds csrc/mapping.c."""

from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer


cdef extern from "mapping.h":
    ctypedef struct ntsg_guard:
        pass

    ntsg_guard *ntsg_guard_range(const void *begin, size_t size)
    void ntsg_guard_renew()
    bint ntsg_guard_tripped(const ntsg_guard *guard)
    void ntsg_guard_release(ntsg_guard *guard)


cdef class Guard:
    """Covers a map for as long as it lives. It holds no reference to the map."""

    cdef ntsg_guard *guard

    def __cinit__(self, mapped):
        cdef Py_buffer view
        PyObject_GetBuffer(mapped, &view, PyBUF_SIMPLE)
        self.guard = ntsg_guard_range(view.buf, view.len)
        PyBuffer_Release(&view)
        if self.guard == NULL:
            raise MemoryError

    def __dealloc__(self):
        if self.guard != NULL:
            ntsg_guard_release(self.guard)

    def renew(self):
        ntsg_guard_renew()

    @property
    def tripped(self):
        return ntsg_guard_tripped(self.guard)
