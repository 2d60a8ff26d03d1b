/* jfrw's C interface: writes Java Flight Recorder files from native code.
 * docs/embedding.md is the guide to it.
 *
 * - Any thread may call any function, unless it says otherwise. A signal
 * handler may call only those marked "signal-safe".
 * - Set the `size` of a struct that has one to its sizeof. Zero means "the
 *   default" in every other member. Structs without a `size` never change.
 * - Text is UTF-8, and is copied before a call returns. Ill-formed text is
 *   mended, not refused.
 * - `error` may be null. It is written only on failure.
 * - A call that misuses the interface is refused, counted in `mistakes`, and
 * logged once with its cause.
 * - In a forked child, what the parent made fails or does nothing. */
#ifndef JFRW_JFRW_H_
#define JFRW_JFRW_H_

/* NOLINTBEGIN(modernize-*,performance-enum-size,misc-definitions-*): this is C.
 */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define JFRW_API __attribute__((visibility("default")))

/* The library also exports the functions that make values, under the same
 * names, for languages that cannot use these definitions. */
#ifndef JFRW_VALUE_API
#define JFRW_VALUE_API static inline
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct jfrw_recorder jfrw_recorder;
typedef struct jfrw_event jfrw_event;
typedef struct jfrw_thread jfrw_thread;
typedef struct jfrw_subscription jfrw_subscription;
typedef struct jfrw_cpu_sampler jfrw_cpu_sampler;
typedef struct jfrw_wall_sampler jfrw_wall_sampler;
typedef struct jfrw_lock_sampler jfrw_lock_sampler;
typedef struct jfrw_alloc_sampler jfrw_alloc_sampler;
typedef struct jfrw_perf_map jfrw_perf_map;

/* The library's version, such as "0.2.0". Signal-safe. */
JFRW_API const char* jfrw_version(void);

/* ---- Errors */

typedef enum jfrw_result {
  JFRW_OK = 0,
  /* Nothing was written: say, the event is disabled, too short, or lost. */
  JFRW_NOT_RECORDED = 1,
  JFRW_INVALID_ARGUMENT = 2,
  JFRW_EXHAUSTED = 3, /* Memory, disk space or a limit. */
  JFRW_TIMED_OUT = 4,
  JFRW_FAILED = 5
} jfrw_result;

typedef struct jfrw_error {
  char message[512]; /* One line that names the cause. */
} jfrw_error;

/* ---- Frames */

/* A position in your code, which only your resolver understands. Equal frames
 * must mean the same position until jfrw_retire_frames(). The top byte of
 * `detail` is reserved: keep it below 0xF0. */
typedef struct jfrw_frame {
  uint64_t id;
  uint64_t detail;
} jfrw_frame;

typedef enum jfrw_frame_type {
  JFRW_FRAME_INTERPRETED = 0,
  JFRW_FRAME_COMPILED = 1,
  JFRW_FRAME_INLINED = 2,
  JFRW_FRAME_NATIVE_METHOD = 3,
  JFRW_FRAME_NATIVE_CODE = 4
} jfrw_frame_type;

/* We fill this with defaults and a resolver overwrites what it knows. Its text
 * must stay valid until the resolver's next call. */
typedef struct jfrw_frame_info {
  size_t size;
  const char* class_name; /* A class, a library or a script's path. */
  const char* method;
  const char* descriptor; /* A JVM method descriptor, or null. */
  int32_t line;
  int32_t bytecode_index;
  int32_t type;      /* A jfrw_frame_type. */
  int32_t modifiers; /* As java.lang.reflect.Modifier. */
  /* A "jdk.types.ClassLoader" from jfrw_register_constant(), or 0. Classes of
   * one name in two loaders are two classes. */
  uint64_t class_loader;
} jfrw_frame_info;

/* ---- Recorders */

typedef enum jfrw_output {
  JFRW_OUTPUT_FILE = 0,       /* `path`; valid after every write. */
  JFRW_OUTPUT_REPOSITORY = 1, /* The folder `path`; one file for each chunk. */
  JFRW_OUTPUT_STREAM = 2,     /* Whole chunks to a duplicate of `fd`. */
  JFRW_OUTPUT_CALLBACK = 3    /* Whole chunks to `write_chunk`. */
} jfrw_output;

typedef enum jfrw_log_level {
  JFRW_LOG_ERROR = 0,
  JFRW_LOG_WARNING = 1,
  JFRW_LOG_INFO = 2
} jfrw_log_level;

