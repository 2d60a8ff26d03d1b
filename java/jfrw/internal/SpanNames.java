package jfrw.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * Remembers the agent's tickets for recent span names, since passing text through JNI costs several
 * times as much as the rest of a call. The table has a fixed size, and threads share it without a
 * lock: entries are immutable, and a lost one is only made again.
 */
public final class SpanNames {
  /**
   * More than the 255 bytes that the agent keeps, so a pair that is split here is not among them.
   */
  private static final int MAX_CHARS = 256;
  private static final int SET_BITS = 10;
  private static final int WAYS = 4;
  private static final Entry[] ENTRIES = new Entry[WAYS << SET_BITS];

  private static final class Entry {
    final String name;
    final int hash;
    final long ticket; // Later names have higher ones.

    Entry(String name, long ticket) {
      this.name = name;
      this.hash = name.hashCode();
      this.ticket = ticket;
    }
  }

  private SpanNames() {}

  /** Needs a connected agent. */
  public static void setContext(long hi, long lo, long span, String fullName) {
    String name = shorten(fullName);
    boolean isVirtual = Agent.isOnVirtualThread();
    int hash = name.hashCode();
    int first = (hash * 0x9E3779B9 >>> 32 - SET_BITS) * WAYS;
    int index = -1;
    for (int way = 0; way < WAYS; way++) {
      Entry entry = ENTRIES[first + way];
      if (entry != null && entry.hash == hash && entry.name.equals(name)) {
        if (Agent.set(hi, lo, span, entry.ticket, isVirtual))
          return;
        index = first + way;
        break;
      }
    }
    long ticket = Agent.setWithNewName(hi, lo, span, name.getBytes(UTF_8), isVirtual);
    ENTRIES[index >= 0 ? index : oldestFrom(first)] = new Entry(name, ticket);
  }

  /** A name as the agent takes it. */
  public static byte[] encode(String name) {
    return shorten(name).getBytes(UTF_8);
  }

  private static String shorten(String name) {
    if (name == null)
      return "";
    return name.length() <= MAX_CHARS ? name : name.substring(0, MAX_CHARS);
  }

  private static int oldestFrom(int first) {
    int oldest = first;
    long lowest = Long.MAX_VALUE;
    for (int index = first; index < first + WAYS; index++) {
      Entry entry = ENTRIES[index];
      if (entry == null)
        return index;
      if (entry.ticket < lowest) {
        lowest = entry.ticket;
        oldest = index;
      }
    }
    return oldest;
  }
}
