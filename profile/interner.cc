#include "profile/interner.h"

#include <algorithm>

#include "absl/hash/hash.h"
#include "absl/strings/match.h"
#include "jfr_format/reader/stable_name.h"
#include "jfr_format/script_names.h"
#include "profile/class_names.h"
#include "profile/stack_hashes.h"

namespace jfrw::profile {
namespace {

using format::ReadValue;
using Kind = Profile::FrameKind;

Kind KindOf(std::string_view type) {
  if (type == "JIT compiled" || type == "C1 compiled") return Kind::kCompiled;
  if (type == "Inlined") return Kind::kInlined;
  if (type == "C++") return Kind::kNativeCode;
  if (type == "Kernel") return Kind::kKernel;
  return type == "Native" ? Kind::kNativeMethod : Kind::kInterpreted;
}

// The next chunk is likely to need as many entries.
void ClearKeepingCapacity(auto& map) {
  const size_t size = map.size();
  map.clear();
  map.reserve(size);
}

}  // namespace

Interner::Interner(Profile& profile, bool lines)
    : profile_(profile), lines_(lines) {
  Intern("");
}

Profile::Name Interner::Intern(std::string_view text) {
  const auto known = names_.find(text);
  if (known != names_.end()) return known->second;
  const Profile::Name name = profile_.names.size();
  names_.emplace(profile_.names.emplace_back(text), name);
  return name;
}

Profile::Name Interner::InternNormalized(std::string_view text, NameKind kind) {
  const auto intern = [&] {
    if (kind == NameKind::kClass) return Intern(DottedClassName(text));
    if (kind == NameKind::kObjectClass) return Intern(SourceClassName(text));
    // perf knows a Java method only by a name that starts with its class.
    if (kind == NameKind::kFunction && absl::StrContains(text, "Lambda"))
      return Intern(format::StableName(text));
    return Intern(text);
  };
  // A long string is read once, however many constants and events share it.
  constexpr size_t kLong = 256;
  if (text.size() < kLong) return intern();
  const auto [known, is_new] = long_texts_.try_emplace({text.data(), kind});
  if (is_new) known->second = intern();
  return known->second;
}

Profile::Name Interner::Text(const ReadValue& string) {
  return InternNormalized(string.Text(), NameKind::kAsIs);
}

Profile::Name Interner::ClassName(const ReadValue& type) {
  const auto [known, is_new] = class_ids_.try_emplace(type.id());
  if (is_new)
    known->second = InternNormalized(type["name"].Text(), NameKind::kClass);
  return known->second;
}

Profile::Name Interner::ObjectClassName(const ReadValue& type) {
  const auto [known, is_new] = object_class_ids_.try_emplace(type.id());
  if (is_new) {
    known->second = OrUnknown(
        InternNormalized(type["name"].Text(), NameKind::kObjectClass));
  }
  return known->second;
}

uint32_t Interner::MethodIndex(Profile::Method method) {
  const auto [entry, added] = methods_.try_emplace(
      {method.class_name, method.name}, profile_.methods.size());
  if (added) profile_.methods.push_back(method);
  return entry->second;
}

uint32_t Interner::WithLeafClass(uint32_t stack, Profile::Name name) {
  const auto [entry, added] =
      stacks_with_class_.try_emplace({stack, name}, profile_.stacks.size());
  if (added) {
    Profile::Stack copy = profile_.stacks[stack];
    copy.leaf_class = MethodIndex({.name = name});
    profile_.stacks.push_back(std::move(copy));
  }
  return entry->second;
}

Interner::MethodConstant Interner::Method(const ReadValue& method) {
  constexpr size_t kMaxScriptMethodBytes = 4096;  // All that we write.
  const auto [known, is_new] = method_ids_.try_emplace(method.id());
  if (is_new) {
    const ReadValue fields = method.Resolved();
    known->second = {
        ClassName(fields["type"]),
        OrUnknown(InternNormalized(fields["name"].Text(), NameKind::kFunction)),
        // async-profiler's C functions are "Native" too, with this descriptor.
        fields["descriptor"].Text() == "()L;"};
    const std::string_view name = fields["name"].Text();
    if (name.size() <= kMaxScriptMethodBytes && name.ends_with(')')) {
      if (const auto script =
              format::FromScriptFrame(fields["type"]["name"].Text(), name)) {
        known->second.class_name =
            InternNormalized(script->path, NameKind::kAsIs);
        known->second.name =
            OrUnknown(InternNormalized(script->function, NameKind::kAsIs));
      }
    }
  }
  return known->second;
}

void Interner::StartChunk(const format::Chunk& chunk, const ChunkIndex* index) {
  index_ = index;
  stack_type_ = index == nullptr ? nullptr : chunk.FindType(kStackType);
  stack_table_ =
      stack_type_ == nullptr ? nullptr : &chunk.ConstantsOf(*stack_type_);
  const format::Type* frame = chunk.FindType("jdk.types.StackFrame");
  method_field_ = frame == nullptr ? -1 : frame->IndexOf("method");
  type_field_ = frame == nullptr ? -1 : frame->IndexOf("type");
  line_field_ = frame == nullptr || !lines_ ? -1 : frame->IndexOf("lineNumber");
  stacks_by_position_.assign(
      stack_table_ == nullptr ? 0 : stack_table_->positions(), kUnread);
  ClearKeepingCapacity(long_texts_);
  ClearKeepingCapacity(frame_ids_);
  ClearKeepingCapacity(method_ids_);
  ClearKeepingCapacity(kind_ids_);
  ClearKeepingCapacity(class_ids_);
  ClearKeepingCapacity(object_class_ids_);
  ClearKeepingCapacity(stack_ids_);
  ClearKeepingCapacity(thread_ids_);
}

uint32_t Interner::Frame(const ReadValue& frame,
                         std::span<const uint64_t> row) {
  const auto id = [&](size_t field) {
    return field < row.size() ? row[field] : 0;
  };
  const auto [known, is_new] = frame_ids_.try_emplace(
      {id(method_field_), id(type_field_), id(line_field_)});
  if (is_new) {
    known->second =
        NameFrame(frame.At(method_field_), frame.At(type_field_),
                  std::max(static_cast<int32_t>(id(line_field_)), 0));
  }
  return known->second;
}

uint32_t Interner::NameFrame(const ReadValue& method, const ReadValue& type,
                             int32_t line) {
  const auto [known_kind, is_new_kind] = kind_ids_.try_emplace(type.id());
  if (is_new_kind) known_kind->second = KindOf(type.Text());
  Kind kind = known_kind->second;
  const MethodConstant constant = Method(method);
  if (kind == Kind::kNativeMethod && constant.is_c_function)
    kind = Kind::kNativeCode;
  const bool is_native = kind == Kind::kNativeCode || kind == Kind::kKernel;
  const uint32_t index =
      MethodIndex({is_native ? kEmpty : constant.class_name, constant.name});
  const Profile::Name library =
      is_native && lines_ ? constant.class_name : kEmpty;
  const auto [entry, added] =
      frames_.try_emplace({index, kind, line, library}, profile_.frames.size());
  if (added) profile_.frames.push_back({index, kind, line, library});
  return entry->second;
}

uint32_t Interner::Stack(const ReadValue& trace) {
  const bool is_pooled =
      stack_table_ != nullptr && trace.type() == stack_type_ && trace.id() != 0;
  const size_t position = is_pooled ? stack_table_->PositionOf(trace.id()) : 0;
  if (is_pooled && stacks_by_position_[position] != kUnread)
    return stacks_by_position_[position];
  const absl::uint128 hash = is_pooled ? index_->StackHash(position) : 0;
  if (hash == 0) {
    const auto [known, is_new] = stack_ids_.try_emplace(trace.id());
    if (is_new) known->second = ReadStack(trace);
    return known->second;
  }
  const auto [indexed, is_unseen] = indexed_stacks_.try_emplace(hash);
  if (is_unseen) indexed->second = ReadStack(trace);
  return stacks_by_position_[position] = indexed->second;
}

uint32_t Interner::ReadStack(const ReadValue& trace) {
  scratch_.truncated = trace["truncated"].Int() != 0;
  scratch_.frames.clear();
  trace["frames"].ForEachRow(
      [&](const ReadValue& frame, std::span<const uint64_t> row) {
        scratch_.frames.push_back(Frame(frame, row));
      });
  return AddScratchStack();
}

// Keyed by hash, so that the frames are stored once. On a collision, it probes
// the next hash value.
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
  Profile::Name name = Text(thread["javaName"]);
  if (name == kEmpty) name = Text(thread["osName"]);
  if (name == kEmpty)
    name = Intern(thread["virtual"].Int() != 0 ? "[virtual]" : "[unknown]");
  const int64_t os_id = thread["osThreadId"].Int();
  const auto [entry, added] =
      threads_.try_emplace({name, os_id}, profile_.threads.size());
  if (added) profile_.threads.push_back({name, os_id});
  return known->second = entry->second;
}

}  // namespace jfrw::profile
