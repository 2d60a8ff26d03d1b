#include "tools/cli/repair/repair.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "jfr_format/reader/chunk_reader.h"
#include "jfr_format/reader/last_flush.h"
#include "tools/cli/chunk_file.h"
#include "tools/cli/output_file.h"
#include "tools/cli/terminal.h"

namespace jfrw::cli {
namespace {

// Not 0 while a chunk is being written, and the JDK then refuses the file.
constexpr size_t kStateByte = 64;

struct ValidChunk {
  uint64_t events = 0;
  // If jfrw wrote it, what a filler after it needs.
  std::optional<format::ChunkHeader> own_header;
};

absl::StatusOr<ValidChunk> ValidateChunk(std::string_view bytes,
                                         uint64_t offset) {
  ValidChunk sound;
  JFRW_RETURN_IF_ERROR(
      format::ReadChunk(bytes, offset, [&](const format::Chunk& chunk) {
        chunk.ForEachEvent(
            [&](const format::Type&, const format::ReadValue& event) {
              event.Check();
              ++sound.events;
            });
        if (chunk.is_from_jfrw()) {
          sound.own_header = {.metadata_id = chunk.metadata().id,
                              .time = chunk.time()};
        }
      }));
  return sound;
}

// Where the last record of a valid chunk starts, if it is a pad that overshoots
// the chunk, as between two of jfrw's writes. Otherwise the chunk's size.
size_t OvershootingPad(std::string_view chunk) {
  format::ByteReader in(chunk.substr(format::kChunkHeaderSize));
  while (in.rest().size() >= format::kPadHeaderSize) {
    if (format::ByteReader(in).Varint() > in.rest().size())
      return chunk.size() - in.rest().size();
    in.Record();
  }
  return chunk.size();
}

class Repairer {
 public:
  explicit Repairer(OutputFile& output) : output_(output) {}

  absl::Status TakeWhole(std::string_view chunk, uint64_t offset) {
    end_ = offset + chunk.size();
    const absl::StatusOr<ValidChunk> sound = ValidateChunk(chunk, offset);
    if (!sound.ok()) {
      Say(sound.status().message());
      return TakeTorn(chunk, offset, absl::StrCat("offset ", end_));
    }
    if (chunk[kStateByte] != 0)
      Say(absl::StrCat("marked the chunk at offset ", offset, " as finished"));
    return Keep(chunk, *sound);
  }

  // What follows the last whole chunk.
  absl::Status TakeRest(std::string_view torn) {
    return TakeTorn(torn, end_, "the end");
  }

  // If the end of jfrw's recording was dropped, adds a filler, by which report
  // knows that it was cut short.
  absl::Status MarkIfCutShort() {
    if (!header_before_gap_) return absl::OkStatus();
    constexpr size_t kSize = format::kMaxFillerStartSize;
    std::string filler = format::FillerStart(*header_before_gap_, kSize);
    filler.resize(kSize);
    return output_.Append(filler);
  }

  uint64_t chunks() const { return chunks_; }
  uint64_t events() const { return events_; }

 private:
  absl::Status TakeTorn(std::string_view torn, uint64_t offset,
                        std::string_view until) {
    const std::string flushed = format::UpToLastFlush(torn);
    if (!flushed.empty()) {
      if (const auto sound = ValidateChunk(flushed, offset); sound.ok()) {
        JFRW_RETURN_IF_ERROR(Keep(flushed, *sound));
        Say(absl::StrCat("rescued the chunk at offset ", offset,
                         " up to its last flush"));
        offset += flushed.size();
      }
    }
    Say(absl::StrCat("dropped from offset ", offset, " to ", until));
    header_before_gap_ = last_.own_header;
    return absl::OkStatus();
  }

  absl::Status Keep(std::string_view chunk, const ValidChunk& sound) {
    std::string header(chunk.substr(0, format::kChunkHeaderSize));
    header[kStateByte] = 0;
    ++chunks_;
    events_ += sound.events;
    header_before_gap_.reset();
    last_ = sound;
    JFRW_RETURN_IF_ERROR(output_.Append(header));
    const size_t pad = OvershootingPad(chunk);
    JFRW_RETURN_IF_ERROR(
        output_.Append(chunk.substr(header.size(), pad - header.size())));
    if (pad == chunk.size()) return absl::OkStatus();
    std::string fitted = format::PadHeader(chunk.size() - pad);
    fitted.resize(chunk.size() - pad);
    return output_.Append(fitted);
  }

  OutputFile& output_;
  ValidChunk last_;
  std::optional<format::ChunkHeader> header_before_gap_;
  uint64_t end_ = 0;
  uint64_t chunks_ = 0;
  uint64_t events_ = 0;
};

absl::StatusOr<int> Repair(Arguments& arguments) {
  JFRW_ASSIGN_OR_RETURN(const std::optional<std::string> to,
                        arguments.TakeValue({"-o", "--output"}));
  JFRW_ASSIGN_OR_RETURN(const std::string from, arguments.OnlyOperand("IN"));
  if (!to) return absl::InvalidArgumentError("name the new file with -o OUT");
  JFRW_ASSIGN_OR_RETURN(OutputFile output,
                        OutputFile::Derive(*to, FileKind::kRecording, {from}));
  Repairer repairer(output);
  std::string torn;
  absl::Status status = ForEachChunk(
      from,
      [&](std::string_view chunk, uint64_t offset) {
        return repairer.TakeWhole(chunk, offset);
      },
      &torn);
  if (absl::IsDataLoss(status)) {
    Say(status.message());
    JFRW_RETURN_IF_ERROR(repairer.TakeRest(torn));
  } else if (!status.ok()) {
    return status;
  }
  if (repairer.chunks() == 0) {
    return absl::DataLossError(
        internal::Quote(from) +
        " has no whole chunk and no whole flush; nothing was written");
  }
  JFRW_RETURN_IF_ERROR(repairer.MarkIfCutShort());
  JFRW_RETURN_IF_ERROR(output.Publish());
  Say(absl::StrCat("kept ", repairer.events(), " events in ", repairer.chunks(),
                   repairer.chunks() == 1 ? " chunk" : " chunks",
                   ", and wrote ", internal::Quote(*to)));
  return 0;
}

}  // namespace

const Command kRepair = {"repair", "Rescue what a torn recording still holds",
                         R"(Usage: jfrw repair IN -o OUT

Copies the sound chunks of any writer's recording, plain or compressed, to a
plain one that the JDK opens. A chunk that was cut off is kept up to its last
flush. It says what it kept and dropped, and never changes IN.

  -o, --output OUT   The file to write.

Example:
  jfrw repair killed.jfr -o rescued.jfr
)",
                         Repair};

}  // namespace jfrw::cli
