"""Compiles Java with the pinned javac; Bazel's Java rules download tools."""

_COMPILE = """
set -eu
bin=$(cat "$1")/bin jar=$2
shift 2
classes=$(mktemp -d)
trap 'rm -rf "$classes"' EXIT
quick="-J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC -J-XX:-UsePerfData"
"$bin/javac" $quick -d "$classes" "$@"
"$bin/jar" $quick --create --file "$jar" --date 2000-01-01T00:00:00Z -C "$classes" .
"""

def _java_jar_impl(ctx):
    jar = ctx.actions.declare_file(ctx.label.name + ".jar")
    args = ctx.actions.args()
    args.add_all([ctx.file._jdk_home, jar])
    args.add_all(["-g", "-encoding", "UTF-8", "--release", str(ctx.attr.release)])

    # Less the warnings that release 8 is old, and about other people's jars.
    args.add_all(["-Xlint:all,-options,-path,-classfile", "-Werror"])
    args.add_joined("--class-path", ctx.files.deps, join_with = ":")
    args.add_all(ctx.files.srcs)
    ctx.actions.run_shell(
        command = _COMPILE,
        arguments = [args],
        inputs = [ctx.file._jdk_home] + ctx.files.srcs + ctx.files.deps,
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
    doc = "Builds NAME.jar from `srcs` alone, with warnings as errors.",
    attrs = {
        "srcs": attr.label_list(allow_files = [".java"], allow_empty = False),
        "deps": attr.label_list(
            allow_files = [".jar"],
            doc = "The class path: other java_jar targets, or @jars//:ARTIFACT_ID.",
        ),
        "release": attr.int(
            default = 8,
            doc = "The oldest Java that runs the jar.",
        ),
        "_jdk_home": attr.label(default = "@jdk25//:home", allow_single_file = True),
    },
)
