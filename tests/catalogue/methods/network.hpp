// What every method starts from: the counts, the rates, the dependency graph and random numbers.
// A line that asks `has(SOME_FAULT)` plants a fault. Without those lines the code is right.
#pragma once
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <random>
#include <stdexcept>
#include <utility>
#include <vector>

// library.py defines these lists, so that Python and C++ agree on the numbers.
enum Fault { NO_FAULT, FAULT_NAMES };
enum Operation { OPERATION_CODES };

constexpr double NEVER = INFINITY;

// Every index is checked, so that a fault crashes in the same way on any machine.
template <class T> struct Array : std::vector<T> {
    using std::vector<T>::vector;
    T& operator[](int64_t index) { return this->at(index); }
    int length() const { return this->size(); }
};

struct Instruction { int64_t operation, left, right, target; };
struct Change { int64_t channel, species, amount; };
struct Read { int64_t channel, species; };
struct Step { double wait; int channel; };
constexpr Step NO_STEP{NEVER, -1};

struct Request {  // as in library.py
    int64_t method, fault, second_fault, seed, runs, budget, most_work;
    int64_t species, channels, register_count, change_count, read_count, time_count;
    double horizon;
    const double* registers;
    const Instruction* code;
    const int64_t *starts, *results;
    const Change* changes;
    const Read* reads;
    const double* times;
    int64_t *samples, *lengths, *statuses;
};

template <class Real> Real choose(Real count, Real amount) {
    if (count < amount) return 0;
    Real ways = 1;
    for (Real taken = 0; taken < std::min(amount, count - amount); ++taken)
        ways = ways * (count - taken) / (taken + 1);
    return ways;
}

template <class Real> inline Real operate(int64_t operation, Real left, Real right) {
    if (operation == MULTIPLY) return left * right;
    switch (operation) {
        case ADD: return left + right;
        case SUBTRACT: return left - right;
        case DIVIDE: return left / right;
        case CHOOSE: return choose(left, right);
        case POWER: return std::pow(left, right);
        case LEAST: return std::min(left, right);
        case MOST: return std::max(left, right);
    }
    throw std::runtime_error("not an operation of the protocol");
}

struct Network {
    const Request request;
    const int channels;
    Array<double> registers;  // the counts, then the formulas' constants and intermediate values
    Array<Array<Change>> changes;  // by channel
    Array<Array<int>> reads;  // the species that each channel's rate reads
    Array<Array<int>> readers;  // the channels that read each species
    Array<Array<int>> dependents;  // the channels whose rates each channel can change
    std::mt19937_64 generator;
    int64_t work = 0;

    explicit Network(const Request& given)
        : request(given), channels(given.channels),
          registers(given.registers, given.registers + given.register_count), changes(channels),
          reads(channels), readers(given.species), dependents(channels), generator(given.seed) {
        for (int64_t row = 0; row < request.change_count; ++row) {
            Change change = request.changes[row];
            if (has(SPECIES_INDEX_OF_16_BITS)) change.species = int16_t(change.species);
            if (has(AMOUNTS_OF_8_BITS)) change.amount = int8_t(change.amount);
            changes[change.channel].push_back(change);
        }
        for (int64_t row = 0; row < request.read_count; ++row) {
            auto [channel, species] = request.reads[row];
            reads[channel].push_back(species);
            readers[species].push_back(channel);
        }
        Array<int> last_linked_from(channels, -1);
        for (int channel = 0; channel < channels; ++channel) link(channel, last_linked_from);
    }

    bool has(Fault fault) const { return request.fault == fault || request.second_fault == fault; }

    void link(int channel, Array<int>& last_linked_from) {
        for (Change change : changes[channel]) {
            if (has(PRODUCTS_NOTIFY_NOBODY) && change.amount > 0) continue;
            for (int reader : readers[change.species]) {
                if (has(GRAPH_BUILT_IN_ONE_PASS) && reader > channel) continue;
                if (has(AT_MOST_32_DEPENDENTS) && dependents[channel].length() == 32) return;
                if (has(DEPENDENTS_IN_A_64_BIT_MASK)) reader %= 64;
                if (last_linked_from[reader] == channel && !has(RESCALED_TWICE)) continue;
                last_linked_from[reader] = channel;
                dependents[channel].push_back(reader);
            }
        }
    }

    void reset_counts() { std::copy_n(request.registers, request.species, registers.begin()); }

    void fire(int channel) {
        count_work();
        for (Change change : changes[channel]) {
            double& count = registers[change.species];
            count += change.amount;
            if (has(COUNTS_OF_32_BITS)) count = int32_t(int64_t(count));
            if (std::abs(count) >= 0x1p53) throw std::domain_error("a count reached 2^53");
        }
    }

    double rate_of(int channel) {
        double rate = evaluate(channel, registers.data());
        if (!std::isfinite(rate)) {  // Perhaps only an intermediate value overflowed.
            std::vector<long double> wide(registers.begin(), registers.end());
            rate = evaluate(channel, wide.data());
            if (!std::isfinite(rate)) throw std::runtime_error("a rate is not finite");
        }
        return std::max(rate, 0.0);  // In a valid model, only rounding or a fault goes below 0.
    }

    template <class Real> Real evaluate(int channel, Real* values) const {
        for (int64_t row = request.starts[channel]; row < request.starts[channel + 1]; ++row) {
            auto [operation, left, right, target] = request.code[row];
            values[target] = operate(operation, values[left], values[right]);
        }
        return values[request.results[channel]];
    }

    bool is_absorbed() {
        for (int channel = 0; channel < channels; ++channel)
            if (rate_of(channel) > 0) return false;
        return true;
    }

    double uniform() {  // never 0 or 1
        count_work();
        return ((generator() >> 12) + 0.5) * 0x1p-52;
    }

    double exponential() { return -std::log(uniform()); }

    void count_work() {
        if (++work == request.most_work) throw std::runtime_error("the limit on work is reached");
    }
};
