package jfrw.otel;

import io.opentelemetry.api.trace.SpanContext;

/** The ids of a span as numbers. Those of an invalid one are 0. */
final class Ids {
  private Ids() {}

  static long traceHi(SpanContext ids) {
    return parse(ids.getTraceId(), 0);
  }

  static long traceLo(SpanContext ids) {
    return parse(ids.getTraceId(), 16);
  }

  static long span(SpanContext ids) {
    return parse(ids.getSpanId(), 0);
  }

  /** Reads 16 hexadecimal digits. It has no branch, since they are random. */
  private static long parse(String hex, int start) {
    if (hex.length() < start + 16)
      return 0;
    long value = 0;
    for (int i = start; i < start + 16; i++) {
      char digit = hex.charAt(i);
      value = value << 4 | (digit & 15) + 9 * (digit >> 6);
    }
    return value;
  }
}
