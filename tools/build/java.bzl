"""Compiles Java with the pinned javac; Bazel's Java rules download tools."""

_COMPILE = """
set -eu
bin=$(cat "$1")/bin jar=$2 manifest=$3
shift 3
classes=$(mktemp -d)
trap 'rm -rf "$classes"' EXIT
while [ "$1" != -- ]; do
  install -D -m 644 "$1" "$classes/$2"
  shift 2
done
shift
quick="-J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC -J-XX:-UsePerfData"
"$bin/javac" $quick -d "$classes" "$@"
"$bin/jar" $quick --create --file "$jar" --manifest "$manifest" \\
  --date 2000-01-01T00:00:00Z -C "$classes" .
"""

def _java_jar_impl(ctx):
    jar = ctx.actions.declare_file(ctx.label.name + ".jar")
    manifest = ctx.actions.declare_file(ctx.label.name + ".MF")
    ctx.actions.write(manifest, "".join([line + "\n" for line in ctx.attr.manifest]))
    class_path = ctx.files.deps + ctx.files.compile_deps
    args = ctx.actions.args()
    args.add_all([ctx.file._jdk_home, jar, manifest])
    for resource, path in ctx.attr.resources.items():
        args.add_all(resource.files.to_list() + [path])
    args.add("--")
    args.add_all(["-g", "-encoding", "UTF-8", "--release", str(ctx.attr.release)])

    # Less the warnings that release 8 is old, and about other people's jars.
    args.add_all(["-Xlint:all,-options,-path,-classfile", "-Werror"])
    args.add_all(ctx.attr.javacopts)
    args.add_joined("--class-path", class_path, join_with = ":")
    args.add_all(ctx.files.srcs)
    ctx.actions.run_shell(
        command = _COMPILE,
        arguments = [args],
        inputs = [ctx.file._jdk_home, manifest] + ctx.files.srcs + ctx.files.resources + class_path,
        outputs = [jar],
        mnemonic = "Javac",
        progress_message = "Compiling %{output}",
        use_default_shell_env = True,
    )
    runfiles = ctx.runfiles([jar] + ctx.files.deps)
    return DefaultInfo(
        files = depset([jar]),
        runfiles = runfiles.merge_all([d[DefaultInfo].default_runfiles for d in ctx.attr.deps]),
    )

java_jar = rule(
    implementation = _java_jar_impl,
    doc = "Builds NAME.jar from `srcs` and `resources` alone, with warnings as errors.",
    attrs = {
        "srcs": attr.label_list(allow_files = [".java"], allow_empty = False),
        "deps": attr.label_list(
            allow_files = [".jar"],
            doc = "The class path: other java_jar targets, or @jars//:ARTIFACT_ID.",
        ),
        "compile_deps": attr.label_list(
            allow_files = [".jar"],
            doc = "More of the class path, which is left out of the runfiles.",
        ),
        "javacopts": attr.string_list(),
        "manifest": attr.string_list(doc = "Lines for META-INF/MANIFEST.MF."),
        "resources": attr.label_keyed_string_dict(
            allow_files = True,
            doc = "Single files, each with its path in the jar.",
        ),
        "release": attr.int(
            default = 8,
            doc = "The oldest Java that runs the jar.",
        ),
        "_jdk_home": attr.label(default = "@jdk25//:home", allow_single_file = True),
    },
)
