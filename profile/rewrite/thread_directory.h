#ifndef JFRW_PROFILE_REWRITE_THREAD_DIRECTORY_H_
#define JFRW_PROFILE_REWRITE_THREAD_DIRECTORY_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "jfr_format/reader/chunk_reader.h"

namespace jfrw::rewrite {

inline constexpr std::string_view kThreadTypeName = "java.lang.Thread";
inline constexpr int64_t kLargestTid = 1 << 22;  // Linux's.

// The fields of a java.lang.Thread that say which thread it is.
struct ThreadIdentity {
  static ThreadIdentity Of(const format::ReadValue& thread);

  bool has_tid() const { return os_id > 0 && os_id <= kLargestTid; }
  bool operator==(const ThreadIdentity&) const = default;

  int64_t os_id = 0;
  int64_t java_id = 0;  // Positive for a Java thread, which `name` is then of.
  std::string name;
  bool is_virtual = false;
};

// What the inputs of a merge know about each other's threads. A process is a
// small number that inputs share if they recorded the same one.
class ThreadDirectory {
 public:
  void Add(const ThreadIdentity& thread);
  // Assigns the threads added since the last call to `process`.
  void EndInput(int process, bool is_from_jfrw);

  // The identity to write for a thread of `process`:
  //  - A thread known only by the kernel's name gets the full name and the
  //    Java id that another input has for it.
  //  - An OS id that an earlier process has too is raised by a multiple of ten
  //    million, because JMC takes threads with equal ids for one.
  //  - Beside a recording of jfrw's, a virtual thread gets jfrw's OS id for it.
  ThreadIdentity Resolve(ThreadIdentity thread, int process) const;

 private:
  // The process, the tid and the name as the kernel shortens it.
  using Key = std::tuple<int, int64_t, std::string>;
  // Empty where the key fits several threads.
  using FullIdentities =
      absl::flat_hash_map<Key, std::optional<ThreadIdentity>>;

  static void Note(FullIdentities& known, Key key,
                   const std::optional<ThreadIdentity>& thread);

  FullIdentities full_;
  FullIdentities full_in_input_;
  absl::flat_hash_map<int32_t, int> first_process_;  // By tid.
  std::vector<int32_t> tids_new_in_input_;
  // Green threads, such as virtual ones, have no tid.
  std::optional<int> first_green_process_;
  bool input_has_green_thread_ = false;
  bool has_jfrw_input_ = false;
};

}  // namespace jfrw::rewrite

#endif  // JFRW_PROFILE_REWRITE_THREAD_DIRECTORY_H_
