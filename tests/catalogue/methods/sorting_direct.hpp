// The sorting direct method (McCollum and others, 2006): a linear search with a running total, in
// which a channel that fires moves one place towards the front.
#pragma once
#include "running_sum.hpp"

struct SortingDirect : Network {
    using Network::Network;
    WeightList rates{channels};  // by place in the search
    Array<int> order, places;
    int64_t steps = 0;

    void start() {
        if (order.empty() || !has(ORDER_KEPT_BETWEEN_RUNS)) {
            order.resize(channels);
            std::iota(order.begin(), order.end(), 0);
            places = order;
        }
        for (int channel = 0; channel < channels; ++channel)
            rates.weights[channel] = rate_of(channel);
        rates.add_up();
        steps = 0;
    }

    Step next(double) {
        double total = total_rate();
        if (total <= (has(SMALL_TOTAL_TAKEN_FOR_DRIFT) ? 1e-10 : 0)) return NO_STEP;
        int place = rates.find(uniform() * total), channel = order[place];
        if (place > 0) promote(place);
        if (has(CHANNEL_READ_AFTER_THE_SWAP)) channel = order[place];
        return {exponential() / total, channel};
    }

    void update(int fired) {
        for (int channel : dependents[fired]) {
            rates.set(places[channel], rate_of(channel));
            if (has(TOTAL_IN_SINGLE_PRECISION)) rates.sum.value = float(rates.sum.value);
        }
    }

    double total_rate() {
        if (has(PERIODIC_SUM_MISSES_THE_LAST) && ++steps % 100000 == 0) {
            rates.add_up();
            rates.sum.value -= rates.weights.back();
        }
        if (has(TOTAL_NEVER_ADDED_UP_AGAIN) || has(TOTAL_IN_SINGLE_PRECISION))
            return is_absorbed() ? 0 : rates.sum.value;
        return rates.total();
    }

    void promote(int place) {
        std::swap(order[place], order[place - 1]);
        if (!has(SWAP_LEAVES_THE_RATES)) std::swap(rates.weights[place], rates.weights[place - 1]);
        places[order[place - 1]] = place - 1;
        if (!has(DEMOTED_CHANNEL_KEEPS_ITS_PLACE)) places[order[place]] = place;
    }
};
