package jfrw.otel;

import io.opentelemetry.context.Context;
import io.opentelemetry.context.ContextStorage;
import io.opentelemetry.context.Scope;
import jfrw.internal.Agent;

/** Tells a thread's {@link OpenScopes} of each change of OpenTelemetry's current context. */
final class PublishingStorage implements ContextStorage {
  private final ContextStorage storage;

  PublishingStorage(ContextStorage storage) {
    this.storage = storage;
  }

  @Override
  public Scope attach(Context context) {
    Scope scope = storage.attach(context);
    if (context != null && Agent.isConnected())
      OpenScopes.ofCurrentThread().enter(context);
    // The storage ignores a scope that is closed twice or out of order, so it is asked what holds.
    return () -> {
      scope.close();
      if (Agent.isConnected())
        OpenScopes.ofCurrentThread().returnTo(storage.current());
    };
  }

  @Override
  public Context current() {
    return storage.current();
  }

  @Override
  public Context root() {
    return storage.root();
  }
}
