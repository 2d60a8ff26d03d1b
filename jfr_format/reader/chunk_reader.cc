#include "jfr_format/reader/chunk_reader.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace jfrw::format {
namespace {

using Form = Type::Form;

constexpr uint32_t kFinalChunkFlag = 2;
constexpr size_t kMaxTrustedCount = 1 << 16;

// Between two of our writes, the last pad extends past the end of its chunk.
bool IsOvershootingPad(ByteReader in) {
  const size_t room = in.rest().size();
  return in.Varint() > room && in.Varint() == 0;
}

}  // namespace

ReadValue ReadValue::Of(const Chunk* chunk, const Member& field,
                        ByteReader in) {
  ReadValue value;
  value.chunk_ = chunk;
  value.type_ = field.type;
  if (field.pooled && !field.array) {
    value.id_ = in.Varint();
  } else {
    if (in.rest().empty()) in.Fail("a field runs past the end of its record");
    value.array_ = field.array ? &field : nullptr;
    value.bytes_ = in.rest();
  }
  return value;
}

ReadValue ReadValue::Resolved() const {
  if (type_ == nullptr || !bytes_.empty()) return *this;
  const ConstantTable& table = chunk_->ConstantsOf(*type_);
  const char* const found = table.ValueAt(table.PositionOf(id_));
  if (found == nullptr) return {};
  ReadValue value = *this;
  value.bytes_ = chunk_->BytesFrom(found);
  return value;
}

ReadValue ReadValue::operator[](std::string_view field) const {
  return At(type_ == nullptr ? -1 : type_->IndexOf(field));
}

ReadValue ReadValue::At(int field_index) const {
  const ReadValue self = Resolved();
  if (self.type_ == nullptr || array_ != nullptr || field_index < 0 ||
      field_index >= std::ssize(type_->fields)) {
    return {};
  }
  ByteReader in(self.bytes_);
  if (type_->all_varints) {  // As most events are.
    in.SkipVarints(field_index);
  } else {
    for (int i = 0; i < field_index; ++i) Skip(in, type_->fields[i]);
  }
  return Of(chunk_, type_->fields[field_index], in);
}

int64_t ReadValue::Int() const {
  const ReadValue self = Resolved();
  if (self.type_ == nullptr || array_ != nullptr) return 0;
  ByteReader in(self.bytes_);
  if (type_->form != Form::kVarint)
    return type_->form == Form::kByte ? in.Byte() : 0;
  const auto value = static_cast<int64_t>(in.Varint());
  return value > INT32_MAX && type_->name == "int" ? static_cast<int32_t>(value)
                                                   : value;
}

std::string_view ReadValue::Text() const {
  ReadValue value = *this;
  // A symbol, then its string, then perhaps that string in the pool.
  for (int hops = 0; hops < 4; ++hops) {
    value = value.Resolved();
    if (value.type_ == nullptr || value.array_ != nullptr) break;
    if (value.type_->form != Form::kString) {
      value = value.At(value.type_->fields.size() == 1 ? 0 : -1);
      continue;
    }
    ByteReader in(value.bytes_);
    if (!value.bytes_.starts_with('\2')) return chunk_->Decode(in);
    ReadString(in, value.id_);
    value.bytes_ = {};
  }
  return "";
}

void ReadValue::ForEach(absl::FunctionRef<void(const ReadValue&)> visit) const {
  if (array_ == nullptr) return;
  const Member element{.type = type_, .pooled = array_->pooled};
  ByteReader in(bytes_);
  for (size_t count = in.Count(); count > 0; --count) {
    visit(Of(chunk_, element, in));
    Skip(in, element);
  }
}

void ReadValue::ForEachRow(
    absl::FunctionRef<void(const ReadValue&, std::span<const uint64_t>)> visit)
    const {
  if (array_ == nullptr) return;
  ByteReader in(bytes_);
  if (array_->pooled || !type_->all_varints)
    in.Fail("an array's elements have an unexpected type");
  ReadValue element = *this;
  element.array_ = nullptr;
  std::vector<uint64_t> row(type_->fields.size());
  for (size_t count = in.Count(); count > 0; --count) {
    element.bytes_ = in.rest();
    for (uint64_t& number : row) number = in.Varint();
    visit(element, row);
  }
}

void ReadValue::Check() const {
  ByteReader in(bytes_);
  if (type_ != nullptr) Skip(in, *type_);
}

Chunk::Chunk(std::string_view bytes, Constants constants) : bytes_(bytes) {
  ByteReader header(bytes);
  header.Take(4);
  const uint64_t major_version = header.BigEndian(2);
  header.Take(10);
  uint64_t checkpoint = header.BigEndian(8);
  const uint64_t metadata = header.BigEndian(8);
  for (int64_t* field : {&time_.start_nanos, &time_.duration_nanos,
                         &time_.start_ticks, &time_.ticks_per_second}) {
    *field = static_cast<int64_t>(header.BigEndian(8));
  }
  if (time_.ticks_per_second <= 0)
    header.Fail("the clock's rate is not positive");
  is_final_ = (header.BigEndian(4) & kFinalChunkFlag) != 0;
  metadata_ = ReadMetadata(RecordAt(metadata), major_version);
  metadata_record_ = bytes.data() + metadata;
  // Each checkpoint must end before the one that points back to it begins.
  const char* limit = bytes.data() + bytes.size();
  while (checkpoint != 0) {
    ByteReader in = RecordAt(checkpoint);
    if (in.Varint() != 1 || in.position() + in.rest().size() > limit)
      in.Fail("the chain of checkpoints is broken");
    limit = bytes.data() + checkpoint;
    in.Varint();
    in.Varint();
    const uint64_t back = in.Varint();
    in.Byte();
    if (constants == Constants::kRead) ReadPools(in);
    checkpoint = back == 0 ? 0 : checkpoint + back;
  }
}

