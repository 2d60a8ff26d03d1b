"""The pinned GCC as a Bazel toolchain.

Bazel's own detection would mix in the machine's linker and binutils.
"""

load(":install.bzl", "install")

def _compiler_repository_impl(ctx):
    ctx.template(
        "BUILD.bazel",
        Label(":compiler.BUILD"),
        substitutions = {"%{prefix}": install(ctx, "cc")},
        executable = False,
    )

compiler_repository = repository_rule(
    implementation = _compiler_repository_impl,
    doc = "Defines `:toolchain`.",
)
