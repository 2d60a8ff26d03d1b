// Tells from its content whether jfrw wrote a file. A name is no proof.
#ifndef JFRW_RECORDER_SINKS_AUTHORSHIP_H_
#define JFRW_RECORDER_SINKS_AUTHORSHIP_H_

#include <cstdint>
#include <optional>

#include "recorder/sinks/repository_names.h"

namespace jfrw::internal {

struct OwnChunk {
  bool is_final = false;  // Its run was stopped.
  // Its run holds locks while it runs. Those of version 0.1.0 do not.
  bool run_locks = false;
};

// Nothing unless the file is one chunk of jfrw's recorder, from the run that
// `name` says.
std::optional<OwnChunk> IdentifyChunk(int fd, uint64_t size,
                                      const ChunkName& name);

// Whether the file is a recording that declares jfrw's own events.
bool DeclaresOwnEvents(int fd);

// Whether the file starts as ours do at any moment before they are published.
bool StartsLikeOutput(int fd);

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_SINKS_AUTHORSHIP_H_
