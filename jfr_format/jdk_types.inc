// Written by tools/jdk_types/generate, from JDK 25.

inline constexpr char kOwnJdkTypes[] = R"(
jdk.ActiveRecording event :Flight Recorder
 id int64
 name string
 destination string
 disk bool
 maxAge int64 ms
 flushInterval int64 ms
 maxSize int64 bytes
 recordingStart int64 epoch
 recordingDuration int64 ms
jdk.ActiveSetting event :Flight Recorder
 id int64
 name string
 value string
jdk.CPULoad event :Operating System:Processor
 jvmUser float fraction
 jvmSystem float fraction
 machineTotal float fraction
jdk.CPUTimeSample event :Java Virtual Machine:Profiling
 stackTrace stack
 eventThread committer
 failed bool
 samplingPeriod uint64 ticks
 biased bool
jdk.CPUTimeSamplesLost event :Java Virtual Machine:Profiling
 lostSamples int32
 eventThread committer
jdk.DataLoss event :Flight Recorder
 amount uint64 bytes
 total uint64 bytes
jdk.ExecutionSample event :Java Virtual Machine:Profiling
 sampledThread committer
 stackTrace stack
 state state
jdk.JVMInformation event :Java Virtual Machine
 jvmName string
 jvmVersion string
 jvmArguments string
 jvmFlags string
 javaArguments string
 jvmStartTime int64 epoch
 pid int64
jdk.JavaMonitorEnter event :Java Application
 duration duration ticks
 eventThread committer
 stackTrace stack
 monitorClass class
 previousOwner thread
 address uint64 address @jdk.types.JavaMonitorAddress
jdk.JavaMonitorWait event :Java Application
 duration duration ticks
 eventThread committer
 stackTrace stack
 monitorClass class
 notifier thread
 timeout int64 ms
 timedOut bool
 address uint64 address @jdk.types.JavaMonitorAddress
jdk.NativeMethodSample event :Java Virtual Machine:Profiling
 sampledThread committer
 stackTrace stack
 state state
jdk.ObjectAllocationSample event :Java Application
 eventThread committer
 stackTrace stack
 objectClass class
 weight int64 bytes
jdk.OldObjectSample event :Java Virtual Machine:Profiling
 duration duration ticks
 eventThread committer
 stackTrace stack
 allocationTime uint64 time
 objectSize uint64 bytes
 objectAge uint64 ticks
 lastKnownHeapUsage uint64 bytes
 object *jdk.types.OldObject
 arrayElements int32
 root *jdk.types.OldObjectGcRoot
jdk.ThreadCPULoad event :Operating System:Processor
 eventThread committer
 user float fraction
 system float fraction
jdk.ThreadEnd event :Java Application
 eventThread committer
 thread thread
jdk.ThreadPark event :Java Application
 duration duration ticks
 eventThread committer
 stackTrace stack
 parkedClass class
 timeout int64 ns
 until int64 epoch
 address uint64 address @jdk.types.JavaMonitorAddress
jdk.ThreadStart event :Java Application
 eventThread committer
 stackTrace stack
 thread thread
 parentThread thread
jdk.jfr.Relational annotation
jdk.types.JavaMonitorAddress annotation @jdk.jfr.Relational
jdk.types.OldObject value
 address uint64 address
 type class
 description string
 referrer *jdk.types.Reference
jdk.types.OldObjectArray value
 size int32
 index int32
jdk.types.OldObjectField value
 name string
 modifiers int16
jdk.types.OldObjectGcRoot value
 description string
 system *jdk.types.OldObjectRootSystem
 type *jdk.types.OldObjectRootType
jdk.types.OldObjectRootSystem value
 system string
jdk.types.OldObjectRootType value
 type string
jdk.types.Reference value
 array *jdk.types.OldObjectArray
 field *jdk.types.OldObjectField
 object *jdk.types.OldObject
 skip int32
)";

inline constexpr char kOtherJdkTypes[] = R"(
jdk.AllocationRequiringGC event :Java Virtual Machine:GC:Detailed
 eventThread committer
 stackTrace stack
 gcId uint32 @jdk.types.GcId
 size uint64 bytes
jdk.BooleanFlag event :Java Virtual Machine:Flag
 name string
 value bool
 origin *jdk.types.FlagValueOrigin
jdk.BooleanFlagChanged event :Java Virtual Machine:Flag
 name string
 oldValue bool
 newValue bool
 origin *jdk.types.FlagValueOrigin
jdk.CPUInformation event :Operating System:Processor
 cpu string
 description string
 sockets uint32
 cores uint32
 hwThreads uint32
jdk.CPUTimeStampCounter event :Operating System:Processor
 fastTimeEnabled bool
 fastTimeAutoEnabled bool
 osFrequency int64 Hz
 fastTimeFrequency int64 Hz
jdk.ClassDefine event :Java Virtual Machine:Class Loading
 eventThread committer
 stackTrace stack
 definedClass class
 definingClassLoader *jdk.types.ClassLoader
jdk.ClassLoad event :Java Virtual Machine:Class Loading
 duration duration ticks
 eventThread committer
 stackTrace stack
 loadedClass class
 definingClassLoader *jdk.types.ClassLoader
 initiatingClassLoader *jdk.types.ClassLoader
jdk.ClassLoaderStatistics event :Java Application:Statistics
 classLoader *jdk.types.ClassLoader
 parentClassLoader *jdk.types.ClassLoader
 classLoaderData uint64 address
 classCount int64
 chunkSize uint64 bytes
 blockSize uint64 bytes
 hiddenClassCount int64
 hiddenChunkSize uint64 bytes
 hiddenBlockSize uint64 bytes
