#include "tools/cli/merge/perf_text.h"

#include <algorithm>
#include <fstream>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/status.h"

namespace jfrw::cli {
namespace {

constexpr size_t kMaxLineBytes = 65536;
constexpr size_t kMaxDepth = 1024;
constexpr size_t kNotFound = std::string_view::npos;
// Longer than a thread's name can be, so no name is mistaken for them.
constexpr std::string_view kEventName = "sched:sched_switch:";
constexpr std::string_view kRecordName = "PERF_RECORD_SWITCH";

// Takes what follows the last `mark` off `text`, and the mark too. Lines are
// read from the right, because the names on the left may hold anything.
std::optional<std::string_view> CutLast(std::string_view& text,
                                        std::string_view mark) {
  const size_t at = text.rfind(mark);
  if (at == kNotFound) return std::nullopt;
  const std::string_view rest = text.substr(at + mark.size());
  text = text.substr(0, at);
  return rest;
}

std::string_view CutLastWord(std::string_view& text) {
  text = absl::StripTrailingAsciiWhitespace(text);
  const std::string_view word = text.substr(text.find_last_of(" \t") + 1);
  text.remove_suffix(word.size());
  return word;
}

std::string_view CutFirstWord(std::string_view& text) {
  text = absl::StripLeadingAsciiWhitespace(text);
  const std::string_view word = text.substr(0, text.find_first_of(" \t"));
  text.remove_prefix(word.size());
  return word;
}

// Takes "6525.064811: ", with up to nine decimals, off the end of `header`.
bool CutTime(std::string_view& header, int64_t& nanos) {
  if (!CutLast(header, ":")) return false;
  const auto decimals = CutLast(header, ".");
  if (!decimals || decimals->empty() || decimals->size() > 9) return false;
  std::string padded(*decimals);
  padded.resize(9, '0');
  uint32_t seconds = 0;
  uint32_t fraction = 0;
  if (!absl::SimpleAtoi(CutLastWord(header), &seconds) ||
      !absl::SimpleAtoi(padded, &fraction)) {
    return false;
  }
  nanos = int64_t{seconds} * 1'000'000'000 + fraction;
  return true;
}

// NAME, `before_tid`, TID, `before_priority`, and the rest.
bool ParseTask(std::string_view text, std::string_view before_tid,
               std::string_view before_priority, PerfTask& task) {
  if (!CutLast(text, before_priority)) return false;
  const auto tid = CutLast(text, before_tid);
  task.name = text;
  return tid && absl::SimpleAtoi(*tid, &task.tid);
}

bool ParseState(std::optional<std::string_view> text, char& state) {
  if (!text || text->empty()) return false;
  state = text->front();
  return true;
}

// "prev_comm=a prev_pid=1 prev_prio=120 prev_state=S ==> next_comm=b ..."
bool ParseFields(std::string_view text, ContextSwitch& out) {
  if (!absl::ConsumePrefix(&text, "prev_comm=")) return false;
  const auto to = CutLast(text, " ==> next_comm=");
  return to && ParseTask(*to, " next_pid=", " next_prio=", out.to) &&
         ParseState(CutLast(text, " prev_state="), out.state) &&
         ParseTask(text, " prev_pid=", " prev_prio=", out.from);
}

// "a:1 [120] S ==> b:2 [120]"
bool ParseCompact(std::string_view text, ContextSwitch& out) {
  constexpr std::string_view kArrow = " ==> ";
  for (size_t at = text.find(kArrow); at != kNotFound;
       at = text.find(kArrow, at + 1)) {
    std::string_view from = text.substr(0, at);
    if (ParseState(CutLast(from, "] "), out.state) &&
        ParseTask(from, ":", " [", out.from) &&
        ParseTask(text.substr(at + kArrow.size()), ":", " [", out.to) &&
        // An arrow within the first name would make the second too long.
        (out.to.name.size() <= kKernelNameBytes || at == text.rfind(kArrow))) {
      return true;
    }
  }
  return false;
}

bool ParseEvent(std::string_view header, std::string_view fields,
                ContextSwitch& out) {
  fields = absl::StripAsciiWhitespace(fields);
  return CutTime(header, out.nanos) &&
         (ParseFields(fields, out) || ParseCompact(fields, out));
}

// The header is "NAME [PID/]TID [CPU] TIME: ", and the fields are "IN", "OUT"
// or "OUT preempt". A CPU-wide record then names the other thread, which has a
// record of its own.
bool ParseRecord(std::string_view header, std::string_view fields,
                 ContextSwitch& out) {
  out.is_record = true;
  absl::ConsumePrefix(&fields, "_CPU_WIDE");
  const std::string_view direction = CutFirstWord(fields);
  if (direction != "IN" && direction != "OUT") return false;
  out.state = CutFirstWord(fields) == "preempt" ? 'R' : 'S';
  if (!CutTime(header, out.nanos)) return false;
  std::string_view ids = CutLastWord(header);
  if (ids.starts_with('[')) ids = CutLastWord(header);
  PerfTask& task = direction == "IN" ? out.to : out.from;
  task.name = absl::StripAsciiWhitespace(header);
  return absl::SimpleAtoi(ids.substr(ids.find('/') + 1), &task.tid);
}

// "ffffffff823e9cec schedule+0x5c ([kernel.kallsyms])"
bool IsFrame(std::string_view line) {
  const std::string_view address = line.substr(0, line.find(' '));
  return line.ends_with(')') && !absl::StrContains(line, " sched:sched_") &&
         !absl::StrContains(line, ": PERF_RECORD_") &&
         std::ranges::all_of(address, absl::ascii_isxdigit);
}

PerfFrame ParseFrame(std::string_view line) {
  line.remove_suffix(1);
  absl::ConsumeSuffix(&line, " (deleted)");
  std::string_view library = CutLast(line, " (").value_or("");
  library.remove_prefix(library.rfind('/') + 1);
  // JMC takes a name in brackets for an array.
  absl::ConsumePrefix(&library, "[");
  absl::ConsumeSuffix(&library, "]");
  const std::string_view address = line.substr(0, line.find(' '));
  std::string_view function =
      absl::StripAsciiWhitespace(line.substr(address.size()));
  CutLast(function, "+0x");
  const bool named = !function.empty() && function != "[unknown]";
  return {std::string(library.empty() ? "unknown" : library),
          named ? std::string(function) : absl::StrCat("0x", address),
          address.size() == 16 && address.starts_with("ff")};
}

}  // namespace

absl::Status ForEachSwitch(
    const std::string& path, absl::FunctionRef<bool(int64_t tid)> wants_stack,
    absl::FunctionRef<absl::Status(const ContextSwitch&)> use) {
  const std::string name = internal::Quote(path);
  std::ifstream in(path, std::ios::binary);
  if (!in) return internal::SystemError("cannot open " + name);
  std::string buffer(kMaxLineBytes + 1, '\0');
  std::optional<ContextSwitch> pending;  // Its frames may still follow.
  uint64_t number = 1;
  for (; in.getline(buffer.data(), std::ssize(buffer)); ++number) {
    const std::string_view line = absl::StripAsciiWhitespace(buffer.c_str());
    if (number == 1 && line.starts_with("PERFILE2")) {
      return absl::FailedPreconditionError(
          absl::StrCat(name,
                       " is perf's binary data; run: perf script --ns "
                       "--show-switch-events -i ",
                       name, " > sched.txt"));
    }
    if (pending && IsFrame(line)) {
      if (!wants_stack(pending->from.tid)) continue;
      pending->truncated = pending->stack.size() == kMaxDepth;
      if (!pending->truncated) pending->stack.push_back(ParseFrame(line));
      continue;
    }
    if (pending) JFRW_RETURN_IF_ERROR(use(*pending));
    pending.reset();
    const size_t at = std::min(line.find(kEventName), line.find(kRecordName));
    if (at == kNotFound || line.starts_with("# ")) continue;
    std::string_view fields = line.substr(at);
    const bool is_record = absl::ConsumePrefix(&fields, kRecordName);
    if (!is_record) fields.remove_prefix(kEventName.size());
    if (absl::StrContains(fields, kEventName) ||
        absl::StrContains(fields, kRecordName)) {
      return absl::DataLossError(absl::StrCat(
          "line ", number, " of ", name,
          " holds several switches; lines must end in LF or CRLF"));
    }
    const auto parse = is_record ? ParseRecord : ParseEvent;
    if (!parse(line.substr(0, at), fields, pending.emplace())) {
      return absl::DataLossError(
          absl::StrCat("line ", number, " of ", name, " is not a whole ",
                       is_record ? "PERF_RECORD_SWITCH with its tid and time: "
                                 : "sched_switch with its time: ",
                       internal::Quote(line)));
    }
  }
  if (in.bad()) return internal::SystemError("cannot read " + name);
  if (!in.eof()) {
    return absl::DataLossError(absl::StrCat("line ", number, " of ", name,
                                            " is longer than ", kMaxLineBytes,
                                            " bytes"));
  }
  return pending ? use(*pending) : absl::OkStatus();
}

}  // namespace jfrw::cli
