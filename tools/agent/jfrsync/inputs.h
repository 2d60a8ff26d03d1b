// The two recordings that are joined. Use these on a DescriptorThread.
#ifndef JFRW_TOOLS_AGENT_JFRSYNC_INPUTS_H_
#define JFRW_TOOLS_AGENT_JFRSYNC_INPUTS_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "jfr_format/chunk.h"
#include "profile/rewrite/input.h"
#include "samplers/jvm/jfr/clock_map.h"
#include "samplers/jvm/jfr/linked_chunks.h"

namespace jfrw::agent {

// Our finished recording in the open file `fd`. `name` is for errors.
rewrite::Input OwnInput(int fd, const std::string& name, bool compressed);

// The JDK's part of a recording, and how its times become ours.
struct JdkPart {
  std::shared_ptr<const jvm::LinkedChunks> chunks;
  jvm::ClockMap to_own_ticks;
  format::ChunkTime own_time;  // From our ticks to wall time.
};

// What to put in place of the time in the header of each of its chunks.
absl::StatusOr<std::vector<format::ChunkTime>> CorrectTimes(
    const JdkPart& part);

// Its chunks, with those times. Both arguments must outlive the result.
rewrite::Input JdkInput(const JdkPart& part,
                        const std::vector<format::ChunkTime>& times);

}  // namespace jfrw::agent

#endif  // JFRW_TOOLS_AGENT_JFRSYNC_INPUTS_H_