/* No callback may flush, dump, stop or free its recorder, nor retire frames. */
typedef struct jfrw_options {
  size_t size;
  void* context; /* The first argument of each callback. */
  const char* name;

  int32_t output; /* A jfrw_output. */
  int32_t fd;
  const char* path;
  /* On a thread of ours. Returns 0, or an errno value to be offered the chunk
   * again. If jfrw_stop() times out, a call may still be under way. */
  int (*write_chunk)(void* context, const void* bytes, size_t size);
  uint64_t max_size; /* Of a repository, like the next. */
  int64_t max_age_nanos;
  /* Not 0: each chunk is a zstd frame. A file named "*.zst" always is. */
  int64_t compress;

  /* "monotonic", "monotonic_raw", "boottime" or "tsc"; or the name of your own
   * clock, which needs the next two. That is read on every thread that commits,
   * and in signal handlers if anything commits from one. */
  const char* clock;
  int64_t (*read_clock)(void* context);
  int64_t ticks_per_second;

  /* On the recorder's writer thread, within some 50 ms of a frame's first
   * commit. It is called again only for a later commit, once the frame is
   * retired or the recorder has cleared its tables. */
  void (*resolve)(void* context, jfrw_frame frame, jfrw_frame_info* info);
  /* On any thread, never in a signal handler. The default is stderr. */
  void (*log)(void* context, jfrw_log_level level, const char* message);

  int64_t flush_nanos;          /* 1 s. */
  int64_t chunk_nanos;          /* To suit the output. */
  int64_t output_timeout_nanos; /* 5 s without progress. */
  uint64_t chunk_size;          /* 64 MiB. */
  uint64_t memory_limit;        /* 32 MiB. */
  uint64_t max_stack_depth;     /* 2048. */

  /* Not 0: CPU, wall-clock, lock and allocation events have their thread's
   * trace context. */
  int64_t trace_context;
  /* Not 0: a repository's limits also cover the files of runs that have ended.
   */
  int64_t exclusive;
} jfrw_options;

/* A mistake in `options` leaves the output untouched. */
JFRW_API jfrw_result jfrw_start(const jfrw_options* options,
                                jfrw_recorder** recorder, jfrw_error* error);

/* Returns when the output has every event whose commit returned before. */
JFRW_API jfrw_result jfrw_flush(jfrw_recorder* recorder, jfrw_error* error);

/* Flushes, then copies what a file or repository holds to one new file. */
JFRW_API jfrw_result jfrw_dump(jfrw_recorder* recorder, const char* path,
                               jfrw_error* error);

/* Stops the samplers, flushes, disables every event and closes the output. A
 * recorder that is still running at exit() is flushed. */
JFRW_API jfrw_result jfrw_stop(jfrw_recorder* recorder, jfrw_error* error);

/* Stops if need be. Nothing may still use the recorder or its events. Free its
 * samplers before or after. Null is allowed, as in every function that frees.
 */
JFRW_API void jfrw_free(jfrw_recorder* recorder);

/* Call it before code is freed. On return every earlier commit has the names of
 * its frames, and the resolver will be asked afresh for those with these ids.
 * It waits for the writer thread, but never for the output. A registered stack
 * that has one of them must no longer be used. */
JFRW_API jfrw_result jfrw_retire_frames(jfrw_recorder* recorder,
                                        const uint64_t* ids, size_t count,
                                        jfrw_error* error);

/* The recorder's clock, in ticks. Signal-safe. */
JFRW_API int64_t jfrw_now(const jfrw_recorder* recorder);

typedef struct jfrw_statistics {
  size_t size;
  uint64_t events_written;
  uint64_t events_lost;
  uint64_t bytes_written; /* Before compression. */
  uint64_t chunks_written;
  uint64_t output_errors;
  /* How often another program has removed, moved or truncated the output. */
  uint64_t output_restarts;
  uint64_t mistakes; /* The log has their causes. */
} jfrw_statistics;

JFRW_API jfrw_result jfrw_get_statistics(const jfrw_recorder* recorder,
                                         jfrw_statistics* statistics);

/* Each copies a value once, for any number of commits to this recorder. */
JFRW_API jfrw_result jfrw_register_string(jfrw_recorder* recorder,
                                          const char* text, size_t size,
                                          uint64_t* handle, jfrw_error* error);
JFRW_API jfrw_result jfrw_register_stack(jfrw_recorder* recorder,
                                         const jfrw_frame* frames, size_t depth,
                                         uint64_t* handle, jfrw_error* error);

/* ---- Native frames. docs/mixed-stacks.md is the guide. */

/* Stores the calling thread's C, C++ and Rust frames, leaf first, and returns
 * how many. The recorder names them itself. It starts at the ucontext_t that a
 * signal handler was given, or if that is null at the caller. Signal-safe. */
JFRW_API size_t jfrw_native_stack(jfrw_recorder* recorder, const void* ucontext,
                                  jfrw_frame* frames, size_t capacity);

/* The numbers are 0 in the placeholder that ends a failed walk. */
typedef struct jfrw_native_frame {
  size_t size;
  jfrw_frame frame;
  uintptr_t address; /* Within the running instruction, or the call. */
  uintptr_t stack_pointer;
  uintptr_t frame_pointer; /* rbp, whatever it holds; 0 if it is not known. */
} jfrw_native_frame;

/* Shows the same frames to `visit`, until that returns false. Returns false if
 * the walk failed before that or the root. Signal-safe. */
