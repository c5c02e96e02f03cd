"""The C declares the same calls and constants as the Python, which fills its structs blindly."""

import re
from pathlib import Path
from typing import Annotated, get_args, get_origin

import numpy as np
import pytest
from numpy.typing import NDArray

from ntsg.backends import available_backends, calls, get_backend, jobs

CSRC = Path(__file__).parents[2] / "csrc"
HEADER = re.sub(r"/\*.*?\*/", "", (CSRC / "kernels.h").read_text(), flags=re.S)
CALLS = [value for name, value in vars(calls).items() if name.endswith("Call")]
ARRAY_NAMES = {"float32": "floats", "float64": "doubles", "bool": "uint8s", "void": "neighbors"}


def c_type(annotation):
    if get_origin(annotation) is Annotated:
        return c_type(get_args(annotation)[0])
    if annotation in (int, bool, float):
        return "float" if annotation is float else "int32_t"
    if hasattr(annotation, "_fields"):
        return "ntsg" + re.sub("([A-Z])", r"_\1", annotation.__name__).lower()
    if get_origin(annotation) is np.ndarray:
        (scalar,) = get_args(get_args(annotation)[1])
    elif get_origin(annotation) is NDArray:  # which newer versions of NumPy do not expand
        (scalar,) = get_args(annotation)
    else:  # a union of several kinds of array
        return "ntsg_array"
    dtype = np.dtype(scalar).name
    return "ntsg_" + ARRAY_NAMES.get(dtype, f"{dtype}s")


def assert_mirrored(named_tuple):
    body = re.search(rf"typedef struct {{([^{{}}]*)}} {c_type(named_tuple)};", HEADER)[1]
    declarations = re.findall(r"(\w+) ([\w, ]+);", body)
    in_c = [(name, kind) for kind, names in declarations for name in names.split(", ")]
    annotations = named_tuple.__annotations__
    assert in_c == [(name, c_type(annotation)) for name, annotation in annotations.items()]
    for annotation in annotations.values():
        if hasattr(annotation, "_fields"):
            assert_mirrored(annotation)


@pytest.mark.parametrize("call", CALLS)
def test_a_struct_has_the_names_and_types_of_its_tuple(call):
    assert_mirrored(call)


@pytest.mark.skipif(available_backends() == ["numba"], reason="needs the C extension")
def test_a_call_of_another_size_than_its_struct_is_refused():
    short = tuple.__new__(calls.ScanCall, [np.zeros(0)] * 3)
    with pytest.raises(TypeError, match="differs from its struct"):
        get_backend("c").run_unchecked(short)


def test_the_constants_agree():
    in_header = re.findall(r"NTSG_(MAX_\w+|FIXED_ONE|SLOTS|MARKS|\w+_STEPS) = (\d+)", HEADER)
    in_sgd = re.findall(r"(\w+_REUSE|\w+_EVERY) = (\d+)", (CSRC / "sgd.h").read_text())
    in_python = {name: value for name, value in vars(jobs).items() if type(value) is int}
    assert {name: int(value) for name, value in in_header + in_sgd} == in_python
    for enum, c_name in ((jobs.Loss, "ntsg_loss"), (jobs.TopicRole, "ntsg_topic_role")):
        members = re.findall(r"NTSG_(\w+)", re.search(rf"enum {c_name} {{(.*?)}}", HEADER, re.S)[1])
        values = [enum[name.replace("NO_TOPICS", "NONE")] for name in members]
        assert values == list(range(len(enum)))
