#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "base/random.h"
#include "table/date.h"

namespace lakelift {

// A seeded company whose tables can be exported as they were at the end of any day. It has every
// kind of table. Odd seeds give German headers, so that most facts must follow from the values.
class SyntheticWarehouse {
 public:
  static constexpr int kDayCount = 730;  // from Monday 7 January 2019
  using Files = std::map<std::string, std::string>;

  explicit SyntheticWarehouse(std::uint64_t seed) : seed_(seed) {}

  static std::string format_day(int day) {
    return format_time(*make_time(2019, 1, 7) + day * kDaySeconds, TimeUnit::day);
  }

  // Returns the input table, whose cutoffs ascend from day `first_day`, one row per day.
  std::string make_input(int first_day, int row_count) const {
    Random random(seed_);
    std::string csv = pick("customer,store,product,cutoff\n", "kunde,filiale,artikel,datum\n");
    for (int row = 0; row < row_count; ++row) {
      const int customer = random.next_index(kCustomerCount);
      const int store = random.next_index(kStoreCount);
      csv += fmt::format("C{},S{},P{},{}\n", customer, store, random.next_index(kProductCount),
                         format_day(first_day + row));
    }
    return csv;
  }

  // Returns the CSV text of each table at the end of `today`.
  Files export_tables(int today) const {
    Files files;
    add_orders(today, files);
    add_subscriptions(today, files);
    add_rates(today, files);
    add_series(today, files);
    add_snapshots(today, files);
    return files;
  }

 private:
  static constexpr int kCustomerCount = 90;
  static constexpr int kStoreCount = 12;
  static constexpr int kProductCount = 70;
  static constexpr int kManagerCount = 70;

  std::string pick(std::string_view english, std::string_view german) const {
    return std::string(seed_ % 2 == 0 ? english : german);
  }

  // Returns a number below `limit` that depends only on the seed and on `parts`.
  template <typename... Parts>
  int draw(int limit, Parts... parts) const {
    std::uint64_t hash = seed_;
    ((hash = hash_integer(hash + parts)), ...);
    return Random(hash).next_index(limit);
  }

  static std::string format_if_past(int day, int today) {
    return day <= today ? format_day(day) : "";
  }

  // Events with later dates, two generations of children with no time, and a snapshot of totals.
  void add_orders(int today, Files& files) const {
    std::string& orders = files["orders.csv"] =
        pick("order_id,customer,ordered_at,shipped_at,delivered_at,status,amount,stars,loaded_at\n",
             "auftrag_id,kunde,bestellt,versandt,zugestellt,lage,betrag,sterne,stand\n");
    std::string& lines = files["lines.csv"] =
        pick("line_id,order_id,product,quantity\n", "posten_id,auftrag_id,artikel,menge\n");
    std::string& picks = files["picks.csv"] =
        pick("line_id,store,minutes\n", "posten_id,filiale,minuten\n");
    std::array<int, kCustomerCount> order_counts{};
    std::array<int, kCustomerCount> last_days{};
    for (int order = 0; order < 1200; ++order) {
      const int day = draw(kDayCount, 1, order);
      if (day > today) continue;
      const int customer = draw(kCustomerCount, 2, order);
      const int shipped = day + 1 + draw(10, 3, order);
      const int delivered = draw(12, 4, order) == 0 ? INT16_MAX : shipped + 1 + draw(30, 5, order);
      constexpr std::array kStatuses{"new", "sent", "done"};
      const char* status = kStatuses.at((shipped <= today) + (delivered <= today));
      const bool is_rated = delivered <= today && draw(2, 6, order) == 0;
      orders += fmt::format("{},C{},{},{},{},{},{}.5,{},{} 23:59:{:02}\n", 5000 + order, customer,
                            format_day(day), format_if_past(shipped, today),
                            format_if_past(delivered, today), status, draw(900, 7, order),
                            is_rated ? std::to_string(1 + draw(5, 8, order)) : "",
                            format_day(today), order / 100);
      ++order_counts.at(customer);
      last_days.at(customer) = std::max(last_days.at(customer), day);
      for (int line = 2 * order; line < 2 * order + 2; ++line) {
        lines += fmt::format("L{},{},P{},{}\n", line, 5000 + order, draw(kProductCount, 9, line),
                             1 + draw(9, 10, line));
        for (int i = 0; i <= line % 2; ++i)
          picks += fmt::format("L{},S{},{}.5\n", line, draw(kStoreCount, 11, line, i),
                               draw(60, 12, line, i));
      }
    }
    std::string& customers = files["customers.csv"] =
        pick("customer,signup_date,order_count,last_order,manager\n",
             "kunde,eroeffnet,anzahl,kauf,betreuer\n");
    for (int customer = 0; customer < kCustomerCount; ++customer) {
      const int signup = draw(900, 13, customer) - 150;
      if (signup > today) continue;
      customers +=
          fmt::format("C{},{},{},{},M{}\n", customer, format_day(signup), order_counts.at(customer),
                      format_day(std::max(signup, last_days.at(customer))),
                      draw(kManagerCount, 14, customer, today));
    }
  }

