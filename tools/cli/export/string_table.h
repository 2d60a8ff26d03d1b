#ifndef JFRW_TOOLS_CLI_EXPORT_STRING_TABLE_H_
#define JFRW_TOOLS_CLI_EXPORT_STRING_TABLE_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"

namespace jfrw::cli {

// A table of strings that is written in parts. Entry 0 is empty.
class StringTable {
 public:
  StringTable() { IndexOf(""); }

  int32_t IndexOf(std::string_view text) {
    const auto [entry, is_new] = indexes_.try_emplace(text, size_);
    return is_new ? Add(std::string(text)) : entry->second;
  }

  // For text that is not expected again, and so is not remembered.
  int32_t Add(std::string text) {
    constexpr size_t kTagAndLength = 6;
    unwritten_bytes_ += text.size() + kTagAndLength;
    unwritten_.push_back(std::move(text));
    return size_++;
  }

  // The entries that are new since the last call.
  std::vector<std::string> TakeUnwritten() {
    unwritten_bytes_ = 0;
    return std::exchange(unwritten_, {});
  }
  // At least their encoded size.
  size_t unwritten_bytes() const { return unwritten_bytes_; }

 private:
  absl::flat_hash_map<std::string, int32_t> indexes_;
  std::vector<std::string> unwritten_;
  size_t unwritten_bytes_ = 0;
  int32_t size_ = 0;
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_EXPORT_STRING_TABLE_H_
