/* Records custom events from C: a pretend server that handles 100 requests.
 *
 *   tools/bazel run //examples:events -- "$PWD/events.jfr"
 *   jfr print --events example.Request events.jfr */

#include <stdio.h>

#include "jfrw/jfrw.h"

static jfrw_result record(jfrw_recorder* recorder, jfrw_error* error) {
  static const char* const category[] = {"Example", "HTTP", NULL};
  static const jfrw_field fields[] = {
      {.name = "path", .kind = JFRW_STRING, .label = "Path"},
      {.name = "status", .kind = JFRW_INT32, .label = "Status"},
      {.name = "size",
       .kind = JFRW_INT64,
       .unit = JFRW_UNIT_BYTES,
       .label = "Response Size"},
  };
  const jfrw_event_info info = {.size = sizeof info,
                                .name = "example.Request",
                                .label = "HTTP Request",
                                .category = category,
                                .flags = JFRW_EVENT_TIMED,
                                .fields = fields,
                                .field_count = 3};
  jfrw_event* request = NULL;
  const jfrw_result result = jfrw_declare(recorder, &info, &request, error);
  if (result != JFRW_OK) return result;

  for (int i = 0; i < 100; ++i) {
    const int64_t start = jfrw_begin(request);
    char path[32];
    const int length = snprintf(path, sizeof path, "/items/%d", i);
    const jfrw_value values[] = {jfrw_text(path),
                                 jfrw_int(i % 10 == 9 ? 404 : 200),
                                 jfrw_int((int64_t)length * 1024)};
    jfrw_commit(request, start, values, 3);
  }
  return jfrw_stop(recorder, error);
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: events OUT.jfr\n");
    return 2;
  }
  const jfrw_options options = {.size = sizeof options, .path = argv[1]};
  jfrw_recorder* recorder = NULL;
  jfrw_error error;
  jfrw_result result = jfrw_start(&options, &recorder, &error);
  if (result == JFRW_OK) result = record(recorder, &error);
  jfrw_free(recorder);
  if (result != JFRW_OK) {
    fprintf(stderr, "events: %s\n", error.message);
    return 1;
  }
  printf("Wrote %s\n", argv[1]);
  return 0;
}
