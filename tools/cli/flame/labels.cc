#include "tools/cli/flame/labels.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "tools/cli/terminal.h"

namespace jfrw::cli {
namespace {

using profile::Profile;

constexpr uint64_t kMaxLabelBytes = uint64_t{256} << 20;

uint64_t LabelBytes(const Profile& profile) {
  uint64_t bytes = 0;
  const auto add = [&](const Profile::Method& method) {
    bytes += profile.names[method.class_name].size() +
             profile.names[method.name].size();
  };
  std::ranges::for_each(profile.methods, add);
  for (const Profile::Frame& frame : profile.frames) {
    if (frame.line > 0) add(profile.methods[frame.method]);
  }
  for (const Profile::Thread& thread : profile.threads)
    bytes += profile.names[thread.name].size();
  return bytes;
}

}  // namespace

std::string ThreadLabel(const Profile& profile, uint32_t thread) {
  const auto [name, os_id] = profile.threads[thread];
  const std::string& text = profile.names[name];
  if (os_id > 0) return absl::StrCat("[", text, " tid=", os_id, "]");
  return text.starts_with('[') ? text : absl::StrCat("[", text, "]");
}

absl::Status PastLimit(std::string_view source, std::string_view what) {
  return absl::OutOfRangeError(absl::StrCat(internal::Quote(source),
                                            " is past a limit: ", what,
                                            "; jfrw report reads it"));
}

absl::StatusOr<Labels> Labels::Of(const Profile& profile, bool for_collapsed,
                                  std::string_view source) {
  if (LabelBytes(profile) > kMaxLabelBytes) {
    return PastLimit(source, absl::StrCat("its methods' names add up to over ",
                                          kMaxLabelBytes >> 20, " MiB"));
  }
  Labels labels;
  labels.frames_.resize(profile.frames.size());
  labels.methods_.resize(profile.methods.size());
  labels.threads_.resize(profile.threads.size());

  std::vector<std::pair<std::string, uint32_t*>> sorted;
  const auto add = [&](std::string text, uint32_t& rank) {
    if (for_collapsed) {
      text = absl::StrReplaceAll(
          Printable(text),
          {{";", "\\x3b"}, {"\u2028", "\\u2028"}, {"\u2029", "\\u2029"}});
    }
    sorted.emplace_back(std::move(text), &rank);
  };
  for (size_t i = 0; i < profile.methods.size(); ++i)
    add(profile.FullName(profile.methods[i]), labels.methods_[i]);
  for (size_t i = 0; i < profile.frames.size(); ++i) {
    if (const int32_t line = profile.frames[i].line; line > 0) {
      add(absl::StrCat(profile.FullName(profile.MethodOf(i)), ":", line),
          labels.frames_[i]);
    }
  }
  for (size_t i = 0; i < profile.threads.size(); ++i)
    add(ThreadLabel(profile, i), labels.threads_[i]);
  add("[truncated]", labels.truncated_);
  add("[no stack]", labels.no_stack_);

  std::ranges::sort(sorted);
  for (auto& [text, rank] : sorted) {
    if (labels.texts_.empty() || labels.texts_.back() != text)
      labels.texts_.push_back(std::move(text));
    *rank = labels.texts_.size() - 1;
  }
  for (size_t i = 0; i < profile.frames.size(); ++i) {
    const Profile::Frame& frame = profile.frames[i];
    if (frame.line <= 0) labels.frames_[i] = labels.methods_[frame.method];
  }
  return labels;
}

}  // namespace jfrw::cli
