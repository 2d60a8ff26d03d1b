"""The C++ rules with this project's language level and warnings.

The flags are here, not in .bazelrc, so that they also hold in a workspace that
embeds jfrw.
"""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")

_COPTS = [
    "-std=c++20",
    "-Wall",
    "-Wextra",
    "-Werror",
    "-Wshadow",
    # Designated initializers leave fields out on purpose.
    "-Wno-missing-field-initializers",
]

# Our shared libraries export only what is marked for export.
_HIDDEN = ["-fvisibility=hidden"]

def jfrw_cc_library(name, copts = [], **kwargs):
    """A cc_library whose symbols are hidden."""
    cc_library(name = name, copts = _COPTS + _HIDDEN + copts, **kwargs)

def jfrw_cc_binary(name, copts = [], **kwargs):
    """A cc_binary whose symbols are hidden."""
    cc_binary(name = name, copts = _COPTS + _HIDDEN + copts, **kwargs)

def jfrw_cc_test(name, copts = [], deps = [], **kwargs):
    """A cc_test with Catch2 and its main()."""
    cc_test(
        name = name,
        # Optimizing Catch2's macros takes longer than running them.
        copts = _COPTS + ["-O0"] + copts,
        deps = deps + ["@catch2//:catch2_main"],
        **kwargs
    )
