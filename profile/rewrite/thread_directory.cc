#include "profile/rewrite/thread_directory.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "jfr_format/checkpoint.h"
#include "jfr_format/utf8.h"
#include "profile/rewrite/time_map.h"

namespace jfrw::rewrite {

namespace {

constexpr size_t kKernelNameBytes = 15;
constexpr size_t kMaxNameBytes = 1024;
// Past this, threads are matched only if their inputs describe them alike.
constexpr size_t kMaxFullIdentities = 50'000;

constexpr int64_t kTidStride = 10'000'000;
constexpr int64_t kGreenThreadStride = 1'000'000'000'000'000;

}  // namespace

ThreadIdentity ThreadIdentity::Of(const format::ReadValue& thread) {
  const int64_t java_id = std::max<int64_t>(thread["javaThreadId"].Int(), 0);
  std::string_view name = thread["javaName"].Text();
  if (name.empty()) name = thread["osName"].Text();
  return {thread["osThreadId"].Int(), java_id,
          std::string(format::CutUtf8(name, kMaxNameBytes)),
          thread["virtual"].Int() != 0};
}

void ThreadDirectory::Note(FullIdentities& known, Key key,
                           const std::optional<ThreadIdentity>& thread) {
  if (known.size() >= kMaxFullIdentities && !known.contains(key)) return;
  auto& entry = known.try_emplace(std::move(key), thread).first->second;
  if (entry != thread) entry.reset();
}

void ThreadDirectory::Add(const ThreadIdentity& thread) {
  input_has_green_thread_ |= thread.is_virtual || thread.os_id > kLargestTid;
  if (!thread.has_tid()) return;
  const auto tid = static_cast<int32_t>(thread.os_id);
  if (first_process_.try_emplace(tid).second) tids_new_in_input_.push_back(tid);
  if (thread.java_id > 0 || thread.name.size() > kKernelNameBytes)
    Note(full_in_input_, {0, tid, thread.name.substr(0, kKernelNameBytes)},
         thread);
}

void ThreadDirectory::EndInput(int process, bool is_from_jfrw) {
  has_jfrw_input_ |= is_from_jfrw;
  if (std::exchange(input_has_green_thread_, false) && !first_green_process_)
    first_green_process_ = process;
  for (const int32_t tid : std::exchange(tids_new_in_input_, {}))
    first_process_[tid] = process;
  for (const auto& [key, thread] : std::exchange(full_in_input_, {}))
    Note(full_, {process, std::get<1>(key), std::get<2>(key)}, thread);
}

ThreadIdentity ThreadDirectory::Resolve(ThreadIdentity thread,
                                        int process) const {
  if (thread.has_tid()) {
    if (thread.java_id == 0) {
      const auto full = full_.find(Key{process, thread.os_id, thread.name});
      if (full != full_.end()) thread = full->second.value_or(thread);
    }
    const auto first = first_process_.find(thread.os_id);
    if (first != first_process_.end() && first->second != process)
      thread.os_id += kTidStride * (process + 1);
    return thread;
  }
  if (has_jfrw_input_ && thread.is_virtual && thread.os_id == 0)
    thread.os_id =
        Saturated(__int128_t{format::kGreenThreadBase} + thread.java_id);
  if (thread.os_id != 0 && first_green_process_.value_or(process) != process) {
    thread.os_id = Saturated(thread.os_id +
                             __int128_t{kGreenThreadStride} * (process + 1));
  }
  return thread;
}

}  // namespace jfrw::rewrite
