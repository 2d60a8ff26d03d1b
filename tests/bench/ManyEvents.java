import jdk.jfr.Event;

/** Commits the given number of events, each with a number, a string and one of a few stacks. */
public final class ManyEvents {
  static final class Request extends Event {
    long number;
    String path;
  }

  private ManyEvents() {}

  static void serve(int depth, long number) {
    if (depth > 0) {
      serve(depth - 1, number);
      return;
    }
    Request event = new Request();
    event.number = number;
    event.path = "/orders/items/" + number % 1000;
    event.commit();
  }

  public static void main(String[] args) {
    long count = Long.parseLong(args[0]);
    for (long i = 0; i < count; i++) {
      serve((int) (i % 8), i);
    }
  }
}
