#include <random>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "catalog/catalog.h"
#include "catalog/column_names.h"
#include "catalog/table_paths.h"
#include "support/synthetic_lake.h"

namespace lakelift {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class CatalogInference : public testing::Test {
 protected:
  // Calls `describe(catalog, table, lines)` for each table, and returns the lines.
  template <typename Describe>
  std::vector<std::string> collect_lines(Describe describe) const {
    std::vector<std::string> lines;
    lake.run_locally([&](const ShardedIndex& shards) {
      const Catalog catalog(shards.index(), settings);
      for (std::size_t table = 0; table < catalog.index().table_count(); ++table)
        describe(catalog, table, lines);
    });
    return lines;
  }

  std::vector<std::string> list_roles() const {
    return collect_lines([](const Catalog& catalog, std::size_t table, auto& lines) {
      for (const InferredRole& inferred : catalog.get_roles(table))
        lines.emplace_back(to_string(inferred.role));
    });
  }

  std::vector<std::string> list_primary_keys() const {
    return collect_lines([](const Catalog& catalog, std::size_t table, auto& lines) {
      lines.push_back(fmt::to_string(fmt::join(catalog.get_primary_key(table).columns, ",")));
    });
  }

  std::vector<std::string> list_relationships() const {
    return collect_lines([](const Catalog& catalog, std::size_t table, auto& lines) {
      for (const Relationship& key : catalog.get_relationships(table)) {
        lines.push_back(fmt::format(
            "{} {} -> {} {}", catalog.index().table_name(table).path, fmt::join(key.columns, ","),
            catalog.index().table_name(key.parent).path, fmt::join(key.parent_columns, ",")));
      }
    });
  }

  // Adds a table with the column `name`, which has `key_count` consecutive integers in 90 rows.
  void add_child(const std::string& path, const std::string& name, int key_count) {
    lake.add_table(path, make_csv(name + ",betrag", 90, [&](int i) {
                     return fmt::format("{},{}.5", i < key_count ? i : draw(key_count), i);
                   }));
  }

  int draw(int limit) { return static_cast<int>(random() % limit); }

