// Libraries whose file, symbols or placement are out of the ordinary.

#include <dlfcn.h>
#include <lzma.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <filesystem>
#include <string>
#include <thread>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "samplers/native/loaded_objects.h"
#include "samplers/native/native_stacks.h"
#include "samplers/native/symbols/symbolizer.h"
#include "samplers/native/symbols/xz.h"
#include "samplers/native/unwinder.h"
#include "tests/samplers/cpu/own_process.h"
#include "tests/support/files.h"

namespace jfrw::test {
namespace {

namespace fs = std::filesystem;

// For the callback, which takes no context.
std::shared_ptr<NativeStacks> stacks;
thread_local Frame frames[64];
thread_local WalkResult walk;

[[gnu::noinline]] void Capture() { walk = stacks->WalkFromCaller(frames); }

std::string Built(const std::string& name) {
  return Runfile("tests/samplers/native/" + name);
}

// A copy of a library, which is loaded at the first Enter().
class Library {
 public:
  explicit Library(const std::string& name) {
    stacks = *NativeStacks::Create();
    WriteFile(path, ReadFile(Built(name)));
  }
  ~Library() {
    if (handle_ != nullptr) dlclose(handle_);
  }

  void* Symbol(const char* name) {
    if (handle_ == nullptr) handle_ = dlopen(path.c_str(), RTLD_NOW);
    REQUIRE(handle_ != nullptr);
    return dlsym(handle_, name);
  }

  // The names of the first `count` frames in it, leaf first.
  std::string Enter(const char* entry = "Enter", size_t count = 2) {
    reinterpret_cast<void (*)(void (*)())>(Symbol(entry))(Capture);
    std::string names;
    for (const Frame frame : std::span(frames).subspan(1, count)) {
      const FrameInfo info = stacks->Resolve(frame);
      CHECK(info.class_name == "a.so");
      names.append(info.method).append(";");
    }
    return names;
  }

  const TempDir dir;
  std::string path = dir.Path("a.so");

