// Runs the parts of the agent that depend on the C library or the C++ runtime,
// and need no JVM. Prints a line for each that works.

#include <pthread.h>

#include <cstdio>
#include <latch>
#include <optional>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

#include "base/thread.h"
#include "samplers/jvm/hotspot/fault_guard.h"
#include "samplers/jvm/hotspot/thread_specific.h"
#include "samplers/native/symbols/cpp_signature.h"

namespace jfrw {
namespace {

bool SurvivesFault() {
  static const volatile int* volatile nowhere = nullptr;
  return jvm::InstallFaultGuard().ok() &&
         !jvm::Guarded(nullptr, [] { std::ignore = int{*nowhere}; });
}

bool ReadsOtherThreadsKeys() {
  constexpr int kThreads = 20;
  pthread_key_t key = 0;
  pthread_key_create(&key, nullptr);
  pthread_setspecific(key, &key);
  const auto specific = jvm::ThreadSpecific::Create(key);
  if (!specific) return false;
  const auto read = [&](pid_t id) {
    std::optional<uintptr_t> value;
    jvm::Guarded(nullptr, [&] { value = specific->Of(id); });
    return value;
  };
  pid_t ids[kThreads];
  std::latch started(kThreads);
  std::latch done(1);
  std::vector<std::jthread> threads;
  for (pid_t& id : ids) {
    threads.emplace_back([&] {
      id = internal::CurrentThreadId();
      pthread_setspecific(key, &id);
      started.count_down();
      done.wait();
    });
  }
  started.wait();
  bool works = true;
  for (int i = 0; i < kThreads; ++i) {
    const pid_t& id = ids[i * 7 % kThreads];
    works &= read(id) == reinterpret_cast<uintptr_t>(&id);
  }
  done.count_down();
  threads.clear();
  for (const pid_t id : ids) works &= !read(id);
  return works &&
         read(internal::CurrentThreadId()) == reinterpret_cast<uintptr_t>(&key);
}

bool HasLargeStack() {
  size_t size = 0;
  auto thread = internal::StartThread("test", [&] {
    pthread_attr_t attributes;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstacksize(&attributes, &size);
  });
  if (thread.ok()) thread->join();
  return size >= size_t{1} << 20;
}

// Each parameter is a pair of the one before, which makes gigabytes.
bool BoundsSignatures() {
  std::string symbol = "_Z1f1a1pIS_S_E";
  for (const char last : std::string("123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
    symbol += std::string("S0_IS") + last + "_S" + last + "_E";
  return native::CppSignature(symbol.substr(0, 25)) ==
             "f(a, p<a, a>, p<p<a, a>, p<a, a>>)" &&
         !native::CppSignature(symbol);
}

}  // namespace
}  // namespace jfrw

int main() {
  if (jfrw::SurvivesFault()) std::puts("faults");
  if (jfrw::ReadsOtherThreadsKeys()) std::puts("keys");
  if (jfrw::HasLargeStack()) std::puts("stack");
  if (jfrw::BoundsSignatures()) std::puts("signatures");
}
