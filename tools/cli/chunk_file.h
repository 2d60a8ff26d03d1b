#ifndef JFRW_TOOLS_CLI_CHUNK_FILE_H_
#define JFRW_TOOLS_CLI_CHUNK_FILE_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace jfrw::cli {

// Lends each whole chunk of a recording, plain or compressed, with its offset
// in the plain bytes. It holds one at a time, and stops at the first error. A
// file that is damaged or cut off gives DataLoss, after the chunks before that.
// `torn` then gets what there is of the chunk at which it stopped. One in a
// form that we do not read, or past a limit, gives Unimplemented.
absl::Status ForEachChunk(
    const std::string& path,
    absl::FunctionRef<absl::Status(std::string_view chunk, uint64_t offset)>
        use,
    std::string* torn = nullptr);

// Whether the file, once decompressed, starts with a chunk.
bool StartsAsRecording(const std::string& path);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_CHUNK_FILE_H_
