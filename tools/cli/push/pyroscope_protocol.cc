// Pyroscope's POST /ingest, with format=jfr.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "jfr_format/utf8.h"
#include "tools/cli/export/arena.h"
#include "tools/cli/push/gzip.h"
#include "tools/cli/push/labels.upb.h"
#include "tools/cli/push/protocol.h"
#include "tools/cli/push/pyroscope_chunk.h"
#include "tools/cli/push/url.h"
#include "tools/cli/terminal.h"

namespace jfrw::cli {
namespace {

using internal::Quote;

constexpr std::string_view kServersLabels[] = {"service_name", "pyroscope_spy",
                                               "jfr_event",    "span_name",
                                               "profile_id",   "trace_id"};

bool HasOnly(std::string_view text, std::string_view punctuation) {
  return std::ranges::all_of(text, [&](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains(punctuation, c);
  });
}

// "service{key=value,...}" has no escapes.
absl::StatusOr<std::string> SeriesName(const Service& service) {
  const auto refuse = [](std::string_view what, std::string_view rule) {
    return absl::InvalidArgumentError(
        absl::StrCat(what, ": Pyroscope's ingest API ", rule,
                     "; change it, or use ", "--format otlp"));
  };
  if (!HasOnly(service.name, "_.-/"))
    return refuse("--service " + Quote(service.name),
                  "takes only ASCII letters, digits and _ . - /");
  for (const auto& [key, value] : service.labels) {
    const std::string label = "--label " + Quote(key);
    if (!HasOnly(key, "_.") || absl::ascii_isdigit(key[0]))
      return refuse(label,
                    "takes only ASCII letters, digits, _ and . in a key, and "
                    "no digit first");
    if (key.starts_with("__") || std::ranges::count(kServersLabels, key) != 0)
      return refuse(label, "reserves that key");
    if (value.find_first_of(",}") != std::string::npos)
      return refuse(label, "cannot take a comma or a } in a value");
  }
  return absl::StrCat(
      service.name, "{",
      absl::StrJoin(service.labels, ",", absl::PairFormatter("=")), "}");
}

std::string LabelsPart(const PyroscopeChunk& chunk) {
  const Arena arena;
  pyroscope_Labels* const labels = pyroscope_Labels_new(arena.get());
  int64_t key = 0;
  for (const std::string_view name : chunk.span_names) {
    std::string storage;
    pyroscope_Labels_strings_set(labels, ++key,
                                 arena.Copy(format::ToValidUtf8(name, storage)),
                                 arena.get());
  }
  size_t size = 0;
  const char* const bytes =
      pyroscope_Labels_serialize(labels, arena.get(), &size);
  return {bytes, size};
}

// multipart/form-data.
void SetBody(std::string_view jfr, std::string_view labels, Upload& upload) {
  std::string boundary = "jfrw-part-boundary";
  for (int i = 0;
       absl::StrContains(jfr, boundary) || absl::StrContains(labels, boundary);
       ++i)
    boundary = absl::StrCat("jfrw-part-boundary-", i);
  for (const auto& [name, bytes] :
       {std::pair{"jfr", jfr}, {"labels", labels}}) {
    if (bytes.empty()) continue;
    absl::StrAppendFormat(
        &upload.body,
        "--%s\r\nContent-Disposition: form-data; name=\"%s\"; filename=\"%s\""
        "\r\nContent-Type: application/octet-stream\r\n\r\n%s\r\n",
        boundary, name, name, bytes);
  }
  absl::StrAppend(&upload.body, "--", boundary, "--\r\n");
  upload.headers = {"Content-Type: multipart/form-data; boundary=" + boundary};
}

class Pyroscope final : public Protocol {
 public:
  explicit Pyroscope(std::string series) : series_(std::move(series)) {}

  std::string_view path() const override { return "/ingest"; }
  Samples::Layout layout() const override {
    return {.threads = false, .class_is_frame = false, .max_events = 256};
  }
  bool Carries(const profile::Profile::View& view) const override {
    return PyroscopeChunk::Carries(view);
  }

  absl::StatusOr<Upload> Encode(const UploadSource& source,
                                size_t size) override {
    JFRW_ASSIGN_OR_RETURN(const PyroscopeChunk chunk,
                          PyroscopeChunk::Of(source, size));
    Upload upload{.samples = chunk.samples, .size = chunk.size};
    // The server takes a time of 13 digits for milliseconds.
    constexpr int64_t kMilli = 1'000'000;
    upload.query = absl::StrFormat(
        "format=jfr&spyName=jfrw&name=%s&from=%013d&until=%013d",
        PercentEncoded(series_), source.time.begin / kMilli,
        source.time.end / kMilli);
    if (chunk.sample_rate != 0) {
      absl::StrAppend(&upload.query, "&sampleRate=", chunk.sample_rate);
      if (!source.batch.view->HasAllTimes() &&
          !std::exchange(has_warned_, true))
        Say("the recording does not state some samples' interval; taking it "
            "for 10 ms of CPU, or 50 ms of the wall clock");
    }
    JFRW_ASSIGN_OR_RETURN(const std::string jfr, Gzip(chunk.bytes));
    SetBody(jfr, chunk.span_names.empty() ? "" : LabelsPart(chunk), upload);
    return upload;
  }

  // As Grafana's client does. 408 says that the body was not read.
  bool Retries(int status) const override {
    return status == 408 || status == 429 || status >= 500;
  }
  std::string ErrorIn(const HttpResponse& response) const override {
    return response.body;
  }
  std::optional<std::string> RejectionIn(const HttpResponse&) const override {
    return std::nullopt;
  }

 private:
  const std::string series_;
  bool has_warned_ = false;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Protocol>> PyroscopeProtocol(
    const Service& service) {
  JFRW_ASSIGN_OR_RETURN(std::string series, SeriesName(service));
  return std::make_unique<Pyroscope>(std::move(series));
}

}  // namespace jfrw::cli
