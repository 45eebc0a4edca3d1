"""The wheel's build hook: compiles the grammar of ONNX text, if there is a C compiler."""

import os
import sysconfig
import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from setuptools import Distribution, Extension
from setuptools.errors import BaseError, CCompilerError

MODULE = "irlint_grammars._onnx_text"


class GrammarHook(BuildHookInterface):
    def initialize(self, version, build_data):
        if os.environ.get("IRLINT_PURE_WHEEL"):
            return
        try:
            built = _compile(Path(self.root, "grammars"))
        except (BaseError, CCompilerError, OSError) as error:
            self.app.display_warning(
                f"The grammar of ONNX text was not compiled ({error}). "
                "Findings in text models will name their nodes, but have no positions."
            )
            return
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data["artifacts"].append("/" + built.relative_to(self.root).as_posix())
        build_data["pure_python"] = False
        build_data["tag"] = f"cp311-abi3-{platform}"


def _compile(grammars):
    """Builds into the source tree, so that an editable install has the module too."""
    grammar = grammars / "tree-sitter-onnx-text"
    extension = Extension(
        MODULE,
        sources=[str(grammar / "bindings/python/binding.c"), str(grammar / "src/parser.c")],
        include_dirs=[str(grammar / "src")],
        define_macros=[("Py_LIMITED_API", "0x030B0000")],
        py_limited_api=True,
    )
    command = Distribution({"ext_modules": [extension]}).get_command_obj("build_ext")
    with tempfile.TemporaryDirectory() as scratch:
        command.build_lib, command.build_temp, command.force = str(grammars), scratch, True
        command.ensure_finalized()
        command.run()
    return Path(command.get_ext_fullpath(MODULE))
