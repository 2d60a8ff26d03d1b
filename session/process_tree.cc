#include "session/process_tree.h"

#include <cstdint>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace jfrw::session {
namespace {

constexpr char kPrefix[] = "tree=";

}  // namespace

std::optional<ProcessTree> ProcessTree::FromItem(std::string_view item) {
  if (!absl::ConsumePrefix(&item, kPrefix)) return std::nullopt;
  const std::pair<std::string_view, std::string_view> parts =
      absl::StrSplit(item, ':');
  ProcessTree tree;
  int64_t nanos = 0;
  if (!absl::SimpleAtoi(parts.first, &nanos) ||
      !absl::WebSafeBase64Unescape(parts.second, &tree.folder) ||
      !tree.folder.starts_with('/')) {
    return std::nullopt;
  }
  tree.deadline = decltype(deadline)(std::chrono::nanoseconds(nanos));
  return tree;
}

std::string ProcessTree::ToItem() const {
  return absl::StrCat(kPrefix, deadline.time_since_epoch().count(), ":",
                      absl::WebSafeBase64Escape(folder));
}

}  // namespace jfrw::session
