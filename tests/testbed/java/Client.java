import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.Closeable;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.concurrent.Executors;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;

/**
 * Apache's Java library as a service, so that many tests share one JVM.
 *
 * <p>Usage: Client HOST PORT. A request is JSON with a `catalog`'s properties, a `table`, an
 * `action` and its arguments. The answer is its result, or with status 500 a stack trace.
 */
public final class Client {
  private static final ObjectMapper JSON = new ObjectMapper();

  public static void main(String[] arguments) throws IOException {
    var address = new InetSocketAddress(arguments[0], Integer.parseInt(arguments[1]));
    var server = HttpServer.create(address, 0);
    server.createContext("/", Client::answer);
    server.setExecutor(Executors.newCachedThreadPool());
    server.start();
    System.out.println("Ready");
  }

  private static void answer(HttpExchange exchange) throws IOException {
    try {
      send(exchange, 200, perform(JSON.readTree(exchange.getRequestBody())));
    } catch (Exception | LinkageError failure) {
      var trace = new StringWriter();
      failure.printStackTrace(new PrintWriter(trace));
      send(exchange, 500, trace.toString());
    }
  }

  private static void send(HttpExchange exchange, int status, Object result) throws IOException {
    try (exchange) {
      byte[] body = JSON.writeValueAsBytes(result);
      exchange.sendResponseHeaders(status, body.length);
      exchange.getResponseBody().write(body);
    }
  }

  private static Object perform(JsonNode request) throws IOException {
    var properties = new HashMap<String, String>();
    for (var property : request.get("catalog").properties()) {
      properties.put(property.getKey(), property.getValue().asText());
    }
    Catalog catalog = Catalogs.open(properties.get("name"), properties);
    try {
      var name = TableIdentifier.parse(request.get("table").asText());
      return perform(request, catalog.loadTable(name));
    } finally {
      ((Closeable) catalog).close();
    }
  }

  private static Object perform(JsonNode request, Table table) throws IOException {
    String action = request.get("action").asText();
    switch (action) {
      case "scan" -> {
        return Scans.rows(table, request.get("filter"));
      }
      case "compact" -> Edits.compact(table);
      case "rewrite-manifests" -> table.rewriteManifests().clusterBy(file -> 0).commit();
      case "expire" -> table.expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();
      case "roll-back" -> table.manageSnapshots().rollbackTo(request.get("to").asLong()).commit();
      case "upgrade" -> table.updateProperties().set("format-version", "3").commit();
      case "delete-by-equality" ->
          Edits.deleteByEquality(table, request.get("column").asText(), request.get("value").asInt());
      default -> throw new IllegalArgumentException("unknown action " + action);
    }
    return null;
  }
}
