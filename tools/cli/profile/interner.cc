#include "tools/cli/profile/interner.h"

#include <algorithm>

#include "absl/hash/hash.h"

namespace jfrw::cli {
namespace {

using format::ReadValue;
using Kind = Profile::FrameKind;

Kind KindOf(const std::string& type, const ReadValue& method) {
  if (type == "JIT compiled" || type == "C1 compiled") return Kind::kCompiled;
  if (type == "Inlined") return Kind::kInlined;
  if (type == "C++") return Kind::kNativeCode;
  if (type == "Kernel") return Kind::kKernel;
  if (type != "Native") return Kind::kInterpreted;
  // async-profiler's C functions are "Native" too, with this descriptor.
  return method["descriptor"].Text() == "()L;" ? Kind::kNativeCode
                                               : Kind::kNativeMethod;
}

Profile::Frame Describe(const ReadValue& method, const ReadValue& type) {
  Profile::Frame frame{method["name"].Text(), KindOf(type.Text(), method)};
  if (frame.name.empty()) frame.name = "[unknown]";
  if (frame.kind == Kind::kNativeCode || frame.kind == Kind::kKernel)
    return frame;
  const std::string holder = ClassName(method["type"]);
  if (!holder.empty()) frame.name = holder + "." + frame.name;
  return frame;
}

}  // namespace

std::string ClassName(const ReadValue& type) {
  std::string name = type["name"].Text();
  std::ranges::replace(name, '/', '.');
  return name;
}

void Interner::StartChunk(const format::Chunk& chunk) {
  const format::ReadType* frame = chunk.FindType("jdk.types.StackFrame");
  method_field_ = frame == nullptr ? -1 : frame->IndexOf("method");
  type_field_ = frame == nullptr ? -1 : frame->IndexOf("type");
  frame_ids_.clear();
  stack_ids_.clear();
  thread_ids_.clear();
}

uint32_t Interner::Frame(const ReadValue& frame,
                         std::span<const uint64_t> row) {
  const auto id = [&](size_t field) {
    return field < row.size() ? row[field] : 0;
  };
  const auto [known, is_new] =
      frame_ids_.try_emplace({id(method_field_), id(type_field_)});
  if (!is_new) return known->second;
  Profile::Frame described =
      Describe(frame.At(method_field_), frame.At(type_field_));
  const auto [entry, added] = frames_.try_emplace(
      {described.name, described.kind}, profile_.frames.size());
  if (added) profile_.frames.push_back(std::move(described));
  return known->second = entry->second;
}

uint32_t Interner::Stack(const ReadValue& trace) {
  const auto [known, is_new] = stack_ids_.try_emplace(trace.id());
  if (!is_new) return known->second;
  scratch_.truncated = trace["truncated"].Int() != 0;
  scratch_.frames.clear();
  trace["frames"].ForEachRow(
      [&](const ReadValue& frame, std::span<const uint64_t> row) {
        scratch_.frames.push_back(Frame(frame, row));
      });
  return known->second = AddScratchStack();
}

// Keyed by hash, so that the frames are stored once. A stack whose hash is
// taken by another uses the next.
uint32_t Interner::AddScratchStack() {
  for (uint64_t hash = absl::HashOf(scratch_.frames, scratch_.truncated);;
       ++hash) {
    const auto [entry, added] =
        stacks_.try_emplace(hash, profile_.stacks.size());
    if (added) profile_.stacks.push_back(scratch_);
    const Profile::Stack& stack = profile_.stacks[entry->second];
    if (stack.truncated == scratch_.truncated &&
        stack.frames == scratch_.frames) {
      return entry->second;
    }
  }
}

uint32_t Interner::Thread(const ReadValue& thread) {
  const auto [known, is_new] = thread_ids_.try_emplace(thread.id());
  if (!is_new) return known->second;
  std::string name = thread["javaName"].Text();
  if (name.empty()) name = thread["osName"].Text();
  if (name.empty())
    name = thread["virtual"].Int() != 0 ? "[virtual]" : "[unknown]";
  const int64_t os_id = thread["osThreadId"].Int();
  const auto [entry, added] =
      threads_.try_emplace({name, os_id}, profile_.threads.size());
  if (added) profile_.threads.push_back({name, os_id});
  return known->second = entry->second;
}

}  // namespace jfrw::cli
