// OTLP/HTTP's profiles, as binary protobuf.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/match.h"
#include "base/status.h"
#include "jfr_format/reader/byte_reader.h"
#include "tools/cli/export/otlp_writer.h"
#include "tools/cli/export/source.h"
#include "tools/cli/push/gzip.h"
#include "tools/cli/push/protocol.h"

namespace jfrw::cli {
namespace {

constexpr char kServiceKey[] = "service.name";

struct ProtoField {
  uint64_t number = 0;
  std::string_view bytes;
};

// Empty if it is absent. The two kinds of response have only varints and bytes,
// and upb's decoder is not linked. Below 2^56 its varints are JFR's.
ProtoField FindField(std::string_view message, uint64_t wanted) try {
  constexpr uint64_t kVarint = 0;
  constexpr uint64_t kBytes = 2;
  for (format::ByteReader in(message); !in.rest().empty();) {
    const uint64_t tag = in.Varint();
    if (tag % 8 != kVarint && tag % 8 != kBytes) break;
    ProtoField field{in.Varint()};
    if (tag % 8 == kBytes) field.bytes = in.Take(field.number);
    if (tag / 8 == wanted) return field;
  }
  return {};
} catch (const format::ParseError&) {
  return {};
}

bool IsProtobuf(const HttpResponse& response) {
  return absl::StrContains(response.content_type, "protobuf");
}

class Otlp final : public Protocol {
 public:
  explicit Otlp(Attributes resource) : resource_(std::move(resource)) {}

  std::string_view path() const override { return "/v1development/profiles"; }
  Samples::Layout layout() const override { return {}; }
  bool Carries(const profile::Profile::View&) const override { return true; }

  absl::StatusOr<Upload> Encode(const UploadSource& source,
                                size_t size) override {
    const auto rest = std::span(source.batch.samples).subspan(source.first);
    size_t count = std::min(rest.size(), kMaxSamples);
    for (;;) {
      JFRW_ASSIGN_OR_RETURN(const std::string request,
                            Request(source, rest.first(count)));
      if (request.size() > size && count > 1) {
        count = std::max<size_t>(count * size / request.size() * 7 / 8, 1);
        continue;
      }
      JFRW_ASSIGN_OR_RETURN(std::string body, Gzip(request));
      return Upload{.samples = count,
                    .size = request.size(),
                    .headers = {"Content-Type: application/x-protobuf",
                                "Content-Encoding: gzip"},
                    .body = std::move(body)};
    }
  }

  bool Retries(int status) const override {
    return status == 429 || (status >= 502 && status <= 504);
  }

  // google.rpc.Status has its message in field 2.
  std::string ErrorIn(const HttpResponse& response) const override {
    return IsProtobuf(response) ? std::string(FindField(response.body, 2).bytes)
                                : response.body;
  }

  // Field 1 is partial_success, with rejected_profiles and error_message.
  std::optional<std::string> RejectionIn(
      const HttpResponse& response) const override {
    const std::string_view partial = FindField(response.body, 1).bytes;
    if (!IsProtobuf(response) || FindField(partial, 1).number == 0)
      return std::nullopt;
    return std::string(FindField(partial, 2).bytes);
  }

 private:
  absl::StatusOr<std::string> Request(
      const UploadSource& source,
      std::span<const Samples::Sample> chosen) const {
    std::string request;
    JFRW_RETURN_IF_ERROR(WriteOtlp({.profile = source.profile,
                                    .samples = *source.batch.store,
                                    .views = {source.batch.view},
                                    .attributes = resource_,
                                    .chosen = chosen,
                                    .time = source.time},
                                   /*max_part_bytes=*/SIZE_MAX,
                                   [&](std::string_view bytes) {
                                     request += bytes;
                                     return absl::OkStatus();
                                   }));
    return request;
  }

  const Attributes resource_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Protocol>> OtlpProtocol(const Service& service) {
  Attributes resource = service.labels;
  if (!resource.try_emplace(kServiceKey, service.name).second)
    return absl::InvalidArgumentError(
        "--label service.name: only --service sets that");
  return std::make_unique<Otlp>(std::move(resource));
}

}  // namespace jfrw::cli