 private:
  void* handle_ = nullptr;
};

void Objcopy(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(),
                   ReadFile(Runfile("../cc_tools/prefix")) +
                       "/bin/x86_64-conda-linux-gnu-objcopy");
  RunOrThrow(arguments);
}

// Capabilities belong to a thread, and those that it starts inherit them.
void DropCapabilities() {
  uint32_t header[] = {0x20080522, 0};
  uint32_t none[6] = {};
  REQUIRE(syscall(SYS_capset, header, none) == 0);
}

bool KernelIsAtLeast(const char* release) {
  utsname system{};
  uname(&system);
  return strverscmp(system.release, release) >= 0;
}

TEST_CASE("a deleted or replaced library has all its names without privilege") {
  if (RanInOwnProcess()) return;
  const bool privileged = GENERATE(true, false);
  const bool replaced = GENERATE(false, true);
  const bool named_before = GENERATE(false, true);
  CAPTURE(privileged, replaced, named_before);
  if (!privileged) DropCapabilities();
  Library library("libfirst.so");
  library.Symbol("Enter");
  if (named_before) library.Enter();
  fs::remove(library.path);
  if (replaced) WriteFile(library.path, ReadFile(Built("libsecond.so")));
  if (named_before || KernelIsAtLeast("5.13")) {
    CHECK(library.Enter() == "plugin::First;Enter;");
  } else {
    CHECK(library.Enter().ends_with(";Enter;"));
  }
}

TEST_CASE("a module's exported names can be read from memory alone") {
  Library library("libfirst.so");
  library.Enter();
  const auto file = native::Access::UnwinderOf(*stacks).modules().FileOf(
      static_cast<uint32_t>(frames[2].detail));
  native::SymbolTable table(
      native::ElfFile::Loaded(file.value_or(native::ModuleFile{}).loaded),
      SHT_DYNSYM, nullptr);
  CHECK(table.At(frames[2].id, true).name == "Enter");
  CHECK(table.At(frames[1].id, true).name.empty());
}

TEST_CASE("a library loaded by a relative path has names after chdir") {
  const fs::path home = fs::current_path();
  Library library("libfirst.so");
  fs::current_path(library.dir.Path());
  library.path = "./a.so";
  library.Symbol("Enter");
  fs::current_path(home);
  CHECK(library.Enter() == "plugin::First;Enter;");
}

TEST_CASE("a stripped library is named by its debug link") {
  // The first is matched by build id, and the second by checksum.
  const bool has_id = GENERATE(true, false);
  const std::string folder = GENERATE("", ".debug/");
  const bool is_stale = GENERATE(false, true);
  CAPTURE(has_id, folder, is_stale);
  Library library(has_id ? "libfirst.so" : "libsecond.so");
  fs::create_directory(library.dir.Path(".debug"));
  const std::string debug = library.dir.Path(folder + "a.debug");
  Objcopy({"--only-keep-debug", library.path, debug});
  Objcopy({"--strip-all", "--add-gnu-debuglink=" + debug, library.path});
  if (is_stale) WriteFile(debug, ReadFile(Built("libplaced.so")));
  const std::string inner = has_id ? "plugin::First" : "plugin::Second";
  CHECK(library.Enter() == (is_stale ? "" : inner) + ";Enter;");
}

std::string Xz(const std::string& text) {
  std::string stream(lzma_stream_buffer_bound(text.size()), '\0');
  size_t size = 0;
  REQUIRE(lzma_easy_buffer_encode(1, LZMA_CHECK_CRC64, nullptr,
                                  reinterpret_cast<const uint8_t*>(text.data()),
                                  text.size(),
                                  reinterpret_cast<uint8_t*>(stream.data()),
                                  &size, stream.size()) == LZMA_OK);
  return stream.substr(0, size);
}

TEST_CASE("a stripped library is named by its compressed debug data") {
  const bool is_damaged = GENERATE(false, true);
  Library library("libfirst.so");
  const std::string mini = library.dir.Path("mini");
  // As distributions make it: without what .dynsym has.
  Objcopy({"--only-keep-debug", library.path, mini});
  Objcopy({"--strip-all", "--keep-symbol=_ZN6plugin5FirstEPFvvE", mini});
  std::string stream = Xz(ReadFile(mini));
  if (is_damaged) stream[stream.size() / 2] ^= 1;
  WriteFile(mini, stream);
  Objcopy(
      {"--strip-all", "--add-section", ".gnu_debugdata=" + mini, library.path});
  CHECK(library.Enter() == (is_damaged ? ";Enter;" : "plugin::First;Enter;"));
}

TEST_CASE("debug data past the limit is refused") {
  const std::string stream = Xz(std::string(100'000, 'x'));
  CHECK(native::DecompressXz(stream, 100'000).size() == 100'000);
  CHECK(native::DecompressXz(stream, 99'999).empty());
  CHECK(native::DecompressXz(stream.substr(0, 40), 100'000).empty());
}

TEST_CASE("a symbol of size 0 names the code up to the next symbol") {
  Library library("libfirst.so");
  CHECK(library.Enter("EnterUnsized", 1) == "Unsized;");
  CHECK(library.Enter("EnterUntyped", 1) == "Untyped;");
}

TEST_CASE("a library linked at an address other than 0 is walked and named") {
  Library library("libplaced.so");
  CHECK(library.Enter() == "plugin::First;Enter;");
  CHECK_FALSE(walk.failed);
}

TEST_CASE("the search that glibc before 2.35 needs finds the same libraries") {
  Library library(GENERATE("libfirst.so", "libplaced.so"));
  for (void* const function :
       {library.Symbol("Enter"), dlsym(RTLD_DEFAULT, "getppid")}) {
    Dl_info expected{};
    REQUIRE(dladdr(function, &expected) != 0);
    const native::LoadedObject object =
        native::SearchLinkMaps(reinterpret_cast<uintptr_t>(function))
            .value_or(native::LoadedObject{});
    CHECK(object.path == expected.dli_fname);
    CHECK(reinterpret_cast<const char*>(object.segments.data()) ==
          static_cast<char*>(expected.dli_fbase) + sizeof(Elf64_Ehdr));
  }
  CHECK_FALSE(native::SearchLinkMaps(reinterpret_cast<uintptr_t>(&library)));
}

TEST_CASE("walks are complete while other threads load and unload libraries") {
  stacks = *NativeStacks::Create();
  std::atomic<int> broken = 0;
  std::vector<std::jthread> threads;
  for (const char* name : {"libfirst.so", "libsecond.so", "libplaced.so"}) {
    threads.emplace_back([&, path = Built(name)] {
      for (int i = 0; i < 1000; ++i) {
        void* const handle = dlopen(path.c_str(), RTLD_NOW);
        reinterpret_cast<void (*)(void (*)())>(dlsym(handle, "Enter"))(Capture);
        if (walk.failed) ++broken;
        dlclose(handle);
      }
    });
  }
  threads.clear();
  if (native::LoaderHasIndex()) CHECK(broken == 0);
}

}  // namespace
}  // namespace jfrw::test
