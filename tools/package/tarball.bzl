"""Packs the installed tree."""

_STEPS = {
    "binaries": "$(OBJCOPY) --strip-debug $(location {source}) {path}; chmod 755 {path}",
    "files": "install -m 644 $(location {source}) {path}",
    "templates": "sed s/@VERSION@/{version}/ $(location {source}) >{path}",
    "links": "ln -s {source} {path}",
}

def _command(tree, version):
    top = "jfrw-" + version
    lines = ["umask 022", "work=$$(mktemp -d)", "trap 'rm -rf \"$$work\"' EXIT"]
    for kind, command in _STEPS.items():
        for path, source in tree[kind].items():
            staged = '"$$work"/%s/%s' % (top, path)
            lines.append("mkdir -p " + staged.rpartition("/")[0])
            lines.append(command.format(source = source, path = staged, version = version))
    lines.append(
        "tar --create --format=ustar --sort=name --mtime=2000-01-01T00:00Z --mode=a-s " +
        "--owner=0 --group=0 --numeric-owner -C \"$$work\" %s | gzip --no-name >$@" % top,
    )
    return "\n".join(lines)

def tarball(name, out, version, trees, **kwargs):
    """A reproducible .tar.gz with one top folder, jfrw-VERSION.

    Args:
      name: the target.
      out: the file.
      version: jfrw's.
      trees: a tree for each key of a select(). It has four dictionaries, whose
        keys are paths. "binaries" has labels of ELF files, which lose their
        debug information; "files" has labels of files to copy; "templates" has
        labels of text files, in which @VERSION@ is replaced; and "links" has
        what each symbolic link points to.
      **kwargs: passed to genrule.
    """
    native.genrule(
        name = name,
        srcs = select({
            key: tree["binaries"].values() + tree["files"].values() + tree["templates"].values()
            for key, tree in trees.items()
        }),
        outs = [out],
        cmd = select({key: _command(tree, version) for key, tree in trees.items()}),
        toolchains = ["@bazel_tools//tools/cpp:current_cc_toolchain"],
        **kwargs
    )
