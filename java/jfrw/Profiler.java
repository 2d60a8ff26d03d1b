package jfrw;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import jfrw.internal.Agent;
import jfrw.internal.CarriedAgent;

/** Controls the recording of this JVM. Any thread may call it. */
public final class Profiler {
  private Profiler() {}

  /**
   * Carries out a command, such as {@code "start,wall,file=app.jfr"}, {@code "status"}, {@code
   * "dump,file=now.jfr"} or {@code "stop"}. It uses the agent that the JVM has, or else loads the
   * one that this jar carries. An interrupt does not end the wait, and stays pending.
   *
   * @param options the agent's options
   * @return the agent's answer: a line for {@code status}, and usually nothing for the others
   * @throws IllegalArgumentException if the options have a mistake
   * @throws IllegalStateException if the agent cannot be loaded, or cannot do what is asked
   */
  public static String execute(String options) {
    byte[] request = options.getBytes(UTF_8);
    byte[] reply = onOwnThread(() -> {
      CarriedAgent.loadUnlessConnected();
      return Agent.execute(request);
    });
    String text = new String(reply, 1, reply.length - 1, UTF_8);
    if (reply[0] == Agent.MISTAKE)
      throw new IllegalArgumentException(text);
    if (reply[0] == Agent.FAILURE)
      throw new IllegalStateException(text);
    return text;
  }

  /** The agent needs a platform thread, with room on its stack and no pending interrupt. */
  private static byte[] onOwnThread(Callable<byte[]> command) {
    FutureTask<byte[]> task = new FutureTask<>(command);
    Thread thread = new Thread(null, task, "jfrw-command", 1 << 20);
    thread.setDaemon(true);
    thread.start();
    boolean interrupted = false;
    try {
      while (true) {
        try {
          return task.get();
        } catch (InterruptedException e) {
          interrupted = true;
        } catch (ExecutionException e) {
          throw new IllegalStateException(e.getCause().getMessage(), e.getCause());
        }
      }
    } finally {
      if (interrupted)
        Thread.currentThread().interrupt();
    }
  }
}
