#include "tools/cli/merge/stack_table.h"

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "jfr_format/context_fields.h"
#include "jfr_format/utf8.h"

namespace jfrw::cli {
namespace {

using format::ReadValue;
using Id = StackTable::Id;

struct StoredMethod {
  Id class_name;
  Id package;
  Id name;
  Id descriptor;
  int32_t modifiers;
};

struct StoredFrame {
  Id method;
  int32_t line;
  int32_t bytecode_index;
  uint32_t type;
};

struct StoredContext {
  uint64_t span_id;
  uint64_t trace_id_high;
  uint64_t trace_id_low;
  uint64_t span_name;
};

int32_t Int32(const ReadValue& value) {
  return static_cast<int32_t>(value.Int());
}

}  // namespace

void StackTable::StartChunk() {
  methods_in_chunk_.clear();
  stacks_in_chunk_.clear();
}

Id StackTable::AddText(const ReadValue& text) {
  // jfrw writes no longer symbol, and any number of constants may share one.
  constexpr size_t kMaxBytes = 4096;
  const std::string_view kept = format::CutUtf8(text.Text(), kMaxBytes);
  return kept.empty() ? 0 : texts_.Intern(kept);
}

std::string_view StackTable::Text(Id id) const {
  return id == 0 ? std::string_view() : texts_.Bytes(id);
}

Id StackTable::AddMethod(const ReadValue& method) {
  const auto [known, is_new] = methods_in_chunk_.try_emplace(method.id());
  if (!is_new) return known->second;
  const ReadValue type = method["type"].Resolved();
  return known->second = methods_.InternStruct(StoredMethod{
             AddText(type["name"]), AddText(type["package"]["name"]),
             AddText(method["name"]), AddText(method["descriptor"]),
             Int32(method["modifiers"])});
}

// A stack is stored as the ids of its frames, then 1 if it is truncated or 0.
Id StackTable::AddStack(const ReadValue& stack) {
  const auto [known, is_new] = stacks_in_chunk_.try_emplace(stack.id());
  if (!is_new) return known->second;
  std::vector<Id> words;
  stack["frames"].ForEach([&](const ReadValue& frame) {
    // jfrw's writer and rewriter both use FrameType's values as ids.
    uint64_t type = frame["type"].id();
    if (type > static_cast<uint64_t>(FrameType::kKernel))
      type = static_cast<uint64_t>(FrameType::kNativeCode);
    words.push_back(frames_.InternStruct(StoredFrame{
        AddMethod(frame["method"]), Int32(frame["lineNumber"]),
        Int32(frame["bytecodeIndex"]), static_cast<uint32_t>(type)}));
  });
  if (words.empty()) return 0;
  words.push_back(stack["truncated"].Int() != 0 ? 1 : 0);
  return known->second =
             stacks_.Intern({reinterpret_cast<const char*>(words.data()),
                             words.size() * sizeof(Id)});
}

NamedStack StackTable::Stack(Id id) const {
  if (id == 0) return {};
  const std::string_view bytes = stacks_.Bytes(id);
  std::vector<Id> words(bytes.size() / sizeof(Id));
  std::memcpy(words.data(), bytes.data(), bytes.size());
  NamedStack stack{.truncated = words.back() != 0};
  words.pop_back();
  for (const Id word : words) {
    const auto frame = frames_.Struct<StoredFrame>(word);
    const auto method = methods_.Struct<StoredMethod>(frame.method);
    stack.frames.push_back({Text(method.class_name), Text(method.package),
                            Text(method.name), Text(method.descriptor),
                            method.modifiers, frame.line, frame.bytecode_index,
                            static_cast<FrameType>(frame.type)});
  }
  return stack;
}

Id StackTable::AddContextOf(const ReadValue& event) {
  const auto number = [&](std::string_view field) {
    return static_cast<uint64_t>(event[field].Int());
  };
  const StoredContext context{
      number(format::kSpanIdField), number(format::kTraceIdHighField),
      number(format::kTraceIdLowField), AddText(event[format::kSpanNameField])};
  const bool is_empty = (context.span_id | context.trace_id_high |
                         context.trace_id_low | context.span_name) == 0;
  return is_empty ? 0 : contexts_.InternStruct(context);
}

NamedContext StackTable::Context(Id id) const {
  if (id == 0) return {};
  const auto context = contexts_.Struct<StoredContext>(id);
  return {context.span_id, context.trace_id_high, context.trace_id_low,
          Text(static_cast<Id>(context.span_name))};
}

}  // namespace jfrw::cli