jdk.ClassLoadingStatistics event :Java Application:Statistics
 loadedClassCount int64
 unloadedClassCount int64
jdk.ClassRedefinition event :Java Virtual Machine:Class Loading
 redefinedClass class
 classModificationCount int32
 redefinitionId uint64 @jdk.types.ClassRedefinitionId
jdk.ClassUnload event :Java Virtual Machine:Class Loading
 eventThread committer
 unloadedClass class
 definingClassLoader *jdk.types.ClassLoader
jdk.CodeCacheConfiguration event :Java Virtual Machine:Code Cache
 initialSize uint64 bytes
 reservedSize uint64 bytes
 nonNMethodSize uint64 bytes
 profiledSize uint64 bytes
 nonProfiledSize uint64 bytes
 expansionSize uint64 bytes
 minBlockLength uint64 bytes
 startAddress uint64 address
 reservedTopAddress uint64 address
jdk.CodeCacheFull event :Java Virtual Machine:Code Cache
 eventThread committer
 codeBlobType *jdk.types.CodeBlobType
 startAddress uint64 address
 commitedTopAddress uint64 address
 reservedTopAddress uint64 address
 entryCount int32
 methodCount int32
 adaptorCount int32
 unallocatedCapacity uint64 bytes
 fullCount int32
 codeCacheMaxCapacity uint64 bytes
jdk.CodeCacheStatistics event :Java Virtual Machine:Code Cache
 codeBlobType *jdk.types.CodeBlobType
 startAddress uint64 address
 reservedTopAddress uint64 address
 entryCount int32
 methodCount int32
 adaptorCount int32
 unallocatedCapacity uint64 bytes
 fullCount int32
jdk.Compilation event :Java Virtual Machine:Compiler
 duration duration ticks
 eventThread committer
 compileId int32 @jdk.types.CompileId
 compiler *jdk.types.CompilerType
 method *jdk.types.Method
 compileLevel uint16
 succeded bool
 isOsr bool
 codeSize uint64 bytes
 inlinedBytes uint64 bytes
 arenaBytes uint64 bytes
jdk.CompilationFailure event :Java Virtual Machine:Compiler
 eventThread committer
 failureMessage string
 compileId int32 @jdk.types.CompileId
jdk.CompilerConfiguration event :Java Virtual Machine:Compiler
 threadCount int32
 tieredCompilation bool
 dynamicCompilerThreadCount bool
jdk.CompilerInlining event :Java Virtual Machine:Compiler:Optimization
 eventThread committer
 compileId int32 @jdk.types.CompileId
 caller *jdk.types.Method
 callee =jdk.types.CalleeMethod
 succeeded bool
 message string
 bci int32
jdk.CompilerPhase event :Java Virtual Machine:Compiler
 duration duration ticks
 eventThread committer
 phase *jdk.types.CompilerPhaseType
 compileId int32 @jdk.types.CompileId
 phaseLevel uint16
jdk.CompilerQueueUtilization event :Java Virtual Machine:Compiler
 compiler *jdk.types.CompilerType
 addedRate int64 Hz
 removedRate int64 Hz
 queueSize int64
 peakQueueSize int64
 addedCount int64
 removedCount int64
 totalAddedCount int64
 totalRemovedCount int64
 compilerThreadCount int32
jdk.CompilerStatistics event :Java Virtual Machine:Compiler
 compileCount int32
 bailoutCount int32
 invalidatedCount int32
 osrCompileCount int32
 standardCompileCount int32
 osrBytesCompiled uint64 bytes
 standardBytesCompiled uint64 bytes
 nmethodsSize uint64 bytes
 nmethodCodeSize uint64 bytes
 peakTimeSpent int64 ms
 totalTimeSpent int64 ms
jdk.ConcurrentModeFailure event :Java Virtual Machine:GC:Detailed
 gcId uint32 @jdk.types.GcId
jdk.ContainerCPUThrottling event :Operating System:Processor
 cpuElapsedSlices int64
 cpuThrottledSlices int64
 cpuThrottledTime int64 ns
jdk.ContainerCPUUsage event :Operating System:Processor
 cpuTime int64 ns
 cpuUserTime int64 ns
 cpuSystemTime int64 ns
jdk.ContainerConfiguration event :Operating System
 containerType string
 cpuSlicePeriod int64 us
 cpuQuota int64 us
 cpuShares int64
 effectiveCpuCount int64
 memorySoftLimit int64 bytes
 memoryLimit int64 bytes
 swapMemoryLimit int64 bytes
 hostTotalMemory int64 bytes
 hostTotalSwapMemory int64 bytes
jdk.ContainerIOUsage event :Operating System:File System
 serviceRequests int64
 dataTransferred int64 bytes
jdk.ContainerMemoryUsage event :Operating System:Memory
 memoryFailCount int64
 memoryUsage int64 bytes
 swapMemoryUsage int64 bytes
jdk.ContinuationFreeze event @jdk.jfr.Experimental :Java Virtual Machine:Runtime
 duration duration ticks
 eventThread committer
 stackTrace stack
 carrierThread thread
 continuationClass class
 interpretedFrames uint16
 size uint16 bytes
jdk.ContinuationFreezeFast event @jdk.jfr.Experimental :Java Virtual Machine:Runtime
 eventThread committer
 id uint64
 size uint32
 allocate bool
jdk.ContinuationFreezeSlow event @jdk.jfr.Experimental :Java Virtual Machine:Runtime
 eventThread committer
 id uint64
