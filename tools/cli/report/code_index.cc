#include "tools/cli/report/code_index.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "profile/code_kinds.h"

namespace jfrw::cli::report {

using profile::Profile;

CodeIndex::CodeIndex(const Profile& profile) : profile_(profile) {
  const bool is_jvm =
      std::ranges::any_of(profile.methods, [&](const Profile::Method& method) {
        return profile.names[method.class_name].starts_with("java.");
      });
  profile::CodeKinds kinds(profile);
  absl::flat_hash_map<std::pair<uint32_t, int32_t>, Code> known;
  by_frame_.reserve(profile.frames.size());
  for (uint32_t index = 0; index < profile.frames.size(); ++index) {
    const Profile::Frame& frame = profile.frames[index];
    const int32_t line = std::max(frame.line, 0);
    const auto [entry, is_new] =
        known.try_emplace({frame.method, line}, pieces_.size());
    if (is_new) {
      pieces_.push_back(
          {frame.method, line,
           (!is_jvm || kinds.IsManaged(index)) &&
               kinds.Of(index) == profile::CodeKind::kApplication});
    }
    by_frame_.push_back(entry->second);
  }
}

CodeIndex::Code CodeIndex::Find(const Profile::Stack& stack,
                                uint32_t method) const {
  return OfFrame(*std::ranges::find(stack.frames, method, [&](uint32_t frame) {
    return profile_.frames[frame].method;
  }));
}

bool CodeIndex::IsBefore(Code a, Code b) const {
  if (a == kNoCode || b == kNoCode) return a < b;
  const Profile::Method& first = profile_.methods[MethodOf(a)];
  const Profile::Method& second = profile_.methods[MethodOf(b)];
  if (first.class_name != second.class_name)
    return profile_.names[first.class_name] < profile_.names[second.class_name];
  if (first.name != second.name)
    return profile_.names[first.name] < profile_.names[second.name];
  return LineOf(a) < LineOf(b);
}

std::string CodeIndex::Name(Code code) const {
  std::string name = profile_.FullName(profile_.methods[MethodOf(code)]);
  if (LineOf(code) > 0) absl::StrAppend(&name, ":", LineOf(code));
  return name;
}

std::string CodeIndex::SimpleName(Code code) const {
  const std::string& type =
      profile_.names[profile_.methods[MethodOf(code)].class_name];
  return Name(code).substr(type.rfind('.') + 1);
}

Row CodeIndex::RowOf(Code code) const {
  if (code == kNoCode) return {.label = "[no stack]"};
  Row row{.label = Name(code),
          .names = {
              {"method", profile_.FullName(profile_.methods[MethodOf(code)])}}};
  if (LineOf(code) > 0) row.numbers.emplace_back("line", LineOf(code));
  return row;
}

Rows CodeIndex::HeaviestOf(const Profile::Weights& by_code, const Scale& scale,
                           size_t limit) const {
  return Heaviest(
      by_code, scale, limit, [&](Code a, Code b) { return IsBefore(a, b); },
      [&](Code code) { return RowOf(code); });
}

}  // namespace jfrw::cli::report
