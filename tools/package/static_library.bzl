"""A static library that shows its host nothing but the C ABI."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")

def _static_library_impl(ctx):
    toolchain = find_cpp_toolchain(ctx)
    whole = []
    as_needed = []

    # buildifier: disable=native-cc-info
    for linker_input in ctx.attr.library[CcInfo].linking_context.linker_inputs.to_list():
        for library in linker_input.libraries:
            archive = library.pic_static_library or library.static_library
            (whole if library.alwayslink else as_needed).append(archive)

    args = ctx.actions.args()
    args.add(ctx.outputs.out)
    args.add_all(whole, before_each = "--whole")
    args.add_all(as_needed)
    ctx.actions.run(
        executable = ctx.file._script,
        arguments = [args],
        env = {
            "AR": toolchain.ar_executable,
            "CC": toolchain.compiler_executable,
            "CXX_RUNTIME": "libc++.a" if toolchain.libc == "musl" else "libstdc++.a",
            "NM": toolchain.nm_executable,
            "OBJCOPY": toolchain.objcopy_executable,
        },
        inputs = depset(whole + as_needed, transitive = [toolchain.all_files]),
        outputs = [ctx.outputs.out],
        mnemonic = "PartialLink",
        progress_message = "Linking %{output}",
        use_default_shell_env = True,
    )

static_library = rule(
    implementation = _static_library_impl,
    attrs = {
        "library": attr.label(
            mandatory = True,
            # buildifier: disable=native-cc-info
            providers = [CcInfo],
            doc = "An alwayslink cc_library that defines the `jfrw_*` functions.",
        ),
        "out": attr.output(mandatory = True),
        "_script": attr.label(default = ":static_library.sh", allow_single_file = True),
    },
    toolchains = use_cpp_toolchain(),
)
