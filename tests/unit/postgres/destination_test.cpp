#include <gtest/gtest.h>

#include "connectors/postgres/destination/blueprint.hpp"
#include "connectors/postgres/destination/memory.hpp"

namespace sinkd::postgres::into {
namespace {

TEST(TargetMemory, FormatVersion1OpensAndIsWrittenTheSame) {
  const Progress defined{{"table/public.a%2Fb/column/target", "2\tnumeric(5,2)"},
                         {"table/public.a%2Fb/target", "public.a/b\t16401\ts\tt\tindexed\t16386"}};
  const Memory memory = Memory::read(defined).at("public.a/b");
  Delta rewritten;
  memory.write("public.a/b", defined, rewritten);

  EXPECT_EQ(memory.oid, 16401U);
  EXPECT_EQ(memory.target.full(), "s.t");
  EXPECT_TRUE(memory.indexed);
  EXPECT_EQ(memory.columns.at("target").type, "numeric(5,2)");
  EXPECT_TRUE(rewritten.empty());
}

TEST(MadePart, FormatVersion1OpensAndKeepsItsKey) {
  const Progress made{{"16401", "public.orders"},
                      {"16401/db956342a6a7cb6d", "public\torders\torders_pkey\t2\timmediate"}};
  const Structure::Part key{.table = {.schema = "public", .name = "orders"},
                            .name = "orders_pkey",
                            .kind = Structure::Part::Kind::primary_key,
                            .definition = "PRIMARY KEY (id)"};

  const MadePart part = MadePart::read(made, 16401).at(MadePart::key(16401, key));

  EXPECT_EQ(part.name, key.name);
  EXPECT_EQ(part.kind, key.kind);
}

TEST(Widening, HoldsOnlyWhereEveryValueStaysAsItIs) {
  EXPECT_TRUE(widens("integer", "bigint"));
  EXPECT_TRUE(widens("integer", "numeric(12,2)"));
  EXPECT_TRUE(widens("numeric(5,2)", "numeric"));
  EXPECT_TRUE(widens("character varying(5)", "text"));
  EXPECT_TRUE(widens("character varying(5)[]", "character varying(9)[]"));
  EXPECT_TRUE(widens("timestamp(3) with time zone", "timestamp with time zone"));

  EXPECT_FALSE(widens("bigint", "integer"));
  EXPECT_FALSE(widens("bigint", "double precision"));
  EXPECT_FALSE(widens("numeric(5,2)", "numeric(6,1)"));
  EXPECT_FALSE(widens("numeric(5,2)", "numeric(5,3)"));
  EXPECT_FALSE(widens("bit(3)", "bit(5)"));
  EXPECT_FALSE(widens("timestamp without time zone", "timestamp with time zone"));
}

}  // namespace
}  // namespace sinkd::postgres::into
