// The rejection method, RSSA (Thanh, Priami and Zunino, 2014). Each count has a bracket, and each
// rate has bounds that hold over the brackets. Candidates come at the upper bounds and are thinned.
#pragma once
#include "running_sum.hpp"

struct Rejection : Network {
    using Network::Network;
    struct Interval { double low, high; };
    static constexpr Interval UNBOUNDED{-INFINITY, INFINITY};
    Array<Interval> intervals;  // one for each register, so the brackets come first
    Array<double> lower = Array<double>(channels), rates_when_bounded = lower;
    WeightList upper{channels};
    Array<int> escaped;  // the species that the last event took out of their brackets

    void start() {
        if (intervals.empty()) for (double value : registers) intervals.push_back({value, value});
        else if (has(BRACKETS_KEPT_BETWEEN_RUNS)) return;
        for (int species = 0; species < request.species; ++species) bracket(species);
        for (int channel = 0; channel < channels; ++channel) bound(channel);
        upper.add_up();
    }

    Step next(double time_left) {
        for (double wait = 0, total; (total = upper.total()) > 0;) {
            if (has(REJECTIONS_TAKE_NO_TIME)) wait = 0;
            wait += exponential() / total;
            if (wait > time_left) break;
            int channel = upper.find(uniform() * total);
            if (accepts(channel)) return {wait, channel};
        }
        return NO_STEP;
    }

    bool accepts(int channel) {
        double ceiling = upper.weights[channel], level = uniform() * ceiling;
        if (level < lower[channel]) return true;
        if (has(SECOND_TEST_DRAWS_AGAIN)) level = uniform() * ceiling;
        double rate = has(EXACT_RATE_IS_CACHED) ? rates_when_bounded[channel] : rate_of(channel);
        if (level < rate) return true;
        // Under a bound far above the rate, rejections could go on all but for ever.
        if (rate < ceiling / 32 && !has(LOOSE_BOUND_NEVER_TIGHTENED)) pin(channel);
        return false;
    }

    void update(int fired) {
        for (Change change : changes[fired]) {
            auto [low, high] = intervals[change.species];
            if (has(BRACKET_LEFT_ONE_LATE)) low -= 1;
            if (has(ONLY_RISES_LEAVE_A_BRACKET)) low = -INFINITY;
            double count = registers[change.species];
            if (low <= count && count <= high) continue;
            escaped.push_back(change.species);
            bracket(change.species);
            if (has(ONE_BRACKET_RENEWED_PER_EVENT)) break;
        }
        for (int species : escaped)
            for (int channel : readers[species]) bound(channel);
        escaped.clear();
    }

    void bracket(int species) {
        double count = registers[species];
        double reach = count == 0 ? 0 : std::max(4.0, std::floor(std::abs(count) / 10));
        Interval& ends = intervals[species] = {count - reach, count + reach};
        if (count > 0) ends.low = std::max(ends.low, 0.0);
        if (has(BRACKETS_OF_32_BITS)) ends.high = int32_t(int64_t(ends.high));
    }

    void bound(int channel) {
        auto [low, high] = has(BOUNDS_FROM_TWO_CORNERS) ? at_corners(channel) : enclose(channel);
        if (!(high < 1e300)) return pin(channel);
        lower[channel] = low;
        upper.set(channel, std::max(high, 0.0));
        if (has(EXACT_RATE_IS_CACHED)) rates_when_bounded[channel] = rate_of(channel);
    }

    // Shrinks the brackets that a rate reads to points. The other rates' bounds still hold.
    void pin(int channel) {
        for (int species : reads[channel])
            intervals[species] = {registers[species], registers[species]};
        lower[channel] = rate_of(channel);
        upper.set(channel, lower[channel]);
    }

    Interval enclose(int channel) {
        for (int64_t row = request.starts[channel]; row < request.starts[channel + 1]; ++row) {
            auto [operation, left, right, target] = request.code[row];
            Interval range = combine(operation, intervals[left], intervals[right]);
            intervals[target] = range;
            if (!std::isfinite(range.low) || !std::isfinite(range.high)) return UNBOUNDED;
        }
        return intervals[request.results[channel]];
    }

    // Away from 0 in a divisor or a base, each operation is monotone in each of its operands.
    Interval combine(int64_t operation, Interval left, Interval right) {
        if (has(DIFFERENCE_OF_LIKE_ENDS) && operation == SUBTRACT)
            return {left.low - right.low, left.high - right.high};
        if (operation == DIVIDE && right.low <= 0 && 0 <= right.high) return UNBOUNDED;
        if (operation == POWER && left.low < 0 && right.low != right.high) return UNBOUNDED;
        Interval range{INFINITY, -INFINITY};
        auto include = [&](double first, double second) {
            double value = operate(operation, first, second);
            if (std::isnan(value)) range = UNBOUNDED;
            else range = {std::min(range.low, value), std::max(range.high, value)};
        };
        for (double first : {left.low, left.high})
            for (double second : {right.low, right.high}) include(first, second);
        bool base_crosses_0 = operation == POWER && left.low < 0 && 0 <= left.high;
        if (base_crosses_0 && !has(SQUARE_BOUNDED_BY_ITS_ENDS)) include(0, right.low);
        return range;
    }

    Interval at_corners(int channel) {  // right only if the rate moves one way with all its species
        Array<double> corner = registers;
        for (int species : reads[channel]) corner[species] = intervals[species].low;
        double first = evaluate(channel, corner.data());
        for (int species : reads[channel]) corner[species] = intervals[species].high;
        double second = evaluate(channel, corner.data());
        return {std::min(first, second), std::max(first, second)};
    }
};