  SyntheticLake lake;
  CatalogSettings settings;
  std::mt19937 random{1};
};

TEST_F(CatalogInference, InfersRolesFromValuesWhateverTheLanguage) {
  lake.add_table("a.csv", make_csv("Beleg,Kunde,Art,Storno,Menge,Preis,Tag,Notiz", 400, [&](int i) {
                   return fmt::format(
                       "{},K{},A{},{},{},{}.25,2024-01-1{},das ist die Notiz zu Nr {}", 500 + i,
                       i % 90, i % 5, draw(2), draw(9) * draw(9), i, i % 9, i);
                 }));
  EXPECT_THAT(list_roles(), ElementsAre("id", "id", "category", "flag", "measurement",
                                        "measurement", "time", "text"));
}

TEST_F(CatalogInference, UsesNamesWhereValuesAreInconclusive) {
  lake.add_table("a.csv",
                 make_csv("kunden_nr,KundenID,id_cliente,num_kids,Rang,edad", 200, [&](int i) {
                   return fmt::format("{0},{0},{0},{0},{1},{2}", draw(30), i + 1, 18 + draw(60));
                 }));
  EXPECT_THAT(list_roles(),
              ElementsAre("id", "id", "id", "measurement", "measurement", "measurement"));
}

TEST_F(CatalogInference, TellsCodesFromQuantitiesOfTheSameWidth) {
  lake.add_table("a.csv", make_csv("Kreis,Lohn", 400, [&](int i) {
                   return fmt::format("{},{}", 11001 + 1000 * (i / 20) + i % 20,
                                      30000 + draw(60000));
                 }));
  EXPECT_THAT(list_roles(), ElementsAre("id", "measurement"));
}

TEST_F(CatalogInference, PrimaryKeyIsTheSmallestAndHasNoMeasurementOrFlag) {
  lake.add_table("a.csv", make_csv("preis,art,tienda,fecha", 90, [](int i) {
                   return fmt::format("{}.5,A{},T{},2024-01-1{}", i, i / 30, i / 9, i % 9);
                 }));
  lake.add_table("b.csv", make_csv("tienda,abierto,preis", 20, [](int i) {
                   return fmt::format("T{},{},{}.5", i / 2, i % 2, i);
                 }));
  EXPECT_THAT(list_primary_keys(), ElementsAre("2,3", ""));
}

TEST_F(CatalogInference, DeclaredRolesAndKeysReplaceInference) {
  lake.add_table("a.csv", make_csv("store_id,size", 20, "{0},{0}.5"));
  settings.corrections.tables = {{.table = "a.csv",
                                  .primary_key = std::vector<std::string>{"size"},
                                  .columns = {{"store_id", ColumnRole::measurement}}}};
  EXPECT_THAT(list_roles(), ElementsAre("measurement", "id"));
  EXPECT_THAT(list_primary_keys(), ElementsAre("1"));
}

TEST_F(CatalogInference, ChoosesAmongEqualRangesByName) {
  lake.add_table("kunden.csv", make_csv("nr,alter", 40, "{0},{0}.5"));
  lake.add_table("proveedores.csv", make_csv("A1,A2", 40, "{0},{0}.25"));
  lake.add_table("kopf.csv", make_csv("Beleg,summe", 40, "{0},{0}.75"));
  add_child("x.csv", "Kundennummer", 12);
  add_child("y.csv", "id_proveedor", 40);
  add_child("z.csv", "Beleg", 30);
  add_child("unrelated.csv", "artikel_nr", 40);

  EXPECT_THAT(list_relationships(), ElementsAre("x.csv Kundennummer -> kunden.csv nr",
                                                "y.csv id_proveedor -> proveedores.csv A1",
                                                "z.csv Beleg -> kopf.csv Beleg"));
}

TEST_F(CatalogInference, AcceptsPluralsAndUnambiguousAbbreviations) {
  for (const char* path : {"artikel.csv", "kunden.csv", "paises.csv", "lager.csv", "lagen.csv"})
    lake.add_table(path, make_csv("nr,wert", 40, "{0},{0}.5"));
  add_child("x.csv", "art_nr", 40);
  add_child("y.csv", "kd_nr", 40);
  add_child("z.csv", "cod_pais", 12);
  add_child("ambiguous.csv", "lag_nr", 40);
  add_child("narrow.csv", "art_nr", 12);

  EXPECT_THAT(list_relationships(),
              ElementsAre("x.csv art_nr -> artikel.csv nr", "y.csv kd_nr -> kunden.csv nr",
                          "z.csv cod_pais -> paises.csv nr"));
}

TEST_F(CatalogInference, OneToOneTablesNeedTheSameKeyNameAndHaveOneDirection) {
  lake.add_table("a.csv", make_csv("clave_1,a", 40, "{0},{0}.1"));
  lake.add_table("b.csv", make_csv("clave_1,b", 40, "{0},{0}.2"));
  lake.add_table("c.csv", make_csv("clave_1,c", 40, "{0},{0}.3"));
  lake.add_table("d.csv", make_csv("clave_2,d", 40, "{0},{0}.4"));
  lake.add_table("e.csv", make_csv("id,e", 40, "{0},{0}.5"));
  lake.add_table("f.csv", make_csv("id,f", 40, "{0},{0}.6"));

  EXPECT_THAT(list_relationships(),
              ElementsAre("b.csv clave_1 -> a.csv clave_1", "c.csv clave_1 -> a.csv clave_1"));
}

TEST_F(CatalogInference, ToleratesFewOrphansAndFindsParentsInOtherDirectories) {
  lake.add_table("crm/2024/clientes.csv", make_csv("id,edad", 40, "{0},{0}.5"));
  add_child("ventas/pedidos.csv", "id_cliente", 43);
  add_child("ventas/quejas.csv", "id_cliente", 80);

  EXPECT_THAT(list_relationships(),
              ElementsAre("ventas/pedidos.csv id_cliente -> crm/2024/clientes.csv id"));
  settings.exclude = {"crm/*"};
  EXPECT_THAT(list_relationships(), IsEmpty());
}

TEST_F(CatalogInference, FindsACompositeForeignKey) {
  const auto make_row = [](int i) { return fmt::format("T{},2024-01-1{},{}.5", i % 5, i % 9, i); };
  lake.add_table("clima.csv", make_csv("tienda,fecha,lluvia", 45, make_row));
  lake.add_table("ventas.csv", make_csv("tienda,fecha,importe", 135, make_row));

  EXPECT_THAT(list_relationships(),
              ElementsAre("ventas.csv tienda,fecha -> clima.csv tienda,fecha"));
}

TEST_F(CatalogInference, DeclaredRelationshipsReplaceInference) {
  lake.add_table("kunden.csv", make_csv("nr,alter", 40, "{0},{0}.5"));
  lake.add_table("personen.csv", make_csv("nr,alter", 40, "{0},{0}.25"));
  add_child("x.csv", "kunden_nr", 40);
  add_child("y.csv", "kunden_nr", 30);
  settings.corrections.relationships = {{"x.csv", {"kunden_nr"}, "personen.csv", {"nr"}},
                                        {"y.csv", {"kunden_nr"}}};

  EXPECT_THAT(list_relationships(), ElementsAre("x.csv kunden_nr -> personen.csv nr"));
}

TEST_F(CatalogInference, SiblingsExcludeSubdirectories) {
  for (const char* path : {"a.csv", "b/x.csv", "b/y/z.csv", "c.csv", "d/x.csv", "e.csv"})
    lake.add_table(path, "id\n1\n");
  lake.run_locally([](const ShardedIndex& shards) {
    EXPECT_THAT(list_sibling_tables(shards.index(), 3), ElementsAre(0, 5));
    EXPECT_THAT(list_sibling_tables(shards.index(), 1), IsEmpty());
    EXPECT_EQ(find_table_by_label(shards.index(), "d/x.csv"), 4);
    EXPECT_EQ(find_table_by_label(shards.index(), "d/x.csv#sheet"), std::nullopt);
  });
}

TEST(KeyName, MatchesByEntity) {
  const auto match = [](const char* a, const char* b, const char* path = "t.csv") {
    return KeyName(a).match(KeyName(b), path);
  };
  EXPECT_EQ(match("kunden_nr", "KundenID"), NameMatch::same_entity);
  EXPECT_EQ(match("bestell_nr", "id", "bestellungen.csv"), NameMatch::same_entity);
  EXPECT_EQ(match("home_team_id", "team_id"), NameMatch::partial);
  EXPECT_EQ(match("id", "ID"), NameMatch::generic);
  EXPECT_EQ(match("zeile_0", "zeile_1"), NameMatch::none);
}

}  // namespace
}  // namespace lakelift
