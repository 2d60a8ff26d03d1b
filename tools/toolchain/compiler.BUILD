# Template for compiler.bzl. The prefix holds a hash of the pins and is on every
# command line, so cached actions never outlive the compiler that ran them.

load("@bazel_tools//tools/cpp:unix_cc_toolchain_config.bzl", "cc_toolchain_config")
load("@rules_cc//cc:defs.bzl", "cc_toolchain")

PREFIX = "%{prefix}"

GCC = "%{gcc}"

# PREFIX is then the folder of musl/make_sysroot.
IS_MUSL = PREFIX != GCC

CLANG = "%{clang}"

CPU = "%{cpu}"

TRIPLE = CPU + "-conda-linux-gnu"

# Clang takes GCC's libraries and linker.
CLANG_FLAGS = [
    "--no-default-config",
    "--target=" + TRIPLE,
    "--gcc-toolchain=" + PREFIX,
    "--sysroot=%s/%s/sysroot" % (PREFIX, TRIPLE),
]

# Arm kernels have pages of 4, 16 or 64 KiB.
ARM_LINK_FLAGS = ["-Wl,-z,max-page-size=65536"]

# GCC's optimizer sees faults in libc++ that are not there.
MUSL_FLAGS = [
    "-Wno-alloc-size-larger-than",
    "-Wno-array-bounds",
    "-Wno-maybe-uninitialized",
    "-Wno-stringop-overflow",
    "-Wno-stringop-overread",
]

cc_toolchain_config(
    name = "config",
    abi_libc_version = "2.17",
    abi_version = "gcc",
    compile_flags = [
        "-fstack-protector",
        "-fno-omit-frame-pointer",
        "-ffunction-sections",
        "-fdata-sections",
    ],
    compiler = "gcc",
    coverage_compile_flags = ["--coverage"],
    coverage_link_flags = ["--coverage"],
    cpu = "k8" if CPU == "x86_64" else CPU,
    cxx_builtin_include_directories = [
        GCC + "/lib/gcc",
        PREFIX if IS_MUSL else PREFIX + "/" + TRIPLE,
    ] + ([CLANG + "/lib/clang"] if CLANG else []),
    cxx_flags = ["-std=c++20"],
    dbg_compile_flags = ["-g"],
    host_system_name = "local",
    # Conda's own specs would put the cache folder in every binary's rpath.
    link_flags = (CLANG_FLAGS if CLANG else ["-specs=builtin.specs"]) + [
        "-pthread",
        "-static-libgcc",
        "-Wl,--gc-sections",
        "-Wl,--build-id",
        "-Wl,-z,relro,-z,now",
    ] + (ARM_LINK_FLAGS if CPU == "aarch64" else []),
    # glibc 2.17 keeps dlopen and timer_create outside libc.
    link_libs = [
        "-l:libc++.a" if IS_MUSL else "-l:libstdc++.a",
        "-Wl,--push-state,--as-needed",
        "-lm",
        "-ldl",
        "-lrt",
        "-Wl,--pop-state",
    ],
    opt_compile_flags = [
        "-O2",
        "-g1",
        "-DNDEBUG",
    ],
    target_libc = "musl" if IS_MUSL else "glibc",
    target_system_name = "local",
    tool_paths = {
        tool: "%s/bin/%s-%s" % (PREFIX, TRIPLE, tool)
        for tool in "ar cpp dwp gcov ld nm objcopy objdump strip".split(" ")
    } | {
        "gcc": CLANG + "/bin/clang-22" if CLANG else "%s/bin/%s-gcc" % (PREFIX, TRIPLE),
        "llvm-cov": "/bin/false",  # Bazel insists on the key.
    },
    toolchain_identifier = "conda-gcc",
    unfiltered_compile_flags = CLANG_FLAGS if CLANG else ["-fno-canonical-system-headers"] + (MUSL_FLAGS if IS_MUSL else []),
)

exports_files(["prefix"])

filegroup(name = "no_files")

cc_toolchain(
    name = "gcc",
    all_files = ":no_files",
    compiler_files = ":no_files",
    dwp_files = ":no_files",
    linker_files = ":no_files",
    objcopy_files = ":no_files",
    strip_files = ":no_files",
    supports_param_files = True,
    toolchain_config = ":config",
    visibility = ["//visibility:public"],
)

toolchain(
    name = "toolchain",
    toolchain = ":gcc",
    toolchain_type = "@bazel_tools//tools/cpp:toolchain_type",
)
