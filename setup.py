"""The compiled loops, which pyproject.toml cannot describe. Without a C compiler the install goes on without them."""

import sysconfig

from setuptools import Extension, setup

if sysconfig.get_config_var("Py_GIL_DISABLED"):  # it has no stable binary interface
    setup()
else:
    sources, headers = ["harness/base/_loops.c"], ["harness/base/_arrays.h"]
    loops = Extension("resizecheck.base._loops", sources, depends=headers, optional=True, py_limited_api=True)
    setup(ext_modules=[loops], options={"bdist_wheel": {"py_limited_api": "cp310"}})
