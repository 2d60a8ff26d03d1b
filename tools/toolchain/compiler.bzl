"""The pinned GCC as a Bazel toolchain.

Bazel's own detection would mix in the machine's linker and binutils.
"""

load(":install.bzl", "host_cpu", "install")

def _compiler_repository_impl(ctx):
    cpu = ctx.attr.cpu or host_cpu(ctx)
    prefix = install(ctx, "cc" if cpu == host_cpu(ctx) else "cc_" + cpu)
    ctx.template(
        "BUILD.bazel",
        Label(":compiler.BUILD"),
        substitutions = {
            "%{clang}": install(ctx, ctx.attr.clang) if ctx.attr.clang else "",
            "%{cpu}": cpu,
            "%{prefix}": prefix,
        },
        executable = False,
    )
    ctx.file("prefix", prefix, executable = False)

compiler_repository = repository_rule(
    implementation = _compiler_repository_impl,
    doc = "Defines the cc_toolchain `:gcc`, its `:toolchain`, and `:prefix`, which holds its folder.",
    attrs = {
        "clang": attr.string(doc = "A pin whose Clang compiles in place of GCC."),
        "cpu": attr.string(doc = "What it compiles for, if not for this machine."),
    },
)
