"""Precompiled headers, which save GCC over a second on each file."""

load("@bazel_tools//tools/build_defs/cc:action_names.bzl", "CPP_COMPILE_ACTION_NAME")
load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")

# buildifier: disable=native-cc-info
# buildifier: disable=native-cc-common
def _precompiled_header_impl(ctx):
    toolchain = find_cpp_toolchain(ctx)
    features = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain)
    needed = cc_common.merge_compilation_contexts(
        compilation_contexts = [dep[CcInfo].compilation_context for dep in ctx.attr.deps],
    )

    # GCC looks for NAME.gch beside NAME.
    header = ctx.actions.declare_file(ctx.label.name + ".h")
    ctx.actions.write(header, "".join(["#include <%s>\n" % each for each in ctx.attr.headers]))
    compiled = ctx.actions.declare_file(header.basename + ".gch")
    flags = cc_common.get_memory_inefficient_command_line(
        feature_configuration = features,
        action_name = CPP_COMPILE_ACTION_NAME,
        variables = cc_common.create_compile_variables(
            cc_toolchain = toolchain,
            feature_configuration = features,
            source_file = header.path,
            output_file = compiled.path,
            system_include_directories = needed.system_includes,
            user_compile_flags = ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts +
                                 ctx.attr.copts + ["-xc++-header"],
            use_pic = True,
        ),
    )
    ctx.actions.run(
        executable = toolchain.compiler_executable,
        arguments = flags,
        inputs = depset([header], transitive = [needed.headers]),
        outputs = [compiled],
        mnemonic = "CppPrecompile",
        progress_message = "Precompiling %{output}",
        use_default_shell_env = True,
    )
    own = cc_common.create_compilation_context(headers = depset([header, compiled]))
    return [CcInfo(compilation_context = cc_common.merge_compilation_contexts(
        compilation_contexts = [own, needed],
    ))]

precompiled_header = rule(
    implementation = _precompiled_header_impl,
    doc = "Makes NAME.h, for dependents that pass it to -include and have the same `copts`.",
    attrs = {
        "copts": attr.string_list(),
        # buildifier: disable=native-cc-info
        "deps": attr.label_list(providers = [CcInfo]),
        "headers": attr.string_list(),
    },
    fragments = ["cpp"],
    toolchains = use_cpp_toolchain(),
)
