#include "samplers/jvm/hotspot/name_ring.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <span>
#include <utility>

namespace jfrw::jvm {

NameRing::Id NameRing::Add(
    std::initializer_list<std::string_view> parts) noexcept {
  Header header{};
  size_t size = sizeof header;
  for (const std::string_view part : parts) {
    size += header.sizes[header.count++] =
        std::min({part.size(), bytes() / 16, size_t{UINT16_MAX}});
  }
  const size_t length = (size + 7) / 8;
  do {  // An entry does not wrap around.
    header.id = next_.fetch_add(length);
  } while ((header.id & (words() - 1)) + length > words());

  std::atomic<uint64_t>* out = At(header.id);
  uint64_t word = 0;
  int filled_bits = 0;
  const auto put = [&](std::string_view text) {
    for (const char byte : text) {
      word |= uint64_t{static_cast<uint8_t>(byte)} << filled_bits;
      filled_bits = (filled_bits + 8) % 64;
      if (filled_bits == 0)
        (out++)->store(std::exchange(word, 0), std::memory_order_release);
    }
  };
  for (const uint64_t each : std::bit_cast<std::array<uint64_t, 3>>(header))
    (out++)->store(each, std::memory_order_release);
  for (size_t i = 0; i < header.count; ++i)
    put(parts.begin()[i].substr(0, header.sizes[i]));
  if (filled_bits != 0) out->store(word, std::memory_order_release);
  return header.id;
}

bool NameRing::Copy(Id id, size_t part_count, Header& header,
                    std::string& storage) const {
  const std::atomic<uint64_t>* in = At(id);
  const auto copy = [&](void* to, size_t size) {
    if (size > bytes() - 8 * (in - At(0))) return false;
    for (size_t at = 0; at < size; at += 8) {
      const uint64_t word = (in++)->load(std::memory_order_acquire);
      std::memcpy(static_cast<char*>(to) + at, &word,
                  std::min<size_t>(8, size - at));
    }
    return true;
  };
  if (!copy(&header, sizeof header) || header.id != id ||
      header.count > std::size(header.sizes)) {
    return false;
  }
  size_t size = 0;
  for (size_t i = 0; i < std::min<size_t>(header.count, part_count); ++i)
    size += header.sizes[i];
  storage.resize(size);
  return copy(storage.data(), size) && next_.load() - id <= words();
}

std::string_view NameRing::ReadFirst(Id id, std::string& storage) const {
  Header header{};
  return Copy(id, 1, header, storage) ? std::string_view(storage) : "";
}

bool NameRing::Read(Id id, std::string& storage,
                    std::vector<std::string_view>& parts) const {
  Header header{};
  if (!Copy(id, SIZE_MAX, header, storage)) return false;
  parts.clear();
  std::string_view rest = storage;
  for (const size_t part : std::span(header.sizes, header.count)) {
    parts.push_back(rest.substr(0, part));
    rest.remove_prefix(part);
  }
  return true;
}

}  // namespace jfrw::jvm
