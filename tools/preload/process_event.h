#ifndef JFRW_TOOLS_PRELOAD_PROCESS_EVENT_H_
#define JFRW_TOOLS_PRELOAD_PROCESS_EVENT_H_

#include "absl/status/status.h"
#include "recorder/recorder.h"

namespace jfrw::preload {

// Puts jfrw.Process in every chunk: this process's id, its parent's, and its
// command with what looks secret masked.
absl::Status WriteProcessEvent(Recorder& recorder);

}  // namespace jfrw::preload

#endif  // JFRW_TOOLS_PRELOAD_PROCESS_EVENT_H_
