# liblzma's decoder, and the encoder that tests make its input with.

load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//visibility:public"])

SOURCES = {
    "check": "check crc32_fast crc64_fast sha256",
    "common": "block_buffer_encoder block_decoder block_header_decoder block_header_encoder block_util common easy_buffer_encoder easy_preset filter_common filter_decoder filter_encoder filter_flags_decoder filter_flags_encoder index index_encoder index_hash stream_buffer_encoder stream_decoder stream_flags_common stream_flags_decoder stream_flags_encoder vli_decoder vli_encoder vli_size",
    "lz": "lz_decoder lz_encoder lz_encoder_mf",
    "lzma": "fastpos_table lzma2_decoder lzma2_encoder lzma_decoder lzma_encoder lzma_encoder_optimum_fast lzma_encoder_optimum_normal lzma_encoder_presets",
    "rangecoder": "price_table",
    "simple": "arm64 simple_coder simple_decoder x86",
}

FEATURES = "CHECK_CRC32 CHECK_CRC64 CHECK_SHA256 DECODERS DECODER_ARM64 DECODER_LZMA1 DECODER_LZMA2 DECODER_X86 ENCODERS ENCODER_LZMA1 ENCODER_LZMA2 INTTYPES_H MF_BT4 MF_HC3 MF_HC4 STDBOOL_H STDINT_H"

cc_library(
    name = "library",
    srcs = [
        "src/liblzma/%s/%s.c" % (folder, name)
        for folder, names in SOURCES.items()
        for name in names.split(" ")
    ] + glob(
        [
            "src/common/*.h",
            "src/liblzma/*/*.h",
        ],
        exclude = ["src/liblzma/api/*"],
    ),
    hdrs = glob(["src/liblzma/api/**/*.h"]),
    copts = [
        "-w",
        "-Iexternal/xz_source/src/common",
    ] + [
        "-Iexternal/xz_source/src/liblzma/" + folder
        for folder in SOURCES.keys() + ["delta"]
    ],
    includes = ["src/liblzma/api"],
    linkstatic = True,
    local_defines = ["HAVE_" + name for name in FEATURES.split(" ")],
)
