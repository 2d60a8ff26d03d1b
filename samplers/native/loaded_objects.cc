#include "samplers/native/loaded_objects.h"

#include <link.h>
#include <sys/auxv.h>

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "base/libc.h"
#include "samplers/readable.h"

namespace jfrw::native {

// glibc's `struct dl_find_object`, which the headers of 2.17 lack.
struct DlFindObjectResult {
  uint64_t flags;
  uintptr_t map_start;
  uintptr_t map_end;
  const link_map* map;
  uint64_t unused[8];
};
// Null before glibc 2.35.
[[gnu::weak, gnu::visibility("default")]] int DlFindObject(
    uintptr_t address, DlFindObjectResult* entry) asm("_dl_find_object");

namespace {

using internal::HoldsWord;
using internal::IsReadable;
using internal::kPageBytes;

constexpr uint32_t kElfMagic = 0x464C457F;

uintptr_t PageOf(uintptr_t address) { return address & ~(kPageBytes - 1); }

// The public fields of a link_map.
struct Link {
  uintptr_t bias = 0;
  uintptr_t dynamic = 0;
  const char* name = nullptr;
  const link_map* next = nullptr;
};

[[gnu::no_sanitize_address, gnu::no_sanitize_thread]] Link Copy(
    const link_map& map) {
  return {map.l_addr, reinterpret_cast<uintptr_t>(map.l_ld), map.l_name,
          map.l_next};
}

// All zero if it cannot be read.
Link LinkAt(const link_map* map, ForeignMemory* foreign) {
  const auto* const view = reinterpret_cast<const link_map*>(
      View(foreign, reinterpret_cast<uintptr_t>(map), sizeof *map));
  return view != nullptr ? Copy(*view) : Link();
}

std::string_view NameOf(const Link& link, ForeignMemory* foreign) {
  if (link.name == nullptr) return "";
  if (foreign == nullptr) return link.name;
  // The next page may not be mapped.
  const auto name = reinterpret_cast<uintptr_t>(link.name);
  for (const size_t size : {kPageBytes - name % kPageBytes, kPageBytes}) {
    const char* const copy = foreign->Keep(name, size);
    if (copy != nullptr && strnlen(copy, size) < size) return copy;
  }
  return "";
}

// Empty unless the program headers of `link` are at `address`.
std::span<const Elf64_Phdr> SegmentsAt(uintptr_t address, size_t count,
                                       const Link& link,
                                       ForeignMemory* foreign) {
  const size_t size = count * sizeof(Elf64_Phdr);
  if (address % alignof(Elf64_Phdr) != 0 || size == 0 || size > kPageBytes ||
      !IsReadable(address) || !IsReadable(address + size - 1)) {
    return {};
  }
  const char* const view = View(foreign, address, size);
  if (view == nullptr) return {};
  const std::span segments(reinterpret_cast<const Elf64_Phdr*>(view), count);
  const bool matches = std::ranges::any_of(segments, [&](const auto& segment) {
    return segment.p_type == PT_DYNAMIC &&
           link.bias + segment.p_vaddr == link.dynamic;
  });
  return matches ? segments : std::span<const Elf64_Phdr>();
}

std::optional<LoadedObject> Describe(const Link& link, uintptr_t header,
                                     ForeignMemory* foreign) {
  if (!HoldsWord(header, kElfMagic)) return std::nullopt;
  const auto* const elf = reinterpret_cast<const Elf64_Ehdr*>(
      View(foreign, header, sizeof(Elf64_Ehdr)));
  if (elf == nullptr) return std::nullopt;
  const uint64_t offset = elf->e_phoff;
  const size_t count = elf->e_phnum;
  auto segments = SegmentsAt(header + offset, count, link, foreign);
  // patchelf can move them to a last segment, with the dynamic section.
  constexpr size_t kMaxPages = 256;
  for (size_t i = 0; segments.empty() && offset >= kPageBytes &&
                     i < kMaxPages && header + i * kPageBytes < link.dynamic;
       ++i) {
    segments =
        SegmentsAt(PageOf(link.dynamic) - i * kPageBytes + offset % kPageBytes,
                   count, link, foreign);
  }
  if (segments.empty()) return std::nullopt;
  return LoadedObject{link.bias, segments, NameOf(link, foreign)};
}

// For an object that the kernel mapped, not the loader.
LoadedObject FromSegments(uintptr_t address, size_t count, const char* path) {
  const std::span segments(reinterpret_cast<const Elf64_Phdr*>(address), count);
  uintptr_t bias = 0;
  // PT_PHDR comes before any PT_LOAD. Without it, they are in the first page.
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type != PT_PHDR && segment.p_type != PT_LOAD) continue;
    bias = (segment.p_type == PT_PHDR ? address : PageOf(address)) -
           segment.p_vaddr;
    break;
  }
  return {bias, segments, path};
}

}  // namespace

LoadedObject MainProgram() noexcept {
  return FromSegments(getauxval(AT_PHDR), getauxval(AT_PHNUM),
                      "/proc/self/exe");
}

std::optional<LoadedObject> Vdso() noexcept {
  const uintptr_t header = getauxval(AT_SYSINFO_EHDR);
  if (header == 0) return std::nullopt;
  const auto& elf = *reinterpret_cast<const Elf64_Ehdr*>(header);
  return FromSegments(header + elf.e_phoff, elf.e_phnum, "linux-vdso.so.1");
}

bool LoaderHasIndex() noexcept { return &DlFindObject != nullptr; }

std::optional<LoadedObject> FindObject(uintptr_t address,
                                       ForeignMemory* foreign) noexcept {
  if (!LoaderHasIndex()) return SearchLinkMaps(address, foreign);
  DlFindObjectResult entry{};
  if (DlFindObject(address, &entry) != 0) return std::nullopt;
  return Describe(LinkAt(entry.map, foreign), PageOf(entry.map_start), foreign);
}

std::optional<LoadedObject> SearchLinkMaps(uintptr_t address,
                                           ForeignMemory* foreign) noexcept {
  // A library's dynamic section follows its code. So only the library with the
  // nearest dynamic section above the address can hold it, and no other's pages
  // need be touched.
  Link nearest{.dynamic = UINTPTR_MAX};
  Link link{.next = internal::FirstLinkMap()};
  for (int i = 0; i < 10'000; ++i) {
    // dlclose() may have freed the entry.
    const auto at = reinterpret_cast<uintptr_t>(link.next);
    if (at % alignof(link_map) != 0 || !IsReadable(at) ||
        (PageOf(at) != PageOf(at + sizeof(link_map) - 1) &&
         !IsReadable(at + sizeof(link_map) - 1))) {
      break;
    }
    link = LinkAt(link.next, foreign);
    if (link.dynamic > address && link.dynamic < nearest.dynamic)
      nearest = link;
  }
  // The bias is negative if a library lies below its link address.
  if (nearest.dynamic == UINTPTR_MAX ||
      static_cast<intptr_t>(nearest.bias) > static_cast<intptr_t>(address)) {
    return std::nullopt;
  }
  if (const auto object = Describe(nearest, nearest.bias, foreign))
    return object;
  // It was linked at an address other than 0, so its first page is higher.
  constexpr uintptr_t kMaxBytes = 64 << 20;
  for (uintptr_t page = PageOf(address);
       page > 0 && nearest.dynamic - page < kMaxBytes; page -= kPageBytes) {
    if (HoldsWord(page, kElfMagic)) return Describe(nearest, page, foreign);
  }
  return std::nullopt;
}

}  // namespace jfrw::native