JFRW_API bool jfrw_walk_native(jfrw_recorder* recorder, const void* ucontext,
                               bool (*visit)(void* context,
                                             const jfrw_native_frame* frame),
                               void* context);

/* Valid until its recorder is freed. A zeroed one has no frame in it. */
typedef struct jfrw_function {
  const void* opaque;
} jfrw_function;

/* Every loaded function with the symbol `name`, local or exported, or the one
 * that holds `address`. Both include parts such as `name.cold`. */
JFRW_API jfrw_result jfrw_find_function(jfrw_recorder* recorder,
                                        const char* name,
                                        jfrw_function* function,
                                        jfrw_error* error);
JFRW_API jfrw_result jfrw_function_at(jfrw_recorder* recorder,
                                      const void* address,
                                      jfrw_function* function,
                                      jfrw_error* error);

/* For a frame from the function's own recorder. Signal-safe. */
JFRW_API bool jfrw_frame_is_in(jfrw_frame frame, const jfrw_function* function);

/* Copies memory, or returns false if any of it cannot be read. Another thread
 * may be unmapping it. Signal-safe; it makes system calls. */
JFRW_API bool jfrw_read(void* to, const void* from, size_t size);

/* How to find the caller from `offset` in generated code up to the next row's.
 * The frame's top is the caller's stack pointer: on x86-64, the address just
 * above the return address. On aarch64, read x29 for rbp. It is saved with x30
 * just above it, or else both are still in their registers. */
typedef struct jfrw_unwind_row {
  uint32_t offset;
  uint32_t frame_size; /* From sp to the top. At entry, 8; on aarch64, 0. */
  /* From the top down to the caller's rbp, or 0 if that is still in rbp. */
  uint32_t saved_rbp;
  uint32_t from_rbp; /* Not 0: `frame_size` counts from rbp. */
} jfrw_unwind_row;

typedef struct jfrw_code_info {
  size_t size;
  const void* start;
  size_t length;
  /* Its frames are {id, offset in the code}, and go to your resolver. */
  uint64_t id;
  /* By rising offset. Where none applies, the caller is inferred. */
  const jfrw_unwind_row* rows;
  size_t row_count;
} jfrw_code_info;

/* Call these before generated code first runs, and before its memory is reused.
 * Code that overlaps registered code is refused. */
JFRW_API jfrw_result jfrw_register_code(jfrw_recorder* recorder,
                                        const jfrw_code_info* info,
                                        jfrw_error* error);
JFRW_API jfrw_result jfrw_unregister_code(jfrw_recorder* recorder,
                                          const void* start, jfrw_error* error);

/* ---- Threads */

typedef struct jfrw_thread_info {
  size_t size;
  const char* name;
  const char* group;
  int64_t id;         /* Your runtime's own, or 0. */
  int64_t os_id;      /* The kernel's, or 0 for a green thread. */
  int64_t is_virtual; /* Not 0 for a green thread. */
} jfrw_thread_info;

/* An identity, for use with any recorder. It never changes. */
JFRW_API jfrw_result jfrw_thread_new(const jfrw_thread_info* info,
                                     jfrw_thread** thread, jfrw_error* error);
/* An OS thread whose current one it is keeps it until its next. */
JFRW_API void jfrw_thread_free(jfrw_thread* thread);

/* Names the calling OS thread in its events and samples, until the next call.
 * Cheap enough for each switch between green threads. Null goes back to the
 * kernel's name. */
JFRW_API void jfrw_set_current_thread(const jfrw_thread* thread);

/* ---- Trace context. docs/trace-context.md is the guide. */

/* Gives the calling OS thread a context for its samples and lock waits, in
 * every recorder that has `trace_context`. `span_name` may be null, and is cut
 * to 255 bytes. A sample that interrupts the call has no context. */
JFRW_API void jfrw_context_set(uint64_t trace_id_high, uint64_t trace_id_low,
                               uint64_t span_id, const char* span_name);
JFRW_API void jfrw_context_clear(void);

/* A copy of a context, laid out as OpenTelemetry's thread context record. All
 * zero is no context. */
typedef struct jfrw_context {
  uint64_t record[36];
} jfrw_context;

/* These move a context with a green thread: save it when the thread leaves its
 * OS thread, and restore it on the next. Saving is signal-safe. */
JFRW_API void jfrw_context_save(jfrw_context* context);
JFRW_API void jfrw_context_restore(const jfrw_context* context);

/* ---- Event types */

