/* Runs a script in unmodified Lua 5.4, and records its CPU stacks, allocations,
 * collections and errors: lua OUT.jfr SCRIPT [SETTINGS.jfc] */

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "examples/lua/heap.h"
#include "jfrw/jfrw.h"
#include "lauxlib.h"
#include "lualib.h"

enum { kDepth = 256, kPending = 128 };
#define COUNT(array) (sizeof(array) / sizeof *(array))

static jfrw_recorder* recorder;
static jfrw_cpu_sampler* sampler;
static jfrw_event *collection, *heap, *exception;
static jfrw_function interpreter;
static uint64_t scripts; /* `jfr view` takes a class with a loader for yours. */
static jfrw_error error;
static lua_State* lua;
static pthread_t lua_thread;
static int64_t heap_used, heap_peak, collections;

static void Check(jfrw_result result) {
  if (result != JFRW_OK) exit(fprintf(stderr, "%s\n", error.message) != 0);
}

/* A frame's id is the address of one of these. Lua frees it with its function.
 */
typedef struct {
  char name[64], path[256];
  bool retired; /* A finalizer can bring a function back after that. */
} Names;

static void Resolve(void* unused, jfrw_frame frame, jfrw_frame_info* info) {
  const Names* names = (const Names*)frame.id;
  (void)unused;
  info->class_name = names->path;
  info->method = names->name;
  info->line = (int32_t)frame.detail;
  info->class_loader = scripts;
}

static int RetireNames(lua_State* state) {
  Names* names = lua_touserdata(state, 1);
  const uint64_t id = (uintptr_t)names;
  names->retired = true;
  Check(jfrw_retire_frames(recorder, &id, 1, &error));
  return 0;
}

/* Pops the function that `call` describes. */
static jfrw_frame FrameOf(lua_State* state, const lua_Debug* call) {
  lua_getfield(state, LUA_REGISTRYINDEX, "names by function");
  lua_pushvalue(state, -2);
  if (lua_rawget(state, -2) == LUA_TNIL ||
      ((Names*)lua_touserdata(state, -1))->retired) {
    Names* names = lua_newuserdatauv(state, sizeof *names, 0);
    snprintf(names->name, sizeof names->name, "%s",
             call->name          ? call->name
             : call->linedefined ? "anonymous"
                                 : "main");
    snprintf(names->path, sizeof names->path, "%s",
             *call->source == '@' ? call->source + 1 : call->short_src);
    names->retired = false;
    luaL_setmetatable(state, "names");
    lua_copy(state, -1, -2);
    lua_pushvalue(state, -4);
    lua_insert(state, -2);
    lua_rawset(state, -4);
  }
  const jfrw_frame frame = {(uintptr_t)lua_touserdata(state, -1),
                            (uint32_t)call->currentline};
  lua_pop(state, 3);
  return frame;
}

/* Leaf first. `enters[i]` is whether frame i began a call of the interpreter.
 */
static size_t WalkScript(lua_State* state, jfrw_frame* frames, bool* enters) {
  size_t depth = 0;
  lua_Debug call;
  for (int level = 0; depth < kDepth && lua_getstack(state, level, &call);
       ++level) {
    lua_getinfo(state, "Slnf", &call);
    if (*call.what == 'C') {
      lua_pop(state, 1);
      if (depth > 0) enters[depth - 1] = true;
    } else {
      enters[depth] = !strcmp(call.namewhat, "metamethod") ||
                      !strcmp(call.namewhat, "for iterator");
      frames[depth++] = FrameOf(state, &call);
    }
  }
  return depth;
}

/* The handler keeps the native stack. The hook, at Lua's next safepoint, puts
 * the script's frames in place of the interpreter's. */
static struct {
  jfrw_sample sample;
  jfrw_frame frames[kDepth];
  size_t depth;
} pending[kPending];
static size_t deferred, committed;

static void CommitSamples(lua_State* state, lua_Debug* unused) {
  jfrw_frame script[kDepth], mixed[2 * kDepth];
  bool enters[kDepth];
  (void)unused;
  lua_sethook(state, NULL, 0, 0);
  const size_t script_depth = WalkScript(state, script, enters);
  CommitAllocations(script, script_depth);
  while (committed < __atomic_load_n(&deferred, __ATOMIC_ACQUIRE)) {
    const size_t slot = committed % kPending;
    jfrw_frame* leaf = mixed + COUNT(mixed);
    for (size_t native = pending[slot].depth, left = script_depth;
         native-- > 0;) {
      if (left == 0 ||
          !jfrw_frame_is_in(pending[slot].frames[native], &interpreter)) {
        *--leaf = pending[slot].frames[native];
      } else {
        do *--leaf = script[--left];
        while (left > 0 && !enters[left - 1]);
      }
    }
    const bool cut = script_depth == kDepth || pending[slot].depth == kDepth;
    const jfrw_commit_options stack = {
        sizeof stack, cut ? JFRW_COMMIT_TRUNCATED : 0, .frames = leaf,
        .depth = mixed + COUNT(mixed) - leaf};
    jfrw_cpu_commit(sampler, pending[slot].sample, &stack);
    __atomic_store_n(&committed, committed + 1, __ATOMIC_RELEASE);
  }
}

/* Signal-safe. */
static void RequestSafepoint(void) {
  lua_sethook(lua, CommitSamples, LUA_MASKRET | LUA_MASKCOUNT, 1);
}

