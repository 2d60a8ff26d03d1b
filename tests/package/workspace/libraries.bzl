"""The vendor's own Abseil and zstd: shared libraries under $VENDOR_PREFIX."""

def _library(ctx, name, headers, libraries):
    prefix = ctx.getenv("VENDOR_PREFIX")
    for header in headers:
        ctx.symlink(prefix + "/include/" + header, "include/" + header)
    ctx.file("BUILD.bazel", """\
cc_library(
    name = %r,
    hdrs = glob(["include/**"]),
    includes = ["include"],
    linkopts = %r,
    visibility = ["//visibility:public"],
)
""" % (name, ["-L%s/lib" % prefix, "-Wl,-rpath,%s/lib" % prefix] + libraries))

def _abseil_repository_impl(ctx):
    prefix = ctx.path(ctx.getenv("VENDOR_PREFIX"))
    _library(ctx, "absl", ["absl"], ["-Wl,--as-needed"] + sorted([
        "-l:" + file.basename
        for file in prefix.get_child("lib").readdir()
        if file.basename.startswith("libabsl_") and file.basename.endswith(".so")
    ]))

    # Abseil names a target after its header or its folder.
    for folder in prefix.get_child("include", "absl").readdir():
        names = {file.basename.partition(".")[0]: None for file in folder.readdir()}
        names.update({folder.basename: None, "core_headers": None})
        ctx.file("absl/%s/BUILD.bazel" % folder.basename, "".join([
            "alias(name = %r, actual = '//:absl', visibility = ['//visibility:public'])\n" % name
            for name in names
        ]))

def _zstd_repository_impl(ctx):
    _library(ctx, "zstd", ["zstd.h", "zstd_errors.h"], ["-lzstd"])

abseil_repository = repository_rule(implementation = _abseil_repository_impl)
zstd_repository = repository_rule(implementation = _zstd_repository_impl)
