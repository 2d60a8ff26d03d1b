#include "tools/cli/flame/picture.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "tools/cli/flame/tree.h"
#include "tools/cli/read_profile.h"
#include "tools/cli/terminal.h"

namespace jfrw::cli {
namespace {

using profile::Profile;

// In pixels.
constexpr int kWidth = 1200;
constexpr int kMargin = 10;
constexpr int kGraphWidth = kWidth - 2 * kMargin;
constexpr int kRowHeight = 17;
constexpr double kNarrowest = 0.25;
constexpr double kLetterWidth = 6.7;  // Of an 11-pixel monospace font.

constexpr size_t kMaxTooltipLetters = 500;
constexpr size_t kSvgPiece = size_t{1} << 16;

// XML has no way to write a control character, U+FFFE or U+FFFF.
std::string Xml(std::string_view text) {
  return absl::StrReplaceAll(Printable(text), {{"&", "&amp;"},
                                               {"<", "&lt;"},
                                               {">", "&gt;"},
                                               {"\xef\xbf\xbe", "\\ufffe"},
                                               {"\xef\xbf\xbf", "\\uffff"}});
}

// At most `letters` code points, with an ellipsis if some are missing.
std::string Shortened(std::string_view text, size_t letters) {
  size_t cut = 0;
  for (size_t i = 0, seen = 0; i < text.size(); ++i) {
    if ((text[i] & 0xc0) == 0x80) continue;
    if (++seen > letters) return absl::StrCat(text.substr(0, cut), "…");
    cut = i;
  }
  return std::string(text);
}

// Drops the package before it cuts the end off.
std::string FitLabel(std::string_view name, size_t letters) {
  for (size_t i = 0; name.size() > letters && i + 1 < name.size(); ++i) {
    if (name[i] == '.' && absl::ascii_isupper(name[i + 1])) {
      name.remove_prefix(i + 1);
      break;
    }
    if (!absl::ascii_islower(name[i]) && !absl::ascii_isdigit(name[i]) &&
        name[i] != '.' && name[i] != '_') {
      break;
    }
  }
  return Shortened(name, letters);
}

std::string AmountText(const Profile::View& view, uint64_t amount) {
  if (view.unit == profile::WeightUnit::kNanoseconds)
    return FormatNanos(amount);
  std::string_view unit = view.UnitName();
  if (amount == 1) unit.remove_suffix(1);
  return absl::StrCat(amount, " ", unit);
}

// Some viewers of SVG know no hsl().
std::string RgbOf(const FrameStyle& style) {
  const double lightness = style.lightness / 100.0;
  const double chroma =
      style.saturation / 100.0 * std::min(lightness, 1 - lightness);
  const auto channel = [&](int offset) {
    const double sector = (offset + style.hue) % 360 / 30.0;
    return static_cast<int>(
        255 * (lightness - chroma * std::clamp(std::min(sector - 3, 9 - sector),
                                               -1.0, 1.0)));
  };
  return absl::StrFormat("#%02x%02x%02x", channel(0), channel(240),
                         channel(120));
}

// Everything above the graph, which starts at the returned height.
int AppendHeading(const std::vector<TreeNode>& nodes, const std::string& title,
                  const std::vector<std::string>& lines, std::string& svg) {
  uint32_t rows = 0;
  std::array<bool, std::size(kFrameStyles)> is_used{};
  for (const TreeNode& node : nodes) {
    rows = std::max(rows, node.depth + 1);
    if (node.depth > 0) is_used[node.style] = true;
  }
  const int top = 52 + kRowHeight * static_cast<int>(lines.size());
  absl::StrAppendFormat(
      &svg,
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%1$d\" "
      "height=\"%2$d\" viewBox=\"0 0 %1$d %2$d\" font-family=\"monospace\" "
      "font-size=\"11\" fill=\"#14191f\">\n<title>%3$s</title>\n"
      "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
      "<text x=\"%4$d\" y=\"22\" font-size=\"15\" font-weight=\"bold\">"
      "%3$s</text>\n",
      kWidth, top + int64_t{rows} * kRowHeight + kMargin, Xml(title), kMargin);
  int y = 42;
  for (const std::string& line : lines) {
    absl::StrAppendFormat(&svg, "<text x=\"%d\" y=\"%d\">%s</text>\n", kMargin,
                          y, Xml(line));
    y += kRowHeight;
  }
  double x = kMargin;
  for (size_t i = 0; i < is_used.size(); ++i) {
    if (!is_used[i]) continue;
    const FrameStyle& style = kFrameStyles[i];
    absl::StrAppendFormat(
        &svg,
        "<rect x=\"%.0f\" y=\"%d\" width=\"10\" height=\"10\" fill=\"%s\"/>"
        "<text x=\"%.0f\" y=\"%d\">%s</text>\n",
        x, y - 9, RgbOf(style), x + 14, y, style.name);
    x += 28 + kLetterWidth * static_cast<double>(style.name.size());
  }
  return top;
}

}  // namespace

absl::Status WritePicture(
    const Profile& profile, const Labels& labels, const Subject& subject,
    const DrawOptions& options,
    absl::FunctionRef<absl::Status(std::string_view)> write) {
  const Profile::View& view = *subject.view;
  const Paths paths(profile, labels, subject, options.shape,
                    /*with_leaf_class=*/true);
  std::vector<Path> list = paths.List();
  std::vector<TreeNode> nodes;
  const auto share = [&](uint64_t weight) {
    return static_cast<double>(weight) /
           static_cast<double>(std::max<uint64_t>(nodes[0].weight, 1));
  };
  const std::string hidden =
      WalkTree(paths, list, options.min_percent, [&](const TreeNode& node) {
        if (nodes.empty() || share(node.weight) * kGraphWidth >= kNarrowest)
          nodes.push_back(node);
      });

  std::vector<std::string> lines = {
      absl::StrCat(subject.title, options.shape.reversed ? ", reversed" : "",
                   ": ", AmountText(view, nodes[0].weight))};
  for (const std::string& note : view.notes) lines.push_back("Note: " + note);
  if (!hidden.empty()) Say(lines.emplace_back(hidden));
  std::string svg;
  const int top = AppendHeading(nodes, options.title, lines, svg);
  for (const TreeNode& node : nodes) {
    const std::string_view name =
        node.depth == 0 ? "all" : labels.text(node.label);
    const double x = kMargin + share(node.left) * kGraphWidth;
    const double width = share(node.weight) * kGraphWidth;
    const int64_t y = top + int64_t{node.depth} * kRowHeight;
    absl::StrAppendFormat(
        &svg,
        "<g><title>%s (%s, %.2f%%)</title><rect x=\"%.2f\" y=\"%d\" "
        "width=\"%.2f\" height=\"%d\" fill=\"%s\"/>",
        Xml(Shortened(name, kMaxTooltipLetters)), AmountText(view, node.weight),
        100 * share(node.weight), x, y, width > 2 ? width - 0.7 : width,
        kRowHeight - 1, RgbOf(kFrameStyles[node.style]));
    if (const double letters = (width - 5) / kLetterWidth; letters >= 3) {
      absl::StrAppendFormat(&svg, "<text x=\"%.1f\" y=\"%d\">%s</text>", x + 3,
                            y + 12,
                            Xml(FitLabel(name, static_cast<size_t>(letters))));
    }
    svg += "</g>\n";
    if (svg.size() < kSvgPiece) continue;
    JFRW_RETURN_IF_ERROR(write(svg));
    svg.clear();
  }
  return write(svg + "</svg>\n");
}

}  // namespace jfrw::cli
