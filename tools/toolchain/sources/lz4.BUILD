# LZ4's frame format.

load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "library",
    srcs = [
        "lib/lz4.c",
        "lib/lz4frame.c",
        "lib/lz4hc.c",
        "lib/xxhash.c",
    ],
    hdrs = glob(["lib/*.h"]),
    copts = ["-w"],
    includes = [
        "lib",
    ],
    linkstatic = True,
    local_defines = [
        "XXH_NAMESPACE=LZ4_",
    ],
    textual_hdrs = ["lib/lz4.c"],
)
