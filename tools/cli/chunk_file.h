#ifndef JFRW_TOOLS_CLI_CHUNK_FILE_H_
#define JFRW_TOOLS_CLI_CHUNK_FILE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/descriptor.h"

namespace jfrw::cli {

// Takes the chunks of one recording in turn. Its errors are those of
// ForEachChunk(), but do not name the file.
class ChunkFile {
 public:
  // An empty `path` is stdin.
  static absl::StatusOr<std::unique_ptr<ChunkFile>> Open(
      const std::string& path);
  ~ChunkFile();

  // Sets `chunk` to the next one's header. False at the end.
  absl::StatusOr<bool> ReadHeader(std::string& chunk);
  // One of these follows. The second seeks, if it can.
  absl::Status ReadRest(std::string& chunk);
  absl::Status SkipRest();

  uint64_t offset() const { return offset_; }  // Of that chunk, in plain bytes.
  uint64_t chunk_size() const { return size_; }
  uint64_t consumed() const;  // Bytes of the file.

 private:
  class PlainBytes;
  ChunkFile(internal::Descriptor file, const std::string& path);

  const internal::Descriptor file_;
  const std::unique_ptr<PlainBytes> bytes_;
  uint64_t offset_ = 0;
  uint64_t size_ = 0;
};

// `status` with the name of the file, if it is about the file's contents.
absl::Status InFile(const std::string& name, const absl::Status& status);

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
