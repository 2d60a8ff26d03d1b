"""Go programs, for tests."""

load(":install.bzl", "install")

def _go_program_repository_impl(ctx):
    install(ctx, "go")
    folder = ctx.path(ctx.attr.module).dirname
    ctx.watch_tree(folder)
    ctx.report_progress("Building " + ctx.name)

    # Here and not in an action, where the user's GOPROXY would not apply.
    go = ctx.path(Label(":go"))
    result = ctx.execute([go, "-C", folder, "build", "-o", ctx.path(ctx.name), "."], timeout = 3600)
    if result.return_code != 0:
        fail("could not build %s:\n%s" % (folder, result.stderr))
    ctx.file("BUILD.bazel", "exports_files([%r])\n" % ctx.name)

go_program_repository = repository_rule(
    implementation = _go_program_repository_impl,
    attrs = {"module": attr.label(mandatory = True, doc = "The program's go.mod.")},
    doc = "Defines a program of the repository's name. Its go.sum pins its modules.",
)
