"""Packs the installed tree."""

def tarball(name, out, version, binaries, files, templates, links, **kwargs):
    """A reproducible .tar.gz with one top folder, jfrw-VERSION.

    The keys of each dictionary are paths in the tree.

    Args:
      name: the target.
      out: the file.
      version: jfrw's.
      binaries: labels of ELF files, which lose their debug information.
      files: labels of files to copy.
      templates: labels of text files, in which @VERSION@ is replaced.
      links: what each symbolic link points to.
      **kwargs: passed to genrule.
    """
    steps = [
        (binaries, "$(OBJCOPY) --strip-debug $(location {source}) {path}; chmod 755 {path}"),
        (files, "install -m 644 $(location {source}) {path}"),
        (templates, "sed s/@VERSION@/{version}/ $(location {source}) >{path}"),
        (links, "ln -s {source} {path}"),
    ]
    top = "jfrw-" + version
    lines = ["umask 022", "work=$$(mktemp -d)", "trap 'rm -rf \"$$work\"' EXIT"]
    for entries, command in steps:
        for path, source in entries.items():
            staged = '"$$work"/%s/%s' % (top, path)
            lines.append("mkdir -p " + staged.rpartition("/")[0])
            lines.append(command.format(source = source, path = staged, version = version))
    lines.append(
        "tar --create --format=ustar --sort=name --mtime=2000-01-01T00:00Z --mode=a-s " +
        "--owner=0 --group=0 --numeric-owner -C \"$$work\" %s | gzip --no-name >$@" % top,
    )
    native.genrule(
        name = name,
        srcs = binaries.values() + files.values() + templates.values(),
        outs = [out],
        cmd = "\n".join(lines),
        toolchains = ["@bazel_tools//tools/cpp:current_cc_toolchain"],
        **kwargs
    )
