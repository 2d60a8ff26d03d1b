#include "tools/cli/diff/page.h"
namespace jfrw::cli::diff {
std::string Page(const Comparison&, const BySide<std::string>&) { return ""; }
}  // namespace jfrw::cli::diff
