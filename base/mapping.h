#ifndef JFRW_BASE_MAPPING_H_
#define JFRW_BASE_MAPPING_H_

#include <cstddef>
#include <utility>

#include "absl/status/statusor.h"

namespace jfrw::internal {

// Owns a memory mapping.
class Mapping {
 public:
  // Zeroed memory whose pages cost nothing until they are first touched.
  static absl::StatusOr<Mapping> Anonymous(size_t size);

  // The same, prefaulted (MAP_POPULATE), for memory that a signal handler
  // accesses at random.
  static absl::StatusOr<Mapping> Resident(size_t size);

  Mapping() = default;
  Mapping(Mapping&& other) noexcept { *this = std::move(other); }
  Mapping& operator=(Mapping&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Mapping();

  template <typename T>
  T* As() const {
    return static_cast<T*>(data_);
  }
  size_t size() const { return size_; }

 private:
  static absl::StatusOr<Mapping> Create(size_t size, int flags);
  Mapping(void* data, size_t size) : data_(data), size_(size) {}

  void* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace jfrw::internal

#endif  // JFRW_BASE_MAPPING_H_
