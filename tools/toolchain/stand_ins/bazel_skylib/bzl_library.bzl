"""Stands in for Skylib, which @bazel_tools loads for targets we never build."""

def bzl_library(**_kwargs):
    pass