jdk.ContinuationThaw event @jdk.jfr.Experimental :Java Virtual Machine:Runtime
 duration duration ticks
 eventThread committer
 stackTrace stack
 carrierThread thread
 continuationClass class
 interpretedFrames uint16
 size uint16 bytes
jdk.ContinuationThawFast event @jdk.jfr.Experimental :Java Virtual Machine:Runtime
 eventThread committer
 id uint64
 full bool
 size uint32
jdk.ContinuationThawSlow event @jdk.jfr.Experimental :Java Virtual Machine:Runtime
 eventThread committer
 id uint64
jdk.Deoptimization event :Java Virtual Machine:Compiler
 eventThread committer
 stackTrace stack
 compileId int32 @jdk.types.CompileId
 compiler *jdk.types.CompilerType
 method *jdk.types.Method
 lineNumber int32
 bci int32
 instruction *jdk.types.Bytecode
 reason *jdk.types.DeoptimizationReason
 action *jdk.types.DeoptimizationAction
jdk.DeprecatedInvocation event :Java Application:Statistics
 stackTrace stack
 method *jdk.types.Method
 invocationTime uint64 time
 forRemoval bool
jdk.Deserialization event :Java Development Kit:Serialization
 eventThread committer
 stackTrace stack
 filterConfigured bool
 filterStatus string
 type class
 arrayLength int32
 objectReferences int64
 depth int64
 bytesRead int64
 exceptionType class
 exceptionMessage string
jdk.DirectBufferStatistics event :Java Application:Statistics
 maxCapacity int64 bytes
 count int64
 totalCapacity int64 bytes
 memoryUsed int64 bytes
jdk.DoubleFlag event :Java Virtual Machine:Flag
 name string
 value double
 origin *jdk.types.FlagValueOrigin
jdk.DoubleFlagChanged event :Java Virtual Machine:Flag
 name string
 oldValue double
 newValue double
 origin *jdk.types.FlagValueOrigin
jdk.DumpReason event :Flight Recorder
 reason string
 recordingId int32
jdk.EvacuationFailed event :Java Virtual Machine:GC:Detailed
 gcId uint32 @jdk.types.GcId
 evacuationFailed =jdk.types.CopyFailed
jdk.EvacuationInformation event :Java Virtual Machine:GC:Detailed
 gcId uint32 @jdk.types.GcId
 cSetRegions uint32
 cSetUsedBefore uint64 bytes
 cSetUsedAfter uint64 bytes
 allocationRegions uint32
 allocationRegionsUsedBefore uint64 bytes
 allocationRegionsUsedAfter uint64 bytes
 bytesCopied uint64 bytes
 regionsFreed uint32
jdk.ExceptionStatistics event :Java Application:Statistics
 throwables int64
jdk.ExecuteVMOperation event :Java Virtual Machine:Runtime
 duration duration ticks
 eventThread committer
 operation *jdk.types.VMOperationType
 safepoint bool
 blocking bool
 caller thread @jdk.jfr.TransitionFrom
 safepointId uint64 @jdk.types.SafepointId
jdk.FileForce event :Java Application
 duration duration ticks
 eventThread committer
 stackTrace stack
 path string
 metaData bool
jdk.FileRead event :Java Application
 duration duration ticks
 eventThread committer
 stackTrace stack
 path string
 bytesRead int64 bytes
 endOfFile bool
jdk.FileWrite event :Java Application
 duration duration ticks
 eventThread committer
 stackTrace stack
 path string
 bytesWritten int64 bytes
jdk.FinalizerStatistics event :Java Application:Statistics
 finalizableClass class
 codeSource *jdk.types.Symbol
 objects uint64
 totalFinalizersRun uint64
jdk.Flush event @jdk.jfr.Experimental :Flight Recorder
 duration duration ticks
 flushId uint64 @jdk.types.FlushId
 elements uint64
 size uint64 bytes
jdk.G1AdaptiveIHOP event :Java Virtual Machine:GC:Detailed
 gcId uint32 @jdk.types.GcId
 threshold uint64 bytes
 thresholdPercentage float fraction
 ihopTargetOccupancy uint64 bytes
 currentOccupancy uint64 bytes
 additionalBufferSize uint64 bytes @jdk.jfr.Experimental
 predictedAllocationRate double bytes/s
 predictedMarkingDuration int64 ms
 predictionActive bool
jdk.G1BasicIHOP event :Java Virtual Machine:GC:Detailed
 gcId uint32 @jdk.types.GcId
 threshold uint64 bytes
 thresholdPercentage float fraction
 targetOccupancy uint64 bytes
 currentOccupancy uint64 bytes
 recentMutatorAllocationSize uint64 bytes
 recentMutatorDuration int64 ms
 recentAllocationRate double bytes/s
 lastMarkingDuration int64 ms
jdk.G1EvacuationOldStatistics event :Java Virtual Machine:GC:Detailed
 statistics =jdk.types.G1EvacuationStatistics
jdk.G1EvacuationYoungStatistics event :Java Virtual Machine:GC:Detailed
 statistics =jdk.types.G1EvacuationStatistics
jdk.G1GarbageCollection event :Java Virtual Machine:GC:Collector
 duration duration ticks
 gcId uint32 @jdk.types.GcId
 type *jdk.types.G1YCType
jdk.G1HeapRegionInformation event :Java Virtual Machine:GC:Detailed
 index uint32
 type *jdk.types.G1HeapRegionType
 start uint64 address
 used uint64 bytes
