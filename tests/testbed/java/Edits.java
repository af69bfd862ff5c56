import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.GenericAppenderFactory;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.encryption.EncryptedOutputFile;

/** What other engines do to a table's files. */
final class Edits {
  /** Leaves one file a partition, with the rows reversed so that no known position holds. */
  static void compact(Table table) throws IOException {
    long snapshot = table.currentSnapshot().snapshotId();
    var partitions = rowsByPartition(table, snapshot);
    if (partitions.isEmpty()) {
      return;
    }
    var rewrite = table.newRewrite().validateFromSnapshot(snapshot);
    try (var tasks = table.newScan().useSnapshot(snapshot).planFiles()) {
      for (var task : tasks) {
        rewrite.deleteFile(task.file());
        task.deletes().forEach(rewrite::deleteFile);
      }
    }
    for (var partition : partitions.entrySet()) {
      rewrite.addFile(writeReversed(table, partition.getKey(), partition.getValue()));
    }
    rewrite.commit();
  }

  /** In a table with no partitions. */
  static void deleteByEquality(Table table, String column, int value) throws IOException {
    var key = table.schema().select(column);
    int[] ids = {key.findField(column).fieldId()};
    var writer =
        new GenericAppenderFactory(table.schema(), table.spec(), ids, key, null)
            .newEqDeleteWriter(newFile(table), FileFormat.PARQUET, null);
    try (writer) {
      writer.write(GenericRecord.create(key).copy(column, value));
    }
    table.newRowDelta().addDeletes(writer.toDeleteFile()).commit();
  }

  private static Map<PartitionKey, List<Record>> rowsByPartition(Table table, long snapshot)
      throws IOException {
    var partitions = new HashMap<PartitionKey, List<Record>>();
    var wrapper = new InternalRecordWrapper(table.schema().asStruct());
    try (var rows = IcebergGenerics.read(table).useSnapshot(snapshot).build()) {
      for (Record row : rows) {
        var partition = new PartitionKey(table.spec(), table.schema());
        partition.partition(wrapper.wrap(row));
        partitions.computeIfAbsent(partition, unused -> new ArrayList<>()).add(row);
      }
    }
    return partitions;
  }

  private static DataFile writeReversed(Table table, PartitionKey partition, List<Record> rows)
      throws IOException {
    var writer =
        new GenericAppenderFactory(table.schema(), table.spec())
            .newDataWriter(newFile(table), FileFormat.PARQUET, partition);
    try (writer) {
      for (int i = rows.size() - 1; i >= 0; i--) {
        writer.write(rows.get(i));
      }
    }
    return writer.toDataFile();
  }

  private static EncryptedOutputFile newFile(Table table) {
    String name = "java-" + UUID.randomUUID() + ".parquet";
    return table
        .encryption()
        .encrypt(table.io().newOutputFile(table.locationProvider().newDataLocation(name)));
  }
}
