#include "profile/allocation_sites.h"

#include <algorithm>
#include <string_view>

#include "profile/name_pattern.h"

namespace jfrw::profile {
namespace {

// Each list is of globs, with commas between them.
constexpr std::string_view kJdkBasics =
    "java.lang.*,java.util.*,java.nio.*,jdk.internal.*";

// Functions that allocate for their caller. CodeKinds knows the C++ and Rust
// libraries.
constexpr std::string_view kAllocators =
    "malloc,calloc,realloc,reallocarray,valloc,pvalloc,memalign,aligned_alloc,"
    "posix_memalign,*alloc_hook,*memalign_hook,operator new*,_Zn?m*,"
    "strdup,strndup,wcsdup,asprintf,vasprintf,"
    "xmalloc,xcalloc,xrealloc,xstrdup,xstrndup,xmemdup,xnmalloc,xzalloc,"
    "safe_*alloc,checked_*alloc,my_*alloc,my_strdup,av_*alloc*,ngx_*alloc,"
    "CRYPTO_*alloc,CRYPTO_strdup,uv__*alloc,ruby_x*alloc*,dbgMalloc,g_strdup*,"
    "g_malloc*,g_realloc*,g_slice_alloc*,zmalloc*,zcalloc*,zrealloc*,"
    "je_*,mallocx,rallocx,tc_*alloc*,tc_new*,tcmalloc::*,mi_*alloc*,mi_new*,"
    "jfrw::*,_PyMem_*,PyMem_*,*PyObject_?alloc,*PyObject_Realloc,"
    "sqlite3*Malloc*,sqlite3*Realloc*,_cgo_*_Cfunc__Cmalloc,"
    // HotSpot's.
    "os::malloc,os::realloc,os::strdup*,permit_forbidden_function::*,"
    "AllocateHeap,ReallocateHeap,*::operator new*,Arena::*,ChunkPool::*,"
    "resource_allocate_bytes,resource_reallocate_bytes,"
    "GrowableArray*,MallocArrayAllocator*";

// As frames that have no function's name show them.
constexpr std::string_view kAllocatorLibraries =
    "*libc.so*,*libc-2*,*ld-musl-*,*libstdc++*,*libc++*,*libjemalloc*,"
    "*libtcmalloc*,*libjfrw*,*libasyncProfiler*";

}  // namespace

bool AllocationSites::IsPlumbing(uint32_t frame) {
  if (frame >= is_plumbing_.size()) is_plumbing_.resize(frame + 1);
  std::optional<bool>& known = is_plumbing_[frame];
  if (!known) {
    const std::string_view globs = kinds_.IsManaged(frame) ? kJdkBasics
                                   : kinds_.Of(frame) == CodeKind::kUnnamed
                                       ? kAllocatorLibraries
                                       : kAllocators;
    known = MatchesAnyGlob(globs,
                           ShortFullName(profile_, profile_.MethodOf(frame)));
  }
  return *known;
}

AllocationSites::Frames AllocationSites::ManagedPart(Frames frames) const {
  return {std::ranges::find_if(
              frames, [&](uint32_t frame) { return kinds_.IsManaged(frame); }),
          frames.end()};
}

std::optional<uint32_t> AllocationSites::FirstFrom(CodeKind least,
                                                   Frames frames) {
  for (const uint32_t frame : frames) {
    if (kinds_.IsManaged(frame) == kinds_.IsManaged(frames[0]) &&
        kinds_.Of(frame) >= least && !IsPlumbing(frame))
      return profile_.frames[frame].method;
  }
  return std::nullopt;
}

uint32_t AllocationSites::AllocatorOf(const Profile::Stack& stack) const {
  const Frames managed = ManagedPart(stack.frames);
  return profile_.frames[managed.empty() ? stack.frames[0] : managed[0]].method;
}

AllocationSite AllocationSites::OfObject(const Profile::Stack& stack) {
  const Frames frames = ManagedPart(stack.frames);
  if (frames.empty()) return OfBlock(stack);
  std::optional<uint32_t> method = FirstFrom(CodeKind::kLibrary, frames);
  if (!method) method = FirstFrom(CodeKind::kUnnamed, frames);
  AllocationSite site{method.value_or(AllocatorOf(stack))};
  if (const auto caller = FirstFrom(CodeKind::kApplication, frames);
      caller != method)
    site.caller = caller;
  return site;
}

AllocationSite AllocationSites::OfBlock(const Profile::Stack& stack) {
  const Frames managed = ManagedPart(stack.frames);
  const Frames native =
      Frames(stack.frames).first(stack.frames.size() - managed.size());
  std::optional<uint32_t> function = FirstFrom(CodeKind::kApplication, native);
  if (!function) {
    // Stripped code, or the C library's own.
    for (const uint32_t frame : native) {
      if (IsPlumbing(frame)) continue;
      if (!function) function = profile_.frames[frame].method;
      if (kinds_.Of(frame) != CodeKind::kUnnamed) continue;
      function = profile_.frames[frame].method;
      break;
    }
  }
  if (managed.empty())
    return {function.value_or(profile_.frames[native.back()].method)};
  const uint32_t nearest = profile_.frames[managed[0]].method;
  AllocationSite site{function.value_or(nearest)};
  if (function) site.managed = nearest;
  std::optional<uint32_t> caller = FirstFrom(CodeKind::kApplication, managed);
  if (!caller) caller = FirstFrom(CodeKind::kLibrary, managed);
  if (caller != nearest) site.caller = caller;
  return site;
}

}  // namespace jfrw::profile