jdk.G1HeapRegionTypeChange event :Java Virtual Machine:GC:Detailed
 index uint32
 from *jdk.types.G1HeapRegionType
 to *jdk.types.G1HeapRegionType
 start uint64 address
 used uint64 bytes
jdk.G1HeapSummary event :Java Virtual Machine:GC:Heap
 gcId uint32 @jdk.types.GcId
 when *jdk.types.GCWhen
 edenUsedSize uint64 bytes
 edenTotalSize uint64 bytes
 survivorUsedSize uint64 bytes
 oldGenUsedSize uint64 bytes
 numberOfRegions uint32
jdk.G1MMU event :Java Virtual Machine:GC:Detailed
 gcId uint32 @jdk.types.GcId
 timeSlice int64 ms
 gcTime int64 ms
 pauseTarget int64 ms
jdk.GCCPUTime event :Java Virtual Machine:GC:Detailed
 gcId uint32 @jdk.types.GcId
 userTime uint64 ns
 systemTime uint64 ns
 realTime uint64 ns
jdk.GCConfiguration event :Java Virtual Machine:GC:Configuration
 youngCollector *jdk.types.GCName
 oldCollector *jdk.types.GCName
 parallelGCThreads uint32
 concurrentGCThreads uint32
 usesDynamicGCThreads bool
 isExplicitGCConcurrent bool
 isExplicitGCDisabled bool
 pauseTarget int64 ms
 gcTimeRatio uint32
jdk.GCHeapConfiguration event :Java Virtual Machine:GC:Configuration
 minSize uint64 bytes
 maxSize uint64 bytes
 initialSize uint64 bytes
 usesCompressedOops bool
 compressedOopsMode *jdk.types.NarrowOopMode
 objectAlignment uint64 bytes
 heapAddressBits uint8
jdk.GCHeapMemoryPoolUsage event :Java Virtual Machine:Heap
 name string
 used uint64 bytes
 committed uint64 bytes
 max uint64 bytes
jdk.GCHeapMemoryUsage event :Java Virtual Machine:Heap
 used uint64 bytes
 committed uint64 bytes
 max uint64 bytes
jdk.GCHeapSummary event :Java Virtual Machine:GC:Heap
 gcId uint32 @jdk.types.GcId
 when *jdk.types.GCWhen
 heapSpace =jdk.types.VirtualSpace
 heapUsed uint64 bytes
jdk.GCPhaseConcurrent event :Java Virtual Machine:GC:Phases
 duration duration ticks
 eventThread committer
 gcId uint32 @jdk.types.GcId
 name string
jdk.GCPhaseConcurrentLevel1 event :Java Virtual Machine:GC:Phases
 duration duration ticks
 eventThread committer
 gcId uint32 @jdk.types.GcId
 name string
jdk.GCPhaseConcurrentLevel2 event :Java Virtual Machine:GC:Phases
 duration duration ticks
 eventThread committer
 gcId uint32 @jdk.types.GcId
 name string
jdk.GCPhaseParallel event :Java Virtual Machine:GC:Phases
 duration duration ticks
 eventThread committer
 gcId uint32 @jdk.types.GcId
 gcWorkerId uint32
 name string
jdk.GCPhasePause event :Java Virtual Machine:GC:Phases
 duration duration ticks
 eventThread committer
 gcId uint32 @jdk.types.GcId
 name string
jdk.GCPhasePauseLevel1 event :Java Virtual Machine:GC:Phases
 duration duration ticks
 eventThread committer
 gcId uint32 @jdk.types.GcId
 name string
jdk.GCPhasePauseLevel2 event :Java Virtual Machine:GC:Phases
 duration duration ticks
 eventThread committer
 gcId uint32 @jdk.types.GcId
 name string
jdk.GCPhasePauseLevel3 event :Java Virtual Machine:GC:Phases
 duration duration ticks
 eventThread committer
 gcId uint32 @jdk.types.GcId
 name string
jdk.GCPhasePauseLevel4 event :Java Virtual Machine:GC:Phases
 duration duration ticks
 eventThread committer
 gcId uint32 @jdk.types.GcId
 name string
jdk.GCReferenceStatistics event :Java Virtual Machine:GC:Reference
 gcId uint32 @jdk.types.GcId
 type *jdk.types.ReferenceType
 count uint64
jdk.GCSurvivorConfiguration event :Java Virtual Machine:GC:Configuration
 maxTenuringThreshold uint8
 initialTenuringThreshold uint8
jdk.GCTLABConfiguration event :Java Virtual Machine:GC:Configuration
 usesTLABs bool
 minTLABSize uint64 bytes
 tlabRefillWasteLimit uint64 bytes
jdk.GarbageCollection event :Java Virtual Machine:GC:Collector
 duration duration ticks
 eventThread committer
 gcId uint32 @jdk.types.GcId
 name *jdk.types.GCName
 cause *jdk.types.GCCause
 sumOfPauses uint64 ticks
 longestPause uint64 ticks
jdk.HeapDump event :Java Virtual Machine:Diagnostics
 duration duration ticks
 eventThread committer
 stackTrace stack
 destination string
 size int64
 gcBeforeDump bool
 onOutOfMemoryError bool
 overwrite bool
 compression int32
jdk.InitialEnvironmentVariable event :Operating System
 key string
 value string
jdk.InitialSecurityProperty event :Java Development Kit:Security
 key string
 value string
jdk.InitialSystemProperty event :Java Virtual Machine
 key string
 value string
jdk.IntFlag event :Java Virtual Machine:Flag
 name string
 value int32
 origin *jdk.types.FlagValueOrigin
