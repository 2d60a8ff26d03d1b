// The C ABI as a runtime uses it.

#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "jfrw/jfrw.h"
#include "tests/samplers/cpu/own_process.h"
#include "tests/samplers/native/generated.h"
#include "tests/samplers/native/subjects.h"
#include "tests/support/files.h"
#include "tests/support/readers.h"

namespace jfrw::test {

using Worker = void (*)(subject::Callback, int is_rare);
extern "C" Worker FirstWork();
extern "C" Worker SecondWork();

namespace {

jfrw_recorder* recorder = nullptr;
std::vector<jfrw_native_frame> captured;

// Shows the frame {N, _} as the method "fN".
class Runtime {
 public:
  Runtime() {
    const jfrw_options options{
        .size = sizeof options,
        .path = path_.c_str(),
        .resolve = [](void*, jfrw_frame frame, jfrw_frame_info* info) {
          static std::string name;
          name = "f" + std::to_string(frame.id);
          info->method = name.c_str();
        }};
    REQUIRE(jfrw_start(&options, &recorder, nullptr) == JFRW_OK);
  }
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime() { jfrw_free(recorder); }

  const std::string& path() const { return path_; }

 private:
  const TempDir dir_;
  const std::string path_ = dir_.Path("a.jfr");
};

[[gnu::noipa]] void Capture() {
  captured.clear();
  const auto keep = [](void*, const jfrw_native_frame* frame) {
    captured.push_back(*frame);
    return true;
  };
  CHECK(jfrw_walk_native(recorder, nullptr, keep, nullptr));
}

template <typename Function>
jfrw_function At(Function* address) {
  jfrw_function function{};
  jfrw_error error{};
  jfrw_function_at(recorder, reinterpret_cast<void*>(address), &function,
                   &error);
  REQUIRE(std::string(error.message) == "");
  return function;
}

jfrw_function Named(const char* name) {
  jfrw_function function{};
  REQUIRE(jfrw_find_function(recorder, name, &function, nullptr) == JFRW_OK);
  return function;
}

// The positions of the captured frames that are in `function`.
std::vector<size_t> Positions(const jfrw_function& function) {
  std::vector<size_t> positions;
  for (size_t i = 0; i < captured.size(); ++i) {
    if (jfrw_frame_is_in(captured[i].frame, &function)) positions.push_back(i);
  }
  return positions;
}

TEST_CASE("a walk shows each frame's address and stack pointer") {
  const Runtime runtime;
  subject::Outer(Capture);
  CHECK(Positions(At(Capture)) == std::vector<size_t>{0});
  CHECK(Positions(Named("_ZN7subject6MiddleEPFvvE")) == std::vector<size_t>{2});
  CHECK(Positions(Named("_start")) == std::vector{captured.size() - 1});
  CHECK(Positions({}).empty());
  CHECK(captured[3].address - reinterpret_cast<uintptr_t>(subject::Outer) < 32);
  // Middle() has 20,000 bytes of locals, and Inner() sets its frame pointer
  // to 1.
  CHECK((captured[3].stack_pointer - captured[2].stack_pointer) / 100 == 200);
  CHECK(captured[1].frame_pointer == 1);

  int calls = 0;
  const auto twice = [](void* count, const jfrw_native_frame*) {
    return ++*static_cast<int*>(count) < 2;
  };
  CHECK(jfrw_walk_native(recorder, nullptr, twice, &calls));
  CHECK(calls == 2);
  const ucontext_t nowhere{};
  calls = 0;
  CHECK(!jfrw_walk_native(recorder, &nowhere, twice, &calls));
}

TEST_CASE("a function includes its cold part but not its namesake's") {
  const Runtime runtime;
  const std::vector<size_t> caller = {1};
  for (const Worker work : {FirstWork(), SecondWork()}) {
    for (const int is_rare : {0, 1}) {
      work(Capture, is_rare);
      CHECK(Positions(Named("Work.cold")).size() ==
            static_cast<size_t>(is_rare));
      CHECK(Positions(Named("Work")) == caller);
      CHECK(Positions(At(work)) == caller);
      CHECK(Positions(At(work == FirstWork() ? SecondWork() : FirstWork()))
                .empty());
    }
  }
}

TEST_CASE("functions are found in libraries and through the PLT") {
  const Runtime runtime;
  void* stub = nullptr;
  asm(JFRW_STUB_OF("lfind") : "=r"(stub));
  subject::Search(Capture);
  CHECK(Positions(At(stub)) == std::vector<size_t>{2});
  CHECK(Positions(Named("lfind")) == std::vector<size_t>{2});

  void* const library =
      dlopen(Runfile("tests/samplers/native/libfirst.so").c_str(), RTLD_NOW);
  REQUIRE(library != nullptr);
  const jfrw_function enter = Named("Enter");
  reinterpret_cast<void (*)(subject::Callback)>(dlsym(library, "Enter"))(
      Capture);
  CHECK(Positions(enter) == std::vector<size_t>{2});
  dlclose(library);

  jfrw_function none{};
  for (const char* const name : {"Wor", "ork", "", "strlen"})
    CHECK(jfrw_find_function(recorder, name, &none, nullptr) != JFRW_OK);
  CHECK(jfrw_function_at(recorder, &none, &none, nullptr) == JFRW_FAILED);
}

TEST_CASE("samples in registered code have the runtime's names") {
  const Runtime runtime;
  const Generated outer(WithFramePointer());
  const Generated inner(WithComputedJump());
  std::vector<jfrw_unwind_row> rows;
  for (const UnwindRow& row : RowsWithComputedJump())
    rows.push_back({row.offset, row.frame_size, row.saved_rbp, row.from_rbp});
  const jfrw_code_info infos[] = {
      {sizeof infos[0], outer.start(), outer.size(), 1},
      {sizeof infos[0], inner.start(), inner.size(), 2, rows.data(),
       rows.size()}};
  for (const jfrw_code_info& info : infos)
    REQUIRE(jfrw_register_code(recorder, &info, nullptr) == JFRW_OK);
  CHECK(jfrw_register_code(recorder, infos, nullptr) == JFRW_INVALID_ARGUMENT);

  const jfrw_cpu_options cpu{.size = sizeof cpu};
  jfrw_cpu_sampler* sampler = nullptr;
  REQUIRE(jfrw_cpu_start(recorder, &cpu, &sampler, nullptr) == JFRW_OK);
  void* const chain[] = {outer.start(), inner.start(),
                         reinterpret_cast<void*>(subject::Spin)};
  for (jfrw_cpu_statistics now{.size = sizeof now}; now.samples < 30;) {
    CallChain(chain);
    jfrw_cpu_get_statistics(sampler, &now);
  }
  jfrw_cpu_free(sampler);
  CHECK(jfrw_unregister_code(recorder, inner.start(), nullptr) == JFRW_OK);
  REQUIRE(jfrw_stop(recorder, nullptr) == JFRW_OK);

  std::set<std::string> paths;
  for (const ReadEvent& sample :
       ReadWith(Reader::kJdk25, runtime.path()).OfType("jdk.ExecutionSample")) {
    const ReadStack& stack = sample.stack;
    if (stack[0].method != "subject::Spin") continue;
    paths.insert(stack[1].method + " " + stack[2].method + " " +
                 stack[3].method + " " + stack.back().method);
  }
  CHECK(paths == std::set<std::string>{"f2 f1 jfrw::test::CallChain _start"});
}

void CheckGuardedReads() {
  static const size_t kBytes = 3 * size_t{1} * getpagesize();
  const auto map = [](void* at, int protection) {
    return static_cast<char*>(mmap(
        at, at == nullptr ? 2 * kBytes : kBytes, protection,
        MAP_PRIVATE | MAP_ANONYMOUS | (at == nullptr ? 0 : MAP_FIXED), -1, 0));
  };
  char* const pages = map(nullptr, PROT_NONE);
  std::memset(map(pages, PROT_READ | PROT_WRITE), 'x', kBytes);
  std::string copy(kBytes, '\0');
  errno = EDOM;
  const bool results[] = {jfrw_read(copy.data(), pages, kBytes),
                          jfrw_read(copy.data(), nullptr, 0),
                          !jfrw_read(copy.data(), pages + kBytes - 1, 2),
                          !jfrw_read(copy.data(), nullptr, 8), errno == EDOM};
  CHECK(std::ranges::count(results, true) == std::ssize(results));
  CHECK(copy == std::string(kBytes, 'x'));
  {
    const std::jthread unmapper([&](const std::stop_token& stop) {
      for (int i = 0; !stop.stop_requested(); ++i)
        map(pages, i % 2 == 0 ? PROT_NONE : PROT_READ);
    });
    int counts[2] = {};
    while (std::ranges::min(counts) < 2000)
      ++counts[jfrw_read(copy.data(), pages, kBytes) ? 1 : 0];
  }
  munmap(pages, 2 * kBytes);
}

TEST_CASE("a guarded read survives unmapping by another thread") {
  CheckGuardedReads();
}

TEST_CASE("a guarded read works where process_vm_readv is forbidden") {
  if (RanInOwnProcess()) return;
  sock_filter filter[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const sock_fprog program{std::size(filter), filter};
  REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
  CheckGuardedReads();
}

}  // namespace

}  // namespace jfrw::test
