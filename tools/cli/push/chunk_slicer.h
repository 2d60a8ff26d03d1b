#ifndef JFRW_TOOLS_CLI_PUSH_CHUNK_SLICER_H_
#define JFRW_TOOLS_CLI_PUSH_CHUNK_SLICER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "base/descriptor.h"
#include "jfr_format/chunk.h"
#include "jfr_format/reader/parse.h"

namespace jfrw::cli {

// Reads one file of a repository, which may still be growing, as a series of
// small chunks. Each has the events of some flushes, the settings, and the
// constants that those use. It keeps only where each constant is, so a slice
// costs the same at the end of an hour's chunk as at its start.
//
// An offset counts the file's plain bytes, and keeps its meaning when the file
// grows or is finished. After an error, start again with a new slicer.
class ChunkSlicer {
 public:
  struct Slice {
    std::string chunk;
    uint64_t end = 0;  // The offset of the next one.
  };

  ChunkSlicer(internal::Descriptor file, bool is_compressed)
      : file_(std::move(file)), is_compressed_(is_compressed) {}

  int descriptor() const { return file_.get(); }

  // Takes in what has been flushed so far. Call it before Next().
  absl::Status Refresh();
  // Whether the chunk is the last of a recording that was stopped.
  bool is_final() const { return is_final_; }
  // Whether the slices so far reach the end that the header gives.
  bool is_at_end() const { return scanned_ > last_checkpoint_; }

  // The slice from `begin`, which is 0 or a slice's end, or nothing if there is
  // no more yet. Unless `end` is 0, it ends there. `begin` must not decrease.
  absl::StatusOr<std::optional<Slice>> Next(uint64_t begin, uint64_t end);

 private:
  struct Extent {
    uint32_t offset;
    uint32_t size;
  };
  struct Constant {
    Extent value;
    uint32_t slice = 0;  // The last that needed it.
  };
  using Pool = absl::flat_hash_map<uint32_t, Constant>;
  struct Needed {
    Extent value;
    const format::Type* type;
    uint32_t id;
  };

  // These throw format::ParseError, or std::system_error if reading fails.
  std::string_view Read(uint64_t offset, size_t size);
  uint64_t RecordSize(uint64_t offset);
  void ReadHeader();
  std::optional<int64_t> ScanSegment(std::string* events, size_t& count);
  void IndexConstants(format::ByteReader in, uint64_t end);
  void FindConstants(format::ByteReader& in, const format::Type& type);
  void Need(const format::Type& type, uint64_t id);
  std::string Assemble(std::string_view events);
  template <typename Body>
  absl::Status Catching(Body body) const;

  const internal::Descriptor file_;
  const bool is_compressed_;
  std::string buffer_;  // All plain bytes of a compressed file, or a window.
  uint64_t buffer_offset_ = 0;

  format::ChunkTime time_;
  bool is_final_ = false;
  uint64_t last_checkpoint_ = 0;
  std::string metadata_record_;
  format::Metadata metadata_;

  uint64_t scanned_ = 0;  // All of this describes the bytes before it.
  absl::flat_hash_map<uint64_t, Pool> pools_;  // By type.
  std::string descriptions_;  // The events that say how to read the others.

  uint32_t slice_ = 0;
  std::vector<Needed> needed_;  // By the current slice, and not yet copied.
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_PUSH_CHUNK_SLICER_H_
