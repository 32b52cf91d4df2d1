// A correct Gillespie direct method that speaks ssaref's protocol. It needs only C++17.
//
// Check it:  g++ -std=c++17 -O2 -o adapter adapter.cpp && ssaref check -- ./adapter
// Then break a line of it and check again, or make `answer` call a simulator of your own.

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <iostream>
#include <random>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

using State = std::vector<double>;  // Doubles hold every count that ssaref asks for.
using Formula = std::function<double(const State&)>;
using Draws = std::function<std::pair<double, double>()>;  // An exponential and a uniform number.
using Record = std::function<void(double time, size_t channel, const State&)>;
constexpr double unlimited = INFINITY;

struct Model {
  State initial;
  std::vector<State> changes;
  std::vector<Formula> rates;
};

// The first channel, from 1, at which the rates add up to more than the threshold.
size_t pick_channel(const std::vector<double>& rates, double threshold) {
  double partial_sum = 0;
  for (size_t channel = 1; channel <= rates.size(); channel++) {
    partial_sum += rates[channel - 1];
    if (threshold < partial_sum) return channel;
  }
  // A draw of 1, or rounding, ran off the end. Take the last channel that can fire.
  size_t channel = rates.size();
  while (rates[channel - 1] == 0) channel--;
  return channel;
}

// Calls `record` at each event of one path, and returns its status.
std::string direct_method(const Model& model, double horizon, double budget, const Draws& draw,
                          const Record& record) {
  double time = 0;
  State state = model.initial;
  std::vector<double> rates(model.rates.size());
  for (std::int64_t events = 0;; events++) {
    double total = 0;
    for (size_t j = 0; j < rates.size(); j++)  // A rate of 0 can round to just below 0.
      total += rates[j] = std::max(model.rates[j](state), 0.0);
    if (total == 0) return "absorbed";
    if (events == budget) return "budget-exhausted";
    auto [exponential, uniform] = draw();
    time += exponential / total;
    if (time >= horizon) return "horizon";
    size_t channel = pick_channel(rates, uniform * total);
    for (size_t i = 0; i < state.size(); i++) state[i] += model.changes[channel - 1][i];
    record(time, channel, state);
  }
}

Draws seeded_draws(std::uint64_t seed) {
  return [generator = std::mt19937_64(seed)]() mutable {
    // It can give 0, so 1 - uniform() cannot.
    auto uniform = [&] { return (generator() >> 11) * 0x1p-53; };
    return std::pair{-std::log(1 - uniform()), uniform()};
  };
}

// ---- Reading requests. In a real project, use a JSON library and a formula library. ----

struct Scanner {
  const char* at;
  bool take(const char* token) {
    while (std::isspace(static_cast<unsigned char>(*at))) at++;
    bool found = std::strncmp(at, token, std::strlen(token)) == 0;
    if (found) at += std::strlen(token);
    return found;
  }
  double number() {
    char* end;
    double value = std::strtod(at, &end);
    if (std::exchange(at, end) == end) throw std::runtime_error("the request is malformed");
    return value;
  }
};

struct Json {
  bool is_null = false;
  double number = 0;
  std::string text, key;
  std::vector<Json> items;
  const Json& operator[](const std::string& name) const {
    for (const Json& item : items)
      if (item.key == name) return item;
    throw std::runtime_error("the request has no " + name);
  }
};

Json read_json(Scanner& in) {
  Json value;
  if (in.take("\"")) {  // Escapes are skipped, not decoded: the strings that we use have none.
    for (; *in.at && *in.at != '"'; in.at++)
      value.text += *in.at == '\\' && in.at[1] ? *++in.at : *in.at;
    in.take("\"");
  } else if (in.take("[") || in.take("{")) {
    while (!in.take("]") && !in.take("}")) {
      Json item = read_json(in);
      if (in.take(":")) {
        std::string key = item.text;
        (item = read_json(in)).key = key;
      }
      value.items.push_back(std::move(item));
      in.take(",");
    }
  } else if (in.take("null")) {
    value.is_null = true;
  } else {
    value.number = in.take("true") ? 1 : in.take("false") ? 0 : in.number();
  }
  return value;
}

