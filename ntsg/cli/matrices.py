"""NumPy's and SciPy's matrix files, written a batch of rows at a time."""

import shutil
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any
from zipfile import ZipFile

import numpy as np

from ntsg.io.marks import MATRIX_COMMENT


class _GrowingArray:
    """A .npy file of rows. NumPy pads its header so that the first dimension can grow."""

    def __init__(self, file: IO[bytes], dtype: str, *row_shape: int) -> None:
        self.file, self.dtype, self.row_shape, self.length = file, dtype, row_shape, 0
        self.write_header()

    def extend(self, rows: Any) -> None:
        self.file.write(np.ascontiguousarray(rows, self.dtype).data)
        self.length += len(rows)

    def write_header(self) -> None:
        self.file.seek(0)
        shape = (self.length, *self.row_shape)
        header = {"descr": self.dtype, "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(self.file, header)


def write_dense(path: Path, batches: Iterable[np.ndarray], width: int) -> int:
    """Write what `numpy.load` reads, and return the number of rows."""
    with path.open("wb") as file:
        matrix = _GrowingArray(file, "<f4", width)
        for batch in batches:
            matrix.extend(batch)
        matrix.write_header()
    return matrix.length


def write_sparse(path: Path, batches: Iterable[Any], width: int) -> int:
    """Write CSR batches as `scipy.sparse.load_npz` reads them, and return the number of rows."""
    with ExitStack() as stack:
        arrays = {
            name: _GrowingArray(stack.enter_context(TemporaryFile(dir=path.parent)), dtype)
            for name, dtype in (("data", "<f4"), ("indices", "<i4"), ("indptr", "<i8"))
        }
        # The three arrays grow side by side, so each waits in its own file until it is whole.
        data, indices, indptr = arrays.values()
        indptr.extend([0])
        for batch in batches:
            indptr.extend(batch.indptr[1:].astype(np.int64) + data.length)
            indices.extend(batch.indices)
            data.extend(batch.data)
        rows = indptr.length - 1
        with path.open("wb") as file:
            np.savez(file, format=b"csr", shape=(rows, width))
        with ZipFile(path, "a") as archive:
            archive.comment = MATRIX_COMMENT
            for name, array in arrays.items():
                array.write_header()
                array.file.seek(0)
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    shutil.copyfileobj(array.file, member)
    return rows
