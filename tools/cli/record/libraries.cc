#include "tools/cli/record/libraries.h"

#include <cstdint>

#include "absl/strings/str_cat.h"

// embed.bzl defines these.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" const char jfrw_glibc_agent_begin[], jfrw_glibc_agent_end[],
    jfrw_glibc_malloc_begin[], jfrw_glibc_malloc_end[],
    jfrw_glibc_preload_begin[], jfrw_glibc_preload_end[],
    jfrw_musl_agent_begin[], jfrw_musl_agent_end[], jfrw_musl_malloc_begin[],
    jfrw_musl_malloc_end[], jfrw_musl_preload_begin[], jfrw_musl_preload_end[];
// NOLINTEND(readability-identifier-naming)

namespace jfrw::cli {
namespace {

// Volatile, or the compiler could assume that two symbols differ in address.
std::string_view BytesBetween(const char* begin, const char* end) {
  const volatile size_t size =
      reinterpret_cast<uintptr_t>(end) - reinterpret_cast<uintptr_t>(begin);
  return {begin, size};
}

// Empty if this build has none.
Libraries Carried(Libc libc) {
  if (libc == Libc::kMusl) {
    return {BytesBetween(jfrw_musl_agent_begin, jfrw_musl_agent_end),
            BytesBetween(jfrw_musl_malloc_begin, jfrw_musl_malloc_end),
            BytesBetween(jfrw_musl_preload_begin, jfrw_musl_preload_end)};
  }
  return {BytesBetween(jfrw_glibc_agent_begin, jfrw_glibc_agent_end),
          BytesBetween(jfrw_glibc_malloc_begin, jfrw_glibc_malloc_end),
          BytesBetween(jfrw_glibc_preload_begin, jfrw_glibc_preload_end)};
}

Libc DefaultLibc() {
  if (Carried(Libc::kMusl).agent.empty()) return Libc::kGlibc;
  if (Carried(Libc::kGlibc).agent.empty()) return Libc::kMusl;
  return PlatformOfProgram("/bin/sh").libc.value_or(Libc::kGlibc);
}

}  // namespace

absl::StatusOr<Libraries> LibrariesFor(const Platform& platform,
                                       std::string_view subject) {
  if (!platform.processor.empty() && platform.processor != OwnProcessor()) {
    return absl::FailedPreconditionError(absl::StrCat(
        subject, " is built for ", platform.processor, ", and this jfrw for ",
        OwnProcessor(), "; jfrw has a release for x86-64 and one for aarch64"));
  }
  const Libc libc = platform.libc ? *platform.libc : DefaultLibc();
  const Libraries libraries = Carried(libc);
  if (!libraries.agent.empty()) return libraries;
  const bool is_musl = libc == Libc::kMusl;
  return absl::FailedPreconditionError(absl::StrCat(
      subject, " uses ", is_musl ? "musl" : "glibc",
      ", and this jfrw has libraries only for ", is_musl ? "glibc" : "musl",
      "; the one in //:release has both"));
}

}  // namespace jfrw::cli
