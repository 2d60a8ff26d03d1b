package jfrw.internal;

import java.lang.reflect.Method;

/**
 * The agent's functions, which tools/agent/java_api implements. Nothing in this package is API.
 *
 * <p>Each class loader may have a copy of this class. An agent that arrives connects the copies
 * that are loaded, and a later copy asks for that through a class that the agent has defined in the
 * boot loader. Neither way loads a library, so the JVM has no native access to warn about.
 *
 * <p>The jar and the agent may be of different versions, so a native method never changes. Call one
 * only if {@link #isConnected}. Text is UTF-8.
 */
public final class Agent {
  /** The first byte of a reply from {@link #execute}, if it is not 0. */
  public static final byte MISTAKE = 1;
  public static final byte FAILURE = 2;

  /** Null before Java 19. */
  private static final Class<?> VIRTUAL_THREAD = bootClass("java.lang.VirtualThread");

  private static volatile boolean connected;
  private static volatile boolean wantsContext;

  static {
    askToConnect();
    if (!connected) {
      announce();
      askToConnect();
    }
  }

  private Agent() {}

  public static boolean isConnected() {
    return connected;
  }

  public static boolean isOnVirtualThread() {
    return Thread.currentThread().getClass() == VIRTUAL_THREAD;
  }

  /** Makes {@code context} the default of this JVM's recordings, now or once an agent arrives. */
  public static void turnContextOn() {
    wantsContext = true;
    if (connected)
      defaultToContext();
  }

  /** Sets the context with a name from {@link #setWithNewName}. False if the agent forgot that. */
  static native boolean set(long hi, long lo, long span, long nameTicket, boolean isVirtual);

  /** Sets the context, and returns a ticket for the name. */
  static native long setWithNewName(long hi, long lo, long span, byte[] name, boolean isVirtual);

  public static native void clear(boolean isVirtual);

  /** The kernel's id of the calling platform thread. */
  public static native int threadId();

  /**
   * Replaces another thread's context if that has {@code oldSpan}. The thread must not set its own
   * meanwhile. {@code threadId} is 0 if it is virtual.
   */
  public static native void replace(Thread thread, int threadId, long oldSpan, long hi, long lo,
                                    long span, byte[] name);

  /** Whether a span that has just ended is worth a jfrw.Span event. */
  public static native boolean wantsSpan(long lo, long nanos);

  public static native void writeSpan(Thread current, long hi, long lo, long span, long parent,
                                      long nanos, byte[] name);

  /** Returns one byte for the outcome, and then the answer or the error. */
  public static native byte[] execute(byte[] options);

  private static native void defaultToContext();

  /** The agent calls this once it has registered the native methods. */
  private static void onConnected() {
    connected = true;
    if (wantsContext)
      defaultToContext();
  }

  /** An agent that arrives searches the loaded classes only if it finds this property. */
  private static void announce() {
    try {
      System.setProperty("jfrw.awaitsAgent", "true");
    } catch (SecurityException e) {
      // Only an agent that is already loaded can then be used.
    }
  }

  static void askToConnect() {
    Class<?> connector = bootClass("jfrw.Connector");
    if (connector == null)
      return;
    try {
      Method connect = connector.getDeclaredMethod("connect", Class.class);
      connect.setAccessible(true);
      connect.invoke(null, Agent.class);
    } catch (ReflectiveOperationException | SecurityException e) {
      // Either the agent is arriving and is about to find this class, or a policy forbids it.
    }
  }

  private static Class<?> bootClass(String name) {
    try {
      return Class.forName(name, false, null);
    } catch (ClassNotFoundException | SecurityException e) {
      return null;
    }
  }
}
