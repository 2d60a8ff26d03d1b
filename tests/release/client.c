/* A user's C program, written for release b768ea2, that calls every function of
 * its header. Never adapt it to a change: see docs/compatibility.md.
 *
 * Usage: client file|repository|stream|callback|killed PATH
 *
 * Writes 60 samples and 3 waits on known stacks, and a few events of its own.
 * Or: client sampled PATH, which profiles itself. */
#define _GNU_SOURCE /* NOLINT: glibc's name. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef WITH_INSTALLED_HEADER
#include <jfrw/jfrw.h>
#else
#include "tests/release/b768ea2/jfrw.h"
#endif

#define CHECK(condition) check((condition), #condition)
#define OK(call) check((call) == JFRW_OK, #call)

static jfrw_error error;
static int output_fd = -1;
static int64_t ticks = 1000000;

static void check(bool holds, const char* text) {
  if (holds) return;
  (void)fprintf(stderr, "client: %s failed: %s\n", text, error.message);
  _exit(1);
}

static int64_t read_clock(void* context) {
  return __atomic_load_n((int64_t*)context, __ATOMIC_RELAXED);
}

static void advance(int64_t micros) {
  __atomic_fetch_add(&ticks, micros, __ATOMIC_RELAXED);
}

static void resolve(void* context, jfrw_frame frame, jfrw_frame_info* info) {
  static const char* const names[] = {"main", "parse", "render"};
  CHECK(context == &ticks);
  info->class_name = "app/Script";
  info->method = names[frame.id];
  info->descriptor = "(I)V";
  info->line = (int32_t)frame.detail;
  info->type = JFRW_FRAME_COMPILED;
}

static void log_line(void* context, jfrw_log_level level, const char* text) {
  check(context == &ticks && level == JFRW_LOG_INFO, text);
}

static int write_chunk(void* context, const void* bytes, size_t size) {
  CHECK(context == &ticks && write(output_fd, bytes, size) == (ssize_t)size);
  return 0;
}

static const jfrw_frame parse[] = {{1, 20}, {0, 10}};
static const jfrw_frame render[] = {{2, 30}, {0, 11}};

static void write_samples(jfrw_recorder* recorder) {
  jfrw_event* sample = NULL;
  const jfrw_value runnable = jfrw_int(2);
  jfrw_commit_options raw = {.size = sizeof raw, .frames = parse, .depth = 2};
  jfrw_commit_options registered = {.size = sizeof registered,
                                    .flags = JFRW_COMMIT_FROM_SIGNAL};
  OK(jfrw_declare_standard(recorder, "jdk.ExecutionSample", &sample, &error));
  OK(jfrw_register_stack(recorder, render, 2, &registered.stack_handle,
                         &error));
  for (int i = 0; i < 60; ++i) {
    advance(10000);
    OK(jfrw_commit_with(sample, JFRW_NOW, i % 3 ? &raw : &registered, &runnable,
                        1));
    if (i == 30) OK(jfrw_flush(recorder, &error));
  }
}

static void write_waits(jfrw_recorder* recorder, const jfrw_thread* owner) {
  jfrw_lock_sampler* locks = NULL;
  const jfrw_lock_options options = {sizeof options, 5000};
  const jfrw_lock_info info = {sizeof info, 7, "app/Queue", owner, NULL,
                               parse,       2};
  OK(jfrw_lock_start(recorder, &options, &locks, &error));
  for (int i = 0; i < 3; ++i) {
    const int64_t start = jfrw_lock_begin(locks);
    advance(2000);
    OK(jfrw_lock_end(locks, start, &info));
  }
  jfrw_lock_stop(locks);
  jfrw_lock_free(locks);
}

static void write_request(jfrw_recorder* recorder, const jfrw_thread* peer) {
  static const char* const category[] = {"App", NULL};
  static const jfrw_field fields[] = {
      {"ok", JFRW_BOOL, JFRW_UNIT_NONE, NULL, NULL},
      {"status", JFRW_INT32, JFRW_UNIT_NONE, "Status", "As in HTTP"},
      {"queued", JFRW_INT64, JFRW_UNIT_MILLISECONDS, NULL, NULL},
      {"size", JFRW_UINT64, JFRW_UNIT_BYTES, NULL, NULL},
      {"load", JFRW_FLOAT, JFRW_UNIT_FRACTION, NULL, NULL},
      {"score", JFRW_DOUBLE, JFRW_UNIT_NONE, NULL, NULL},
      {"path", JFRW_STRING, JFRW_UNIT_NONE, NULL, NULL},
      {"verb", JFRW_STRING, JFRW_UNIT_NONE, NULL, NULL},
      {"handler", JFRW_CLASS, JFRW_UNIT_NONE, NULL, NULL},
      {"peer", JFRW_THREAD, JFRW_UNIT_NONE, NULL, NULL}};
  const jfrw_event_info info = {sizeof info, "app.Request",    "Request", NULL,
                                category,    JFRW_EVENT_TIMED, fields,    10};
  jfrw_event* request = NULL;
  uint64_t verb = 0;
  OK(jfrw_declare(recorder, &info, &request, &error));
  OK(jfrw_register_string(recorder, "GET", 3, &verb, &error));
  const jfrw_value values[] = {jfrw_int(1),
                               jfrw_int(404),
                               jfrw_int(7),
                               jfrw_int(2048),
                               jfrw_real(0.5),
                               jfrw_real(2.25),
                               jfrw_text_n("/index?", 6),
                               jfrw_registered(verb),
                               jfrw_text("app/Index"),
                               jfrw_thread_value(peer)};
  jfrw_set_enabled(request, false);
  CHECK(!jfrw_is_enabled(request));
  jfrw_set_enabled(request, true);
  jfrw_set_threshold(request, 1000000);
  const int64_t start = jfrw_begin(request);
  CHECK(start == jfrw_now(recorder));
  CHECK(jfrw_commit(request, start, values, 10) == JFRW_NOT_RECORDED);
  advance(3000);
  CHECK(jfrw_commit(request, start, values, 9) == JFRW_INVALID_ARGUMENT);
  OK(jfrw_commit(request, start, values, 10));
}

