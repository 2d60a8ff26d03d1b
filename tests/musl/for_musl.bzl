"""Lets a test for glibc run files of the musl build."""

load("//tools/platforms:platforms.bzl", "to_platform")

def _for_musl_impl(ctx):
    links = []
    for file in ctx.files.srcs:
        links.append(ctx.actions.declare_file("%s/%s" % (ctx.label.name, file.basename)))
        ctx.actions.symlink(output = links[-1], target_file = file)
    return [DefaultInfo(files = depset(links), runfiles = ctx.runfiles(links))]

for_musl = rule(
    implementation = _for_musl_impl,
    doc = "A folder of the target's name, with the files of `srcs` built for `platform`.",
    attrs = {
        "platform": attr.label(mandatory = True),
        "srcs": attr.label_list(cfg = to_platform, allow_files = True),
    },
)
