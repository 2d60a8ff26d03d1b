#include "samplers/native/foreign_memory.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <new>
#include <type_traits>

#include "base/keep_errno.h"
#include "base/thread.h"
#include "samplers/native/registers.h"

namespace jfrw::native {
namespace {

using internal::kPageBytes;

// These return how many bytes they copied. They use syscall(), because libc's
// wrappers are cancellation points and a sanitizer's check the memory.
size_t CopyThroughPipe(void* to, uintptr_t from, size_t size) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) return 0;
  size_t done = 0;
  while (done < size) {
    // A pipe holds at least a page.
    const auto part = static_cast<long>(
        std::min(size - done, kPageBytes - (from + done) % kPageBytes));
    if (syscall(SYS_write, ends[1], from + done, part) != part ||
        syscall(SYS_read, ends[0], static_cast<char*>(to) + done, part) !=
            part) {
      break;
    }
    done += part;
  }
  for (const int end : ends) syscall(SYS_close, end);
  return done;
}

// By a thread's id, because the process's fails once main has exited.
size_t CopyAsThread(pid_t thread, void* to, uintptr_t from, size_t size) {
  const iovec local{to, size};
  const iovec remote{reinterpret_cast<void*>(from), size};
  const long copied =
      syscall(SYS_process_vm_readv, thread, &local, 1L, &remote, 1L, 0L);
  if (copied >= 0) return copied;
  return errno == EFAULT || errno == EINVAL ? 0
                                            : CopyThroughPipe(to, from, size);
}

}  // namespace

bool CopyMemory(void* to, uintptr_t from, size_t size) noexcept {
  const internal::KeepErrno keep_errno;
  return CopyAsThread(internal::CurrentThreadId(), to, from, size) == size;
}

// A seccomp filter may kill a caller of process_vm_readv() or pipe2(), as
// systemd's `~@ipc` does. Whoever found the thread asleep may read /proc.
// NOLINTNEXTLINE(*-member-init): the buffers are written before they are read.
ForeignMemory::ForeignMemory(pid_t thread) noexcept
    : thread_(thread), is_filtered_(prctl(PR_GET_SECCOMP) > 0) {}

std::unique_ptr<ForeignMemory> ForeignMemory::Create(pid_t thread) noexcept {
  return std::unique_ptr<ForeignMemory>(new (std::nothrow)
                                            ForeignMemory(thread));
}

ForeignMemory::~ForeignMemory() {
  if (file_ >= 0) close(file_);
}

size_t ForeignMemory::CopyStart(void* to, uintptr_t from,
                                size_t size) noexcept {
  if (from < kPageBytes || from >> 56 != 0) return 0;
  if (!is_filtered_) return CopyAsThread(thread_, to, from, size);
  if (file_ < 0) {
    char path[48];
    std::snprintf(path, sizeof path, "/proc/self/task/%d/mem", thread_);
    file_ = open(path, O_RDONLY | O_CLOEXEC);
  }
  return std::max(syscall(SYS_pread64, file_, to, size, from), 0L);
}

bool ForeignMemory::Copy(void* to, uintptr_t from, size_t size) noexcept {
  if (CopyStart(to, from, size) == size) return true;
  ++failures_;
  return false;
}

const char* ForeignMemory::Keep(uintptr_t address, size_t size) noexcept {
  if (size > kMostKept) {
    ++failures_;
    return nullptr;
  }
  if (kept_end_ + size > sizeof kept_) kept_end_ = 0;
  char* const copy = kept_ + kept_end_;
  kept_end_ += (size + 7) / 8 * 8;
  return Copy(copy, address, size) ? copy : nullptr;
}

const char* ForeignMemory::PageIn(Pages& pages, uintptr_t address,
                                  size_t count) noexcept {
  const uintptr_t number = address / kPageBytes;
  const size_t slot = number % Pages::kCount;
  if (pages.numbers[slot] >> 1 != number) {
    count = std::min(count, Pages::kCount - slot);
    const size_t copied =
        CopyStart(pages.bytes[slot], number * kPageBytes, count * kPageBytes) /
        kPageBytes;
    pages.numbers[slot] = number << 1;
    for (size_t i = 0; i < copied; ++i)
      pages.numbers[slot + i] = (number + i) << 1 | 1;
  }
  if ((pages.numbers[slot] & 1) != 0) return pages.bytes[slot];
  ++failures_;
  return nullptr;
}

const ucontext_t& ForeignMemory::MakeContext(uintptr_t pc,
                                             uintptr_t sp) noexcept {
  for (uint8_t number = 0; number <= kPc; ++number) {
    auto& saved = RegisterIn(context_, number);
    saved = static_cast<std::remove_reference_t<decltype(saved)>>(
        number == kPc   ? pc
        : number == kSp ? sp
                        : kUnknownRegister);
  }
  return context_;
}

const ucontext_t* ForeignMemory::ReadContext(uintptr_t address) noexcept {
  return Copy(&context_.uc_mcontext,
              address + offsetof(ucontext_t, uc_mcontext), kSavedRegistersBytes)
             ? &context_
             : nullptr;
}

}  // namespace jfrw::native
