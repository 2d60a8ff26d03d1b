#ifndef JFRW_JFR_FORMAT_TYPE_IDS_H_
#define JFRW_JFR_FORMAT_TYPE_IDS_H_

#include <cstdint>

namespace jfrw::format {

// The format fixes the first two; readers find every other type by name.
enum TypeId : uint32_t {
  kMetadataRecord = 0,
  kCheckpointRecord = 1,

  kBooleanType,
  kShortType,
  kIntType,
  kLongType,
  kFloatType,
  kDoubleType,
  kStackFrameType,

  // The types that have a constant pool.
  kStringType,
  kThreadType,
  kThreadGroupType,
  kClassLoaderType,
  kClassType,
  kPackageType,
  kModuleType,
  kMethodType,
  kSymbolType,
  kStackTraceType,
  kFrameTypeType,
  kThreadStateType,

  kLabelAnnotation,
  kDescriptionAnnotation,
  kCategoryAnnotation,
  kContentTypeAnnotation,
  kUnsignedAnnotation,
  kTimestampAnnotation,
  kTimespanAnnotation,
  kDataAmountAnnotation,
  kFrequencyAnnotation,
  kMemoryAddressAnnotation,
  kPercentageAnnotation,

  // Event types follow in the order of their declaration.
  kFirstEventType,
};

}  // namespace jfrw::format

#endif  // JFRW_JFR_FORMAT_TYPE_IDS_H_
