"""The integration itself is tested in `python/weblate_tests`."""

import subprocess
import sys


def test_package_imports_neither_django_nor_weblate():
    program = "import sys, editcast.weblate; print(*sys.modules)"
    module_names = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {"django", "weblate"}.isdisjoint(module_names)
