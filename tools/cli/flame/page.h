#ifndef JFRW_TOOLS_CLI_FLAME_PAGE_H_
#define JFRW_TOOLS_CLI_FLAME_PAGE_H_

#include <span>
#include <string>
#include <string_view>

#include "tools/cli/flame/graph.h"

namespace jfrw::cli {

// A whole HTML page, which opens on the first of `graphs`.
std::string FlamePage(std::string_view title,
                      std::span<const FlameGraph> graphs);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_FLAME_PAGE_H_