jdk.IntFlagChanged event :Java Virtual Machine:Flag
 name string
 oldValue int32
 newValue int32
 origin *jdk.types.FlagValueOrigin
jdk.JITRestart event :Java Virtual Machine:Compiler
 eventThread committer
 freedMemory uint64 bytes
 codeCacheMaxCapacity uint64 bytes
jdk.JavaAgent event :Java Virtual Machine:Diagnostics
 name string
 options string
 dynamic bool
 initializationTime uint64 time
 initializationDuration uint64 ticks
jdk.JavaErrorThrow event :Java Application
 eventThread committer
 stackTrace stack
 message string
 thrownClass class
jdk.JavaExceptionThrow event :Java Application
 eventThread committer
 stackTrace stack
 message string
 thrownClass class
jdk.JavaMonitorDeflate event :Java Application
 duration duration ticks
 monitorClass class
 address uint64 address @jdk.types.JavaMonitorAddress
jdk.JavaMonitorInflate event :Java Application
 duration duration ticks
 eventThread committer
 stackTrace stack
 monitorClass class
 address uint64 address @jdk.types.JavaMonitorAddress
 cause *jdk.types.InflateCause
jdk.JavaMonitorNotify event :Java Application
 duration duration ticks
 eventThread committer
 stackTrace stack
 monitorClass class
 notifiedCount uint32
 address uint64 address @jdk.types.JavaMonitorAddress
jdk.JavaMonitorStatistics event :Java Application:Statistics
 count uint64
jdk.JavaThreadStatistics event :Java Application:Statistics
 activeCount int64
 daemonCount int64
 accumulatedCount int64
 peakCount int64
jdk.LongFlag event :Java Virtual Machine:Flag
 name string
 value int64
 origin *jdk.types.FlagValueOrigin
jdk.LongFlagChanged event :Java Virtual Machine:Flag
 name string
 oldValue int64
 newValue int64
 origin *jdk.types.FlagValueOrigin
jdk.MetaspaceAllocationFailure event :Java Virtual Machine:GC:Metaspace
 stackTrace stack
 classLoader *jdk.types.ClassLoader
 hiddenClassLoader bool
 size uint64 bytes
 metadataType *jdk.types.MetadataType
 metaspaceObjectType *jdk.types.MetaspaceObjectType
jdk.MetaspaceChunkFreeListSummary event :Java Virtual Machine:GC:Metaspace
 gcId uint32 @jdk.types.GcId
 when *jdk.types.GCWhen
 metadataType *jdk.types.MetadataType
 specializedChunks uint64
 specializedChunksTotalSize uint64 bytes
 smallChunks uint64
 smallChunksTotalSize uint64 bytes
 mediumChunks uint64
 mediumChunksTotalSize uint64 bytes
 humongousChunks uint64
 humongousChunksTotalSize uint64 bytes
jdk.MetaspaceGCThreshold event :Java Virtual Machine:GC:Metaspace
 oldValue uint64 bytes
 newValue uint64 bytes
 updater *jdk.types.GCThresholdUpdater
jdk.MetaspaceOOM event :Java Virtual Machine:GC:Metaspace
 stackTrace stack
 classLoader *jdk.types.ClassLoader
 hiddenClassLoader bool
 size uint64 bytes
 metadataType *jdk.types.MetadataType
 metaspaceObjectType *jdk.types.MetaspaceObjectType
jdk.MetaspaceSummary event :Java Virtual Machine:GC:Heap
 gcId uint32 @jdk.types.GcId
 when *jdk.types.GCWhen
 gcThreshold uint64 bytes
 metaspace =jdk.types.MetaspaceSizes
 dataSpace =jdk.types.MetaspaceSizes
 classSpace =jdk.types.MetaspaceSizes
jdk.MethodTiming event :Java Virtual Machine:Method Tracing
 method *jdk.types.Method
 invocations int64
 minimum int64 ticks
 average int64 ticks
 maximum int64 ticks
jdk.MethodTrace event :Java Virtual Machine:Method Tracing
 duration duration ticks
 eventThread committer
 stackTrace stack
 method *jdk.types.Method @jdk.jfr.Contextual
jdk.ModuleExport event :Java Virtual Machine:Runtime:Modules
 exportedPackage *jdk.types.Package
 targetModule *jdk.types.Module
jdk.ModuleRequire event :Java Virtual Machine:Runtime:Modules
 source *jdk.types.Module
 requiredModule *jdk.types.Module
jdk.NativeAgent event :Java Virtual Machine:Diagnostics
 name string
 options string
 dynamic bool
 initializationTime uint64 time
 initializationDuration uint64 ticks
 path string
jdk.NativeLibrary event :Java Virtual Machine:Runtime
 name string
 baseAddress uint64 address
 topAddress uint64 address
jdk.NativeLibraryLoad event :Java Virtual Machine:Runtime
 duration duration ticks
 eventThread committer
 stackTrace stack
 name string
 success bool
 errorMessage string
 fpuCorrectionAttempt bool
 fpuCorrectionSuccess bool
jdk.NativeLibraryUnload event :Java Virtual Machine:Runtime
 duration duration ticks
 eventThread committer
 stackTrace stack
 name string
 success bool
 errorMessage string
jdk.NativeMemoryUsage event :Java Virtual Machine:Memory
 type *jdk.types.NMTType
 reserved uint64 bytes
 committed uint64 bytes
jdk.NativeMemoryUsageTotal event :Java Virtual Machine:Memory
 reserved uint64 bytes
 committed uint64 bytes
jdk.NetworkUtilization event :Operating System:Network
 networkInterface *jdk.types.NetworkInterfaceName
 readRate int64 bits/s
 writeRate int64 bits/s