ByteReader Chunk::RecordAt(uint64_t offset) const {
  if (offset < kChunkHeaderSize || offset >= bytes_.size()) {
    ByteReader(bytes_).Fail("an offset points outside its chunk");
  }
  return ByteReader(bytes_.substr(offset)).Record();
}

void Chunk::ReadPools(ByteReader& in) {
  for (size_t pools = in.Count(); pools > 0; --pools) {
    const Type* const type = metadata_.types.Find(in.Varint());
    if (type == nullptr) in.Fail("a pool's type is not declared");
    ConstantTable& table = constants_[type];
    size_t count = in.Count();
    table.Reserve(std::min(count, kMaxTrustedCount));
    for (; count > 0; --count) {
      const uint64_t id = in.Varint();
      table.Set(id, in.position());  // As in the JDK, the earliest wins.
      Skip(in, *type);
    }
  }
}

std::string_view Chunk::Decode(ByteReader string) const {
  // Most strings in events are short and ASCII, and need no copy.
  constexpr uint8_t kUtf8 = 3;
  constexpr uint64_t kShort = 64;
  if (ByteReader in = string; in.Byte() == kUtf8) {
    const std::string_view text = in.Take(in.Varint());
    if (text.size() <= kShort && std::ranges::all_of(text, absl::ascii_isascii))
      return text;
  }
  const auto [entry, is_new] = decoded_.try_emplace(string.position());
  uint64_t no_pool_id = 0;
  if (is_new) entry->second = ReadString(string, no_pool_id);
  return entry->second;
}

const Type* Chunk::FindType(std::string_view name) const {
  return metadata_.types.Find(name);
}

int64_t Chunk::ToNanos(int64_t span_in_ticks) const {
  const __int128_t nanos =
      __int128_t{span_in_ticks} * 1'000'000'000 / time_.ticks_per_second;
  return static_cast<int64_t>(
      std::clamp<__int128_t>(nanos, INT64_MIN, INT64_MAX));
}

ReadValue Chunk::Constant(const Type& type, uint64_t id) const {
  ReadValue value;
  value.chunk_ = this;
  value.type_ = &type;
  value.id_ = id;
  return value.Resolved();
}

const ConstantTable& Chunk::ConstantsOf(const Type& type) const {
  const auto found = constants_.find(&type);
  return found == constants_.end() ? no_constants_ : found->second;
}

bool Chunk::EndsInUnfinishedPad() const {
  const bool is_ours = is_from_jfrw();
  ByteReader in(bytes_.substr(kChunkHeaderSize));
  size_t last_pad = 0;
  while (!in.rest().empty()) {
    if (IsOvershootingPad(in)) return true;
    const char* const start = in.position();
    const uint64_t id = in.Record().Varint();
    if (id > 1 && !is_ours) return false;  // A filler has no events.
    last_pad = id == 0 && start != metadata_record_ ? in.position() - start : 0;
  }
  return last_pad >= (is_ours ? kUnfinishedPadSize : 1);
}

void Chunk::ForEachEvent(
    absl::FunctionRef<void(const Type&, const ReadValue&)> visit) const {
  ByteReader in(bytes_.substr(kChunkHeaderSize));
  ReadValue event;
  event.chunk_ = this;
  while (!in.rest().empty()) {
    if (IsOvershootingPad(in)) return;
    ByteReader record = in.Record();
    const uint64_t id = record.Varint();
    if (id <= 1 || record.rest().empty()) continue;
    if (event.type_ == nullptr || event.type_->id != id) {
      event.type_ = metadata_.types.Find(id);
      if (event.type_ == nullptr) continue;
    }
    event.bytes_ = record.rest();
    visit(*event.type_, event);
  }
}

absl::Status DamageAt(uint64_t offset, std::string_view what) {
  return absl::DataLossError(
      absl::StrCat("damaged at offset ", offset, ": ", what));
}

absl::StatusOr<uint64_t> ChunkSize(std::string_view header, uint64_t offset) {
  if (!header.starts_with(std::string_view("FLR\0", 4))) {
    return DamageAt(offset, offset == 0 ? "it is not a JFR recording"
                                        : "no chunk starts here");
  }
  if (offset == 0 &&
      header.starts_with(std::string_view("FLR\0\0\0\0\x09", 8))) {
    return absl::UnimplementedError(
        "in JFR format 0.9, of Oracle's JDK 7 and 8, which jfrw does not read; "
        "JDK Mission Control does");
  }
  if (header.size() < kChunkHeaderSize)
    return DamageAt(offset, "the file ends inside a chunk's header");
  ByteReader in(header.substr(4));
  if (const uint64_t major = in.BigEndian(2); major != 1 && major != 2)
    return DamageAt(offset + 4, "the format's version is not 1 or 2");
  in.Take(2);
  const uint64_t size = in.BigEndian(8);
  if (size < kChunkHeaderSize || size > uint64_t{4} << 30) {
    return DamageAt(offset + 8,
                    "a chunk's size is not between 68 bytes and 4 GiB");
  }
  return size;
}

absl::Status ReadChunk(std::string_view bytes, uint64_t offset,
                       absl::FunctionRef<void(const Chunk&)> use,
                       Constants constants) {
  try {
    use(Chunk(bytes, constants));
    return absl::OkStatus();
  } catch (const ParseError& damage) {
    return DamageAt(offset + (damage.at - bytes.data()), damage.what);
  }
}

}  // namespace jfrw::format
