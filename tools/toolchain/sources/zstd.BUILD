# Zstandard's current format, on one thread.

load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "library",
    srcs = glob([
        "lib/common/*.c",
        "lib/compress/*.c",
        "lib/decompress/*.c",
        "lib/*/*.h",
    ]),
    hdrs = glob(["lib/*.h"]),
    copts = ["-w"],
    includes = [
        "lib",
    ],
    linkstatic = True,
    local_defines = [
        "XXH_NAMESPACE=ZSTD_",
        "ZSTD_DISABLE_ASM",
        "ZSTD_TRACE=0",
    ],
)
