#include <dlfcn.h>
#include <sys/stat.h>

#include <filesystem>
#include <random>
#include <string>
#include <utility>

#include "catch2/catch_test_macros.hpp"
#include "samplers/native/symbols/demangle.h"
#include "samplers/native/symbols/symbolizer.h"
#include "tests/support/files.h"

namespace jfrw::test {
namespace {

using native::Demangle;
using native::ElfFile;
using native::ModuleFile;
using native::Symbolizer;

constexpr std::pair<std::string_view, std::string_view> kNames[] = {
    // C and Go.
    {"main", "main"},
    {"inflate.part.0.cold", "inflate"},
    {"runtime.coldstart", "runtime.coldstart"},
    {"_Zbroken", "_Zbroken"},
    {"_Reset", "_Reset"},
    // C++.
    {"_ZNK1a1B3getEi.isra.0.cold", "a::B::get"},
    {"_ZN12_GLOBAL__N_11fEPFviE", "(anonymous namespace)::f"},
    {"_Z3maxIjEPKT_S0_", "max<unsigned int>"},
    {"_Z4makeIiEPFvcET_", "make<int>"},
    {"_ZN1AclEv", "A::operator()"},
    {"_ZN1AcvPKcEv", "A::operator char const*"},
    {"_ZlsIiEbR1AT_", "operator<< <int>"},
    {"_ZN1AgtIiEEbT_", "A::operator><int>"},
    {"_Znwm", "operator new"},
    {"_ZThn8_N1A1fEv", "non-virtual thunk to A::f"},
    {"_ZZNK1A1fEvENKUlT_E_clIiEEDaS0_",
     "A::f() const::{lambda(auto:1)#1}::operator()<int>"},
    // Rust.
    {"_ZN50_$LT$demo..Grid$LT$T$GT$$u20$as$u20$demo..Work$GT$"
     "4work17h7cfa439d9762bdedE",
     "<demo::Grid<T> as demo::Work>::work"},
    {"_ZN4demo13gr$uf6$$udf$e17h1882d4656eeb45ddE.llvm.12", "demo::größe"},
    {"_RNvCs2ndz2m94zur_4demou9gre_6ka8i", "demo::größe"},
    {"_RINvCs2ndz2m94zur_4demo1kKln11_Kb1_Kc78_EB2_",
     "demo::k::<-17, true, 'x'>"},
    {"_RINvCs2ndz2m94zur_4demo2tyDINtNtNtCsgEmfK2I1SDS_"
     "4core3ops8function2FnThEEp6OutputhNtNtBw_6marker4SendEL_EB2_",
     "demo::ty::<dyn core::ops::function::Fn<(u8,), Output = u8> + "
     "core::marker::Send>"},
    {"_RINvCs2ndz2m94zur_4demo2tyFUKClEbEB2_",
     "demo::ty::<unsafe extern \"C\" fn(i32) -> bool>"},
    {"_RINvCs2ndz2m94zur_4demo2tyTQAhj4_PeTdEEEB2_",
     "demo::ty::<(&mut [u8; 4], *const str, (f64,))>"},
    {"_RNCINvNtCsjrHSEGnQ3l9_3std2rt10lang_startuE0Cs2ndz2m94zur_4demo.llvm."
     "2078694303622324287",
     "std::rt::lang_start::<()>::{closure#0}"},
    {"_RNvMs1_NtNtCsjrHSEGnQ3l9_3std6thread9lifecycleINtB5_"
     "9JoinInneruE4joinCs2ndz2m94zur_4demo",
     "<std::thread::lifecycle::JoinInner<()>>::join"},
    {"_RNvXCs2ndz2m94zur_4demoINtB2_4GridhENtB2_4Work4workB2_",
     "<demo::Grid<u8> as demo::Work>::work"},
};

TEST_CASE("symbols are shown as programmers name functions") {
  for (const auto& [symbol, name] : kNames) CHECK(Demangle(symbol) == name);
}

TEST_CASE("damaged and oversized symbols give bounded names") {
  for (const std::string& deep :
       {"_RINvC1a1f" + std::string(4000, 'S') + "uE",
        "_Z1f" + std::string(4000, 'P') + "i", std::string("_RNvB_1a")}) {
    CHECK(Demangle(deep) == deep);
  }
  // Each tuple holds the one before it twice.
  std::string doubling = "INvC1a1fTuuE";
  for (size_t last = 8; doubling.size() < 60;) {
    const char digit =
        "0123456789abcdefghijklmnopqrstuvwxyz"
        "ABCDEFGHIJKLMNOPQRSTUVWXYZ"[last - 1];
    last = doubling.size();
    doubling += {'T', 'B', digit, '_', 'B', digit, '_', 'E'};
  }
  const std::string cut = Demangle("_R" + doubling + "BP_BP_BP_E");
  CHECK(cut.starts_with("a::f::<((), ()), (((), ()), ((), ())), "));
  CHECK(cut.ends_with("..."));

  // Each parameter's template arguments are the one before it, twice.
  const auto doubled = [](std::string_view references) {
    std::string symbol = "_Z1f1AIiiE";
    for (const char last : references)
      symbol += {'S', '_', 'I', 'S', last, '_', 'S', last, '_', 'E'};
    return symbol;
  };
  CHECK(Demangle(doubled("01234567")) == "f");
  const std::string terabyte = doubled("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ");
  CHECK(Demangle(terabyte) == terabyte);

  std::mt19937 random(1);
  for (int i = 0; i < 50'000; ++i) {
    std::string symbol(kNames[random() % std::size(kNames)].first);
    for (int j = 0; j < 2; ++j)
      symbol[random() % symbol.size()] = symbol[random() % symbol.size()];
    symbol.resize(symbol.size() - random() % 3);
    const std::string name = Demangle(symbol);
    if (name.empty() || name.size() > 4096) FAIL(symbol);
  }
}

std::string Library(const std::string& name) {
  return Runfile("tests/samplers/native/" + name);
}

ModuleFile FileAt(const std::string& path) {
  return {.path = path, .fingerprint = ElfFile::Open(path).BuildId().value()};
}

// The names at the first addresses of a small library, without repeats.
std::string NamesIn(Symbolizer& symbols, const ModuleFile& file) {
  std::string names;
  for (uint64_t address = 0; address < 0x2000; address += 4) {
    const std::string name =
        std::string(symbols.Find(file, address).function) + ";";
    if (!(";" + names).ends_with(";" + name)) names += name;
  }
  return names;
}

TEST_CASE("names are the same with or without an index, and when read ahead") {
  Dl_info libc{};
  void* const function = dlsym(dlopen("libc.so.6", RTLD_NOW), "write");
  REQUIRE(dladdr(function, &libc) != 0);
  const ModuleFile file = FileAt(libc.dli_fname);
  const uint64_t write =
      static_cast<char*>(function) - static_cast<char*>(libc.dli_fbase);
  MemoryBudget plenty(1 << 20);
  MemoryBudget none(0);
  {
    Symbolizer indexed(&plenty);
    Symbolizer scanning(&none);
    CHECK(indexed.Find(file, write + 1).function == "write");
    CHECK(indexed.Find(file, write).module == "libc.so.6");
    CHECK(indexed.Find(file, write + (uint64_t{1} << 32)).function.empty());
    CHECK(plenty.unreserved() < 1 << 20);
    for (uint64_t address = 0; address < 2'000'000; address += 2003) {
      REQUIRE(indexed.Find(file, address).function ==
              scanning.Find(file, address).function);
    }
    // More than it keeps.
    Symbolizer::Request request{file};
    for (uint64_t address = 0; address < 2'000'000; address += 503)
      request.places.emplace_back(address, address % 2 == 0);
    Symbolizer ahead(nullptr);
    ahead.ReadAhead({&request, 1});
    for (const auto& [address, starts] : request.places) {
      REQUIRE(ahead.Find(file, address, starts).function ==
              indexed.Find(file, address, starts).function);
    }
  }
  CHECK(plenty.unreserved() == 1 << 20);
  CHECK(none.unreserved() == 0);
}

TEST_CASE("a stripped library is named from the debug file with its build id") {
  const TempDir dir;
  const ModuleFile stripped = FileAt(Library("libstripped.so"));
  const auto names_with = [&](const std::string& library) {
    std::filesystem::create_directories(dir.Path(".build-id/01"));
    WriteFile(dir.Path(".build-id/01/23456789abcdef.debug"),
              ReadFile(Library(library)));
    Symbolizer symbols(nullptr, dir.Path());
    return NamesIn(symbols, stripped);
  };
  CHECK(names_with("libfirst.so").find(";plugin::First;") != std::string::npos);
  const std::string exported = names_with("libsecond.so");
  CHECK(exported.find("plugin::") == std::string::npos);
  CAPTURE(exported);
  CHECK(exported.find(";Enter;") != std::string::npos);
}

TEST_CASE(
    "no file stays open, and a pipe in a library's place is no obstacle") {
  const TempDir dir;
  ModuleFile file = FileAt(Library("libfirst.so"));
  const std::string bytes = ReadFile(file.path);
  Symbolizer symbols(nullptr);
  for (int i = 0; i < 50; ++i) {
    file.path = dir.Path(std::to_string(i));
    WriteFile(file.path, bytes);
    symbols.Find(file, 0);
  }
  // Each thread may have a table of its own.
  for (const auto& task :
       std::filesystem::directory_iterator("/proc/self/task")) {
    for (const auto& fd :
         std::filesystem::directory_iterator(task.path() / "fd")) {
      std::error_code gone;
      CHECK_FALSE(read_symlink(fd, gone).string().starts_with(dir.Path()));
    }
  }
  file.path = dir.Path("pipe");
  REQUIRE(mkfifo(file.path.c_str(), 0600) == 0);
  CHECK(symbols.Find(file, 0).function.empty());
}

TEST_CASE("a damaged ELF file is read within its bounds") {
  ModuleFile file = FileAt(Library("libfirst.so"));
  const std::string whole = ReadFile(file.path);
  Symbolizer intact(nullptr);
  uint64_t enter = 0;
  while (intact.Find(file, enter).function != "Enter" && enter < 0x2000)
    ++enter;
  std::mt19937 random(1);
  int named = 0;
  constexpr int kRounds = 2000;
  for (int i = 0; i < kRounds; ++i) {
    std::string bytes = whole.substr(0, whole.size() - random() % 100);
    for (int j = 0; j < 30; ++j)
      bytes[bytes.size() - 1 - random() % 4000] = static_cast<char>(random());
    bytes[random() % sizeof(Elf64_Ehdr)] = static_cast<char>(random());
    file.image = bytes;
    if (Symbolizer(nullptr).Find(file, enter).function == "Enter") ++named;
  }
  CHECK(named > 0);
  CHECK(named < kRounds);
}

}  // namespace
}  // namespace jfrw::test
