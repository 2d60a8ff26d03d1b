"""Prebuilt C and C++ libraries, under the labels that their own builds use."""

load(":install.bzl", "install")

_HEADER = """\
load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//visibility:public"])
"""

# `includes` makes these system headers, so our warnings skip them.
_HEADERS_TARGET = """
cc_library(name = "headers", hdrs = glob(["include/**"]), includes = ["include"])
"""

def _library(name, archive, deps):
    return "cc_library(name = %r, srcs = %r, deps = %r, linkstatic = True)\n" % (
        name,
        [archive] if archive else [],
        deps,
    )

def _link(ctx, prefix, paths):
    for path in paths:
        ctx.symlink(prefix + "/" + path, path)

def _archive_repository_impl(ctx):
    archives = [ctx.attr.archive] if ctx.attr.archive else []
    _link(ctx, install(ctx, ctx.attr.pin), ctx.attr.headers + ctx.attr.programs + archives)
    ctx.file("BUILD.bazel", _HEADER + _HEADERS_TARGET +
                            _library(ctx.name, ctx.attr.archive, [":headers"]) +
                            "exports_files(%r)\n" % ctx.attr.programs)

archive_repository = repository_rule(
    implementation = _archive_repository_impl,
    attrs = {
        "archive": attr.string(doc = "Without one, the target has only headers."),
        "headers": attr.string_list(mandatory = True),
        "pin": attr.string(mandatory = True),
        "programs": attr.string_list(doc = "Exported under their paths."),
    },
    doc = "Defines a target of the repository's name, for one library of a pin.",
)

def _catch2_repository_impl(ctx):
    _link(ctx, install(ctx, "cc"), [
        "include/catch2",
        "lib/libCatch2.a",
        "lib/libCatch2Main.a",
    ])
    ctx.file("BUILD.bazel", "".join([
        _HEADER,
        _HEADERS_TARGET,
        _library("catch2", "lib/libCatch2.a", [":headers"]),
        _library("catch2_main", "lib/libCatch2Main.a", [":catch2"]),
    ]))

catch2_repository = repository_rule(
    implementation = _catch2_repository_impl,
    doc = "Defines `:catch2` and `:catch2_main`.",
)

# Upstream labels that are not //absl/<folder of NAME.h>:NAME for absl_NAME.pc.
_IRREGULAR_ABSEIL_LABELS = {
    "algorithm": {"container": "algorithm_container"},
    "base": {"base": "base", "core_headers": "core_headers", "endian": "endian"},
    "container": {"btree": "btree"},
    "flags": {"flag": "flags", "parse": "flags_parse", "usage": "flags_usage"},
    "random": {
        name: "random_" + name
        for name in ["bit_gen_ref", "distributions", "random", "seed_sequences"]
    },
    "strings": {"strings": "strings"},
    "synchronization": {"synchronization": "synchronization"},
}

def _requirements(pc_text):
    """Parses "Requires: absl_a = 1, absl_b = 1" into ["a", "b"]."""
    return [
        word.removeprefix("absl_")
        for line in pc_text.splitlines()
        if line.startswith("Requires:")
        for word in line.split(" ")
        if word.startswith("absl_")
    ]

def _abseil_repository_impl(ctx):
    prefix = install(ctx, "cc")
    _link(ctx, prefix, ["include/absl"])

    # The root package has one target for each pkg-config module.
    modules = []
    build = _HEADER + _HEADERS_TARGET
    for pc in ctx.path(prefix + "/lib/pkgconfig").readdir():
        if not pc.basename.startswith("absl_"):
            continue
        module = pc.basename.removeprefix("absl_").removesuffix(".pc")
        archive = "lib/libabsl_%s.a" % module
        if ctx.path(prefix + "/" + archive).exists:
            _link(ctx, prefix, [archive])
        else:
            archive = None
        deps = [":" + name for name in _requirements(ctx.read(pc))]
        build += _library(module, archive, deps + [":headers"])
        modules.append(module)
    ctx.file("BUILD.bazel", build)

    for folder in ctx.path(prefix + "/include/absl").readdir():
        labels = {m: m for m in modules if folder.get_child(m + ".h").exists}
        labels.update(_IRREGULAR_ABSEIL_LABELS.get(folder.basename, {}))
        ctx.file("absl/%s/BUILD.bazel" % folder.basename, _HEADER + "".join([
            "alias(name = %r, actual = \"//:%s\")\n" % label
            for label in labels.items()
        ]))

abseil_repository = repository_rule(
    implementation = _abseil_repository_impl,
    doc = "Defines Abseil's public targets, such as `//absl/status:statusor`.",
)
