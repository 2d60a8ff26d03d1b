package jfrw.readers;

import java.nio.file.Path;
import java.util.Map;
import org.openjdk.jmc.common.item.IItemCollection;
import org.openjdk.jmc.flightrecorder.JfrLoaderToolkit;
import org.openjdk.jmc.flightrecorder.rules.IResult;
import org.openjdk.jmc.flightrecorder.rules.ResultToolkit;
import org.openjdk.jmc.flightrecorder.rules.RuleRegistry;
import org.openjdk.jmc.flightrecorder.rules.util.RulesToolkit;

/** Runs the rules behind Mission Control's Automated Analysis page. */
final class JmcRules {
  private JmcRules() {}

  /** Writes one row per rule. A rule that throws fails the job. */
  static void evaluate(Path recording, Dump dump) throws Exception {
    IItemCollection events = JfrLoaderToolkit.loadEvents(recording.toFile());
    var results = RulesToolkit.evaluateParallel(RuleRegistry.getRules(), events, null, 1);
    for (var entry : results.entrySet()) {
      IResult result = entry.getValue().get();
      String summary = result.getSummary() == null
          ? ""
          : ResultToolkit.populateMessage(result, result.getSummary(), false);
      dump.row(entry.getKey().getId(),
               Map.of("severity", result.getSeverity().name(), "summary", summary));
    }
  }
}
