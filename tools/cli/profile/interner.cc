#include "tools/cli/profile/interner.h"

#include <algorithm>

#include "absl/hash/hash.h"

namespace jfrw::cli {
namespace {

using format::ReadValue;
using Kind = Profile::FrameKind;

Kind KindOf(const std::string& type) {
  if (type == "JIT compiled" || type == "C1 compiled") return Kind::kCompiled;
  if (type == "Inlined") return Kind::kInlined;
  if (type == "C++") return Kind::kNativeCode;
  if (type == "Kernel") return Kind::kKernel;
  return type == "Native" ? Kind::kNativeMethod : Kind::kInterpreted;
}

// Keeps the room, which the next chunk is likely to need.
void Empty(auto& map) {
  const size_t size = map.size();
  map.clear();
  map.reserve(size);
}

}  // namespace

const std::string& Interner::ClassName(const ReadValue& type) {
  const auto [known, is_new] = class_ids_.try_emplace(type.id());
  if (is_new) {
    known->second = type["name"].Text();
    std::ranges::replace(known->second, '/', '.');
  }
  return known->second;
}

void Interner::StartChunk(const format::Chunk& chunk) {
  const format::ReadType* frame = chunk.FindType("jdk.types.StackFrame");
  method_field_ = frame == nullptr ? -1 : frame->IndexOf("method");
  type_field_ = frame == nullptr ? -1 : frame->IndexOf("type");
  Empty(frame_ids_);
  Empty(kind_ids_);
  Empty(class_ids_);
  Empty(stack_ids_);
  Empty(thread_ids_);
}

uint32_t Interner::Frame(const ReadValue& frame,
                         std::span<const uint64_t> row) {
  const auto id = [&](size_t field) {
    return field < row.size() ? row[field] : 0;
  };
  const auto [known, is_new] =
      frame_ids_.try_emplace({id(method_field_), id(type_field_)});
  if (is_new)
    known->second =
        NameFrame(frame.At(method_field_).Resolved(), frame.At(type_field_));
  return known->second;
}

uint32_t Interner::NameFrame(const ReadValue& method, const ReadValue& type) {
  const auto [known_kind, is_new_kind] = kind_ids_.try_emplace(type.id());
  if (is_new_kind) known_kind->second = KindOf(type.Text());
  Kind kind = known_kind->second;
  // async-profiler's C functions are "Native" too, with this descriptor.
  if (kind == Kind::kNativeMethod && method["descriptor"].Text() == "()L;")
    kind = Kind::kNativeCode;

  name_.clear();
  if (kind != Kind::kNativeCode && kind != Kind::kKernel) {
    name_ = ClassName(method["type"]);
    if (!name_.empty()) name_ += '.';
  }
  const std::string bare = method["name"].Text();
  name_ += bare.empty() ? std::string_view("[unknown]") : bare;

  const auto [entry, added] =
      frames_[kind].try_emplace(name_, profile_.frames.size());
  if (added) profile_.frames.push_back({name_, kind});
  return entry->second;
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