// A formula has species, numbers, + - * /, brackets, and pow, min and max of two arguments.
struct FormulaReader : Scanner {
  const std::vector<Json>& species;
  template <class Operation>
  static Formula join(Formula left, Formula right, Operation operation) {
    return [left = std::move(left), right = std::move(right), operation](const State& x) {
      return operation(left(x), right(x));
    };
  }
  Formula sum() {
    for (Formula left = product();;) {
      if (take("+")) left = join(std::move(left), product(), std::plus());
      else if (take("-")) left = join(std::move(left), product(), std::minus());
      else return left;
    }
  }
  Formula product() {
    for (Formula left = factor();;) {
      if (take("*")) left = join(std::move(left), factor(), std::multiplies());
      else if (take("/")) left = join(std::move(left), factor(), std::divides());
      else return left;
    }
  }
  Formula up_to(const char* closing) {
    Formula inner = sum();
    take(closing);
    return inner;
  }
  Formula call(double (*function)(double, double)) {
    Formula first = up_to(",");
    return join(std::move(first), up_to(")"), function);
  }
  Formula factor() {
    if (take("-")) return [inner = factor()](const State& x) { return -inner(x); };
    if (take("(")) return up_to(")");
    if (take("pow(")) return call([](double a, double b) { return std::pow(a, b); });
    if (take("min(")) return call([](double a, double b) { return std::min(a, b); });
    if (take("max(")) return call([](double a, double b) { return std::max(a, b); });
    if (!std::isalpha(*at)) return [value = number()](const State&) { return value; };
    std::string name;
    while (std::isalnum(*at) || *at == '_') name += *at++;
    for (size_t i = 0; i < species.size(); i++)
      if (species[i].text == name) return [i](const State& x) { return x[i]; };
    throw std::runtime_error("unknown species " + name);
  }
};

Model read_model(const Json& message) {
  Model model;
  for (const Json& count : message["initial"].items) model.initial.push_back(count.number);
  for (const Json& channel : message["channels"].items) {
    State& change = model.changes.emplace_back();
    for (size_t i = 0; i < model.initial.size(); i++)
      change.push_back(channel["products"].items[i].number - channel["reactants"].items[i].number);
    FormulaReader reader{{channel["propensity"].text.c_str()}, message["species"].items};
    model.rates.push_back(reader.sum());
  }
  return model;
}

// ---- Writing replies. ----

std::string json(double value) {  // With as many digits as give the same double back.
  char text[32];
  return {text, std::to_chars(text, text + sizeof text, value).ptr};
}

void append(std::string& list, const std::string& item) {
  if (!list.empty()) list += ',';
  list += item;
}

std::string json(const State& state) {
  std::string counts;
  for (double count : state) append(counts, std::to_string(static_cast<std::int64_t>(count)));
  return "[" + counts + "]";
}

// One run, as its events and its status.
std::string path(const Model& model, const Json& request, const Draws& draw) {
  std::string events;
  auto record = [&](double time, size_t channel, const State& state) {
    append(events, "[" + json(time) + "," + std::to_string(channel) + "," + json(state) + "]");
  };
  double budget = request["budget"].is_null ? unlimited : request["budget"].number;
  std::string status = direct_method(model, request["horizon"].number, budget, draw, record);
  return R"({"events":[)" + events + R"(],"status":")" + status + R"("})";
}

// One run, as its state at each of the times.
std::string sample(const Model& model, const std::vector<Json>& times, const Draws& draw) {
  std::string rows;
  State state = model.initial;
  size_t next = 0;
  auto record = [&](double time, size_t, const State& new_state) {
    for (; times[next].number < time; next++) append(rows, json(state));
    state = new_state;
  };
  direct_method(model, times.back().number, unlimited, draw, record);
  for (; next < times.size(); next++) append(rows, json(state));
  return "[" + rows + "]";
}

// The reply to one request.
std::string answer(const Json& request) {
  std::string op = request["op"].text;
  if (op == "hello")
    return R"({"name":"C++ starter","modes":["samples","events","replay"],"budget":true})";
  if (op != "samples" && op != "events" && op != "replay") return R"({"unsupported":"unknown op"})";
  for (const Json& channel : request["model"]["channels"].items)
    if (channel["propensity"].is_null) return R"({"unsupported":"a rate is given only as SBML"})";

  Model model = read_model(request["model"]);
  if (op == "replay") {
    return path(model, request, [&given = request["draws"].items, used = size_t{0}]() mutable {
      const auto& pair = given.at(used++).items;
      return std::pair{pair[0].number, pair[1].number};
    });
  }
  Draws draw = seeded_draws(request["seed"].number);
  std::string runs;
  for (int run = 0; run < request["runs"].number; run++)
    append(runs, op == "events" ? path(model, request, draw)
                                : sample(model, request["times"].items, draw));
  return (op == "events" ? R"({"paths":[)" : R"({"samples":[)") + runs + "]}";
}

int main() {
  std::ios::sync_with_stdio(false);
  for (std::string line; std::getline(std::cin, line);) {
    try {
      Scanner in{line.c_str()};
      std::cout << answer(read_json(in)) << std::endl;
    } catch (const std::exception& error) {
      std::cout << R"({"error":")" << error.what() << R"("})" << std::endl;
    }
  }
}
