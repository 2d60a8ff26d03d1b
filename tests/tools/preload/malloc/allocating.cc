// Allocates in known ways, and prints "SITE ALLOCATED UNFREED" for each
// function whose name starts with Site. It exits with 1 if a call misbehaves.
// The test compiles it as a user would, with a shared C++ runtime.
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <new>

// NOLINTBEGIN: it leaks, and misuses the allocator, on purpose.
#define EXPECT(condition)                             \
  if (!(condition)) {                                 \
    std::fprintf(stderr, "failed: %s\n", #condition); \
    _exit(1);                                         \
  }

namespace {

constexpr size_t kSize = 4096;
constexpr std::align_val_t kAlign{256};
volatile size_t too_much = SIZE_MAX / 4;
char text[kSize];
const bool has_jemalloc = dlsym(RTLD_DEFAULT, "mallctl") != nullptr;

void Tell(const char* site, size_t allocated, size_t unfreed) {
  std::printf("%s %zu %zu\n", site, allocated, unfreed);
  std::fflush(stdout);
}

template <typename Result, typename... Arguments>
Result CallByName(const char* name, Arguments... arguments) {
  void* const function = dlsym(RTLD_DEFAULT, name);
  EXPECT(function != nullptr);
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

void* PosixMemalign() {
  void* block = nullptr;
  EXPECT(posix_memalign(&block, 3, kSize) == EINVAL && block == nullptr);
  EXPECT(posix_memalign(&block, 256, kSize) == 0);
  return block;
}

// The pinned jemalloc has no aligned_alloc, and cannot free glibc's block.
void* AlignedAlloc() {
  return has_jemalloc ? memalign(256, kSize) : aligned_alloc(256, kSize);
}

// Frees the last two of three blocks. It allocates nothing in between, so no
// reuse of an address can hide a missed release.
#define FORM(name, allocate, release)               \
  extern "C" void Site##name() {                    \
    void* blocks[3];                                \
    for (void*& block : blocks) block = allocate;   \
    for (void* p : blocks) EXPECT(p != nullptr);    \
    errno = EDOM;                                   \
    for (void* p : {blocks[1], blocks[2]}) release; \
    EXPECT(errno == EDOM);                          \
    Tell("Site" #name, 3 * kSize, kSize);           \
  }                                                 \
  const int registered_##name = (forms[form_count++] = Site##name, 0);

void (*forms[64])();
int form_count = 0;

}  // namespace

using std::nothrow;

FORM(Malloc, malloc(kSize), free(p))
FORM(Calloc, calloc(4, kSize / 4), free(p))
FORM(ReallocNull, realloc(nullptr, kSize), EXPECT(realloc(p, 0) == nullptr))
FORM(Array, CallByName<void*>("reallocarray", nullptr, 4L, kSize / 4), free(p))
FORM(Posix, PosixMemalign(), free(p))
FORM(Memalign, memalign(256, kSize), free(p))
FORM(Valloc, valloc(kSize), free(p))
FORM(Strdup, strdup(text), free(p))
FORM(Sized, malloc(kSize), CallByName<void>("free_sized", p, kSize))
FORM(Aligned, AlignedAlloc(),
     CallByName<void>("free_aligned_sized", p, 256L, kSize))
FORM(Mallocx, CallByName<void*>("mallocx", kSize, 0x48),
     CallByName<void>("dallocx", p, 0))
FORM(MallocxSized, CallByName<void*>("mallocx", kSize, 0),
     CallByName<void>("sdallocx", p, kSize, 0))
FORM(New, operator new(kSize), operator delete(p))
FORM(NewSized, operator new(kSize), operator delete(p, kSize))
FORM(NewNothrow, operator new(kSize, nothrow), operator delete(p, nothrow))
FORM(NewAligned, operator new(kSize, kAlign), operator delete(p, kAlign))
FORM(NewAlignedSized, operator new(kSize, kAlign),
                      operator delete(p, kSize, kAlign))
FORM(NewAlignedNothrow, operator new(kSize, kAlign, nothrow),
                        operator delete(p, kAlign, nothrow))
FORM(News, operator new[](kSize), operator delete[](p))
FORM(NewsSized, operator new[](kSize), operator delete[](p, kSize))
FORM(NewsNothrow, operator new[](kSize, nothrow), operator delete[](p, nothrow))
FORM(NewsAligned, operator new[](kSize, kAlign), operator delete[](p, kAlign))
FORM(NewsAlignedSized, operator new[](kSize, kAlign),
                       operator delete[](p, kSize, kAlign))
FORM(NewsAlignedNothrow, operator new[](kSize, kAlign, nothrow),
                         operator delete[](p, kAlign, nothrow))

extern "C" {

// jemalloc has no pvalloc, and its free cannot take glibc's block.
void SitePvalloc() {
  EXPECT(pvalloc(kSize) != nullptr);
  Tell(__func__, kSize, kSize);
}

void SiteRealloc() {
  void* block = realloc(malloc(1000), 300000);
  block = realloc(block, 200000);
  EXPECT(block != nullptr);
  Tell(__func__, 501000, 200000);
}

void SiteRallocx() {
  void* const block = CallByName<void*>("mallocx", 1000L, 0);
  EXPECT(CallByName<void*>("rallocx", block, 50000L, 0) != nullptr);
  Tell(__func__, 51000, 50000);
}

void SiteFailedRealloc() {
  void* const kept = malloc(1000);
  void* const freed = malloc(3000);
  EXPECT(realloc(kept, too_much) == nullptr && errno == ENOMEM);
  EXPECT(realloc(freed, too_much) == nullptr);
  EXPECT(malloc(too_much) == nullptr && calloc(too_much, 64) == nullptr);
  EXPECT(CallByName<void*>("reallocarray", kept, too_much, 64L) == nullptr);
  free(freed);
  Tell(__func__, 4000, 1000);
}

void SiteThreadExit(void* block) {
  free(block);
  EXPECT(malloc(700) != nullptr);
  Tell(__func__, 700, 700);
}

// Another thread, with the smallest stack, frees the block as it exits.
void* SiteHandOver() {
  Tell(__func__, 5000, 0);
  return malloc(5000);
}

void* HoldUntilExit(void* block) {
  pthread_key_t key;
  pthread_key_create(&key, SiteThreadExit);
  pthread_setspecific(key, block);
  return nullptr;
}

void RunSmallThread() {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
  pthread_t thread;
  EXPECT(pthread_create(&thread, &attributes, HoldUntilExit, SiteHandOver()) ==
         0);
  pthread_join(thread, nullptr);
}

void RunOutOfMemory() {
  static int handled = 0;
  std::set_new_handler([] {
    if (++handled == 2) std::set_new_handler(nullptr);
  });
  int caught = 0;
  try {
    operator delete[](operator new[](too_much));
  } catch (const std::bad_alloc&) {
    ++caught;
  }
  try {
    operator delete(operator new(too_much, kAlign), kAlign);
  } catch (const std::bad_alloc&) {
    ++caught;
  }
  EXPECT(handled == 2 && caught == 2);
  EXPECT(operator new(too_much, nothrow) == nullptr);
}

void Forms() {
  std::memset(text, 'x', kSize - 1);
  RunOutOfMemory();
  for (int i = 0; i < form_count; ++i) forms[i]();
  SitePvalloc();
  SiteRealloc();
  SiteRallocx();
  SiteFailedRealloc();
  RunSmallThread();
}

// Each allocates 32 MiB, and frees every other block.
#define STREAM(name, size)                         \
  void* name(void*) {                              \
    constexpr size_t kBytes = 32 << 20;            \
    for (size_t i = 0; i < kBytes / (size); ++i) { \
      void* const block = malloc(size);            \
      if (i % 2 == 0) free(block);                 \
    }                                              \
    Tell(__func__, kBytes, kBytes / 2);            \
    return nullptr;                                \
  }
STREAM(SiteSmall, 64)
STREAM(SiteNear, 16 << 10)
STREAM(SiteLarge, 1 << 20)

void Streams() {
  pthread_t small, near;
  pthread_create(&small, nullptr, SiteSmall, nullptr);
  pthread_create(&near, nullptr, SiteNear, nullptr);
  SiteLarge(nullptr);
  pthread_join(small, nullptr);
  pthread_join(near, nullptr);
}

#define LEAK(name, size)             \
  void name() {                      \
    EXPECT(malloc(size) != nullptr); \
    Tell(__func__, size, size);      \
  }
LEAK(SiteParent, 1 << 20)
LEAK(SiteForked, 2 << 20)
LEAK(SiteFailedExec, 3 << 20)
LEAK(SiteExecuted, 4 << 20)

void Await(pid_t child) {
  int status = 1;
  EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

void Family(char* program) {
  SiteParent();
  pid_t child = fork();
  if (child == 0) {
    SiteForked();
    _exit(0);
  }
  Await(child);
  child = vfork();
  if (child == 0) {
    free(malloc(1 << 20));
    execl(program, program, "executed", nullptr);
    _exit(1);
  }
  Await(child);
  execl("/dev/null", "null", nullptr);
  SiteFailedExec();
}

}  // extern "C"

int main(int, char** argv) {
  Tell("start", 0, 0);  // stdout's buffer is at no site.
  if (std::strcmp(argv[1], "forms") == 0) Forms();
  if (std::strcmp(argv[1], "streams") == 0) Streams();
  if (std::strcmp(argv[1], "family") == 0) Family(argv[0]);
  if (std::strcmp(argv[1], "executed") == 0) SiteExecuted();
}
// NOLINTEND
