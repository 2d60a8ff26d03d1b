#ifndef JFRW_TOOLS_CLI_MERGE_OFF_CPU_CHUNKS_H_
#define JFRW_TOOLS_CLI_MERGE_OFF_CPU_CHUNKS_H_

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "jfr_format/builder/chunk_builder.h"
#include "jfr_format/schema.h"
#include "profile/rewrite/input.h"
#include "tools/cli/merge/off_cpu_intervals.h"
#include "tools/cli/merge/perf_text.h"
#include "tools/cli/merge/recording_summary.h"
#include "tools/cli/merge/stack_table.h"
#include "tools/cli/merge/wait_stacks.h"

namespace jfrw::cli {

// Makes chunks of jfrw.OffCpu events, as an input for the rewriter.
class OffCpuChunks {
 public:
  // Ticks plus `epoch_offset` are nanoseconds since 1970. The events will lie
  // in `window`. `use` gets each chunk.
  OffCpuChunks(int64_t epoch_offset, TimeRange window, const WaitStacks& stacks,
               rewrite::ChunkVisitor use);

  // `found` is from `stacks`.
  absl::Status Add(const RecordedThread& thread, const OffCpuInterval& interval,
                   const WaitStack& found, int64_t weight);

  // There is a chunk even without events, so that the type is declared.
  absl::Status Finish();

 private:
  using Id = format::ConstantId;

  Id Symbol(std::string_view text);
  Id Class(const NamedFrame& frame);
  Id Method(const NamedFrame& frame);
  Id Stack(const ContextSwitch* switch_out, const WaitStack& found);
  Id Thread(const RecordedThread& thread);
  void AddContext(const NamedContext& context);
  absl::Status EndChunk();

  const int64_t epoch_offset_;
  const TimeRange window_;
  const WaitStacks& stacks_;
  const rewrite::ChunkVisitor use_;
  const format::Schema schema_;
  const uint64_t type_id_;
  format::ChunkBuilder builder_;
  TimeRange range_;      // Of the open chunk's events.
  uint64_t offset_ = 0;  // Of the open chunk.
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_MERGE_OFF_CPU_CHUNKS_H_
