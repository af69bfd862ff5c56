#include "connectors/formats/schema.hpp"

#include <algorithm>
#include <array>
#include <boost/json.hpp>
#include <cctype>
#include <map>
#include <ranges>
#include <set>

#include "connectors/formats/unicode.hpp"

namespace sinkd::formats {
namespace {

namespace json = boost::json;

json::object parameters_of(const Schema& schema) {
  json::object parameters;
  for (const auto& [name, value] : schema.parameters) {
    parameters[name] = repaired(value);
  }
  return parameters;
}

json::object connect_form(const Schema& schema) {
  constexpr std::array types{"boolean", "int16",  "int32", "int64", "float",
                             "double",  "string", "bytes", "array", "struct"};
  json::object form{{"type", types.at(std::to_underlying(schema.kind))}};
  const auto add = [&](std::string_view key, const std::string& text) {
    if (!text.empty()) {
      form[key] = repaired(text);
    }
  };
  if (schema.kind == Kind::array) {
    form["items"] = connect_form(schema.parts.front());
  } else if (schema.kind == Kind::structure) {
    std::ranges::transform(schema.parts, std::back_inserter(form["fields"].emplace_array()),
                           connect_form);
  }
  form["optional"] = schema.optional;
  add("name", schema.name);
  if (schema.version != 0) {
    form["version"] = schema.version;
  }
  add("doc", schema.doc);
  if (!schema.parameters.empty()) {
    form["parameters"] = parameters_of(schema);
  }
  add("default", schema.default_text);
  add("field", schema.field);
  return form;
}

std::string avro_name(std::string_view name) {
  const std::string legal = underscored(name, "");
  return legal.empty() || std::isdigit(legal.front()) != 0 ? '_' + legal : legal;
}

std::string avro_full_name(std::string_view name) {
  std::string full;
  for (const auto part : std::views::split(name, '.')) {
    full += (full.empty() ? "" : ".") + avro_name({part.begin(), part.end()});
  }
  return full;
}

void add_decimal_type(json::object& form, const Schema& schema) {
  std::map<std::string, std::string> parameters(schema.parameters.begin(), schema.parameters.end());
  parameters.emplace(precision_parameter, "64");
  const int scale = std::stoi(parameters.at("scale"));
  form["scale"] = scale;
  form["precision"] = std::max(scale, std::stoi(parameters.at(precision_parameter)));
  form["logicalType"] = "decimal";
}

class AvroForm {
 public:
  json::value of(const Schema& schema) {
    return schema.optional ? json::array{"null", required(schema)} : required(schema);
  }

 private:
  json::value required(const Schema& schema) {
    constexpr std::array types{"boolean", "int",    "int",   "long",  "float",
                               "double",  "string", "bytes", "array", "record"};
    json::object form{{"type", types.at(std::to_underlying(schema.kind))}};
    if (schema.kind == Kind::structure) {
      const std::string name = avro_full_name(schema.name);
      if (!records_.insert(name).second) {
        return json::string(name);
      }
      form["name"] = name.substr(name.rfind('.') + 1);
      form["namespace"] = name.substr(0, name.rfind('.'));
      form["fields"] = fields(schema.parts);
    } else if (schema.kind == Kind::array) {
      form["items"] = of(schema.parts.front());
    } else if (schema.kind == Kind::int16) {
      form["connect.type"] = "int16";
    } else if (schema.name == decimal_name) {
      add_decimal_type(form, schema);
    }
    add_meaning(form, schema);
    return form.size() == 1 ? form["type"] : form;
  }

  json::array fields(const std::vector<Schema>& parts) {
    json::array forms;
    for (const std::string& name : avro_field_names(parts)) {
      const Schema& part = parts[forms.size()];
      json::object form{{"name", name}, {"type", of(part)}};
      if (part.optional) {
        form["default"] = nullptr;
      }
      forms.push_back(std::move(form));
    }
    return forms;
  }

  static void add_meaning(json::object& form, const Schema& schema) {
    if (schema.version != 0) {
      form["connect.version"] = schema.version;
    }
    if (!schema.parameters.empty()) {
      form["connect.parameters"] = parameters_of(schema);
    }
    if (!schema.name.empty()) {
      form["connect.name"] = schema.name;
    }
  }

  std::set<std::string> records_;  ///< Each is spelt out once, and then goes by its name.
};

}  // namespace

std::vector<std::string> avro_field_names(const std::vector<Schema>& fields) {
  std::set<std::string> taken;
  for (const Schema& field : fields) {
    taken.insert(field.field);
  }
  std::vector<std::string> names;
  for (const Schema& field : fields) {
    const std::string legal = avro_name(field.field);
    std::string name = legal;
    for (int number = 2; name != field.field && !taken.insert(name).second; ++number) {
      name = legal + '_' + std::to_string(number);
    }
    names.push_back(name);
  }
  return names;
}

std::string connect_schema(const Schema& schema) {
  return json::serialize(connect_form(schema));
}

std::string avro_schema(const Schema& schema) {
  return json::serialize(AvroForm().of(schema));
}

}  // namespace sinkd::formats
