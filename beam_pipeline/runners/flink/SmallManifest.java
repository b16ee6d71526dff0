import java.util.Collection;
import org.apache.flink.state.rocksdb.RocksDBOptionsFactory;
import org.rocksdb.ColumnFamilyOptions;
import org.rocksdb.DBOptions;

/**
 * RocksDB adds about 1 KB to its manifest at each checkpoint, and each checkpoint copies all of it.
 * By default it starts a new one only at 1 GB, and Flink has no setting for that limit.
 */
public class SmallManifest implements RocksDBOptionsFactory {
  @Override
  public DBOptions createDBOptions(DBOptions options, Collection<AutoCloseable> toClose) {
    return options.setMaxManifestFileSize(16 * 1024);
  }

  @Override
  public ColumnFamilyOptions createColumnOptions(
      ColumnFamilyOptions options, Collection<AutoCloseable> toClose) {
    return options;
  }
}
