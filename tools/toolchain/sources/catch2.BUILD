# Catch2, from its one-file form, which compiles in a tenth of the time.

load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//visibility:public"])

genrule(
    name = "config",
    srcs = ["src/catch2/catch_user_config.hpp.in"],
    outs = ["config/catch2/catch_user_config.hpp"],
    cmd = "sed '/^#cmakedefine/d; s/@.*REPORTER@/console/; s/@.*WIDTH@/80/' $< >$@",
)

COPTS = [
    "-O0",
    "-w",
]

cc_library(
    name = "library",
    srcs = [
        "extras/catch_amalgamated.cpp",
        "extras/catch_amalgamated.hpp",
    ],
    hdrs = glob(["src/**/*.hpp"]) + [":config"],
    copts = COPTS,
    includes = [
        "config",
        "src",
    ],
    linkstatic = True,
    local_defines = ["CATCH_AMALGAMATED_CUSTOM_MAIN"],
)

cc_library(
    name = "main",
    srcs = ["src/catch2/internal/catch_main.cpp"],
    copts = COPTS,
    linkstatic = True,
    deps = [":library"],
)
