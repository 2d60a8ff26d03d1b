"""Puts the libraries into the command. libraries.cc reads them."""

load("//tools/platforms:platforms.bzl", "LIBCS")

_NAMES = ["agent", "malloc", "preload"]

def _label(name, libc):
    return "//tools/carried:%s_%s" % (name, libc)

def _command(libcs):
    lines = [".section .rodata"]
    for libc in LIBCS:
        for name in _NAMES:
            symbol = "jfrw_%s_%s" % (libc, name)
            lines += [
                ".global {0}_begin, {0}_end".format(symbol),
                symbol + "_begin:",
                '.incbin "$(location %s)"' % _label(name, libc) if libc in libcs else "",
                symbol + "_end:",
            ]
    return "$(CC) -c -x assembler -Wa,--noexecstack -o $@ - <<END\n%s\nEND" % "\n".join(lines)

def embedded_libraries(name, every_libc, **kwargs):
    """An object file with the libraries for this build's processor.

    Args:
      name: the target.
      every_libc: if false, those for the other C library are empty.
      **kwargs: passed to genrule.
    """
    choices = {"//tools/platforms:" + own: LIBCS if every_libc else [own] for own in LIBCS}
    native.genrule(
        name = name,
        srcs = select({
            condition: [_label(each, libc) for each in _NAMES for libc in libcs]
            for condition, libcs in choices.items()
        }),
        outs = [name + ".o"],
        cmd = select({condition: _command(libcs) for condition, libcs in choices.items()}),
        toolchains = ["@bazel_tools//tools/cpp:current_cc_toolchain"],
        **kwargs
    )