jdk.OSInformation event :Operating System
 osVersion string
jdk.ObjectAllocationInNewTLAB event :Java Application
 eventThread committer
 stackTrace stack
 objectClass class
 allocationSize uint64 bytes
 tlabSize uint64 bytes
jdk.ObjectAllocationOutsideTLAB event :Java Application
 eventThread committer
 stackTrace stack
 objectClass class
 allocationSize uint64 bytes
jdk.ObjectCount event :Java Virtual Machine:GC:Detailed
 gcId uint32 @jdk.types.GcId
 objectClass class
 count int64
 totalSize uint64 bytes
jdk.ObjectCountAfterGC event :Java Virtual Machine:GC:Detailed
 gcId uint32 @jdk.types.GcId
 objectClass class
 count int64
 totalSize uint64 bytes
jdk.OldGarbageCollection event :Java Virtual Machine:GC:Collector
 duration duration ticks
 gcId uint32 @jdk.types.GcId
jdk.PSHeapSummary event :Java Virtual Machine:GC:Heap
 gcId uint32 @jdk.types.GcId
 when *jdk.types.GCWhen
 oldSpace =jdk.types.VirtualSpace
 oldObjectSpace =jdk.types.ObjectSpace
 youngSpace =jdk.types.VirtualSpace
 edenSpace =jdk.types.ObjectSpace
 fromSpace =jdk.types.ObjectSpace
 toSpace =jdk.types.ObjectSpace
jdk.ParallelOldGarbageCollection event :Java Virtual Machine:GC:Collector
 duration duration ticks
 gcId uint32 @jdk.types.GcId
 densePrefix uint64 address
jdk.PhysicalMemory event :Operating System:Memory
 totalSize uint64 bytes
 usedSize uint64 bytes
jdk.ProcessStart event :Operating System
 eventThread committer
 stackTrace stack
 pid int64
 directory string
 command string
jdk.PromoteObjectInNewPLAB event :Java Virtual Machine:GC:Detailed
 eventThread committer
 gcId uint32 @jdk.types.GcId
 objectClass class
 objectSize uint64 bytes
 tenuringAge uint32
 tenured bool
 plabSize uint64 bytes
jdk.PromoteObjectOutsidePLAB event :Java Virtual Machine:GC:Detailed
 eventThread committer
 gcId uint32 @jdk.types.GcId
 objectClass class
 objectSize uint64 bytes
 tenuringAge uint32
 tenured bool
jdk.PromotionFailed event :Java Virtual Machine:GC:Detailed
 gcId uint32 @jdk.types.GcId
 promotionFailed =jdk.types.CopyFailed
 thread thread
jdk.RedefineClasses event :Java Virtual Machine:Class Loading
 duration duration ticks
 eventThread committer
 stackTrace stack
 classCount int32
 redefinitionId uint64 @jdk.types.ClassRedefinitionId
jdk.ReservedStackActivation event :Java Virtual Machine:Runtime
 eventThread committer
 stackTrace stack
 method *jdk.types.Method
jdk.ResidentSetSize event :Java Virtual Machine:Memory
 size uint64 bytes
 peak uint64 bytes
jdk.RetransformClasses event :Java Virtual Machine:Class Loading
 duration duration ticks
 eventThread committer
 stackTrace stack
 classCount int32
 redefinitionId uint64 @jdk.types.ClassRedefinitionId
jdk.SafepointBegin event :Java Virtual Machine:Runtime:Safepoint
 duration duration ticks
 eventThread committer
 safepointId uint64 @jdk.types.SafepointId
 totalThreadCount int32
 jniCriticalThreadCount int32
jdk.SafepointEnd event :Java Virtual Machine:Runtime:Safepoint
 duration duration ticks
 eventThread committer
 safepointId uint64 @jdk.types.SafepointId
jdk.SafepointLatency event :Java Virtual Machine:Runtime:Safepoint
 duration duration ticks
 eventThread committer
 stackTrace stack
 threadState *jdk.types.VMThreadState
jdk.SafepointStateSynchronization event :Java Virtual Machine:Runtime:Safepoint
 duration duration ticks
 eventThread committer
 safepointId uint64 @jdk.types.SafepointId
 initialThreadCount int32
 runningThreadCount int32
 iterations int32
jdk.SecurityPropertyModification event :Java Development Kit:Security
 eventThread committer
 stackTrace stack
 key string
 value string
jdk.SecurityProviderService event :Java Development Kit:Security
 eventThread committer
 stackTrace stack
 type string
 algorithm string
 provider string
jdk.SerializationMisdeclaration event :Java Development Kit:Serialization
 misdeclaredClass class
 message string
jdk.ShenandoahEvacuationInformation event :Java Virtual Machine:GC:Detailed
 gcId uint32 @jdk.types.GcId
 cSetRegions uint64
 cSetUsedBefore uint64 bytes
 cSetUsedAfter uint64 bytes
 collectedOld uint64 bytes
 collectedPromoted uint64 bytes
 collectedYoung uint64 bytes
 regionsPromotedHumongous uint64
 regionsPromotedRegular uint64
 regularPromotedGarbage uint64 bytes
 regularPromotedFree uint64 bytes
 freeRegions uint64
 regionsImmediate uint64
 immediateBytes uint64 bytes
jdk.ShenandoahHeapRegionInformation event :Java Virtual Machine:GC:Detailed
 index uint32
 state *jdk.types.ShenandoahHeapRegionState
 start uint64 address
 used uint64 bytes
