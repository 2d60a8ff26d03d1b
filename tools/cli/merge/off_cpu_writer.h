#ifndef JFRW_TOOLS_CLI_MERGE_OFF_CPU_WRITER_H_
#define JFRW_TOOLS_CLI_MERGE_OFF_CPU_WRITER_H_

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "jfr_format/checkpoint.h"
#include "tools/cli/merge/perf_text.h"
#include "tools/cli/merge/recording_summary.h"
#include "tools/cli/output_file.h"

namespace jfrw::cli {

// Appends chunks of off-CPU events to a copy of the summarized recording.
class OffCpuWriter {
 public:
  OffCpuWriter(const RecordingSummary& summary, OutputFile& output);

  // `switch_out` is the switch that took the thread off its CPU.
  absl::Status Add(const RecordedThread& thread, TimeRange time,
                   const ContextSwitch& switch_out);
  absl::Status EndChunk();  // Does nothing without events.

 private:
  using Id = format::ConstantId;

  // The open chunk. Every constant but a thread gets a new id in each.
  struct OpenChunk {
    format::ByteBuffer events;
    format::Checkpoint constants;
    TimeRange range;
    std::set<Id> threads;
    std::map<std::string, Id> symbols;
    std::map<Id, Id> classes;
    std::map<std::pair<Id, Id>, Id> methods;
    std::map<std::pair<std::vector<Id>, bool>, Id> stacks;
  };

  // The id of `key`; calls `define` with it if it is new.
  template <typename Table, typename Define>
  Id Intern(Table& table, const Table::key_type& key, Define define);
  Id Symbol(const std::string& text);
  Id Method(const PerfFrame& frame);
  Id Stack(const ContextSwitch& switch_out);
  Id Thread(const RecordedThread& thread);

  OutputFile& output_;
  const int64_t epoch_offset_;
  const uint64_t type_id_;
  const uint64_t metadata_id_;
  Id last_id_;
  std::set<int64_t> chunk_starts_;
  OpenChunk chunk_;
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_MERGE_OFF_CPU_WRITER_H_