typedef enum jfrw_kind {
  /* Take jfrw_int(). */
  JFRW_BOOL = 1,
  JFRW_INT32 = 2,
  JFRW_INT64 = 3,
  JFRW_UINT64 = 4,
  /* Take jfrw_real(). */
  JFRW_FLOAT = 5,
  JFRW_DOUBLE = 6,
  /* Take jfrw_text() or jfrw_text_n(); a string also jfrw_registered(). */
  JFRW_STRING = 7,
  JFRW_CLASS = 8,
  /* Takes jfrw_thread_value(). */
  JFRW_THREAD = 9,
  /* Take jfrw_int(). A state is 1 for default, 2 runnable or 3 sleeping. */
  JFRW_THREAD_STATE = 10,
  JFRW_INT8 = 11,
  JFRW_UINT8 = 12,
  JFRW_INT16 = 13,
  JFRW_UINT16 = 14,
  JFRW_UINT32 = 15,
  JFRW_CHAR = 16, /* A UTF-16 unit. */
  /* These name a type, and take jfrw_list() or jfrw_named() of its fields. A
   * struct is written in full each time, and a constant once in a chunk. A
   * constant also takes jfrw_constant(), and one whose type is a single string
   * takes text instead. A class is a constant of "java.lang.Class" that also
   * takes its name alone. */
  JFRW_STRUCT = 17,
  JFRW_CONSTANT = 18
} jfrw_kind;

typedef enum jfrw_unit {
  JFRW_UNIT_NONE = 0,
  JFRW_UNIT_BYTES = 1,
  JFRW_UNIT_HERTZ = 2,
  JFRW_UNIT_NANOSECONDS = 3,
  JFRW_UNIT_MILLISECONDS = 4,
  JFRW_UNIT_SECONDS = 5,
  JFRW_UNIT_TICKS = 6,     /* A span of the recorder's clock. */
  JFRW_UNIT_TICK_TIME = 7, /* A reading of it. */
  JFRW_UNIT_EPOCH_MILLIS = 8,
  JFRW_UNIT_ADDRESS = 9,
  JFRW_UNIT_FRACTION = 10, /* 1.0 is shown as 100%. */
  JFRW_UNIT_MICROSECONDS = 11,
  JFRW_UNIT_BITS = 12,
  JFRW_UNIT_BYTES_PER_SECOND = 13,
  JFRW_UNIT_BITS_PER_SECOND = 14
} jfrw_unit;

typedef struct jfrw_field {
  const char* name;
  int32_t kind; /* A jfrw_kind. */
  int32_t unit; /* A jfrw_unit. */
  const char* label;
  const char* description;
} jfrw_field;

/* A list of these ends with one whose type is null. */
typedef struct jfrw_annotation {
  const char* type; /* Such as "jdk.types.GcId", or one that you declared. */
  /* Text for each field of that type, of which a last array takes the rest.
   * Ends with null, or is null. */
  const char* const* values;
} jfrw_annotation;

/* A jfrw_field that can be any field. */
typedef struct jfrw_full_field {
  const char* name;
  int32_t kind;
  int32_t unit;
  const char* label;
  const char* description;
  const char* type; /* Of a struct or a constant. */
  int64_t is_array; /* Not 0: it takes a jfrw_list() of such values. */
  const jfrw_annotation* annotations;
} jfrw_full_field;

enum {
  JFRW_EVENT_TIMED = 1,    /* Has a duration, and so a threshold. */
  JFRW_EVENT_STACK = 2,    /* Has a stack. */
  JFRW_EVENT_NO_THREAD = 4 /* Belongs to no thread. */
};

typedef struct jfrw_event_info {
  size_t size;
  const char* name; /* Like a Java class name: "com.example.Request". */
  const char* label;
  const char* description;
  const char* const* category; /* A path in Mission Control; ends with null. */
  uint64_t flags;              /* JFRW_EVENT_... */
  const jfrw_field* fields;
  size_t field_count;
  const jfrw_full_field* full_fields; /* These follow `fields`. */
  size_t full_field_count;
  const jfrw_annotation* annotations;
} jfrw_event_info;

/* At any time. Refuses an ill-formed type with the reason. The event lives as
 * long as its recorder; a null one is always disabled. */
JFRW_API jfrw_result jfrw_declare(jfrw_recorder* recorder,
                                  const jfrw_event_info* info,
                                  jfrw_event** event, jfrw_error* error);

/* The same for any of JDK 25's event types, such as "jdk.ThreadStart". */
JFRW_API jfrw_result jfrw_declare_standard(jfrw_recorder* recorder,
                                           const char* name, jfrw_event** event,
                                           jfrw_error* error);

typedef struct jfrw_type_info {
  size_t size;
  const char* name;
  const char* label;
  const char* description;
  const jfrw_full_field* fields;
  size_t field_count;
  /* A relation is an annotation type that has "jdk.jfr.Relational" here. */
  const jfrw_annotation* annotations;
  int64_t is_annotation; /* 0 for the type of a struct or a constant. */
} jfrw_type_info;

/* Declares a type for later declarations to name. The JDK's need none. */
JFRW_API jfrw_result jfrw_declare_type(jfrw_recorder* recorder,
                                       const jfrw_type_info* info,
                                       jfrw_error* error);

/* Calls `visit` with the name of each of the JDK's event types. */
JFRW_API jfrw_result jfrw_list_standard_events(void (*visit)(void* context,
                                                             const char* name),
                                               void* context,
                                               jfrw_error* error);

