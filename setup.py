"""Builds the C extensions. Everything else about the package is in pyproject.toml."""

import copy
import os
import sysconfig
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CCompilerError, ExecError, PlatformError

# No -march=native: the instruction set is chosen at load. No fast-math: linking with it changes
# how the whole process treats floats. Python's own -fwrapv slows the kernels' index arithmetic.
FLAGS = {
    "unix": ["-O3", "-std=c11", "-ffp-contract=fast", "-fno-wrapv", "-fvisibility=hidden"],
    "msvc": ["/O2", "/std:c11", "/fp:contract"],
}
# GCC and Clang take a file's instruction set from a pragma in it. MSVC needs a flag, which no
# other file may get: the portable kernels have to run on any CPU.
MSVC_ARCH = {"csrc/isa_avx512.c": "/arch:AVX512", "csrc/isa_avx2.c": "/arch:AVX2"}
SOURCES = {
    "_kernels": ["dispatch.c", "isa_avx512.c", "isa_avx2.c", "isa_portable.c"],
    "_interner": ["interner.c"],
    "_objects": [],
}
if os.name == "posix" and not sysconfig.get_platform().startswith("win"):  # even when cross-built
    SOURCES["_mapping"] = ["mapping.c"]
STABLE_ABI = not sysconfig.get_config_var("Py_GIL_DISABLED")  # free-threaded Python has none


class BuildKernels(build_ext):
    def build_extension(self, ext):
        ext.extra_compile_args = FLAGS.get(self.compiler.compiler_type, FLAGS["unix"])
        try:
            if self.compiler.compiler_type == "msvc" and self.plat_name == "win-amd64":
                ext = self.with_vector_objects(ext)
            super().build_extension(ext)
        except (CCompilerError, ExecError, PlatformError) as error:
            raise SystemExit(
                f"ntsg's C kernels did not build: {error}\n"
                "Install a C compiler, or use the Numba back end:\n"
                '    NTSG_NO_EXTENSION=1 pip install ".[numba]"'
            ) from error

    def with_vector_objects(self, original):
        """The extension, with each source that needs a flag of its own already compiled."""
        ext = copy.deepcopy(original)
        for source in sorted(MSVC_ARCH.keys() & original.sources):
            ext.sources.remove(source)
            ext.depends.append(source)
            ext.extra_objects += self.compiler.compile(
                [source],
                output_dir=self.build_temp,
                include_dirs=ext.include_dirs,
                debug=self.debug,
                extra_postargs=[*ext.extra_compile_args, MSVC_ARCH[source]],
            )
        return ext


def extensions():
    if os.environ.get("NTSG_NO_EXTENSION"):
        return []
    from Cython.Build import cythonize

    modules = [
        Extension(
            f"ntsg.backends.{name}",
            [f"ntsg/backends/{name}.pyx", *(f"csrc/{source}" for source in sources)],
            include_dirs=["csrc"],
            depends=sorted(path.as_posix() for path in Path("csrc").glob("*.h")),
            define_macros=[("Py_LIMITED_API", "0x030B0000")] if STABLE_ABI else [],
            py_limited_api=STABLE_ABI,
        )
        for name, sources in SOURCES.items()
    ]
    directives = {"language_level": 3, "freethreading_compatible": True}
    return cythonize(modules, build_dir="build/cython", compiler_directives=directives)


setup(
    ext_modules=extensions(),
    cmdclass={"build_ext": BuildKernels},
    options={"bdist_wheel": {"py_limited_api": "cp311"}} if STABLE_ABI else {},
)
