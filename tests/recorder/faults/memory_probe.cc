// memory_probe PATH LIMIT_MIB: records ever-new stacks, strings and threads in
// two rounds, and prints the most bytes that the recorder held in each.
// The last event is a "test.Last" whose one frame is new.

#include <malloc.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "recorder/plan.h"
#include "tests/recorder/test_recorder.h"

namespace {

std::atomic<int64_t> held{0};
std::atomic<int64_t> peak{0};

int64_t SizeOf(void* block) {
  if (block == nullptr) return 0;
  return static_cast<int64_t>(malloc_usable_size(block) + sizeof(size_t));
}

void* Count(void* block) {
  const int64_t now = held += SizeOf(block);
  int64_t seen = peak;
  while (now > seen && !peak.compare_exchange_weak(seen, now)) {
  }
  return block;
}

}  // namespace

// Counting at malloc, not operator new, includes zstd.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-*)
#pragma GCC visibility push(default)
extern "C" {
void* __libc_malloc(size_t);
void* __libc_calloc(size_t, size_t);
void* __libc_realloc(void*, size_t);
void* __libc_memalign(size_t, size_t);
void __libc_free(void*);

void* malloc(size_t size) noexcept { return Count(__libc_malloc(size)); }
void* calloc(size_t count, size_t size) noexcept {
  return Count(__libc_calloc(count, size));
}
void* realloc(void* block, size_t size) noexcept {
  held -= SizeOf(block);
  return Count(__libc_realloc(block, size));
}
void* aligned_alloc(size_t alignment, size_t size) noexcept {
  return Count(__libc_memalign(alignment, size));
}
int posix_memalign(void** block, size_t alignment, size_t size) noexcept {
  *block = aligned_alloc(alignment, size);
  return *block == nullptr ? ENOMEM : 0;
}
void free(void* block) noexcept {
  held -= SizeOf(block);
  __libc_free(block);
}
}
#pragma GCC visibility pop
// NOLINTEND(bugprone-reserved-identifier,readability-*)

namespace jfrw::test {
namespace {

// Names a frame by its id, padded to `detail` bytes.
class PaddingResolver : public FrameResolver {
 public:
  FrameInfo Resolve(Frame frame) override {
    name_ = "f" + std::to_string(frame.id);
    if (name_.size() < frame.detail) name_.resize(frame.detail, '_');
    return {"test/C", name_, "()V"};
  }

 private:
  std::string name_;
};

struct Shape {
  size_t depth;
  size_t new_frames;  // The others are the same in each stack.
  size_t name_size;
  size_t cost;  // Roughly what an event adds to the tables.
};
constexpr Shape kShapes[] = {{0, 0, 0, 250},
                             {16, 16, 0, 3000},
                             {256, 1, 0, 1500},
                             {2048, 2048, 200, 700'000},
                             {2048, 2048, kMaxSymbolBytes, 1'000'000}};

void Run(const std::string& path, size_t limit) {
  std::vector<Frame> stack;
  stack.reserve(kMaxStackDepth);
  const RecorderOptions options{.output = FileOutput{path},
                                .resolver = std::make_shared<PaddingResolver>(),
                                .output_timeout = std::chrono::minutes(1),
                                .memory_limit = limit};
  // The buffers count in full, whether or not their pages are touched.
  const internal::Plan plan(options, {});
  const auto base =
      held - static_cast<int64_t>(plan.leased_blocks + plan.shared_blocks);
  const auto recorder = Must(Recorder::Start(options));
  const auto event = Must(recorder->Declare<std::string_view>(
      {.name = "test.New", .stack = true}, {"text"}));
  const auto last =
      Must(recorder->Declare<>({.name = "test.Last", .stack = true}));
  uint64_t fresh = kMaxStackDepth;
  for (int round = 0; round < 2; ++round) {
    peak = 0;
    for (const Shape& shape : kShapes) {
      for (size_t added = 0; added < limit / 2; added += shape.cost) {
        stack.clear();
        for (size_t i = 0; i < shape.depth; ++i) {
          stack.push_back(
              {i < shape.new_frames ? ++fresh : i, shape.name_size});
        }
        const std::string name =
            std::to_string(++fresh) + std::string(150, 't');
        const Thread thread{.name = name, .id = static_cast<int64_t>(fresh)};
        while (!event.CommitWith({.stack = stack, .thread = &thread}, name)) {
          Must(recorder->Flush());
        }
      }
    }
    Must(recorder->Flush());
    // The second round runs with as many registered strings as are allowed.
    while (recorder->RegisterString(std::to_string(++fresh)).ok()) {
      if (fresh % 200 == 0) Must(recorder->Flush());
    }
    std::puts(std::to_string(peak - base).c_str());
  }
  stack = {{.id = kMaxStackDepth}};
  last.CommitWith({.stack = stack});
  Must(recorder->Stop());
}

}  // namespace
}  // namespace jfrw::test

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  jfrw::test::Run(argv[1], std::stoul(argv[2]) << 20);
}
