package jfrw.otel;

import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanContext;
import io.opentelemetry.context.Context;
import io.opentelemetry.sdk.trace.ReadableSpan;
import jfrw.internal.Agent;
import jfrw.internal.SpanNames;

/**
 * The scopes that one thread has open. It publishes, as the thread's jfrw context, the innermost
 * whose span has not ended.
 *
 * <p>Whichever thread ends that span calls {@link #publish}. So the object's monitor guards its
 * fields and the thread's context.
 */
final class OpenScopes {
  /** Bounds the chain on a thread that never closes its scopes. */
  private static final int MAX_DEPTH = 64;
  private static final ThreadLocal<OpenScopes> CURRENT = ThreadLocal.withInitial(OpenScopes::new);

  private static final class Entry {
    final Context context;
    final Entry outer;
    final int depth;
    /** Null unless the SDK records the span, since only then does it report a name and an end. */
    final ReadableSpan span;
    final long traceIdHi;
    final long traceIdLo;
    final long spanId; // 0 without `span`.

    Entry(Context context, Entry outer) {
      this.context = context;
      this.outer = outer == null || outer.depth == MAX_DEPTH ? null : outer;
      depth = this.outer == null ? 1 : outer.depth + 1;
      Span current = Span.fromContext(context);
      SpanContext ids = current.getSpanContext();
      span = current instanceof ReadableSpan ? (ReadableSpan) current : null;
      traceIdHi = Ids.traceHi(ids);
      traceIdLo = Ids.traceLo(ids);
      spanId = span == null ? 0 : Ids.span(ids);
    }

    boolean hasEnded() {
      return span != null && span.hasEnded();
    }
  }

  private final Thread thread = Thread.currentThread();
  private final int threadId = Agent.isOnVirtualThread() ? 0 : Agent.threadId();
  private Entry innermost;
  /** Its place among the publishers of a span. */
  private final Publishers.Link link = new Publishers.Link(this);

  /** Needs a connected agent. */
  static OpenScopes ofCurrentThread() {
    return CURRENT.get();
  }

  synchronized void enter(Context context) {
    if (innermost == null || innermost.context != context) {
      innermost = new Entry(context, innermost);
    }
    publish();
  }

  /** {@code context} may be null, or one that was entered before the agent arrived. */
  synchronized void returnTo(Context context) {
    while (innermost != null && innermost.context != context) innermost = innermost.outer;
    if (innermost == null && context != null)
      innermost = new Entry(context, null);
    publish();
  }

  synchronized void publish() {
    long oldSpanId = link.spanId();
    Entry live = innermost;
    // Linking comes first: a span that ends after the check then finds this thread.
    for (; live != null; live = live.outer) {
      link.moveTo(live.spanId);
      if (!live.hasEnded())
        break;
    }
    if (live == null) {
      link.moveTo(0);
      set(oldSpanId, 0, 0, 0, null);
    } else {
      String name = live.span == null ? null : live.span.getName();
      set(oldSpanId, live.traceIdHi, live.traceIdLo, live.spanId, name);
    }
  }

  private void set(long oldSpanId, long hi, long lo, long spanId, String name) {
    if (thread == Thread.currentThread()) {
      jfrw.Context.set(hi, lo, spanId, name);
    } else if (oldSpanId != 0 && spanId != oldSpanId) {
      Agent.replace(thread, threadId, oldSpanId, hi, lo, spanId, SpanNames.encode(name));
    }
  }
}
