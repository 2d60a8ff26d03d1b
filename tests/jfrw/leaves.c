/* Commits 1000 events, and ends without jfrw_stop(): leaves FILE return|exit.
 * The resolver's context is on the stack of main(). */

#include <stdlib.h>
#include <string.h>

#include "jfrw/jfrw.h"

static void Resolve(void* context, jfrw_frame frame, jfrw_frame_info* info) {
  (void)frame;
  info->method = *(const char**)context;
}

int main(int argc, char** argv) {
  const char* name = "named";
  const jfrw_options options = {sizeof options, (void*)&name, .path = argv[1],
                                .resolve = Resolve,
                                .flush_nanos = 3600000000000};
  const jfrw_event_info info = {sizeof info, "test.Event",
                                .flags = JFRW_EVENT_STACK};
  const jfrw_frame frame = {1, 1};
  const jfrw_commit_options stack = {sizeof stack, .frames = &frame,
                                     .depth = 1};
  static jfrw_recorder* recorder;
  jfrw_event* event = NULL;
  if (argc != 3 || jfrw_start(&options, &recorder, NULL) != JFRW_OK ||
      jfrw_declare(recorder, &info, &event, NULL) != JFRW_OK)
    return 1;
  for (int i = 0; i < 999; ++i) jfrw_commit(event, JFRW_NOW, NULL, 0);
  jfrw_commit_with(event, JFRW_NOW, &stack, NULL, 0);
  if (strcmp(argv[2], "exit") == 0) exit(0);
  return 0;
}