jdk.ShenandoahHeapRegionStateChange event :Java Virtual Machine:GC:Detailed
 index uint32
 from *jdk.types.ShenandoahHeapRegionState
 to *jdk.types.ShenandoahHeapRegionState
 start uint64 address
 used uint64 bytes
jdk.Shutdown event :Java Virtual Machine:Runtime
 eventThread committer
 stackTrace stack
 reason string
jdk.SocketRead event :Java Application
 duration duration ticks
 eventThread committer
 stackTrace stack
 host string
 address string
 port int32
 timeout int64 ms
 bytesRead int64 bytes
 endOfStream bool
jdk.SocketWrite event :Java Application
 duration duration ticks
 eventThread committer
 stackTrace stack
 host string
 address string
 port int32
 bytesWritten int64 bytes
jdk.StringFlag event :Java Virtual Machine:Flag
 name string
 value string
 origin *jdk.types.FlagValueOrigin
jdk.StringFlagChanged event :Java Virtual Machine:Flag
 name string
 oldValue string
 newValue string
 origin *jdk.types.FlagValueOrigin
jdk.StringTableStatistics event :Java Virtual Machine:Runtime:Tables
 bucketCount uint64
 entryCount uint64
 totalFootprint uint64 bytes
 bucketCountMaximum uint64
 bucketCountAverage float
 bucketCountVariance float
 bucketCountStandardDeviation float
 insertionRate float
 removalRate float
jdk.SwapSpace event :Operating System:Memory
 totalSize int64 bytes
 freeSize int64 bytes
jdk.SymbolTableStatistics event :Java Virtual Machine:Runtime:Tables
 bucketCount uint64
 entryCount uint64
 totalFootprint uint64 bytes
 bucketCountMaximum uint64
 bucketCountAverage float
 bucketCountVariance float
 bucketCountStandardDeviation float
 insertionRate float
 removalRate float
jdk.SyncOnValueBasedClass event @jdk.jfr.Experimental :Java Virtual Machine:Diagnostics
 eventThread committer
 stackTrace stack
 valueBasedClass class
jdk.SystemGC event :Java Virtual Machine:GC:Collector
 duration duration ticks
 eventThread committer
 stackTrace stack
 invokedConcurrent bool
jdk.SystemProcess event :Operating System
 pid string
 commandLine string
jdk.TLSHandshake event :Java Development Kit:Security
 eventThread committer
 stackTrace stack
 peerHost string
 peerPort int32
 protocolVersion string
 cipherSuite string
 certificateId uint64
jdk.TenuringDistribution event :Java Virtual Machine:GC:Detailed
 gcId uint32 @jdk.types.GcId
 age uint32
 size uint64 bytes
jdk.ThreadAllocationStatistics event :Java Application:Statistics
 allocated uint64 bytes
 thread thread
jdk.ThreadContextSwitchRate event :Operating System:Processor
 switchRate float Hz
jdk.ThreadDump event :Java Virtual Machine:Runtime
 result string
jdk.ThreadSleep event :Java Application
 duration duration ticks
 eventThread committer
 stackTrace stack
 time int64 ns
jdk.UnsignedIntFlag event :Java Virtual Machine:Flag
 name string
 value uint32
 origin *jdk.types.FlagValueOrigin
jdk.UnsignedIntFlagChanged event :Java Virtual Machine:Flag
 name string
 oldValue uint32
 newValue uint32
 origin *jdk.types.FlagValueOrigin
jdk.UnsignedLongFlag event :Java Virtual Machine:Flag
 name string
 value uint64
 origin *jdk.types.FlagValueOrigin
jdk.UnsignedLongFlagChanged event :Java Virtual Machine:Flag
 name string
 oldValue uint64
 newValue uint64
 origin *jdk.types.FlagValueOrigin
jdk.VirtualThreadEnd event :Java Application
 eventThread committer
 javaThreadId int64
jdk.VirtualThreadPinned event :Java Application
 duration duration ticks
 eventThread committer
 stackTrace stack
 blockingOperation string
 pinnedReason string
 carrierThread thread
jdk.VirtualThreadStart event :Java Application
 eventThread committer
 stackTrace stack
 javaThreadId int64
jdk.VirtualThreadSubmitFailed event :Java Development Kit:Threading
 eventThread committer
 stackTrace stack
 javaThreadId int64
 exceptionMessage string
jdk.VirtualizationInformation event :Operating System
 name string
jdk.X509Certificate event :Java Development Kit:Security
 eventThread committer
 stackTrace stack
 algorithm string
 serialNumber string
 subject string
 issuer string
 keyType string
 keyLength int32
 certificateId uint64
 validFrom int64 epoch
 validUntil int64 epoch
jdk.X509Validation event :Java Development Kit:Security
 eventThread committer
 stackTrace stack
 certificateId uint64
 certificatePosition int32
 validationCounter int64
jdk.YoungGarbageCollection event :Java Virtual Machine:GC:Collector
 duration duration ticks
 gcId uint32 @jdk.types.GcId
 tenuringThreshold uint32
jdk.YoungGenerationConfiguration event :Java Virtual Machine:GC:Configuration
 minSize uint64 bytes
 maxSize uint64 bytes
 newRatio uint32
jdk.ZAllocationStall event :Java Virtual Machine:GC:Detailed
 duration duration ticks
 eventThread committer
 stackTrace stack
 type *jdk.types.ZPageTypeType
 size uint64 bytes
jdk.ZOldGarbageCollection event :Java Virtual Machine:GC:Collector
 duration duration ticks
 eventThread committer
 gcId uint32 @jdk.types.GcId
