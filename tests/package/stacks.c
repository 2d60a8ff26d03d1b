/* Exits with 0 if its own stack is whole and its functions can be found. */

#include <search.h>
#include <stdio.h>

#include "jfrw/jfrw.h"

static jfrw_recorder* recorder;
static jfrw_function wanted[2];
static int seen;

static bool visit(void* context, const jfrw_native_frame* frame) {
  (void)context;
  for (int i = 0; i < 2; ++i)
    seen += jfrw_frame_is_in(frame->frame, &wanted[i]);
  return true;
}

static int compare(const void* left, const void* right) {
  (void)left;
  (void)right;
  return !jfrw_walk_native(recorder, NULL, visit, NULL);
}

int main(void) {
  const jfrw_options options = {.size = sizeof options, .path = "stacks.jfr"};
  const jfrw_cpu_options cpu = {.size = sizeof cpu};
  jfrw_cpu_sampler* sampler = NULL;
  jfrw_error error;
  /* Without PIE, this is the address of a PLT entry that is not yet bound. */
  const void* const address = __extension__(const void*) lfind;
  if (jfrw_start(&options, &recorder, &error) != JFRW_OK ||
      jfrw_cpu_start(recorder, &cpu, &sampler, &error) != JFRW_OK ||
      jfrw_find_function(recorder, "main", &wanted[0], &error) != JFRW_OK ||
      jfrw_function_at(recorder, address, &wanted[1], &error) != JFRW_OK) {
    fprintf(stderr, "stacks: %s\n", error.message);
    return 2;
  }
  size_t count = 1;
  const bool whole =
      lfind(&count, &count, &count, sizeof count, compare) != NULL;
  jfrw_cpu_free(sampler);
  jfrw_free(recorder);
  return whole && seen == 2 ? 0 : 1;
}
