"""C and C++ libraries, under the labels that their own builds use.

They are prebuilt for x86-64 with glibc. Other platforms, and Arm machines,
compile them from the repository NAME_source.
"""

load(":install.bzl", "host_cpu", "install")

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

def _choice(ctx, name, prebuilt, source):
    actual = repr(source)
    if _has_prebuilt(ctx):
        actual = "select(%r)" % {
            str(Label("//tools/platforms:is_x86_64_glibc")): prebuilt,
            "//conditions:default": source,
        }
    return "alias(name = %r, actual = %s)\n" % (name, actual)

def _has_prebuilt(ctx):
    return host_cpu(ctx) == "x86_64"

def _link(ctx, prefix, paths):
    for path in paths:
        ctx.symlink(prefix + "/" + path, path)

def _archive_repository_impl(ctx):
    build = _HEADER + _choice(ctx, ctx.name, ":prebuilt", "@%s_source//:library" % ctx.name)
    if _has_prebuilt(ctx):
        _link(ctx, install(ctx, ctx.attr.pin), ctx.attr.headers + [ctx.attr.archive])
        build += _HEADERS_TARGET + _library("prebuilt", ctx.attr.archive, [":headers"])
    ctx.file("BUILD.bazel", build)

archive_repository = repository_rule(
    implementation = _archive_repository_impl,
    attrs = {
        "archive": attr.string(mandatory = True),
        "headers": attr.string_list(mandatory = True),
        "pin": attr.string(mandatory = True),
    },
    doc = "Defines a target of the repository's name, for one library of a pin.",
)

def _headers_repository_impl(ctx):
    _link(ctx, install(ctx, ctx.attr.pin), ctx.attr.headers)
    ctx.file("BUILD.bazel", _HEADER + _HEADERS_TARGET + _library(ctx.name, None, [":headers"]))

headers_repository = repository_rule(
    implementation = _headers_repository_impl,
    attrs = {
        "headers": attr.string_list(mandatory = True),
        "pin": attr.string(mandatory = True),
    },
    doc = "Defines a target of the repository's name that has only headers.",
)

def _source_repository_impl(ctx):
    for entry in ctx.path(install(ctx, ctx.name)).readdir():
        ctx.symlink(entry, entry.basename)
    ctx.symlink(Label(":sources/%s.BUILD" % ctx.name.removesuffix("_source")), "BUILD.bazel")

source_repository = repository_rule(
    implementation = _source_repository_impl,
    doc = "The pin NAME_source, built by sources/NAME.BUILD, which defines `:library`.",
)

_UPB_ARCHIVE = "lib/libupb.a"

# Debian's upb is years older than our protoc, so every platform links conda's
# archive. The members that we use need only functions that musl has too, and a
# jmp_buf has the same size there.
def _upb_repository_impl(ctx):
    programs = ["bin/protoc", "bin/protoc-gen-upb", "bin/protoc-gen-upb_minitable"]
    _link(ctx, install(ctx, "protobuf"), ["include/upb", _UPB_ARCHIVE] + programs)
    archives = {
        str(Label("//tools/platforms:" + cpu)): [
            _UPB_ARCHIVE if cpu == host_cpu(ctx) else "@upb_%s//:%s" % (cpu, _UPB_ARCHIVE),
        ]
        for cpu in ("aarch64", "x86_64")
    }
    ctx.file("BUILD.bazel", "".join([
        _HEADER,
        _HEADERS_TARGET,
        'cc_library(name = "upb", srcs = select(%r), deps = [":headers"], linkstatic = True)\n' % archives,
        "exports_files(%r)\n" % programs,
    ]))

upb_repository = repository_rule(
    implementation = _upb_repository_impl,
    doc = "Defines `:upb`, and exports protoc and its plugins under `bin/`.",
)

def _foreign_upb_repository_impl(ctx):
    _link(ctx, install(ctx, ctx.name), [_UPB_ARCHIVE])
    ctx.file("BUILD.bazel", "exports_files([%r])\n" % _UPB_ARCHIVE)

foreign_upb_repository = repository_rule(
    implementation = _foreign_upb_repository_impl,
    doc = "Exports upb's archive from the pin of the repository's name.",
)

def _catch2_repository_impl(ctx):
    build = [
        _HEADER,
        _choice(ctx, "catch2", ":prebuilt", "@catch2_source//:library"),
        _choice(ctx, "catch2_main", ":prebuilt_main", "@catch2_source//:main"),
    ]
    if _has_prebuilt(ctx):
        _link(ctx, install(ctx, "cc"), [
            "include/catch2",
            "lib/libCatch2.a",
            "lib/libCatch2Main.a",
        ])
        build += [
            _HEADERS_TARGET,
            _library("prebuilt", "lib/libCatch2.a", [":headers"]),
            _library("prebuilt_main", "lib/libCatch2Main.a", [":prebuilt"]),
        ]
    ctx.file("BUILD.bazel", "".join(build))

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

def _define_prebuilt_abseil(ctx, prefix):
    """Gives the root package a target for each pkg-config module, and returns their names."""
    _link(ctx, prefix, ["include/absl"])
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
    return modules

def _abseil_modules_in_source(ctx, root):
    """The names in the lines "NAME x" of Abseil's CMake files."""
    modules = []
    for folder in root.readdir():
        if folder.get_child("CMakeLists.txt").exists:
            words = ctx.read(folder.get_child("CMakeLists.txt")).replace("\n", " ").split(" NAME ")
            modules += [rest.strip().partition(" ")[0] for rest in words[1:]]
    return modules

def _abseil_repository_impl(ctx):
    if _has_prebuilt(ctx):
        prefix = install(ctx, "cc")
        root = ctx.path(prefix + "/include/absl")
        modules = _define_prebuilt_abseil(ctx, prefix)
    else:
        root = ctx.path(install(ctx, "abseil_source") + "/absl")
        modules = _abseil_modules_in_source(ctx, root)

    for folder in root.readdir():
        labels = {m: m for m in modules if folder.get_child(m + ".h").exists}
        labels.update(_IRREGULAR_ABSEIL_LABELS.get(folder.basename, {}))
        ctx.file("absl/%s/BUILD.bazel" % folder.basename, _HEADER + "".join([
            _choice(ctx, name, "//:" + module, "@abseil_source//:library")
            for name, module in labels.items()
        ]))

abseil_repository = repository_rule(
    implementation = _abseil_repository_impl,
    doc = "Defines Abseil's public targets, such as `//absl/status:statusor`.",
)
