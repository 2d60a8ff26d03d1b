"""Stands in for rules_python, which @bazel_tools loads for targets we never build."""

def py_binary(**_kwargs):
    pass

def py_library(**_kwargs):
    pass

def py_test(**_kwargs):
    pass
