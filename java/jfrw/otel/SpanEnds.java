package jfrw.otel;

import io.opentelemetry.api.trace.SpanContext;
import io.opentelemetry.context.Context;
import io.opentelemetry.sdk.trace.ReadWriteSpan;
import io.opentelemetry.sdk.trace.ReadableSpan;
import io.opentelemetry.sdk.trace.SpanProcessor;
import jfrw.internal.Agent;
import jfrw.internal.SpanNames;

/** Takes a span that has ended off every thread that still has it, and writes its jfrw.Span. */
final class SpanEnds implements SpanProcessor {
  @Override
  public boolean isStartRequired() {
    return false;
  }

  @Override
  public void onStart(Context parent, ReadWriteSpan span) {}

  @Override
  public boolean isEndRequired() {
    return true;
  }

  @Override
  public void onEnd(ReadableSpan span) {
    if (!Agent.isConnected())
      return;
    SpanContext ids = span.getSpanContext();
    long spanId = Ids.span(ids);
    for (OpenScopes scopes : Publishers.of(spanId)) scopes.publish();

    long traceIdLo = Ids.traceLo(ids);
    long nanos = span.getLatencyNanos();
    if (!Agent.wantsSpan(traceIdLo, nanos))
      return;
    SpanContext parent = span.getParentSpanContext();
    Agent.writeSpan(Thread.currentThread(), Ids.traceHi(ids), traceIdLo, spanId,
                    parent.isRemote() ? 0 : Ids.span(parent), nanos,
                    SpanNames.encode(span.getName()));
  }
}
