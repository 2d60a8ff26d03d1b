"""The licence texts of what we link, taken from the pinned packages."""

load("//tools/toolchain:install.bzl", "install")

# Each notice: its pin, its conda package, and its path among that package's
# licences. docs/licences.md lists the same.
_PACKAGE_NOTICES = {
    "abseil": ("cc", "libabseil-static", "LICENSE"),
    "expat": ("expat", "expat", "COPYING"),
    "liblzma": ("xz", "liblzma-static", "COPYING.0BSD"),
    "lz4": ("archives", "lz4-c-static", "lib/LICENSE"),
    "zlib": ("archives", "zlib", "LICENSE"),
    "zstd": ("cc", "zstd-static", "LICENSE"),
}

# GCC's packages install theirs.
_GCC_NOTICE = "share/licenses/libstdc++/RUNTIME.LIBRARY.EXCEPTION"

NOTICES = sorted(_PACKAGE_NOTICES.keys() + ["gcc-runtime"])

def _licences_folder(ctx, prefix, package):
    for record in ctx.path(prefix + "/conda-meta").readdir():
        name = record.basename.removesuffix(".json")
        if name.rsplit("-", 2)[0] != package:
            continue

        # `install` keeps a copy, since conda's package cache may be cleaned.
        kept = ctx.path("%s/licences/%s" % (prefix, name))
        if kept.exists:
            return str(kept)
        return json.decode(ctx.read(record))["extracted_package_dir"] + "/info/licenses"
    fail("%s has no package %s" % (prefix, package))

def _copy(ctx, name, prefix, path):
    if not ctx.path(path).exists:
        fail("the licence of %s is not at %s; delete %s and build again" % (name, path, prefix))
    ctx.file(name + ".txt", ctx.read(path, watch = "no"), executable = False, legacy_utf8 = False)

def _notices_repository_impl(ctx):
    for name, (pin, package, path) in _PACKAGE_NOTICES.items():
        prefix = install(ctx, pin)
        _copy(ctx, name, prefix, _licences_folder(ctx, prefix, package) + "/" + path)
    prefix = install(ctx, "cc")
    _copy(ctx, "gcc-runtime", prefix, prefix + "/" + _GCC_NOTICE)
    ctx.file("BUILD.bazel", "exports_files(glob([\"*.txt\"]))\n")

notices_repository = repository_rule(
    implementation = _notices_repository_impl,
    doc = "Defines `:NAME.txt` for each of NOTICES.",
)
