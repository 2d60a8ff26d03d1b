"""The licence texts of what we link, taken from the pinned packages."""

load("//tools/toolchain:install.bzl", "host_cpu", "install")

# Each notice: its pin, its conda package, and its path among that package's
# licences. docs/licences.md lists the same.
_PACKAGE_NOTICES = {
    "abseil": ("cc", "libabseil-static", "LICENSE"),
    "expat": ("expat", "expat", "COPYING"),
    "liblzma": ("xz", "liblzma-static", "COPYING.0BSD"),
    "lz4": ("archives", "lz4-c-static", "lib/LICENSE"),
    "protobuf": ("protobuf", "libprotobuf", "LICENSE"),
    "zlib": ("archives", "zlib", "LICENSE"),
    "zstd": ("cc", "zstd-static", "LICENSE"),
}

# An Arm machine builds these from source: the pin, and the path in it.
_SOURCE_NOTICES = {
    "abseil": ("abseil_source", "LICENSE"),
    "expat": ("expat_source", "expat/COPYING"),
    "liblzma": ("xz_source", "COPYING.0BSD"),
    "lz4": ("lz4_source", "lib/LICENSE"),
    "zlib": ("zlib_source", "LICENSE"),
    "zstd": ("zstd_source", "LICENSE"),
}

# GCC's packages install theirs.
_GCC_NOTICE = "share/licenses/libstdc++/RUNTIME.LIBRARY.EXCEPTION"

# What the build for musl links, by its path in the pin llvm_runtime.
_MUSL_NOTICES = {
    "libcxx": "libcxx/LICENSE.TXT",
    "libcxxabi": "libcxxabi/LICENSE.TXT",
    "libunwind": "libunwind/LICENSE.TXT",
    "musl": "libc/musl/COPYRIGHT",
}

def notices(with_musl):
    """The licence notices of a package.

    Args:
      with_musl: whether it has files that are built for musl.

    Returns:
      For each notice, its file's name and its label.
    """
    found = {name: "@notices" for name in _PACKAGE_NOTICES.keys() + ["gcc-runtime"]}
    if with_musl:
        found |= {name: "@musl_notices" for name in _MUSL_NOTICES}
    return {name + ".txt": "%s//:%s.txt" % (found[name], name) for name in sorted(found)}

def _installed_name(ctx, pin, package):
    """Such as "zlib-1.3.2-h25fd6f3_2"."""
    for record in ctx.path(install(ctx, pin) + "/conda-meta").readdir():
        name = record.basename.removesuffix(".json")
        if name.rsplit("-", 2)[0] == package:
            return name
    fail("the pin %s has no package %s" % (pin, package))

def _copy(ctx, name, path):
    ctx.file(name + ".txt", ctx.read(path, watch = "no"), executable = False, legacy_utf8 = False)

def _notices_repository_impl(ctx):
    for name, (pin, package, path) in _PACKAGE_NOTICES.items():
        if host_cpu(ctx) == "aarch64" and name in _SOURCE_NOTICES:
            source, path = _SOURCE_NOTICES[name]
            _copy(ctx, name, install(ctx, source) + "/" + path)
            continue
        keeper = pin if pin == "protobuf" else "notices"  # See pins.txt.
        kept = _installed_name(ctx, keeper, package)
        if kept.rsplit("-", 1)[0] != _installed_name(ctx, pin, package).rsplit("-", 1)[0]:
            fail("the pins notices and %s have different versions of %s" % (pin, package))
        _copy(ctx, name, "%s/licences/%s/%s" % (install(ctx, keeper), kept, path))
    _copy(ctx, "gcc-runtime", install(ctx, "cc") + "/" + _GCC_NOTICE)
    ctx.file("BUILD.bazel", "exports_files(glob([\"*.txt\"]))\n")

notices_repository = repository_rule(
    implementation = _notices_repository_impl,
    doc = "Defines `:NAME.txt` for each library of a build for glibc.",
)

def _musl_notices_repository_impl(ctx):
    for name, path in _MUSL_NOTICES.items():
        _copy(ctx, name, install(ctx, "llvm_runtime") + "/lib/zig/" + path)
    ctx.file("BUILD.bazel", "exports_files(glob([\"*.txt\"]))\n")

musl_notices_repository = repository_rule(
    implementation = _musl_notices_repository_impl,
    doc = "Defines `:NAME.txt` for each library that a build for musl adds.",
)
