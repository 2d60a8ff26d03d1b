#include "jfr_format/encoding.h"

#include <algorithm>
#include <string>

#include "jfr_format/utf8.h"

namespace jfrw::format {

void ByteBuffer::AddBytes(std::string_view bytes) {
  Advance(std::copy(bytes.begin(), bytes.end(), Reserve(bytes.size())));
}

void ByteBuffer::AddString(std::string_view text) {
  // The JDK can read a zero-length UTF-8 string as null.
  if (text.empty()) return AddTag(StringTag::kEmpty);
  std::string repaired;
  text = ToValidUtf8(text, repaired);
  AddTag(StringTag::kUtf8);
  AddVarint(text.size());
  AddBytes(text);
}

void ByteBuffer::Grow(size_t count) {
  const size_t capacity =
      std::max({size_t{256}, size_ + count, capacity_ + capacity_ / 2});
  auto data = std::make_unique_for_overwrite<char[]>(capacity);
  std::copy_n(data_.get(), size_, data.get());
  data_ = std::move(data);
  capacity_ = capacity;
}

void ByteBuffer::EndLongRecord(size_t start) {
  const size_t body = size_ - start - 1;
  size_t width = 2;
  while (VarintSize(body + width) > width) ++width;
  Reserve(width - 1);
  char* const record = data_.get() + start;
  std::memmove(record + width, record + 1, body);
  PutPaddedVarint(record, body + width, width);
  size_ += width - 1;
}

}  // namespace jfrw::format