/* Calls `visit`, in order, with each field that takes a value in one of the
 * JDK's events, structs or constants. The field is valid during that call. */
JFRW_API jfrw_result jfrw_list_standard_fields(
    const char* type,
    void (*visit)(void* context, const jfrw_full_field* field), void* context,
    jfrw_error* error);

/* ---- Settings */

JFRW_API bool jfrw_is_enabled(const jfrw_event* event); /* Signal-safe. */
/* False if a stack would be left out, so need not be walked. Signal-safe. */
JFRW_API bool jfrw_wants_stack(const jfrw_event* event);
JFRW_API void jfrw_set_enabled(jfrw_event* event, bool enabled);
/* A timed event that is shorter is not recorded. */
JFRW_API void jfrw_set_threshold(jfrw_event* event, int64_t nanos);

/* Only informs readers of what you do yourself. Mission Control judges your own
 * jdk.ExecutionSample events once they have a "period", such as "10 ms". */
JFRW_API jfrw_result jfrw_set_setting(jfrw_event* event, const char* name,
                                      const char* value, jfrw_error* error);

/* Applies one setting, as a .jfc file would give it, to the type called
 * `event`, now or when that is declared. `name` is "enabled", "threshold",
 * "period", "stackTrace" or "throttle". */
JFRW_API jfrw_result jfrw_configure(jfrw_recorder* recorder, const char* event,
                                    const char* name, const char* value,
                                    jfrw_error* error);

/* Applies all of a .jfc file, or nothing if it has a mistake. */
JFRW_API jfrw_result jfrw_configure_from_file(jfrw_recorder* recorder,
                                              const char* path,
                                              jfrw_error* error);

/* For a sampler that keeps its own time: the period that is configured for the
 * type called `event`, in nanoseconds, or 0. */
JFRW_API int64_t jfrw_configured_period(const jfrw_recorder* recorder,
                                        const char* event);

/* ---- Committing */

/* Make these with the functions below, or fill in the three words as they do.
 */
typedef struct jfrw_value {
  uint64_t tag;
  union {
    int64_t integer;
    double real;
    size_t size;
  } number;
  const void* pointer;
} jfrw_value;

typedef struct jfrw_named_value {
  const char* name;
  jfrw_value value;
} jfrw_named_value;

enum {
  JFRW_TAG_INT = 1,
  JFRW_TAG_REAL = 2,
  JFRW_TAG_TEXT = 3,
  JFRW_TAG_TEXT_N = 4,
  JFRW_TAG_REGISTERED = 5,
  JFRW_TAG_THREAD = 6,
  JFRW_TAG_CONSTANT = 7,
  JFRW_TAG_LIST = 8,
  JFRW_TAG_NAMED = 9,
  JFRW_TAG_DISTINCT = 10,
  JFRW_TAG_NONE = 11
};

JFRW_VALUE_API jfrw_value jfrw_int(int64_t integer) {
  const jfrw_value value = {JFRW_TAG_INT, {integer}, NULL};
  return value;
}
JFRW_VALUE_API jfrw_value jfrw_real(double real) {
  jfrw_value value = {JFRW_TAG_REAL, {0}, NULL};
  value.number.real = real;
  return value;
}
/* Text that ends in NUL, or null. */
JFRW_VALUE_API jfrw_value jfrw_text(const char* text) {
  const jfrw_value value = {JFRW_TAG_TEXT, {0}, text};
  return value;
}
JFRW_VALUE_API jfrw_value jfrw_text_n(const char* text, size_t size) {
  jfrw_value value = {JFRW_TAG_TEXT_N, {0}, text};
  value.number.size = size;
  return value;
}
JFRW_VALUE_API jfrw_value jfrw_registered(uint64_t handle) {
  const jfrw_value value = {JFRW_TAG_REGISTERED, {(int64_t)handle}, NULL};
  return value;
}
JFRW_VALUE_API jfrw_value jfrw_thread_value(const jfrw_thread* thread) {
  const jfrw_value value = {JFRW_TAG_THREAD, {0}, thread};
  return value;
}
/* From jfrw_register_constant(). 0 is null. */
JFRW_VALUE_API jfrw_value jfrw_constant(uint64_t handle) {
  const jfrw_value value = {JFRW_TAG_CONSTANT, {(int64_t)handle}, NULL};
  return value;
}
/* The elements of an array, or all fields of a struct, constant or class. */
JFRW_VALUE_API jfrw_value jfrw_list(const jfrw_value* values, size_t count) {
  const jfrw_value value = {JFRW_TAG_LIST, {(int64_t)count}, values};
  return value;
}
/* Any of those fields, in any order. The others get jfrw_none(). */
JFRW_VALUE_API jfrw_value jfrw_named(const jfrw_named_value* values,
                                     size_t count) {
  const jfrw_value value = {JFRW_TAG_NAMED, {(int64_t)count}, values};
  return value;
}
/* Equal constants are one constant, unless their ids differ. Two class loaders
 * of one type and name need this. The id itself is not written. */