  void add_subscriptions(int today, Files& files) const {
    std::string& csv = files["subscriptions.csv"] =
        pick("customer,start_date,cancel_date,is_active,fee,refund\n",
             "kunde,beginn,kuendigung,aktiv,gebuehr,erstattung\n");
    for (int row = 0; row < 300; ++row) {
      const int start = draw(kDayCount, 20, row);
      const int end = draw(2, 21, row) == 0 ? INT16_MAX : start + 5 + draw(200, 22, row);
      if (start > today) continue;
      csv += fmt::format("C{},{},{},{},{}.5,{}\n", draw(kCustomerCount, 23, row), format_day(start),
                         format_if_past(end, today), end > today, draw(40, 24, row),
                         end <= today ? 1.5 + draw(50, 25, row) : 0);
    }
  }

  // Validity intervals, which also serve as a lookup table.
  void add_rates(int today, Files& files) const {
    std::string& csv = files["rates.csv"] =
        pick("product,start_date,end_date,rate,is_current,manager\n",
             "artikel,von,bis,satz,aktuell,betreuer\n");
    for (int product = 0; product < kProductCount; ++product) {
      for (int start = -draw(100, 30, product); start <= today;) {
        const int end = start + 20 + draw(200, 31, product, start);
        csv +=
            fmt::format("P{},{},{},{}.25,{},M{}\n", product, format_day(start),
                        end <= today ? format_day(end) : "9999-12-31", draw(99, 32, product, start),
                        end > today, draw(kManagerCount, 33, product, start));
        start = end + 1;
      }
    }
    std::string& reviews = files["reviews.csv"] =
        pick("manager,date,grade\n", "betreuer,tag,note\n");
    for (int row = 0; row < 600; ++row) {
      if (const int day = draw(kDayCount, 34, row); day <= today)
        reviews += fmt::format("M{},{},{}.5\n", draw(kManagerCount, 35, row), format_day(day),
                               draw(9, 36, row));
    }
  }

  // Periods, each of which has only a partial total until it ends.
  void add_series(int today, Files& files) const {
    std::string& weekly = files["weekly.csv"] =
        pick("store,week_start,total\n", "filiale,kw,summe\n");
    std::string& fiscal = files["filings.csv"] =
        pick("store,month,filed_on,revenue\n", "filiale,monat,gemeldet,umsatz\n");
    std::string& wide = files["staff.csv"] = pick("store", "filiale") + ",2018,2019,2020\n";
    for (int store = 0; store < kStoreCount; ++store) {
      for (int start = 0; start <= today; start += 7)
        weekly += fmt::format("S{},{},{}.5\n", store, format_day(start),
                              draw(999, 40, store, std::min(start + 6, today)));
      for (int month = 0; month < 22; ++month) {
        const int filed = 31 * month + 40 + draw(20, 41, store, month);
        if (filed > today) break;
        fiscal += fmt::format("S{},{}-{:02},{},{}.5\n", store, 2019 + month / 12, 1 + month % 12,
                              format_day(filed), draw(999, 42, store, month));
      }
      wide += fmt::format("S{},{},{},{}\n", store, draw(99, 43, store),
                          draw(99, 44, store, std::min(today, 358)),
                          draw(99, 45, store, std::min(today, 724)));
    }
    std::string& load = files["load.csv"] = pick("date,load\n", "zeit,last\n");
    for (int day = 0; day <= today; ++day) {
      const bool is_summer = (day + 280) % 365 < 210;
      load +=
          fmt::format("{} 00:00+0{}:00,{}.5\n", format_day(day), 1 + is_summer, draw(999, 46, day));
    }
  }

  // Snapshots that a date in their path labels. Until that date, their content is provisional.
  void add_snapshots(int today, Files& files) const {
    for (const int day : {100, 500}) {
      std::string& csv = files[format_day(day) + "/ratings.csv"] =
          pick("product,rating\n", "artikel,wertung\n");
      for (int product = 0; product < kProductCount; ++product)
        csv += fmt::format("P{},{}.5\n", product, draw(99, 50, product, std::min(day, today)));
    }
  }

  std::uint64_t seed_;
};

}  // namespace lakelift
