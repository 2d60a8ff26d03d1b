# Lua's library, for examples/lua.

load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "library",
    srcs = glob(
        ["src/*.c"],
        exclude = [
            "src/lua.c",
            "src/luac.c",
        ],
    ),
    hdrs = glob(["src/*.h"]),
    copts = ["-w"],
    includes = [
        "src",
    ],
    linkstatic = True,
    local_defines = [
        "LUA_USE_LINUX",
    ],
)
