import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.catalog.Catalog;

/** Opens a catalog whose files are on the local disk or in S3. */
final class Catalogs {
  private static final Configuration HADOOP = new Configuration();

  static {
    // Hadoop's usual one would put a checksum file beside each file.
    HADOOP.set("fs.file.impl", "org.apache.hadoop.fs.RawLocalFileSystem");
  }

  static Catalog open(String name, Map<String, String> properties) {
    var all = new HashMap<>(properties);
    all.put("io-impl", "org.apache.iceberg.io.ResolvingFileIO");
    return CatalogUtil.buildIcebergCatalog(name, all, HADOOP);
  }
}
