#ifndef JFRW_TOOLS_CLI_PROFILE_INTERNER_H_
#define JFRW_TOOLS_CLI_PROFILE_INTERNER_H_

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "jfr_format/reader/chunk_reader.h"
#include "tools/cli/profile/profile.h"

namespace jfrw::cli {

// Turns a chunk's constants into indexes of a profile's frames, stacks and
// threads, adding those that are new. It reads each constant once.
class Interner {
 public:
  explicit Interner(Profile& profile) : profile_(profile) {}

  // Forgets ids, which mean nothing outside their chunk.
  void StartChunk(const format::Chunk& chunk);

  uint32_t Stack(const format::ReadValue& trace);
  uint32_t Thread(const format::ReadValue& thread);

  // Dotted, as in Java's source. Valid until the next chunk.
  const std::string& ClassName(const format::ReadValue& type);

 private:
  uint32_t Frame(const format::ReadValue& frame, std::span<const uint64_t> row);
  uint32_t NameFrame(const format::ReadValue& method,
                     const format::ReadValue& type);
  uint32_t AddScratchStack();

  Profile& profile_;
  // By kind, then by name.
  std::map<Profile::FrameKind, absl::flat_hash_map<std::string, uint32_t>>
      frames_;
  absl::flat_hash_map<uint64_t, uint32_t> stacks_;  // By hash.
  std::map<std::pair<std::string, int64_t>, uint32_t> threads_;
  Profile::Stack scratch_;
  std::string name_;

  int method_field_ = -1;
  int type_field_ = -1;
  absl::flat_hash_map<std::pair<uint64_t, uint64_t>, uint32_t> frame_ids_;
  absl::flat_hash_map<uint64_t, Profile::FrameKind> kind_ids_;
  std::unordered_map<uint64_t, std::string> class_ids_;  // Values stay put.
  absl::flat_hash_map<uint64_t, uint32_t> stack_ids_;
  absl::flat_hash_map<uint64_t, uint32_t> thread_ids_;
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_PROFILE_INTERNER_H_