jdk.ZPageAllocation event :Java Virtual Machine:GC:Detailed
 duration duration ticks
 eventThread committer
 stackTrace stack
 type *jdk.types.ZPageTypeType
 size uint64 bytes
 harvested uint64 bytes
 committed uint64 bytes
 harvestedRanges uint32
 multiPartition bool
 successful bool
 nonBlocking bool
jdk.ZRelocationSet event :Java Virtual Machine:GC:Detailed
 duration duration ticks
 eventThread committer
 total uint64 bytes
 empty uint64 bytes
 relocate uint64 bytes
jdk.ZRelocationSetGroup event :Java Virtual Machine:GC:Detailed
 duration duration ticks
 eventThread committer
 type *jdk.types.ZPageTypeType
 candidatePages uint64
 total uint64 bytes
 empty uint64 bytes
 selectedPages uint64
 relocate uint64 bytes
jdk.ZStatisticsCounter event @jdk.jfr.Experimental :Java Virtual Machine:GC:Detailed
 duration duration ticks
 eventThread committer
 id *jdk.types.ZStatisticsCounterType
 increment uint64
 value uint64
jdk.ZStatisticsSampler event @jdk.jfr.Experimental :Java Virtual Machine:GC:Detailed
 duration duration ticks
 eventThread committer
 id *jdk.types.ZStatisticsSamplerType
 value uint64
jdk.ZThreadPhase event @jdk.jfr.Experimental :Java Virtual Machine:GC:Detailed
 duration duration ticks
 eventThread committer
 gcId uint32 @jdk.types.GcId
 name string
jdk.ZUncommit event :Java Virtual Machine:GC:Detailed
 duration duration ticks
 eventThread committer
 uncommitted uint64 bytes
jdk.ZYoungGarbageCollection event :Java Virtual Machine:GC:Collector
 duration duration ticks
 eventThread committer
 gcId uint32 @jdk.types.GcId
 tenuringThreshold uint32
jdk.jfr.BooleanFlag annotation @jdk.jfr.ContentType
jdk.jfr.ContentType annotation
jdk.jfr.Contextual annotation
jdk.jfr.Experimental annotation
jdk.jfr.TransitionFrom annotation
jdk.jfr.TransitionTo annotation
jdk.types.Bytecode value
 bytecode string
jdk.types.CalleeMethod value
 type string
 name string
 descriptor string
jdk.types.ClassLoader value
 type class
 name *jdk.types.Symbol
jdk.types.ClassRedefinitionId annotation @jdk.jfr.Relational
jdk.types.CodeBlobType value
 type string
jdk.types.CompileId annotation @jdk.jfr.Relational
jdk.types.CompilerPhaseType value
 phase string
jdk.types.CompilerType value
 compiler string
jdk.types.CopyFailed value
 objectCount uint64
 firstSize uint64 bytes
 smallestSize uint64 bytes
 totalSize uint64 bytes
jdk.types.DeoptimizationAction value
 action string
jdk.types.DeoptimizationReason value
 reason string
jdk.types.FlagValueOrigin value
 origin string
jdk.types.FlushId annotation @jdk.jfr.Relational
jdk.types.G1EvacuationStatistics value
 gcId uint32 @jdk.types.GcId
 allocated uint64 bytes
 wasted uint64 bytes
 used uint64 bytes
 undoWaste uint64 bytes
 regionEndWaste uint64 bytes
 regionsRefilled uint32
 numPlabsFilled uint64
 directAllocated uint64 bytes
 numDirectAllocated uint64
 failureUsed uint64 bytes
 failureWaste uint64 bytes
jdk.types.G1HeapRegionType value
 type string
jdk.types.G1YCType value
 type string
jdk.types.GCCause value
 cause string
jdk.types.GCName value
 name string
jdk.types.GCThresholdUpdater value
 updater string
jdk.types.GCWhen value
 when string
jdk.types.GcId annotation @jdk.jfr.Relational
jdk.types.InflateCause value
 cause string
jdk.types.MetadataType value
 type string
jdk.types.MetaspaceObjectType value
 type string
jdk.types.MetaspaceSizes value
 committed uint64 bytes
 used uint64 bytes
 reserved uint64 bytes
jdk.types.Method value
 type class
 name *jdk.types.Symbol
 descriptor *jdk.types.Symbol
 modifiers int32
 hidden bool
jdk.types.Module value
 name *jdk.types.Symbol
 version *jdk.types.Symbol
 location *jdk.types.Symbol
 classLoader *jdk.types.ClassLoader
jdk.types.NMTType value
 name string
jdk.types.NarrowOopMode value
 mode string
jdk.types.NetworkInterfaceName value
 networkInterface string
jdk.types.ObjectSpace value
 start uint64 address
 end uint64 address
 used uint64 bytes
 size uint64 bytes
jdk.types.Package value
 name *jdk.types.Symbol
 module *jdk.types.Module
 exported bool
jdk.types.ReferenceType value
 type string
jdk.types.SafepointId annotation @jdk.jfr.Relational
jdk.types.ShenandoahHeapRegionState value
 state string
jdk.types.Symbol value
 string string
jdk.types.VMOperationType value
 type string
jdk.types.VMThreadState value
 state string
jdk.types.VirtualSpace value
 start uint64 address
 committedEnd uint64 address
 committedSize uint64 bytes
 reservedEnd uint64 address
 reservedSize uint64 bytes
jdk.types.ZPageTypeType value
 type string
jdk.types.ZStatisticsCounterType value
 counter string
jdk.types.ZStatisticsSamplerType value
 sampler string
)";
