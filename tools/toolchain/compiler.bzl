"""The pinned GCC as a Bazel toolchain.

Bazel's own detection would mix in the machine's linker and binutils.
"""

load(":install.bzl", "host_cpu", "install")

def _musl_sysroot(ctx, cpu, gcc):
    script = ctx.path(Label(":musl/make_sysroot"))
    ctx.watch_tree(script.dirname)
    command = [script, cpu, gcc, install(ctx, "musl_" + cpu), install(ctx, "llvm_runtime")]
    ctx.report_progress("Building the C++ runtime for musl")
    result = ctx.execute(command, timeout = 3600)
    if result.return_code != 0:
        fail("could not build the C++ runtime for musl:\n" + result.stderr)
    sysroot = result.stdout.strip()
    ctx.watch(sysroot + "/.installed")
    return sysroot

def _compiler_repository_impl(ctx):
    cpu = ctx.attr.cpu or host_cpu(ctx)
    prefix = install(ctx, "cc" if cpu == host_cpu(ctx) else "cc_" + cpu)
    gcc = prefix
    if ctx.attr.musl:
        prefix = _musl_sysroot(ctx, cpu, gcc)
    ctx.template(
        "BUILD.bazel",
        Label(":compiler.BUILD"),
        substitutions = {
            "%{clang}": install(ctx, ctx.attr.clang) if ctx.attr.clang else "",
            "%{cpu}": cpu,
            "%{gcc}": gcc,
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
        "musl": attr.bool(doc = "Whether to use musl and libc++ in place of glibc and libstdc++."),
    },
)
