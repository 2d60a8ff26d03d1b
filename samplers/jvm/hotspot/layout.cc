#include "samplers/jvm/hotspot/layout.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "samplers/jvm/hotspot/processor.h"
#include "samplers/jvm/hotspot/vm_flags.h"

namespace jfrw::jvm {
namespace {

constexpr int32_t kWordSize = 8;

using Names = std::initializer_list<std::string_view>;

// Looks names up in VMStructs, and remembers the first that is missing.
class Finder {
 public:
  explicit Finder(const VmStructs& structs) : structs_(structs) {}

  bool Has(std::string_view name) const {
    return structs_.Find({name}).has_value();
  }
  int32_t Offset(Names names) {
    return static_cast<int32_t>(Field(names).offset);
  }
  uintptr_t Address(Names names) { return Field(names).address; }
  int32_t Size(std::string_view type) {
    return Need(structs_.SizeOf(type), type);
  }
  int32_t Constant(std::string_view name) {
    return Need(structs_.Constant(name), name);
  }

  // The offset of a field that we read as an int.
  int32_t Int(Names names) {
    const VmStructs::Field field = Field(names);
    if (field.type != "int") Miss(*names.begin());
    return static_cast<int32_t>(field.offset);
  }

  Layout::Integer Integer(Names names) {
    const VmStructs::Field field = Field(names);
    const bool is_u2 = field.type == "u2" || field.type == "uint16_t";
    return {is_u2 ? static_cast<int32_t>(field.offset) : Int(names), is_u2};
  }

  // An address that some versions store whole, and others as an offset.
  Layout::AddressRule AddressRule(std::string_view pointer, Names offsets) {
    if (Has(pointer)) return {.base = Offset({pointer})};
    return {.offset = Integer(offsets)};
  }

  const std::string& missing() const { return missing_; }

 private:
  void Miss(std::string_view name) {
    if (missing_.empty()) missing_ = name;
  }

  VmStructs::Field Field(Names names) {
    const auto field = structs_.Find(names);
    if (!field) Miss(*names.begin());
    return field.value_or(VmStructs::Field{});
  }

  int32_t Need(std::optional<int64_t> value, std::string_view name) {
    if (!value) Miss(name);
    return static_cast<int32_t>(value.value_or(0));
  }

