package jfrw.readers;

import java.nio.file.Path;
import java.util.Map;
import org.openjdk.jmc.common.item.IItemCollection;
import org.openjdk.jmc.common.item.ItemFilters;
import org.openjdk.jmc.common.unit.IQuantity;
import org.openjdk.jmc.common.unit.UnitLookup;
import org.openjdk.jmc.flightrecorder.JfrLoaderToolkit;
import org.openjdk.jmc.flightrecorder.jdk.JdkAggregators;
import org.openjdk.jmc.flightrecorder.memleak.ReferenceTreeModel;

/** Computes what Mission Control's Memory and Live Objects pages show. */
final class JmcMemory {
  private JmcMemory() {}

  static void total(Path recording, Dump dump) throws Exception {
    IItemCollection events = JfrLoaderToolkit.loadEvents(recording.toFile());
    IQuantity bytes = events.getAggregate(JdkAggregators.OBJ_ALLOC_TOTAL_SUM);
    ReferenceTreeModel tree = ReferenceTreeModel.buildReferenceTree(
        events.apply(ItemFilters.type("jdk.OldObjectSample")));
    dump.row("total",
             Map.of("allocated", Long.toString(bytes.clampedLongValueIn(UnitLookup.BYTE)), "live",
                    Integer.toString(tree.getLeakObjects().size())));
  }
}