JFRW_VALUE_API jfrw_value jfrw_distinct(uint64_t id, const jfrw_value* fields) {
  const jfrw_value value = {JFRW_TAG_DISTINCT, {(int64_t)id}, fields};
  return value;
}
/* For any field that you have no value for. docs/event-types.md says what is
 * written. */
JFRW_VALUE_API jfrw_value jfrw_none(void) {
  const jfrw_value value = {JFRW_TAG_NONE, {0}, NULL};
  return value;
}

/* Copies a constant once, for any number of commits to this recorder. `type` is
 * such as "jdk.types.ClassLoader". */
JFRW_API jfrw_result jfrw_register_constant(jfrw_recorder* recorder,
                                            const char* type, jfrw_value fields,
                                            uint64_t* handle,
                                            jfrw_error* error);

/* Stands for a reading of the recorder's clock during the commit. */
#define JFRW_NOW INT64_MIN

/* The `start` for a timed event. Skips the clock if the event is disabled.
 * Signal-safe. */
JFRW_API int64_t jfrw_begin(const jfrw_event* event);

/* Commits an event that began at `start` and, if it is timed, ends now. Takes
 * one value for each field, and returns JFRW_INVALID_ARGUMENT for a mistake. It
 * never waits, allocates or changes errno; a loss is counted in the recording.
 */
JFRW_API jfrw_result jfrw_commit(jfrw_event* event, int64_t start,
                                 const jfrw_value* values, size_t count);

enum {
  JFRW_COMMIT_FROM_SIGNAL = 1, /* Uses the room that is kept for handlers. */
  JFRW_COMMIT_HAS_END = 2,     /* Use `end`, not the present. */
  JFRW_COMMIT_TRUNCATED = 4    /* You have left frames out. */
};

typedef struct jfrw_commit_options {
  size_t size;
  uint64_t flags; /* JFRW_COMMIT_... */
  int64_t end;
  const jfrw_frame* frames; /* Leaf first. */
  size_t depth;
  uint64_t stack_handle;     /* Stands for the two above. */
  const jfrw_thread* thread; /* The default is the calling thread. */
  /* The default is the calling thread's, or none if `thread` is set. */
  const jfrw_context* context;
} jfrw_commit_options;

/* The same with more to say. Signal-safe with JFRW_COMMIT_FROM_SIGNAL. */
JFRW_API jfrw_result jfrw_commit_with(jfrw_event* event, int64_t start,
                                      const jfrw_commit_options* options,
                                      const jfrw_value* values, size_t count);

/* The same with any of the fields, in any order. `options` may be null. */
JFRW_API jfrw_result jfrw_commit_named(jfrw_event* event, int64_t start,
                                       const jfrw_commit_options* options,
                                       const jfrw_named_value* values,
                                       size_t count);

/* Writes the event now and again in every later chunk, so that each chunk
 * describes itself. For a few facts, such as jdk.JVMInformation. `fields` is a
 * jfrw_list() or jfrw_named(). */
JFRW_API jfrw_result jfrw_commit_to_every_chunk(jfrw_event* event,
                                                jfrw_value fields,
                                                jfrw_error* error);

/* Calls `callback` while `event` is enabled, so that it can commit. `period` is
 * a time such as "1 s", or "beginChunk", "endChunk" or "everyChunk"; a
 * configured one takes its place. What it commits at a chunk's start or end is
 * in that chunk.
 *
 * It runs on the recorder's writer thread, which drains nothing meanwhile. It
 * must not flush, dump or stop the recorder, nor wait for a thread that does.
 */
JFRW_API jfrw_result jfrw_on_period(jfrw_recorder* recorder, jfrw_event* event,
                                    const char* period,
                                    void (*callback)(void* context),
                                    void* context,
                                    jfrw_subscription** subscription,
                                    jfrw_error* error);

/* Ends the calls, and waits for one that is under way. It may follow
 * jfrw_free(), and must follow jfrw_stop() for the last chunk's end to have
 * one. */
JFRW_API void jfrw_subscription_free(jfrw_subscription* subscription);

/* ---- The CPU sampler */

/* A sample that you have taken over, to commit at your next safepoint. */
typedef struct jfrw_sample {
  int64_t time;
  uint64_t weight; /* How many intervals it stands for. */
} jfrw_sample;

typedef struct jfrw_cpu_options {
  size_t size;
  int64_t interval_nanos;  /* Of a thread's CPU time per sample: 10 ms. */
  int32_t cpu_time_events; /* Not 0: writes jdk.CPUTimeSample. */
  int32_t signal;          /* A free real-time signal. */
  /* Stores up to `capacity` frames, leaf first, and returns how many. Sets
   * `*failed` if it could not reach the root. It runs in a signal handler on
   * the sampled thread, whose ucontext_t it is given. The default walks native
   * code. */
  size_t (*walk)(void* context, const void* ucontext, jfrw_frame* frames,
                 size_t capacity, bool* failed);
  void* context;
  /* If set, it is called before `walk`, in the same signal handler. Return true
   * to take the sample over, and give it to jfrw_cpu_commit() once. */
  bool (*defer)(void* context, const void* ucontext, jfrw_sample sample);
} jfrw_cpu_options;

