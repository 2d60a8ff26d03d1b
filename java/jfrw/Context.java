package jfrw;

import jfrw.internal.Agent;
import jfrw.internal.SpanNames;

/**
 * The trace and span that the calling thread works for. A recording with the option {@code context}
 * puts them on that thread's samples and lock waits.
 *
 * <p>The context belongs to the Java thread, be it a platform or a virtual one. While the JVM has
 * no jfrw agent, both methods do nothing. They begin to work when one is attached.
 */
public final class Context {
  private Context() {}

  /**
   * Replaces the calling thread's context.
   *
   * @param traceIdHi the first 16 hexadecimal digits of a W3C trace id
   * @param traceIdLo the last 16
   * @param spanId the span's id
   * @param name the span's name, or null; it is cut to 255 bytes of UTF-8
   */
  public static void set(long traceIdHi, long traceIdLo, long spanId, String name) {
    if (Agent.isConnected())
      SpanNames.setContext(traceIdHi, traceIdLo, spanId, name);
  }

  /** Leaves the calling thread without a context. */
  public static void clear() {
    if (Agent.isConnected())
      Agent.clear(Agent.isOnVirtualThread());
  }
}
