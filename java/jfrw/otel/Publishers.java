package jfrw.otel;

import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * Finds the threads that publish a span. A thread is listed under one span at most, and weakly, so
 * memory grows with the live threads in a span, and not with spans that are never ended.
 */
final class Publishers {
  /** The head of each list, whose monitor guards the list. */
  private static final Link[] HEADS = new Link[1024];

  private static final ReferenceQueue<OpenScopes> ENDED_THREADS = new ReferenceQueue<>();

  static {
    for (int i = 0; i < HEADS.length; i++) HEADS[i] = new Link(null);
  }

  /** One thread's entry. Calls to one must not overlap. */
  static final class Link extends WeakReference<OpenScopes> {
    private long spanId; // 0 while it is in no list.
    private Link previous;
    private Link next;

    Link(OpenScopes owner) {
      super(owner, ENDED_THREADS);
    }

    long spanId() {
      return spanId;
    }

    void moveTo(long newSpanId) {
      if (newSpanId == spanId)
        return;
      if (spanId != 0) {
        synchronized (headOf(spanId)) {
          previous.next = next;
          if (next != null)
            next.previous = previous;
          previous = next = null;
        }
      }
      spanId = newSpanId;
      if (spanId == 0)
        return;
      for (Object ended; (ended = ENDED_THREADS.poll()) != null;) ((Link) ended).moveTo(0);
      Link head = headOf(spanId);
      synchronized (head) {
        previous = head;
        next = head.next;
        if (next != null)
          next.previous = this;
        head.next = this;
      }
    }
  }

  private Publishers() {}

  static List<OpenScopes> of(long spanId) {
    List<OpenScopes> found = Collections.emptyList();
    Link head = headOf(spanId);
    synchronized (head) {
      for (Link link = head.next; link != null; link = link.next) {
        OpenScopes owner = link.spanId == spanId ? link.get() : null;
        if (owner == null)
          continue;
        if (found.isEmpty())
          found = new ArrayList<>();
        found.add(owner);
      }
    }
    return found;
  }

  private static Link headOf(long spanId) {
    return HEADS[Long.hashCode(spanId) & HEADS.length - 1];
  }
}
