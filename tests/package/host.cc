// Usage: host OUT.jfr
//
// A C++ program with its own Abseil, zstd and C++ runtime, around the C example
// and libjfrw.a. It prints a line for each thing that worked.

#include <pthread.h>
#include <zstd.h>

#include <cerrno>
#include <fstream>
#include <iostream>
#include <iterator>
#include <stdexcept>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

// The main() of examples/events.c.
extern "C" int ExampleMain(int argc, char** argv);

namespace {

bool refuse_threads = false;

int RunExample(std::string path) {
  std::string name = "events";
  char* argv[] = {name.data(), path.data(), nullptr};
  return ExampleMain(2, argv);
}

void Decompress(const std::string& from, const std::string& to) {
  std::ifstream in(from, std::ios::binary);
  const std::string packed(std::istreambuf_iterator<char>(in), {});
  std::vector<char> plain(size_t{32} << 20);
  const size_t size =
      ZSTD_decompress(plain.data(), plain.size(), packed.data(), packed.size());
  if (ZSTD_isError(size)) throw std::runtime_error(ZSTD_getErrorName(size));
  std::ofstream(to, std::ios::binary).write(plain.data(), size);
}

void* RecordAndExit(void* path) {
  struct Guard {
    ~Guard() { std::cout << "pthread_exit unwound\n"; }
  } guard;
  if (RunExample(*static_cast<std::string*>(path)) == 0) pthread_exit(nullptr);
  std::terminate();
}

}  // namespace

// The linker's --wrap names these.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" decltype(pthread_create) __real_pthread_create;
extern "C" int __wrap_pthread_create(pthread_t* thread,
                                     const pthread_attr_t* attributes,
                                     void* (*run)(void*), void* argument) {
  if (refuse_threads) return EAGAIN;
  return __real_pthread_create(thread, attributes, run, argument);
}
// NOLINTEND(readability-identifier-naming)

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::string compressed = absl::StrCat(argv[1], ".zst");

  pthread_t thread;
  if (pthread_create(&thread, nullptr, RecordAndExit, &compressed)) return 1;
  pthread_join(thread, nullptr);
  Decompress(compressed, argv[1]);

  try {
    throw std::runtime_error(absl::NotFoundError("caught").ToString());
  } catch (const std::exception& error) {
    std::cout << error.what() << '\n';
  }

  // std::thread now throws inside the library, which must turn it into an
  // error.
  refuse_threads = true;
  return RunExample(absl::StrCat(argv[1], ".refused"));
}
