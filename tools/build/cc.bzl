"""The C and C++ rules with this project's language level and warnings.

The flags are here, not in .bazelrc, so that they also hold in a workspace that
embeds jfrw.
"""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")
load(":asan_exclusions.bzl", "ASAN_EXCLUSIONS")
load(":joined.bzl", "cc_joined_sources")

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
PRODUCT_COPTS = _COPTS + ["-fvisibility=hidden", "-fno-plt"]

# Optimizing Catch2's macros takes longer than running them, and UBSan's checks
# of each pointer in them nearly double the time to compile.
TEST_COPTS = _COPTS + [
    "-O0",
    "-fno-sanitize=null,alignment,vptr,object-size,pointer-overflow",
]

def _compiled_with(headers, common_copts, copts, deps):
    """Flags and dependencies, with precompiled `headers` unless `copts` could spoil them."""
    if copts:
        return {"copts": common_copts + copts, "deps": deps}
    flags = ["-include", "tools/build/%s.h" % headers, "-Winvalid-pch"]
    return {
        "copts": common_copts + select({Label(":precompiled"): flags, "//conditions:default": []}),
        "deps": deps + select({Label(":precompiled"): [Label(":" + headers)], "//conditions:default": []}),
    }

def _joined(name, srcs, attributes):
    """`srcs` as one translation unit."""
    if type(srcs) == "list" and len(srcs) < 2:
        return srcs
    cc_joined_sources(
        name = name + ".sources",
        srcs = srcs,
        tags = ["manual"],
        testonly = attributes.get("testonly"),
        visibility = ["//visibility:private"],
    )
    return [name + ".sources"]

def _if_asan(values):
    return select({Label(":asan"): values, "//conditions:default": []})

# A program gets both runtimes. A shared library gets UBSan's, and expects
# ASan's in the process that loads it: see tests/support/sanitizers.h.
_ASAN_LINKOPTS = _if_asan([
    "-fsanitize=address,undefined",
    "-static-libasan",
    "-static-libubsan",
    "-Wl,-z,undefs",
])

def jfrw_cc_library(name, srcs = [], copts = [], deps = [], **kwargs):
    """A cc_library whose symbols are hidden."""
    cc_library(
        name = name,
        srcs = _joined(name, srcs, kwargs),
        linkstatic = True,  # A shared form would export nothing.
        **(kwargs | _compiled_with("product_headers", PRODUCT_COPTS, copts, deps))
    )

def jfrw_cc_binary(name, copts = [], linkopts = [], deps = [], **kwargs):
    """A cc_binary whose symbols are hidden."""
    cc_binary(
        name = name,
        linkopts = linkopts + _ASAN_LINKOPTS,
        **(kwargs | _compiled_with("product_headers", PRODUCT_COPTS, copts, deps))
    )

def jfrw_c_library(name, copts = [], **kwargs):
    """A cc_library of strict C99."""
    cc_library(name = name, copts = _C_COPTS + copts, **kwargs)

def jfrw_c_binary(name, copts = [], linkopts = [], deps = [], **kwargs):
    """A cc_binary of strict C99.

    Args:
      name: as for cc_binary.
      copts: as for cc_binary.
      linkopts: as for cc_binary.
      deps: without any, it stands for a user's program and is built without
        ASan, of which a process can hold only one runtime.
      **kwargs: passed to cc_binary.
    """
    cc_binary(
        name = name,
        copts = _C_COPTS + copts + ([] if deps else _if_asan(["-fno-sanitize=all"])),
        linkopts = linkopts + (_ASAN_LINKOPTS if deps else []),
        deps = deps,
        **kwargs
    )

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

def jfrw_cc_test(name, args = [], checks_pointers = False, copts = [], linkopts = [], deps = [], **kwargs):
    """A cc_test with Catch2 and its main(), which reports skipped cases.

    Args:
      name: as for cc_test.
      args: as for cc_test.
      checks_pointers: has UBSan check the pointers of the inline code that it tests.
      copts: as for cc_test.
      linkopts: as for cc_test.
      deps: as for cc_test.
      **kwargs: passed to cc_test.
    """
    if checks_pointers:
        copts = copts + _if_asan(["-fsanitize=undefined"])
    excluded = ASAN_EXCLUSIONS.get("//%s:%s" % (native.package_name(), name), [])
    harness = ["//tests/support:skip_listener", "@catch2//:catch2_main"]
    cc_test(
        name = name,
        args = args + _if_asan(["'~%s*'" % case for case in excluded]),
        linkopts = linkopts + _ASAN_LINKOPTS,
        **(kwargs | _compiled_with("test_headers", TEST_COPTS, copts, deps + harness))
    )