/* Samples every thread of the process by its own CPU time. A recorder can have
 * one running. */
JFRW_API jfrw_result jfrw_cpu_start(jfrw_recorder* recorder,
                                    const jfrw_cpu_options* options,
                                    jfrw_cpu_sampler** sampler,
                                    jfrw_error* error);

/* The sampler finds a new thread by itself within some 100 ms. One that calls
 * these as it starts and ends is sampled throughout, however short its life. */
JFRW_API void jfrw_cpu_add_current_thread(jfrw_cpu_sampler* sampler);
JFRW_API void jfrw_cpu_remove_current_thread(jfrw_cpu_sampler* sampler);

/* Writes a deferred sample with its original time, and the stack and thread in
 * `options`. Those that are still deferred at the stop are reported as lost.
 * Signal-safe. */
JFRW_API jfrw_result jfrw_cpu_commit(jfrw_cpu_sampler* sampler,
                                     jfrw_sample sample,
                                     const jfrw_commit_options* options);

typedef struct jfrw_cpu_statistics {
  size_t size;
  uint64_t samples;
  uint64_t failed_samples; /* Among `samples`: their stack is incomplete. */
  uint64_t lost_samples;   /* CPU time, in intervals, that has no sample. */
} jfrw_cpu_statistics;

JFRW_API jfrw_result jfrw_cpu_get_statistics(const jfrw_cpu_sampler* sampler,
                                             jfrw_cpu_statistics* statistics);

/* On return no timer is left, and `walk` is not running. */
JFRW_API void jfrw_cpu_stop(jfrw_cpu_sampler* sampler);
/* Stops if need be. No other thread may still use the sampler. */
JFRW_API void jfrw_cpu_free(jfrw_cpu_sampler* sampler);

/* ---- The wall-clock sampler. docs/wall-clock.md is the guide. */

typedef struct jfrw_wall_options {
  size_t size;
  int64_t interval_nanos; /* Between the samples of a thread: 50 ms. */
  int64_t signal;         /* A free real-time signal, or the CPU sampler's. */
  /* As in jfrw_cpu_options. With it, a thread also gets a signal when it has
   * begun to sleep. The default walker does without that. */
  size_t (*walk)(void* context, const void* ucontext, jfrw_frame* frames,
                 size_t capacity, bool* failed);
  void* context;
} jfrw_wall_options;

/* Samples every thread of the process, whether it runs or waits. A recorder can
 * have one running. */
JFRW_API jfrw_result jfrw_wall_start(jfrw_recorder* recorder,
                                     const jfrw_wall_options* options,
                                     jfrw_wall_sampler** sampler,
                                     jfrw_error* error);

/* As for the CPU sampler. */
JFRW_API void jfrw_wall_add_current_thread(jfrw_wall_sampler* sampler);
JFRW_API void jfrw_wall_remove_current_thread(jfrw_wall_sampler* sampler);

/* A wait is counted when it is written. */
typedef struct jfrw_wall_statistics {
  size_t size;
  uint64_t running_samples;
  uint64_t waiting_samples;
  uint64_t failed_samples; /* Among those: their stack is incomplete. */
  uint64_t lost_samples;   /* Threads' time, in intervals, that has none. */
  uint64_t signals;
} jfrw_wall_statistics;

JFRW_API jfrw_result jfrw_wall_get_statistics(const jfrw_wall_sampler* sampler,
                                              jfrw_wall_statistics* statistics);

/* Writes the waits that are under way. On return `walk` is not running. */
JFRW_API void jfrw_wall_stop(jfrw_wall_sampler* sampler);
/* Stops if need be. No other thread may still use the sampler. */
JFRW_API void jfrw_wall_free(jfrw_wall_sampler* sampler);

/* ---- The lock sampler */

typedef struct jfrw_lock_options {
  size_t size;
  /* A wait this long is always recorded: 10 us. Of shorter ones, one is
   * recorded, with this duration, each time that they add up to it. */
  int64_t threshold_nanos;
} jfrw_lock_options;

typedef struct jfrw_lock_info {
  size_t size;
  uint64_t id; /* The same for every wait on this lock. */
  const char* class_name;
  const jfrw_thread* owner;
  const jfrw_thread* waiter; /* The default is the calling thread. */
  const jfrw_frame* frames;  /* Leaf first. */
  size_t depth;
  /* The default is the calling thread's, or none if `waiter` is set. */
  const jfrw_context* context;
} jfrw_lock_info;

JFRW_API jfrw_result jfrw_lock_start(jfrw_recorder* recorder,
                                     const jfrw_lock_options* options,
                                     jfrw_lock_sampler** sampler,
                                     jfrw_error* error);

