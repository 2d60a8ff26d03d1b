"""The pinned GCC as a Bazel toolchain.

Bazel's own detection would mix in the machine's linker and binutils.
"""

load(":install.bzl", "install")

def _compiler_repository_impl(ctx):
    ctx.template(
        "BUILD.bazel",
        Label(":compiler.BUILD"),
        substitutions = {
            "%{clang}": install(ctx, ctx.attr.clang) if ctx.attr.clang else "",
            "%{prefix}": install(ctx, "cc"),
        },
        executable = False,
    )

compiler_repository = repository_rule(
    implementation = _compiler_repository_impl,
    doc = "Defines `:toolchain`.",
    attrs = {
        "clang": attr.string(doc = "A pin whose Clang compiles in place of GCC."),
    },
)
