workspace(name = "jfrw")

# Each repository installs its part of tools/toolchain/pins.txt when a target
# first needs it. A workspace that embeds jfrw brings its own instead.

load("//tools/package:notices.bzl", "notices_repository")
load("//tools/toolchain:compiler.bzl", "compiler_repository")
load("//tools/toolchain:go.bzl", "go_program_repository")
load("//tools/toolchain:java.bzl", "jars_repository", "jdk_headers_repository", "jdk_repository")
load("//tools/toolchain:libraries.bzl", "abseil_repository", "archive_repository", "catch2_repository", "foreign_upb_repository", "headers_repository", "source_repository", "upb_repository")
load("//tools/toolchain:prefix.bzl", "prefix_repository")

[
    compiler_repository(
        name = "gcc_" + cpu,
        cpu = cpu,
    )
    for cpu in ("aarch64", "x86_64")
]

[
    compiler_repository(
        name = "musl_" + cpu,
        cpu = cpu,
        musl = True,
    )
    for cpu in ("aarch64", "x86_64")
]

register_toolchains(
    "//tools/toolchain:gcc_aarch64",
    "//tools/toolchain:gcc_x86_64",
    "//tools/toolchain:musl_aarch64",
    "//tools/toolchain:musl_x86_64",
)

# For the platforms that have no prebuilt archive of these.
[
    source_repository(name = name + "_source")
    for name in ("abseil", "catch2", "expat", "lua", "lz4", "xz", "zlib", "zstd")
]

abseil_repository(name = "com_google_absl")

archive_repository(
    name = "zstd",
    archive = "lib/libzstd.a",
    headers = [
        "include/zdict.h",
        "include/zstd.h",
        "include/zstd_errors.h",
    ],
    pin = "cc",
)

jdk_headers_repository(
    name = "jdk_headers",
    version = 25,
)

# With --define=jfrw_xz=true, for the symbols in .gnu_debugdata.
archive_repository(
    name = "xz",
    archive = "lib/liblzma.a",
    headers = [
        "include/lzma",
        "include/lzma.h",
    ],
    pin = "xz",
)

# With --define=jfrw_expat=true, for .jfc files.
archive_repository(
    name = "expat",
    archive = "lib/libexpat.a",
    headers = [
        "include/expat.h",
        "include/expat_config.h",
        "include/expat_external.h",
    ],
    pin = "expat",
)

# For examples/lua.
archive_repository(
    name = "lua",
    archive = "lib/liblua.so.5.4",
    headers = [
        "include/lauxlib.h",
        "include/lua.h",
        "include/luaconf.h",
        "include/lualib.h",
    ],
    pin = "lua",
)

# Only the command needs these.

archive_repository(
    name = "zlib",
    archive = "lib/libz.a",
    headers = [
        "include/zconf.h",
        "include/zlib.h",
    ],
    pin = "archives",
)

archive_repository(
    name = "lz4",
    archive = "lib/liblz4.a",
    headers = ["include/lz4frame.h"],
    pin = "archives",
)

upb_repository(name = "upb")

foreign_upb_repository(name = "upb_aarch64")

foreign_upb_repository(name = "upb_x86_64")

headers_repository(
    name = "curl",
    headers = ["include/curl"],
    pin = "curl",
)

# The licences that the installed tree carries.
notices_repository(name = "notices")

# What the jars in java/ are compiled against.
jars_repository(
    name = "java_apis",
    pin = "apis",
)

# The rest is for tests and the demo.

catch2_repository(name = "catch2")

compiler_repository(
    name = "clang",
    clang = "fuzz",
)

go_program_repository(
    name = "grafana",
    module = "//tests/readers:grafana/go.mod",
)

go_program_repository(
    name = "exports",
    module = "//tests/readers:exports/go.mod",
)

jars_repository(name = "jars")

jars_repository(
    name = "java_hosts",
    pin = "hosts",
)

jars_repository(
    name = "graal",
    pin = "graal",
)

go_program_repository(
    name = "go_workload",
    module = "//tests/samplers/native:go/go.mod",
)

prefix_repository(
    name = "native_programs",
    pin = "programs",
)

go_program_repository(
    name = "push_endpoint",
    module = "//tests/tools/cli/push:endpoint/go.mod",
)

prefix_repository(
    name = "curl_tools",
    pin = "curl",
)

prefix_repository(
    name = "qemu_user",
    pin = "qemu_user",
)

prefix_repository(
    name = "zsh",
    pin = "zsh",
)

prefix_repository(
    name = "cc_tools",
    pin = "cc",
)

prefix_repository(
    name = "vendor_tools",
    pin = "vendor",
)

[
    jdk_repository(
        name = "jdk%d" % version,
        version = version,
    )
    for version in (8, 11, 17, 20, 21, 22, 23, 24, 25)
]
