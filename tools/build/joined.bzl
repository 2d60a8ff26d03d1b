"""Joins a target's C++ sources, so that the compiler reads their headers once."""

# `#line` keeps each source's own name and lines in messages and debug information.
# GCC then takes the sources for headers, in which it warns of private types.
_JOIN = """
joined=$1
shift
cat >"$joined" <<END
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wsubobject-linkage"
#endif
END
for source; do
  echo "#line 1 \\"$source\\""
  cat -- "$source" || exit
done >>"$joined"
"""

def _cc_joined_sources_impl(ctx):
    files = []
    by_folder = {}
    for file in ctx.files.srcs:
        if file.extension == "cc":
            by_folder.setdefault(file.dirname, []).append(file)
        else:
            files.append(file)
    for index, sources in enumerate(by_folder.values()):
        if len(sources) == 1:
            files += sources
            continue
        joined = ctx.actions.declare_file(ctx.label.name + (".%d.cc" % index if index else ".cc"))
        ctx.actions.run_shell(
            command = _JOIN,
            arguments = [file.path for file in [joined] + sources],
            inputs = sources,
            outputs = [joined],
            mnemonic = "CppJoin",
            use_default_shell_env = True,
        )
        files.append(joined)
    return [DefaultInfo(files = depset(files))]

cc_joined_sources = rule(
    implementation = _cc_joined_sources_impl,
    doc = "Stands for `srcs`, with one file for each folder's .cc files.",
    attrs = {
        "srcs": attr.label_list(allow_files = True),
    },
)
