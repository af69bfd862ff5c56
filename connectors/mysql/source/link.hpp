#pragma once

#include "connectors/mysql/values/charsets.hpp"
#include "connectors/mysql/values/declaration.hpp"
#include "connectors/sql/reading.hpp"
#include "core/model/text.hpp"

namespace sinkd::mysql {

/// A checked `from`.
struct Options : sql::Reading {
  Server server;
  Conventions conventions;
  std::uint32_t server_id = 0;  ///< 0 for a new one on each connection.
  bool is_load = false;

  [[nodiscard]] const sql::Choice& choice_for(const TableName& table) const {
    return Reading::choice_for(table.schema, table.name);
  }
  [[nodiscard]] std::string copy_again(const TableName& table) const {
    return is_load ? "To begin again, start the stream with `--fresh`."
                   : fmt::format("To copy the table again, run {}.",
                                 sql::reset_table_command(job, table.full()));
  }
};

/// What all the parts of one attempt share.
struct Link {
  static Result<std::unique_ptr<Link>> connect(const Options& options, const JobContext& job,
                                               Call& call) {
    Result<Session> control = Session::connect(options.server, call);
    Result<Charsets> charsets = control ? Charsets::read(*control, call) : fail(control.error());
    if (!charsets) {
      return fail(charsets.error());
    }
    return std::make_unique<Link>(options, job, std::move(*control), std::move(*charsets));
  }

  const Options& options;
  const JobContext& job;
  Session control;  ///< For short questions.
  Charsets charsets;
};

/// For a message. A query's result has no schema.
inline std::string name_of(const TableName& table) {
  return printable(sql::full_name_of(table.schema, table.name));
}

}  // namespace sinkd::mysql