static size_t walk(void* context, const void* ucontext, jfrw_frame* frames,
                   size_t capacity, bool* failed) {
  const size_t depth = jfrw_native_stack(context, ucontext, frames, capacity);
  *failed = depth == 0;
  return depth;
}

static void profile_self(const char* path) {
  const jfrw_options options = {.size = sizeof options, .path = path};
  jfrw_recorder* recorder = NULL;
  OK(jfrw_start(&options, &recorder, &error));
  const jfrw_cpu_options cpu = {sizeof cpu, 1000000, 0, 0, walk, recorder};
  jfrw_cpu_sampler* sampler = NULL;
  jfrw_cpu_statistics counts = {.size = sizeof counts};
  OK(jfrw_cpu_start(recorder, &cpu, &sampler, &error));
  jfrw_cpu_add_current_thread(sampler);
  while (counts.samples < 50) OK(jfrw_cpu_get_statistics(sampler, &counts));
  jfrw_cpu_remove_current_thread(sampler);
  jfrw_cpu_stop(sampler);
  jfrw_cpu_free(sampler);
  OK(jfrw_dump(recorder, "dump.jfr", &error));
  jfrw_free(recorder);

  jfrw_perf_map* map = NULL;
  char map_path[64];
  OK(jfrw_perf_map_open(&map, &error));
  OK(jfrw_perf_map_add(map, parse, 16, "parse", &error));
  jfrw_perf_map_free(map);
  (void)snprintf(map_path, sizeof map_path, "/tmp/perf-%d.map", (int)getpid());
  CHECK(unlink(map_path) == 0);
}

static int32_t output_named(const char* name) {
  if (strcmp(name, "repository") == 0) return JFRW_OUTPUT_REPOSITORY;
  if (strcmp(name, "stream") == 0) return JFRW_OUTPUT_STREAM;
  return strcmp(name, "callback") == 0 ? JFRW_OUTPUT_CALLBACK
                                       : JFRW_OUTPUT_FILE;
}

int main(int argc, char** argv) {
  CHECK(argc == 3);
  if (strcmp(argv[1], "sampled") == 0) {
    profile_self(argv[2]);
    return 0;
  }
  const int32_t output = output_named(argv[1]);
  if (output >= JFRW_OUTPUT_STREAM) output_fd = creat(argv[2], 0600);
  const jfrw_options options = {.size = sizeof options,
                                .context = &ticks,
                                .name = "client",
                                .output = output,
                                .fd = output_fd,
                                .path = argv[2],
                                .write_chunk = write_chunk,
                                .clock = "script",
                                .read_clock = read_clock,
                                .ticks_per_second = 1000000,
                                .resolve = resolve,
                                .log = log_line,
                                .output_timeout_nanos = 60000000000};
  const jfrw_thread_info worker_info = {
      sizeof worker_info, "worker", "pool", 1, 0, 1};
  const jfrw_thread_info peer_info = {sizeof peer_info, "peer", NULL, 2, 9, 0};
  jfrw_recorder* recorder = NULL;
  jfrw_thread* worker = NULL;
  jfrw_thread* peer = NULL;
  OK(jfrw_start(&options, &recorder, &error));
  OK(jfrw_thread_new(&worker_info, &worker, &error));
  OK(jfrw_thread_new(&peer_info, &peer, &error));
  jfrw_set_current_thread(worker);
  write_samples(recorder);
  write_waits(recorder, peer);
  write_request(recorder, peer);
  OK(jfrw_flush(recorder, &error));
  if (strcmp(argv[1], "killed") == 0) (void)raise(SIGKILL);
  OK(jfrw_stop(recorder, &error));

  /* The library must not write past the struct that this program knows. */
  struct {
    jfrw_statistics counts;
    uint64_t after;
  } guarded = {{.size = sizeof guarded.counts}, 42};
  OK(jfrw_get_statistics(recorder, &guarded.counts));
  CHECK(guarded.counts.events_written == 64 && guarded.counts.events_lost == 0);
  CHECK(guarded.after == 42);
  jfrw_free(recorder);
  jfrw_set_current_thread(NULL);
  jfrw_thread_free(worker);
  jfrw_thread_free(peer);
  return 0;
}
