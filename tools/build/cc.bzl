"""The C and C++ rules with this project's language level and warnings.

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

_C_COPTS = [
    "-std=c99",
    "-Wall",
    "-Wextra",
    "-Wpedantic",
    "-Werror",
    "-Wshadow",
]

# Our shared libraries export only what is marked for export.
# Without a PLT, a signal handler never enters the loader to bind a call.
_HIDDEN = ["-fvisibility=hidden", "-fno-plt"]

def jfrw_cc_library(name, copts = [], **kwargs):
    """A cc_library whose symbols are hidden."""
    cc_library(
        name = name,
        copts = _COPTS + _HIDDEN + copts,
        linkstatic = True,  # A shared form would export nothing.
        **kwargs
    )

def jfrw_cc_binary(name, copts = [], **kwargs):
    """A cc_binary whose symbols are hidden."""
    cc_binary(name = name, copts = _COPTS + _HIDDEN + copts, **kwargs)

def jfrw_c_library(name, copts = [], **kwargs):
    """A cc_library of strict C99."""
    cc_library(name = name, copts = _C_COPTS + copts, **kwargs)

def jfrw_c_binary(name, copts = [], **kwargs):
    """A cc_binary of strict C99."""
    cc_binary(name = name, copts = _C_COPTS + copts, **kwargs)

def jfrw_shared_library(name, exports, deps = [], linkopts = [], **kwargs):
    """A shared library that is safe to load into any process.

    Args:
      name: the file's name, such as "libjfrw_agent.so".
      exports: a version script, NAME.lds, that lists what it exports.
      deps: as for cc_binary.
      linkopts: as for cc_binary.
      **kwargs: passed to cc_binary.
    """
    jfrw_cc_binary(
        name = name,
        linkopts = [
            "-Wl,--version-script=$(location %s)" % exports,
            # Our signal handler must outlive a dlclose(), and bind nothing lazily.
            "-Wl,-z,nodelete,-z,now",
            "-Wl,-z,defs",
            "-Wl,--gc-sections",
        ] + linkopts,
        linkshared = True,
        deps = deps + [exports],
        **kwargs
    )

def jfrw_cc_test(name, copts = [], deps = [], **kwargs):
    """A cc_test with Catch2 and its main()."""
    cc_test(
        name = name,
        # Optimizing Catch2's macros takes longer than running them.
        copts = _COPTS + ["-O0"] + copts,
        deps = deps + ["@catch2//:catch2_main"],
        **kwargs
    )
