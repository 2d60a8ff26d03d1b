#ifndef JFRW_TOOLS_CLI_CHUNK_FILE_H_
#define JFRW_TOOLS_CLI_CHUNK_FILE_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace jfrw::cli {

// Lends each whole chunk of a recording, plain or zstd, with its offset in the
// plain bytes. It holds one at a time, and stops at the first error. A file
// that is damaged or cut off gives DataLoss, after the chunks before that.
// `torn` then gets what there is of the chunk at which it stopped.
absl::Status ForEachChunk(
    const std::string& path,
    absl::FunctionRef<absl::Status(std::string_view chunk, uint64_t offset)>
        use,
    std::string* torn = nullptr);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_CHUNK_FILE_H_
