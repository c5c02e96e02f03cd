"""The inner loops of csrc/ in Numba, for machines without a C compiler."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ntsg.backends import calls
from ntsg.backends.calls import FieldKind, field_kinds
from ntsg.backends.numba_kernels import (
    cluster,
    counts,
    draw,
    encode,
    gibbs,
    infer,
    join,
    likeliest,
    nearest,
    pool,
    residuals,
    scan,
    senses,
    sgd,
    thin,
)

_KERNELS: dict[type, Callable[[Any], None]] = {
    calls.SgdCall: sgd.sgd,
    calls.GibbsCall: gibbs.gibbs,
    calls.CountCall: counts.count_topics,
    calls.InferCall: infer.infer,
    calls.PoolCall: pool.pool,
    calls.ScanCall: scan.scan,
    calls.ResidualSumsCall: residuals.residual_sums,
    calls.ResidualDotsCall: residuals.residual_dots,
    calls.NearestCall: nearest.nearest,
    calls.EncodeCall: encode.encode,
    calls.PosteriorsCall: senses.posteriors,
    calls.LikeliestCall: likeliest.likeliest,
    calls.MeaningsCall: senses.meanings,
    calls.DrawCall: draw.draw,
    calls.ThinCall: thin.thin,
    calls.ClusterCall: cluster.cluster,
    calls.JoinCall: join.join,
}


def run(call: tuple) -> None:
    _KERNELS[type(call)](_with_fixed_types(call))


def _with_fixed_types(fields: Any) -> Any:
    """Numba compiles again for each mix of types, so each field is given the one it declares."""
    tuple_type: type = type(fields)
    kinds = field_kinds(tuple_type)
    return fields._make([_CONVERT[kind](value) for kind, value in zip(kinds, fields, strict=True)])


def _read_only(array: np.ndarray) -> np.ndarray:
    """A read-only view has the same type whether the array was mapped from a file or not."""
    view = np.asarray(array).view()
    view.setflags(write=False)
    return view


_CONVERT: dict[FieldKind, Callable[[Any], Any]] = {
    FieldKind.ARRAY: _read_only,
    FieldKind.WRITTEN_ARRAY: np.asarray,
    FieldKind.INTEGER: int,
    FieldKind.FLOAT: float,
    FieldKind.TUPLE: _with_fixed_types,
}
