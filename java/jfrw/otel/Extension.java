package jfrw.otel;

import io.opentelemetry.context.ContextStorage;
import io.opentelemetry.sdk.autoconfigure.spi.AutoConfigurationCustomizer;
import io.opentelemetry.sdk.autoconfigure.spi.AutoConfigurationCustomizerProvider;
import jfrw.internal.Agent;

/**
 * The entry point that OpenTelemetry's Java agent finds. It never loads jfrw's agent, and begins to
 * work when that is there.
 */
public final class Extension implements AutoConfigurationCustomizerProvider {
  @Override
  public void customize(AutoConfigurationCustomizer customizer) {
    Agent.turnContextOn();
    ContextStorage.addWrapper(PublishingStorage::new);
    customizer.addTracerProviderCustomizer(
        (builder, config) -> builder.addSpanProcessor(new SpanEnds()));
  }

  /** Before other extensions' processors, whose time would count for a span that has ended. */
  @Override
  public int order() {
    return Integer.MIN_VALUE;
  }
}