  const VmStructs& structs_;
  std::string missing_;
};

void FindFrames(Finder& find, Layout& out) {
  out.thread = {find.Offset({"JavaThread::_anchor"}),
                find.Offset({"JavaThread::_stack_base"}),
                find.Offset({"JavaThread::_stack_size"}),
                find.Offset({"JavaThread::_vframe_array_head"})};
  out.anchor = {find.Offset({"JavaFrameAnchor::_last_Java_sp"}),
                find.Offset({"JavaFrameAnchor::_last_Java_pc"}),
                find.Offset({"JavaFrameAnchor::_last_Java_fp"}),
                find.Offset({"JavaCallWrapper::_anchor"})};
  // VMStructs lacks most of frame::interpreter_frame_*_offset.
  const int32_t locals = processor::LocalsSlot(out.version) * kWordSize;
  const int32_t call_wrapper =
      processor::kCallWrapperSlot
          ? *processor::kCallWrapperSlot
          : find.Constant("frame::entry_frame_call_wrapper_offset");
  out.frame = {.sender_sp = -1 * kWordSize,
               .method = -3 * kWordSize,
               .locals = locals,
               .bytecode = locals - kWordSize,
               .call_wrapper = call_wrapper * kWordSize};
}

void FindCodeCache(Finder& find, Layout& out) {
  auto& code = out.code;
  (out.version == 8 ? code.heap : code.heaps) =
      find.Address({"CodeCache::_heaps", "CodeCache::_heap"});
  code.interpreter = find.Address({"AbstractInterpreter::_code"});
  code.call_stub_return =
      find.Address({"StubRoutines::_call_stub_return_address"});
  code.array_length =
      find.Int({"GrowableArrayBase::_len", "GenericGrowableArray::_len"});
  code.array_data = find.Offset({"GrowableArray<int>::_data"});
  code.heap_memory = find.Offset({"CodeHeap::_memory"});
  code.heap_segment_map = find.Offset({"CodeHeap::_segmap"});
  code.heap_segment_shift = find.Int({"CodeHeap::_log2_segment_size"});
  code.space_low = find.Offset({"VirtualSpace::_low"});
  code.space_high = find.Offset({"VirtualSpace::_high"});
  code.space_limit = find.Offset({"VirtualSpace::_high_boundary"});
  code.queue_buffer = find.Offset({"StubQueue::_stub_buffer"});
  code.queue_limit = find.Int({"StubQueue::_buffer_limit"});
  code.block_header_size = find.Size("HeapBlock");
  code.block_used =
      find.Offset({"HeapBlock::Header::_used"}) - code.block_header_size;

  out.blob = {find.Offset({"CodeBlob::_name"}), find.Int({"CodeBlob::_size"}),
              find.Int({"CodeBlob::_frame_size"}), -1};
  if (find.Has("CodeBlob::_kind")) {
    out.blob.kind = find.Offset({"CodeBlob::_kind"});
    out.blob.nmethod_kind = find.Constant("CodeBlobKind::Nmethod");
  }
  out.blob.code =
      find.AddressRule("CodeBlob::_code_begin", {"CodeBlob::_code_offset"});
  if (find.Has("UpcallStub::_frame_data_offset")) {
    out.upcall_stub = {
        .frame_data = find.Offset({"UpcallStub::_frame_data_offset"}),
        .anchor = find.Offset({"UpcallStub::FrameData::jfa"})};
  } else {
    // Before JDK 24, VMStructs lacks it. It is the last field of the header.
    out.upcall_stub = {
        .origin = {.offset = find.Integer({"CodeBlob::_header_size"})},
        .frame_data = -kWordSize};
  }
}

void FindCompiledMethods(Finder& find, Layout& out) {
  auto& nmethod = out.nmethod;
  nmethod.method = find.Offset({"nmethod::_method", "CompiledMethod::_method"});
  nmethod.compile_id = find.Int({"nmethod::_compile_id"});
  nmethod.compile_level = find.Offset({"nmethod::_comp_level"});
  nmethod.original_pc = find.Int({"nmethod::_orig_pc_offset"});
  nmethod.stubs.offset = find.Integer({"nmethod::_stub_offset"});
  nmethod.deopt_handler = find.AddressRule(
      "CompiledMethod::_deopt_handler_begin",
      {"nmethod::_deopt_handler_entry_offset", "nmethod::_deopt_handler_offset",
       "nmethod::_deoptimize_offset"});
  nmethod.pcs.offset = find.Integer({"nmethod::_scopes_pcs_offset"});
  nmethod.scopes = find.AddressRule("CompiledMethod::_scopes_data_begin",
                                    {"nmethod::_scopes_data_offset"});
  if (find.Has("nmethod::_immutable_data")) {
    // JDK 23 moved the PcDescs and scopes out of the blob.
    nmethod.pcs.base = nmethod.scopes.base =
        find.Offset({"nmethod::_immutable_data"});
    nmethod.pcs_end = nmethod.scopes;
  } else {
    nmethod.pcs_end.offset = find.Integer({"nmethod::_dependencies_offset"});
  }
  if (find.Has("CodeBlob::_mutable_data")) {
    // JDK 25 moved the metadata out too. It follows the relocations.
    nmethod.metadata = {.base = find.Offset({"CodeBlob::_mutable_data"}),
                        .offset = find.Integer({"CodeBlob::_relocation_size"})};
  } else {
    nmethod.metadata.offset = find.Integer({"nmethod::_metadata_offset"});
    // JDK 23 and 24 count from the blob's data section.
    if (nmethod.metadata.offset.is_u2)
      nmethod.metadata.section = find.Integer({"CodeBlob::_data_offset"});
  }
  out.pc_desc = {find.Size("PcDesc"), find.Int({"PcDesc::_pc_offset"}),
                 find.Int({"PcDesc::_scope_decode_offset"})};
  out.excluded_bytes = out.version >= 20 ? 1 : 0;
}

void FindMethods(Finder& find, Layout& out) {
  out.method = {find.Offset({"Method::_constMethod"}),
                find.Offset({"Method::_access_flags"})};
  out.const_method = {
      find.Size("ConstMethod"),
      find.Offset({"ConstMethod::_constants"}),
      find.Offset({"ConstMethod::_flags", "ConstMethod::_flags._flags"}),
      find.Offset({"ConstMethod::_code_size"}),
      find.Offset({"ConstMethod::_name_index"}),
      find.Offset({"ConstMethod::_signature_index"})};
  out.pool = {find.Size("ConstantPool"), find.Int({"ConstantPool::_length"}),
              find.Offset({"ConstantPool::_pool_holder"})};
  out.klass = {find.Offset({"Klass::_name"}),
               find.Offset({"InstanceKlass::_constants"})};
  if (find.Has("Klass::_class_loader_data") &&
      find.Has("ClassLoaderData::_class_loader")) {
    out.klass.loader_data = find.Offset({"Klass::_class_loader_data"});
    out.klass.loader = find.Offset({"ClassLoaderData::_class_loader"});
  }
  // We read 16 bits of the hash: later versions keep a count in the other half.
  out.symbol = {find.Offset({"Symbol::_length"}),
                find.Has("Symbol::_identity_hash")
                    ? find.Offset({"Symbol::_identity_hash"})
                    : find.Offset({"Symbol::_hash_and_refcount"}) + 2,
                find.Offset({"Symbol::_body"})};
}

}  // namespace

absl::StatusOr<Layout> Layout::Of(const VmStructs& structs) {
  const auto version = structs.Find({"Abstract_VM_Version::_vm_major_version"});
  if (!version)
    return absl::UnimplementedError(
        "it does not describe itself as HotSpot does");
  Finder find(structs);
  Layout layout;
  // JDK 8 has HotSpot's own version number here, 25.
  layout.version = find.Has("CodeCache::_heap")
                       ? 8
                       : *reinterpret_cast<const int*>(version->address);
  layout.jvmci = VmFlags(structs).IsOn("EnableJVMCI").value_or(false) ||
                 VmFlags(structs).IsOn("UseJVMCICompiler").value_or(false);
  FindFrames(find, layout);
  FindCodeCache(find, layout);
  FindCompiledMethods(find, layout);
  FindMethods(find, layout);
  if (find.missing().empty()) return layout;
  return absl::UnimplementedError(
      absl::StrCat("its tables lack ", find.missing()));
}

}  // namespace jfrw::jvm
