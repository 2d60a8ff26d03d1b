package jfrw.otel;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * Finds the threads that publish a span. A thread is listed under one span at most, so memory grows
 * with the threads in a span, and not with spans that are never ended.
 */
final class Publishers {
  /** The head of each list, whose monitor guards the list. */
  private static final Link[] HEADS = new Link[1024];

  static {
    for (int i = 0; i < HEADS.length; i++) HEADS[i] = new Link(null);
  }

  /** One thread's entry. Calls to one must not overlap. */
  static final class Link {
    private final OpenScopes owner;
    private long spanId; // 0 while it is in no list.
    private Link previous;
    private Link next;

    Link(OpenScopes owner) {
      this.owner = owner;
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
        if (link.spanId != spanId)
          continue;
        if (found.isEmpty())
          found = new ArrayList<>();
        found.add(link.owner);
      }
    }
    return found;
  }

  private static Link headOf(long spanId) {
    return HEADS[Long.hashCode(spanId) & HEADS.length - 1];
  }
}