/* Call the first after a try-lock has failed. Then fill in `info`, block, and
 * call the second, which returns JFRW_OK if it chose this wait. Neither takes a
 * lock. */
JFRW_API int64_t jfrw_lock_begin(jfrw_lock_sampler* sampler);
JFRW_API jfrw_result jfrw_lock_end(jfrw_lock_sampler* sampler, int64_t start,
                                   const jfrw_lock_info* info);

/* Later waits are ignored. Tells the log if none was recorded. */
JFRW_API void jfrw_lock_stop(jfrw_lock_sampler* sampler);
/* No other thread may still use the sampler. */
JFRW_API void jfrw_lock_free(jfrw_lock_sampler* sampler);

/* ---- The allocation sampler
 *
 *   if (jfrw_alloc_count(&counter, bytes)) {
 *     const uint64_t weight = jfrw_alloc_weigh(sampler, &counter, bytes);
 *     if (weight != 0) jfrw_alloc_record(sampler, weight, &info);
 *   }
 */

/* Keep one for each thread or heap. All zeros is a new one. */
typedef struct jfrw_alloc_counter {
  uint64_t remaining;
  uint64_t reserved[2];
} jfrw_alloc_counter;

/* Follows sampled objects, and writes those that are left in each dump and at
 * the stop. */
#define JFRW_ALLOC_LIVE 1U

typedef struct jfrw_alloc_options {
  size_t size;
  uint64_t interval; /* The mean bytes between samples: 512 KiB. 1 is all. */
  uint64_t flags;
  /* For ids that hold a resource, such as weak references. It is called for
   * each that the sampler gives up by itself, and must not call the sampler. */
  void (*release)(void* context, uint64_t id);
  void* release_context;
} jfrw_alloc_options;

typedef struct jfrw_alloc_info {
  size_t size;
  uint64_t id; /* Such as its address. 0 means that it is not followed. */
  uint64_t bytes;
  const char* class_name;
  const jfrw_frame* frames; /* Leaf first. */
  size_t depth;
  const jfrw_thread* thread; /* The default is the calling thread. */
  /* The default is the calling thread's, or none if `thread` is set. */
  const jfrw_context* context;
} jfrw_alloc_info;

JFRW_API jfrw_result jfrw_alloc_start(jfrw_recorder* recorder,
                                      const jfrw_alloc_options* options,
                                      jfrw_alloc_sampler** sampler,
                                      jfrw_error* error);

/* Call it for every allocation. If it is true, call the next one. */
JFRW_VALUE_API bool jfrw_alloc_count(jfrw_alloc_counter* counter,
                                     size_t bytes) {
  const uint64_t before = counter->remaining;
  counter->remaining = before - bytes;
  return before < bytes;
}

/* The bytes that the allocation stands for, or 0 if it is no sample, as when
 * `sampler` is null or has stopped. */
JFRW_API uint64_t jfrw_alloc_weigh(jfrw_alloc_sampler* sampler,
                                   jfrw_alloc_counter* counter, size_t bytes);

/* It may come later, as at a safepoint, but before the object is freed. */
JFRW_API jfrw_result jfrw_alloc_record(jfrw_alloc_sampler* sampler,
                                       uint64_t weight,
                                       const jfrw_alloc_info* info);

/* For a runtime that frees objects one by one. Call it for each, before its id
 * can be used again. */
JFRW_API void jfrw_alloc_forget(jfrw_alloc_sampler* sampler, uint64_t id);

/* For a tracing collector. `update` returns an object's present id, or 0 if it
 * is dead, and must not call the sampler. `collected_at` is when the collection
 * began, in ticks, or JFRW_NOW. Objects that were recorded later are not
 * written as live until a later one finds them. */
JFRW_API jfrw_result jfrw_alloc_sweep(jfrw_alloc_sampler* sampler,
                                      uint64_t (*update)(void* context,
                                                         uint64_t id),
                                      void* context, int64_t collected_at);

/* Writes the live objects. Later allocations are ignored. */
JFRW_API void jfrw_alloc_stop(jfrw_alloc_sampler* sampler);
/* Stops if need be. No other thread may still use the sampler. */
JFRW_API void jfrw_alloc_free(jfrw_alloc_sampler* sampler);

/* ---- Names for Linux perf, which need no recorder */

/* Opens /tmp/perf-<pid>.map, as docs/perf-map.md describes. */
JFRW_API jfrw_result jfrw_perf_map_open(jfrw_perf_map** map, jfrw_error* error);

/* Appends one whole line or nothing. The first write that fails is an error.
 * Later ones return JFRW_NOT_RECORDED, as does a `size` of 0. */
JFRW_API jfrw_result jfrw_perf_map_add(jfrw_perf_map* map, const void* code,
                                       size_t size, const char* name,
                                       jfrw_error* error);

/* The file stays. No other thread may still use the map. */
JFRW_API void jfrw_perf_map_free(jfrw_perf_map* map);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*,performance-enum-size,misc-definitions-*) */

#endif /* JFRW_JFRW_H_ */
