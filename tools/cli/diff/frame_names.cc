#include "tools/cli/diff/frame_names.h"

#include <algorithm>
#include <cstddef>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "profile/name_pattern.h"

namespace jfrw::cli::diff {
namespace {

constexpr std::string_view kDigits = "0123456789";

constexpr std::string_view kBeforeNumber[] = {
    "$Proxy",          "jdk.proxy", "ConstructorAccessor",
    "$$SpringCGLIB$$", "$lambda$",  "$lambda-"};
constexpr std::string_view kBeforeHash[] = {"CGLIB$$",          "ByGuice$$",
                                            "$HibernateProxy$", "$ByteBuddy$",
                                            "$MockitoMock$",    "$auxiliary$"};
// GCC's and LLVM's copies and parts of a function.
constexpr std::string_view kCloneSuffixes[] = {
    " [clone ", ".isra.", ".constprop.", ".part.", ".llvm.", ".lto_priv."};

constexpr std::string_view kForwarders =
    "*$$Lambda.*,java.lang.invoke.LambdaForm$*,java.lang.invoke.*$Holder.*,"
    "jdk.internal.reflect.*MethodAccessor*,sun.reflect.*MethodAccessor*,"
    "jdk.internal.reflect.DirectMethodHandleAccessor.*";

void EraseAfter(std::string& name, std::string_view marker,
                bool (*is_erased)(unsigned char)) {
  const size_t found = name.find(marker);
  if (found == std::string::npos) return;
  const auto first =
      name.begin() + static_cast<ptrdiff_t>(found + marker.size());
  name.erase(first, std::find_if_not(first, name.end(), is_erased));
}

}  // namespace

std::string ComparableName(std::string name) {
  if (name.starts_with("0x")) return "[unknown]";
  for (const std::string_view marker : kBeforeNumber)
    EraseAfter(name, marker, absl::ascii_isdigit);
  for (const std::string_view marker : kBeforeHash)
    EraseAfter(name, marker, absl::ascii_isalnum);
  for (const std::string_view suffix : kCloneSuffixes) {
    const size_t found = name.find(suffix);
    const size_t next = found + suffix.size();
    if (found != std::string::npos && next < name.size() &&
        (name[next] == '.' || absl::ascii_isdigit(name[next]))) {
      name.resize(found);
    }
  }
  // One more lambda in a class renumbers the others.
  if (absl::StrContains(name, ".lambda$") ||
      absl::StrContains(name, ".$anonfun$")) {
    const size_t last = name.find_last_not_of(kDigits);
    if (name[last] == '$') name.resize(last);
  }
  return name;
}

bool IsForwarder(std::string_view name) {
  constexpr size_t kMaxCompared = 512;
  return profile::MatchesAnyGlob(kForwarders, name.substr(0, kMaxCompared));
}

}  // namespace jfrw::cli::diff
