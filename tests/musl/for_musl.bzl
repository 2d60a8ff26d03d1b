"""Lets a test for glibc run files of the musl build."""

_to_musl = transition(
    implementation = lambda _, attr: {"//command_line_option:platforms": [str(attr.platform)]},
    inputs = [],
    outputs = ["//command_line_option:platforms"],
)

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
        "srcs": attr.label_list(cfg = _to_musl, allow_files = True),
    },
)
