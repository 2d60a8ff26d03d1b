"""Lets one build use files of another platform's."""

CPUS = ["aarch64", "x86_64"]

LIBCS = ["glibc", "musl"]

to_platform = transition(
    implementation = lambda _, attr: {"//command_line_option:platforms": [str(attr.platform)]},
    inputs = [],
    outputs = ["//command_line_option:platforms"],
)

_cross_built = rule(
    implementation = lambda ctx: DefaultInfo(files = depset(ctx.files.src)),
    attrs = {
        "platform": attr.label(mandatory = True),
        "src": attr.label(cfg = to_platform, mandatory = True),
    },
)

def built_for(name, src, cpu, libc):
    """The files of `src` for a platform, built only if another target needs them.

    Args:
      name: the target.
      src: a label.
      cpu: one of CPUS.
      libc: one of LIBCS.
    """
    _cross_built(
        name = name + "_cross",
        src = src,
        platform = Label(":%s_%s" % (cpu, libc)),
        tags = ["manual"],
    )
    native.alias(
        name = name,
        actual = select({
            Label(":is_%s_%s" % (cpu, libc)): src,
            "//conditions:default": name + "_cross",
        }),
        tags = ["manual"],
    )
