// The C ABI's perf map. A jfrw_perf_map is a PerfMap.

#include "samplers/perf_map/perf_map.h"

#include "jfrw/boundary.h"

namespace c = jfrw::c;

namespace {

jfrw::PerfMap* Unwrap(jfrw_perf_map* map) {
  return reinterpret_cast<jfrw::PerfMap*>(map);
}

}  // namespace

jfrw_result jfrw_perf_map_open(jfrw_perf_map** map, jfrw_error* error) {
  const auto open = [&] {
    *map = nullptr;
    JFRW_ASSIGN_OR_RETURN(auto opened, jfrw::PerfMap::Open());
    *map = reinterpret_cast<jfrw_perf_map*>(opened.release());
    return absl::OkStatus();
  };
  return c::Call(error, open, map);
}

jfrw_result jfrw_perf_map_add(jfrw_perf_map* map, const void* code, size_t size,
                              const char* name, jfrw_error* error) {
  bool added = false;
  const auto add = [&] {
    JFRW_ASSIGN_OR_RETURN(added, Unwrap(map)->Add(code, size, c::Text(name)));
    return absl::OkStatus();
  };
  const jfrw_result result = c::Call(error, add, map);
  return result == JFRW_OK && !added ? JFRW_NOT_RECORDED : result;
}

void jfrw_perf_map_free(jfrw_perf_map* map) { delete Unwrap(map); }
