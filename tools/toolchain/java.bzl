"""JDKs and jars, for the agent's headers and for tests."""

load(":install.bzl", "install")

def _jdk_home(ctx):
    prefix = install(ctx, "jdk%d" % ctx.attr.version)
    return prefix if ctx.attr.version == 8 else prefix + "/lib/jvm"

def _jdk_repository_impl(ctx):
    ctx.file("home", _jdk_home(ctx), executable = False)
    ctx.file("BUILD.bazel", "exports_files([\"home\"])\n")

jdk_repository = repository_rule(
    implementation = _jdk_repository_impl,
    attrs = {"version": attr.int(mandatory = True)},
    doc = """Defines `:home`, a file that holds the JDK's absolute path.

It stands for the whole JDK, whose files would bloat every sandbox. The path
has a hash of the pin, so the file changes whenever the JDK does.""",
)

def _jdk_headers_repository_impl(ctx):
    ctx.symlink(_jdk_home(ctx) + "/include", "include")
    ctx.file("BUILD.bazel", """\
load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "jni",
    hdrs = glob(["include/**/*.h"]),
    includes = ["include", "include/linux"],
    visibility = ["//visibility:public"],
)
""")

jdk_headers_repository = repository_rule(
    implementation = _jdk_headers_repository_impl,
    attrs = {"version": attr.int(mandatory = True)},
    doc = "Defines `:jni`, with jni.h and jvmti.h.",
)

def _jars_repository_impl(ctx):
    for file in ctx.path(install(ctx, ctx.attr.pin)).readdir():
        if file.basename.endswith(".jar"):
            ctx.symlink(file, file.basename)
    ctx.file("BUILD.bazel", """\
package(default_visibility = ["//visibility:public"])

JARS = glob(["*.jar"])

filegroup(name = "jars", srcs = JARS)

[filegroup(name = jar.removesuffix(".jar"), srcs = [jar]) for jar in JARS]
""")

jars_repository = repository_rule(
    implementation = _jars_repository_impl,
    attrs = {"pin": attr.string(default = "jars")},
    doc = "Defines `:ARTIFACT_ID` for each jar of the pin, and `:jars` for all.",
)