static bool Defer(void* unused, const void* ucontext, jfrw_sample sample) {
  (void)unused;
  if (!pthread_equal(pthread_self(), lua_thread) ||
      deferred - __atomic_load_n(&committed, __ATOMIC_ACQUIRE) == kPending)
    return false;
  const size_t slot = deferred % kPending;
  pending[slot].sample = sample;
  pending[slot].depth =
      jfrw_native_stack(recorder, ucontext, pending[slot].frames, kDepth);
  __atomic_store_n(&deferred, deferred + 1, __ATOMIC_RELEASE);
  RequestSafepoint();
  return true;
}

static void* Allocate(void* unused, void* block, size_t old_size, size_t size) {
  (void)unused;
  const bool is_new = block == NULL; /* Then `old_size` is its type. */
  heap_used += (int64_t)size - (int64_t)(is_new ? 0 : old_size);
  if (heap_used > heap_peak) heap_peak = heap_used;
  if (!is_new) NoteRelease(block);
  if (size == 0) {
    free(block);
    return NULL;
  }
  void* const result = realloc(block, size);
  if (result && NoteAllocation(result, size, is_new ? old_size : LUA_TNIL))
    RequestSafepoint();
  return result;
}

/* Lua collects in small steps with no hook, so a cycle has no pause to give. */
static int RecordCollection(lua_State* state) {
  jfrw_named_value values[] = {{"gcId", jfrw_int(++collections)},
                               {"name", jfrw_text("Incremental")},
                               {"cause", jfrw_text("Allocation")}};
  jfrw_commit_named(collection, JFRW_NOW, NULL, values, COUNT(values));
  for (int after = 0; after < 2; ++after) {
    values[1] =
        (jfrw_named_value){"when", jfrw_text(after ? "After GC" : "Before GC")};
    values[2] =
        (jfrw_named_value){"heapUsed", jfrw_int(after ? heap_used : heap_peak)};
    jfrw_commit_named(heap, JFRW_NOW, NULL, values, COUNT(values));
  }
  heap_peak = heap_used;
  return lua_gettop(state);
}

static int RecordError(lua_State* state) {
  jfrw_frame frames[kDepth];
  bool enters[kDepth];
  const char* message =
      lua_type(state, 1) == LUA_TSTRING ? lua_tostring(state, 1) : NULL;
  const jfrw_commit_options stack = {
      sizeof stack, .frames = frames,
      .depth = WalkScript(state, frames, enters)};
  const jfrw_named_value values[] = {
      {"message", jfrw_text(message)},
      {"thrownClass", jfrw_text(luaL_typename(state, 1))}};
  jfrw_commit_named(exception, JFRW_NOW, &stack, values, COUNT(values));
  return 1;
}

static jfrw_event* Declare(const char* name) {
  jfrw_event* event = NULL;
  Check(jfrw_declare_standard(recorder, name, &event, &error));
  return event;
}

/* A finalizer that renews itself sees the end of each cycle. */
static const char kPrelude[] =
    "local registry, retire, collected, failed = debug.getregistry(), ...\n"
    "registry.names = {__gc = retire}\n"
    "registry['names by function'] = setmetatable({}, {__mode = 'k'})\n"
    "local function watch() setmetatable({}, {__gc = function() collected() "
    "watch() end}) end\n"
    "watch()\n"
    "function pcall(f, ...) return xpcall(f, failed, ...) end";

int main(int argc, char** argv) {
  if (argc < 3)
    return fputs("usage: lua OUT.jfr SCRIPT [SETTINGS.jfc]\n", stderr) != 0;
  const jfrw_options options = {sizeof options, .path = argv[1],
                                .resolve = Resolve};
  Check(jfrw_start(&options, &recorder, &error));
  if (argc > 3) Check(jfrw_configure_from_file(recorder, argv[3], &error));
  Check(jfrw_find_function(recorder, "luaV_execute", &interpreter, &error));
  const jfrw_named_value loader[] = {{"name", jfrw_text("scripts")}};
  Check(jfrw_register_constant(recorder, "jdk.types.ClassLoader",
                               jfrw_named(loader, 1), &scripts, &error));
  collection = Declare("jdk.GarbageCollection");
  heap = Declare("jdk.GCHeapSummary");
  exception = Declare("jdk.JavaExceptionThrow");
  Declare("jdk.JavaErrorThrow"); /* `jfr view` needs these three declared. */
  Declare("jdk.OldGarbageCollection");
  Declare("jdk.YoungGarbageCollection");

  lua = lua_newstate(Allocate, NULL);
  lua_thread = pthread_self();
  luaL_openlibs(lua);
  luaL_loadstring(lua, kPrelude);
  lua_pushcfunction(lua, RetireNames);
  lua_pushcfunction(lua, RecordCollection);
  lua_pushcfunction(lua, RecordError);
  lua_call(lua, 3, 0);

  const jfrw_cpu_options sampling = {sizeof sampling, .defer = Defer};
  Check(jfrw_cpu_start(recorder, &sampling, &sampler, &error));
  const jfrw_alloc_options following = {sizeof following, .interval = 64 << 10,
                                        .flags = JFRW_ALLOC_LIVE};
  Check(jfrw_alloc_start(recorder, &following, &heap_sampler, &error));
  lua_pushcfunction(lua, RecordError);
  const bool failed = luaL_loadfile(lua, argv[2]) || lua_pcall(lua, 0, 0, 1);
  if (failed) fprintf(stderr, "%s\n", luaL_tolstring(lua, -1, NULL));
  CommitSamples(lua, NULL);
  lua_gc(lua, LUA_GCCOLLECT); /* What is left is reachable. */
  jfrw_alloc_stop(heap_sampler);
  jfrw_cpu_stop(sampler);
  lua_close(lua);
  Check(jfrw_stop(recorder, &error));
  jfrw_cpu_free(sampler);
  jfrw_alloc_free(heap_sampler);
  jfrw_free(recorder);
  return failed;
}
