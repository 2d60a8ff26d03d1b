# The part of Abseil that we link. An undefined symbol means that a file is missing.

load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//visibility:public"])

SOURCES = {
    "base/internal": "cycleclock low_level_alloc raw_logging spinlock spinlock_wait strerror sysinfo thread_identity throw_delegate unscaledcycleclock",
    "container/internal": "raw_hash_set",
    "debugging": "stacktrace symbolize",
    "debugging/internal": "address_is_readable demangle elf_mem_image vdso_support",
    "hash/internal": "city hash low_level_hash",
    "numeric": "int128",
    "profiling/internal": "exponential_biased",
    "status": "status status_payload_printer statusor",
    "strings": "ascii charconv cord escaping match numbers str_cat str_replace str_split",
    "strings/internal": "charconv_bigint charconv_parse cord_internal cord_rep_btree cord_rep_btree_navigator cord_rep_btree_reader cord_rep_consume cord_rep_crc cord_rep_ring cordz_functions cordz_handle cordz_info escaping memutil utf8",
    "strings/internal/str_format": "arg bind extension float_conversion output parser",
    "synchronization": "mutex",
    "synchronization/internal": "create_thread_identity graphcycles per_thread_sem waiter",
    "time": "clock duration format time",
    "time/internal/cctz/src": "time_zone_fixed time_zone_format time_zone_if time_zone_impl time_zone_info time_zone_libc time_zone_lookup time_zone_posix zone_info_source",
}

cc_library(
    name = "library",
    srcs = [
        "absl/%s/%s.cc" % (folder, name)
        for folder, names in SOURCES.items()
        for name in names.split(" ")
    ],
    hdrs = glob([
        "absl/**/*.h",
        "absl/**/*.inc",
    ]),
    copts = ["-w"],
    includes = ["."],
    linkstatic = True,
)
