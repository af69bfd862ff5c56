import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.ExpressionParser;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.iceberg.util.DateTimeUtil;

/** A table's rows, in a form that JSON carries without loss. */
final class Scans {
  /** `filter` is an expression of the REST protocol. */
  static List<Map<String, Object>> rows(Table table, JsonNode filter) throws IOException {
    var where = ExpressionParser.fromJson(filter.toString(), table.schema());
    var rows = new ArrayList<Map<String, Object>>();
    try (var records = IcebergGenerics.read(table).where(where).build()) {
      for (Record record : records) {
        var row = new LinkedHashMap<String, Object>();
        for (var column : table.schema().columns()) {
          row.put(column.name(), plain(record.getField(column.name())));
        }
        rows.add(row);
      }
    }
    return rows;
  }

  /** Days or microseconds since 1970, bytes in hexadecimal, and fractions as text. */
  private static Object plain(Object value) {
    if (value instanceof List<?> items) {
      return items.stream().map(Scans::plain).toList();
    } else if (value instanceof LocalDate date) {
      return date.toEpochDay();
    } else if (value instanceof LocalDateTime time) {
      return DateTimeUtil.microsFromTimestamp(time);
    } else if (value instanceof OffsetDateTime time) {
      return DateTimeUtil.microsFromTimestamptz(time);
    } else if (value instanceof ByteBuffer bytes) {
      return HexFormat.of().formatHex(ByteBuffers.toByteArray(bytes));
    } else if (value instanceof BigDecimal decimal) {
      return decimal.toPlainString();
    } else if (value instanceof Float || value instanceof Double) {
      return Double.toString(((Number) value).doubleValue());
    }
    return value;
  }
}
