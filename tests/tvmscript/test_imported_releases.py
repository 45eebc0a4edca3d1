"""A module that a file cannot load without rules out the releases that cannot load that module."""

import pytest

HELPER = 'from tvm.script import tirx\nKEY = "tirx.noalias"\n'
USER = """\
import tvm
{imports}
print(tvm.target.Target("cuda -arch=sm_80"), KEY + "")
"""


@pytest.mark.parametrize(
    ("imports", "is_ruled_out"),
    [
        ("from helper import KEY", True),
        ("try:\n    from helper import KEY\nexcept ImportError:\n    KEY = 1", False),
    ],
)
def test_only_an_import_that_must_work_counts(tmp_path, irlint, imports, is_ruled_out):
    (tmp_path / "helper.py").write_text(HELPER)
    (tmp_path / "user.py").write_text(USER.format(imports=imports))
    said = irlint("check", "--output-format", "concise", "user.py").out
    assert ("error[tvmscript/target-string]" if is_ruled_out else "warning[") in said
