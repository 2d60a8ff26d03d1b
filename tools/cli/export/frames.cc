#include "tools/cli/export/frames.h"

#include <algorithm>
#include <cstdint>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "jfr_format/script_names.h"

namespace jfrw::cli {
namespace {

using profile::Profile;
using Kind = Profile::FrameKind;

constexpr std::pair<std::string_view, std::string_view> kScriptTypes[] = {
    {".lua", "lua"},  {".py", "cpython"}, {".rb", "ruby"}, {".js", "v8js"},
    {".mjs", "v8js"}, {".cjs", "v8js"},   {".ts", "v8js"},
};

// Empty unless `type` ends as a script of a known language does.
std::string_view ScriptTypeOf(std::string_view type) {
  for (const auto& [extension, name] : kScriptTypes) {
    if (type.ends_with(extension)) return name;
  }
  return "";
}

// Another runtime may give any name, such as "Admin::User".
bool IsJavaClass(std::string_view type) {
  return !type.empty() &&
         type.find_first_of(" :<[/") == std::string_view::npos &&
         ScriptTypeOf(type).empty();
}

uint32_t AddMethod(Profile& profile, std::string_view name) {
  profile.methods.push_back(
      {.name = static_cast<Profile::Name>(profile.names.size())});
  profile.names.emplace_back(name);
  return profile.methods.size() - 1;
}

}  // namespace

void PrepareStacks(Profile& profile, bool class_is_frame) {
  absl::flat_hash_map<std::tuple<uint32_t, Kind, int32_t, Profile::Name>,
                      uint32_t>
      indexes;
  const auto index_of = [&](Profile::Frame frame) {
    if (frame.kind != Kind::kNativeCode && frame.kind != Kind::kKernel)
      frame.kind = Kind::kInterpreted;
    const auto [entry, is_new] = indexes.try_emplace(
        {frame.method, frame.kind, frame.line, frame.library},
        profile.frames.size());
    if (is_new) profile.frames.push_back(frame);
    return entry->second;
  };
  std::vector<uint32_t> moved;
  moved.reserve(profile.frames.size());
  for (const Profile::Frame& frame : std::exchange(profile.frames, {}))
    moved.push_back(index_of(frame));
  const uint32_t truncated = index_of({AddMethod(profile, "[truncated]")});
  const uint32_t no_stack = index_of({AddMethod(profile, "[no stack]")});
  for (Profile::Stack& stack : profile.stacks) {
    std::vector<uint32_t>& frames = stack.frames;
    for (uint32_t& frame : frames) frame = moved[frame];
    const bool lacks_root = stack.truncated || frames.empty();
    const bool adds_class = class_is_frame && stack.leaf_class;
    frames.reserve(frames.size() + (lacks_root ? 1 : 0) + (adds_class ? 1 : 0));
    if (lacks_root) frames.push_back(stack.truncated ? truncated : no_stack);
    if (adds_class) {
      frames.insert(frames.begin(), index_of({*stack.leaf_class}));
      stack.leaf_class.reset();
    }
  }
}

std::string SourceFileOf(const Profile& profile,
                         const Profile::Method& method) {
  const std::string& type = profile.names[method.class_name];
  if (!IsJavaClass(type)) return format::IsScriptPath(type) ? type : "";
  // A nested class is in the file of the outermost.
  std::string path = type.substr(0, type.find('$', type.rfind('.') + 2));
  std::ranges::replace(path, '.', '/');
  return path + ".java";
}

std::string_view FrameTypeOf(const Profile& profile,
                             const Profile::Frame& frame) {
  if (frame.kind == Kind::kKernel) return "kernel";
  if (frame.kind == Kind::kNativeCode) return "native";
  const std::string& type =
      profile.names[profile.methods[frame.method].class_name];
  return IsJavaClass(type) ? "jvm" : ScriptTypeOf(type);
}

}  // namespace jfrw::cli
