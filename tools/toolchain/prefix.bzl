"""Pinned programs, for tests that run them."""

load(":install.bzl", "install")

def _prefix_repository_impl(ctx):
    ctx.file("prefix", install(ctx, ctx.attr.pin), executable = False)
    ctx.file("BUILD.bazel", "exports_files([\"prefix\"])\n")

prefix_repository = repository_rule(
    implementation = _prefix_repository_impl,
    attrs = {"pin": attr.string(mandatory = True)},
    doc = "Defines `:prefix`, a file that holds the folder of an entry of pins.txt.",
)
