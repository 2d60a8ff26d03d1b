#ifndef JFRW_TOOLS_CLI_MERGE_STACK_TABLE_H_
#define JFRW_TOOLS_CLI_MERGE_STACK_TABLE_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "jfr_format/builder/intern_table.h"
#include "jfr_format/frame_type.h"
#include "jfr_format/reader/chunk_reader.h"

namespace jfrw::cli {

struct NamedFrame {
  std::string_view class_name;
  std::string_view package;
  std::string_view method;
  std::string_view descriptor = "()V";
  int32_t modifiers = 0;
  int32_t line = -1;
  int32_t bytecode_index = 0;
  FrameType type = FrameType::kNativeCode;
};

struct NamedStack {
  std::vector<NamedFrame> frames;  // Leaf first.
  bool truncated = false;
};

struct NamedContext {
  uint64_t span_id = 0;
  uint64_t trace_id_high = 0;
  uint64_t trace_id_low = 0;
  std::string_view span_name;
};

// Copies of a recording's stacks and trace contexts, which outlive its chunks.
// Equal ones get one id, and 0 stands for none.
class StackTable {
 public:
  using Id = format::ConstantId;

  // Call it before adding values of another chunk.
  void StartChunk();
  Id AddStack(const format::ReadValue& stack);
  Id AddContextOf(const format::ReadValue& event);

  // The text in the results belongs to the table.
  NamedStack Stack(Id id) const;
  NamedContext Context(Id id) const;

 private:
  Id AddText(const format::ReadValue& text);
  Id AddMethod(const format::ReadValue& method);
  std::string_view Text(Id id) const;

  format::InternTable texts_;
  format::InternTable methods_;
  format::InternTable frames_;
  format::InternTable stacks_;
  format::InternTable contexts_;
  // By their ids in the open chunk.
  absl::flat_hash_map<uint64_t, Id> methods_in_chunk_;
  absl::flat_hash_map<uint64_t, Id> stacks_in_chunk_;
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_MERGE_STACK_TABLE_H_
