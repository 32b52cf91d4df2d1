#pragma once
#include "network.hpp"

// A sum that is kept up by differences, and that knows when rounding may have spoilt it.
struct RunningSum {
    double value = 0;
    double churn = 0;  // The rounding error is at most 2^-52 times this.

    void replace(double before, double after) {
        churn += std::abs(value) + after;
        value += after - before;
    }

    bool is_spoilt() const { return churn > 0x1p22 * value; }
};

// Weights to pick from by a linear search.
struct WeightList {
    Array<double> weights;
    RunningSum sum;

    explicit WeightList(int length) : weights(length) {}

    void set(int place, double weight) {
        sum.replace(weights[place], weight);
        weights[place] = weight;
    }

    void add_up() { sum = {std::accumulate(weights.begin(), weights.end(), 0.0)}; }

    double total() {
        if (sum.is_spoilt()) add_up();
        return sum.value;
    }

    // The place whose share of the total holds the target. Rounding never picks a weight of 0.
    int find(double target) {
        for (int place = 0; place < weights.length(); ++place)
            if ((target -= weights[place]) < 0) return place;
        int place = weights.length() - 1;
        while (weights[place] == 0) --place;
        return place;
    }
};
