#include "tools/cli/flame/page.h"

#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "jfr_format/utf8.h"

namespace jfrw::cli {
// BUILD.bazel makes these from page.html, page.css and page.js.
extern const char kHtml[];
extern const char kStyle[];
extern const char kScript[];

namespace {

// Without a '<', nothing can end the script element or open a comment in it.
std::string JsonString(std::string_view text) {
  std::string storage;
  std::string out = "\"";
  for (const char c : format::ToValidUtf8(text, storage)) {
    const auto byte = static_cast<uint8_t>(c);
    if (byte < 0x20 || c == '"' || c == '\\' || c == '<') {
      absl::StrAppend(&out, "\\u", absl::Hex(byte, absl::kZeroPad4));
    } else {
      out += c;
    }
  }
  return out + '"';
}

// A frame is [name, type], and frame 0 is the root. A view's nodes are four
// numbers each: depth, frame, left and weight.
std::string Json(std::string_view title, std::span<const FlameGraph> graphs) {
  // By address, which equal names share.
  std::map<std::pair<const void*, std::string_view>, size_t> indexes;
  std::string frames;
  std::string views;
  for (const FlameGraph& graph : graphs) {
    absl::StrAppend(
        &views, views.empty() ? "" : ",",
        "{\"name\":", JsonString(graph.view->title),
        ",\"unit\":", JsonString(graph.view->UnitName()),
        ",\"notes\":", JsonString(absl::StrJoin(graph.view->notes, "; ")),
        ",\"hidden\":", JsonString(graph.hidden), ",\"nodes\":[");
    for (const FlameGraph::Node& node : graph.nodes) {
      const auto [frame, is_new] =
          indexes.try_emplace({node.name.data(), node.type}, indexes.size());
      if (is_new) {
        absl::StrAppend(&frames, frames.empty() ? "[" : ",[",
                        JsonString(node.name), ",", JsonString(node.type), "]");
      }
      absl::StrAppend(&views, node.depth == 0 ? "" : ",", node.depth, ",",
                      frame->second, ",", node.left, ",", node.weight);
    }
    views += "]}";
  }
  return absl::StrCat("{\"title\":", JsonString(title), ",\"frames\":[", frames,
                      "],\"views\":[", views, "]}");
}

}  // namespace

std::string FlamePage(std::string_view title,
                      std::span<const FlameGraph> graphs) {
  return absl::StrReplaceAll(kHtml, {{"{{style}}", kStyle},
                                     {"{{script}}", kScript},
                                     {"{{profile}}", Json(title, graphs)}});
}

}  // namespace jfrw::cli
