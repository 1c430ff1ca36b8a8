"""The compiled loops, which pyproject.toml cannot describe. Without a C compiler the install goes on without them."""

import sysconfig

from setuptools import Extension, setup

if sysconfig.get_config_var("Py_GIL_DISABLED"):  # it has no stable binary interface
    setup()
else:
    headers = ["harness/base/_arrays.h", "harness/base/_gaps.h", "harness/bulk/_blocks.h", "harness/bulk/_passes.h"]
    modules = [
        Extension(f"resizecheck.{name}", [source], depends=headers, optional=True, py_limited_api=True)
        for name, source in (("base._loops", "harness/base/_loops.c"), ("bulk._measure", "harness/bulk/_measure.c"))
    ]
    setup(ext_modules=modules, options={"bdist_wheel": {"py_limited_api": "cp310"}})
