#include "examples/lua/heap.h"

#include "lua.h"

jfrw_alloc_sampler* heap_sampler;
static jfrw_alloc_counter counter;

/* The allocator may be moving Lua's stack, so samples wait for a safepoint. */
enum { kWaiting = 64 };
static struct {
  uint64_t weight;
  jfrw_alloc_info info;
} waiting[kWaiting];
static size_t waiting_count;

static const char* ClassOf(size_t kind) {
  static const char* const names[LUA_NUMTYPES] = {[LUA_TSTRING] = "string",
                                                  [LUA_TTABLE] = "table",
                                                  [LUA_TFUNCTION] = "function",
                                                  [LUA_TUSERDATA] = "userdata",
                                                  [LUA_TTHREAD] = "thread"};
  return kind < LUA_NUMTYPES && names[kind] ? names[kind] : "storage";
}

bool NoteAllocation(const void* block, size_t bytes, size_t kind) {
  if (!jfrw_alloc_count(&counter, bytes)) return false;
  const uint64_t weight = jfrw_alloc_weigh(heap_sampler, &counter, bytes);
  if (weight == 0) return false;
  if (waiting_count == kWaiting) CommitAllocations(NULL, 0);
  waiting[waiting_count].weight = weight;
  waiting[waiting_count++].info =
      (jfrw_alloc_info){sizeof(jfrw_alloc_info), .id = (uintptr_t)block,
                        .bytes = bytes, .class_name = ClassOf(kind)};
  return true;
}

void NoteRelease(const void* block) {
  jfrw_alloc_forget(heap_sampler, (uintptr_t)block);
  for (size_t i = 0; i < waiting_count; ++i) {
    if (waiting[i].info.id == (uintptr_t)block) waiting[i].info.id = 0;
  }
}

void CommitAllocations(const jfrw_frame* frames, size_t depth) {
  for (size_t i = 0; i < waiting_count; ++i) {
    waiting[i].info.frames = frames;
    waiting[i].info.depth = depth;
    jfrw_alloc_record(heap_sampler, waiting[i].weight, &waiting[i].info);
  }
  waiting_count = 0;
}
